"""The steps that would cost less on spot instances."""

from ....engines.engine import Change
from ....units import count, rough_money
from ..blocks import Detail, Entries, Entry, Lines, Section, Text
from .proposals import Proposals
from .snippets import spot_to_copy

_MOST_STEPS = 3


def spot_section(proposals: Proposals) -> Section | None:
    """The steps to move, by their saving. On a page they come with the setting to copy."""
    moves = sorted(proposals.moves_to_spot, key=_saving, reverse=True)
    if not moves:
        return None
    steps = [f"{move.label} ({rough_money(_saving(move))})" for move in moves]
    most = len(steps) if proposals.detail >= Detail.COMPLETE else _MOST_STEPS
    sentences = [f"Move {proposals.first_steps(steps, most)}."]
    if len(moves) == 1 and proposals.has_room:
        findings = proposals.findings_behind(moves[0])
        sentences = [finding.message for finding in findings if finding.code == "spot"]
    if any(map(_has_another_saving, moves)):
        sentences.append("These savings overlap with the others, and the plan counts none twice.")
    text = " ".join(sentences)
    if proposals.detail is not Detail.PAGE:
        return Section("spot", "Spot instances", [Lines([Text(text)])])
    how_many = Text(count(len(moves), proposals.nouns.step))
    entry = Entry(how_many, text, snippets=[spot_to_copy(moves)])
    return Section("spot", "Spot instances", [Entries([entry])])


def _saving(move: Change) -> float:
    return move.advice.spot_saving or 0


def _has_another_saving(move: Change) -> bool:
    """The headline's savings then add up to more than the plan saves."""
    trial = move.advice.trial
    return (move.advice.saving or 0) > 0 or bool(trial and trial.saving)
