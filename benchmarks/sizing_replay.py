"""What the Nextflow config from one real run does to another real run of the same pipeline.

Each task that succeeded in the other run is replayed with its recorded peak and run time. One whose
peak is above its memory is taken to be killed at its very end, and retried up to twice.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import crunchstat_summary as cs
from testdata.generator.loops import configured
from testdata.generator.pipelines import Request

from .harness import print_table

ATTEMPTS = 3
SHORT_OF_CORES_FACTOR = 1.25


class Done(NamedTuple):
    """A task that succeeded, and what it had."""

    request: Request
    peak_bytes: int
    seconds: float
    mean_cores: float  # 0 if it was too short to tell
    attempt: int


class Run(NamedTuple):
    """A real run: the config that it leads to, and its tasks by process."""

    name: str
    config: str
    tasks: dict[str, list[Done]]


@dataclass
class Tally:
    """What became of the tasks that were replayed."""

    tasks: int = 0
    killed: int = 0  # at the attempt that had succeeded
    lost: int = 0  # at every attempt
    timed_out: int = 0
    short_of_cores: int = 0
    used: float = 0  # byte-seconds
    allocated_before: float = 0
    allocated_after: float = 0

    def add(self, done: Done, request: Request) -> None:
        """Replay a task. What it did beyond its own request is no fault of the config's."""
        own = done.request
        need = min(done.peak_bytes, own.ram)  # shared pages can take a peak above a limit
        sizes = [request.ram_of(attempt + 1) for attempt in range(ATTEMPTS)]
        kills = sum(size < need for size in sizes)
        cores = min(done.mean_cores, own.cores)
        seconds = done.seconds * max(cores / request.cores, 1)
        self.tasks += 1
        self.killed += kills >= done.attempt
        self.lost += kills == ATTEMPTS
        self.timed_out += bool(request.seconds and seconds > request.seconds_of(done.attempt))
        self.short_of_cores += cores > SHORT_OF_CORES_FACTOR * request.cores
        self.used += need * done.seconds
        self.allocated_before += own.ram * done.seconds
        self.allocated_after += sum(sizes[: kills + 1]) * seconds

    def cells(self) -> list[str]:
        """Its part of a row of the table."""
        counts = (self.killed, self.lost, self.timed_out, self.short_of_cores)
        return [
            f"{self.tasks:,}",
            f"{self.used / self.allocated_before:.1%}",
            f"{self.used / self.allocated_after:.1%}",
            *(f"{count:,} ({count / self.tasks:.2%})" if count else "0" for count in counts),
        ]


def run_of(name: str, report: cs.Report) -> Run:
    """Only the tasks whose request and peak are on record can be replayed."""
    tasks = collections.defaultdict(list)
    for task in report.containers:
        figures = (task.vcpus_requested, task.ram_requested_bytes, task.memory_peak_bytes)
        if task.outcome == "succeeded" and task.run_seconds and all(figures):
            request = Request(*figures[:2], task.time_limit_seconds)
            cores = 0 if task.peak_may_be_missed else task.cpu_mean_cores or 0
            done = Done(request, figures[2], task.run_seconds, cores, task.attempt)
            tasks[task.step].append(done)
    return Run(name, report.render("nextflow"), dict(tasks))


def _are_one_pipeline(first: Run, second: Run) -> bool:
    shared = first.tasks.keys() & second.tasks.keys()
    return 2 * len(shared) > min(len(first.tasks), len(second.tasks))


def _pipelines(runs: Iterable[Run]) -> list[list[Run]]:
    pipelines: list[list[Run]] = []
    for run in runs:
        if alike := next((some for some in pipelines if _are_one_pipeline(some[0], run)), None):
            alike.append(run)
        else:
            pipelines.append([run])
    return [some for some in pipelines if len(some) > 1]


def replay(pairs: Iterable[tuple[Run, Run]]) -> Tally:
    """Each second run under the config of the first."""
    tally = Tally()
    for advised, other in pairs:
        for process, tasks in other.tasks.items():
            requests = {done.request for done in tasks}
            given = {own: configured(advised.config, process, own) for own in requests}
            for done in tasks:
                tally.add(done, given[done.request])
    return tally


def _rows(runs: Sequence[Run]) -> Iterator[list[str]]:
    for pipeline in _pipelines(runs):
        tally = replay(itertools.permutations(pipeline, 2))
        yield [pipeline[0].name, str(len(pipeline)), *tally.cells()]


def report(runs: Sequence[Run]) -> None:
    """Print a row for each pipeline of which there are several runs."""
    if rows := list(_rows(runs)):
        print("Each run under the config of each other run of its pipeline:\n")
        memory = ["Memory used before", "After"]
        troubles = ["Killed once", "Killed for good", "Timed out", "Short of cores"]
        print_table(["Pipeline of", "Runs", "Tasks", *memory, *troubles], rows)
