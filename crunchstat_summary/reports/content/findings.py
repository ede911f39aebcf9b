"""The findings, each step's with the settings that answer them."""

from collections.abc import Iterator

from ...model.advice import Recommendation, Severity
from ...model.figure import show
from ...model.groups import StepKey
from ...model.results import Results
from ...units import count
from ..cwl import settings
from ..names import StepNames
from .blocks import Detail, Entries, Entry, Section, Snippet, Text, Tone, shortened

_MOST_FINDINGS = 12
_MOST_SIZES = 3  # of one step
_TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}


def findings_section(results: Results, detail: Detail) -> Iterator[Section]:
    is_lone, names = results.is_one_request, StepNames(results.containers)
    most = len(results.findings) if is_lone else _MOST_FINDINGS
    shown, rest = shortened(results.findings, most, "finding", detail)
    runners = {(one.workflow, one.step) for one in results.containers if one.is_runner}
    answered: set[StepKey] = set()
    entries = []
    for finding in shown:
        step = finding.workflow, finding.step
        lead = finding.code if is_lone else f"{names.of(*step)} ({finding.code})"
        advice = [] if step in answered else results.recommendations(*step)
        answered.add(step)
        snippets = _snippets(advice, step in runners)
        entries.append(
            Entry(Text(lead, _TONES[finding.severity]), finding.message, finding.title, snippets)
        )
    if entries:
        yield Section("findings", "Findings", [Entries(entries), rest])


def _snippets(advice: list[Recommendation], is_runner: bool) -> list[Snippet]:
    sizes = [one for one in advice if (one.vcpus or one.ram_bytes) and not one.about_right]

    def caption(one: Recommendation) -> str:
        if len(sizes) == 1:
            return "CWL for the top-level workflow" if is_runner else "CWL for the next run"
        asked = f"{show(one, 'current_vcpus')} and {show(one, 'current_ram_bytes')}"
        return f"CWL for {count(one.containers, 'container')} that asked for {asked}"

    return [
        Snippet(caption(one) + one.caveat, settings(one, is_runner), one.evidence)
        for one in sizes[:_MOST_SIZES]
    ]
