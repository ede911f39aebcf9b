"""Every form of a real dump gives the truth as far as its columns can, or one clear line."""

import json
import subprocess
import sys
from datetime import datetime, timezone

import pytest

import crunchstat_summary as cs
from crunchstat_summary.runners.slurm.forms import COMMAND
from tests.support.runs import REPORT_FORMATS
from tests.support.slurm import DUMPS, SLURM, by_id, in_place

MIB = 2**20
TRUTH = {
    (job["job"], job.get("attempt", 1)): job
    for job in json.loads((SLURM / "truth.json").read_text())
}
for index in (5, 7, 9, 20):
    TRUTH[f"45_{index}", 1] = TRUTH["45_[5,7,9,20%1]", 1]
REFUSED = {
    "batch-script.txt": "a batch script",
    "no-header.txt": "without its header",
    "scontrol.txt": "scontrol's output",
    "squeue.txt": "squeue's output",
    "sstat.txt": "without the job's own row",
}
READABLE = sorted({path.name for path in DUMPS.iterdir()} - REFUSED.keys())
OUTCOMES = {"pending": "waiting", "requeued": "preempted"}
KILLED, SPIKE, IN_TURN = {"2", "5"}, "33", "29"


def with_truth(dump):
    containers = cs.summarize(DUMPS / dump).containers
    has_requeue = any(job.attempt == 2 for job in containers)
    for job in containers:
        yield job, TRUTH[job.uuid, 2 if job.uuid == "3" and not has_requeue else job.attempt]


def true_peak(truth):
    steps = {}
    for task in truth["measured"]:
        steps[task["step"]] = steps.get(task["step"], 0) + 1024 * task["peak_rss_kib"]
    return max(steps.values()) if truth["job"] == IN_TURN else sum(steps.values())


@pytest.mark.parametrize("dump", READABLE)
def test_no_figure_is_wrong(dump):
    for job, truth in with_truth(dump):
        told_by_output = {"20": "failed"}.get(job.uuid)
        assert job.outcome == (
            told_by_output or OUTCOMES.get(truth["outcome"], truth["outcome"])
        ) or ((job.uuid, job.outcome, job.memory_peak_bytes) == ("19", "failed", None))
        assert job.exit_code in (truth.get("exit_code", job.exit_code), None)
        if job.uuid != "1":  # it was given a whole node
            assert job.vcpus_requested in (truth["cpus"], None)
            assert job.ram_requested_bytes in (truth["mem_mib"] * MIB, None)
        assert job.time_limit_seconds in (60 * (truth["limit_minutes"] or 1440), None)
        if "measured" in truth and job.cpu_seconds is not None:
            true_seconds = sum(task["cpu_seconds"] for task in truth["measured"])
            assert job.cpu_seconds == pytest.approx(true_seconds, abs=0.1)
        if "measured" in truth and job.memory_peak_bytes and job.uuid != SPIKE:
            rounding = job.memory_rounding_bytes or 0
            shells = 32 * MIB if truth["measured"][0]["step"] != "batch" else 4 * MIB
            excess = job.memory_peak_bytes - true_peak(truth)
            assert -rounding - MIB <= excess <= shells + rounding


@pytest.mark.parametrize("dump", ["recommended.txt", "by-id.txt", "all.txt"])
def test_a_full_dump_leaves_nothing_unknown(dump):
    assert cs.summarize(DUMPS / dump).errors == []
    for job, truth in with_truth(dump):
        assert None not in (job.vcpus_requested, job.ram_requested_bytes, job.time_limit_seconds)
        assert job.name == truth.get("name", job.name)
        assert job.exit_code == truth.get("exit_code", job.exit_code)
        if "measured" in truth and job.outcome != "running":
            assert job.memory_peak_bytes
            assert (job.cpu_seconds is None) == (job.uuid in (*KILLED, "19"))


def test_every_job_and_attempt_is_there():
    jobs = cs.summarize(DUMPS / "by-id.txt").containers
    assert {(job.uuid, job.attempt) for job in jobs} == TRUTH.keys() - {
        ("101", 1),
        ("45_[5,7,9,20%1]", 1),
    }
    first, second = (job for job in jobs if job.uuid == "3")
    assert first.retry is second
    assert {job.engine for job in jobs} == {"slurm"}


def test_a_job_has_what_it_was_allocated():
    jobs = by_id(cs.summarize(DUMPS / "recommended.txt"))
    whole_node = jobs["1"]
    assert (whole_node.vcpus_requested, whole_node.gpu_requested.devices) == (64, 2)
    assert (whole_node.cores_are_fixed, whole_node.ram_is_fixed) == (True, True)
    assert jobs["31"].gpu_requested.devices == 1


@pytest.mark.parametrize("dump", ["recommended.txt", "all.txt"])
def test_the_output_gives_the_cause(tmp_path, dump):
    jobs = by_id(cs.summarize(in_place(tmp_path, dump)))
    kinds = {job_id: job.cause_kind for job_id, job in jobs.items() if job.cause_kind}
    assert kinds == {
        "2": "time_limit",
        "19": "memory_kill",
        "20": "heap",
        "21": "missing_file",
        "24": "missing_command",
        "25": "crash",
        "26": "unexplained_kill",
        "27": "child_kill",
    }
    assert jobs["20"].outcome == "out_of_memory"
    assert "sample_7.fastq" in jobs["21"].error_line
    assert jobs["21"].location.endswith("logs/py_error-21.err")
    assert jobs["25"].cause == "it crashed, with exit code 139 (SIGSEGV)"
    assert jobs["27"].outcome == "succeeded"
    assert jobs["27"].cause == "Slurm killed its step 27.0 at the 50 MiB that srun asked for"
    assert "exceeded" in jobs["27"].error_line.lower()


def test_the_script_gives_the_terms_of_the_request(tmp_path):
    jobs = by_id(cs.summarize(in_place(tmp_path, "all.txt")))
    assert (jobs["28"].ram_per_core, jobs["4"].ram_per_core) == (True, False)
    assert jobs["28"].script == "percpu.sh"
    assert [option.size_bytes for option in jobs["20"].memory_options] == [32 * MIB]


@pytest.mark.parametrize("dump", ["time-epoch.txt", "time-zone.txt", "by-id.txt"])
def test_dates_agree_in_every_form(dump):
    job = by_id(cs.summarize(DUMPS / dump))["4"]
    assert job.finished_at == datetime(2026, 12, 29, 16, 25, 39, tzinfo=timezone.utc)
    assert (job.run_seconds, job.wait_seconds) == (6, 1)
    assert job.times_are_local == (dump == "by-id.txt")


def test_times_without_a_day_give_only_lengths():
    job = by_id(cs.summarize(DUMPS / "time-relative.txt"))["4"]
    assert (job.started_at, job.run_seconds, job.wait_seconds) == (None, 6, 1)


def test_partitions_are_queues_and_accounts_their_owners():
    report = cs.summarize(DUMPS / "by-id.txt", at="2026-12-29T16:27:20Z")
    counts = [(queue.queue, queue.owner, queue.running, queue.waiting) for queue in report.queues]
    assert counts == [("long", "lab_a", 0, 0), ("short", "lab_a", 0, 1), ("short", "lab_b", 2, 8)]
    assert "dn: GlueVOViewLocalID=lab_b,GlueCEUniqueID=test/short," in report.render("ldif")
    jobs = by_id(report)
    assert jobs["35"].wait_seconds == 0  # it waited for job 34, and not for the queue
    assert (jobs["39"].started_at, jobs["39"].run_seconds) == (None, None)


def test_unrelated_jobs_are_no_workflow():
    report = cs.summarize(DUMPS / "recommended.txt", rates="cpu=1")
    workflow = report.workflow
    assert (workflow.critical_path, workflow.ended_by, workflow.why_no_samples) == ([], None, None)
    assert (report.samples, report.runs) == ([], [])


@pytest.mark.parametrize(
    ("dump", "lack"),
    [
        ("allocations.txt", "no rows of steps, as with -X"),
        ("default.txt", "lacks TotalCPU and MaxRSS"),
        ("long-parsable.txt", "lacks TotalCPU,"),
        ("noconvert.txt", "without TRESUsageInTot"),
    ],
)
def test_missing_use_is_named_with_the_command_that_has_it(command, dump, lack):
    status, _, err = command(DUMPS / dump)
    assert (status, err.count("\n")) == (0, 1)
    assert lack in err
    assert COMMAND in err


def test_a_report_on_jobs_starts_without_numpy():
    script = "import sys, crunchstat_summary as c; c.summarize(sys.argv[1]).render()"
    script += "; print(*sys.modules)"
    imported = subprocess.check_output(
        [sys.executable, "-c", script, DUMPS / "serial.txt"], text=True
    )
    assert "numpy" not in imported.split()


def test_a_dump_without_steps_has_no_use():
    report = cs.summarize(DUMPS / "allocations.txt")
    assert {(job.cpu_seconds, job.memory_peak_bytes) for job in report.containers} == {(None, None)}
    assert report.workflow.cpu_seconds is None


@pytest.mark.parametrize("dump", REFUSED)
def test_other_output_gets_one_line(command, dump):
    status, out, err = command(DUMPS / dump)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert REFUSED[dump] in err
    assert COMMAND in err


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_a_saved_report_says_the_same(tmp_path, format):
    report = cs.summarize(in_place(tmp_path, "by-id.txt"), rates="cpu=1,ram=1")
    (tmp_path / "saved.json").write_text(report.render("json"))
    assert cs.summarize(tmp_path / "saved.json").render(format) == report.render(format)
