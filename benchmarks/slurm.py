"""Slurm: a group's month at two sizes, and one job on a real Slurm beside reportseff."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from testdata.generator import slurm
from tests.support.slurm import LOCAL_SLURM, why_no_cluster

from . import harness
from .harness import OUR_COMMAND, Bench, Target

PEER_REQUIREMENT = "reportseff==2.10.3"
IN_CLUSTER = "--in-cluster"


def month(bench: Bench, options: argparse.Namespace) -> list[list[str]]:
    """Both sizes have the same users and steps, and about one job in thirty doesn't succeed."""
    sizes = (2000, 200) if bench.quick else (200_000, 20_000)
    commands = [
        [OUR_COMMAND, _month_of(bench, jobs), "--format", "table", "--rates", "cpu=0.03,ram=0.004"]
        for jobs in sizes
    ]
    large, small = harness.measure_in_turns(commands, os.environ, min(bench.runs, 3))
    return harness.comparison(
        f"{sizes[0]:,} jobs",
        large,
        small,
        harness.scales(large, small, 11, f"{sizes[1]:,} jobs"),
        harness.within_memory(large, 1000),
    )


def _month_of(bench: Bench, jobs: int) -> Path:
    return bench.input(f"sacct-{jobs}.txt", lambda path: slurm.write_dump(path, slurm.month(jobs)))


def one_job(bench: Bench, options: argparse.Namespace) -> list[list[str]]:
    """Both tools ask the same private Slurm, so this module runs again inside that."""
    if reason := why_no_cluster():
        harness.note(f"One job is not measured: {reason}")
        return []
    venv = options.cache.resolve() / "reportseff"
    if not (venv / "bin" / "reportseff").exists():
        harness.note(f"Installing {PEER_REQUIREMENT} in {venv}")
        harness.run([sys.executable, "-m", "venv", venv], os.environ)
        harness.run([venv / "bin" / "python", "-m", "pip", "install", PEER_REQUIREMENT], os.environ)
    inner = [sys.executable, "-m", "benchmarks.slurm", IN_CLUSTER, venv / "bin" / "reportseff"]
    printed = subprocess.check_output(["bash", LOCAL_SLURM, *inner, str(3 * bench.runs)], text=True)
    ours, peer = map(float, printed.split())
    target = Target("at most twice reportseff's time", f"{ours / peer:.2f} times", ours <= 2 * peer)
    return harness.comparison("One job", f"{ours:.2f} s", f"{peer:.2f} s", target)


def _time_both(reportseff: str, runs: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        submit = ["sbatch", "--parsable", "--wait", "-c4", "--mem=4G", "--wrap", "sleep 25"]
        job = subprocess.check_output(submit, text=True, cwd=folder).strip()
        time.sleep(3)  # for its record to reach the database
        commands = [[OUR_COMMAND, f"slurm:{job}"], [reportseff, job]]
        print(*(each.seconds for each in harness.measure_in_turns(commands, os.environ, int(runs))))


CASES = {"month": month, "one-job": one_job}


def main() -> None:
    options = harness.parse_with_cases(__doc__, CASES)
    bench = Bench(options)
    rows = [row for case in options.cases for row in CASES[case](bench, options)]
    bench.report(harness.PLAIN_HEADERS, rows)


if __name__ == "__main__":
    if sys.argv[1:2] == [IN_CLUSTER]:
        _time_both(*sys.argv[2:])
    else:
        main()
