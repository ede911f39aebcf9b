"""What follows the plan: why it has no more cuts, how to apply it, and what to know first."""

from collections.abc import Iterator, Sequence

from .... import wording
from ....engines.engine import Change, Engine
from ....units import count, listed, plural
from ..blocks import Entries, Lines, Section, remarks
from .proposals import Proposals


def closing_remarks(proposals: Proposals, sections: Sequence[Section]) -> Lines:
    """The remarks under the last of the plan's sections."""
    changes = (*proposals.safe_changes, *proposals.trials, *proposals.moves_to_spot)
    engines = list(dict.fromkeys(change.engine for change in changes))
    sentences = [_how_to_apply(proposals, engines), *_cautions(proposals, engines, sections)]
    return remarks(_why_no_cuts(proposals), " ".join(filter(None, sentences)))


def _why_no_cuts(proposals: Proposals) -> str:
    """On the steps that seem to ask for too much, and are left so."""
    held = [change for change in proposals.changes if change.advice.why_no_cut]
    if not held:
        return ""
    first, *others = held
    cut = "further cut" if _lowers_something(first) else "cut"
    whose = "" if proposals.results.is_one_request else f" for {first.label}"
    sentences = [f"No {cut} is safe yet{whose}, since {first.advice.why_no_cut}."]
    if others and not proposals.results.is_one_request:
        sentences.append(f"Nor is one for {count(len(others), f'other {proposals.nouns.step}')}.")
    return " ".join(sentences)


def _lowers_something(change: Change) -> bool:
    return any(value.advised < (value.now or 0) for value in change.changed)


def _how_to_apply(proposals: Proposals, engines: Sequence[Engine]) -> str:
    if not (formats := wording.how_to_get_settings(engines)):
        return ""
    if proposals.results.workflow.name and any(engine.has_patch for engine in engines):
        formats += ", or --format patch --workflow FILE"
    levers = {"--trials": proposals.trials, "--spot": proposals.moves_to_spot}
    options = [option for option, changes in levers.items() if changes]
    return f"{formats}. Add {listed(options)} for those too." if options else f"{formats}."


def _cautions(
    proposals: Proposals, engines: Sequence[Engine], sections: Sequence[Section]
) -> Iterator[str]:
    said = " ".join(_texts_of(sections))
    retries = (trial.engine.retry for trial in proposals.trials if trial.tries_less_ram)
    if (retry := next(retries, None)) and retry not in said:
        yield f"A trial comes with {retry}: run one sample first."
    if proposals.results.workflow.containers > 1 and (proposals.safe_changes or proposals.trials):
        yield from dict.fromkeys(engine.reuse_caveat for engine in engines)
    if "tentative" in said:
        finished = plural(f"finished {proposals.nouns.container}")
        yield f"Tentative advice rests on fewer than three {finished}."


def _texts_of(sections: Sequence[Section]) -> Iterator[str]:
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Entries):
                yield from (entry.text for entry in block.entries)
