"""How time and memory grow with the size of the input, and how soon too much is refused."""

from __future__ import annotations

import gzip
import json
import os
import statistics
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

from testdata.generator import Attempt, GiB, InstanceType, MiB, write_cluster, write_collection
from testdata.generator.launch import write_launch
from testdata.generator.nextflow import rna_pipeline, trace_text
from tests.support.cluster import Cluster
from tests.support.cohorts import Cohort
from tests.support.runs import CONTAINER, PRICES

from . import harness
from .harness import MB, OUR_COMMAND, Bench, Target

Rows = list[list[str]]
ROLLUPS = Path(__file__).with_name("rollups.py")
OPENED = Path(__file__).with_name("opened.py")
REFUSAL_SECONDS, REFUSAL_CAP_KIB = 5, 10**9 // 1024


def _sized(bench: Bench, count: int) -> int:
    return max(count // 100, 4) if bench.quick else count


def stderr(bench: Bench) -> Rows:
    def failed(size: int) -> Path:
        def write(folder: Path) -> None:
            write_collection(folder, Attempt(exit_code=1))
            with (folder / "stderr.txt").open("w") as file:
                chatter = "2026-03-02T08:09:00.000000000Z INFO 1,000,000 more reads done\n" * 1000
                file.writelines([chatter] * (size // len(chatter)) + ["MemoryError\n"])

        return bench.input(f"stderr-{size}", write)

    commands = [[OUR_COMMAND, failed(size)] for size in (_sized(bench, 1000 * MB), 0)]
    if "failed to allocate" not in harness.run(commands[0], os.environ, capture=True):
        sys.exit("The cause was not found")
    large, small = harness.measure_in_turns(commands, os.environ, 4 * bench.runs)
    seconds, size = large.seconds - small.seconds, (large.peak_bytes - small.peak_bytes) / MB
    return harness.comparison(
        "A failure with 1 GB of stderr",
        large,
        f"{small}, with one line",
        Target("under 0.5 s more", f"{seconds:.2f} s", seconds < 0.5),
        Target("under 20 MB more", f"{size:.0f} MB", size < 20),
    )


def lineage(bench: Bench) -> Rows:
    def measure(containers: int) -> harness.Measurement:
        run = Cohort(containers // 4).run()
        folder = bench.input(f"lineage-{containers}", lambda path: write_cluster(path, run))
        with Cluster(folder) as env:  # the gate fails the run unless samples are told apart
            return harness.measure_once([OUR_COMMAND, run.uuid, "--fail-on=cost_per_sample>9"], env)

    small, large = (measure(_sized(bench, count)) for count in (2000, 20_000))
    target = harness.scales(large, small, 11, of="2,000")
    return harness.comparison(
        "20,000 containers with lineage", large, f"{small}, for 2,000", target
    )


def _trace(bench: Bench, tasks: int, has_own_requests: bool = False) -> Path:
    def write(path: Path) -> None:
        ran = list(rna_pipeline(_sized(bench, tasks) // 4))
        if has_own_requests:
            ran = [task | {"memory": task["memory"] + n * MiB} for n, task in enumerate(ran)]
        # Only a raw trace tells requests apart by the MiB.
        path.write_text(trace_text(ran, raw=has_own_requests))

    return bench.input(f"trace-{tasks}{'-own-requests' if has_own_requests else ''}.txt", write)


def tasks(bench: Bench) -> Rows:
    alike = _trace(bench, 100_000)
    commands = [[tool, alike, "--format", "table"] for tool in (OUR_COMMAND, bench.release())]
    commands += [
        [OUR_COMMAND, _trace(bench, count, has_own_requests=True), "--format", "table"]
        for count in (100_000, 10_000)
    ]
    ours, release, many, few = harness.measure_in_turns(commands, os.environ, min(bench.runs, 3))
    return [
        *harness.comparison(
            "100,000 Nextflow tasks",
            ours,
            f"{release}, last release",
            harness.beside_release(ours.cpu_seconds, release.cpu_seconds, 0.4, "CPU time"),
            harness.beside_release(ours.peak_bytes, release.peak_bytes, 0.6, "memory"),
        ),
        *harness.comparison(
            "Each with a request of its own",
            many,
            f"{few}, for 10,000",
            harness.scales(many, few, 11, of="10,000"),
            harness.scales(many, ours, 2, of="one request for each process"),
        ),
    ]


def page(bench: Bench) -> Rows:
    commands = [[OUR_COMMAND, _trace(bench, n), "--format", "html"] for n in (100_000, 10_000)]
    large, small = harness.measure_in_turns(commands, os.environ, min(bench.runs, 3))
    targets = harness.scales(large, small, 11, of="10,000"), harness.within_memory(large, 1000)
    return harness.comparison("A page of 100,000 tasks", large, f"{small}, for 10,000", *targets)


def launch_folder(bench: Bench) -> Rows:
    def folder(tasks: int, has_trace: bool = False) -> Path:
        def write(path: Path) -> None:
            # Without its one retry, the run is healthy.
            ran = [task for task in rna_pipeline(tasks // 4) if task["status"] != "FAILED"]
            write_launch(path, ran)
            if has_trace:
                (path / "trace.txt").write_text(trace_text(ran))

        return bench.input(f"launch-{tasks}{'-traced' if has_trace else ''}", write)

    def opened(path: Path) -> int:
        return int(harness.run([sys.executable, OPENED, path], os.environ, capture=True))

    many, few = _sized(bench, 10_000), _sized(bench, 1000)
    commands = [[OUR_COMMAND, folder(tasks)] for tasks in (many, few)]
    large, small = harness.measure_in_turns(commands, os.environ, min(bench.runs, 3))
    without_trace, with_trace = opened(folder(few)), opened(folder(few, has_trace=True))
    if not without_trace:
        sys.exit("No task folder was seen to be opened, even without a trace")
    return [
        *harness.comparison(
            "A launch folder with 10,000 task folders",
            large,
            f"{small}, for 1,000",
            harness.scales(large, small, 11, of="1,000"),
        ),
        *harness.comparison(
            "1,000 healthy tasks with a full trace",
            f"{with_trace} task folders opened",
            f"{without_trace:,} without the trace",
            Target("opens no task folder", str(with_trace), with_trace == 0),
        ),
    ]


def _rolled_up(bench: Bench, case: str, count: int, prices: Path = PRICES) -> float:
    command = [sys.executable, ROLLUPS, case, str(_sized(bench, count)), CONTAINER, prices]
    runs = range(min(bench.runs, 3))
    return statistics.median(float(harness.run(command, os.environ, capture=True)) for _ in runs)


def _rolled_up_by_release(bench: Bench, case: str, count: int, prices: Path = PRICES) -> float:
    command = [bench.release("python"), ROLLUPS, case, str(_sized(bench, count)), CONTAINER, prices]
    return float(harness.run(command, os.environ, capture=True))


def _in_memory(label: str, ours: float, release: float, target: Target) -> Rows:
    return harness.comparison(label, f"{ours:.2f} s", f"{release:.2f} s, last release", target)


def kills(bench: Bench) -> Rows:
    large, small = (_rolled_up(bench, "kills", count) for count in (6000, 600))
    target = Target(
        "at most 11 times the time of 600", f"{large / small:.1f} times", large <= 11 * small
    )
    release = _rolled_up_by_release(bench, "kills", 6000)
    return _in_memory("6,000 kills and their retries", large, release, target)


def instance_types(bench: Bench) -> Rows:
    def price_list(count: int) -> Path:
        def write(path: Path) -> None:
            shapes = ((2 ** (1 + n % 6), 2 ** (1 + n // 6 % 3), n) for n in range(count))
            kinds = (
                InstanceType(
                    f"t{n}", cores, cores * gib * GiB, cores * (0.04 + gib / 300 + n / 1e5)
                )
                for cores, gib, n in shapes
            )
            path.write_text(json.dumps({kind.name: kind.entry() for kind in kinds}))

        return bench.input(f"{count}-types.json", write)

    many, few = (_rolled_up(bench, "sizes", 2000, price_list(count)) for count in (600, 60))
    target = Target("at most twice the time with 60", f"{many / few:.1f} times", many <= 2 * few)
    release = _rolled_up_by_release(bench, "sizes", 2000, price_list(600))
    return _in_memory("2,000 sizes and 600 instance types", many, release, target)


def history(bench: Bench) -> Rows:
    ours, release = (
        measure(bench, "workflows", 500) for measure in (_rolled_up, _rolled_up_by_release)
    )
    target = harness.beside_release(ours, release, 1)
    return _in_memory("A history of 500 workflows", ours, release, target)


def _vast_report(path: Path) -> None:
    path.write_text('{"format_version": 1,' + " " * 9000)
    os.truncate(path, 2200 * MiB)


def _vast_record(path: Path) -> None:
    write_collection(path, Attempt())
    (path / "container.json").write_bytes(b"[" + b"[]," * (20 * MiB) + b"[]]")


def _countless_members(path: Path) -> None:
    with gzip.open(path, "wb", 1) as file:
        file.writelines(tarfile.TarInfo(f"{n}.bam").tobuf() for n in range(600_000))


def _bomb(path: Path) -> None:
    path.write_bytes(gzip.compress(bytes(64 * MiB)) * 200)


def _countless_folders(path: Path) -> None:
    for number in range(110_000):
        (path / str(number // 300) / str(number)).mkdir(parents=True)


def refusals(bench: Bench) -> Rows:
    inputs: dict[str, Callable[[Path], None]] = {
        "A saved report of 2.2 GiB": _vast_report,
        "A container.json of 60 MiB": _vast_record,
        "A tar of 600,000 other files": _countless_members,
        "13 GB of zeros, gzipped": _bomb,
        "110,000 empty folders": _countless_folders,
    }
    rows = []
    for label, write in inputs.items():
        capped = f'ulimit -v {REFUSAL_CAP_KIB}; "$@" 2>&1 | grep -q "^crunchstat-summary: "'
        path = bench.input(write.__name__.strip("_"), write)
        ours = harness.measure(["sh", "-c", capped, "sh", OUR_COMMAND, path], os.environ, 1)
        text = f"refused within {REFUSAL_SECONDS} s, under a cap of 1 GB"
        target = Target(text, f"{ours.seconds:.1f} s", ours.seconds <= REFUSAL_SECONDS)
        rows += harness.comparison(label, ours, "-", target)
    return rows


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (
        stderr,
        lineage,
        tasks,
        page,
        launch_folder,
        kills,
        instance_types,
        history,
        refusals,
    )
}


def main() -> None:
    options = harness.parse_with_cases(__doc__, CASES)
    bench, rows = Bench(options), []
    for name in options.cases:
        harness.note(f"Measuring {name}")
        rows += CASES[name](bench)
    bench.report(harness.PLAIN_HEADERS, rows)


if __name__ == "__main__":
    main()
