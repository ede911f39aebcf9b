"""The closed loop: made-up pipelines with hidden needs take the advice unread, run after run."""

from __future__ import annotations

import functools
import itertools
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from testdata.generator.loops import Round, arvados_rounds, nextflow_rounds
from testdata.generator.nextflow import DEFAULT_COLUMNS
from testdata.generator.pipelines import Request, Stage, pipeline
from tests.support.runs import PRICES

from .harness import print_table

MOST_RUNS = 8

Loop = Callable[[Sequence[Stage], Path], Iterator[Round]]

# Each loop, and whether its pipelines have retries of their own.
LOOPS: dict[str, tuple[Loop, bool]] = {
    "Nextflow": (nextflow_rounds, False),
    "Nextflow, retries and -resume": (functools.partial(nextflow_rounds, resume=True), True),
    "Nextflow, default columns": (
        functools.partial(nextflow_rounds, columns=DEFAULT_COLUMNS),
        True,
    ),
    "Arvados, cgroup v1": (functools.partial(arvados_rounds, cgroup=1, prices=None), False),
    "Arvados, cgroup v1, priced": (
        functools.partial(arvados_rounds, cgroup=1, prices=PRICES),
        False,
    ),
    "Arvados, cgroup v2": (functools.partial(arvados_rounds, cgroup=2, prices=None), False),
    "Arvados, cgroup v2, trials": (
        functools.partial(arvados_rounds, cgroup=2, prices=None, trials=True),
        False,
    ),
}


def _until_settled(loop: Loop, stages: Sequence[Stage]) -> list[Round]:
    """The runs up to one that succeeds, and after which the advice changes nothing."""
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        for run in itertools.islice(loop(stages, Path(folder)), MOST_RUNS):
            rounds.append(run)
            if run.succeeded and run.advised == run.requests:
                break
    return rounds


def _first_success(rounds: Sequence[Round]) -> int | None:
    return next((number for number, run in enumerate(rounds, 1) if run.succeeded), None)


def _fails_again(rounds: Sequence[Round]) -> bool:
    first = _first_success(rounds)
    return bool(first) and not all(run.succeeded for run in rounds[first:])


def _is_given_too_little(rounds: Sequence[Round]) -> bool:
    """Whether advice changed a step's RAM to a size that a kill or a peak had shown too small."""
    seen = []
    for run in rounds:
        seen += run.kills + run.peaks
        changed = {
            step: advised.ram
            for step, advised in run.advised.items()
            if advised.ram != run.requests[step].ram
        }
        if any(changed[step] <= size for step, size in seen if step in changed):
            return True
    return False


def _memory_used(stages: Sequence[Stage], requests: dict[str, Request]) -> float:
    """The share of its byte-seconds that a whole run with these requests uses."""
    run = Round(requests)
    for stage in stages:
        request = requests[stage.name]
        for sample in range(len(stage.ram_needs)):
            for attempt in range(1, request.retries + 2):
                if run.count(stage, sample, request.ram_of(attempt)):
                    break
    return run.used / run.allocated


def _row(loop: Loop, has_retries: bool, count: int) -> list[str]:
    tight = [_until_settled(loop, pipeline(seed, False, has_retries)) for seed in range(count)]
    oversized = [pipeline(seed, True, has_retries) for seed in range(count)]
    generous = [_until_settled(loop, stages) for stages in oversized]
    broken = [rounds for rounds in tight if not rounds[0].succeeded]
    mended_in = list(filter(None, map(_first_success, broken)))
    before, after = (
        statistics.fmean(
            map(_memory_used, oversized, (rounds[place].requests for rounds in generous))
        )
        for place in (0, -1)
    )
    return [
        f"{len(mended_in)} of {len(broken)}",
        str(max(mended_in, default="-")),
        str(sum(map(_fails_again, tight + generous))),
        str(sum(map(_is_given_too_little, tight + generous))),
        f"{before:.0%}",
        f"{after:.0%}",
    ]


def report(count: int) -> None:
    """Print a row for each runner and way of running, over `count` pipelines of each kind."""
    print(
        f"{count} made-up pipelines in which steps may ask for too little, and {count} that ask "
        "for 3 to 10 times their need. The memory used is that of the latter:\n"
    )
    print_table(
        ["Loop", "Mended", "By run", "Failed again", "Too little", "Memory used before", "After"],
        [[name, *_row(loop, has_retries, count)] for name, (loop, has_retries) in LOOPS.items()],
    )
