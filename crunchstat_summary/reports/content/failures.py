"""Each failure with its cause, its evidence and its remedy. Those of one cause are one entry."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ...model.advice import Finding
from ...model.container import Container
from ...model.figure import show
from ...model.groups import by_request, by_step, grouped, unrecovered_failures
from ...model.outcomes import FAILURES
from ...model.results import Results
from ...units import count, listed
from ..names import Names, nouns_of, run_labels
from .blocks import Block, Detail, Entries, Entry, Section, Text, shortened
from .findings import TONES
from .history import mending_runs

_MOST_FAILURES, _MOST_MENDED, _MOST_NAMES = 10, 3, 3


class _Failure(NamedTuple):
    """A finding, and the attempts that it is about."""

    finding: Finding
    attempts: list[Container]


class Failures(NamedTuple):
    """The section on failures, if there are any, and the findings that it tells in full."""

    sections: list[Section]
    told: list[Finding]


def failures_of(results: Results, detail: Detail) -> Failures:
    """An entry for each cause, those that ended the run first, and the mended ones last."""
    failures = list(_failures(results))
    lasting = set(unrecovered_failures(by_request(results.containers)))
    mended = mending_runs(results)
    is_one_history = len(results.workflows) == 1

    def rank(alike: Sequence[_Failure]) -> tuple[int, bool, bool]:
        attempts = [attempt for failure in alike for attempt in failure.attempts]
        ended_the_run = any(attempt.name == results.workflow.ended_by for attempt in attempts)
        latest = max((attempt.run_number for attempt in attempts if is_one_history), default=0)
        return -latest, not ended_the_run, lasting.isdisjoint(set(attempts) - mended.keys())

    names = Names(results.containers)
    unmended, mended_entries = [], []
    for alike in sorted(grouped(failures, _cause).values(), key=rank):
        if entry := _mended_entry(alike, mended, lasting, names):
            mended_entries.append(entry)
        else:
            unmended.append(alike)
    shown, rest = shortened(unmended, _MOST_FAILURES, "failure", detail)
    earlier = _earlier_runs(results)
    entries = [
        _dated(_entry(alike, results.is_one_request, lasting, names, detail), alike, earlier)
        for alike in shown
    ]
    shown_mended, other_mended = shortened(mended_entries, _MOST_MENDED, "mended failure", detail)
    blocks: list[Block] = [Entries([*entries, *shown_mended]), rest, other_mended]
    sections = [Section("failures", "Failures", blocks)] if failures else []
    return Failures(sections, told=[alike[0].finding for alike in shown])


def _failures(results: Results) -> Iterator[_Failure]:
    steps, told = by_step(results.containers), set()
    for finding in (finding for finding in results.findings if finding.group == "failure"):
        names = set(finding.containers)
        named = [
            container
            for container in steps.get((finding.workflow, finding.step), ())
            if container.title in names
        ]
        attempts = _with_its_cause(
            finding, [container for container in named if _is_about(finding, container)]
        )
        attempts = attempts or named
        told.update(attempts)
        yield _Failure(finding, attempts)
    # No failure goes untold, even if no finding names it.
    for other in results.containers:
        if other.outcome in FAILURES and other.cause_kind is None and other not in told:
            message = ", ".join(filter(None, [show(other, "outcome"), other.cause])) + "."
            finding = Finding(code="failed", severity="error", message=message, step=other.step)
            yield _Failure(finding, [other])


def _is_about(finding: Finding, attempt: Container) -> bool:
    """A finding names requests, of which only some attempts had its trouble."""
    if finding.code == "stalled":
        return bool(attempt.stalled_seconds)
    if finding.code == "timed-out":
        return attempt.outcome == "timed_out"
    return attempt.outcome in FAILURES or attempt.cause_kind is not None


def _with_its_cause(finding: Finding, attempts: list[Container]) -> list[Container]:
    """A request may have failed for another reason in each run, and each has its own finding."""
    if finding.code not in ("failed", "disk-full"):
        return attempts
    alike = [each for each in attempts if each.cause_kind == finding.cause_kind] or attempts
    alike = [each for each in alike if (each.cause or "").rstrip(".") in finding.message] or alike
    quoted = {each.name for each in alike if _is_quoted(finding, each)}
    return [each for each in alike if each.name not in quoted or _is_quoted(finding, each)]


def _cause(failure: _Failure) -> Hashable:
    """What failures of different steps must share to be told once. A remedy is for one step."""
    finding, attempts = failure
    if finding.code != "failed" or not attempts:
        return finding.workflow, finding.step, finding.code, finding.message
    return finding.cause_kind, attempts[0].cause, attempts[0].error_line


def _mended_entry(
    alike: Sequence[_Failure], mended: dict[Container, str], lasting: set[Container], names: Names
) -> Entry | None:
    """Failures that later runs made up for need no remedy."""
    attempts = [attempt for failure in alike for attempt in failure.attempts if attempt in lasting]
    if not attempts or not all(attempt in mended for attempt in attempts):
        return None
    first, finding = attempts[0], alike[0].finding
    runs = listed(list(dict.fromkeys(mended[attempt] for attempt in attempts)))
    who = names.within(finding.workflow, _named(attempts, names))
    what = "it" if first.sample else f"its {nouns_of(attempts).step}"
    cause = first.cause or show(first, "outcome")
    text = f"Mended: {what} succeeded later, in {runs}. The cause was: {cause}."
    return Entry(Text(who, "good", container=first), text, finding.title, code=finding.code)


def _entry(
    alike: Sequence[_Failure],
    is_lone: bool,
    lasting: set[Container],
    names: Names,
    detail: Detail,
) -> Entry:
    finding, attempts = alike[0]
    step = names.of(finding.workflow, finding.step)
    who = names.within(finding.workflow, _named(attempts, names)) if attempts else step
    witness = _witness(finding, attempts)
    quote = _quote(finding, witness, is_brief=detail <= Detail.USUAL and not is_lone)
    sentences = [message_above(finding, witness, quote)]
    others = [attempt for failure in alike[1:] for attempt in failure.attempts]
    in_the_lead = set(map(names.with_sample, attempts))
    if unnamed := [other for other in others if names.with_sample(other) not in in_the_lead]:
        sentences.append(f"The same happened to {_named(unnamed, names)}.")
    failed = [attempt for attempt in attempts + others if attempt.outcome in FAILURES]
    if failed and lasting.isdisjoint(failed):
        sentences.append("A later attempt succeeded.")
    return Entry(
        Text("" if is_lone else who, TONES[finding.severity], container=witness),
        " ".join(sentences),
        finding.title,
        quote=quote,
        code=finding.code,
    )


def _earlier_runs(results: Results) -> dict[str | None, str]:
    """What each run is called after which its workflow ran again."""
    latest = {run.workflow: run for run in results.runs}
    earlier = [run for run in results.runs if run.workflow and run is not latest[run.workflow]]
    labels = run_labels(results.runs) if earlier else {}
    return {run.run: labels[run.run] for run in earlier}


def _dated(entry: Entry, alike: Sequence[_Failure], earlier: dict[str | None, str]) -> Entry:
    """A cause that the latest run didn't have may be cured, and must not pass for today's."""
    runs = {attempt.run for failure in alike for attempt in failure.attempts}
    if not runs or not runs <= earlier.keys():
        return entry
    last = next(label for run, label in reversed(earlier.items()) if run in runs)
    return entry._replace(text=f"Last seen in an earlier run, {last}. {entry.text}")


def _witness(finding: Finding, attempts: Sequence[Container]) -> Container | None:
    """The attempt whose error the finding quotes, or else one that wrote something."""
    return max(
        attempts,
        key=lambda attempt: (_is_quoted(finding, attempt), bool(attempt.error_lines)),
        default=None,
    )


def _is_quoted(finding: Finding, attempt: Container) -> bool:
    return bool(attempt.error_line and f'"{attempt.error_line}"' in finding.message)


def message_above(finding: Finding, attempt: Container | None, excerpt: Sequence[str]) -> str:
    """The finding's message, without its quotation if the excerpt below it has that line."""
    if not attempt or not attempt.error_line or attempt.error_line not in excerpt:
        return finding.message
    return re.sub(rf' It wrote: "{re.escape(attempt.error_line)}"\.?', "", finding.message)


def _quote(finding: Finding, attempt: Container | None, is_brief: bool) -> list[str]:
    """The output to show under a finding. An attempt with two findings has it under one."""
    if not attempt:
        return []
    if attempt.error_line:
        is_wanted = _is_quoted(finding, attempt) and not is_brief
        return attempt.error_lines if is_wanted and len(attempt.error_lines) > 1 else []
    # A program that the kernel kills has no last words, only whatever it was doing.
    last_words = [] if finding.cause_kind == "memory_kill" else attempt.error_lines[-1:]
    lines = last_words if is_brief else attempt.error_lines
    return [] if len(lines) == 1 and lines[0] in finding.message else lines


def _named(attempts: Sequence[Container], names: Names) -> str:
    each = list(dict.fromkeys(map(names.with_sample, attempts)))
    rest = [count(len(each) - _MOST_NAMES, "other")] if len(each) > _MOST_NAMES else []
    return listed([*each[:_MOST_NAMES], *rest])


def findings_by_attempt(results: Results) -> dict[Container, Finding]:
    """For each attempt that went wrong, the first finding that is about it."""
    failures = list(_failures(results))[::-1]
    return {attempt: finding for finding, attempts in failures for attempt in attempts}
