"""The plan: what to change, what to try and what to move to spot, the largest lever first."""

from collections.abc import Iterator

from ..blocks import Section
from .closing import closing_remarks
from .proposals import Proposals
from .safe import safe_changes_section
from .snippets import all_to_copy
from .spot import spot_section
from .trials import trials_section

__all__ = ["Proposals", "plan_sections"]


def plan_sections(proposals: Proposals) -> Iterator[Section]:
    """A section for each lever that has something to offer, and then how to apply them all."""
    workflow = proposals.results.workflow
    levers = [
        (workflow.saving or 0, safe_changes_section(proposals)),
        (workflow.trial_saving or 0, trials_section(proposals)),
        (workflow.spot_saving or 0, spot_section(proposals)),
    ]
    levers.sort(key=lambda lever: lever[0], reverse=True)
    sections = [section for _, section in levers if section]
    remarks = closing_remarks(proposals, sections)
    if whole := list(all_to_copy(proposals)):
        yield from sections
        yield Section("apply", "All the changes at once", [*whole, remarks])
    elif sections or remarks.lines:
        # Where the failures have told every change, the closing follows them without a heading.
        *others, last = sections or [Section("changes", "", [])]
        yield from others
        yield last._replace(blocks=[*last.blocks, remarks])
