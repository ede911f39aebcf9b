"""Asking Slurm itself: `sacct` for the jobs, and `squeue` for the waiting ones that it omits."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from msgspec import Struct

from ...errors import SourceError
from ...model.container import Container
from ...sources.bundle import Content, LoneFile
from ...sources.claims import Claims
from ...sources.compression import CHUNK_BYTES, Advance, cause_of
from ...untrusted import clean
from ..result import Problem, ReadResult
from ..runner import Found, Query
from . import cells
from .containers import LEAST_POLLS
from .forms import FIELDS

PATIENCE_SECONDS = 60
_SHORT_PATIENCE_SECONDS = 15  # for what a report can do without
_USUAL_PERIOD = timedelta(days=7)
_JOB_ID = re.compile(r"\d{1,10}(?:[_+]\d{1,10})?", re.ASCII)
# An array's task is found by the array's number, and also by one of its own.
_IDS_OF_A_ROW = re.compile(rb"\n(\d+)[^\x1f|\n]*[\x1f|](\d*)")
_PARTITION = re.compile(r"(?m)^PartitionName=(\S+) .*\bMaxTime=((?:\d{1,6}-)?\d\d:\d\d:\d\d)")
_NEWER_FIELDS = ("SubmitLine", "StdOut", "StdErr")
_DELIMITER = "\x1f"  # which no name holds
# The columns of `squeue`, by the names that `sacct` has for them.
_QUEUE_FIELDS = {
    "JobID": "JobArrayID",
    "Cluster": "Cluster",
    "User": "UserName",
    "Account": "Account",
    "Partition": "Partition",
    "State": "State",
    "Submit": "SubmitTime",
    "Timelimit": "TimeLimit",
    "ReqTRES": "tres-alloc",
    "Comment": "Comment",
    "WorkDir": "WorkDir",
    "JobName": "Name",
}
_HEAD_BYTES = 8192


class _Answer(Struct, frozen=True):
    """What the commands printed, as a bundle of one dump."""

    source: str
    text: bytes
    size: None = None
    kind: Literal["stream"] = "stream"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        starts = range(0, len(self.text), CHUNK_BYTES)
        yield LoneFile(
            location=self.source,
            run=None,
            is_among_logs=False,
            size=None,
            head=self.text[:_HEAD_BYTES],
            chunks=(self.text[start : start + CHUNK_BYTES] for start in starts),
        )


def look_up(lists_of_ids: Sequence[str], query: Query) -> Found:
    """A bundle for the jobs that are named, and one for the user's own if a list is empty."""
    found: list[_Answer | SourceError] = []
    remarks: list[Problem] = []
    named = ",".join(filter(None, lists_of_ids))
    for ids in dict.fromkeys(named if listed else "" for listed in lists_of_ids):
        place = f"slurm:{clean(ids)}" if ids else "slurm"
        try:
            found += list(_named(ids, place)) if ids else [_own(query, place, remarks)]
        except SourceError as error:
            found.append(SourceError(f"{place}: {error}"))
    return Found(found, complete=partial(_complete, remarks))


def _named(ids: str, place: str) -> Iterator[_Answer | SourceError]:
    """By their ids, sacct also shows the jobs that wait."""
    for job_id in ids.split(","):
        if not _JOB_ID.fullmatch(job_id):
            raise SourceError(f"{clean(job_id)!r} is no job id: write it like slurm:123,456_7")
    text = _accounted(f"--jobs={ids}")
    shown = {number for row in _IDS_OF_A_ROW.findall(text) for number in row}
    if shown:
        yield _Answer(place, text)
    for job_id in ids.split(","):
        if re.split("[_+]", job_id)[0].encode() not in shown:
            yield SourceError(f"slurm:{job_id}: sacct knows no such job, or doesn't show it to you")


def _own(query: Query, place: str, remarks: list[Problem]) -> _Answer:
    user = f"--user={os.getuid()}"  # root would otherwise get everyone's
    since = query.since or (query.until and query.until - _USUAL_PERIOD)
    period = [f"--starttime={_written(since) if since else 'now-7days'}"]
    period += [f"--endtime={_written(query.until)}"] if query.until else []
    text = _accounted(user, *period)
    try:
        text += _waiting(user)
    except SourceError as error:
        remarks.append(Problem(f"{place}: waiting jobs may be missing: {error}", is_minor=True))
    if not re.search(rb"\n\d", text):
        raise SourceError(f"you have no job in {'that period' if since else 'the last week'}")
    return _Answer(place, text)


def _accounted(*choice: str) -> bytes:
    offered = _run(["sacct", "--helpformat"], may_fail=True).decode(errors="replace").split()
    newer = [field for field in _NEWER_FIELDS if field in offered]
    fields = FIELDS.replace(",Comment,", ",".join(["", "NodeList", *newer, "Comment", ""]))
    layout = ["--parsable2", f"--delimiter={_DELIMITER}", "--noconvert", f"--format={fields}"]
    return _run(["sacct", "--duplicates", *choice, *layout])


def _written(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S")


def _waiting(choice: str) -> bytes:
    """The jobs that wait, under a header that makes them read like a dump."""
    fields = ",".join(f"{field}:0{_DELIMITER}" for field in _QUEUE_FIELDS.values())
    options = ["--noheader", "--all", "--array", "--states=PENDING", f"--Format={fields}"]
    rows = _run(["squeue", choice, *options], _SHORT_PATIENCE_SECONDS)
    return "".join(["\n", *(name + _DELIMITER for name in _QUEUE_FIELDS), "\n"]).encode() + rows


def _run(command: list[str], patience: float | None = None, may_fail: bool = False) -> bytes:
    """What a command of Slurm's prints. The user's own settings for it would change that."""
    program, patience = command[0], patience or PATIENCE_SECONDS
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SACCT_FORMAT", "SQUEUE_"))
    }
    environment |= {"SLURM_TIME_FORMAT": "%s", "SLURM_BITSTR_LEN": "0", "TZ": "UTC"}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=patience,
        )
    except FileNotFoundError:
        raise SourceError(
            f"{program} is not on the PATH: run this on the cluster, or read its saved output"
        ) from None
    except OSError as error:
        raise SourceError(f"{program} can't be run: {cause_of(error)}") from None
    except subprocess.TimeoutExpired as error:
        said = _message(error.stderr or b"") or "ask for a shorter period, or read its saved output"
        raise SourceError(f"{program} gave no answer in {patience:g} seconds: {said}") from None
    if not may_fail and (done.returncode or (done.stderr and not done.stdout)):
        raise SourceError(
            f"{program} failed: {_message(done.stderr) or f'exit code {done.returncode}'}"
        )
    return done.stdout


def _message(stderr: bytes) -> str:
    """A command's own complaint. Its last line sums up those before it."""
    lines = stderr.decode(errors="replace").strip().splitlines()
    return clean(re.sub(r"^(?:\w+: )?(?:error: |fatal: )?", "", lines[-1])) if lines else ""


def _complete(remarks: list[Problem], results: Sequence[ReadResult]) -> None:
    if results:
        results[0].problems.extend(remarks)
    jobs = [job for result in results for job in result.containers]
    if late := [job for job in jobs if job.outcome == "timed_out"]:
        with suppress(SourceError):
            command = ["scontrol", "--all", "--oneliner", "show", "partition"]
            _add_longest_limits(
                late, _run(command, _SHORT_PATIENCE_SECONDS).decode(errors="replace")
            )
    if doubtful := [job for job in jobs if job.peak_may_be_missed or job.memory_includes_cache]:
        with suppress(SourceError):
            settings = _run(["scontrol", "show", "config"], _SHORT_PATIENCE_SECONDS)
            _apply_settings(doubtful, settings.decode(errors="replace"))


def _add_longest_limits(containers: Sequence[Container], partitions: str) -> None:
    """Slurm accepts a job that asks for more time than its partition has, and never starts it."""
    limits = dict(_PARTITION.findall(partitions))
    for container in containers:
        longest = round(cells.seconds(limits.get(container.queue, "")) or 0)
        if longest >= (container.time_limit_seconds or 1):  # else its QOS lifts the limit
            container.longest_limit_seconds = longest


def _apply_settings(containers: Sequence[Container], settings: str) -> None:
    """Use what a dump doesn't say: how often the site polls, and whether it counts the cache."""
    polling = re.search(
        r"^JobAcctGatherFrequency *= (?:.*task=)?([1-9]\d*)", settings, re.MULTILINE
    )
    counts_no_cache = re.search(r"jobacct_gather/linux|(?i:no_file_cache)", settings)
    for container in containers:
        if polling and (container.run_seconds or 0) >= LEAST_POLLS * int(polling[1]):
            container.peak_may_be_missed = False
        if counts_no_cache and container.memory_includes_cache:
            container.memory_includes_cache = False
            container.memory_floor_bytes = container.memory_peak_bytes
