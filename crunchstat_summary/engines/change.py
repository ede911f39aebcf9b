"""The advice as changes to a workflow's settings, for every format that prints or applies them."""

import textwrap
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ..model.advice import Recommendation, Resource, Trial
from ..model.groups import by_step
from ..model.results import Results
from ..model.workflow import Step
from ..reports.names import Names
from ..units import listed, number, rough_money
from . import Engine, Value, engine_of, heap_option


class Change(Struct, frozen=True):
    """The advice for one size of one step, in its engine's settings. It may change nothing."""

    name: str  # the step's, as the report calls it
    step: Step
    advice: Recommendation
    engine: Engine
    is_runner: bool
    taken_trial: Trial | None = None

    @property
    def values(self) -> list[Value]:
        return self.engine.values(self.advice, self.is_runner)

    @property
    def changed(self) -> list[Value]:
        # A report saved by the first release has values even where they can stay.
        return [one for one in self.values if one.is_changed and not self.advice.about_right]

    @property
    def is_needed(self) -> bool:
        return bool(self.changed or self.advice.heap_bytes)

    def with_trial(self) -> "Change":
        return replace(self, advice=self.advice.with_trial(), taken_trial=self.advice.trial)

    def in_words(self) -> str:
        """Such as `coresMin from 8 to 4 and ramMin from 16000 to 7424`."""
        parts = [f"{one.setting}{_from(one)} to {one.written}" for one in self.changed]
        if self.advice.heap_bytes:
            parts.append(f"the Java heap to {heap_option(self.advice.heap_bytes)}")
        return listed(parts)

    def trial_in_words(self) -> str:
        """A sentence on the trial, taken or not; empty if there is none."""
        if not (trial := self.advice.trial):
            return ""
        place = f" on {trial.instance_type}" if trial.instance_type else ""
        saving = f" It would save {rough_money(trial.saving)}{place}." if trial.saving else ""
        retry = f"{self.engine.retry} at {number(trial.retry_multiplier)} times the RAM"
        if self.taken_trial:
            return f"This is a trial, with {retry}: run one sample first.{saving}"
        values = self.with_trial().in_words()
        return f"To try on one sample, add --trials: it sets {values}, with {retry}.{saving}"


def _from(value: Value) -> str:
    # A default cache that is named only so that it doesn't shrink is in no file yet.
    is_new = value.resource is Resource.KEEP_CACHE and value.advised <= (value.now or 0)
    return f" from {value.setting.write(value.now)}" if value.now and not is_new else ""


def changes_of(results: Results, trials: bool = False) -> list[Change]:
    """One for each size of each step that has advice, the largest saving first."""
    members, names = by_step(results.containers), Names(results.containers)
    changes = []
    for step in results.steps:
        containers = members.get((step.workflow, step.name), [])
        for advice in step.recommended_per_size if containers else ():
            is_runner = any(one.is_runner for one in containers)
            name, engine = names.of(step.workflow, step.name), engine_of(containers[0])
            change = Change(name, step, advice, engine, is_runner)
            changes.append(change.with_trial() if trials else change)
    return sorted(changes, key=_gains, reverse=True)


def _gains(change: Change) -> list[float]:
    advice, trial = change.advice, change.taken_trial
    saving = (advice.saving or 0) + ((trial and trial.saving) or 0)
    return [saving, advice.vcore_seconds_saved or 0, advice.mib_seconds_saved or 0]


def why_no_advice(results: Results, engine: Engine) -> list[str]:
    """A sentence for each of an engine's steps that has no advice at all."""
    names, messages = Names(results.containers), by_step(results.findings)
    return [
        f"{names.of(*key)}: no advice. "
        + (
            " ".join(one.message for one in messages.get(key, ()))
            or "No container of it succeeded."
        )
        for key, members in by_step(results.containers).items()
        if engine_of(members[0]) is engine and not results.recommendations(*key)
    ]


def comment(mark: str, sentences: Sequence[str]) -> str:
    """Sentences as a comment of 80 columns."""
    text, indent = " ".join(filter(None, sentences)), f"{mark} "
    lines = textwrap.wrap(
        text, 80, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    return "".join(f"{line}\n" for line in lines)


def explanation(change: Change) -> list[str]:
    """What to say of a change above its settings, or in their place."""
    advice = change.advice
    if not change.is_needed:
        verdict = "keep its request as it is."
    elif advice.from_expression:
        verdict = f"its requests differ by input. Have their expression change {change.in_words()}."
    else:
        verdict = f"change {change.in_words()}."
    by_hand = "The heap is set in its command." if advice.heap_bytes else ""
    return [f"{change.name}: {verdict}", by_hand, *advice.evidence, change.trial_in_words()]
