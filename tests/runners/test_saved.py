import codecs
import gzip
import io
import json
import re
from typing import get_args

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, MiB
from testdata.generator.attempt import Ending
from tests.support.histories import save, write_run
from tests.support.runs import (
    CONTAINER,
    FORMAT_1,
    PRICES,
    REPORT_FORMATS,
    ROOT,
    TRACE,
    WORKFLOW,
    run_command,
)

CASES = sorted(
    set((ROOT / "testdata" / "cases").iterdir()) - {ROOT / "testdata/cases/expected.json"}
)


@pytest.fixture(scope="module")
def report():
    return cs.summarize(WORKFLOW, instance_types=PRICES, baseline=CONTAINER)


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    run = write_run(tmp_path_factory.mktemp("runs") / "größe-試験", align=2)
    return cs.summarize(run, instance_types=PRICES).render("json")


def reopened(report, **options):
    return cs.summarize(io.BytesIO(report.render("json").encode()), **options)


def windows(text):
    return text.replace("\n", "\r\n")


@pytest.mark.parametrize("name", ["report.json", "report"])
@pytest.mark.parametrize(
    "store",
    [
        pytest.param(str.encode, id="plain"),
        pytest.param(lambda text: gzip.compress(text.encode()), id="gzip"),
        pytest.param(lambda text: codecs.BOM_UTF8 + text.encode(), id="bom"),
        pytest.param(lambda text: windows(text).encode(), id="crlf"),
        pytest.param(lambda text: windows(text).encode("utf-16"), id="powershell"),
        pytest.param(lambda text: text.encode("utf-16-be"), id="utf-16-without-bom"),
        pytest.param(lambda text: json.dumps(json.loads(text)).encode(), id="one-ascii-line"),
    ],
)
def test_a_report_reads_back_byte_for_byte(text, store, name, tmp_path, command):
    (tmp_path / name).write_bytes(store(text))
    assert command(tmp_path / name, "--format", "json") == (0, text, "")


def test_a_report_reads_back_from_a_pipe(text):
    assert run_command("--format", "json", input=text, encoding="utf-8").stdout == text


def test_other_tools_may_sort_keys_add_keys_and_change_time_zones(text):
    changed = json.loads(re.sub(r"T08:(\d\d:\d\d)Z", r"T09:\1+01:00", text)) | {"ticket": 7}
    data = json.dumps(changed, sort_keys=True).encode()
    assert b"+01:00" in data
    assert cs.summarize(io.BytesIO(data)).to_dict() == json.loads(text)


def test_a_name_in_another_encoding_costs_no_figure(text):
    opened = cs.summarize(io.BytesIO(text.encode("cp1252", "replace")))
    assert opened.workflow.cost == json.loads(text)["workflow"]["cost"]


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.name)
def test_reports_on_odd_logs_read_back(case):
    report = cs.summarize(case)
    for format in ("json", "text"):
        assert reopened(report).render(format) == report.render(format)


@pytest.mark.parametrize("ending", get_args(Ending))
@pytest.mark.parametrize("instance", ["cheapest", None])
def test_reports_on_any_ending_read_back(ending, instance, tmp_path):
    usual = {"instance": instance, "vcpus": 1, "ram": GiB, "memory": 200 * MiB, "cpu": 0}
    steps = {"a": usual | {"ending": ending}, "b": usual | {"seconds": 5}, "c": usual}
    run = write_run(tmp_path, **steps)
    for prices in (None, PRICES):
        report = cs.summarize(run, instance_types=prices, baseline=CONTAINER)
        assert reopened(report).render("json") == report.render("json")


@pytest.mark.parametrize("format", [name for name in REPORT_FORMATS if name != "html"])
def test_a_saved_workflow_renders_as_its_logs_did(report, format):
    assert reopened(report).render(format) == report.render(format)


def test_a_saved_workflows_page_has_the_same_tables(report):
    def tables(report):
        rows = re.findall(r"<tr.*?(?=<tr|</table>)", report.render("html"), re.DOTALL)
        return [re.sub(r"<svg.*?</svg>|<[^>]*>", "", row, flags=re.DOTALL) for row in rows]

    assert tables(reopened(report)) == tables(report)
    assert len(tables(report)) > len(report.containers)


def test_what_needs_the_series_says_so():
    saved = reopened(cs.summarize(CONTAINER))
    for format in ("table", "markdown", "html"):
        assert "saved report has no series" in saved.render(format)
    with pytest.raises(cs.Error, match="saved report has no series"):
        saved.containers[0].series()


def test_new_prices_give_the_advice_that_the_logs_would():
    repriced = reopened(cs.summarize(WORKFLOW), instance_types=PRICES).to_dict()
    assert repriced == cs.summarize(WORKFLOW, instance_types=PRICES).to_dict()
    advice = next(step for step in repriced["steps"] if step["name"] == "align")["recommended"]
    assert (advice["current_vcpus"], advice["vcpus"]) == (8, 2)


def test_a_request_given_later_gives_the_advice_that_the_log_would():
    log, request = CONTAINER / "crunchstat.txt", {"vcpus": 8, "ram": "24G"}
    assert (
        reopened(cs.summarize(log), **request).to_dict() == cs.summarize(log, **request).to_dict()
    )


@pytest.mark.parametrize("more", [[], [CONTAINER], ["--instance-types", PRICES]])
def test_a_partial_report_stays_partial(tmp_path, command, more):
    saved = save(tmp_path / "saved.json", WORKFLOW, tmp_path / "gone")
    status, out, _ = command(saved, *more, "--format", "json")
    workflow = json.loads(out)["workflow"]
    assert (status, workflow["partial"]) == (0, True)
    assert "gone" in workflow["errors"][0]
    assert command(saved, *more, "--strict").status == 1


def test_a_report_of_the_first_release_gains_what_it_lacks():
    report = cs.summarize(FORMAT_1)
    killed = report.findings[0]
    assert (killed.title, killed.group, killed.containers) == ("Out of memory", "failure", ["call"])
    assert all(finding.title and finding.group for finding in report.findings)
    assert [row.origin for row in report.containers] == [
        "request" if row.request_uuid else "log" for row in report.containers
    ]


def test_a_trace_saved_by_the_last_release_is_still_a_table_of_tasks():
    report = cs.summarize(TRACE)
    saved = re.sub(r' *"(origin|ram_is_enforced|cost_is_assumed)": .*\n', "", report.render("json"))
    assert cs.summarize(io.BytesIO(saved.encode())).to_dict() == report.to_dict()
