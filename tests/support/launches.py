"""Made-up tasks of Nextflow for tests of launch folders, and what a report makes of them."""

import crunchstat_summary as cs
from testdata.generator.nextflow import (
    task,
)

OOM = "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n"
NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: 'genes.gtf'"
GOOD = [task("RNA:TRIM", f"s{number}") for number in range(3)]


def failed(at=700, tag="s0", **fields):
    """A task that failed, and so was not measured."""
    unmeasured = {"status": "FAILED", "exit": 1, "%cpu": None, "peak_rss": None}
    return task("RNA:COUNT", tag, at, **unmeasured | fields)


BROKEN = [*GOOD, failed(stderr=f"reading\n{NO_FILE}\n")]


def failure_in(*sources, **options):
    """The one task that has a cause."""
    (failure,) = [found for found in cs.summarize(*sources, **options).containers if found.cause]
    return failure


def figures(report):
    """What must be the same, whichever records a report was made from."""
    return sorted(
        (
            *(
                found.name,
                found.attempt,
                found.outcome,
                found.error_line,
                found.started_at,
                found.run_seconds,
            ),
            *(found.memory_peak_bytes, found.cpu_mean_cores),
            *(found.vcpus_requested, found.ram_requested_bytes, found.time_limit_seconds),
        )
        for found in report.containers
    )


def unprepared(name, caused_by):
    """The log's level and message for a fatal failure that names no folder."""
    return "ERROR", f"Error executing process > '{name}'\n\nCaused by:\n  {caused_by}\n"
