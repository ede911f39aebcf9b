"""What the pages say, and how large they get."""

import html
import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import crunchstat_summary as cs
from crunchstat_summary.model.container import Container
from crunchstat_summary.model.metrics import Gap
from crunchstat_summary.model.series import TRACE_COLUMNS, Trace
from testdata.generator import FAKE_SECRET, FAKE_TOKEN, START, GiB, workflow, write_workflow
from tests.support import pages
from tests.support.pages import BUSY, KILLED, PREEMPTED, STAIRS, report_of
from tests.support.runs import CONTAINER, PRICES, ROOT, WORKFLOW

WEEK = 7 * 86400


def words(report, section=None):
    page = report.render("html")
    if section:
        page = re.search(f'<section id="{section}">.*?</section>', page, re.DOTALL)[0]
    text = re.sub(r"<(script|style).*?</\1>|<.*?>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def first_line(report, title):
    """The path of a chart's first line."""
    pattern = f'aria-label="{title} over time">.*?class="line s1[ a-z]*" d="(.*?)"'
    return re.search(pattern, report.render("html"), re.DOTALL)[1]


def with_noise(report, seconds, samples=10_000):
    """Every line of every container filled with what thins and packs worst."""
    rng = np.random.default_rng(0)
    times = START.timestamp() + np.linspace(0, seconds, samples)
    intervals = np.full(samples, seconds / (samples - 1))
    traces = {
        name: Trace(times, {key: rng.lognormal(9, 4, samples) for key in keys}, True, intervals)
        for name, keys in TRACE_COLUMNS.items()
    }
    starts = (START + timedelta(seconds=seconds * index / 101) for index in range(1, 101))
    gaps = [Gap(start, start + timedelta(seconds=seconds / 500)) for start in starts]
    for container in report.containers:
        container.traces, container.gaps = traces, gaps
    return report


def test_a_container_has_its_figures_charts_and_metrics():
    report = cs.summarize(CONTAINER, instance_types=PRICES)
    text = words(report)
    for expected in (
        "Succeeded",
        "Run time 10m Cost ~$0.068 estimate on m5.2xlarge",
        "CPU mean 1.43 cores, peak 1.9 18% 8 cores requested",
        "Memory peak 1.89 GiB 8% 24 GiB requested",
        "Temp space 3 GiB, disk 4% full 7% 41 GiB requested",
        *("Requested 8 cores", "Requested 24 GiB", "Requested 41 GiB"),
        *(finding.message for finding in report.findings),
        "cpu user+sys 14m 15s 1.9 cores 14m 15s",
        "net:keep0 rx 8.28 GiB 33.3 MiB/s 8.28 GiB",
        "keepcache hit 61,540 241/s 61,540",
    ):
        assert expected in text


def test_a_workflow_has_its_totals_steps_and_queues(genomics):
    assert "Failed in collect-metrics: the Java heap was full" in words(genomics)
    assert "8 succeeded 2 out of memory 1 preempted 1 failed Cost ~$3.80" in words(genomics)
    assert re.search(r"Safe saving ~\$1.83 .* Saving by trials ~\$0.12", words(genomics))
    assert "align ~$2.26 60%, could save ~$1.75" in words(genomics, "costs")
    assert "call-variants 76% to 78%" in words(genomics, "spreads")
    assert "OutOfMemoryError: Java heap space" in words(genomics, "failures")
    assert "m5.2xlarge 5 0 5 5" in words(genomics, "queues")
    assert "Running 6 Waiting 5" in words(genomics, "timeline")


def test_the_attempts_of_a_request_are_one_page_with_their_whole_cost(tmp_path):
    report = report_of(tmp_path, PREEMPTED, PREEMPTED.retry(seconds=3600))
    text = words(report)
    assert "Container report" in text
    assert re.search(rf"Cost ~\${report.workflow.cost:.2f} .* over 2 attempts", text)


def test_a_comparison_has_counts_and_the_steps_added_and_removed(tmp_path):
    before = write_workflow(tmp_path / "before", workflow(BUSY, BUSY.but(name="old")))
    more = (BUSY, BUSY.but(name="align_2"), BUSY.but(name="new"))
    after = write_workflow(tmp_path / "after", workflow(*more))
    text = words(cs.summarize(after, baseline=before), "comparison")
    assert re.search(r"align 1 -> 2 containers same same -3s \(-0.2%\)", text)
    assert "new added 0 -> 1" in text
    assert "old removed 1 -> 0" in text


def test_several_runs_have_totals_for_each_workflow(tmp_path):
    for day in (1, 2):
        step = BUSY.but(name="count", start=START + timedelta(days=day))
        write_workflow(tmp_path / f"day-{day}", workflow(step, name="nightly"))
    report = cs.summarize(WORKFLOW, *sorted(tmp_path.iterdir()), instance_types=PRICES)
    assert re.search(r" 1 12 3 ~\$3.80 .* nightly 2 4 0", words(report, "workflows"))
    assert "nightly/count" in words(report, "steps")


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW])
def test_a_saved_report_says_that_charts_need_the_logs(tmp_path, source):
    report = cs.summarize(source, instance_types=PRICES)
    (tmp_path / "saved.json").write_text(report.render("json"))
    saved = cs.summarize(tmp_path / "saved.json")
    assert "A saved report has no series to draw" in words(saved)
    assert words(saved, "findings") == words(report, "findings")


@pytest.mark.parametrize("names", [["a"], ["a", "b"]])
def test_what_is_unknown_says_so(names):
    text = words(cs.Report([Container(name=name, step=name) for name in names]))
    assert "Cost unknown" in text
    assert not re.search(r"None|nan|\$|0%", text)


@pytest.mark.parametrize(
    "case", sorted((ROOT / "testdata/cases").glob("[!e]*")), ids=lambda at: at.name
)
def test_odd_logs_leave_no_hole_in_the_page(case):
    markup = cs.summarize(case).render("html").partition("<body>")[2].partition("<script")[0]
    assert "over time" in markup
    assert not re.search(r"\b(None|nan|inf)\b", markup)


def test_unfinished_containers_run_and_wait_to_the_end_of_the_timeline(tmp_path):
    (running,) = report_of(tmp_path, STAIRS).containers
    running.outcome, running.finished_at = "running", None
    waiting = Container(name="sort", step="sort", outcome="waiting", queued_at=START)
    page = cs.Report([running, waiting]).render("html")
    spans = re.findall(r'<path class="(waiting|plain)" d="M(\d+),[\d.]+H(\d+)', page)
    assert sorted(spans) == [
        ("plain", "60", "660"),
        ("waiting", "0", "60"),
        ("waiting", "60", "660"),
    ]


def test_an_undated_log_is_drawn_from_its_start():
    text = words(cs.summarize(ROOT / "testdata/cases/no-timestamps.txt"))
    assert "Time since the log's start 0 10s" in text
    assert "add --vcpus and --ram" in text


def test_a_partial_log_says_so(tmp_path):
    report_of(tmp_path, BUSY)
    pages.cut_out(tmp_path / "align" / "crunchstat.txt", 100, 200)
    text = words(cs.summarize(tmp_path / "align"))
    assert "Partial: crunchstat.txt has a gap" in text
    assert "Gaps in the log, with no samples, are shaded" in text


def test_a_peak_between_samples_is_the_charts_peak(tmp_path):
    text = words(report_of(tmp_path, STAIRS.but(memory_peak=5 * GiB)), "usage")
    assert "In use 5 GiB" in text
    assert "Memory peaked at 5 GiB between samples; the highest sample is 3 GiB." in text


def test_a_rate_covers_the_interval_before_its_sample(tmp_path):
    assert first_line(report_of(tmp_path, STAIRS), "CPU") == "M0,1H200V3H400V2H600"


def test_a_line_breaks_where_a_value_is_missing(tmp_path):
    report = report_of(tmp_path, STAIRS.but(memory=2 * GiB))
    report.containers[0].traces["memory"].columns["memory_bytes"][[10, 12]] = np.nan
    assert first_line(report, "Memory") == "M0,2L90,2M110,2L110,2M130,2L600,2"


def test_a_lone_sample_is_a_dot_and_a_lone_rate_covers_its_interval(tmp_path):
    assert 'class="line s1 dot"' in report_of(tmp_path / "a", STAIRS.but(seconds=5)).render("html")
    assert first_line(report_of(tmp_path / "b", STAIRS.but(seconds=10, cpu=2)), "CPU") == "M0,2H10"


def test_a_kill_is_marked_before_the_upload_that_follows(tmp_path):
    page = report_of(tmp_path, KILLED.but(upload=300)).render("html")
    assert 600 <= float(re.search(r'data-at="([\d.]+)">Out of memory', page)[1]) <= 611


def test_thinning_keeps_peaks_and_troughs(tmp_path):
    report = with_noise(report_of(tmp_path, BUSY), WEEK, samples=WEEK // 10 + 1)
    (container,) = report.containers
    container.gaps, memory = [], container.traces["memory"].columns["memory_bytes"]
    memory[:] = np.random.default_rng(1).uniform(4, 5, len(memory)) * GiB
    lone = {1000 + 601 * index: 6 + index / 8 if index % 2 else index / 32 for index in range(98)}
    memory[list(lone)] = np.array(list(lone.values())) * GiB

    out, back = first_line(report, "Memory").split("L")
    highs, lows = ([float(y) for y in re.findall(r"[,V]([\d.]+)", side)] for side in (out, back))
    assert len(highs) + len(lows) < len(memory) / 20
    assert [y for y in highs if y > 5] + [y for y in lows[::-1] if y < 4] == pytest.approx(
        [*list(lone.values())[1::2], *list(lone.values())[::2]], rel=1e-4
    )
    assert "thinned" in words(report, "usage")


@pytest.mark.parametrize(("seconds", "attempts"), [(600, 1), (WEEK, 1), (WEEK * 52, 1), (WEEK, 12)])
def test_a_container_of_any_length_is_at_most_300_kb(seconds, attempts):
    (container,) = cs.summarize(CONTAINER).containers
    history = [replace(container, attempt=number + 1) for number in range(attempts)]
    assert len(with_noise(cs.Report(history), seconds).render("html").encode()) <= 300_000


@pytest.mark.parametrize(
    ("containers", "steps", "most"), [(200, 5, 1.5e6), (200, 200, 1.5e6), (10_000, 20, 10e6)]
)
def test_a_workflow_stays_within_its_size(genomics, containers, steps, most):
    report = with_noise(pages.multiplied(genomics, containers, steps), WEEK, samples=600)
    page = report.render("html")
    assert len(page.encode()) <= most
    assert page.count(pages.WORKBENCH) >= containers


def test_a_large_workflow_charts_the_failed_the_costliest_and_a_typical_container(tmp_path):
    (one,) = report_of(tmp_path, BUSY).containers
    scatter = [replace(one, name=f"align_{n}", uuid=str(n), cost=n) for n in range(1, 102)]
    scatter[9].outcome = "failed"
    for container in scatter:
        container.traces = one.traces
    report = cs.Report(scatter)
    charted = re.findall(r'role="dialog" aria-label="(.*?)"', report.render("html"))
    assert charted == ["align_10", "align_101", "align_51"]
    assert "3 have them: first the failures" in words(report, "containers")


def test_a_reused_container_stays_off_the_timeline(tmp_path):
    steps = workflow(BUSY, BUSY.but(name="index"))
    report = cs.summarize(write_workflow(tmp_path, steps))
    next(container for container in report.containers if container.name == "index").reused = True
    timeline = words(report, "timeline")
    assert "index" not in timeline
    assert "Left out: 1 reused container" in timeline


@pytest.mark.parametrize(
    ("location", "links"),
    [(pages.WORKBENCH, True), ("javascript:alert(1)", False), ("//example.com/log", False)],
)
@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW])
def test_only_web_locations_are_links(source, location, links):
    report = cs.summarize(source)
    for container in report.containers:
        container.location = location
    targets = set(re.findall(r'<a href="([^#].*?)"', report.render("html")))
    assert targets == ({location} if links else set())


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW])
def test_no_token_environment_or_command_line_appears(source):
    logs = "".join(path.read_text() for path in source.rglob("*.*"))
    page = cs.summarize(source).render("html")
    for secret in (FAKE_TOKEN.rpartition("/")[2], FAKE_SECRET, "API_KEY", "run-tool"):
        assert secret in logs
        assert secret not in page


def test_the_cost_over_attempts_is_that_of_the_json_report(tmp_path):
    first, last = report_of(tmp_path, PREEMPTED, PREEMPTED.retry(seconds=3600)).containers
    first.cost, last.cost, last.reused = 1.25, 4.0, True
    report = cs.Report([first, last])
    assert report.workflow.cost == 1.25
    assert re.search(r"Cost ~?\$1.25 .*over 2 attempts", words(report), re.IGNORECASE)
