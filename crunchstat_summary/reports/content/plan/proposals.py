"""A report's changes, and what its failures and findings say of each."""

from collections.abc import Sequence

from .... import wording
from ....engines.engine import Change
from ....engines.settings import heap_option
from ....model.advice import Finding
from ....model.groups import StepKey, by_step
from ....model.resources import Resource
from ....model.results import Results
from ....units import count, listed
from ...changes import changes_of
from ...names import nouns_of
from ..blocks import Detail

FINDINGS_ON_TRIALS = ("memory-unknown", "uneven-memory", "time-over-requested")


class Proposals:
    """All that a report proposes. Each change is told once: by the plan, or by a failure."""

    def __init__(self, results: Results, detail: Detail, told_failures: Sequence[Finding]) -> None:
        self.results = results
        self.detail = detail
        self.nouns = nouns_of(results.containers)

        self.changes = changes_of(results)  # also those that leave a request as it is
        self.safe_changes = [change for change in self.changes if change.is_needed]
        self.trials = [change.with_trial() for change in self.changes if change.advice.trial]
        self.moves_to_spot = [change for change in self.changes if change.advice.spot_saving]

        self._told_failures = by_step(told_failures)
        self._findings = by_step(results.findings)
        self._foremost_changes = {_step_of(change): change for change in reversed(self.changes)}

    @property
    def has_room(self) -> bool:
        """Whether an entry may have its findings' whole sentences in place of short ones."""
        is_lone = self.results.is_one_request
        return self.detail is Detail.COMPLETE or (is_lone and self.detail is Detail.USUAL)

    def tells(self, finding: Finding) -> bool:
        """Whether the plan gives this finding's remedy, so that it need not be listed."""
        change = self._foremost_changes.get((finding.workflow, finding.step))
        if not change or finding.group == "failure":
            return False
        if finding.code == "spot":
            return bool(change.advice.spot_saving)
        if finding.code in FINDINGS_ON_TRIALS:
            return finding.resource == Resource.TIME.value or change.tries_less_ram
        return any(value.resource.value == finding.resource for value in change.changed)

    def findings_behind(self, change: Change) -> list[Finding]:
        """The findings of its step for which the plan stands in."""
        return list(filter(self.tells, self._findings.get(_step_of(change), ())))

    def without_cures(self, change: Change) -> Change:
        """The part of a change that no failure's remedy has given."""
        failures = self._told_failures.get(_step_of(change), ())
        remedies = " ".join(failure.message for failure in failures)
        cured = {value.resource for value in change.changed if wording.gives(remedies, value)}
        heap_bytes, option = change.advice.heap_bytes, change.advice.limit_option
        is_heap_cured = bool(heap_bytes and heap_option(heap_bytes, option) in remedies)
        return change.without(cured, heap=is_heap_cured)

    def first_steps(self, steps: Sequence[str], most: int) -> str:
        """Such as `align, sort and 7 other steps`."""
        others = count(len(steps) - most, f"other {self.nouns.step}")
        return listed([*steps[:most], others] if len(steps) > most else [*steps])


def _step_of(change: Change) -> StepKey:
    return change.workflow, change.step
