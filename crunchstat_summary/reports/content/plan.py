"""The plan: what to change, what to try and what to move to spot, the largest lever first."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ... import wording
from ...engines.engine import Change, Engine
from ...engines.registry import engines_by_format
from ...engines.settings import heap_option
from ...model.advice import Finding, total_gain
from ...model.groups import StepKey, by_step
from ...model.resources import Resource
from ...model.results import Results
from ...model.workflow import Workflow
from ...units import count, listed, plural, rough_money
from .. import settings
from ..changes import changes_of
from ..names import nouns_of
from .blocks import Block, Detail, Entries, Entry, Lines, Section, Snippet, Text, remarks, shortened

_MOST_CHANGES, _MOST_TRIALS, _MOST_SPOT_STEPS = 10, 3, 3
_MOST_CHANGES_TO_COPY = 500  # more would double the size of the page
_NOTABLE_SHARE = 0.005  # of the whole report's cost, or of all that it requested
_FINDINGS_ON_TRIALS = ("memory-unknown", "uneven-memory", "time-over-requested")


class _Lever(NamedTuple):
    saving: float
    section: Section


class Plan:
    """A report's changes as sections. Each is told once: here, or by one of the `failures`."""

    def __init__(self, results: Results, detail: Detail, failures: Sequence[Finding]) -> None:
        self._results, self._detail = results, detail
        self._failures = {
            key: [finding.message for finding in told] for key, told in by_step(failures).items()
        }
        self._changes = changes_of(results)
        self._needed = [change for change in self._changes if change.is_needed]
        self._trials = [change.with_trial() for change in self._changes if change.advice.trial]
        self._nouns = nouns_of(results.containers)
        # Where there is room, an entry has its findings' whole sentences in place of short ones.
        self._is_in_full = detail is Detail.COMPLETE or (
            results.is_one_request and detail is Detail.USUAL
        )
        self._findings = by_step(results.findings)
        self._by_step = {_key(change): change for change in reversed(self._changes)}

    def tells(self, finding: Finding) -> bool:
        """Whether the plan, or a failure, gives this finding's remedy."""
        change = self._by_step.get((finding.workflow, finding.step))
        if not change or finding.group == "failure":
            return False
        if finding.code == "spot":
            return bool(change.advice.spot_saving)
        if finding.code in _FINDINGS_ON_TRIALS:
            is_on_time = finding.resource == Resource.TIME.value
            return is_on_time or change.tries_less_ram
        return any(value.resource.value == finding.resource for value in change.changed)

    def sections(self) -> Iterator[Section]:
        """A section for each lever, with how to apply them all at the end."""
        workflow = self._results.workflow
        levers = [
            _Lever(workflow.saving or 0, self._safe_changes()),
            _Lever(workflow.trial_saving or 0, self._changes_to_try()),
            _Lever(workflow.spot_saving or 0, self._moves_to_spot()),
        ]
        ordered = sorted(levers, key=lambda lever: -lever.saving)
        sections = [lever.section for lever in ordered if lever.section.blocks]
        if sections or self._needed or self._why_no_cuts():
            closing: list[Block] = [
                *self._all_to_copy(),
                remarks(self._why_no_cuts(), self._closing(sections)),
            ]
            last = sections.pop() if sections else Section("changes", "", [])
            sections.append(last._replace(blocks=[*last.blocks, *closing]))
        yield from sections

    def _safe_changes(self) -> Section:
        workflow, is_page = self._results.workflow, self._detail is Detail.PAGE
        untold = [
            change for change in self._needed if is_page or self._without_cures(change).is_needed
        ]
        notable = [
            change
            for change in untold
            if self._detail is Detail.COMPLETE or _matters(change, workflow)
        ]
        shown, rest = shortened(notable, _MOST_CHANGES, "change", self._detail)
        folded = ""
        if slight := [
            change
            for change in untold
            if len(notable) < len(untold) and not _matters(change, workflow)
        ]:
            saving = total_gain(change.advice.saving for change in slight)
            gain = f"{rough_money(saving)} in all" if saving else "next to nothing"
            folded = f"{count(len(slight), 'slight change')} would save {gain}."
        has_cures = len(untold) < len(self._needed)
        title = "Other changes to make" if has_cures else "Changes to make"
        blocks: list[Block] = [Entries(list(map(self._safe_entry, shown))), rest, remarks(folded)]
        return Section("changes", title, blocks if untold else [])

    def _without_cures(self, change: Change) -> Change:
        """The part of a change that no failure's remedy has given."""
        said = " ".join(self._failures.get(_key(change), ()))
        told = {value.resource for value in change.changed if wording.gives(said, value)}
        heap_bytes, option = change.advice.heap_bytes, change.advice.limit_option
        return change.without(
            told, heap=bool(heap_bytes and heap_option(heap_bytes, option) in said)
        )

    def _safe_entry(self, change: Change) -> Entry:
        rest, advice = self._without_cures(change), change.advice
        if not rest.is_needed:
            return self._entry(change, [wording.action(change), "That cures its failure."])
        if self._is_in_full and (said := self._in_full(rest, is_trial=False)):
            return self._entry(change, said)
        if rest.changed != change.changed or rest.advice.heap_bytes != advice.heap_bytes:
            return self._entry(change, [wording.action(rest)])  # the rest is the cure's
        return self._entry(change, [wording.action(change), wording.effect(advice), advice.reason])

    def _in_full(self, change: Change, is_trial: bool) -> list[str]:
        """The sentences of its findings, if they tell all that is to change."""
        resources = {value.resource.value for value in change.changed}
        findings = [
            finding
            for finding in self._findings.get(_key(change), ())
            if self.tells(finding)
            and finding.code != "spot"
            and (finding.code in _FINDINGS_ON_TRIALS) == is_trial
            and (is_trial or finding.resource in resources)
        ]
        untold = resources - {Resource.KEEP_CACHE.value, *(found.resource for found in findings)}
        is_whole = is_trial or not (untold or change.advice.from_expression)
        return [finding.message for finding in findings] if is_whole else []

    def _changes_to_try(self) -> Section:
        trials = sorted(self._trials, key=_trial_saving, reverse=True)
        less_ram = [trial for trial in trials if trial.tries_less_ram]
        time_only = [trial for trial in trials if not trial.tries_less_ram]
        is_short = self._detail <= Detail.USUAL and len(time_only) > 1
        listing = less_ram if is_short else less_ram + time_only
        shown, rest = shortened(listing, _MOST_TRIALS, "trial", self._detail)
        entries = list(map(self._trial_entry, shown))
        entries += [self._shorter_limits(time_only)] if is_short else []
        is_hidden = any(
            trial.advice.ram_is_known is False for trial in shown if trial.tries_less_ram
        )
        lead = f"{wording.PAGE_CACHE} hides how much RAM they need."
        leads = [Lines([Text(lead)])] if is_hidden and not self._is_in_full else []
        return Section(
            "trials", "Changes to try", [*leads, Entries(entries), rest] if trials else []
        )

    def _trial_entry(self, trial: Change) -> Entry:
        if self._is_in_full and (said := self._in_full(trial, is_trial=True)):
            return self._entry(trial, said)
        saving = f"May save {rough_money(_trial_saving(trial))}." if _trial_saving(trial) else ""
        return self._entry(trial, [wording.trial_action(trial), saving, wording.why_a_trial(trial)])

    def _shorter_limits(self, trials: Sequence[Change]) -> Entry:
        def limit(trial: Change) -> str:
            value = next(value for value in trial.changed if value.resource is Resource.TIME)
            return f"{trial.label} ({value.written})"

        named = self._named(trials, limit, _MOST_TRIALS)
        text = f"Try shorter ones for {named}. They may start sooner, but run times vary."
        return Entry(Text("Time limits"), text)

    def _moves_to_spot(self) -> Section:
        moves = [change for change in self._changes if change.advice.spot_saving]
        moves.sort(key=lambda change: -(change.advice.spot_saving or 0))

        def saving(change: Change) -> str:
            return f"{change.label} ({rough_money(change.advice.spot_saving or 0)})"

        most = len(moves) if self._detail >= Detail.COMPLETE else _MOST_SPOT_STEPS
        said = [f"Move {self._named(moves, saving, most)}."]
        if len(moves) == 1 and self._is_in_full:
            said = [
                finding.message
                for finding in self._findings.get(_key(moves[0]), ())
                if finding.code == "spot"
            ]
        return Section("spot", "Spot instances", [Lines(list(map(Text, said)))] if moves else [])

    def _named(self, changes: Sequence[Change], name: Callable[[Change], str], most: int) -> str:
        rest = len(changes) - most
        others = [count(rest, f"other {self._nouns.step}")] if rest > 0 else []
        return listed([*map(name, changes[:most]), *others])

    def _entry(self, change: Change, sentences: Sequence[str | None]) -> Entry:
        text, engine = " ".join(filter(None, sentences)), change.engine
        if self._detail is not Detail.PAGE or not (snippet := engine.snippet(change)):
            return Entry(Text(change.label), text)
        place = "the top-level workflow" if change.is_runner else f"this {self._nouns.step}"
        code = engine.document([snippet], [])
        to_copy = Snippet(f"{engine.name} for {place}", code, change.advice.evidence)
        return Entry(Text(change.label), text, snippets=[to_copy])

    def _all_to_copy(self) -> Iterator[Entries]:
        """On a page, the whole of each format of settings."""
        if self._detail is not Detail.PAGE or not 1 < len(self._changes) <= _MOST_CHANGES_TO_COPY:
            return
        for format in dict.fromkeys(change.engine.format for change in self._needed):
            if engine := engines_by_format().get(format or ""):
                code = settings.render(self._results, engine, trials=False, spot=False)
                whole = Snippet(f"{engine.name} for the next run", code, [], is_whole=True)
                yield Entries([Entry(Text("All the changes to make"), "", snippets=[whole])])

    def _why_no_cuts(self) -> str:
        """A sentence on the steps that seem to ask for too much, and are left so."""
        held = [change for change in self._changes if change.advice.why_no_cut]
        if not held:
            return ""
        reason = held[0].advice.why_no_cut
        if self._results.is_one_request:
            return f"No cut is safe yet, since {reason}."
        rest = (
            f" Nor is one for {count(len(held) - 1, f'other {self._nouns.step}')}."
            if held[1:]
            else ""
        )
        return f"No cut is safe yet for {held[0].label}, since {reason}.{rest}"

    def _closing(self, sections: Sequence[Section]) -> str:
        """How to apply the plan, and what to know first."""
        workflow, ids = self._results.workflow, {section.id for section in sections}
        moves = [change for change in self._changes if change.advice.spot_saving]
        engines = [change.engine for change in (*self._needed, *self._trials, *moves)]
        sentences = [_how_to_apply(engines, bool(workflow.name), "trials" in ids, "spot" in ids)]
        retry = next((trial.engine.retry for trial in self._trials if trial.tries_less_ram), None)
        if retry and not self._is_in_full:
            sentences.append(f"A trial comes with {retry}: run one sample first.")
        if workflow.containers > 1 and (self._needed or self._trials):
            sentences += dict.fromkeys(engine.reuse_caveat for engine in engines)
        entries = [
            entry
            for section in sections
            for block in section.blocks
            if isinstance(block, Entries)
            for entry in block.entries
        ]
        if any("tentative" in entry.text for entry in entries):
            finished = plural(f"finished {self._nouns.container}")
            sentences.append(f"Tentative advice rests on fewer than three {finished}.")
        return " ".join(filter(None, sentences))


def _key(change: Change) -> StepKey:
    return change.workflow, change.step


def _trial_saving(trial: Change) -> float:
    return (trial.taken_trial and trial.taken_trial.saving) or 0


def _how_to_apply(engines: Sequence[Engine], is_workflow: bool, trials: bool, spot: bool) -> str:
    if not (how := wording.how_to_get_settings(engines)):
        return ""
    if is_workflow and any(engine.has_patch for engine in engines):
        how += ", or --format patch --workflow FILE"
    options = [option for option, is_open in (("--trials", trials), ("--spot", spot)) if is_open]
    return f"{how}. Add {listed(options)} for those too." if options else f"{how}."


def _matters(change: Change, workflow: Workflow) -> bool:
    """A rise always does. A cut does if it saves a notable share of the whole."""
    advice = change.advice
    rises = (value for value in change.changed if value.advised > (value.now or 0))
    if advice.heap_bytes or any(
        rise.now or rise.resource is not Resource.KEEP_CACHE for rise in rises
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
