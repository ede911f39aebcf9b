"""In a real browser, what a reader needs first comes first, and stays within reach."""

from dataclasses import replace

import pytest

import crunchstat_summary as cs


def top_of(locator):
    return locator.bounding_box()["y"]


def open_panel(page, name):
    page.locator("#containers").get_by_role("button", name=name, exact=True).click()
    return page.get_by_role("dialog", name=name)


def test_findings_are_a_row_for_each_kind_until_opened_or_printed(visit, genomics):
    findings = [finding for finding in genomics.findings if finding.group != "failure"]
    page = visit(genomics, java_script_enabled=False)
    rows = page.locator("#findings summary")
    assert rows.count() == len({finding.title for finding in findings}) < len(findings)
    message = page.locator("#findings p").first
    assert not message.is_visible()
    rows.first.click()
    assert findings[0].message in message.inner_text()
    folded = page.locator("#findings").bounding_box()["height"]
    page.emulate_media(media="print")
    assert page.locator("#findings").bounding_box()["height"] > folded


def test_the_cost_chart_follows_the_failures(visit, genomics):
    sections = visit(genomics).eval_on_selector_all("section", "all => all.map(one => one.id)")
    assert sections[:2] == ["failures", "costs"]


@pytest.mark.parametrize("width", [390, 1280])
def test_the_section_links_stay_in_view_and_cover_no_heading(visit, genomics, width):
    page = visit(genomics, width)
    bar = page.get_by_role("navigation")
    bar.get_by_role("link", name="Timeline").click()
    current = bar.locator("[aria-current]", has_text="Timeline").bounding_box()
    assert current["y"] == 0 <= current["x"] <= width - current["width"]
    assert current["height"] < top_of(page.locator("#timeline h2")) < 100
    page.mouse.wheel(0, 300)
    page.wait_for_function("() => document.querySelector('#timeline').getClientRects()[0].y < -200")
    assert top_of(page.locator("#timeline .ruler")) >= current["height"]


def test_on_a_phone_the_failures_come_before_the_tiles(visit, genomics):
    for width, is_first in ((390, True), (1280, False)):
        page = visit(genomics, width)
        assert (top_of(page.locator("#failures")) < top_of(page.locator("#summary"))) is is_first


def test_a_failures_panel_opens_with_its_sample_its_line_and_its_remedy(visit, genomics):
    containers = [replace(container, sample="NA12878") for container in genomics.containers]
    panel = open_panel(visit(cs.Report(containers), 390), "collect-metrics")
    failure = panel.locator(".entries")
    for words in ("in sample NA12878", "OutOfMemoryError: Java heap space", "-Xmx"):
        assert words in failure.inner_text()
    assert top_of(failure) < top_of(panel.locator(".tiles"))


def test_back_closes_a_panel_and_closing_leaves_no_entry_in_the_history(visit, genomics):
    page = visit(genomics, 390)
    address, panel = page.url, open_panel(page, "sort")
    page.go_back()
    panel.wait_for(state="hidden")
    assert page.url == address
    assert not page.locator("main").evaluate("main => main.inert")
    page.go_forward()
    panel.get_by_role("button", name="Close").click()
    page.wait_for_function("() => history.state === null")
    page.go_back()
    assert page.url == "about:blank"


def test_the_section_links_work_in_a_notebooks_frame(browser, genomics, tmp_path):
    (tmp_path / "notebook.html").write_text(genomics._repr_html_())
    with browser.new_page() as page:
        page.goto((tmp_path / "notebook.html").as_uri())
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Timeline").click()
        assert 0 < top_of(frame.locator("#timeline h2")) < 100


def test_a_row_of_the_critical_path_opens_its_charts(visit, genomics):
    page = visit(genomics)
    assert page.locator("#path td button").count() == len(genomics.workflow.critical_path) > 1
    page.locator("#path").get_by_role("button", name="call-variants").click()
    assert "succeeded" in page.get_by_role("dialog", name="call-variants").inner_text()
