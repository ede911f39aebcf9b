"""Time and requests to report on a workflow from a cluster, beside the Arvados tool."""

from __future__ import annotations

import sys
from pathlib import Path

from testdata import generator
from testdata.generator.samples import CONTAINER
from tests.support.cluster import Cluster

from . import harness
from .harness import OUR_COMMAND, Bench, Measurement, Target

STEPS = 200
QUICK_STEPS = 10
LATENCY_SECONDS = 0.02
MOST_REQUESTS = 300


def measure(tool: Path, folder: Path, root: generator.Step, runs: int) -> tuple[Measurement, int]:
    """Also gives the requests of a first run, before the SDK has cached anything."""
    command = [tool, "--job", root.uuid, "--format", "text"]
    cluster = Cluster(folder, latency=LATENCY_SECONDS)
    with cluster as env:
        blocks = harness.run(command, env, capture=True).count("\ncpu\tuser\t")
        if blocks != len(root.children) + 1:
            sys.exit(f"{tool} reported on {blocks} of {len(root.children) + 1} containers")
        requests = cluster.counts.total()
        return harness.measure(command, env, runs), requests


def main() -> None:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    steps = QUICK_STEPS if bench.quick else STEPS
    root = generator.workflow(*generator.scatter(CONTAINER.but(name="align", seconds=1800), steps))
    folder = bench.input("cluster", lambda path: generator.write_cluster(path, root))
    ours, our_requests = measure(OUR_COMMAND, folder, root, bench.runs)
    peer, peer_requests = measure(bench.peer(), folder, root, min(bench.runs, 3))
    rows = harness.comparison(
        f"{steps} steps of 30 minutes, at {LATENCY_SECONDS * 1000:.0f} ms latency",
        f"{ours}, {our_requests} requests",
        f"{peer}, {peer_requests} requests",
        harness.faster(ours, peer, 4),
        Target(
            f"at most {MOST_REQUESTS} requests",
            f"{our_requests} requests",
            our_requests <= MOST_REQUESTS,
        ),
    )
    bench.report(harness.COMPARISON_HEADERS, rows)


if __name__ == "__main__":
    main()
