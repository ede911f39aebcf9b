"""The findings, and what was missing from the logs."""

from collections.abc import Iterator

from ...summary import Summary
from ...units import count
from .blocks import Block, Bullets, Heading, Text, Tone, attempt_name, first, rest_note

_TONES: dict[str, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}
_MOST_FINDINGS, _MOST_NAMES = 12, 3


def finding_blocks(summary: Summary, complete: bool) -> Iterator[Block]:
    if not summary.findings:
        return
    is_lone = summary.is_one_request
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
        names = [*map(attempt_name, partial[:_MOST_NAMES]), *["..."] * (len(partial) > _MOST_NAMES)]
        logs = count(len(partial), "incomplete log")
        yield Text(f"Partial: {logs} ({', '.join(names)}).", "warning")
    for error in summary.errors:
        yield Text(f"Partial: {error}.", "warning")
