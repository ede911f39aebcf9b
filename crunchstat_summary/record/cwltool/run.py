"""The recordings of one run of cwltool, and what only cwltool knows of each job."""

import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import PurePath
from typing import NamedTuple

from ...cli import terminal
from ...sources.compression import cause_of
from ...untrusted import clean_output
from ..job import JobIdentity, PlannedResources, claim_folder, folder_of, job_keys
from ..log_writer import bare_record
from . import launch

PROGRAM = "crunchstat-cwltool"

_NOT_FOUND = 127
_TELLING_ERRORS = 2  # the first may only name the step, and later ones are consequences


class GivenFile(NamedTuple):
    """A file or a folder that a job is given."""

    path: str
    size_bytes: int | None


class PreparedJob(NamedTuple):
    """A job, as cwltool has prepared it."""

    step: str
    sample: str | None  # where one of its inputs names that
    inputs: Sequence[GivenFile]
    output_folder: str
    request: PlannedResources
    secrets: Sequence[str] = ()
    time_limit_seconds: int | None = None


def say(message: str) -> None:
    """One of this command's own messages, on standard error."""
    terminal.say(message, PROGRAM)


class WorkflowRun:
    """Keeps each job's recording in a new folder in `directory`. No fault here stops a job.

    Jobs are announced by one thread. Each may then run in a thread of its own.
    """

    def __init__(self, workflow: str, directory: str, scratch: str) -> None:
        self.folder: str | None = None  # made for the first job
        self.input_paths: set[str] = set()
        self._workflow, self._scratch = workflow, scratch
        self._directory = os.path.abspath(directory)
        self._jobs: dict[str, tuple[JobIdentity, PreparedJob]] = {}
        self._makers: dict[str, str] = {}  # the name of the job that each output folder is of
        self._endings: dict[str, dict[str, object]] = {}
        self._cached: Counter[str] = Counter()
        self._has_failed_job = False
        self._errors: list[str] = []
        self._secrets: set[str] = set()

    def expect(self, name: str, prepared: PreparedJob) -> None:
        """Hear of a job that is about to run."""
        with self._faults_told(name):
            if not self.folder:
                os.makedirs(self._directory, exist_ok=True)
                now = time.strftime("%Y%m%dT%H%M%S-")
                self.folder = tempfile.mkdtemp(prefix=now, dir=self._directory)
            facts: dict[str, object] = {
                "workflow": self._workflow,
                "created_at": _now(),
                "inputs": [self._described(file) for file in prepared.inputs],
            }
            if prepared.time_limit_seconds:
                facts["scheduling_parameters"] = {"max_run_time": prepared.time_limit_seconds}
            job = JobIdentity(prepared.step, prepared.sample, name, engine="cwltool", facts=facts)
            self._jobs[name] = job, prepared
        self._secrets.update(prepared.secrets)
        self.input_paths.update(os.path.realpath(file.path) for file in prepared.inputs)
        self._makers[os.path.realpath(prepared.output_folder)] = name

    def add_cached(self, prepared: PreparedJob) -> None:
        """Note a job whose outputs came from the cache. It links others, and has no figures."""
        self._cached[prepared.step] += 1
        name = f"{prepared.step} (cached {self._cached[prepared.step]})"
        self.expect(name, prepared)
        self._amend(name, {"state": "Complete", "exit_code": 0, "reused": True})

    def recorded_command(
        self, name: str, command: Sequence[str], environment: Mapping[str, str] | None
    ) -> list[str] | None:
        """The command that runs and records this job, unless it can't be recorded."""
        with self._faults_told(name):
            if self.folder and name in self._jobs:
                job, prepared = self._jobs[name]
                orders = launch.Orders(
                    self.folder, job, prepared.request, prepared.secrets, environment
                )
                return launch.recorded_command(command, orders, self._scratch)
        return None

    def note_missing(self, name: str, program: str) -> None:
        """Hear that the job's program is not there to be run."""
        if name in self._jobs:
            error = clean_output(f"{program}: command not found", self._jobs[name][1].secrets)
            self._endings[name] = _failure_without_logs(error) | {"exit_code": _NOT_FOUND}

    def note_exit(self, name: str, exit_code: int, seconds: float) -> None:
        """Hear that the job's recorded command has ended."""
        limit = self._jobs[name][1].time_limit_seconds
        has_timed_out = exit_code and limit and seconds >= limit
        self._endings[name] = {"runner_outcome": "timed_out" if has_timed_out else "failed"}

    def note_error(self, message: str) -> None:
        """Hear an error that cwltool logs."""
        if len(self._errors) < _TELLING_ERRORS:
            self._errors.append(message)

    def conclude(self, name: str, has_succeeded: bool) -> None:
        """Record cwltool's verdict, which also rests on `successCodes` and on the outputs."""
        failure = self._endings.pop(name, None) or _failure_without_logs("it could not be started")
        self._amend(name, {"runner_outcome": "succeeded"} if has_succeeded else failure)
        self._has_failed_job |= not has_succeeded

    def close(self, status: int) -> None:
        """Hear cwltool's exit status. A failed run must not read as a success."""
        if status and self.folder and not self._has_failed_job:
            self.expect(
                "cwltool", PreparedJob("cwltool", None, [], self.folder, PlannedResources())
            )
            logged = "; ".join(self._errors) or "it failed outside its jobs, as its log explains"
            error = " ".join(clean_output(logged, self._secrets, is_cut=False).split())
            ending = {"state": "Complete", "exit_code": status, "runner_failure": error}
            self._amend("cwltool", ending | {"finished_at": _now()})

    def _described(self, file: GivenFile) -> dict[str, object]:
        path = PurePath(os.path.realpath(file.path))
        makers = (self._makers.get(str(folder)) for folder in (path, *path.parents))
        maker = next(filter(None, makers), None)
        return {"path": file.path, "size": file.size_bytes, "made_by": maker}

    def _amend(self, name: str, keys: Mapping[str, object]) -> None:
        """Add to the job's record, or make that if no recorder did. The job is then forgotten."""
        if not self.folder or name not in self._jobs:
            return
        job, prepared = self._jobs.pop(name)
        path = os.path.join(folder_of(self.folder, job, 1), "container.json")
        with self._faults_told(name):
            if os.path.exists(path):
                with open(path, "rb") as file:
                    record = json.load(file)
            else:
                claim_folder(self.folder, job)
                record = bare_record(prepared.request) | job_keys(job, 1)
                record["uuid"] = record["id"]  # which tells a reader that no log is missing
            with tempfile.NamedTemporaryFile("w", dir=self.folder, prefix=".", delete=False) as new:
                json.dump({**record, **keys}, new, indent=2)
            os.replace(new.name, path)

    @contextmanager
    def _faults_told(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = cause_of(error) if isinstance(error, OSError) else "its record is damaged"
            say(f"{self.folder or self._directory}: can't record {name} there: {cause}")


def _now() -> str:
    return datetime.now(timezone.utc).isoformat()


def _failure_without_logs(error: str) -> dict[str, object]:
    return {"state": "Complete", "runner_outcome": "failed", "runtime_status": {"error": error}}
