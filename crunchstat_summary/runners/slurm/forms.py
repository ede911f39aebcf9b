"""Telling a dump of `sacct` by its header, and from the other things that Slurm prints."""

import re
from typing import NamedTuple

from ...sources.bundle import LoneFile
from ...sources.text import as_utf8

# Every version since 20.11 has these. Free text comes last, where a `|` in it does least harm.
FIELDS = (
    "JobID,JobIDRaw,Cluster,User,Account,Partition,State,ExitCode,Submit,Eligible,Start,End,"
    "Elapsed,Timelimit,NNodes,NTasks,ReqCPUS,AllocCPUS,TotalCPU,ReqMem,MaxRSS,TRESUsageInTot,"
    "TRESUsageOutTot,ReqTRES,AllocTRES,Comment,WorkDir,JobName"
)
COMMAND = f"SLURM_TIME_FORMAT=%s sacct -D -P --noconvert -S now-7days --format={FIELDS}"

_COLUMNS = {*FIELDS.lower().split(","), "ncpus", "elapsedraw", "cputime", "nodelist", "averss"}
_ID_COLUMNS = {"jobid", "jobidraw"}
_OWN_COLUMNS = {"maxrss", "totalcpu", "reqmem", "alloccpus", "alloctres", "reqtres"}
_MOST_LINES_ABOVE = 20  # a prompt, a title or a site's greeting
_LONGEST_HEADER, _MOST_COLUMNS = 4000, 250  # `--format=ALL` has half as many
_STATE = r"\b(?:COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF_ME|RUNNING|PENDING|REQUEUED)"
_OTHER_OUTPUT = {
    "it is sacct's JSON, whose exit codes and CPU times can't be relied on": (
        r'(?s)\A\s*\{(?=.*"(?:jobs|meta)"\s*:)(?=.*(?:"[Ss]lurm"\s*:|"allocation_nodes"))'
    ),
    "it is squeue's output, which has no use": (
        r"\A\W*JOBID\W.*\b(?:ST|NAME|SUBMIT_TIME|NODELIST\(REASON\))(?!\w)"
    ),
    "it is scontrol's output, which has no use": r"\AJobId=\d+ ",
    "it is a batch script, which has no use": r"\A(?:Batch Script for \d|#!(?s:.*)\n#SBATCH )",
    "it is sacct's output without its header, so its columns are unknown": (
        rf"\A\s*\d+(?:[_+]\d+)?[|,;\t ](?:.*{_STATE}|.*\n\s*[\d_+]+\.(?:batch|extern)\b)"
    ),
}


class Header(NamedTuple):
    """The names of a dump's columns in lower case, and what parts them: None for blanks."""

    columns: list[str]
    delimiter: str | None


def header_in(line: str) -> Header | None:
    """The header, if that is what the line is."""
    if len(line) > _LONGEST_HEADER or "sacct " in line or "=" in line:
        return None
    line = line.replace('"', "").strip("\r\n\ufeff")
    gaps = [gap.strip(" ") for gap in re.findall(r"(?<=\w)\W+(?=\w)", line)]
    delimiter = min(filter(None, gaps), key=len, default=None)
    columns = [re.sub(r"[\s_]", "", cell).lower() for cell in line.split(delimiter)]
    known = _COLUMNS.intersection(columns)
    is_telling = (known & _ID_COLUMNS and len(known) > 1) or (
        known & _OWN_COLUMNS and known - _OWN_COLUMNS
    )
    return Header(columns, delimiter) if is_telling and len(columns) <= _MOST_COLUMNS else None


def head_of(file: LoneFile) -> str:
    """The file's first few kilobytes, as text."""
    return b"".join(as_utf8([file.head])).decode(errors="replace")


def why_no_dump(head: str) -> str | None:
    """What a text is instead, if it is from Slurm and no dump that can be read."""
    return next((why for why, pattern in _OTHER_OUTPUT.items() if re.search(pattern, head)), None)


def is_from_slurm(file: LoneFile) -> bool:
    """Whether it is a dump. What else Slurm prints counts only if the user named it."""
    head = head_of(file)
    if why_no_dump(head):
        return not file.run
    headers = filter(None, map(header_in, head.splitlines()[:_MOST_LINES_ABOVE]))
    return any(not file.run or _ID_COLUMNS.intersection(header.columns) for header in headers)
