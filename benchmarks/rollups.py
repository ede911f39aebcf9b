"""Print the seconds that it takes to work out a report on containers that are already read.

It uses only what every release has, so that `scaling` can run it under the last one too:

    python rollups.py kills|sizes|workflows COUNT LOGS PRICES
"""

import sys
import time
from dataclasses import replace
from datetime import timedelta

import crunchstat_summary as cs


def like(model, number, **changes):
    shift = timedelta(seconds=changes.pop("later", 0) + number)
    times = {key: getattr(model, key) + shift for key in ("queued_at", "started_at", "finished_at")}
    names = {"uuid": f"zzzzz-dz642-{number:015}", "name": f"step_{number}", "step": "step"}
    return replace(model, **times | names | changes)


def kills(model, count):
    """Each is killed, and has a retry with more RAM in a folder of another name."""
    doubled = {"ram_requested_bytes": 2 * model.ram_requested_bytes, "later": 1000}
    killed = [like(model, n, outcome="out_of_memory", exit_code=137) for n in range(count)]
    return killed + [like(model, count + n, **doubled) for n in range(count)]


def sizes(model, count):
    return [like(model, n, ram_requested_bytes=(4096 + 8 * n) * 2**20) for n in range(count)]


def workflows(model, count):
    """Each has two runs of five steps."""
    return [
        like(model, n, workflow=f"wf{n // 10}", run=f"run{n // 5}", step=f"step{n % 5}")
        for n in range(10 * count)
    ]


def main(case, count, logs, prices):
    seed = cs.summarize(logs, instance_types=prices)
    containers = {"kills": kills, "sizes": sizes, "workflows": workflows}[case](
        seed.containers[0], int(count)
    )
    start = time.perf_counter()
    report = cs.Report(containers, seed.cluster)
    assert report.steps
    assert report.findings
    assert report.queues
    assert len(report.workflows) == (int(count) if case == "workflows" else 0)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
