import subprocess
import sys
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from testdata.generator import START, GiB, phases, ramp, write_log
from tests.support.runs import CONTAINER, LEAN, REPORT_FORMATS, TRACE, WORKFLOW, report_on


def test_series_is_a_data_frame_over_time(tmp_path):
    attempt = LEAN.but(cpu=phases(0.5, 2), memory=ramp(0, 3 * GiB), network_rx=100, keep_read=5000)
    series = report_on(tmp_path, attempt).containers[0].series()
    assert series.index.is_monotonic_increasing
    assert series.index[-1] == START + timedelta(seconds=600)
    assert series.cpu_cores.dropna().iloc[[0, -1]].tolist() == pytest.approx([0.5, 2])
    assert series.memory_bytes.max() == 3 * GiB
    assert series.network_rx_bytes_per_second.max() == pytest.approx(100)
    assert series.keep_read_bytes_per_second.max() == pytest.approx(5000)
    assert "disk_used_bytes" in series


def test_unknown_is_missing_in_the_data_frame(tmp_path):
    frame = cs.summarize(write_log(tmp_path / "log", LEAN), CONTAINER).to_frame().set_index("name")
    assert frame.cost.isna().to_dict() == {"log": True, "container": False}
    assert frame.exit_code.isna().to_dict() == {"log": True, "container": False}


def test_a_request_is_assumed_only_where_the_logs_lack_it(tmp_path):
    report = cs.summarize(write_log(tmp_path / "log", LEAN), CONTAINER, vcpus=3, ram="5G")
    asked = [
        (container.vcpus_requested, container.ram_requested_bytes)
        for container in report.containers
    ]
    assert asked == [(3, 5 * GiB), (8, 24 * GiB)]


def test_an_open_file_is_a_source():
    with (CONTAINER / "crunchstat.txt").open("rb") as file:
        assert cs.summarize(file).containers[0].cpu_seconds == pytest.approx(855, abs=1)


@pytest.mark.parametrize("options", [{"vcpus": 0}, {"ram": "much"}, {"at": "noon"}])
def test_a_senseless_argument_is_a_value_error(options):
    with pytest.raises(ValueError, match=r"must be|is not"):
        cs.summarize(CONTAINER, **options)


def test_the_library_never_prints_exits_or_configures_logging(tmp_path):
    (tmp_path / "empty.txt").touch()
    program = f"""
import logging, crunchstat_summary as cs
cs.summarize("empty.txt", "missing.txt", {str(CONTAINER)!r}).render("table")
try:
    cs.summarize("missing.txt")
except cs.SourceError:
    assert not logging.root.handlers and cs.logger.level == logging.NOTSET
    raise SystemExit(7)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (7, b"", b"")


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW])
def test_a_report_needs_no_heavy_import(source):
    program = f"""
import sys, crunchstat_summary as cs
for format in {REPORT_FORMATS}:
    cs.summarize({str(source)!r}).render(format)
print(*{{"pandas", "arvados", "distributed"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"\n"


def test_the_arvados_tools_modules_come_with_its_command_and_dont_slow_the_start():
    program = """
import sys, crunchstat_summary.command
assert "numpy" not in sys.modules
print(crunchstat_summary.summarizer.Summarizer.__name__, crunchstat_summary.reader.__all__[1])
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"Summarizer StubReader\n"


def test_in_a_notebook_a_report_shows_itself_and_its_parts_are_short():
    report = cs.summarize(WORKFLOW, baseline=WORKFLOW)
    assert report._repr_html_().startswith("<iframe ")
    assert report._repr_markdown_() == report.render("markdown", brief=True)
    parts = (report, report.workflow, report.comparison, report.steps[0], report.containers[0])
    assert max(len(repr(part)) for part in (*parts, report.steps[0].recommended)) < 200


@pytest.mark.parametrize("table", ["steps", "samples", "runs", "findings"])
def test_other_tables_are_data_frames_too(table):
    report = cs.summarize(TRACE)
    frame, rows = report.to_frame(table), report.to_dict()[table]
    assert frame.iloc[:, 0].tolist() == [row[frame.columns[0]] for row in rows] != []
