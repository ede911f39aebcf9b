"""Finding the files that a job wrote its output to."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ...errors import SourceError
from ...sources.file import file_end
from ...units import KIB, MINUTE
from .jobs import Job
from .submissions import is_file_of

_TAIL_BYTES = 64 * KIB
_PLACEHOLDER = re.compile(r"%(\d{0,2})([%AaJjux])")
_LOG_FOLDERS = ("", "logs", "log", "slurm", "slurm_logs", "slurm-logs", "out", "err")
_LOG_NAME = re.compile(r".*?(?<!\d)(\d+(?:_\d+)?)\.(?:out|err|log)|.*\.[oe](\d+)")
_TELLING_DIGITS = 5  # a shorter number in a file's name may be a sample's
_MOST_ENTRIES = 200_000
_LATE_WRITE_SECONDS = 2 * MINUTE


class Output(NamedTuple):
    """The paths of a job's output. Where it has no file for its errors, they are in the other."""

    stdout: str | None = None
    stderr: str | None = None


class OutputFinder:
    """Looks where the job's record or its options say, and then where people keep such files."""

    def __init__(self, beside: str | None, times_are_local: bool) -> None:
        """`beside` is the folder of the dump, which may have been copied along with the files."""
        self._beside = beside
        self._times_are_local = times_are_local
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, job: Job, options: Mapping[str, str]) -> Output:
        """The files that are there, and that a later job hasn't overwritten."""
        usual = ".command.log" if job.name.startswith("nf-") else None
        usual = usual or ("slurm-%A_%a.out" if "_" in job.id else "slurm-%j.out")
        stdout = self._named(job, job.stdout or options.get("output") or usual)
        stderr = self._named(job, job.stderr or options.get("error"))
        if stdout or stderr:
            return Output(stdout, None if stderr == stdout else stderr)
        found = list(self._with_its_id(job))
        errors = [path for path in found if re.search(r"\.(?:err|e\d+)$", path)]
        others = [path for path in found if path not in errors]
        return Output(next(iter(others), None), next(iter(errors), None))

    def _named(self, job: Job, pattern: str | None) -> str | None:
        path = os.path.join(job.folder, _expanded(pattern, job)) if pattern else ""
        if not os.path.isabs(path) or not is_file_of(job, path):
            return None
        ids = {job.raw_id, job.id.partition("_")[0]}
        is_its_own = job.name.startswith("nf-") or not ids.isdisjoint(re.findall(r"[1-9]\d*", path))
        return path if is_its_own or self._was_written_by(job, path) else None

    def _was_written_by(self, job: Job, path: str) -> bool:
        if self._times_are_local or not job.start or not job.end:
            return False
        with suppress(OSError):
            return job.start <= os.path.getmtime(path) <= job.end + _LATE_WRITE_SECONDS
        return False

    def _with_its_id(self, job: Job) -> Iterator[str]:
        for folder in filter(None, [job.folder, self._beside]):
            if folder not in self._listings:
                self._listings[folder] = _logs_by_id(folder)
            for number in dict.fromkeys([job.id, job.raw_id]):
                for path in self._listings[folder].get(number, ()):
                    name = os.path.basename(path)
                    is_named = name.startswith(("slurm", job.name or "slurm"))
                    is_telling = is_named or len(number) >= _TELLING_DIGITS
                    is_a_copy = folder != job.folder and not os.path.islink(path)
                    if is_telling and (
                        os.path.isfile(path) if is_a_copy else is_file_of(job, path)
                    ):
                        yield path


def _expanded(pattern: str, job: Job) -> str:
    array, _, index = job.id.partition("_")
    number = job.raw_id or job.id
    values = {"%": "%", "A": array, "a": index, "J": number, "j": number, "u": job.user}

    def value_of(found: re.Match[str]) -> str:
        value = values.get(found[2], job.name)
        return value.zfill(int(found[1] or 0)) if value.isdecimal() else value

    return _PLACEHOLDER.sub(value_of, pattern)


def _logs_by_id(folder: str) -> dict[str, list[str]]:
    logs: dict[str, list[str]] = {}
    for subfolder in _LOG_FOLDERS if os.path.isdir(folder) else ():
        with suppress(OSError), os.scandir(os.path.join(folder, subfolder)) as entries:
            for entry in islice(entries, _MOST_ENTRIES):
                if found := _LOG_NAME.fullmatch(entry.name):
                    logs.setdefault(found[1] or found[2], []).append(entry.path)
    return {number: sorted(paths) for number, paths in logs.items()}


def last_lines(path: str | None) -> list[str]:
    """The end of an output file; nothing if it can't be read."""
    try:
        tail = file_end(path, _TAIL_BYTES) if path else b""
    except SourceError:
        return []
    lines = tail.decode(errors="replace").splitlines()
    whole = lines[1:] if len(tail) == _TAIL_BYTES else lines  # a cut line may show half a secret
    return [line for line in whole if line.strip()]
