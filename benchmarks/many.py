"""Time and memory for thousands of containers on disk, beside both peers."""

from __future__ import annotations

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

from testdata.generator import write_collection
from testdata.generator.samples import CONTAINER

from . import harness
from .harness import OUR_COMMAND, Bench, Environment, Measurement

COUNTS = (500, 5000, 20_000)
QUICK_COUNTS = (10, 100, 200)
STEPS = ("trim", "align", "sort", "call", "annotate")

PEER_LOOP = """
import pathlib, sys
from crunchstat_summary.reader import StubReader
from crunchstat_summary.summarizer import Summarizer

for folder in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    with open(folder / "crunchstat.txt") as stats, open(folder / "arv-mount.txt") as mount:
        summarizer = Summarizer(StubReader([*stats, *mount]), label=folder.name)
    summarizer.run()
    print(summarizer.text_report())
"""


def write_container(folder: Path, index: int) -> None:
    shard, step = divmod(index, len(STEPS))
    name = f"{STEPS[step]}_{shard + 1}" if shard else STEPS[step]
    start = CONTAINER.start + timedelta(seconds=7 * index)
    write_collection(folder / name, CONTAINER.but(name=name, start=start))


def containers(bench: Bench, count: int) -> Path:
    def write(folder: Path) -> None:
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(write_container, folder), range(count), chunksize=50))

    return bench.input(f"{count}-containers", write)


def measure(bench: Bench, env: Environment, count: int) -> list[Measurement]:
    """This tool, the last release, and the Arvados tool."""
    folder = containers(bench, count)
    harness.note(f"Measuring {count} containers")
    commands = [[tool, folder, "--format", "json"] for tool in (OUR_COMMAND, bench.release())]
    reported = len(json.loads(harness.run(commands[0], env, capture=True))["containers"])
    if reported != count:
        sys.exit(f"The report has {reported} of {count} containers")
    peer = harness.measure_once([bench.peer("python"), "-c", PEER_LOOP, folder], env)
    return [*harness.measure_in_turns(commands, env, min(bench.runs, 3)), peer]


def main() -> None:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    few, many, most = QUICK_COUNTS if bench.quick else COUNTS
    with harness.empty_cluster() as env:
        ours_few, _, peer_few = measure(bench, env, few)
        ours, release, peer = measure(bench, env, many)
        largest = harness.measure_once([OUR_COMMAND, containers(bench, most), "--format=json"], env)
    rows = harness.comparison(f"{few:,} ten-minute containers", ours_few, peer_few)
    rows += harness.comparison(
        f"{many:,} of them",
        ours,
        peer,
        harness.faster(ours, peer, 12),
        harness.beside_release(ours.cpu_seconds, release.cpu_seconds, 1, "CPU time"),
        harness.beside_release(ours.seconds, release.seconds, 1),
        harness.within_memory(ours, 500),
        harness.scales(ours, ours_few, 11, of=f"{few:,}"),
    )
    rows += harness.comparison(
        f"{most:,} of them", largest, "not run", harness.within_memory(largest, 600)
    )
    bench.report(harness.COMPARISON_HEADERS, rows)


if __name__ == "__main__":
    main()
