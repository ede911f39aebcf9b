"""`slurm:` where Slurm's commands are old, missing, slow or in trouble. Scripts stand in."""

import os

import pytest

import crunchstat_summary as cs
from crunchstat_summary.runners.slurm import live
from testdata.generator.slurm import GiB, Job, write_dump
from tests.support.runs import message


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes the only commands on the PATH, which note their arguments."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(**bodies):
        for name, body in bodies.items():
            noted = f'PATH=/usr/bin:/bin\nprintf "%s\\n" "$@" >{tmp_path}/{name}.arguments'
            (tmp_path / name).write_text(f"#!/bin/sh\n{noted}\n{body}\n")
            (tmp_path / name).chmod(0o755)

    return write


def sacct_with(tmp_path, *jobs, offered=""):
    dump = write_dump(tmp_path / "dump", jobs or [Job()])
    return f'if [ "$1" = --helpformat ]; then echo JobID {offered}; else cat {dump}; fi'


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (None, "slurm: sacct is not on the PATH"),
        (
            "echo 'sacct: error: x\nsacct: error: Problem talking to the database' >&2; exit 1",
            "slurm: sacct failed: Problem talking to the database",
        ),
        ("echo 'Slurm accounting storage is disabled' >&2", "storage is disabled"),
        ("echo 'sacct: retrying' >&2; exec sleep 9", "no answer in 0.5 seconds: retrying"),
        ("echo 'JobID|State'", "you have no job in the last week"),
    ],
)
def test_trouble_gets_one_line(install, command, monkeypatch, body, words):
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0.5 if "sleep" in (body or "") else 30)
    install(**{"sacct": body, "squeue": "true"} if body else {})
    status, out, err = command("slurm:")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert words in err


@pytest.mark.parametrize("ids", ["1;ls", "--allusers", "1,", "1 2", "$(id)", "١"])  # noqa: RUF001
def test_ids_are_checked_before_anything_runs(install, tmp_path, ids):
    install(sacct="true")
    with pytest.raises(cs.SourceError, match="is no job id"):
        cs.summarize(f"slurm:{ids}")
    assert not (tmp_path / "sacct.arguments").exists()


@pytest.mark.parametrize("offered", ["", "SubmitLine StdErr"])
def test_newer_fields_are_asked_for_only_where_they_exist(install, tmp_path, offered):
    install(sacct=sacct_with(tmp_path, offered=offered))
    assert cs.summarize("slurm:100").workflow.outcomes == {"succeeded": 1}
    arguments = (tmp_path / "sacct.arguments").read_text()
    assert [field for field in live._NEWER_FIELDS if field in arguments] == offered.split()


def test_a_period_goes_to_sacct_and_the_report_does_without_squeue(install, tmp_path):
    install(sacct=sacct_with(tmp_path))
    report = cs.summarize("slurm:", since="2026-03-01", until="2026-03-02T12:00:00+01:00")
    assert set((tmp_path / "sacct.arguments").read_text().split()) > {
        f"--user={os.getuid()}",
        "--starttime=2026-03-01T00:00:00",
        "--endtime=2026-03-02T11:00:00",
    }
    assert not report.has_unread_sources
    assert "waiting jobs may be missing: squeue is not on the PATH" in report.errors[0]


@pytest.mark.parametrize(
    ("settings", "is_known"),
    [
        ("JobAcctGatherFrequency  = task=5\nJobAcctGatherType = jobacct_gather/linux", True),
        ("JobAcctGatherFrequency  = 30\nJobAcctGatherType = jobacct_gather/cgroup", False),
    ],
)
def test_the_sites_settings_say_what_a_peak_is_worth(install, tmp_path, settings, is_known):
    job = Job(seconds=40, ram=4 * GiB, peak=4 * GiB, moved=9 * GiB)
    install(sacct=sacct_with(tmp_path, job), scontrol=f"echo '{settings}'")
    (job,) = cs.summarize("slurm:100").containers
    assert (job.peak_may_be_missed, job.memory_includes_cache) == (not is_known, not is_known)


@pytest.mark.parametrize(
    ("longest", "remedy"),
    [
        ("UNLIMITED", "Set --time to 08:00:00."),
        ("06:00:00", "Set --time to 06:00:00."),
        ("04:00:00", "Its queue, main, allows no more"),
        ("01:00:00", "Set --time to 08:00:00."),  # the job's QOS has lifted that
    ],
)
def test_more_time_is_advised_only_as_far_as_the_partition_allows(
    install, tmp_path, longest, remedy
):
    partitions = (
        f"PartitionName=other MaxTime=05:00:00\nPartitionName=main MaxTime={longest} LLN=NO"
    )
    late = Job(state="TIMEOUT", seconds=4 * 3600)
    install(sacct=sacct_with(tmp_path, late), scontrol=f"echo '{partitions}'")
    assert remedy in message(cs.summarize("slurm:100"), "timed-out")
