"""What to change and what to try: a short entry for each step, the largest saving first."""

from collections.abc import Iterator, Sequence

from ... import wording
from ...engines.engine import Change
from ...model.advice import total_gain
from ...model.resources import Resource
from ...model.results import Results
from ...model.workflow import Workflow
from ...units import count, rough_money
from ..changes import changes_of
from .blocks import Detail, Entries, Entry, Section, Snippet, Text, remarks, shortened

_MOST_CHANGES, _MOST_TRIALS = 12, 5
_NOTABLE_SHARE = 0.005  # of the whole report's cost, or of all that it requested


def changes_sections(results: Results, detail: Detail) -> Iterator[Section]:
    changes = changes_of(results)
    needed = [one for one in changes if one.is_needed]
    trials = [one.with_trial() for one in changes if one.advice.trial]
    if needed:
        yield _changes(needed, results.workflow, detail)
    if trials:
        yield _trials(trials, results.workflow, detail, has_caveat=not needed)


def _changes(changes: Sequence[Change], workflow: Workflow, detail: Detail) -> Section:
    notable = [one for one in changes if detail is Detail.COMPLETE or _matters(one, workflow)]
    shown, rest = shortened(notable, _MOST_CHANGES, "change", detail)
    folded = ""
    if slight := len(changes) - len(notable):
        saving = total_gain(one.advice.saving for one in changes if not _matters(one, workflow))
        gain = f"{rough_money(saving)} in all" if saving else "next to nothing"
        folded = f"{count(slight, 'slight change')} would save {gain}."
    engines = [change.engine for change in changes]
    how = wording.how_to_get_settings(engines)
    if how and workflow.name and any(engine.has_patch for engine in engines):
        how += ", or --format patch --workflow FILE"
    how += "." if how else ""
    closing = " ".join(filter(None, [folded, how, _caveat(changes[0], workflow)]))
    entries = [_entry(one, wording.effect(one.advice), one.advice.reason, detail) for one in shown]
    return Section("changes", "Changes to make", [Entries(entries), rest, remarks(closing)])


def _caveat(change: Change, workflow: Workflow) -> str:
    return change.engine.reuse_caveat if workflow.containers > 1 else ""


def _matters(change: Change, workflow: Workflow) -> bool:
    """A rise always does. A cut does if it saves a notable share of the whole."""
    advice = change.advice
    rises = (one for one in change.changed if one.advised > (one.now or 0))
    if advice.heap_bytes or any(
        one.now or one.resource is not Resource.KEEP_CACHE for one in rises
    ):
        return True
    if advice.saving is not None and workflow.cost:
        return advice.saving >= _NOTABLE_SHARE * workflow.cost
    shares = (
        (advice.vcore_seconds_saved, workflow.vcore_seconds),
        (advice.mib_seconds_saved, workflow.mib_seconds),
    )
    is_notable = any((saved or 0) >= _NOTABLE_SHARE * (whole or 0) for saved, whole in shares)
    return is_notable or workflow.containers == 1


def _trials(
    trials: Sequence[Change], workflow: Workflow, detail: Detail, has_caveat: bool
) -> Section:
    def saving(change: Change) -> float:
        return (change.taken_trial and change.taken_trial.saving) or 0

    ordered = sorted(trials, key=saving, reverse=True)
    notable = sum(saving(one) >= _NOTABLE_SHARE * (workflow.cost or 0) for one in trials)
    shown, rest = shortened(ordered, min(notable or 1, _MOST_TRIALS), "trial", detail)
    entries = [
        _entry(
            one,
            f"May save {rough_money(saving(one))}." * bool(saving(one)),
            wording.why_a_trial(one),
            detail,
        )
        for one in shown
    ]
    with_retry = (trial.engine.retry for trial in trials if trial.tries_less_ram)
    retry = next((f", so it comes with {retry}" for retry in with_retry), "")
    closing = (
        f"A trial may be too small{retry}: run one sample first. "
        f"{wording.how_to_get_settings([trial.engine for trial in trials], ' --trials')}. "
        + (_caveat(trials[0], workflow) if has_caveat else "")
    )
    return Section("trials", "Changes to try", [Entries(entries), rest, remarks(closing.strip())])


def _entry(change: Change, effect: str, reason: str | None, detail: Detail) -> Entry:
    code = change.engine.snippet(change) if detail is Detail.PAGE else ""
    place = "the top-level workflow" if change.is_runner else "the next run"
    snippet = Snippet(f"{change.engine.name} for {place}", code, change.advice.evidence)
    text = " ".join(filter(None, [wording.action(change), effect, reason]))
    return Entry(Text(change.label), text, snippets=[snippet] if code else [])
