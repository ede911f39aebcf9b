"""Nextflow's traces and reports."""

import gzip
import io
import random
import re
from operator import attrgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, GiB
from testdata.generator.nextflow import (
    DEFAULT_COLUMNS,
    WITH_REQUESTS,
    report_text,
    rna_pipeline,
    task,
    trace_text,
)
from tests.support.packing import written
from tests.support.runs import REPORT_FORMATS, TRACE, codes, message, prose

TASKS = list(rna_pipeline())
FAILED = {"status": "FAILED", "%cpu": None, "peak_rss": None}
SCRIPT = f"\n  tool --password '{FAKE_SECRET}', a;b\n\t2\tend\n"
DOUBLED = {"memory": 64 * GiB, "peak_rss": 40 * GiB}


def read(text):
    return cs.summarize(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


def essentials(report):
    figures = attrgetter("name", "step", "sample", "attempt", "outcome", "exit_code", "run_seconds")
    return [
        (*figures(container), container.memory_peak_bytes is None)
        for container in report.containers
    ]


EXPECTED = essentials(cs.summarize(TRACE))


def test_a_task_is_a_container_and_a_process_a_step():
    aligner = task("P:ALIGN", "NA1 (lane 2)", peak_rss=int(1.5 * GiB))
    (found,) = read(trace_text([aligner])).containers
    assert (found.step, found.outcome) == ("P:ALIGN", "succeeded")
    assert (found.run_seconds, found.wait_seconds, found.cpu_seconds) == (600, 20, 900)
    assert (found.memory_peak_bytes, found.ram_requested_bytes) == (1.5 * GiB, 32 * GiB)
    assert (found.vcpus_requested, found.time_limit_seconds, found.cost) == (8, 8 * 3600, None)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.permutations(WITH_REQUESTS), st.sampled_from("\t,;"), st.booleans())
def test_any_order_separator_and_units(columns, separator, raw):
    assert essentials(read(trace_text(TASKS, columns, separator, raw))) == EXPECTED


@pytest.mark.parametrize(
    "store",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text.rstrip()).encode(),
        lambda text: re.sub(r"[^\t\n]+", r'"\g<0>"', text).replace("\t", ",").encode(),
        lambda text: re.sub(r"\t(\d+)(?=\t)", r"\t\1.0", text).encode(),
        lambda text: text.replace("peak_rss", "Peak RSS").encode(),
        lambda text: (text + "Total" + "\t" * 5 + "137" + "\t" * 14 + "\n").encode(),
    ],
    ids=["gzip", "PowerShell", "Notepad", "a spreadsheet", "pandas", "headings", "a row of sums"],
)
def test_however_it_was_saved(store):
    assert essentials(read(store(TRACE.read_text()))) == EXPECTED


@pytest.mark.parametrize("form", ["report", "script last", "script in the middle"])
def test_scripts_break_no_row_and_are_never_shown(form):
    tasks = [task | {"script": SCRIPT, "env": f"KEY={FAKE_SECRET}\nB=1"} for task in TASKS]
    place = len(WITH_REQUESTS) if form == "script last" else 6
    columns = [*WITH_REQUESTS[:place], "script", "env", *WITH_REQUESTS[place:]]
    report = read(report_text(tasks) if form == "report" else trace_text(tasks, columns))
    assert (essentials(report), report.partial) == (EXPECTED, False)
    assert not [name for name in REPORT_FORMATS if FAKE_SECRET in report.render(name)]


def test_a_trace_and_the_report_of_one_run_count_once_and_the_fuller_stands(tmp_path):
    written(tmp_path / "info" / "trace.txt.1", trace_text(TASKS, DEFAULT_COLUMNS).encode())
    written(tmp_path / "info" / "execution_report.html", report_text(TASKS).encode())
    report = cs.summarize(tmp_path)
    assert essentials(report) == EXPECTED
    assert all(container.ram_requested_bytes for container in report.containers)


def test_a_cached_task_is_reused_and_counts_once_beside_the_run_that_made_it(tmp_path):
    first, later = task("A", "x"), task("B", "x", at=9000)
    old = written(tmp_path / "old.txt", trace_text([first]).encode())
    new = written(tmp_path / "new.txt", trace_text([first | {"status": "CACHED"}, later]).encode())
    resumed = cs.summarize(new).workflow
    assert (resumed.reused_containers, resumed.cpu_seconds) == (1, 900)
    assert [container.reused for container in cs.summarize(old, new).containers] == [False, False]


def test_the_default_trace_gets_values_and_says_what_would_add_the_rest():
    report = read(trace_text(TASKS, DEFAULT_COLUMNS))
    assert essentials(report) == EXPECTED
    table = prose(report.render())
    assert "SORT: Set cpus to 2 and memory to 6.GB" in table
    assert "add cpus, memory, time and attempt to trace.fields" in table


@pytest.mark.parametrize(
    ("failure", "retry", "outcome", "code"),
    [
        ({"exit": 137}, DOUBLED, "out_of_memory", "out-of-memory"),
        ({"exit": 1}, DOUBLED, "out_of_memory", "out-of-memory"),
        ({"exit": 137}, {}, "failed", "killed"),
        ({"exit": 140, "time": 630_000}, {"time": 1_260_000}, "timed_out", "timed-out"),
        ({"exit": 0}, {}, "failed", "failed"),
        ({"exit": 127}, {}, "failed", "failed"),
    ],
)
def test_a_failure_is_judged_by_its_exit_code_and_its_retry(failure, retry, outcome, code):
    tasks = [task("A", "x", **FAILED | failure), task("A", "x", 700, attempt=2, **retry)]
    report = read(trace_text(tasks))
    attempts = [(container.attempt, container.outcome) for container in report.containers]
    assert (attempts, codes(report)[0]) == ([(1, outcome), (2, "succeeded")], code)


def test_the_advice_is_in_nextflows_words_and_in_hours():
    report = cs.summarize(TRACE)
    assert re.search(r"set memory to \d+\.[MG]B", message(report, "out-of-memory"))
    assert "time-over-requested" in codes(report)
    assert (report.workflow.saving, report.workflow.saved_vcore_seconds > 0) == (None, True)
    for format in ("table", "markdown", "html", "nextflow"):
        text = report.render(format)
        assert "GiB-hours" in prose(text.replace("//", ""))
        assert not re.search(r"ramMin|coresMin|arv:|--instance-types|runtime\.cores", text)
    assert "CPU over time" not in report.render("html")


def test_a_pipe_gets_the_table_since_text_would_have_nothing(command):
    assert command(TRACE).out == cs.summarize(TRACE).render("table")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (trace_text([]), "it lists no task"),
        (report_text(None), "the report has no task data, as is usual over 10,000 tasks"),
    ],
    ids=["a header alone", "a report without tasks"],
)
def test_a_file_without_tasks_gets_one_line(command, tmp_path, text, cause):
    status, out, err = command(path := written(tmp_path / "file", text.encode()))
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith(f"crunchstat-summary: {path}: {cause}")


def test_a_cut_row_costs_no_other(command, tmp_path):
    rows = TRACE.read_text().splitlines(keepends=True)
    rows[5] = rows[5][:40] + "\n"
    path = written(tmp_path / "trace.txt", "".join(rows).encode())
    assert command(path).err.endswith("line 6 is cut short or damaged, and is left out\n")
    assert len(cs.summarize(path).containers) == len(TASKS) - 1
    assert (command(path).status, command(path, "--strict").status) == (0, 1)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.booleans(), st.integers(0, 2**32))
def test_any_damage_after_the_first_tasks_costs_only_the_tasks_that_it_hits(is_report, seed):
    rng, junk = random.Random(seed), [b"", b"\t", b"\n", b"9" * 30, b"-", b"\xff"]
    data = bytearray((report_text(TASKS) if is_report else TRACE.read_text()).encode())
    for _ in range(3):
        at = len(data) - rng.randrange(1500)
        data[at : at + rng.choice([0, 1, 30])] = rng.choice(junk)
    report = read(bytes(data))
    assert len(report.containers) >= len(TASKS) - 6
    assert all(report.render(format) for format in ("table", "html", "nextflow", "json"))
