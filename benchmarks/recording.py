"""What `crunchstat-record` measures of real programs, beside GNU `time`, and what it costs."""

from __future__ import annotations

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import crunchstat_summary as cs

from . import harness
from .harness import MB, OUR_COMMAND, Bench, Target

RECORD = OUR_COMMAND.with_name("crunchstat-record")
PROCESSES, WATCHED_SECONDS = 20, 30
# Each is a script for `sh`, with a file of random lines as $1, and whether it is one process.
PROGRAMS = {
    "xz": ('exec xz -2 -T1 -c "$1"', True),
    "sort": ('exec sort -R -S 1G "$1"', True),
    "python": (f"exec {sys.executable} -c 'sorted(open(0).read().split() * 4)' < \"$1\"", True),
    "300 short pipelines": ('for n in $(seq 300); do head -c 300k "$1" | gzip; done', False),
}


def write_lines(path: Path, count: int) -> None:
    rng = random.Random(0)
    path.write_text("".join(f"{rng.randbytes(12).hex()}\n" for _ in range(count)))


def accuracy(gnu_time: str, lines: Path, name: str) -> list[list[str]]:
    """GNU time runs inside the recording, so that both measure one and the same run."""
    script, is_one_process = PROGRAMS[name]
    with tempfile.TemporaryDirectory() as folder:
        timed = [
            gnu_time,
            "-f",
            "%U %S %M",
            "-o",
            f"{folder}/time",
            "sh",
            "-c",
            script,
            "sh",
            lines,
        ]
        harness.run([RECORD, "-d", f"{folder}/logs", "--", *timed], os.environ)
        user, system, kibibytes = map(float, Path(folder, "time").read_text().split())
        (ours,) = cs.summarize(f"{folder}/logs").containers
    cpu, peak = (
        ours.cpu_seconds / (user + system) - 1,
        ours.memory_peak_bytes / kibibytes / 1024 - 1,
    )
    targets = [Target("CPU time within 3%", f"{cpu:+.1%}", abs(cpu) <= 0.03)]
    targets += [Target("peak within 5%", f"{peak:+.1%}", abs(peak) <= 0.05)] * is_one_process
    return harness.comparison(
        name,
        f"{ours.cpu_seconds:.2f} s, {ours.memory_peak_bytes / MB:.0f} MB",
        f"{user + system:.2f} s, {kibibytes * 1024 / MB:.0f} MB",
        *targets,
    )


def overhead(seconds: int) -> list[list[str]]:
    """The recorder's own CPU time while it watches processes that hold 50 MB each."""
    idler = f"import time; held = bytes(1) * {50 * MB} + b'x'; time.sleep({seconds + 6})"
    script = f'for n in $(seq {PROCESSES}); do "$@" & done; wait'
    command = [RECORD, "--", "sh", "-c", script, "sh", sys.executable, "-c", idler]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
        time.sleep(3)
        before = sum(psutil.Process(recorder.pid).cpu_times()[:2])
        time.sleep(seconds)
        share = (sum(psutil.Process(recorder.pid).cpu_times()[:2]) - before) / seconds
    target = Target("under 2% of a core", f"{share:.1%}", share < 0.02)
    return harness.comparison(f"A tree of {PROCESSES} processes", "-", "-", target)


def main() -> None:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    if not (gnu_time := shutil.which("time")):
        sys.exit("There is no GNU time on PATH")
    lines = bench.input("lines.txt", lambda at: write_lines(at, 50_000 if bench.quick else 10**6))
    rows = [row for name in PROGRAMS for row in accuracy(gnu_time, lines, name)]
    rows += overhead(3 if bench.quick else WATCHED_SECONDS)
    harness.print_table(("Program", "Recorded", "GNU time", "Target", "Result", "Met"), rows)


if __name__ == "__main__":
    main()
