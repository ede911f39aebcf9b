"""What to change: a step's findings beside the CWL that answers them."""

from collections import defaultdict
from typing import NamedTuple

from ...advice.wording import caveat
from ...model.advice import Code, Finding, Recommendation, total_gain
from ...model.figure import show
from ...model.groups import StepKey
from ...model.results import Results
from ...units import count, rough_money
from ..cwl import settings
from ..tones import SEVERITY_TONES, Tone

_LEADING_STEPS, _LEADING_SAVERS = 4, 2
UNFOLDED_STEPS = _LEADING_STEPS + _LEADING_SAVERS
_MOST_SIZES = 3  # of one step
_TITLES: dict[Code, str] = {
    "out-of-memory": "Out of memory",
    "killed": "Killed",
    "timed-out": "Timed out",
    "preempted": "Preempted",
    "cpu-over-requested": "More cores than it uses",
    "single-threaded": "Uses one core",
    "ram-over-requested": "More RAM than it uses",
    "tmp-over-requested": "More temp space than it uses",
    "cpu-saturated": "All cores busy",
    "ram-near-limit": "Close to its RAM limit",
    "swapping": "Swapping",
    "disk-nearly-full": "Disk nearly full",
    "keep-cache-thrashing": "Keep cache too small",
    "straggler": "Straggler",
    "too-short": "Very short",
    "stats-missing": "Samples missing",
}


class Remark(NamedTuple):
    title: str
    code: str
    tone: Tone
    message: str


class Snippet(NamedTuple):
    caption: str
    yaml: str
    evidence: list[str]


class StepAdvice(NamedTuple):
    remarks: list[Remark]
    snippets: list[Snippet]
    sizes_left_out: int
    saving: str | None
    is_about_right: bool


def findings_by_step(results: Results) -> dict[StepKey, list[Finding]]:
    """In the order of the findings, except that many failures don't bury the greatest savings."""
    steps = defaultdict(list)
    for finding in results.findings:
        steps[finding.workflow, finding.step].append(finding)
    keys = list(steps)
    savers = [key for key in keys[_LEADING_STEPS:] if any(one.saving for one in steps[key])]
    savers.sort(
        key=lambda key: -(total_gain(one.saving for one in results.recommendations(*key)) or 0)
    )
    return {key: steps[key] for key in (*keys[:_LEADING_STEPS], *savers[:_LEADING_SAVERS], *keys)}


def step_advice(
    findings: list[Finding], recommendations: list[Recommendation], is_runner: bool
) -> StepAdvice:
    sizes = [advice for advice in recommendations if advice.vcpus or advice.ram_bytes]
    saving = total_gain(one.saving for one in recommendations)
    return StepAdvice(
        [
            Remark(_TITLES[one.code], one.code, SEVERITY_TONES[one.severity], one.message)
            for one in findings
        ],
        [_snippet(advice, is_runner, len(sizes) > 1) for advice in sizes[:_MOST_SIZES]],
        max(len(sizes) - _MOST_SIZES, 0),
        rough_money(saving) if saving else None,
        bool(sizes) and all(advice.about_right for advice in sizes),
    )


def _snippet(advice: Recommendation, is_runner: bool, is_one_of_many: bool) -> Snippet:
    caption = "CWL for the top-level workflow" if is_runner else "CWL for the next run"
    if advice.about_right:
        caption = "The least to ask for"
    if is_one_of_many:
        asked = f"{show(advice, 'current_vcpus')} and {show(advice, 'current_ram_bytes')}"
        caption = f"CWL for {count(advice.containers, 'container')} that asked for {asked}"
    return Snippet(caption + caveat(advice), settings(advice, is_runner), advice.evidence)
