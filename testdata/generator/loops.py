"""The loop that a trusting user runs: the pipeline, the report on all its runs, the advice, unread.

The two schedulers here are made up. Each kills what outgrows its request, and ends the run at the
first failure that no retry makes up for.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

import crunchstat_summary as cs

from .attempt import START, Attempt
from .instances import GiB, MiB
from .logs import write_collection
from .nextflow import WITH_REQUESTS, Task, task, trace_text
from .pipelines import Request, Stage
from .profiles import ramp

_UNITS = {"GB": GiB, "MB": MiB, "h": 3600, "min": 60}
_DAY = 86400


@dataclass
class Round:
    """One run, and the requests that the advice then gives."""

    requests: dict[str, Request]
    succeeded: bool = True
    kills: list[tuple[str, int]] = field(default_factory=list)  # the step, and the RAM that it had
    peaks: list[tuple[str, int]] = field(default_factory=list)  # as they were recorded
    used: float = 0  # byte-seconds
    allocated: float = 0
    advised: dict[str, Request] = field(default_factory=dict)
    config: str = ""

    def count(self, stage: Stage, sample: int, ram: int) -> bool:
        """Note an attempt, and say whether it fits."""
        need, seconds = stage.ram_needs[sample], stage.seconds[sample]
        self.allocated += ram * seconds
        if need > ram:
            self.kills.append((stage.name, ram))
        else:
            self.used += need * seconds
        return need <= ram


def nextflow_rounds(
    stages: Sequence[Stage],
    folder: Path,
    columns: Sequence[str] = WITH_REQUESTS,
    resume: bool = False,
    trials: bool = False,
) -> Iterator[Round]:
    """Each run takes the config of the last report, in place of the one before it."""
    own = {stage.name: stage.request for stage in stages}
    requests, cache = own, {}
    for day in range(100):
        run = Round(requests)
        tasks = list(_nextflow_tasks(stages, run, day, cache if resume else {}))
        (folder / f"trace-{day:02}.txt").write_text(trace_text(tasks, columns))
        run.config = cs.summarize(folder, threads=1).render("nextflow", trials=trials)
        requests = run.advised = {name: configured(run.config, name, own[name]) for name in own}
        yield run


def _nextflow_tasks(stages: Sequence[Stage], run: Round, day: int, cache: dict) -> Iterator[Task]:
    for place, stage in enumerate(stages):
        for sample in range(len(stage.ram_needs)):
            at = day * _DAY + place * 10_000 + sample
            if (stage.name, sample) in cache:
                yield cache[stage.name, sample] | {"status": "CACHED"}
            elif not run.succeeded:
                yield _attempt(stage, sample, run.requests[stage.name], 1, at) | _ended("ABORTED")
            else:
                attempts = list(_nextflow_attempts(stage, sample, run, at))
                yield from attempts
                run.succeeded = attempts[-1]["status"] == "COMPLETED"
                if run.succeeded:
                    cache[stage.name, sample] = attempts[-1]
        if not run.succeeded:
            return


def _nextflow_attempts(stage: Stage, sample: int, run: Round, at: int) -> Iterator[Task]:
    request = run.requests[stage.name]
    for attempt in range(1, request.retries + 2):
        row = _attempt(stage, sample, request, attempt, at + 3000 * (attempt - 1))
        if not run.count(stage, sample, row["memory"]):
            yield row | _ended("FAILED", 137)
        elif row["time"] and row["realtime"] > row["time"]:
            yield row | _ended("FAILED", 140) | {"realtime": row["time"]}
        else:
            run.peaks.append((stage.name, row["peak_rss"]))
            yield row
            return


def _attempt(stage: Stage, sample: int, request: Request, attempt: int, at: int) -> Task:
    seen = random.Random(f"{stage.name} {sample}").uniform(0.85, 1)  # samples miss the peak
    cores = request.cores * (attempt if request.cores_grow else 1)
    slowdown = max(stage.cores_used / cores, 1)
    fields = {
        "attempt": attempt,
        "cpus": cores,
        "memory": request.ram_of(attempt),
        "time": request.seconds and request.seconds_of(attempt) * 1000,
        "%cpu": 100 * stage.cores_used / slowdown,
        "peak_rss": round(seen * stage.ram_needs[sample]),
    }
    seconds = stage.seconds[sample] * slowdown
    return task(f"FLOW:{stage.name}", f"sample{sample + 1}", at, seconds, **fields)


def _ended(status: str, exit_code: int | None = None) -> Task:
    return {"status": status, "exit": exit_code, "%cpu": None, "peak_rss": None}


def configured(config: str, process: str, own: Request) -> Request:
    """A process's request under a config of ours."""
    selector = rf"withName: '(\w+:)*{re.escape(process)}'"
    block = re.search(rf"(?ms)^    {selector} {{$(.*?)^    }}", config)
    body, changes = block[2] if block else "", {}
    if cores := re.search(r"cpus = ({ )?(\d+)", body):
        changes |= {"cores": int(cores[2]), "cores_grow": bool(cores[1])}
    if ram := re.search(r"memory = { (\d+)\.(\w+) \* (?:\(1 .* \* (\d+)\))?", body):
        changes |= {"ram": int(ram[1]) * _UNITS[ram[2]], "growth": int(ram[3] or 1)}
    if limit := re.search(r"time = ({ )?(\d+)\.(\w+)", body):
        changes |= {"seconds": int(limit[2]) * _UNITS[limit[3]], "time_grows": bool(limit[1])}
    if retries := re.search(r"maxRetries = (\d+)", body):
        changes["retries"] = int(retries[1])
    return replace(own, **changes)


def arvados_rounds(
    stages: Sequence[Stage], folder: Path, cgroup: int, prices: Path | None, trials: bool = False
) -> Iterator[Round]:
    """Each run has the changes of every report so far, as patches leave them."""
    requests = {stage.name: replace(stage.request, seconds=None, retries=0) for stage in stages}
    runs = []
    for day in range(100):
        run = Round(requests)
        runs.append(folder / f"day-{day}")
        for number, attempt in enumerate(_arvados_attempts(stages, run, day, cgroup)):
            write_collection(runs[-1] / str(number) / attempt.name, attempt)
        report = cs.summarize(*runs, instance_types=prices, threads=1, series=False)
        advice = {step.name: step.recommended for step in report.steps}
        requests = run.advised = {
            name: _patched(request, advice.get(name), trials) for name, request in requests.items()
        }
        yield run


def _arvados_attempts(
    stages: Sequence[Stage], run: Round, day: int, cgroup: int
) -> Iterator[Attempt]:
    for place, stage in enumerate(stages):
        request = run.requests[stage.name]
        for sample, need in enumerate(stage.ram_needs):
            for attempt in range(1, request.retries + 2):
                fits = run.count(stage, sample, request.ram_of(attempt))
                yield Attempt(
                    name=stage.name + (f"_{sample + 1}" if sample else ""),
                    seconds=stage.seconds[sample],
                    vcpus=request.cores,
                    ram=request.ram_of(attempt),
                    cpu=stage.cores_used,
                    memory=min(need, request.ram_of(attempt)),
                    page_cache=ramp(0, stage.bytes_read),
                    disk_read=stage.bytes_read / stage.seconds[sample],
                    cgroup=cgroup,
                    ending="exit" if fits else "out_of_memory",
                    start=START + timedelta(days=day, seconds=place * 10_000 + attempt * 3000),
                    interval=120,
                    fuse_ops=(),
                    mount=False,
                    hoststat=False,
                )
                if fits:
                    run.peaks.append((stage.name, need))
                    break
            run.succeeded &= fits
        if not run.succeeded:
            return


def _patched(request: Request, advice, trials: bool) -> Request:
    if not advice:
        return request
    if advice.needs_retry:
        request = replace(request, retries=1)
    if trials and advice.trial:
        request = replace(request, retries=1, growth=advice.trial.retry_multiplier - 1)
        advice = advice.with_trial()
    return replace(request, cores=advice.vcpus, ram=advice.ram_bytes)
