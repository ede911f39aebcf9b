"""Time and memory to read one log, beside the Arvados tool."""

from __future__ import annotations

import functools
import gzip
import json
import math
import random
import shutil
import string
from collections.abc import Callable, Iterator
from pathlib import Path

import crunchstat_summary as cs
from testdata.generator import Attempt, GiB, interleaved_lines, write_lines, write_log
from testdata.generator.profiles import Curve

from . import harness
from .harness import MB, OUR_COMMAND, Bench, Environment, Measurement, Target

WEEK = 7 * 86400
QUICK_WEEK = 4 * 3600
ODD_LINES_BYTES = 200 * MB
QUICK_ODD_LINES_BYTES = 4 * MB
BOUNDED_MB = 300

Rows = list[list[str]]


def long_run(seconds: int) -> Attempt:
    """A busy container. Every series has a peak of one interval, each at its own time."""

    def spiked(usual: float, at: float) -> Curve:
        return lambda progress: usual * (3 if 0 <= (progress - at) * seconds < 10 else 1)

    return Attempt(
        seconds=seconds,
        vcpus=16,
        ram=48 * GiB,
        cpu=spiked(4, at=0.11),
        memory=spiked(9 * GiB, at=0.23),
        page_cache=2 * GiB,
        disk=spiked(20 * GiB, at=0.31),
        disk_read=spiked(8e6, at=0.43),
        disk_write=spiked(5e6, at=0.53),
        network_rx=spiked(2e5, at=0.61),
        network_tx=spiked(4e4, at=0.71),
        keep_read=spiked(2e7, at=0.83),
        keep_write=spiked(3e6, at=0.97),
        keep_thrash=1.2,
        noise=0.2,
    )


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 12)))


def prose(rng: random.Random) -> str:
    return " ".join(_word(rng) for _ in range(rng.randint(6, 14)))


def new_category(rng: random.Random) -> str:
    change = f"{rng.randrange(10**4)} in {rng.randrange(10**4)} out"
    totals = f"{rng.randrange(10**9)} in {rng.randrange(10**9)} out"
    return f"{_word(rng)}:{_word(rng)} {totals} -- interval 10.0000 seconds {change}"


def new_fields(rng: random.Random) -> str:
    return f"procmem {rng.randrange(10**9)} {_word(rng)} {rng.randrange(10**9)} {_word(rng)}"


def odd_lines(message: Callable[[random.Random], str], size: int) -> Iterator[str]:
    """Ten minutes of real samples, spread among `size` bytes of lines that all differ in shape."""
    rng = random.Random(0)
    samples = list(interleaved_lines(long_run(600).but(mount=False)))
    written = 0
    for number, sample in enumerate(samples, 1):
        yield sample
        while written < size * number / len(samples):
            line = f"{sample.partition(' ')[0]} {message(rng)}\n"
            written += len(line)
            yield line


def true_peaks(log: Path) -> dict[str, float]:
    """Each series' peak, from a plain reading of the log that shares no code with the package."""
    peaks: dict[str, float] = {}
    with log.open() as lines:
        for line in lines:
            if " fuseop" not in line:
                for column, value in _series_values(line).items():
                    peaks[column] = max(value, peaks.get(column, value))
    return peaks


def _series_values(line: str) -> dict[str, float]:
    sample, _, interval = line.replace(" crunchstat:", "").partition(" -- interval ")
    _, category, *words = sample.split()
    if category == "mem":
        return {"memory_bytes": float(words[words.index("rss") - 1])}
    if category == "statfs":
        return {"disk_used_bytes": float(words[words.index("used") - 1])}
    if not interval:
        return {}
    seconds, _, *words = interval.split()
    rates = {n: float(v) / float(seconds) for v, n in zip(words[::2], words[1::2], strict=True)}
    if category == "cpu":
        return {"cpu_cores": sum(rates.values())}
    series = {"net:eth0": "network", "net:keep0": "keep", "blkio:259:0": "disk"}.get(category)
    return {f"{series}_{name}_bytes_per_second": r for name, r in rates.items()} if series else {}


class Cases:
    def __init__(self, bench: Bench, env: Environment) -> None:
        self.bench, self.env = bench, env
        self.week_seconds = QUICK_WEEK if bench.quick else WEEK

    def week(self) -> Rows:
        log, (ours, release) = self._week_log(), self._week
        peer = self._slow_peer(log)
        targets = harness.faster(ours, peer, 15), harness.within_memory(ours, 150)
        no_slower = harness.beside_release(ours.seconds, release.seconds, 1)
        return harness.comparison(_label("A week", log), ours, peer, *targets, no_slower)

    def ten_minutes(self) -> Rows:
        log, bench = self._log("ten-minutes.txt", 600), self.bench
        commands = [
            [tool, "--log-file", log] for tool in (OUR_COMMAND, bench.peer(), bench.release())
        ]
        commands += [[OUR_COMMAND, log, "--format", format] for format in ("table", "json")]
        ours, peer, release, table, saved = harness.measure_in_turns(
            commands, self.env, 8 * bench.runs
        )
        return harness.comparison(
            _label("Ten minutes", log),
            ours,
            peer,
            harness.faster(ours, peer, 2),
            harness.beside_release(ours.seconds, release.seconds, 1),
            harness.scales(saved, table, 1, of="its table, as JSON"),
        )

    def ten_weeks(self) -> Rows:
        log = self._log("ten-weeks.txt", 10 * self.week_seconds)
        ours = self._ours(log)
        return harness.comparison(
            _label("Ten weeks", log),
            ours,
            "not run",
            harness.scales(ours, self._week[0], 11, of="a week"),
            harness.within_memory(ours, BOUNDED_MB),
            self._peaks_kept(log),
        )

    def gzipped(self) -> Rows:
        def compress(path: Path) -> None:
            with self._week_log().open("rb") as plain, gzip.open(path, "wb", 6) as packed:
                shutil.copyfileobj(plain, packed)

        return self._never_slower("A week, gzipped", self.bench.input("week.txt.gz", compress))

    def prose(self) -> Rows:
        return self._never_slower("Prose", self._odd_log("prose.txt", prose))

    def new_categories(self) -> Rows:
        log = self._odd_log("new-categories.txt", new_category)
        return self._never_slower("A new category on each line", log)

    def new_fields(self) -> Rows:
        log = self._odd_log("new-fields.txt", new_fields)
        return self._never_slower("New fields on each line", log)

    def _log(self, name: str, seconds: int) -> Path:
        return self.bench.input(name, lambda path: write_log(path, long_run(seconds)))

    def _week_log(self) -> Path:
        return self._log("week.txt", self.week_seconds)

    def _odd_log(self, name: str, message: Callable[[random.Random], str]) -> Path:
        size = QUICK_ODD_LINES_BYTES if self.bench.quick else ODD_LINES_BYTES
        return self.bench.input(name, lambda path: write_lines(path, odd_lines(message, size)))

    @functools.cached_property
    def _week(self) -> list[Measurement]:
        """This tool, and the last release."""
        tools = (OUR_COMMAND, self.bench.release())
        commands = [[tool, "--log-file", self._week_log()] for tool in tools]
        return harness.measure_in_turns(commands, self.env, self.bench.runs)

    def _ours(self, log: Path) -> Measurement:
        command = [OUR_COMMAND, "--log-file", log, "--format", "text"]
        return harness.measure(command, self.env, self.bench.runs)

    def _slow_peer(self, log: Path) -> Measurement:
        return harness.measure_once([self.bench.peer(), "--log-file", log], self.env)

    def _never_slower(self, label: str, log: Path) -> Rows:
        ours, peer = self._ours(log), self._slow_peer(log)
        targets = harness.faster(ours, peer, 1), harness.within_memory(ours, BOUNDED_MB)
        return harness.comparison(_label(label, log), ours, peer, *targets)

    def _peaks_kept(self, log: Path) -> Target:
        def write(path: Path) -> None:
            path.write_text(json.dumps(true_peaks(log)))

        peaks = json.loads(self.bench.input(f"{log.stem}-peaks.json", write).read_text())
        found = cs.summarize(log).containers[0].series().max()
        lost = [
            column
            for column, peak in peaks.items()
            if not math.isclose(found.get(column, math.nan), peak, rel_tol=1e-6)
        ]
        result = f"lost: {', '.join(lost)}" if lost else f"all {len(peaks)} kept"
        return Target("no peak lost from any series", result, not lost)


CASES = {
    "week": Cases.week,
    "ten-minutes": Cases.ten_minutes,
    "ten-weeks": Cases.ten_weeks,
    "gzipped": Cases.gzipped,
    "prose": Cases.prose,
    "new-categories": Cases.new_categories,
    "new-fields": Cases.new_fields,
}


def _label(name: str, log: Path) -> str:
    return f"{name} ({log.stat().st_size / MB:,.1f} MB)"


def main() -> None:
    options = harness.parse_with_cases(__doc__, CASES)
    bench, rows = Bench(options), []
    with harness.empty_cluster() as env:
        cases = Cases(bench, env)
        for name in options.cases:
            harness.note(f"Measuring {name}")
            rows += CASES[name](cases)
    bench.report(harness.COMPARISON_HEADERS, rows)


if __name__ == "__main__":
    main()
