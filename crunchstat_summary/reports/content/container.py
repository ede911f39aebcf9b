"""The report on one request: how its last attempt ended, and what that used."""

from collections.abc import Iterator, Sequence

from ...model.container import Container
from ...model.figure import show
from ...model.results import Results
from ...units import cores, listed, money, size
from ..names import web_link
from .blocks import (
    Content,
    Detail,
    Graphic,
    Lines,
    Section,
    Text,
    remarks,
    shortened,
    table_of,
    tone_of,
)
from .columns import attempt_columns, metric_columns
from .comparison import comparison_section
from .failures import failures_of
from .findings import findings_section
from .headline import (
    attempts_headline,
    container_headline,
    figures_in_a_line,
    incomplete_output_notice,
    partial_notices,
    record_remarks,
)
from .plan import Proposals, plan_sections
from .resources import container_use_table, container_uses

_DETAILS = (
    ("started_at", "wait_seconds", "setup_seconds", "cpu_seconds"),
    ("exit_code", "host", "uuid", "log_bytes"),
)
_PAGE_DETAILS = (
    ("queued_at", "preempted_at", "finished_at", "elapsed_seconds", "state"),
    ("major_faults", "keep_cache_utilization_ratio", "request_uuid"),
)


def container_content(results: Results, detail: Detail) -> Content:
    """The report on one request, with all its attempts."""
    attempts = sorted(results.containers, key=lambda container: container.attempt)
    last = attempts[-1]
    ending = "outcome unknown" if last.outcome == "unknown" else show(last, "outcome")
    if last.attempt > 1:
        ending += f", in attempt {last.attempt}"
    cause = [Text(f"Cause: {last.cause}.")] if last.cause else []
    if last.outcome == "unknown" and not cause:
        why = "Its log has no exit code: that is in crunch-run.txt."
        cause = [Text("Its record has no state." if last.is_table_row else why, "quiet")]
    ran = [Text(f"Command: {last.command}")] if last.command else []
    together = attempts_headline(results.workflow) if len(attempts) > 1 else []
    return Content(
        kind="Container report",
        name=last.name,
        title=Text(f"{last.name}: {ending}", tone_of(last.outcome)),
        link=web_link(last),
        headline=[container_headline(last), together],
        notices=[*ran, *cause, *incomplete_output_notice(results), *partial_notices(results)],
        uses=container_uses(last),
        sections=list(_sections(results, attempts, detail)),
    )


def _sections(results: Results, attempts: Sequence[Container], detail: Detail) -> Iterator[Section]:
    last = attempts[-1]
    failures = failures_of(results, detail)
    proposals = Proposals(results, detail, failures.told)
    yield from failures.sections
    yield from comparison_section(results, detail)
    yield from plan_sections(proposals)
    if detail is Detail.BRIEF:
        return
    yield from findings_section(results, detail, proposals.tells)
    if detail is Detail.PAGE:
        yield Section("usage", "Use over time", [Graphic("usage")])
    elif (uses := container_use_table(last, detail)).rows:
        yield Section("resources", "Resources", [uses])
    if len(attempts) > 1:
        table = table_of("attempt", attempts, attempt_columns(), detail)
        yield Section("attempts", "Attempts", [table])
    advice = results.recommendations(last.workflow, last.step)
    is_right = advice and all(recommendation.about_right for recommendation in advice)
    verdict = [Text("Its request is about right: keep it as it is.")] if is_right else []
    footnotes = remarks(*_footnotes(last, detail))
    yield Section("details", "", [Lines([*verdict, *footnotes.lines])])
    if detail is Detail.PAGE and last.metrics:
        yield _metrics(last)


def _footnotes(container: Container, detail: Detail) -> Iterator[str]:
    if container.traces is None and container.metrics:
        yield "A saved report has no series to draw: read the logs for them."
    yield from record_remarks([container])
    if not container.partial:
        yield from (f"Note: {warning}." for warning in container.warnings)
    yield from (figures_in_a_line(container, *keys) for keys in _DETAILS)
    if detail is Detail.PAGE:
        yield from (figures_in_a_line(container, *keys) for keys in _PAGE_DETAILS)
        yield _machine(container)
        yield "" if web_link(container) else figures_in_a_line(container, "location")


def _machine(container: Container) -> str:
    if not (node := container.instance):
        return ""
    facts = [
        node.vcpus and cores(node.vcpus),
        node.ram_bytes and size(node.ram_bytes),
        node.price and f"a list price of {money(node.price)} an hour",
    ]
    known = [fact for fact in facts if fact]
    return f"The {'spot ' * node.preemptible}instance had {listed(known)}" if known else ""


def _metrics(container: Container) -> Section:
    """Every field of the log. Those that never left zero come last."""
    rows = [
        (category, name, metric)
        for category, fields in sorted(container.metrics.items())
        for name, metric in sorted(fields.items())
    ]
    rows.sort(key=lambda row: (not row[2].max, row[0].startswith("fuseop:")))
    rows_shown, rest = shortened(rows, len(rows), "metric", Detail.PAGE)
    table = table_of("metric", rows_shown, metric_columns(), Detail.PAGE)
    return Section("metrics", "All metrics", [table, rest])
