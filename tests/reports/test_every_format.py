"""What has to hold whichever format is asked for."""

import csv
import io
import json
import re

import pytest

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, FAKE_TOKEN, write_log
from tests.support.runs import CONTAINER, LEAN, PRICES, REPORT_FORMATS, ROOT, WORKFLOW, report_on

ENDINGS = ("out_of_memory", "preempted", "timed_out", "cancelled", "lost", "running")
GOLD = {"text": "txt", "table": "table.txt", "markdown": "md", "cwl": "cwl"}


@pytest.mark.parametrize("format", GOLD)
@pytest.mark.parametrize("sample", ["container", "workflow"])
def test_the_samples_give_their_expected_reports(gold, monkeypatch, sample, format):
    monkeypatch.chdir(ROOT)
    report = cs.summarize(f"testdata/{sample}", instance_types=PRICES)
    gold(ROOT / "testdata" / "expected" / f"{sample}.{GOLD[format]}", report.render(format))


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_no_token_or_terminal_escape_gets_through(tmp_path, format):
    names = [f"fetch {FAKE_TOKEN.replace('/', '%2F')}", f"token={FAKE_SECRET}", "a\x1b[2J\x07\nb"]
    report = report_on(tmp_path, *(LEAN.but(name=name, vcpus=8, host=name) for name in names))
    text = report.render(format)
    assert text
    assert FAKE_SECRET not in text
    assert not {"\x1b", "\x07"} & set(text)


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_every_ending_and_every_lack_of_data_renders(tmp_path, format):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "undated.txt").write_text("mem 1000 rss\n")
    sources = [
        tmp_path / "empty.txt",
        tmp_path / "undated.txt",
        write_log(tmp_path / "bare.txt", LEAN.but(seconds=5)),
    ]
    reports = [cs.summarize(*sources), *map(cs.summarize, sources)]
    reports += [report_on(tmp_path / ending, LEAN.but(ending=ending)) for ending in ENDINGS]
    reports.append(cs.summarize(tmp_path))
    for report in reports:
        text = report.render(format)
        assert text.endswith("\n")
        if format != "html":
            assert not {"None", "nan", "NaN", "inf"} & set(text.replace(",", " ").split())


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW], ids=["container", "workflow"])
def test_json_csv_and_the_data_frame_agree(source):
    report = cs.summarize(source)
    saved = json.loads(report.render("json"))
    assert saved == report.to_dict()
    assert {"containers", "steps", "workflow", "queues", "findings"} <= saved.keys()
    frame = report.to_frame()
    rows = list(csv.DictReader(io.StringIO(report.render("csv"))))
    assert list(frame.columns) == list(rows[0])
    for row, container in zip(rows, saved["containers"], strict=True):
        for key, cell in row.items():
            value = container[key]
            assert (cell if isinstance(value, str) else json.loads(cell or "null")) == value
    assert frame.cost.tolist() == [container["cost"] for container in saved["containers"]]


def test_an_unknown_format_is_refused():
    with pytest.raises(cs.UsageError, match="'pdf' is not a format: choose from text, table"):
        cs.summarize(CONTAINER).render("pdf")


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_every_format_gives_the_same_run_time(format):
    shown = cs.summarize(ROOT / "testdata/cases/mount-runs-longer").render(format)
    assert re.search(r"Run time\D+1m 40s", shown.replace("\\", ""))
