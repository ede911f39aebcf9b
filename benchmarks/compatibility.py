"""Compare our text report with the Arvados tool's. Exits 1 on any unlisted difference."""

from __future__ import annotations

import collections
import random
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from testdata import generator
from testdata.generator import Attempt, GiB, MiB, Step, phases, ramp
from testdata.generator.clock import timestamp
from testdata.generator.stat_lines import cpu_times
from tests.support.cluster import Cluster

from . import harness
from .corrections import CORRECTIONS, DAY, PROSE, Subject
from .harness import OUR_COMMAND, Bench, Environment

COUNTS = {"files": 80, "requests": 20, "steps": 40}
QUICK_COUNTS = {"files": 6, "requests": 2, "steps": 6}
AWKWARD_SECONDS = (60, 3600, 3660, DAY, DAY + 3600, 2 * DAY + 4200)


def ordinary_attempt(seed: int) -> Attempt:
    rng = random.Random(seed)
    vcpus, ram = rng.choice([1, 2, 4, 8, 16]), rng.choice([1, 2, 6, 12, 30]) * GiB

    def levels(most: float) -> list[float]:
        return [rng.uniform(0, most) for _ in range(rng.randint(1, 5))]

    def traffic(most: float) -> generator.profiles.Profile:
        return phases(*levels(most)) if rng.random() < 0.7 else 0

    awkward = rng.random() < 0.2
    seconds = rng.choice(AWKWARD_SECONDS) if awkward else rng.randint(10, 5000)
    interval = 300 if seconds >= DAY else 10
    return Attempt(
        name=f"step{seed}",
        seed=seed,
        seconds=seconds,
        interval=interval,
        setup=interval if awkward else rng.randint(3, 90),
        upload=0 if awkward else rng.randint(0, 40),
        start=generator.START.replace(minute=rng.randrange(60), microsecond=500_000),
        noise=rng.choice([0, 0.05, 0.3]),
        vcpus=vcpus,
        ram=ram,
        keep_cache_ram=rng.choice([0, 0, 256 * MiB]),
        preemptible=rng.random() < 0.3,
        instance=rng.choice(["cheapest", "cheapest", None]),
        cgroup=rng.choice([1, 2]),
        interface=rng.choice(["eth0", "eth0", "eth0", "ens5", None]),
        cpu=phases(*levels(vcpus)),
        memory=ramp(*levels(0.7 * ram)),
        memory_peak=rng.choice([0, 0, ram * 15 // 16]),
        page_cache=ramp(*levels(0.2 * ram)),
        swap=rng.choice([0, 0, 0, 64 * MiB]),
        major_faults=traffic(3),
        disk=ramp(*levels(40 * GiB)),
        disk_read=traffic(5e7),
        disk_write=traffic(5e7),
        network_rx=traffic(1e7),
        network_tx=traffic(1e6),
        keep_read=traffic(8e7),
        keep_write=traffic(1e7),
        keep_thrash=rng.choice([1, 1.3, 9]),
        exit_code=rng.choice([0, 0, 0, 1]),
    )


def file_subjects(count: int) -> Iterator[Subject]:
    yield from (Subject(ordinary_attempt(seed)) for seed in range(count))
    plain = Attempt(seconds=300, keep_read=1e6, network_rx=1e5, major_faults=1)
    yield Subject(plain, restarted=True)
    yield Subject(plain, tiny_interval=True)
    yield Subject(plain, prose=True)


def log_lines(subject: Subject) -> Iterator[str]:
    yield from generator.interleaved_lines(subject.attempt)
    last = subject.readings[-1]
    stamp = timestamp(last.instant + 2_000_000)
    if subject.restarted:
        yield from generator.interleaved_lines(subject.attempt.retry())
    if subject.tiny_interval:
        total, change = cpu_times(last.user_ticks + 100, last.system_ticks), cpu_times(100, 0)
        yield f"{stamp} cpu {total} 2.00 cpus -- interval 0.0020 seconds {change}\n"
    if subject.prose:
        yield f"{stamp} {PROSE}\n"


def keyed_lines(block: str) -> list[tuple[str, str]]:
    """A block's lines as (what the line is about, its value), less the advice: that is our own."""
    keyed = []
    for line in block.split("\n"):
        if match := re.fullmatch(r"# ([^:]+): (.*)", line):
            keyed.append((match[1], match[2]))
        elif match := re.fullmatch(r"(\S+)\t(\S+)\t(.*)", line):
            keyed.append((f"{match[1]} {match[2]}", match[3]))
        elif not line.startswith("#!! "):
            keyed.append((line, ""))
    return keyed


class Comparison:
    def __init__(self, bench: Bench, env: Environment) -> None:
        self._peer, self._env = bench.peer(), env
        self.blocks = self.identical_lines = 0
        self.corrected: collections.Counter[str] = collections.Counter()
        self.faults: list[str] = []

    def compare(self, arguments: Sequence[str | Path], subjects: Sequence[Subject]) -> None:
        named = {subject.attempt.name: subject for subject in subjects}
        first = subjects[0].attempt.name
        ours, theirs = (self._blocks(tool, arguments, first) for tool in (OUR_COMMAND, self._peer))
        if list(ours) != list(theirs) or set(ours) != set(named):
            fault = f"the blocks are {list(ours)}, in the Arvados tool {list(theirs)}"
            self.faults.append(f"{arguments[0]} {first}: {fault}")
        for name, subject in named.items():
            if name in ours and name in theirs:
                self.blocks += 1
                faults = self._faults(subject, keyed_lines(ours[name]), keyed_lines(theirs[name]))
                self.faults += [f"{arguments[0]} {name}: {fault}" for fault in faults]

    def _blocks(self, tool: Path, arguments: Sequence[str | Path], lone: str) -> dict[str, str]:
        """A report's blocks by name. A block without a heading is named `lone`."""
        report = harness.run([tool, *arguments, "--format", "text"], self._env, capture=True)
        blocks = {}
        for block in re.split(r"(?<=\n)(?=### )", report):
            heading = re.match(r"### Summary for (\S+)", block)
            blocks[heading[1] if heading else lone] = block
        return blocks

    def _faults(
        self, subject: Subject, our_lines: list[tuple[str, str]], their_lines: list[tuple[str, str]]
    ) -> Iterator[str]:
        ours, theirs = dict(our_lines), dict(their_lines)
        if [k for k, _ in our_lines if k in theirs] != [k for k, _ in their_lines if k in ours]:
            yield "the lines differ in order or number"
        differing = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
        self.identical_lines += len(ours | theirs) - len(differing)
        allowed = [correction for correction in CORRECTIONS if correction.applies(subject)]
        for correction in allowed:
            self.corrected[correction.name] += any(map(correction.covers, differing))
            for key, right in correction.right(subject).items():
                if ours.get(key) != right:
                    yield f"{key!r} is {ours.get(key)!r}, but should be {right!r}"
        for key in differing:
            if not any(correction.covers(key) for correction in allowed):
                yield f"{key!r} is {ours.get(key)!r}, in the Arvados tool {theirs.get(key)!r}"


def cluster_roots(requests: int, steps: int) -> list[Step]:
    """Lone requests, and a workflow with another nested in it."""
    attempts = [ordinary_attempt(1000 + number) for number in range(requests + steps)]
    lone, tree = attempts[:requests], attempts[requests:]
    runner = {"interval": 60, "fuse_ops": ()}
    nested = generator.workflow(*tree[::2], name="nested", **runner)
    return [*map(Step, lone), generator.workflow(*tree[1::2], nested, **runner)]


def main() -> int:
    bench = Bench(harness.argument_parser(__doc__).parse_args())
    counts = QUICK_COUNTS if bench.quick else COUNTS
    roots = cluster_roots(counts["requests"], counts["steps"])
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(generator.write_cluster(folder, *roots)) as env,
    ):
        comparison = Comparison(bench, env)
        for subject in file_subjects(counts["files"]):
            log = generator.write_lines(Path(folder, "log.txt"), log_lines(subject))
            comparison.compare(["--log-file", log], [subject])
        for root in roots:
            subjects = [Subject(step.last, from_cluster=True) for step in root.walk()]
            comparison.compare(["--job", root.uuid], subjects)
    rows = [(each.name, comparison.corrected[each.name]) for each in CORRECTIONS]
    harness.print_table(["Correction", "Containers where it shows"], rows)
    print(
        f"{comparison.blocks} containers, {comparison.identical_lines:,} identical lines, "
        f"{len(comparison.faults)} other differences. Advice lines are not compared."
    )
    for fault in comparison.faults:
        print(f"- {fault}")
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
