"""Rules that call for no change of request: an uneven scatter, and too little to go on."""

import numpy as np

from ...model.container import Container
from ...model.groups import by_run
from ...units import duration
from .. import thresholds
from ..sizes import has_cpu_use, is_too_short, is_witness
from .rule import Case, Rules

RULES = Rules()


@RULES.add("straggler", "Straggler", "info", "note")
def straggler(case: Case) -> str | None:
    done = case.current_matching(
        lambda one: one.outcome == "succeeded" and one.run_seconds and not one.is_runner
    )
    # One container a run is no scatter: nothing waits for the slowest.
    if not done or len(done) < thresholds.STRAGGLER_CONTAINERS * len(by_run(done)):
        return None
    usual = float(np.median([one.run_seconds or 0 for one in done]))
    slowest = max(done, key=lambda one: one.run_seconds or 0)
    longest = slowest.run_seconds or 0
    if longest < max(thresholds.STRAGGLER_FACTOR * usual, usual + thresholds.STRAGGLER_SECONDS):
        return None
    return (
        f"{slowest.name} took {duration(longest)}, where the median is {duration(usual)}. "
        "Split the scatter's inputs more evenly."
    )


@RULES.add("too-short", "Very short", "info", "note")
def too_short(case: Case) -> str | None:
    unfailed = _unfailed(case)
    if not unfailed or not all(is_too_short(one) and not one.partial for one in unfailed):
        return None
    limit = duration(thresholds.SHORT_RUN_SECONDS)
    return f"Its samples cover {limit} or less: too little to advise on."


@RULES.add("stats-missing", "Samples missing", "info", "note")
def stats_missing(case: Case) -> str | None:
    if witnesses := case.current_matching(is_witness):
        if not any(map(has_cpu_use, witnesses)):
            return "The log has no CPU samples, so there is no advice on CPU."
        if all(one.memory_peak_bytes is None for one in witnesses):
            return "The log has no memory samples, so there is no advice on memory."
        return None
    if not (unfailed := _unfailed(case)) or too_short(case):
        return None
    if all(one.outcome == "running" for one in unfailed):
        return "It is still running: too early to advise on."
    if any(one.partial for one in unfailed):
        return "Its log is partial: too little to advise on."
    return "It has no CPU or memory samples: nothing to advise on."


def _unfailed(case: Case) -> list[Container]:
    """The containers that started, and are not known to have failed or been stopped."""
    return case.current_matching(lambda one: one.outcome in ("succeeded", "unknown", "running"))
