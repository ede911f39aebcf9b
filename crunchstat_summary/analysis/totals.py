"""Totals over a workflow, or over all of a report."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ..model.advice import Recommendation
from ..model.container import FAILURES, UNFINISHED, UNSUCCESSFUL
from ..model.workflow import Occupancy, Step, Workflow
from ..units import MIB
from .frame import instant, real, total
from .steps import lacks_cost

_LONGEST_RUN = 1e9  # seconds; more is damage, and beyond pandas's times


def summarize_workflow(
    frame: pd.DataFrame, steps: Sequence[Step], timeline: list[Occupancy]
) -> Workflow:
    ran = frame[~frame.reused]
    preempted = ran.outcome == "preempted"
    vcore_seconds = ran.vcpus_requested.astype(float) * ran.run_seconds
    mib_seconds = ran.ram_requested_bytes.astype(float) / MIB * ran.run_seconds
    peak_mib_seconds = ran.memory_peak_bytes.astype(float) / MIB * ran.run_seconds
    is_priced = bool(frame.cost.notna().any())
    unpriced = int(lacks_cost(frame).sum())
    cost = _part(ran.cost, is_priced)
    names = frame.workflow.unique()
    advice = [one for step in steps for one in step.recommended_per_size]
    return Workflow(
        name=names[0] if len(names) == 1 else None,
        runs=frame.run.nunique(dropna=False),
        started_at=instant(ran.started_at.min()),
        finished_at=None if ran.outcome.isin(UNFINISHED).any() else instant(ran.finished_at.max()),
        wall_seconds=_wall_seconds(ran),
        containers=len(frame),
        failed_containers=int(frame.outcome.isin(FAILURES).sum()),
        cpu_seconds=_part(ran.cpu_seconds, True),
        cost=cost,
        cost_is_estimate=None if cost is None else bool(ran.cost_is_estimate.any() or unpriced),
        unpriced_containers=unpriced,
        reused_cost=_part(frame.cost[frame.reused], is_priced),
        lost_cost=_part(ran.cost[ran.outcome.isin(UNSUCCESSFUL) & _has_run(ran)], is_priced),
        saving=_gains(advice, "saving"),
        vcore_seconds=total(vcore_seconds),
        mib_seconds=total(mib_seconds),
        used_vcore_seconds=total(ran.cpu_seconds[vcore_seconds.notna()]),
        used_mib_seconds=total(peak_mib_seconds[mib_seconds.notna()]),
        saved_vcore_seconds=_gains(advice, "vcore_seconds_saved"),
        saved_mib_seconds=_gains(advice, "mib_seconds_saved"),
        preempted_containers=int(preempted.sum()),
        preempted_vcore_seconds=_part(vcore_seconds[preempted], True),
        preempted_mib_seconds=_part(mib_seconds[preempted], True),
        peak_running=_peak(timeline, "running"),
        peak_waiting=_peak(timeline, "waiting"),
        peak_running_vcpus=_peak(timeline, "running_vcpus"),
        partial=bool(frame.partial.any()),
        outcomes=dict(Counter(frame.outcome)),
    )


def _has_run(frame: pd.DataFrame) -> "pd.Series[bool]":
    has_run: pd.Series[bool] = frame.cost.notna() | lacks_cost(frame)
    return has_run


def _part(values: "pd.Series[float]", is_measured: bool) -> float | None:
    """A sum over some containers: 0 if there are none, and the figure is known for others."""
    return 0.0 if is_measured and values.empty else total(values)


def _wall_seconds(ran: pd.DataFrame) -> float | None:
    if len(ran) == 1:
        return total(ran.run_seconds)
    so_far = pd.to_timedelta(ran.run_seconds.where(ran.run_seconds < _LONGEST_RUN), unit="s")
    ends = ran.finished_at.fillna(ran.started_at + so_far)
    runs = ran.assign(end=ends).groupby(ran.run.fillna(""))
    seconds = (runs.end.max() - runs.started_at.min()).dt.total_seconds()
    return total(seconds[seconds >= 0])


def _gains(advice: Sequence[Recommendation], key: str) -> float | None:
    known = [value for one in advice if (value := getattr(one, key)) is not None]
    return real(sum(max(value, 0.0) for value in known)) if known else None


def _peak(timeline: Sequence[Occupancy], key: str) -> int | None:
    return max(
        (value for point in timeline if (value := getattr(point, key)) is not None), default=None
    )
