"""Nextflow's files in one folder or archive, gathered as they pass and then read as histories."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from ...errors import SourceError
from ...model.groups import grouped
from ...sources.bundle import LoneFile, Loss
from ...sources.names import absolute, last_name
from ...units import MIB
from ..result import Problem, ReadResult, joined
from ..runner import Part
from ..values import read_text
from .history import runs_of
from .log import Log, is_log
from .names import HISTORY, LATEST_LOG, LOG, is_history, task_file_at
from .records import Record, head_of, read_record
from .runs import read_runs
from .work import Streamed, Work, read_ends

MAX_LOG_BYTES = 512 * MIB  # 100,000 tasks on a grid take a fifth of that

_LAUNCH = re.compile(r"^(20\d\d-\d\d-\d\d) [^\t\n]*\t[^\t\n]*\t([^\t\n]+)\t", re.MULTILINE)


class _File(NamedTuple):
    """A log, a trace or a report that has been read."""

    location: str
    path: str | None
    content: Log | Record
    problems: Sequence[Problem] = ()


class NextflowReader:
    """The reader of one bundle. An archive may hold several launch folders."""

    def __init__(self, work_dir: str | None) -> None:
        self._work_dir = work_dir
        self._files: list[_File] = []
        self._launch_days: dict[str, str] = {}  # by the run's name
        self._streamed = Streamed()
        self._archives: dict[str | None, str | None] = {}  # by the location of each member
        self._problems: list[Problem] = []

    def add(self, part: Part) -> None:
        """Read the part now. A file that can't be read costs no other."""
        if isinstance(part, Loss) and part.location in self._archives:
            problem = Problem(f"{self._archives[part.location]}: {part.cause}", is_minor=True)
            self._problems += [] if problem in self._problems else [problem]
        elif isinstance(part, LoneFile):
            self._archives[part.location] = part.run
            try:
                self._read(part)
            except SourceError as error:
                self._problems.append(Problem(f"{part.location}: {error}"))
            except MemoryError:
                self._problems.append(Problem(f"{part.location}: it is too large for the memory"))

    def result(self) -> ReadResult:
        """The runs of each launch folder, and of each record that is in none."""
        launch_folders = {
            posixpath.dirname(file.location) for file in self._files if _age(file) is not None
        }

        def history_of(file: _File) -> tuple[str, bool]:
            around = (folder for folder in _above(file.location) if folder in launch_folders)
            folder = next(around, None)
            return (file.location, False) if folder is None else (folder, True)

        histories = grouped(self._files, history_of).items()
        results = [self._history(files, *place) for place, files in histories]
        return joined([*results, ReadResult(problems=self._problems)])

    def _read(self, file: LoneFile) -> None:
        if not file.path and (task_file := task_file_at(file.location)):
            with suppress(SourceError):  # the archive tells of its own damage
                self._streamed.add(*task_file, file.chunks)
        elif is_history(file.location):
            self._note_launches(read_text(file.chunks))
        elif is_log(head_of(file)):
            text = read_text(file.chunks, MAX_LOG_BYTES, file.size).decode(errors="replace")
            self._files.append(_File(file.location, file.path, Log(text)))
        else:
            self._files.append(_File(file.location, file.path, *read_record(file)))

    def _note_launches(self, history: bytes) -> None:
        launches = _LAUNCH.findall(history.decode(errors="replace"))
        self._launch_days.update((run_name, day) for day, run_name in launches)

    def _history(self, files: list[_File], place: str, is_launch_folder: bool) -> ReadResult:
        files.sort(key=lambda file: (_age(file) is None, _age(file) or 0))
        near = files[0].path and os.path.dirname(absolute(files[0].path))
        if near and isinstance(files[0].content, Log):
            self._note_launches(read_ends(near, HISTORY).tail)
        runs = runs_of(list(self._records(files)))
        found_in = self._archives[files[0].location]
        if not any(run.tasks for run in runs) and self._is_in_a_launch_folder(place, found_in):
            runs = []  # someone typed `nextflow run` in the wrong folder
        name = last_name(near or place) if is_launch_folder else None
        result = read_runs(runs, Work(self._work_dir, near, self._streamed), place or ".", name)
        result.problems.extend(problem for file in files for problem in file.problems)
        if not result:
            remark = f"{files[0].location}: it names no task"
            result.problems.append(Problem(remark, is_remark=True, is_last_resort=bool(found_in)))
        return result

    def _is_in_a_launch_folder(self, place: str, found_in: str | None) -> bool:
        """Whether a folder above it, within the source that the user named, has a log too."""
        above = (folder for folder in _above(place) if found_in and folder.startswith(found_in))
        logs = (posixpath.join(folder, LATEST_LOG) for folder in above)
        return any(log in self._archives or os.path.isfile(absolute(log)) for log in logs)

    def _records(self, files: Sequence[_File]) -> Iterator[Record]:
        is_latest, next_launch = True, date.max
        for file in files:
            log = file.content
            if isinstance(log, Record):
                yield log
                continue
            launch_day = log.launch_day(self._last_possible_day(log, file, next_launch))
            if launch_day and _age(file) is not None:
                next_launch = launch_day + timedelta(days=1)  # the clock may have been put back
            tasks = log.tasks(launch_day)
            # An earlier launch that never came to a task has nothing left to tell.
            is_worth_telling = tasks or (is_latest and log.is_launch)
            yield Record(
                location=file.location,
                tasks=tasks,
                fatal=log.fatal,
                work_dir=log.work_dir,
                run_name=log.run_name,
                stop=log.stop(launch_day) if is_worth_telling else None,
            )
            is_latest = is_latest and not log.is_launch

    def _last_possible_day(self, log: Log, file: _File, next_launch: date) -> date:
        """A log has no year. If no history gives it, it precedes its file and the next launch."""
        with suppress(KeyError, ValueError):
            return date.fromisoformat(self._launch_days[log.run_name or ""])
        written = date.today()
        with suppress(OSError, OverflowError, ValueError):
            written = date.fromtimestamp(os.path.getmtime(file.path or ""))
        return min(written + timedelta(days=1), date.max if _age(file) is None else next_launch)


def _age(file: _File) -> int | None:
    """How many launches came after it, if it is a launch folder's log."""
    name = LOG.fullmatch(posixpath.basename(file.location))
    return int(name[1] or 0) if name and isinstance(file.content, Log) else None


def _above(location: str) -> Iterator[str]:
    while location != (folder := posixpath.dirname(location)):
        yield folder
        location = folder
