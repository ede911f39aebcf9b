"""Nextflow's account of the failure that ended a run, which its log and its report both have."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OPENING = re.compile(r"Error executing process > '(.*)'\s*$", re.MULTILINE)
_SECTION = re.compile(r"^([A-Z][a-z ]+)(?: \[.*\])?:\n((?:(?:  .*)?\n)*)", re.MULTILINE)


class Fatal(NamedTuple):
    """The failed task, with its script and the last lines that it wrote."""

    name: str
    complaint: str | None
    exit_code: int | None
    work_dir: str | None
    script: str
    stdout: Sequence[str]
    stderr: Sequence[str]


def fatal_in(message: str) -> Fatal | None:
    """The account in a message, if it is one."""
    opening = _OPENING.match(message)
    if not opening:
        return None
    sections = {
        title: [line[2:] for line in body.split("\n") if line.strip() not in ("", "(empty)")]
        for title, body in _SECTION.findall(f"{message}\n")
    }

    def first_line(title: str) -> str | None:
        return next(map(str.strip, sections.get(title, ())), None)

    status = first_line("Command exit status") or ""
    return Fatal(
        name=opening[1],
        complaint=first_line("Caused by"),
        exit_code=int(status) if status.isdecimal() and len(status) < 10 else None,
        work_dir=first_line("Work dir"),
        script="\n".join(sections.get("Command executed", ())),
        stdout=sections.get("Command output", ()),
        stderr=sections.get("Command error")
        or sections.get("Command wrapper")
        or _helpers_message(sections.get("Caused by", [])),
    )


def _helpers_message(cause: Sequence[str]) -> Sequence[str]:
    """What Conda or a container engine wrote, if Nextflow ran one for the task and it failed."""
    lines = [line.strip() for line in cause]
    return lines[lines.index("message:") + 1 :] if "message:" in lines else ()
