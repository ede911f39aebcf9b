"""The settings that a page offers to copy. Each is a whole document in its language."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from .... import wording
from ....engines.engine import Change, Engine
from ....engines.registry import engines_by_format
from ....model.advice import Recommendation
from ....units import listed
from ... import settings
from ..blocks import Detail, Entries, Entry, Snippet, Text
from .proposals import Proposals

_MOST_CHANGES_TO_COPY = 500  # more would double the size of the page


def entry_for(change: Change, sentences: Sequence[str | None], proposals: Proposals) -> Entry:
    """The entry on one change, which on a page has its settings."""
    snippets = _to_copy(change, proposals) if proposals.detail is Detail.PAGE else []
    return Entry(Text(change.label), " ".join(filter(None, sentences)), snippets=snippets)


def _to_copy(change: Change, proposals: Proposals) -> list[Snippet]:
    engine = change.engine
    # It is pasted alone, so no other step has settings of its own to shield it from these.
    other_steps = [step.name for step in proposals.results.steps if step.name != change.step]
    (alone,) = engine.reconciled([change], other_steps)
    if not (lines := engine.snippet(alone)):
        return []
    code = engine.document([engine.comment(wording.left_out(alone)) + lines], [])
    place = "the top-level workflow" if change.is_runner else f"this {proposals.nouns.step}"
    return [Snippet(f"{engine.name} for {place}", code, wording.evidence(change))]


def spot_to_copy(moves: Sequence[Change]) -> Snippet:
    """The setting that moves a step to spot instances, and changes nothing else."""
    move = replace(moves[0], advice=Recommendation(), takes_spot=True)
    engine = move.engine
    place = f"{'each' if len(moves) > 1 else 'this'} {engine.nouns.step}"
    return Snippet(f"{engine.name} for {place}", engine.document([engine.snippet(move)], []))


def all_to_copy(proposals: Proposals) -> Iterator[Entries]:
    """On a page, what each format of settings prints: for the safe changes, and for all levers."""
    has_several = 1 < len(proposals.changes) <= _MOST_CHANGES_TO_COPY
    if proposals.detail is not Detail.PAGE or not has_several:
        return
    snippets = [
        snippet
        for engine in engines_by_format().values()
        for snippet in _whole_documents(engine, proposals)
    ]
    if snippets:
        yield Entries([Entry(Text(""), "", snippets=snippets)])


def _whole_documents(engine: Engine, proposals: Proposals) -> Iterator[Snippet]:
    def has_own(changes: Sequence[Change]) -> bool:
        return any(change.engine.format == engine.format for change in changes)

    def document(scope: str, takes_risks: bool) -> Snippet:
        code = settings.render(proposals.results, engine, trials=takes_risks, spot=takes_risks)
        return Snippet(f"{engine.name} for {scope}", code, is_whole=True)

    if has_own(proposals.safe_changes):
        yield document("the safe changes", takes_risks=False)
    levers = {"the trials": proposals.trials, "spot": proposals.moves_to_spot}
    if risks := [name for name, changes in levers.items() if has_own(changes)]:
        yield document(f"the whole plan, with {listed(risks)}", takes_risks=True)
