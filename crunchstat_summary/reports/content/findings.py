"""The findings that no entry under failures or changes has told of."""

from collections.abc import Iterator

from ...model.advice import Finding, Severity
from ...model.results import Results
from ..names import Names
from .blocks import Detail, Entries, Entry, Section, Text, Tone, shortened

TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}
_MOST_FINDINGS = 5


def findings_section(results: Results, detail: Detail) -> Iterator[Section]:
    is_lone, names = results.is_one_request, Names(results.containers)
    findings = [one for one in results.findings if one.group != "failure"]
    most = len(findings)
    if detail <= Detail.USUAL and not is_lone:
        findings.sort(key=_is_told_elsewhere)
        most = min(_MOST_FINDINGS, sum(not _is_told_elsewhere(one) for one in findings))
    shown, rest = shortened(findings, most, "finding", detail)
    entries = [
        Entry(
            Text(
                one.code if is_lone else f"{names.of(one.workflow, one.step)} ({one.code})",
                TONES[one.severity],
            ),
            one.message,
            one.title,
        )
        for one in shown
    ]
    if findings:
        yield Section("findings", "Findings", [Entries(entries), rest])


def _is_told_elsewhere(finding: Finding) -> bool:
    """Whether the changes, the trials or the steps say in short what this says in full."""
    return finding.group == "saving" or finding.code in ("memory-unknown", "too-short")
