"""The findings that neither a failure nor the plan has told of."""

from collections.abc import Callable, Iterator, Sequence

from ...model.advice import Finding, Severity
from ...model.groups import grouped
from ...model.results import Results
from ...units import count, listed
from ..names import Names, nouns_of
from .blocks import Detail, Entries, Entry, Section, Text, Tone, shortened

TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}
_MOST_FINDINGS, _MOST_NAMES = 3, 3
# These call for nothing, and the headline or the plan has what matters of them.
_MERE_REMARKS = ("memory-unknown", "too-short", "preempted", "spot")


def findings_section(
    results: Results, detail: Detail, is_told: Callable[[Finding], bool]
) -> Iterator[Section]:
    """A page has every finding, folded. Elsewhere, notes of one kind share an entry."""
    is_lone, names = results.is_one_request, Names(results.containers)
    findings = [finding for finding in results.findings if finding.group != "failure"]

    def entry(finding: Finding) -> Entry:
        step = "" if is_lone else names.of(finding.workflow, finding.step)
        return Entry(
            Text(step, TONES[finding.severity]), finding.message, finding.title, code=finding.code
        )

    def joint_entry(alike: Sequence[Finding]) -> Entry:
        first, *others = map(entry, alike)
        most = _MOST_NAMES if detail <= Detail.USUAL else len(others)
        steps = [other.lead.words for other in others[:most]]
        if rest := len(others) - len(steps):
            steps.append(count(rest, f"other {nouns_of(results.containers).step}"))
        return first._replace(text=f"{first.text} Likewise {listed(steps)}.") if others else first

    if detail is Detail.PAGE:
        shown, rest = shortened(findings, len(findings), "finding", detail)
        if findings:
            yield Section("findings", "Findings", [Entries(list(map(entry, shown))), rest])
        return
    untold = [finding for finding in findings if not is_told(finding)]
    kinds = list(grouped(untold, _kind).values())
    most = len(kinds)
    if detail <= Detail.USUAL and not is_lone:
        kinds.sort(key=lambda alike: _is_mere_remark(alike[0]))
        most = min(_MOST_FINDINGS, sum(not _is_mere_remark(alike[0]) for alike in kinds))
    listed_kinds, rest = shortened(kinds, most, "finding", detail)
    if listed_kinds:
        yield Section("findings", "Findings", [Entries(list(map(joint_entry, listed_kinds))), rest])


def _is_mere_remark(finding: Finding) -> bool:
    return finding.code in _MERE_REMARKS and not finding.further_saving


def _kind(finding: Finding) -> tuple[object, ...]:
    """Notes of one code are alike, but for spot's gains and losses. A risk stands for itself."""
    if finding.group == "note":
        return finding.code, finding.further_saving is None
    return finding.code, finding.workflow, finding.step
