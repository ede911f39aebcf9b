"""Which steps ran a script. Accounting keeps a job's name, and only sometimes its command."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from ...model.advice import Recommendation
from ...model.arithmetic import known
from ...model.container import Container
from ...model.groups import by_step, grouped
from ..engine import Change, Engine
from .options import size_bytes, time_seconds
from .script import Script


def changes_in(
    path: str, changes: Sequence[Change], containers: Sequence[Container], engine: Engine
) -> list[Change]:
    """The changes of the steps that ran it. One without advice gets a change that keeps it all."""
    script = Script(path)
    by_key = grouped(changes, lambda change: (change.workflow, change.step))
    jobs = [job for job in containers if job.engine == engine.key and job.outcome != "waiting"]
    if not jobs:  # advice in plain words, such as that of a recording
        return list(changes) if len(by_key) == 1 else _named_like(script, changes)
    found = []
    for key, members in by_step(_jobs_of(script, jobs)).items():
        present = by_key.get(key) or [_unchanged(members[-1], engine)]
        found += [*present, *_overridden(script, members, present)]
    return found


def _overridden(
    script: Script, jobs: Sequence[Container], present: Sequence[Change]
) -> Iterator[Change]:
    """The cure for a value that jobs failed at, and that only a command line has raised since."""
    largest = max(present, key=lambda change: change.advice.ram_bytes or 0)
    advice = largest.advice
    killed = (job for job in jobs if job.outcome == "out_of_memory" and not job.limit_option)
    had = next((job.ram_requested_bytes for job in killed if _has_its_ram(script, job)), None)
    if had and had < (advice.current_ram_bytes or 0):
        yield structs.replace(largest, advice=replace(advice, current_ram_bytes=had))

    stated = time_seconds(script.value_of("time") or "")
    if stated and any(j.outcome == "timed_out" and j.time_limit_seconds == stated for j in jobs):
        limit = advice.time_limit_seconds or advice.current_time_limit_seconds
        if stated < min(known([limit, advice.current_time_limit_seconds]), default=0):
            longer = replace(advice, current_time_limit_seconds=stated, time_limit_seconds=limit)
            yield structs.replace(largest, advice=longer)


def _has_its_ram(script: Script, job: Container) -> bool:
    """Whether the job had just the memory that the script states."""
    shares = {
        "mem": job.nodes or 1,
        "mem-per-cpu": job.vcpus_requested,
        "mem-per-gpu": job.gpu_requested.devices if job.gpu_requested else None,
    }
    return any(
        job.ram_requested_bytes == (size_bytes(script.value_of(option) or "") or 0) * (times or 0)
        for option, times in shares.items()
    )


def _named_like(script: Script, changes: Sequence[Change]) -> list[Change]:
    names = (script.value_of("job-name"), script.name, os.path.splitext(script.name)[0])
    return [change for change in changes if change.step in names]


def _jobs_of(script: Script, jobs: Sequence[Container]) -> Sequence[Container]:
    name = script.value_of("job-name")

    def may_have_run_it(job: Container) -> bool:
        if job.script:
            return os.path.basename(job.script) == script.name or job.name == name
        return job.name == (name or script.name)

    candidates = list(filter(may_have_run_it, jobs))
    # Scripts in several folders may have one name. This one may also be a copy, in none of them.
    here = os.path.dirname(os.path.realpath(script.path))
    places = grouped(candidates, lambda job: (job.work_folder, os.path.dirname(job.script or "")))
    from_here = [
        job
        for (folder, subfolder), alike in places.items()
        if folder and os.path.realpath(os.path.join(folder, subfolder)) == here
        for job in alike
    ]
    is_only_step = len(by_step(jobs)) == 1 and not name and not jobs[0].script
    return from_here or candidates or (jobs if is_only_step else [])


def _unchanged(job: Container, engine: Engine) -> Change:
    advice = Recommendation(
        vcpus=job.vcpus_requested,
        current_vcpus=job.vcpus_requested,
        ram_bytes=job.ram_requested_bytes,
        current_ram_bytes=job.ram_requested_bytes,
        current_time_limit_seconds=job.time_limit_seconds,
        nodes=job.nodes,
        gpus=job.gpu_requested.devices if job.gpu_requested else None,
    )
    return Change(engine=engine, advice=advice, step=job.step, label=job.step)
