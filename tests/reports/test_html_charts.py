"""In a real browser, charts show what was logged and nothing else."""

import re

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, lines
from tests.support import pages
from tests.support.lines import undated
from tests.support.pages import KILLED, STAIRS, chart, drag, place_on, readout, ticks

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


def test_a_spike_is_drawn_as_brief_as_it_was(visit, spiky):
    path = chart(visit(spiky), "CPU").locator("path.s1").get_attribute("d")
    assert re.findall(r"H(\d+)V8H(\d+)", path) == [(str(SPIKE_AT - 10), str(SPIKE_AT))]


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


@pytest.mark.parametrize("width", [320, 390])
def test_no_labels_overlap_on_a_phone(visit, tmp_path, width):
    page = visit(pages.report_of(tmp_path, KILLED.but(seconds=5400)), width)
    labels = page.locator(".charts svg text:visible").all()
    boxes = [one.bounding_box() | {"text": one.text_content()} for one in labels]

    def overlap(one, other):
        return all(
            min(one[at] + one[size], other[at] + other[size]) - max(one[at], other[at]) > 2
            for at, size in (("x", "width"), ("y", "height"))
        )

    assert len(boxes) > 10
    assert [(a, b) for n, a in enumerate(boxes) for b in boxes[:n] if overlap(a, b)] == []
