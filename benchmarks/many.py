"""Time and memory for thousands of containers on disk, beside the Arvados tool in a loop."""

from __future__ import annotations

import json
import sys
from datetime import timedelta
from pathlib import Path

from testdata.generator import write_collection
from testdata.generator.samples import CONTAINER

from . import harness
from .harness import OUR_COMMAND, Bench, Environment, Measurement

COUNTS = (500, 5000)
QUICK_COUNTS = (10, 100)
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


def write_containers(folder: Path, count: int) -> None:
    for index in range(count):
        shard, step = divmod(index, len(STEPS))
        name = f"{STEPS[step]}_{shard + 1}" if shard else STEPS[step]
        start = CONTAINER.start + timedelta(seconds=7 * index)
        write_collection(folder / name, CONTAINER.but(name=name, start=start))


def measure(bench: Bench, env: Environment, count: int) -> tuple[Measurement, Measurement]:
    folder = bench.input(f"{count}-containers", lambda path: write_containers(path, count))
    harness.note(f"Measuring {count} containers")
    command = [OUR_COMMAND, folder, "--format", "json"]
    reported = len(json.loads(harness.run(command, env, capture=True))["containers"])
    if reported != count:
        sys.exit(f"The report has {reported} of {count} containers")
    ours = harness.measure(command, env, min(bench.runs, 3))
    return ours, harness.measure_once([bench.peer("python"), "-c", PEER_LOOP, folder], env)


def main() -> None:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    few, many = QUICK_COUNTS if bench.quick else COUNTS
    with harness.empty_cluster() as env:
        ours_few, peer_few = measure(bench, env, few)
        ours, peer = measure(bench, env, many)
    rows = harness.comparison(f"{few:,} ten-minute containers", ours_few, peer_few)
    rows += harness.comparison(
        f"{many:,} ten-minute containers",
        ours,
        peer,
        harness.faster(ours, peer, 5),
        harness.within_memory(ours, 500),
        harness.scales(ours, ours_few, 11, of=f"{few:,}"),
    )
    bench.report(harness.COMPARISON_HEADERS, rows)


if __name__ == "__main__":
    main()
