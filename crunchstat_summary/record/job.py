"""A command's place in a workflow, and the folder that this gives its recording."""

import hashlib
import os
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

_MOST_FOLDER_NAME_LENGTH = 200


class PlannedResources(NamedTuple):
    """What to judge the use against. Nothing holds the command to it."""

    vcpus: int | None = None
    ram_bytes: int | None = None
    tmp_bytes: int | None = None
    outdir_bytes: int | None = None


class JobIdentity(NamedTuple):
    """One piece of a workflow's work. Recordings of the same job are its attempts."""

    step: str
    sample: str | None = None
    name: str | None = None  # where a runner has its own, such as `align_2`
    engine: str | None = None  # the runner, if advice is to be in its language
    facts: Mapping[str, object] = {}  # further keys for its record

    def full_name(self) -> str:
        """What tells it from the other jobs of the workflow."""
        return self.name or (f"{self.step} ({self.sample})" if self.sample else self.step)


def claim_folder(directory: str, job: JobIdentity) -> tuple[str, int]:
    """Make the folder of the job's next attempt, and give it with that attempt's number.

    Of the processes that try to make one folder, only one succeeds, so this needs no lock.
    """
    os.makedirs(directory, exist_ok=True)
    attempt = 1
    while True:
        folder = folder_of(directory, job, attempt)
        try:
            os.mkdir(folder)
        except FileExistsError:
            attempt += 1
        else:
            return folder, attempt


def job_keys(job: JobIdentity, attempt: int) -> dict[str, object]:
    """The keys of `container.json` that place an attempt in its workflow."""
    keys = {
        "id": os.urandom(8).hex(),
        "name": job.full_name(),
        "step": job.step,
        "sample": job.sample,
        "attempt": attempt,
        "engine": job.engine,
        **job.facts,
    }
    return {key: value for key, value in keys.items() if value is not None}


def folder_of(directory: str, job: JobIdentity, attempt: int) -> str:
    """Such as `align+NA12878.1`. Names are escaped, so that no two jobs share one."""
    parts = [job.name] if job.name else [job.step, job.sample]
    name = "+".join(quote(os.fsencode(part), safe="") for part in parts if part)
    if name.startswith("."):  # searches skip hidden folders
        name = f"%2E{name[1:]}"
    if len(name) > _MOST_FOLDER_NAME_LENGTH:
        name = f"{name[:_MOST_FOLDER_NAME_LENGTH]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return os.path.join(directory, f"{name}.{attempt}")
