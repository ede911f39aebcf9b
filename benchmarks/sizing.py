"""Follow the advice on made-up pipelines, and try it on any traces of real runs that are given.

Each real run gets the config of each other run of its pipeline. Then rules for RAM are back-tested:
for each step with four or more tasks, a rule learns from a random half and is applied to the other
half. A task over its allocation loses its run time and is retried at double. Quality is used over
allocated byte-seconds. Each trace counts the same in a mean.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import csv
import itertools
import random
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crunchstat_summary as cs

from . import sizing_loop, sizing_replay
from .harness import MB, Target, print_table

SPLITS = 30
QUICK_SPLITS = 3
PIPELINES = 20
QUICK_PIPELINES = 2
FEWEST_TASKS = 4
SMALL_SAMPLES = (1, 3, 10)
OURS = "This tool"
FAMILIES = {"ccl": "ccl- and wf-", "wf": "ccl- and wf-", "cws": "cws-", "qbic": "qbic-"}


class Tasks(NamedTuple):
    peaks: np.ndarray
    seconds: np.ndarray
    requests: np.ndarray  # NaN where the trace has none


class Score(NamedTuple):
    quality: float
    failing: float


# From the peaks that were seen, and the tasks to come, to what those are given.
Rule = Callable[[np.ndarray, Tasks], float | np.ndarray]

LEARNING_RULES: dict[str, Rule] = {
    OURS: lambda seen, _: cs.recommend_ram([int(peak) for peak in seen]),
    "KRR": lambda seen, _: max(seen.max() * 1.15, 100 * MB),
    "VPA": lambda seen, _: np.percentile(seen, 90) * 1.15,
}
RULES: dict[str, Rule] = {
    **LEARNING_RULES,
    "Users' requests": lambda _, coming: coming.requests,
    "Hindsight": lambda _, coming: coming.peaks.max(),
}


Row = tuple[str, float, float, float]  # a task's step, peak, seconds and request; 0 if unknown


def _rows_of_table(path: Path) -> list[Row]:
    """There are none, unless it is a CSV file of peaks."""
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        if "peak_rss_bytes" not in ((table := csv.DictReader(file)).fieldnames or ()):
            return []
        keys = ("peak_rss_bytes", "runtime_s", "requested_ram_bytes")
        return [(row["step"], *(float(row[key] or 0) for key in keys)) for row in table]


def _rows_of_run(run: cs.Report) -> Iterator[Row]:
    for task in run.containers:
        if task.outcome == "succeeded":
            figures = (task.memory_peak_bytes, task.run_seconds, task.ram_requested_bytes)
            yield task.step, *(figure or 0 for figure in figures)


def _steps(rows: Iterable[Row]) -> list[Tasks]:
    """The steps that have enough tasks. A task with no peak, or one of 0, is left out."""
    steps = collections.defaultdict(list)
    for step, peak, seconds, request in rows:
        if peak:
            steps[step].append((peak, seconds, request or np.nan))
    return [Tasks(*np.array(rows).T) for rows in steps.values() if len(rows) >= FEWEST_TASKS]


def _read(paths: Iterable[Path]) -> tuple[dict[str, list[Tasks]], list[sizing_replay.Run]]:
    """The steps of each trace, and Nextflow's runs. A run's trace and report count as one."""
    traces, runs = {}, {}
    for path in paths:
        rows = _rows_of_table(path)
        if not rows:
            with contextlib.suppress(cs.SourceError):  # a folder of traces may hold other files
                run = cs.summarize(path)
                rows, runs[path.stem] = _rows_of_run(run), sizing_replay.run_of(path.stem, run)
        if steps := _steps(rows):
            traces[path.stem] = steps
    return traces, list(runs.values())


def _splits(
    steps: Sequence[Tasks], seed: int, sample: int | None
) -> Iterator[tuple[np.ndarray, Tasks]]:
    rng = random.Random(seed)
    for tasks in steps:
        count = len(tasks.peaks)
        order = np.array(rng.sample(range(count), count))
        learnt = sample or count // 2
        if learnt < count:
            yield tasks.peaks[order[:learnt]], Tasks(*(each[order[learnt:]] for each in tasks))


def _score_split(rule: Rule, split: Iterable[tuple[np.ndarray, Tasks]]) -> Score | None:
    used = allocated = failed = count = 0
    for seen, coming in split:
        first = rule(seen, coming)
        if np.isnan(first).any():
            continue
        retries = np.maximum(np.ceil(np.log2(coming.peaks / first)), 0)
        used += coming.peaks @ coming.seconds
        allocated += (first * (2 ** (retries + 1) - 1)) @ coming.seconds
        failed += np.count_nonzero(retries)
        count += len(retries)
    return Score(used / allocated, failed / count) if allocated else None


def mean(scores: Iterable[Score | None]) -> Score | None:
    known = [score for score in scores if score]
    return Score(*map(statistics.fmean, zip(*known, strict=True))) if known else None


def back_test(
    rules: Mapping[str, Rule], steps: Sequence[Tasks], splits: int, sample: int | None = None
) -> dict[str, Score | None]:
    """Every rule's score on the same splits. They learn from `sample` tasks, or else from half."""
    drawn = [list(_splits(steps, seed, sample)) for seed in range(splits)]
    return {name: mean(_score_split(rule, each) for each in drawn) for name, rule in rules.items()}


def _cell(score: Score | None) -> str:
    return f"{score.quality:.1%} / {score.failing:.2%}" if score else "-"


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """Traces by how their names begin. `cws-` ones are runs of test profiles, with tiny tasks."""
    families = collections.defaultdict(list)
    for name in names:
        prefix = name.partition("-")[0]
        families[FAMILIES.get(prefix, "other")].append(name)
    return {f"{label} ({len(members)})": members for label, members in families.items()}


def _targets(ours: Score, krr: Score) -> list[Target]:
    lead = 100 * (ours.quality - krr.quality)
    return [
        Target("quality of at least 81%", f"{ours.quality:.1%}", ours.quality >= 0.81),
        Target("at least 4 points above KRR", f"{lead:.1f} points", lead >= 4),
        Target("at most 0.12% failing", f"{ours.failing:.2%}", ours.failing <= 0.0012),
    ]


def report(traces: Mapping[str, Sequence[Tasks]], splits: int) -> None:
    scores = {name: back_test(RULES, steps, splits) for name, steps in traces.items()}
    families = _families(traces)
    means = {
        family: {rule: mean(scores[name][rule] for name in members) for rule in RULES}
        for family, members in families.items()
    }
    rows = scores | {f"**Mean of {family}**": row for family, row in means.items()}
    print(f"Quality / first attempts that fail, over {splits} splits:\n")
    print_table(
        ["Trace", *RULES], [[name, *map(_cell, row.values())] for name, row in rows.items()]
    )

    print("First attempts that fail, by the number of tasks learnt from:\n")
    failures = []
    for (family, members), sample in itertools.product(families.items(), SMALL_SAMPLES):
        results = [back_test(LEARNING_RULES, traces[name], splits, sample) for name in members]
        row = [mean(result[rule] for result in results) for rule in LEARNING_RULES]
        failures.append(
            [family, sample, *(f"{score.failing:.1%}" if score else "-" for score in row)]
        )
    print_table(["Traces", "Tasks", *LEARNING_RULES], failures)

    verdicts = [
        [family, *target.cells()]
        for family, row in means.items()
        for target in _targets(row[OURS], row["KRR"])
    ]
    print_table(["Traces", "Target", "Result", "Met"], verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "traces",
        type=Path,
        nargs="*",
        help="Nextflow's traces, or CSV files with step, peak_rss_bytes, runtime_s and "
        "requested_ram_bytes; or folders of them",
    )
    parser.add_argument(
        "--quick", action="store_true", help="few splits and pipelines, for a smoke run"
    )
    options = parser.parse_args()
    paths = [
        trace for at in options.traces for trace in (sorted(at.iterdir()) if at.is_dir() else [at])
    ]
    traces, runs = _read(paths)
    if paths and not traces:
        parser.error(f"no trace has a step of {FEWEST_TASKS} or more tasks")
    sizing_loop.report(QUICK_PIPELINES if options.quick else PIPELINES)
    sizing_replay.report(runs)
    if traces:
        report(traces, QUICK_SPLITS if options.quick else SPLITS)


if __name__ == "__main__":
    main()
