"""The recorder's process for one job, and how it learns what to record."""

import os
import pickle
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..command import record_job
from ..job import JobIdentity, PlannedResources


class Orders(NamedTuple):
    """All that the recorder needs but the command. It may hold secrets, so it is no argument."""

    directory: str
    job: JobIdentity
    request: PlannedResources
    secrets: Sequence[str]
    environment: Mapping[str, str] | None  # None for the one that the recorder is started in


def recorded_command(command: Sequence[str], orders: Orders, scratch: str) -> list[str]:
    """The command with the recorder in front. The orders wait in a private file in `scratch`."""
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
        pickle.dump(orders, file)
    # A job's folder may hold Python files, and its environment may be meant for another Python.
    search_path = [os.path.abspath(folder) for folder in sys.path]
    start = f"import sys; sys.path[:] = {search_path!a}; import {__name__} as job; job.main()"
    isolation = ["-I"] if orders.environment is None else []
    return [sys.executable, *isolation, "-c", start, file.name, *command]


def main() -> None:
    """Run and record the command in the arguments, and end as it did."""
    path, *command = sys.argv[1:]
    with open(path, "rb") as file:
        orders: Orders = pickle.load(file)
    os.remove(path)
    if orders.environment is not None:  # the program is looked for in the job's PATH
        os.environ.clear()
        os.environ.update(orders.environment)
    sys.exit(
        record_job(
            command,
            orders.directory,
            orders.job,
            orders.request,
            environment=orders.environment,
            secrets=orders.secrets,
        )
    )
