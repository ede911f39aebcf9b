"""The findings, and what was missing from the logs."""

from collections.abc import Iterator

from ...summary import Summary
from .blocks import Block, Bullets, Heading, Text, Tone, first, rest_note

_TONES: dict[str, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}
_MOST_FINDINGS = 12


def finding_blocks(summary: Summary, complete: bool) -> Iterator[Block]:
    if not summary.findings:
        return
    is_lone = len(summary.containers) == 1
    has_many_workflows = len({container.workflow for container in summary.containers}) > 1
    shown = first(summary.findings, _MOST_FINDINGS, complete)
    items = []
    for finding in shown:
        within = f"{finding.workflow}/" if has_many_workflows and finding.workflow else ""
        lead = finding.code if is_lone else f"{within}{finding.step} ({finding.code})"
        items.append((Text(lead, _TONES[finding.severity]), finding.message))
    yield Heading("Findings")
    yield Bullets(items)
    yield from rest_note(summary.findings, shown, "finding")


def partial_lines(summary: Summary) -> Iterator[Text]:
    partial = [container for container in summary.containers if container.partial]
    if len(summary.containers) == 1 and partial:
        yield Text(f"Partial: {'; '.join(partial[0].warnings)}.", "warning")
    elif partial:
        names = ", ".join(container.name for container in partial[:3]) + ", ..." * (
            len(partial) > 3
        )
        yield Text(f"Partial: the logs of {len(partial):,} are incomplete ({names}).", "warning")
    for error in summary.errors:
        yield Text(f"Partial: {error}.", "warning")
