"""The panels that open from a table's rows, and which containers get one."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ...model.advice import Finding
from ...model.container import Container
from ...model.figure import show
from ...model.groups import by_step, grouped
from ...model.outcomes import FAILURES, UNSUCCESSFUL
from ...model.results import Results
from ..content.blocks import Entries, Entry, Highlight, Text, Use, tone_of
from ..content.failures import findings_by_attempt, message_above
from ..content.findings import TONES
from ..content.headline import container_headline, highlights
from ..content.owner import containers_on_path
from ..content.resources import container_uses
from ..names import Names, web_link
from .charts import ChartStack
from .usage import usage_charts

_FRAME_BYTES = 10_000  # a panel without its paths
_LEAST_PATH_BYTES, _MOST_PATH_BYTES = 9_000, 100_000


class Panel(NamedTuple):
    """One container's page, within the page of a workflow."""

    id: str
    name: str
    link: str | None
    notices: list[Text]
    failure: Entries  # what went wrong, the lines that show it, and the remedy
    headline: list[Highlight]
    uses: list[Use]
    usage: ChartStack


class Panels(NamedTuple):
    """The panels of one page."""

    shown: list[Panel]
    ids: dict[Container, str]  # of the panels
    is_selection: bool
    is_cut: bool  # even the selection is too long


def panels_of(
    containers: Sequence[Container], results: Results, names: Names, most_bytes: int
) -> Panels:
    """Panels for as many of `containers` as fit `most_bytes`."""
    most = most_bytes // (_FRAME_BYTES + _LEAST_PATH_BYTES)
    sampled = [container for container in containers if container.traces]
    wanted = sampled if len(sampled) <= most else _representatives(sampled, results)
    chosen = wanted[:most]
    path_bytes = min(most_bytes // max(len(chosen), 1) - _FRAME_BYTES, _MOST_PATH_BYTES)
    findings = findings_by_attempt(results) if chosen else {}
    shown: list[Panel] = []
    ids = {}
    for container in chosen:
        if usage := usage_charts(container, path_bytes):
            ids[container] = f"container-{len(shown) + 1}"
            shown.append(_panel(ids[container], container, findings.get(container), names, usage))
    return Panels(shown, ids, len(chosen) < len(sampled), len(chosen) < len(wanted))


def _panel(
    panel_id: str, container: Container, finding: Finding | None, names: Names, usage: ChartStack
) -> Panel:
    cause = f": {container.cause}" if container.cause else ""
    outcome = Highlight("Outcome", show(container, "outcome"), cause, tone_of(container.outcome))
    sample = [] if finding else highlights(container, "sample")
    return Panel(
        panel_id,
        names.of_attempt(container),
        web_link(container),
        notices=[Text(warning, "warning") for warning in container.warnings[:3]],
        failure=Entries([_failure(container, finding)] if finding else []),
        headline=[outcome, *sample, *container_headline(container)],
        uses=container_uses(container),
        usage=usage,
    )


def _failure(container: Container, finding: Finding) -> Entry:
    sample = f"in sample {container.sample}" if container.sample else ""
    lead = Text(sample, TONES[finding.severity])
    excerpt = container.error_lines
    return Entry(lead, message_above(finding, container, excerpt), finding.title, quote=excerpt)


def _representatives(containers: Sequence[Container], results: Results) -> list[Container]:
    """Most wanted first: a failure of each kind, the others, the critical path, two a step."""
    steps = [sorted(members, key=_weight) for members in by_step(containers).values()]
    steps.sort(key=lambda members: _weight(members[-1]), reverse=True)
    failures = [
        container
        for container in containers
        if container.outcome in FAILURES or container.cause_kind
    ]
    kinds = grouped(
        failures, lambda container: (container.workflow, container.step, container.cause_kind)
    )
    picks = chain(
        (alike[0] for alike in kinds.values()),
        failures,
        (container for container in containers_on_path(results).values() if container.traces),
        (members[-1] for members in steps),
        (_typical(members) for members in steps),
        (container for container in containers if container.outcome in UNSUCCESSFUL),
    )
    return list(dict.fromkeys(picks))


def _typical(by_weight: list[Container]) -> Container:
    whole = [
        container for container in by_weight if container.outcome not in UNSUCCESSFUL
    ] or by_weight
    return whole[(len(whole) - 1) // 2]


def _weight(container: Container) -> tuple[float, float]:
    return container.cost or 0, container.run_seconds or 0
