"""The size of the HTML report, and the time that Chromium takes to open it."""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser

from testdata.generator import write_collection, write_workflow
from testdata.generator.samples import CONTAINER
from tests.support.pages import chromium, find_chromium, pipeline

from . import harness
from .harness import MB, OUR_COMMAND, Bench, Environment, Target

DAY = 86400
# The second frame starts once the first, with all the script's work in it, has been drawn.
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Case(NamedTuple):
    label: str
    write: Callable[[Path], object]
    most_bytes: float
    most_seconds: float | None = None
    has_peer: bool = False  # the Arvados tool has no page for a folder of logs


def container(seconds: int, label: str) -> Case:
    def write(path: Path) -> None:
        write_collection(path, CONTAINER.but(seconds=seconds, noise=0.2))

    return Case(f"One container, {label}", write, 0.3 * MB, has_peer=True)


def workflow(count: int, most_bytes: float, most_seconds: float | None = None) -> Case:
    def write(path: Path) -> None:
        write_workflow(path, pipeline(count))

    return Case(f"{count:,} containers", write, most_bytes, most_seconds)


def cases(quick: bool) -> list[Case]:
    return [
        container(600, "ten minutes"),
        container(DAY // 4, "six hours") if quick else container(7 * DAY, "a week"),
        workflow(20 if quick else 200, 1.5 * MB),
        workflow(100 if quick else 10_000, 10 * MB, most_seconds=3),
    ]


def seconds_to_open(browser: Browser, path: Path) -> float:
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(PAINTED)
        seconds = time.perf_counter() - start
        if not page.locator(".controls").count():
            sys.exit(f"{path}: the page's script didn't run")
        return seconds


def peer_bytes(bench: Bench, env: Environment, folder: Path, scratch: Path) -> int:
    log = scratch / "joined.txt"
    log.write_bytes(
        b"".join((folder / n).read_bytes() for n in ("crunchstat.txt", "arv-mount.txt"))
    )
    page = harness.run([bench.peer(), "--log-file", log, "--format", "html"], env, capture=True)
    return len(page.encode())


def in_kb(size: float) -> str:
    return f"{size / 1000:,.0f} kB"


def measure(
    bench: Bench, env: Environment, browser: Browser, scratch: Path, case: Case
) -> list[list[str]]:
    name = "page-" + "-".join(case.label.lower().replace(",", "").split())
    folder, page = bench.input(name, case.write), scratch / f"{name}.html"
    harness.note(f"Measuring: {case.label}")
    harness.run([OUR_COMMAND, folder, "-o", page], env)
    size = page.stat().st_size
    seconds = statistics.median(seconds_to_open(browser, page) for _ in range(bench.runs))
    targets = [Target(f"at most {in_kb(case.most_bytes)}", in_kb(size), size <= case.most_bytes)]
    if most := case.most_seconds:
        targets.append(Target(f"opens within {most} s", f"{seconds:.2f} s", seconds <= most))
    peer = in_kb(peer_bytes(bench, env, folder, scratch)) if case.has_peer else "-"
    ours = f"{in_kb(size)}, opens in {seconds:.2f} s"
    return harness.comparison(case.label, ours, peer, *targets)


def main() -> None:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    if not find_chromium():
        sys.exit("There is no Chromium on PATH")
    with harness.empty_cluster() as env, chromium() as browser, tempfile.TemporaryDirectory() as at:
        rows_of = partial(measure, bench, env, browser, Path(at))
        rows = [row for case in cases(bench.quick) for row in rows_of(case)]
    bench.report(harness.COMPARISON_HEADERS, rows)


if __name__ == "__main__":
    main()
