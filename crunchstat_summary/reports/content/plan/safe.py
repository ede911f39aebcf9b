"""The changes that are safe for inputs like those that were run."""

from collections.abc import Sequence

from .... import wording
from ....engines.engine import Change
from ....model.advice import total_gain
from ....model.resources import Resource
from ....model.workflow import Workflow
from ....units import count, rough_money
from ..blocks import NOTABLE_SHARE, Detail, Entries, Entry, Section, remarks, shortened
from ..waste import is_of_a_group
from .proposals import FINDINGS_ON_TRIALS, Proposals
from .snippets import entry_for

_MOST_CHANGES = 10


def safe_changes_section(proposals: Proposals) -> Section | None:
    """Those that no failure has told. A page has a cure too, for the settings to copy."""
    detail, changes = proposals.detail, proposals.safe_changes
    if detail is not Detail.PAGE:
        changes = [change for change in changes if proposals.without_cures(change).is_needed]
    if not changes:
        return None
    notable: list[Change] = []
    slight: list[Change] = []
    for change in changes:
        is_listed = detail is Detail.COMPLETE or _is_notable(change, proposals.results.workflow)
        (notable if is_listed else slight).append(change)
    shown, rest = shortened(notable, _MOST_CHANGES, "change", detail)
    entries = Entries([_entry(change, proposals) for change in shown])
    has_cures = len(changes) < len(proposals.safe_changes)
    follows_cures = has_cures and not is_of_a_group(proposals.results)  # its failures come later
    title = "Other changes to make" if follows_cures else "Changes to make"
    return Section("changes", title, [entries, rest, remarks(_sum_of_slight(slight))])


def _entry(change: Change, proposals: Proposals) -> Entry:
    untold = proposals.without_cures(change)
    is_partly_cure = (
        untold.changed != change.changed or untold.advice.heap_bytes != change.advice.heap_bytes
    )
    sentences: Sequence[str | None]
    if not untold.is_needed:
        sentences = [wording.action(change), "That cures its failure."]
    elif is_partly_cure:  # the advice's own saving and reason are then the cure's
        sentences = _whole_sentences(untold, proposals) or [wording.action(untold)]
    elif proposals.has_room and (whole := _whole_sentences(change, proposals)):
        sentences = whole
    else:
        sentences = [wording.action(change), wording.effect(change.advice), change.advice.reason]
    return entry_for(change, sentences, proposals)


def _whole_sentences(change: Change, proposals: Proposals) -> list[str]:
    """The messages of its findings, if together they tell all that is to change."""
    resources = {value.resource.value for value in change.changed}
    findings = [
        finding
        for finding in proposals.findings_behind(change)
        if finding.resource in resources and finding.code not in ("spot", *FINDINGS_ON_TRIALS)
    ]
    # The finding on RAM names the Keep cache that goes with it.
    covered = {Resource.KEEP_CACHE.value, *(finding.resource for finding in findings)}
    is_whole = resources <= covered and not change.advice.from_expression
    return [finding.message for finding in findings] if is_whole else []


def _is_notable(change: Change, workflow: Workflow) -> bool:
    """A rise always is. A cut is if it saves a notable share of the whole."""
    advice = change.advice
    if _raises_something(change):
        return True
    if advice.saving is not None and workflow.cost:
        return advice.saving >= NOTABLE_SHARE * workflow.cost
    freed_of_whole = (
        (advice.vcore_seconds_saved or 0, workflow.vcore_seconds or 0),
        (advice.mib_seconds_saved or 0, workflow.mib_seconds or 0),
    )
    frees_much = any(freed >= NOTABLE_SHARE * whole for freed, whole in freed_of_whole)
    return frees_much or workflow.containers == 1


def _raises_something(change: Change) -> bool:
    """Naming a Keep cache that was the cluster's default is no rise."""
    rises = [value for value in change.changed if value.advised > (value.now or 0)]
    return bool(change.advice.heap_bytes) or any(
        rise.now or rise.resource is not Resource.KEEP_CACHE for rise in rises
    )


def _sum_of_slight(changes: Sequence[Change]) -> str:
    if not changes:
        return ""
    advice = [change.advice for change in changes]
    if saving := total_gain(each.saving for each in advice):
        gain = f"save {rough_money(saving)}"
    elif freed := wording.freed(*advice):
        gain = f"free {freed}"
    else:
        gain = "save next to nothing"
    return f"{count(len(changes), 'slight change')} would {gain}."
