"""Advice on made-up Slurm jobs, which belong to no run and have only polled totals."""

from dataclasses import replace

import pytest

from testdata.generator.slurm import GiB, Job, MiB, Srun, array
from tests.support.runs import codes, message, prose
from tests.support.slurm import report_on_jobs
from tests.support.terminal import on_terminal

DAY = 86400


def advised(folder, *jobs, **options):
    """The cores and the MiB to ask for."""
    advice = report_on_jobs(folder, *jobs, **options).steps[0].recommended
    return advice and (advice.vcpus, advice.ram_bytes // MiB)


@pytest.mark.parametrize(
    ("like", "expected"),
    [
        ({}, (1, 2560)),
        ({"seconds": 45}, None),  # it was polled once
        ({"peak": 32 * GiB, "moved": 500 * GiB}, (1, 32768)),  # the page cache filled its request
        ({"peak": 32 * GiB}, (1, 32768)),  # as mapped files may, which count as no I/O
        ({"peak": 31 * GiB}, (1, 39680)),  # that can't be cache
        ({"peak": MiB, "sruns": [Srun([256 * MiB] * 8)]}, (8, 2576)),
        ({"peak": MiB, "nodes": 2, "sruns": [Srun([GiB] * 2)]}, (8, 32768)),
        ({"peak": MiB, "sruns": [Srun([GiB], ram=16 * GiB)]}, (1, 32768)),
        ({"cells": {"ReqCPUS": "1"}}, (8, 32768)),  # it was given a whole node
        ({"cells": {"SubmitLine": "sbatch -n 8 job.sh"}}, (8, 2560)),
        ({"cells": {"SubmitLine": "sbatch --wrap java -Xmx12g Tool"}}, (1, 13520)),
        ({"gpus": 1}, (8, 2560)),
    ],
)
@pytest.mark.parametrize("rates", [None, "cpu=0.03,ram=0.004,gpu=1"])
def test_what_a_record_can_argue_for(tmp_path, like, expected, rates):
    assert advised(tmp_path, *array(5, **like), rates=rates) == expected


def test_a_killed_jobs_cpu_time_cuts_no_cores(tmp_path):
    late = Job(id="100_6", state="TIMEOUT", seconds=4 * 3600, busy=0.001)
    assert advised(tmp_path, late, *array(5))[0] == 8


def test_an_array_that_still_runs_is_not_cut(tmp_path):
    waiting = Job(id="100_[6-20]", state="PENDING", cells={"End": "Unknown"})
    assert advised(tmp_path, *array(5), waiting) == (8, 32768)


def test_tasks_that_ran_out_of_memory_come_with_their_rerun(tmp_path):
    like = {"ram": 4 * GiB, "peak": 3700 * MiB, "cells": {"SubmitLine": "sbatch job.sh"}}
    tasks = array(9, **like)
    for place in (2, 6, 7):
        tasks[place] = replace(tasks[place], state="OUT_OF_MEMORY", peak=4 * GiB)
    report = report_on_jobs(tmp_path, *tasks)
    assert "`sbatch --array=3,7-8 --mem=6G job.sh`" in message(report, "out-of-memory")
    assert report.findings[0].containers == ["align 100_3", "align 100_7", "align 100_8"]


def test_a_few_large_tasks_are_named_with_their_command(tmp_path):
    tasks = array(12, peak=GiB)
    tasks[6] = replace(tasks[6], peak=12 * GiB)
    report = report_on_jobs(tmp_path, *tasks)
    said = message(report, "uneven-memory")
    assert said.startswith("align 100_7 used up to 12 GiB, and the other 11 at most 1 GiB.")
    assert "set --mem to 1280M. To run just the large ones, repeat their sbatch command" in said
    assert "with `--array=7 --mem=15G` in place of its own" in said
    assert "--mem=15G" in report.render("sbatch", trials=True)  # nothing would retry them


def test_a_namesake_that_nearly_filled_the_same_request_shows_no_need(tmp_path):
    killed = Job(id="1", state="OUT_OF_MEMORY", ram=4 * GiB, peak=4 * GiB)
    other = Job(id="2", ram=4 * GiB, peak=3700 * MiB, submitted=DAY)
    assert advised(tmp_path, killed, other)[1] == 6144


def test_a_resubmission_with_more_is_the_present_request(tmp_path):
    killed = Job(id="1", state="OUT_OF_MEMORY", ram=4 * GiB, peak=4 * GiB)
    again = Job(id="2", ram=8 * GiB, peak=5 * GiB, submitted=DAY)
    report = report_on_jobs(tmp_path, killed, again)
    assert report.steps[0].recommended.ram_bytes == 8 * GiB
    assert "that was enough" in message(report, "out-of-memory")


def test_jobs_that_were_queued_together_keep_their_sizes(tmp_path):
    large = Job(id="1", ram=32 * GiB, peak=24 * GiB, busy=8)
    small = Job(id="2", ram=4 * GiB, peak=3 * GiB, busy=8, submitted=1)
    report = report_on_jobs(tmp_path, large, small)
    assert [size.ram_bytes for size in report.steps[0].recommended_per_size] == [32 * GiB, 4 * GiB]


def test_advice_that_is_applied_stays_applied(tmp_path):
    cores, mebibytes = advised(tmp_path, *array(5))
    again = array(5, number=200, cores=cores, ram=mebibytes * MiB, submitted=DAY)
    assert advised(tmp_path, *again) == advised(tmp_path, *array(5), *again) == (cores, mebibytes)


@pytest.mark.parametrize(
    ("state", "code"), [("COMPLETED", "child-killed"), ("FAILED", "out-of-memory")]
)
def test_a_steps_own_limit_is_the_one_to_raise(tmp_path, state, code):
    job = Job(state=state, sruns=[Srun([GiB], ram=GiB, state="OUT_OF_MEMORY")])
    report = report_on_jobs(tmp_path, job)
    assert codes(report)[0] == code
    assert "raise srun --mem" in message(report, code)
    assert "#SBATCH" not in report.render("sbatch")


def report_on_task(folder, line, state="OUT_OF_MEMORY", **like):
    cells = {"SubmitLine": f"sbatch {line}"}
    task = Job(id="100_3", state=state, ram=4 * GiB, gpus=2, cells=cells, **like)
    return report_on_jobs(folder, task)


@pytest.mark.parametrize(
    ("line", "rest"),
    [
        ("-p long --array=1-9 -c8 job.sh", "--mem=6G --partition=long --cpus-per-task=8 job.sh"),
        ("-a 1-9 -H -d afterok:7 --mem 4G --requeue job.sh", "--mem=6G --requeue job.sh"),
        ("--gpus=2 --mem-per-gpu=2G job.sh", "--mem-per-gpu=3G --gpus=2 job.sh"),
    ],
)
def test_a_rerun_repeats_the_command_that_submitted_the_array(tmp_path, line, rest):
    report = report_on_task(tmp_path, line, peak=4 * GiB)
    assert f"`sbatch --array=3 {rest}`" in message(report, "out-of-memory")


@pytest.mark.parametrize(
    "line",
    [
        "job.sh kingfish",
        "job.sh #kingfish",
        "job.sh --password kingfish",
        "--export=ALL,DB=kingfish job.sh",
        "-A lab --wrap tool kingfish",
        "-J $(id) job.sh",
        "-A lab",
    ],
)
def test_a_command_that_may_be_inexact_or_secret_is_not_repeated(tmp_path, line):
    report = report_on_task(tmp_path, line, peak=4 * GiB)
    assert "command, with `--array=3 --mem=6G` in place of" in message(report, "out-of-memory")
    assert "kingfish" not in report.render("json")


def test_a_task_that_timed_out_is_run_again_with_more_time(tmp_path):
    report = report_on_task(tmp_path, "-t 240 --mem=4G job.sh", "TIMEOUT", seconds=4 * 3600)
    assert "`sbatch --array=3 --time=08:00:00 --mem=4G job.sh`" in report.render("table")


def test_a_command_that_is_wider_than_the_terminal_breaks_between_its_words(tmp_path):
    report_on_task(tmp_path, "-p long -A lab job.sh", peak=4 * GiB)
    table = on_terminal(tmp_path / "sacct.txt", columns=50, NO_COLOR="1").screen
    assert "`sbatch --array=3 --mem=6G --partition=long --account=lab job.sh`" in prose(table)


def test_jobs_that_still_run_are_no_part_of_the_waste(tmp_path):
    running = Job(id="2", state="RUNNING", seconds=DAY)
    total = report_on_jobs(tmp_path, Job(id="1", state="FAILED"), running).waste.total
    assert (total.containers, total.lost_vcore_seconds) == (1, total.vcore_seconds)


def test_jobs_of_several_sizes_have_no_expression(tmp_path):
    killed = Job(id="1", state="OUT_OF_MEMORY", ram=4 * GiB, peak=4 * GiB)
    report = report_on_jobs(tmp_path, killed, Job(id="2"))
    assert "set --mem to 6G, only where it asks for 8 cores" in message(report, "out-of-memory")
    assert "expression" not in report.render("table") + report.render("sbatch")


def test_the_time_that_slurm_takes_to_stop_a_job_makes_no_odd_limit(tmp_path):
    report = report_on_jobs(tmp_path, Job(state="TIMEOUT", limit=3 * DAY, seconds=3 * DAY + 25))
    assert report.steps[0].recommended.time_limit_seconds == 6 * DAY
