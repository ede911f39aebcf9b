"""A real Slurm runs two jobs, and runs them again as the patch leaves them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import crunchstat_summary as cs
from tests.support.runs import COMMAND, ROOT
from tests.support.slurm import LOCAL_SLURM, why_no_cluster

MIB = 2**20


def test_a_patch_cures_a_kill_and_shrinks_an_array(tmp_path):
    if (reason := why_no_cluster()) and not os.environ.get("REQUIRE_SLURM"):
        pytest.skip(reason)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["bash", LOCAL_SLURM, "bash", Path(__file__).with_name("close_the_loop.sh"), *COMMAND],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "TMPDIR": "/tmp"},
        check=True,
        timeout=300,
    )
    first, second, week = (
        cs.summarize(tmp_path / f"{name}.json") for name in ("first", "second", "week")
    )

    assert first.workflow.outcomes == {"out_of_memory": 1, "succeeded": 3}
    (killed,) = (job for job in first.containers if job.name == "hungry.sh")
    assert "exceeded memory limit" in killed.error_line

    assert second.workflow.outcomes == {"succeeded": 4}
    requests = {
        job.name: (job.vcpus_requested, job.ram_requested_bytes) for job in second.containers
    }
    assert 130 * MIB < requests["hungry.sh"][1] < 1024 * MIB
    assert requests["greedy"][0] == 1
    assert 64 * MIB < requests["greedy"][1] < 1024 * MIB
    assert "# a guess" in (tmp_path / "hungry.sh").read_text()
    assert "--time=12:00:00" in (tmp_path / "greedy.sh").read_text()  # a shorter one is a trial
    assert (tmp_path / "again.patch").read_text() == ""

    assert week.workflow.outcomes == {"out_of_memory": 1, "succeeded": 7, "waiting": 2}
    assert {job.name for job in week.containers if job.outcome == "waiting"} == {"held|back"}
    assert week.errors == []
    assert (tmp_path / "unknown.err").read_text().endswith("show it to you\nstatus 1\n")
