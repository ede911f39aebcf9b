import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, MiB, ramp, write_log
from tests.support.runs import LEAN, report_on


def summary_of(report):
    lines = report.render("text").splitlines()
    return dict(line[2:].split(": ") for line in lines if line.startswith("# "))


@pytest.mark.parametrize(
    ("seconds", "written"),
    [
        (59, "59s"),
        (60, "1m 0s"),
        (3600, "1h 0m 0s"),
        (34820, "9h 40m 20s"),
        (86400, "1d 0h 0m 0s"),
        (200000, "2d 7h 33m 20s"),
    ],
)
def test_elapsed_time(tmp_path, seconds, written):
    log = write_log(tmp_path / "log", LEAN.but(seconds=seconds, interval=seconds, mount=False))
    assert summary_of(cs.summarize(log))["Elapsed time"] == written


def test_the_summary_lines_and_their_order(tmp_path):
    attempt = LEAN.but(instance="m5.large", memory_peak=3500 * MiB, disk=ramp(0, 20 * GiB, 0))
    summary = summary_of(report_on(tmp_path, attempt))
    assert list(summary) == [
        *("Elapsed time", "Estimated cost", "Assigned instance type", "Instance hourly price"),
        *("Max CPU usage in a single interval", "Overall CPU usage", "Requested CPU cores"),
        *("Instance VCPUs", "Max memory used", "Requested RAM"),
        *("Maximum RAM request for this instance type", "Max network traffic"),
        *("Max network speed in a single interval", "Keep cache miss rate"),
        *("Keep cache utilization", "Temp disk utilization"),
    ]
    assert summary["Estimated cost"] == f"${attempt.cost:.3f}"
    assert summary["Max memory used"] == "3500.00MB"
    assert summary["Maximum RAM request for this instance type"] == "6871.00MB"
    assert float(summary["Temp disk utilization"][:-1]) > 20  # at its peak, not at its end


def test_a_bare_log_has_no_lines_on_what_it_cannot_know(tmp_path):
    summary = summary_of(cs.summarize(write_log(tmp_path / "log", LEAN)))
    assert not {"Estimated cost", "Requested RAM", "Instance VCPUs"} & summary.keys()


@pytest.mark.parametrize(
    ("attempt", "has_notes"),
    [
        (LEAN.but(vcpus=8), True),
        (LEAN, False),
        (LEAN.but(vcpus=8, seconds=20, interval=10, mount=False), False),
        (LEAN.but(seconds=20, interval=10, ending="out_of_memory", memory=4 * GiB), True),
    ],
)
def test_notes_name_the_step_and_spare_short_runs(tmp_path, attempt, has_notes):
    lines = report_on(tmp_path, attempt).render("text").splitlines()
    assert any(line.startswith("#!! step ") for line in lines) == has_notes


def test_several_containers_have_a_block_each_and_a_scatter_one_note(tmp_path):
    wide = LEAN.but(vcpus=8)
    text = report_on(tmp_path, wide, wide.but(name="step_2")).render("text")
    titles = [line for line in text.splitlines() if line.startswith("###")]
    assert titles == ["### Summary for step", "### Summary for step_2"]
    assert text.count("#!! ") == 1
