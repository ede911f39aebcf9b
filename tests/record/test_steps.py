"""Many recordings in one folder, as a workflow."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

import crunchstat_summary as cs
from tests.support.recording import RECORD, record
from tests.support.runs import ROOT


def attempts_in(folder):
    found = cs.summarize(folder).containers
    return sorted((job.step, job.sample or "", job.attempt, job.outcome) for job in found)


def test_jobs_that_start_at_once_each_get_a_folder_and_a_repeat_is_the_next_attempt(tmp_path):
    jobs = [("align", "A"), ("align", "B"), ("align", "B"), ("align", "B"), ("call", "A")]
    processes = [
        subprocess.Popen([*RECORD, "-qd", tmp_path, "--step", step, "--sample", sample, "true"])
        for step, sample in jobs
    ]
    assert [process.wait() for process in processes] == [0] * len(jobs)
    assert [row[:3] for row in attempts_in(tmp_path)] == [
        ("align", "A", 1),
        *[("align", "B", attempt) for attempt in (1, 2, 3)],
        ("call", "A", 1),
    ]


def test_only_a_samples_own_retry_makes_up_for_its_failure(tmp_path):
    for sample, command in [("A", "false"), ("A", "true"), ("B", "false"), ("C", "true")]:
        record("-qd", tmp_path, "--step", "align", "--sample", sample, "--", command)
    report = cs.summarize(tmp_path)
    retries = [(job.sample, job.retry.sample) for job in report.containers if job.retry]
    assert retries == [("A", "A")]
    assert [step.name for step in report.steps] == ["align"]
    assert sorted(sample.name for sample in report.samples) == ["A", "B", "C"]


def test_a_repeat_of_a_success_is_no_lost_work_and_jobs_named_apart_are_one_run(tmp_path):
    for _ in range(3):
        record("-qd", tmp_path, "--step", "align", "--", "sleep", "0.1")
    report = cs.summarize(*tmp_path.iterdir())
    assert [job.retry for job in report.containers] == [None] * 3
    assert len({job.run for job in report.containers}) == 1


@pytest.mark.parametrize("name", ["../up", ".hidden", "a/b.zip", "align_2", "é 1", "x" * 280])
def test_any_name_stays_in_the_folder_and_reads_back(tmp_path, name):
    for step in (name, "align"):
        record("-qd", tmp_path / "logs", "--step", step, "--sample", name, "--", "true")
    assert [path.name for path in tmp_path.iterdir()] == ["logs"]
    expected = sorted((step, name, 1, "succeeded") for step in (name, "align"))
    assert attempts_in(tmp_path / "logs") == expected


@pytest.mark.parametrize("options", [("--step", "sort"), ("-d", "logs", "--sample", "A")])
def test_a_job_that_would_have_no_place_is_refused(tmp_path, options):
    done = record("-q", *options, "--", "echo", "ran", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)


def test_a_command_that_is_not_found_uses_up_no_attempt(tmp_path):
    for command in ("no-such-command", "true"):
        record("-qd", tmp_path, "--step", "align", "--", command)
    assert attempts_in(tmp_path) == [("align", "", 1, "succeeded")]


def test_the_snakefile_of_the_docs_records_a_workflow_with_a_retry(tmp_path):
    if not (snakemake := os.environ.get("SNAKEMAKE") or shutil.which("snakemake")):
        pytest.skip("no snakemake on PATH, and SNAKEMAKE is not set")
    docs = (ROOT / "docs" / "recording.md").read_text()
    (tmp_path / "Snakefile").write_text(re.search(r"(?s)```python\n(.*?)```", docs)[1])
    fails_once = "test $1 = A.txt -a ! -e tried && touch tried && exit 1"
    programs = {
        "crunchstat-record": f'exec {shlex.join(RECORD)} "$@"',
        "sort": f'{fails_once}; exec {shutil.which("sort")} "$@"',
    }
    (tmp_path / "bin").mkdir()
    for name, script in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    (tmp_path / "A.txt").write_text("c\na\n")
    (tmp_path / "B.txt").write_text("d\nb\n")
    settings = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}
    command = [snakemake, "--cores", "2", "--retries", "1"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True)

    assert done.returncode == 0, done.stderr.decode()
    assert (tmp_path / "merged.txt").read_text() == "a\nb\nc\nd\n"
    assert attempts_in(tmp_path / "logs") == [
        ("merge", "", 1, "succeeded"),
        ("sort", "A", 1, "failed"),
        ("sort", "A", 2, "succeeded"),
        ("sort", "B", 1, "succeeded"),
    ]
    report = cs.summarize(tmp_path / "logs")
    requests = {(job.vcpus_requested, job.ram_requested_bytes) for job in report.containers}
    assert requests == {(1, 1000 * 2**20), (None, None)}
    assert [(sample.name, sample.finished) for sample in report.samples] == [
        ("A", True),
        ("B", True),
    ]
