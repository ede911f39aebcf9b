"""A report's advice as changes, for every format that prints or applies them."""

from ..engines.engine import Change
from ..engines.registry import engine_of
from ..model.groups import by_step
from ..model.resources import weight
from ..model.results import Results
from .names import Names


def changes_of(results: Results, trials: bool = False, spot: bool = False) -> list[Change]:
    """One for each size of each step that has advice, the largest saving first."""
    members, names = by_step(results.containers), Names(results.containers)
    changes = []
    for step in results.steps:
        containers = members.get((step.workflow, step.name), [])
        for advice in step.recommended_per_size if containers else ():
            change = Change(
                engine=engine_of(containers[0]),
                advice=advice,
                step=step.name,
                label=names.of(step.workflow, step.name),
                workflow=step.workflow,
                is_runner=any(container.is_runner for container in containers),
                takes_spot=spot and bool(advice.spot_saving),
                has_parent=step.parent is not None,
            )
            changes.append(change.with_trial() if trials else change)
    return sorted(changes, key=_gains, reverse=True)


def _gains(change: Change) -> list[float]:
    advice, trial = change.advice, change.taken_trial
    saving = (advice.saving or 0) + ((trial and trial.saving) or 0)
    saving += (advice.spot_saving or 0) if change.takes_spot else 0
    return [saving, weight(advice.vcore_seconds_saved, advice.mib_seconds_saved)]
