"""Made-up runs for the HTML report, and a browser to open it in."""

import copy
import os
import random
import shutil
from contextlib import contextmanager
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from testdata.generator import START, GiB, Step, phases, ramp, workflow, write_collection
from testdata.generator.samples import CONTAINER

from .runs import PRICES

BUSY = CONTAINER.but(name="align", fuse_ops=(), hoststat=False, start=START)
KILLED = BUSY.but(ending="out_of_memory", ram=4 * GiB, memory=ramp(0, 2 * GiB, 3.8 * GiB))
PREEMPTED = BUSY.but(ending="preempted", preemptible=True)
# Without noise: 1 core, then 3, then 2, for 200 seconds each.
STAIRS = BUSY.but(noise=0, cpu=phases(1, 3, 2), memory=phases(GiB, 3 * GiB, 2 * GiB))

WORKBENCH = "https://workbench.zzzzz.example.com/processes/zzzzz-xvhdp-0123456789abcde"


def report_of(folder, *attempts):
    return cs.summarize(write_collection(folder / "align", *attempts), instance_types=PRICES)


def cut_out(log, start, end):
    """Remove the lines from `start` to `end` seconds into the run."""
    first, last = (f"{START + timedelta(seconds=at):%Y-%m-%dT%H:%M:%S}" for at in (start, end))
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(line for line in lines if not first <= line[: len(first)] <= last))


def pipeline(containers, steps=("trim", "align", "sort", "call", "annotate"), seed=0):
    """A runner and its scatters, one after the other, of which one container in 40 fails."""
    rng, children = random.Random(seed), []
    for index in range(containers - 1):
        shard, step = divmod(index, len(steps))
        wait = rng.uniform(20, 90) + 900 * index / containers
        attempt = BUSY.but(
            name=f"{steps[step]}_{shard + 1}" if shard else steps[step],
            start=START + timedelta(seconds=1200 * step + wait),
            wait=wait,
            seconds=round(rng.uniform(400, 900)),
            interval=30,
            vcpus=(2, 8, 4)[step % 3],
            ram=(4, 24, 8, 6)[step % 4] * GiB,
            cpu=phases(0.6, rng.uniform(1, 2 + step % 3)),
            memory=ramp(0, rng.uniform(1, 3.5) * GiB, GiB),
            ending={17: "out_of_memory", 58: "preempted"}.get(index % 80, "exit"),
        )
        children.append(Step(attempt))
    return workflow(*children, name="pipeline", interval=300, fuse_ops=(), hoststat=False)


def multiplied(report, containers, steps):
    """A larger workflow than is quick to write as logs, made of copies of a report's containers."""
    copies = []
    for index in range(containers):
        container = copy.copy(report.containers[index % len(report.containers)])
        container.step = f"haplotype-caller-{index % steps}"
        container.name, container.uuid = f"{container.step}_{index}", f"zzzzz-dz642-{index:015}"
        container.location, container.request_uuid = WORKBENCH, f"zzzzz-xvhdp-{index:015}"
        container.cost = (container.cost or 0) * (1 + index / containers)
        for key in ("queued_at", "started_at", "finished_at"):
            setattr(container, key, getattr(container, key) + timedelta(seconds=7 * index))
        copies.append(container)
    return cs.Report(copies, report.cluster)


@contextmanager
def chromium():
    """The system's own, with no way to a network."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_chromium(), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def require_chromium():
    if not find_chromium():
        refuse = pytest.fail if os.environ.get("REQUIRE_BROWSER") == "1" else pytest.skip
        refuse("no Chromium on PATH")


class Visitor:
    """Opens reports, and keeps whatever a page complained of or asked the network for."""

    def __init__(self, browser, folder):
        self._browser, self._folder, self._contexts = browser, folder, []
        self.troubles = []

    def __call__(self, report, width=1280, **options):
        path = self._folder / f"report-{len(self._contexts)}.html"
        path.write_text(report.render("html"))
        context = self._browser.new_context(
            viewport={"width": width, "height": 800}, offline=True, **options
        )
        self._contexts.append(context)
        page = context.new_page()
        page.on("console", lambda message: self.troubles.append(message.text))
        page.on("pageerror", lambda error: self.troubles.append(error.message))
        page.on("request", lambda sent: sent.url == path.as_uri() or self.troubles.append(sent.url))
        page.goto(path.as_uri())
        return page

    def close(self):
        for context in self._contexts:
            context.close()


def chart(within, title):
    return within.locator(f"figure.chart:has([aria-label='{title} over time'])")


def readout(within, title, line):
    return chart(within, title).locator(".key", has_text=line).locator("b").inner_text()


def place_on(figure, share):
    """The point that lies `share` of the way along a chart."""
    figure.scroll_into_view_if_needed()
    box = figure.locator(".plot").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def column(page, section, header):
    headers = page.locator(f"#{section} th").all_text_contents()
    cells = page.locator(f"#{section} td:nth-child({headers.index(header) + 1}):visible")
    return [text.strip() for text in cells.all_text_contents()]


def ticks(within):
    return within.locator(".ticks text").all_text_contents()


def drag(page, figure, start, end):
    page.mouse.move(*place_on(figure, start))
    page.mouse.down()
    page.mouse.move(*place_on(figure, end), steps=3)
    page.mouse.up()
