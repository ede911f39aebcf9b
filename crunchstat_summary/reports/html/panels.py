"""The panels that open from a table's rows, and which containers get one."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ...model.container import FAILURES, UNSUCCESSFUL, Container
from ...model.figure import show
from ...model.groups import by_step, grouped
from ..content.blocks import Highlight, Text, Use, tone_of
from ..content.headline import container_headline
from ..content.resources import container_uses
from ..names import Names, web_link
from .charts import ChartStack
from .usage import usage_charts

_FRAME_BYTES = 10_000  # a panel without its paths
_LEAST_PATH_BYTES, _MOST_PATH_BYTES = 9_000, 100_000


class Panel(NamedTuple):
    id: str
    name: str
    link: str | None
    notices: list[Text]
    headline: list[Highlight]
    uses: list[Use]
    usage: ChartStack


class Panels(NamedTuple):
    shown: list[Panel]
    ids: dict[Container, str]  # of the panels
    is_selection: bool
    is_cut: bool  # even the selection is too long


def panels_of(containers: Sequence[Container], names: Names, most_bytes: int) -> Panels:
    most = most_bytes // (_FRAME_BYTES + _LEAST_PATH_BYTES)
    sampled = [one for one in containers if one.traces]
    wanted = sampled if len(sampled) <= most else _representatives(sampled)
    chosen = wanted[:most]
    path_bytes = min(most_bytes // max(len(chosen), 1) - _FRAME_BYTES, _MOST_PATH_BYTES)
    shown: list[Panel] = []
    ids = {}
    for one in chosen:
        if usage := usage_charts(one, path_bytes):
            ids[one] = f"container-{len(shown) + 1}"
            notices = [Text(warning, "warning") for warning in one.warnings[:3]]
            cause = f": {one.cause}" if one.cause else ""
            outcome = Highlight("Outcome", show(one, "outcome"), cause, tone_of(one.outcome))
            headline = [outcome, *container_headline(one)]
            name, uses = names.of_attempt(one), container_uses(one)
            shown.append(Panel(ids[one], name, web_link(one), notices, headline, uses, usage))
    return Panels(shown, ids, len(chosen) < len(sampled), len(chosen) < len(wanted))


def _representatives(containers: Sequence[Container]) -> list[Container]:
    """Most wanted first: one failure of each kind, the others, and then two of each step."""
    steps = [sorted(members, key=_weight) for members in by_step(containers).values()]
    steps.sort(key=lambda members: _weight(members[-1]), reverse=True)
    failures = [one for one in containers if one.outcome in FAILURES or one.cause_kind]
    kinds = grouped(failures, lambda one: (one.workflow, one.step, one.cause_kind))
    picks = chain(
        (alike[0] for alike in kinds.values()),
        failures,
        (members[-1] for members in steps),
        (_typical(members) for members in steps),
        (one for one in containers if one.outcome in UNSUCCESSFUL),
    )
    return list(dict.fromkeys(picks))


def _typical(by_weight: list[Container]) -> Container:
    whole = [one for one in by_weight if one.outcome not in UNSUCCESSFUL] or by_weight
    return whole[(len(whole) - 1) // 2]


def _weight(container: Container) -> tuple[float, float]:
    return container.cost or 0, container.run_seconds or 0
