"""The report that follows a recorded command."""

import json
import os
import re

import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support.recording import BURN, holding, interactive_shell, on_own_disk, python, record
from tests.support.runs import prose

RATES = "cpu=0.04,ram=0.005"
NOT_FOR_A_COMMAND = (
    r"(?i)ramMin|coresMin|cost unknown|stderr\.txt|--instance-types|--rates|All that it"
)


def report_on(*args, **options):
    return record(*args, **options).stderr.decode()


@pytest.mark.parametrize("request_", [(), ("--vcpus", 8, "--ram", "16G")])
def test_a_success_takes_eight_lines_at_most(tmp_path, request_):
    report = report_on("-d", tmp_path, *request_, "--", *holding(250), "a long argument " * 30)
    lines = report.splitlines()
    assert len(lines) <= 8
    assert max(map(len, lines)) <= 80
    assert [line.split()[0] for line in lines[2:6]] == ["Time", "CPU", "Memory", "I/O"]
    assert re.match(r"Succeeded: .*python", lines[1])
    advice = cs.summarize(tmp_path).steps[0].recommended
    cores = r"(\d cores? and )?"  # none are advised on a busy machine
    assert re.search(rf"\nNext time, request {cores}{advice.ram_bytes >> 20} MiB\.\n", report)


def test_a_starved_run_says_why_it_advises_no_cores():
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    script = 'for n in 1 2 3 4; do "$@" & done; wait'
    report = report_on("--", *one_core, "sh", "-c", script, "sh", *python(BURN))
    assert len(report.splitlines()) <= 8
    assert re.search(r"waiting for a free core\n(?s:.*)request \d+ MiB.\nIt waited", report)


def test_a_failed_allocation_of_unknown_size_gets_no_figure():
    report = report_on("--", *python("bytes(2**60)"))
    assert report.endswith("Next time, give it more memory: how much more is unknown.\n")


@pytest.mark.parametrize(
    ("others", "advice"),
    [
        (0, r"request .* MiB of temp space"),
        (1000 * MiB, "give it more disk space: how much more is unknown"),
    ],
    ids=["its own doing", "filled by others"],
)
def test_a_full_disk_gets_a_figure_only_if_the_command_filled_it(tmp_path, others, advice):
    (tmp_path / "others").touch()
    os.truncate(tmp_path / "others", others)
    script = "head -c 20M /dev/zero > data; dd if=/dev/zero of=/dev/full"
    report = report_on("--", "sh", "-c", script, **on_own_disk(tmp_path, others + 20 * MiB))
    assert re.search(rf"\nNext time, {advice}\.\n$", report)


def test_a_success_with_a_warning_is_as_short():
    report = report_on("--", "sh", "-c", "sleep 30 >/dev/null 2>&1 & sleep 0.2")
    assert len(report.splitlines()) <= 8
    assert "left a process running" in report
    assert "request" not in report


def test_a_failure_gives_its_cause_once():
    report = report_on("--", "sh", "-c", "cat no-such-file 2>&1 | tr a-z A-Z >&2; kill -SEGV $$")
    assert (report.count("Cause:"), report.count("139"), report.count("NO-SUCH-FILE")) == (1, 1, 1)
    assert "request" not in report


@pytest.mark.parametrize(
    "options", [(), ("--all",), ("--format", "markdown"), ("--format", "html")]
)
@pytest.mark.parametrize("program", ["pass", "exit('no luck')", "bytes(2**60)"])
def test_no_form_speaks_of_what_a_command_lacks(options, program):
    report = report_on(*options, "--vcpus", 8, "--ram", "8G", "--", *python(program), "marker")
    assert re.findall(NOT_FOR_A_COMMAND, prose(report)) == []
    assert "marker" in report  # it says what ran


def test_a_folder_of_recordings_has_a_cost_only_if_it_is_given_rates(command, tmp_path):
    for step in ("true", "false"):
        record("-q", "-d", tmp_path, "--step", step, "--vcpus", 1, "--ram", "1G", "--", step)
    report = command(tmp_path, "--format", "table").out
    assert "exit code 1" in report
    assert re.findall(r"Cost|All that it", prose(report)) == []
    assert "Cost" in command(tmp_path, "--format", "table", "--rates", RATES).out


def test_all_gives_the_full_report():
    assert "Resources" not in report_on("--", "sleep", "0.1")
    assert "Resources" in report_on("--all", "--", "sleep", "0.1")


def test_the_format_overrides_the_extension_and_goes_where_the_report_goes(tmp_path):
    record("--format", "json", "-o", tmp_path / "report.html", "--", "true")
    texts = [
        (tmp_path / "report.html").read_text(),
        report_on("--format", "json", "--", "true"),
        record("--format", "json", "-o", "-", "--", "true").stdout,
        report_on("--format", "json", "-o", "/dev/stderr", "--", "true"),
    ]
    assert [json.loads(text)["containers"][0]["command"] for text in texts] == ["true"] * 4


def test_a_secret_in_the_command_is_not_shown():
    report = report_on("--", "true", "curl", "-u", "bob:b0bsPassw0rd")
    assert "true curl -u" in report
    assert "b0bsPassw0rd" not in report


def test_ctrl_c_is_reported_as_no_failure(tmp_path):
    with interactive_shell(tmp_path) as shell:
        shell.type("$record -- sh -c 'echo $((1 + 1))!; exec sleep 50'\n")
        shell.until("2!")
        shell.type("\x03")
        report = shell.until("<prompt>")
    assert "interrupted" in report
    assert "fail" not in report.lower()
