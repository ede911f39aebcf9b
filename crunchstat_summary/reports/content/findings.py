"""The findings that no entry under failures or changes has told of."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.advice import Finding, Severity, total_gain
from ...model.results import Results
from ...units import count, money
from ..names import Names
from .blocks import Detail, Entries, Entry, Section, Text, Tone, shortened

TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}
_MOST_FINDINGS = 5


def findings_section(results: Results, detail: Detail) -> Iterator[Section]:
    is_lone, names = results.is_one_request, Names(results.containers)
    findings = [one for one in results.findings if one.group != "failure"]
    most = len(findings)
    if detail <= Detail.USUAL and not is_lone:
        findings = sorted(_with_spot_told_once(findings), key=_is_told_elsewhere)
        most = min(_MOST_FINDINGS, sum(not _is_told_elsewhere(one) for one in findings))
    shown, rest = shortened(findings, most, "finding", detail)

    def entry(finding: Finding) -> Entry:
        step = "" if is_lone else names.of(finding.workflow, finding.step)
        lead = Text(step, TONES[finding.severity])
        return Entry(lead, finding.message, finding.title, code=finding.code)

    if findings:
        yield Section("findings", "Findings", [Entries(list(map(entry, shown))), rest])


def _with_spot_told_once(findings: list[Finding]) -> list[Finding]:
    """Most steps have a finding on spot instances, so the one that saves most speaks for all."""
    spot = [one for one in findings if one.code == "spot"]
    if not (gains := [one.further_saving for one in spot[1:] if one.further_saving]):
        return findings
    others = f"{money(total_gain(gains) or 0)} more in {count(len(gains), 'other step')}"
    joined = replace(spot[0], message=f"{spot[0].message} That setting would save about {others}.")
    rest = [one for one in findings if one.code != "spot" or one is spot[0]]
    return [joined if one is spot[0] else one for one in rest]


def _is_told_elsewhere(finding: Finding) -> bool:
    """Whether the changes, the trials or the steps say in short what this says in full."""
    return finding.group == "saving" or finding.code in ("memory-unknown", "too-short")
