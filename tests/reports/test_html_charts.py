"""In a real browser, charts show what was logged and nothing else."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, lines
from tests.support import pages
from tests.support.lines import undated
from tests.support.pages import KILLED, STAIRS, chart, drag, place_on, readout, ticks
from tests.support.runs import ROOT

DAY, SPIKE_AT = 86400, 50_000
QUIET = STAIRS.but(cpu=1, memory=GiB, mount=False, interface=None)


@pytest.fixture(scope="module")
def spiky(tmp_path_factory):
    """A day of about one core, with eight for the ten seconds before SPIKE_AT."""

    def cores(progress):
        return 8 if SPIKE_AT - 10 < progress * DAY < SPIKE_AT else 1 + progress * DAY % 70 / 700

    return pages.report_of(tmp_path_factory.mktemp("day"), QUIET.but(seconds=DAY, cpu=cores))


def clock(page):
    return page.locator(".clock").inner_text().splitlines()[0]


def test_the_cursor_finds_a_spike_unzoomed_and_shows_its_own_time(visit, spiky):
    page = visit(spiky)
    page.mouse.move(*place_on(chart(page, "CPU"), (SPIKE_AT + 200) / DAY))
    assert (readout(page, "CPU", "Total"), clock(page)) == ("8 cores", "At 13h 53m 20s")


def test_a_spike_is_a_dot_at_its_own_time_on_a_band_that_is_brief(visit, spiky):
    cpu = chart(visit(spiky), "CPU")
    assert cpu.locator(".spikes.s1").get_attribute("d") == f"M{SPIKE_AT},8h0"
    ((start, end),) = re.findall(r"H(\d+)V8H(\d+)", cpu.locator(".line.s1").get_attribute("d"))
    assert int(start) < SPIKE_AT <= int(end) <= int(start) + DAY / 500


@pytest.mark.parametrize("days", [1, 4])  # the longer is thinned as it is read, too
def test_zoomed_in_a_long_log_shows_a_range_that_holds_the_truth(visit, tmp_path, days):
    def cores(progress):
        return random.Random(round(progress * days * DAY / 10)).uniform(1, 7)

    page = visit(pages.report_of(tmp_path, QUIET.but(seconds=days * DAY, cpu=cores)))
    drag(page, chart(page, "CPU"), 0.5, 0.52)
    samples = cs.summarize(tmp_path / "align").containers[0].series()["cpu_cores"].dropna()
    for share in range(5, 100, 10):
        page.mouse.move(*place_on(chart(page, "CPU"), share / 100))
        total, user = (
            [float(amount) for amount in re.findall(r"[\d.]+", readout(page, "CPU", line))]
            for line in ("Total", "User")
        )
        moment = page.locator(".clock").inner_text().splitlines()[1]
        nearest = samples.iloc[samples.index.get_indexer([pd.Timestamp(moment)], "nearest")[0]]
        assert total[0] - 0.01 <= nearest <= total[1] + 0.01
        assert user[0] <= total[0] < user[1] <= total[1]


def test_the_cursor_and_the_peak_key_find_a_spike_under_the_page_cache(visit, tmp_path):
    report = pages.report_of(tmp_path, QUIET.but(seconds=7200, page_cache=6 * GiB))
    memory = report.containers[0].traces["memory"].columns
    memory["memory_bytes"][360] = 3 * GiB
    memory["cache_bytes"][:] = np.linspace(5, 6, len(memory["cache_bytes"])) * GiB
    page = visit(report)
    page.mouse.move(*place_on(chart(page, "Memory"), 0.503))
    assert (readout(page, "Memory", "In use"), clock(page)) == ("3 GiB", "At 1h")
    page.mouse.move(0, 0)
    page.locator(".charts").focus()
    page.keyboard.type("pp")
    assert (readout(page, "Memory", "In use"), clock(page)) == ("3 GiB", "At 1h")


def test_the_cursor_finds_a_spike_under_another_line(visit, tmp_path):
    report = pages.report_of(tmp_path, STAIRS.but(seconds=7200, network_rx=9e6, network_tx=0))
    network = report.containers[0].traces["network"].columns
    network["network_rx_bytes_per_second"][::2] += 1000
    network["network_tx_bytes_per_second"][359] = 2**20
    page = visit(report)
    page.mouse.move(*place_on(chart(page, "Network"), 0.503))
    assert readout(page, "Network", "Sent") == "1 MiB/s"


def test_a_key_finds_the_peak_zoom_keeps_it_and_a_pointer_pans(visit, spiky):
    page = visit(spiky)
    page.locator(".charts").focus()
    for key in "p+++++++":
        page.keyboard.press(key)
        assert (readout(page, "CPU", "Total"), clock(page)) == ("8 cores", "At 13h 53m 20s")
    view = "one => [one.viewBox.baseVal.x, one.viewBox.baseVal.width]"
    start, width = page.locator(".data").first.evaluate(view)
    assert start < SPIKE_AT < start + width < start + 700
    page.keyboard.down("Shift")
    drag(page, chart(page, "CPU"), 0.75, 0.25)
    assert page.locator(".data").first.evaluate(view) == pytest.approx(
        [start + width / 2, width], abs=5
    )


def test_the_zoom_button_keeps_the_point_that_was_clicked(visit, tmp_path):
    page = visit(pages.report_of(tmp_path, STAIRS))
    page.mouse.click(*place_on(chart(page, "CPU"), 0.9))
    for _ in range(3):
        page.get_by_role("button", name="Zoom in").click()
    assert ("9m" in ticks(page), clock(page)) == (True, "At 9m")


def test_no_line_runs_through_a_gap_in_a_long_log(visit, tmp_path):
    pages.report_of(tmp_path, QUIET.but(seconds=2 * DAY, cpu=3.6))
    pages.cut_out(tmp_path / "align" / "crunchstat.txt", DAY, 1.5 * DAY)
    page = visit(cs.summarize(tmp_path / "align"))
    page.mouse.move(*place_on(chart(page, "CPU"), 0.625))
    assert readout(page, "CPU", "Total") == readout(page, "Memory", "In use") == "-"


def test_a_gap_in_the_mounts_log_is_shaded_in_its_own_charts(visit, tmp_path):
    pages.report_of(tmp_path, STAIRS)
    pages.cut_out(tmp_path / "align" / "arv-mount.txt", 100, 200)
    page = visit(cs.summarize(tmp_path / "align"))
    assert [chart(page, title).locator(".gap").count() for title in ("CPU", "Keep traffic")] == [
        0,
        1,
    ]


def test_without_times_memory_keeps_step_with_cpu(visit, tmp_path):
    dated = tmp_path / "dated.txt"
    dated.write_text("".join(lines(STAIRS)))
    (tmp_path / "bare.txt").write_text("".join(undated(lines(STAIRS))))
    drawn = [
        chart(visit(cs.summarize(log)), "Memory").locator("path.s1").get_attribute("d")
        for log in (dated, tmp_path / "bare.txt")
    ]
    assert drawn[0] == drawn[1]


def test_a_kill_is_labelled_at_the_limit_and_at_its_own_time(visit, tmp_path):
    page = visit(pages.report_of(tmp_path, KILLED.but(seconds=605, upload=300)))
    label = chart(page, "Memory").get_by_text("Killed at 4 GiB")
    assert (label.is_visible(), float(label.get_attribute("data-at"))) == (True, 605)


@pytest.mark.parametrize(
    ("case", "seconds"),
    [("killed-but-exit-0", 550), ("hung-after-kill", 1200), ("child-killed", 600)],
)
def test_a_childs_kill_is_marked_where_memory_fell_or_the_run_ended(visit, case, seconds):
    page = visit(cs.summarize(ROOT / "testdata/field" / case))
    label = chart(page, "Memory").get_by_text("A process killed at 8 GiB")
    assert float(label.get_attribute("data-at")) == seconds


@pytest.mark.parametrize("width", [320, 390, 1280])
@pytest.mark.parametrize("is_early", [False, True])
def test_no_labels_overlap(visit, tmp_path, width, is_early):
    if is_early:
        page = visit(cs.summarize(ROOT / "testdata/field/hung-after-kill"), width)
    else:
        page = visit(pages.report_of(tmp_path, KILLED.but(seconds=5400)), width)
    labels = page.locator(".charts svg text:not(.point):visible").all()
    boxes = [label.bounding_box() | {"text": label.text_content()} for label in labels]

    def overlap(box, other):
        return all(
            min(box[at] + box[size], other[at] + other[size]) - max(box[at], other[at]) > 2
            for at, size in (("x", "width"), ("y", "height"))
        )

    assert len(boxes) > 10
    assert [(a, b) for n, a in enumerate(boxes) for b in boxes[:n] if overlap(a, b)] == []


def test_own_memory_is_called_an_estimate(visit, tmp_path):
    report = pages.report_of(tmp_path, STAIRS)
    (container,) = report.containers
    container.memory_includes_cache, container.memory_floor_bytes = True, GiB
    assert "Own memory\n~1 GiB (estimate)" in visit(report).locator(".meters").inner_text()
