"""The findings, and what was missing from the logs."""

from collections.abc import Iterator

from ...model.results import Results
from ..names import StepNames
from ..phrases import partial_notices
from ..tones import SEVERITY_TONES
from .blocks import Block, Bullets, Heading, Text, first, rest_note

_MOST_FINDINGS = 12


def finding_blocks(results: Results, complete: bool) -> Iterator[Block]:
    if not results.findings:
        return
    is_lone, names = results.is_one_request, StepNames(results.containers)
    shown = first(results.findings, _MOST_FINDINGS, complete)
    items = []
    for finding in shown:
        step = names.of(finding.workflow, finding.step)
        lead = finding.code if is_lone else f"{step} ({finding.code})"
        items.append((Text(lead, SEVERITY_TONES[finding.severity]), finding.message))
    yield Heading("Findings")
    yield Bullets(items)
    yield from rest_note(results.findings, shown, "finding")


def partial_lines(results: Results) -> list[Text]:
    return [Text(notice, "warning") for notice in partial_notices(results)]
