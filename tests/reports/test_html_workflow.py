"""In a real browser, the page of a large workflow or of a history can be found one's way in."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from tests.support import pages
from tests.support.histories import write_run
from tests.support.pages import column, place_on

LONG = "haplotype-caller-on-all-the-intervals-of-one-chromosome"


@pytest.fixture(scope="module")
def large(genomics):
    """400 containers in 40 steps. Twelve fail, and the one that ran longest is in the last step."""
    (sort,) = [container for container in genomics.containers if container.name == "sort"]
    copies = pages.multiplied(cs.Report([sort]), 400, 40).containers
    for number, one in enumerate(copies):
        one.parent_step = None
        if number % 33 == 7:
            one.outcome, one.cause, one.cause_kind = "out_of_memory", "the heap was full", "heap"
    longest = {"run_seconds": 9000, "finished_at": one.started_at + timedelta(seconds=9000)}
    copies[399] = replace(one, name=f"{LONG}_12", attempt=2, **longest)
    return cs.Report(copies)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return cs.summarize(*(write_run(folder / f"week-{n}", 7 * n) for n in (1, 2, 3)))


def test_every_failure_has_charts_and_is_found_by_filtering_for_failed(visit, large):
    page = visit(large)
    page.get_by_label("Filter containers").fill("failed")
    assert column(page, "containers", "Outcome") == ["out of memory"] * 12
    assert page.locator("#containers tbody tr:visible button").count() == 12


def test_a_long_name_keeps_its_end_and_the_cause_is_on_a_phones_screen(visit, large):
    page = visit(large, width=390)
    cause = page.locator("#containers td", has_text="the heap was full").first.bounding_box()
    assert cause["x"] + cause["width"] <= 390
    page.get_by_label("Filter containers").fill(LONG)
    cell = page.locator("#containers td:visible").first
    assert cell.inner_text().strip() == f"{LONG}_12 #2"
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")


def test_after_back_the_filter_and_the_rows_agree(visit, large):
    page = visit(large)
    page.get_by_label("Filter containers").fill("failed")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(200)
    is_filtered = bool(page.get_by_label("Filter containers").input_value())
    assert len(column(page, "containers", "Outcome")) == (12 if is_filtered else 25)


def test_the_timeline_keeps_the_longest_step_and_names_containers_by_key_and_pointer(visit, large):
    page = visit(large)
    timeline = page.locator("#timeline")
    band = timeline.locator(".band", has_text="haplotype-caller-39")
    page.mouse.move(*place_on(band, 0.99))
    assert f"{LONG}_12 #2: succeeded" in timeline.locator(".clock").text_content()
    page.mouse.move(0, 0)
    timeline.locator(".charts").focus()
    page.keyboard.press("ArrowDown")
    assert "haplotype-caller-0_0: succeeded" in timeline.get_by_role("status").text_content()


def test_the_timeline_marks_the_critical_path(visit, genomics):
    marked = visit(genomics).locator("#timeline .band path.critical").count()
    assert marked == len(genomics.workflow.critical_path) == 4


def test_a_history_has_a_title_runs_on_its_rows_and_a_timeline_of_its_latest_run(visit, history):
    page = visit(history)
    assert page.locator("h1").inner_text() == "germline"
    page.get_by_label("Filter containers").fill("align_2")
    assert column(page, "containers", "Run") == ["week-1", "week-2", "week-3"]
    assert "Left out: 2 earlier runs" in page.locator("#timeline").inner_text()
    assert page.locator("#trend figure").count() == 2
    assert not re.search(r"[a-z]\.[A-Z]", page.locator("main").inner_text())


def test_an_open_panel_holds_the_focus_and_keeps_close_in_sight(visit, genomics):
    page = visit(genomics)
    page.locator("#containers").get_by_role("button", name="sort", exact=True).click()
    panel = page.get_by_role("dialog")
    for _ in range(25):
        page.keyboard.press("Tab")
        assert not page.evaluate("document.activeElement.closest('main, .masthead')")
    panel.evaluate("panel => panel.scrollTo(0, 9999)")
    assert panel.evaluate("panel => panel.scrollTop") > 0
    assert 0 < panel.get_by_role("button", name="Close").bounding_box()["y"] < 100


def test_print_has_headings_and_causes_and_says_that_a_table_is_filtered(visit, large):
    page = visit(large)
    page.get_by_label("Filter containers").fill("failed")
    page.emulate_media(media="print")
    added = "one => getComputedStyle(one, '::after').content"
    assert page.locator("#containers th").first.evaluate(added) == '"Container"'
    assert column(page, "containers", "Cause") == ["the heap was full"] * 12
    tally = page.locator("#containers output")
    assert (tally.is_visible(), tally.inner_text()) == (True, "12 of 400 containers")
    assert "filtered by" in tally.evaluate(added)


def test_a_history_opens_with_a_row_of_tiles_on_its_latest_run(visit, history):
    page = visit(history)
    latest = page.locator(".tiles > div").first
    assert latest.inner_text().split("\n") == ["Latest run", "succeeded", "week-3"]
    assert latest.locator(".value").bounding_box()["height"] < 45  # on one line
    assert len(column(page, "history", "Step")) == len(history.steps)
