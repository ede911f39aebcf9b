"""`python -m testdata.generator.next_run FOLDER`: the sample workflow's next run, once patched."""

from __future__ import annotations

import sys
from datetime import timedelta

from .instances import MiB
from .samples import genomics_workflow
from .steps import Step, workflow, write_workflow

_PATCHED = {
    "align": {"vcpus": 2, "ram": 6871 * MiB, "keep_cache_disk": 20224 * MiB},
    "call-variants": {"ram": 19776 * MiB},
    "collect-metrics": {"ram": 9024 * MiB, "command": ("java", "-Xmx8g"), "seconds": 2700},
}


def next_run() -> Step:
    """Each step succeeds at its first attempt, a week later."""
    attempts = [
        step.last.but(
            start=step.history[0].start + timedelta(days=7),
            exit_code=0,
            last_words=None,
            **_PATCHED.get(step.label.partition("_")[0], {}),
        )
        for step in genomics_workflow().requests
        if not step.resubmitted_as
    ]
    return workflow(*attempts, name="germline-variants", interval=300, fuse_ops=(), hoststat=False)


if __name__ == "__main__":
    write_workflow(sys.argv[1], next_run())
