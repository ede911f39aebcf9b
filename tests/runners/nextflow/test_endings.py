"""What a trace says of how tasks and runs ended, and which of its readings are believed."""

import io
import re

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB
from testdata.generator.nextflow import DEFAULT_COLUMNS, WITH_REQUESTS, task, trace_text
from tests.support.packing import written

MiB = GiB // 1024
FULL = [*WITH_REQUESTS, "error_action"]
GOOD = [task("P:A", f"s{number}") for number in range(5)]


def failed(process, tag, at=0, seconds=600, **fields):
    unmeasured = {"status": "FAILED", "exit": 1, "%cpu": None, "peak_rss": None}
    return task(process, tag, at, seconds, **unmeasured | fields)


def read(tasks, columns=FULL):
    return cs.summarize(io.BytesIO(trace_text(tasks, columns).encode()))


def tagged(report, tag):
    return [container for container in report.containers if container.name.endswith(f"({tag})")]


@pytest.mark.parametrize(
    ("action", "later", "outcome"),
    [
        ("IGNORE", [], "succeeded"),
        ("TERMINATE", [], "failed"),
        ("FINISH", [], "failed"),
        (None, [task("P:B", "s0", at=3000)], "succeeded"),
        (None, [], "failed"),
    ],
)
def test_a_run_that_went_on_without_a_task_succeeded(action, later, outcome):
    report = read([*GOOD, failed("P:A", "x", error_action=action), *later])
    (failure,) = tagged(report, "x")
    assert (report.runs[0].outcome, failure.outcome) == (outcome, "failed")
    assert failure.failure_is_ignored == (outcome == "succeeded")


@pytest.mark.parametrize("action", ["RETRY", None])
def test_a_lost_machine_is_retried_under_the_same_attempt(action):
    lost = failed("P:A", "x", exit=None, error_action=action)
    killed = failed("P:A", "x", 700, exit=137, error_action=action)
    report = read([*GOOD, lost, killed, task("P:A", "x", 1400, attempt=2, memory=64 * GiB)])
    endings = [(attempt.attempt, attempt.outcome) for attempt in tagged(report, "x")]
    assert endings == [(1, "preempted"), (2, "out_of_memory"), (3, "succeeded")]
    assert report.runs[0].outcome == "succeeded"


def test_a_shard_of_the_same_name_is_no_retry_of_an_ignored_failure():
    tasks = [failed("P:A", "x", error_action="IGNORE"), task("P:A", "x", 700)]
    report = read(tasks, [*DEFAULT_COLUMNS, "error_action"])
    assert [(shard.namesake, shard.attempt) for shard in report.containers] == [(1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("exit_code", "outcome"),
    [(50001, "preempted"), (50002, "failed"), (50005, "timed_out"), (247, "out_of_memory")],
)
def test_an_exit_code_is_read_by_what_it_can_mean(exit_code, outcome):
    retry = task("P:A", "x", 700, attempt=2, memory=64 * GiB)
    report = read([failed("P:A", "x", exit=exit_code, error_action="RETRY"), retry])
    assert report.containers[0].outcome == outcome


@pytest.mark.parametrize("exit_code", [130, 143])
@pytest.mark.parametrize("columns", [FULL, DEFAULT_COLUMNS, ["name", "status", "exit"]])
def test_a_task_that_was_stopped_after_anothers_failure_was_cancelled(exit_code, columns):
    stopped = failed("P:B", "y", seconds=603, exit=exit_code)
    assert tagged(read([failed("P:A", "x"), stopped], columns), "y")[0].outcome == "cancelled"
    assert tagged(read([*GOOD, stopped], columns), "y")[0].outcome == "failed"
    later = failed("P:A", "x", seconds=900)
    assert tagged(read([stopped, later], columns), "y")[0].outcome == "failed"


@pytest.mark.parametrize(
    ("fields", "has_peak", "has_cores", "clause"),
    [
        ({"peak_rss": 80 * GiB, "peak_vmem": 8 * GiB}, False, True, "above its own virtual size"),
        ({"peak_rss": 25_000 * GiB}, False, True, "more than a machine has"),
        ({"%cpu": 33_400}, True, False, "334 cores"),
        ({"%cpu": 9000}, True, False, "over ten times"),
        ({"%cpu": 0, "peak_rss": 3 * MiB}, False, False, "only its wrapper"),
        ({"%cpu": 2200, "peak_rss": 3 * MiB}, False, True, "that of its wrapper"),
        ({"%cpu": 9000, "cpus": 96}, True, True, None),
        ({"%cpu": 1600, "cpus": 1}, True, True, None),
        ({"%cpu": 15, "peak_rss": 3 * MiB}, True, True, None),
    ],
)
def test_a_reading_that_cannot_be_true_is_left_out(fields, has_peak, has_cores, clause):
    (odd,) = tagged(read([*GOOD, task("P:A", "x", **fields)]), "x")
    assert (odd.memory_peak_bytes is not None, odd.cpu_seconds is not None) == (has_peak, has_cores)
    assert [clause in said for said in odd.discarded_readings] == ([True] if clause else [])


@pytest.mark.parametrize("date", ["3/1/2026 9:00", "00:23.1", "46082.375", "1.77E+12"])
def test_dates_that_a_spreadsheet_rewrote_cost_only_the_times(date):
    text = re.sub(r"\d{4}-\d\d-\d\d [\d:.]+", date, trace_text(GOOD))
    report = cs.summarize(io.BytesIO(text.encode()))
    assert (report.partial, report.containers[0].queued_at) == (False, None)
    assert "memory =" in report.render("nextflow")
    assert report.render("nextflow") == read(GOOD).render("nextflow")


@pytest.mark.parametrize("prefix", ["P:", ""])
def test_a_pipelines_folder_is_one_workflow(command, tmp_path, prefix):
    whole = [task(f"{prefix}{process}", "x", 9000) for process in "ABCDE"]
    for name, tasks in {"a": [failed(f"{prefix}A", "x")], "b": [], "c": whole}.items():
        written(tmp_path / f"{name}.txt", trace_text(tasks).encode())
    report = cs.summarize(tmp_path)
    assert (len({run.workflow for run in report.runs}), len(report.runs)) == (1, 2)
    assert (command(tmp_path, "--strict").status, report.partial) == (0, False)


@pytest.mark.parametrize(
    "names",
    [
        ["trace.txt.2", "trace.txt.1", "trace.txt"],
        ["run2.txt", "run9.txt", "run10.txt"],
        ["z_2026-03-01_09-00-00.txt", "y_2026-03-01_10-00-00.txt", "x-20260302-1234.txt"],
    ],
)
def test_runs_without_times_are_ordered_by_their_names(tmp_path, names):
    for number, name in enumerate(names):
        tasks = [task("A", "x", at=number)]
        written(tmp_path / name, trace_text(tasks, ["hash", "name", "status", "exit"]).encode())
    report = cs.summarize(tmp_path)
    assert [run.name for run in report.runs] == names
    latest = max(report.containers, key=lambda container: container.run_number)
    assert latest.run.endswith(names[-1])


def test_a_resumed_run_comes_after_the_run_that_it_reused(tmp_path):
    first, columns = task("A", "x"), ["hash", "name", "status", "exit"]
    written(tmp_path / "old.txt", trace_text([first, failed("B", "x")], columns).encode())
    resumed = [first | {"status": "CACHED"}, task("B", "x", at=9000)]
    written(tmp_path / "new.txt", trace_text(resumed, columns).encode())
    assert [run.name for run in cs.summarize(tmp_path).runs] == ["old.txt", "new.txt"]


def test_exponents_and_gaps_as_spreadsheets_and_r_write_them_are_read():
    row = task("A", "x", peak_rss="1.5E+11", realtime="6E+05", memory="NA", exit="NaN")
    (found,) = cs.summarize(io.BytesIO(trace_text([row], raw=True).encode())).containers
    assert (found.memory_peak_bytes, found.run_seconds) == (150 * 10**9, 600)
    assert (found.ram_requested_bytes, found.exit_code, found.partial) == (None, None, False)
