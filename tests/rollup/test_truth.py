"""Reports on runs lead to no false conclusion: by reuse, by early failures, or by guesswork."""

import io
import re
from dataclasses import replace
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from crunchstat_summary.assemble import assemble
from crunchstat_summary.model.container import Container
from crunchstat_summary.rollup.comparison import compare
from testdata.generator import START, GiB
from tests.support.histories import write_run
from tests.support.runs import prose

HOUR = 3600
SIZES = {"A": 2, "B": 3, "small": 1, "large": 8}  # in GiB, and in hours for a step


def job(step, sample=None, at=0, hours=None, run=1, outcome="succeeded", **fields):
    """Made-up work that starts `at` hours into its run, and costs a dollar an hour."""
    hours = hours or SIZES[sample]
    start = START + timedelta(days=10 * run, hours=at)
    name = f"{step} ({sample})" if sample else step
    usual = {
        "name": name,
        "uuid": f"{name} {run}",
        "run": f"run-{run}",
        "workflow": "flow",
        "step_is_given": True,
        "sample_input_bytes": SIZES[sample] * GiB if sample in SIZES else None,
        "queued_at": start,
        "started_at": start,
        "finished_at": start + timedelta(hours=hours),
        "run_seconds": hours * HOUR,
        "cost": float(hours),
        "cause": None if outcome == "succeeded" else "exit code 1",
    }
    return Container(step=step, sample=sample, outcome=outcome, **usual | fields)


def said(report):
    return prose(report.render())


def first_run():
    """The smallest sample fails early, and the largest late."""
    return [
        *(job("align", sample, ram_requested_bytes=GiB) for sample in "AB"),
        job("align", "small", hours=0.5, outcome="failed", ram_requested_bytes=GiB),
        job("align", "large", hours=2, outcome="out_of_memory", ram_requested_bytes=GiB),
    ]


def second_run(*samples):
    """It reuses what the first finished."""
    earlier = {"run": "run-2", "reused": True}
    reused = [replace(done, **earlier) for done in first_run()[:2]]
    return reused + [job("align", name, run=2, ram_requested_bytes=2 * GiB) for name in samples]


def compared(current, baseline):
    report = cs.Report(current)
    report.comparison = compare(report, cs.Report(baseline))
    return report


def test_a_rerun_of_one_small_sample_is_no_faster_and_shows_what_did_change():
    report = compared(second_run("small"), first_run())
    text = said(report)
    assert "Paid $7.50 -> $1.00, avoided by reuse $0.00 -> $5.00" in text
    assert "align 2 samples (100% reused) same same" in text
    assert "RAM 1024 MiB -> between 1024 MiB and 2048 MiB." in text
    assert "Failed 1 -> 0, out of memory 1 -> 0." in text
    saved = cs.summarize(io.BytesIO(report.render("json").encode()))
    assert saved.comparison == report.comparison


@pytest.mark.parametrize(("hours", "change"), [(8, "same same"), (4, "~$4.00 less (-50%) -4h")])
def test_other_samples_are_compared_by_their_size(hours, change):
    report = compared([job("align", "large", hours=hours, run=2)], first_run())
    assert f"align by input size {change}" in said(report)


def test_a_sample_that_had_only_some_of_its_shards_is_left_out():
    def shards(sample, count, run):
        return [job("call", sample, 9, run=run, name=f"{sample}{n}") for n in range(count)]

    before = [*shards("A", 2, 1), *shards("B", 1, 1), job("align", "B", outcome="failed")]
    report = compared([*shards("A", 2, 2), *shards("B", 2, 2)], before)
    assert "call 1 sample same same" in said(report)
    assert "align: Only in the baseline. Failed 1 -> 0." in said(report)


def test_a_history_leads_with_its_latest_run_and_marks_what_that_mended():
    report = cs.Report(assemble(first_run() + second_run("small")))
    text = said(report)
    assert "Latest run succeeded: run-2, its cost $1.00" in text.partition("Cost of the 2 runs")[0]
    assert "it reused 2 of 3 containers, worth $5.00" in text
    assert "Mended: it succeeded later, in run-2." in text
    assert report.runs[0].mended_by == {"align (small)": "run-2"}
    assert text.index("align (large)") < text.index("align (small)")
    assert "align $1.00 (2 of 3 reused) $7.50" in text
    again = cs.summarize(io.BytesIO(report.render("json").encode()), vcpus=1)
    assert again.runs == report.runs


@pytest.mark.parametrize("order", [1, -1])
def test_on_disk_the_later_of_two_runs_with_the_same_log_reused_it(tmp_path, order):
    first = write_run(tmp_path / "first", align=2, sort=1)
    second = write_run(tmp_path / "second", 1, sort=1)
    for log in first.glob("align*"):
        (second / log.name).symlink_to(log)
    runs = cs.summarize(*[first, second][::order]).runs
    assert [(run.name, run.containers, run.reused) for run in runs] == [
        ("first", 4, 0),
        ("second", 4, 2),
    ]


def test_a_failure_that_the_run_went_on_after_didnt_end_it_or_lose_the_runner():
    runner = job("flow", hours=3, outcome="failed", is_runner=True)
    report = cs.Report([*first_run(), runner])
    assert (report.workflow.ended_by, report.workflow.lost_cost) == (None, 2.5)
    text = said(report)
    assert "Failed in 2 containers. The rest of the run went on, and 2 of 4 samples fin" in text
    assert "The cost per sample is low: the largest sample didn't finish" in text


def test_a_failure_at_which_the_run_stopped_ended_it():
    stopped = [job("align", "A", outcome="failed"), job("align", "B", 0, 2.1, outcome="cancelled")]
    report = cs.Report([*stopped, job("flow", hours=2.1, outcome="failed", is_runner=True)])
    assert "Ended by align (A): exit code 1." in said(report)
    assert report.workflow.lost_cost == report.workflow.cost


def test_a_small_sample_that_didnt_finish_draws_no_remark():
    assert "is low" not in said(cs.Report(first_run()[:3]))


def test_a_stopped_table_of_tasks_doesnt_say_that_a_sample_finished():
    tasks = [job("align", "A", origin="row"), job("align", "B", outcome="cancelled", origin="row")]
    report = cs.Report(tasks)
    assert "0 of 2 samples are known to have finished" in said(report)
    assert report.workflow.cost_per_sample is None


def two_samples(**last):
    """B's sort ends last. A's ends just before that is requested, and has no bearing on it."""
    return [
        *(job("align", sample) for sample in "AB"),
        job("index", "A", at=2, hours=1.05),
        job("sort", "B", **{"at": 3.1, "hours": 4} | last),
    ]


def test_an_estimated_path_keeps_to_one_sample_and_names_it():
    report = cs.Report(two_samples())
    assert [stage.name for stage in report.workflow.critical_path] == ["align (B)", "sort (B)"]
    assert re.search(
        r"A chain of 2 containers, through B, set .* sort took 58% of that, so speed", said(report)
    )


@pytest.mark.parametrize(
    "containers",
    [
        two_samples(outcome="failed"),
        two_samples(at=9),
        [job(f"step-{n}", at=n, hours=1) for n in range(5)],
        [job(step, None, at, hours, name=f"{step}{hours}", origin="row")
         for step, at, hours in (("a", 0, 1), ("a", 0, 2), ("b", 1, 1), ("b", 2, 2))],
        [replace(container, workflow=None) for container in two_samples()],
    ],
    ids=["it ends in a failure", "a long pause", "serial", "nameless shards", "no workflow"],
)  # fmt: skip
def test_there_is_no_path_where_it_would_mean_nothing(containers):
    report = cs.Report(containers)
    assert (report.workflow.critical_path, "Critical path" in said(report)) == ([], False)


def test_time_that_a_faster_tool_wouldnt_save_is_called_what_it_is():
    slow_start = two_samples(run_seconds=60)
    assert "sort took 58% of that, chiefly before its command began." in said(cs.Report(slow_start))
    retried = [
        *two_samples(outcome="failed"),
        job("sort", "B", at=7.1, hours=1, attempt=2, uuid="retry"),
    ]
    assert "chiefly in attempts that didn't succeed." in said(cs.Report(retried))
