"""Which steps ran a script. Accounting keeps a job's name, and only sometimes its command."""

import os
from collections.abc import Sequence

from ...model.advice import Recommendation
from ...model.container import Container
from ...model.groups import by_step, grouped
from ..engine import Change, Engine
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
        found += by_key.get(key) or [_unchanged(members[-1], engine)]
    return found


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
    )
    return Change(engine=engine, advice=advice, step=job.step, label=job.step)
