"""What reports of release 4.0.0 lack. Nothing that they do say is changed."""

import re

from ...model.advice import Group
from ...model.container import Container
from ...model.groups import by_step
from ...model.outcomes import Outcome
from ...model.results import Results

_NEWER_KEY = re.compile(rb'"ram_is_enforced"\s*:')
_FINDINGS: dict[str, tuple[str, Group]] = {
    "out-of-memory": ("Out of memory", "failure"),
    "killed": ("Killed", "failure"),
    "timed-out": ("Timed out", "failure"),
    "cpu-over-requested": ("More cores than it uses", "saving"),
    "single-threaded": ("Uses one core", "saving"),
    "ram-over-requested": ("More RAM than it uses", "saving"),
    "tmp-over-requested": ("More temp space than it uses", "saving"),
    "cpu-saturated": ("All cores busy", "risk"),
    "ram-near-limit": ("Close to its RAM limit", "risk"),
    "swapping": ("Swapping", "risk"),
    "disk-nearly-full": ("Disk nearly full", "risk"),
    "keep-cache-thrashing": ("Keep cache too small", "risk"),
    "preempted": ("Preempted", "note"),
    "straggler": ("Straggler", "note"),
    "too-short": ("Very short", "note"),
    "stats-missing": ("Samples missing", "note"),
}
_OUTCOMES: dict[str, Outcome] = {"out-of-memory": "out_of_memory", "timed-out": "timed_out"}


def migrate(report: Results, text: bytes) -> None:
    """Fill in the keys that the report's JSON `text` doesn't have, from those that it does."""
    if _NEWER_KEY.search(text):
        return
    for container in report.containers:
        _add_origin(container)
    steps = by_step(report.containers)
    for finding in report.findings:
        if not finding.title:
            finding.title, finding.group = _FINDINGS.get(finding.code, (finding.code, None))
            members = steps.get((finding.workflow, finding.step), ())
            failed = (log.name for log in members if log.outcome == _OUTCOMES.get(finding.code))
            finding.containers = list(dict.fromkeys(failed))


def _add_origin(container: Container) -> None:
    if container.request_uuid:
        container.origin = "request"
    elif container.engine == "nextflow":
        container.origin = "row"
    container.ram_is_enforced = container.engine != "command"
