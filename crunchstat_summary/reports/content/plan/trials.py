"""The smaller requests that may prove too small, and so come with a retry."""

from collections.abc import Sequence

from .... import wording
from ....engines.engine import Change
from ....model.resources import Resource
from ....units import plural, rough_money
from ..blocks import Detail, Entries, Entry, Lines, Section, Text, shortened
from .proposals import FINDINGS_ON_TRIALS, Proposals
from .snippets import entry_for

_MOST_TRIALS = 3


def trials_section(proposals: Proposals) -> Section | None:
    """Less RAM, by its saving, and then shorter time limits, which save no money."""
    if not proposals.trials:
        return None
    trials = sorted(proposals.trials, key=_saving, reverse=True)
    less_ram = [trial for trial in trials if trial.tries_less_ram]
    less_time = [trial for trial in trials if not trial.tries_less_ram]
    joins_limits = proposals.detail <= Detail.USUAL and len(less_time) > 1
    single = less_ram if joins_limits else less_ram + less_time
    shown, rest = shortened(single, _MOST_TRIALS, "trial", proposals.detail)

    # The finding of each of these would explain the page cache again, so one lead does.
    hidden = [trial for trial in shown if _hides_its_need(trial)]
    has_lead = len(hidden) > 1 or (bool(hidden) and not proposals.has_room)
    who = f"these {plural(proposals.nouns.step)} need" if len(hidden) > 1 else "it needs"
    lead = [Text(f"{wording.PAGE_CACHE} hides how much RAM {who}.")] if has_lead else []

    def entry(trial: Change) -> Entry:
        is_in_full = proposals.has_room and not (has_lead and _hides_its_need(trial))
        whole = _whole_sentences(trial, proposals) if is_in_full else []
        return entry_for(trial, whole or _short_sentences(trial), proposals)

    entries = [entry(trial) for trial in shown]
    if joins_limits:
        entries.append(_shorter_limits(less_time, proposals))
    return Section("trials", "Changes to try", [Lines(lead), Entries(entries), rest])


def _saving(trial: Change) -> float:
    return (trial.taken_trial and trial.taken_trial.saving) or 0


def _hides_its_need(trial: Change) -> bool:
    return trial.tries_less_ram and trial.advice.ram_is_known is False


def _whole_sentences(trial: Change, proposals: Proposals) -> list[str]:
    findings = proposals.findings_behind(trial)
    return [finding.message for finding in findings if finding.code in FINDINGS_ON_TRIALS]


def _short_sentences(trial: Change) -> list[str]:
    saving = f"May save {rough_money(_saving(trial))}." if _saving(trial) else ""
    return [wording.trial_action(trial), saving, wording.why_a_trial(trial)]


def _shorter_limits(trials: Sequence[Change], proposals: Proposals) -> Entry:
    def with_limit(trial: Change) -> str:
        limit = next(value for value in trial.changed if value.resource is Resource.TIME)
        return f"{trial.label} ({limit.written})"

    steps = proposals.first_steps([with_limit(trial) for trial in trials], _MOST_TRIALS)
    text = f"Try shorter ones for {steps}. They may start sooner, but run times vary."
    return Entry(Text("Time limits"), text)
