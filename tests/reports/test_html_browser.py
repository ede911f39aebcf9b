"""Both pages in a real browser."""

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, Step, workflow, write_workflow
from tests.support import pages
from tests.support.pages import (
    BUSY,
    KILLED,
    PREEMPTED,
    STAIRS,
    chart,
    column,
    drag,
    place_on,
    readout,
    ticks,
)
from tests.support.runs import CONTAINER, PRICES, WORKFLOW

HOSTILE = """"'><img src=x onerror=alert(1)><svg onload=alert(2)>&amp;{{7*7}}<!--<script>"""


@pytest.fixture(scope="module")
def stairs(tmp_path_factory):
    return pages.report_of(tmp_path_factory.mktemp("stairs"), STAIRS)


def test_the_first_screen_has_the_outcome_the_cost_and_what_to_change(visit):
    page = visit(cs.summarize(CONTAINER, instance_types=PRICES))
    for words in ("Succeeded", "~$0.068", "24 GiB requested", "Change coresMin from 8 to 2"):
        box = page.get_by_text(words).first.bounding_box()
        assert box["y"] + box["height"] <= 800, words


def test_hovering_shows_the_values_of_all_charts(visit, stairs):
    page = visit(stairs)
    for share, cpu, memory in ((0.2, "1 core", "1 GiB"), (0.8, "2 cores", "2 GiB")):
        page.mouse.move(*place_on(chart(page, "Network"), share))
        assert (readout(page, "CPU", "Total"), readout(page, "Memory", "In use")) == (cpu, memory)
    assert page.locator(".clock").inner_text() == "At 8m\n2026-03-02 08:08:00 UTC"
    assert page.locator(".chart .cursor:visible").count() == page.locator(".chart").count() == 7
    page.mouse.move(0, 0)
    assert (readout(page, "CPU", "Total"), readout(page, "Memory", "In use")) == (
        "3 cores",
        "3 GiB",
    )


def test_the_script_writes_values_as_the_report_does(visit, tmp_path):
    rates = {"network_rx": 1023.7, "network_tx": 150, "disk_read": 12.34e6, "keep_read": 3e9}
    steady = STAIRS.but(cpu=0.25, memory=1000 * 2**20, page_cache=0, disk_write=0, **rates)
    page = visit(pages.report_of(tmp_path, steady.but(disk=0, keep_thrash=1)))
    lines = page.locator(".chart:not([data-unit=rate]) .s1 b, .chart[data-unit=speed] .s2 b")
    peaks = lines.all_text_contents()
    page.mouse.move(*place_on(chart(page, "CPU"), 0.5))
    assert "at cursor" in chart(page, "CPU").inner_text()
    assert lines.all_text_contents() == peaks


def test_dragging_zooms_all_charts_and_a_double_click_resets(visit, stairs):
    page = visit(stairs)
    whole = ticks(page)
    drag(page, chart(page, "CPU"), 0.96, 0.69)
    assert ticks(page) == ["7m", "7m 30s", "8m", "8m 30s", "9m", "9m 30s"]
    views = page.eval_on_selector_all(".data", "all => all.map(one => one.viewBox.baseVal.width)")
    assert views == [pytest.approx(162, abs=2)] * 7
    page.mouse.move(*place_on(chart(page, "Memory"), 0.1))
    assert readout(page, "CPU", "Total") == "2 cores"

    page.mouse.dblclick(*place_on(chart(page, "Memory"), 0.1))
    assert ticks(page) == whole == ["0", "2m", "4m", "6m", "8m", "10m"]
    assert readout(page, "CPU", "Total") == "1 core"


def test_the_keyboard_moves_the_cursor_and_zooms(visit, stairs):
    page = visit(stairs)
    whole, charts = ticks(page), page.locator(".charts")
    page.locator("summary").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert readout(page, "CPU", "Total") == "1 core"
    for key in ("Shift+ArrowRight", "Shift+ArrowRight", "+"):
        page.keyboard.press(key)
    assert "CPU: Total 3 cores" in charts.get_by_role("status").text_content()
    assert ticks(page) == ["3m", "4m", "5m", "6m", "7m"]
    page.keyboard.press("End")
    assert (ticks(page)[-1], readout(page, "CPU", "Total")) == ("10m", "2 cores")
    page.keyboard.press("0")
    assert ticks(page) == whole


def test_a_tap_shows_values_and_buttons_zoom(visit, stairs):
    page = visit(stairs, width=390, has_touch=True)
    page.touchscreen.tap(*place_on(chart(page, "CPU"), 0.1))
    assert readout(page, "CPU", "Total") == "1 core"
    page.get_by_role("button", name="Zoom in").tap()
    assert "10m" not in ticks(page)
    page.get_by_role("button", name="Reset").tap()
    assert "10m" in ticks(page)


def test_a_chart_that_its_request_dwarfs_can_be_fitted_to_the_use(visit, stairs):
    page = visit(stairs)
    memory = chart(page, "Memory")
    before = memory.locator("path.s1").bounding_box()["height"]
    page.get_by_label("Fit to use").check()
    assert memory.locator(".level:visible").all_text_contents() == ["0", "1 GiB", "2 GiB", "3 GiB"]
    assert memory.locator("path.s1").bounding_box()["height"] > 3 * before


def test_a_gap_has_no_values(visit, tmp_path):
    pages.report_of(tmp_path, STAIRS)
    pages.cut_out(tmp_path / "align" / "crunchstat.txt", 100, 160)
    page = visit(cs.summarize(tmp_path / "align"))
    page.mouse.move(*place_on(chart(page, "CPU"), 130 / 600))
    assert readout(page, "CPU", "Total") == readout(page, "Memory", "In use") == "-"
    assert readout(page, "Keep traffic", "Read") == "28.6 MiB/s"  # the mount's log is whole
    assert chart(page, "CPU").locator(".gap").is_visible()


def test_a_kill_is_marked_where_it_happened(visit, tmp_path):
    page = visit(pages.report_of(tmp_path, KILLED))
    assert chart(page, "Memory").get_by_text("Killed at 4 GiB").is_visible()
    mark = page.locator("text.event").first
    assert (mark.text_content(), mark.get_attribute("x")) == ("Out of memory", "100%")
    drag(page, chart(page, "CPU"), 0.1, 0.5)
    assert not mark.is_visible()


def test_the_snippet_is_copied(visit, stairs):
    page = visit(stairs, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("requirements:\n  ResourceRequirement:\n    coresMin: ")
    assert stairs.render("cwl").endswith(copied)


def test_tables_sort_by_value_with_the_unknown_last(visit, tmp_path):
    sizes = {"a_10": 900 * 2**20, "a_9": 10 * GiB, "a": 2 * GiB}
    steps = [BUSY.but(name=name, memory=peak, noise=0) for name, peak in sizes.items()]
    report = cs.summarize(write_workflow(tmp_path / "run", workflow(*steps)))
    next(
        container for container in report.containers if container.is_runner
    ).memory_peak_bytes = None
    page = visit(report)
    header = page.locator("#containers").get_by_role("button", name="Peak memory")
    header.click()
    assert column(page, "containers", "Peak memory") == ["10 GiB", "2 GiB", "900 MiB", "-"]
    header.press("Enter")
    assert column(page, "containers", "Peak memory") == ["900 MiB", "2 GiB", "10 GiB", "-"]
    assert page.locator("[aria-sort=ascending]").text_content() == "Peak memory"
    page.locator("#containers th").first.get_by_role("button").click()
    assert column(page, "containers", "Container") == ["a", "a_9", "a_10", "workflow"]


def test_tables_filter_on_every_word(visit, genomics):
    page = visit(genomics)
    page.get_by_label("Filter containers").fill("MEMORY call")
    assert column(page, "containers", "Outcome") == ["out of memory"]
    assert page.locator("#containers output").inner_text() == "1 of 12 containers"
    page.get_by_label("Filter containers").fill("")
    assert len(column(page, "containers", "Outcome")) == 12
    page.get_by_label("Filter steps").fill("sor")
    assert column(page, "steps", "Step") == ["sort"]


def test_a_long_table_is_folded_and_has_all_its_rows(visit, genomics):
    report = pages.multiplied(genomics, containers=520, steps=3)
    for container in report.containers:
        container.traces, container.outcome = None, "succeeded"
    report.containers[-1].name = HOSTILE
    for has_script in (False, True):
        page = visit(report, java_script_enabled=has_script)
        assert page.locator("#containers tbody tr:visible").count() == 25
        page.get_by_label("Show all 520 rows").check()
        assert page.locator("#containers tbody tr:visible").count() == 520
    page = visit(report)
    page.get_by_label("Filter containers").fill("onerror")
    assert column(page, "containers", "Container") == [HOSTILE]


def test_a_containers_charts_open_from_its_row(visit, genomics):
    page = visit(genomics)
    name = page.locator("#containers").get_by_role("button", name="sort", exact=True)
    name.press("Enter")
    panel = page.get_by_role("dialog", name="sort")
    assert readout(panel, "Memory", "In use") == "24 GiB"
    page.mouse.move(*place_on(chart(panel, "CPU"), 0.001))
    assert readout(panel, "Memory", "In use") not in ("24 GiB", "-")
    page.keyboard.press("Escape")
    assert not panel.is_visible()
    assert name.evaluate("name => name === document.activeElement")


def test_an_earlier_attempt_opens_from_the_attempts(visit, tmp_path):
    page = visit(pages.report_of(tmp_path, PREEMPTED, PREEMPTED.retry()))
    assert column(page, "attempts", "Outcome") == ["preempted", "succeeded"]
    page.locator("#attempts td button").click()
    marks = page.get_by_role("dialog").locator("text.event:visible")
    assert marks.all_text_contents() == ["Spot notice", "Preempted"]


def test_the_timeline_hovers_and_zooms(visit, genomics):
    page = visit(genomics)
    timeline = page.locator("#timeline")
    page.mouse.move(*place_on(chart(timeline, "Containers"), 0.1))
    assert readout(timeline, "Containers", "Running") == "6"
    assert readout(timeline, "Cores requested", "Running") == "41 cores"
    assert timeline.locator(".mark:visible").all_text_contents() == ["✕", "✕", "✕", "▲"]
    drag(page, timeline.locator(".band").first, 0.3, 0.6)
    assert timeline.locator(".mark:visible").all_text_contents() == ["✕", "✕"]


def test_both_pages_read_with_scripts_off(visit, stairs, genomics):
    page = visit(stairs, java_script_enabled=False)
    assert readout(page, "CPU", "Total") == "3 cores"
    assert chart(page, "CPU").locator("path.s1").bounding_box()["width"] > 700
    assert chart(page, "CPU").get_by_text("Requested 8 cores", exact=True).is_visible()
    assert page.locator("button:visible, input[type=search]:visible").count() == 0

    page = visit(genomics, java_script_enabled=False)
    assert len(column(page, "containers", "Cost")) == 12
    page.locator("#containers").get_by_role("button", name="sort", exact=True).click()
    assert readout(page.get_by_role("dialog"), "Memory", "In use") == "24 GiB"


def test_a_hostile_name_stays_text(visit, tmp_path):
    run = write_workflow(tmp_path / "run", workflow(Step(KILLED.but(name=HOSTILE)), BUSY))
    alone = cs.summarize(run / HOSTILE, baseline=run / "align")
    assert visit(alone).locator("h1").text_content() == HOSTILE

    page = visit(cs.summarize(run, baseline=WORKFLOW))
    for section in ("comparison", "changes", "failures", "costs", "spreads", "timeline", "steps"):
        assert HOSTILE in page.locator(f"#{section}").text_content()
    page.locator("#containers").get_by_role("button", name=HOSTILE).click()
    assert page.get_by_role("dialog", name=HOSTILE).locator("h2").text_content() == HOSTILE
    assert (page.locator("img, [onload]").count(), page.locator("script").count()) == (0, 1)


def test_the_policy_refuses_any_other_script(visit, stairs):
    page = visit(stairs)
    with page.expect_console_message():
        page.evaluate("""document.body.append(
            Object.assign(document.createElement("script"), {text: "document.title = 'ran'"}))""")
    assert page.title() != "ran"
    assert "Content Security Policy" in visit.troubles.pop()


@pytest.mark.parametrize("width", [320, 800])
def test_nothing_scrolls_sideways_on_a_small_screen(visit, tmp_path, width):
    name = "x" * 200
    run = write_workflow(tmp_path / "run", workflow(Step(KILLED.but(name=name)), BUSY))
    overflow = "one => one.scrollWidth - one.clientWidth"
    page = visit(cs.summarize(run / name), width)
    assert page.locator("html").evaluate(overflow) == 0
    page = visit(cs.summarize(run, baseline=WORKFLOW, instance_types=PRICES), width)
    assert page.locator("html").evaluate(overflow) == 0
    page.locator("#containers td button").first.click()
    assert page.get_by_role("dialog").evaluate(overflow) == 0


def test_dark_is_for_the_screen_and_print_has_every_row(visit):
    report = cs.summarize(CONTAINER)
    page = visit(report, color_scheme="dark")
    brightness = "body => Number(getComputedStyle(body).backgroundColor.match(/\\d+/))"
    assert page.locator("body").evaluate(brightness) < 40
    page.emulate_media(media="print")
    assert page.locator("body").evaluate(brightness) == 255
    fields = sum(map(len, report.containers[0].metrics.values()))
    assert len(column(page, "metrics", "Metric")) == fields > 25
