"""What the benchmarks share: the peers, cached inputs, measuring, and the table."""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import inspect
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from tabulate import tabulate

from testdata import generator
from tests.support.cluster import Cluster

PEER_REQUIREMENT = "crunchstat-summary==3.2.1"
LAST_RELEASE = "ef01311"
OUR_COMMAND = Path(sysconfig.get_path("scripts"), "crunchstat-summary")
MB = 10**6
FINE_SAMPLING_SECONDS = 0.01
COARSE_SAMPLING_SECONDS = 0.25

Command = Sequence[str | Path]
Environment = Mapping[str, str]


def argument_parser(description: str) -> argparse.ArgumentParser:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="small inputs, for a smoke run")
    parser.add_argument(
        "--peer",
        type=Path,
        metavar="VENV",
        help=f"an environment with {PEER_REQUIREMENT} (default: make one in the cache)",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=cache / "crunchstat-summary-benchmarks",
        metavar="FOLDER",
        help="where generated inputs are kept (default: %(default)s)",
    )
    return parser


def parse_with_cases(description: str, cases: Iterable[str]) -> argparse.Namespace:
    """The usual options, and the `cases` to run: those that are named, or else all."""
    parser = argument_parser(description)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(cases)}")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in cases]:
        parser.error(f"no such case: {', '.join(unknown)}")
    options.cases = options.cases or list(cases)
    return options


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Bench:
    """The peers and the inputs, each made when it is first needed."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.quick: bool = options.quick
        self.runs = 1 if self.quick else 5
        self._cache: Path = options.cache.resolve()
        self._peer: Path | None = options.peer and options.peer.resolve()

    def peer(self, program: str = "crunchstat-summary") -> Path:
        venv = self._peer or self._cache / "peer"
        if not (venv / "bin" / "crunchstat-summary").exists():
            if self._peer:
                sys.exit(f"{venv}: {PEER_REQUIREMENT} is not installed there")
            note(f"Installing {PEER_REQUIREMENT} in {venv}")
            run([sys.executable, "-m", "venv", venv], os.environ)
            run([venv / "bin" / "python", "-m", "pip", "install", PEER_REQUIREMENT], os.environ)
        return venv / "bin" / program

    def release(self, program: str = "crunchstat-summary") -> Path:
        """This project's last release, from the clone's history."""
        venv = self._cache / LAST_RELEASE
        if not (venv / "bin" / "crunchstat-summary").exists():
            note(f"Installing commit {LAST_RELEASE} in {venv}")
            source = f"git+{Path(__file__).parents[1].as_uri()}@{LAST_RELEASE}"
            run([sys.executable, "-m", "venv", venv], os.environ)
            run([venv / "bin" / "python", "-m", "pip", "install", source], os.environ)
        return venv / "bin" / program

    def input(self, name: str, write: Callable[[Path], object]) -> Path:
        """A file or folder, written anew only when the code that makes it has changed."""
        sources = sorted(Path(generator.__file__).parent.glob("*.py"))
        sources.append(Path(inspect.getfile(write)))
        version = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
        folder = self._cache / ("quick-inputs" if self.quick else "inputs") / name
        finished = folder / version
        if not finished.exists():
            note(f"Generating {name}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            write(folder / name)
            finished.touch()
        return folder / name

    def report(self, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        print_table(headers, rows)
        print(
            f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"Python {platform.python_version()}. Memory is the peak resident size, summed over "
            "the process tree."
        )
        if self.quick:
            print("A smoke run: the targets are meant for the full sizes.")


@contextlib.contextmanager
def empty_cluster() -> Iterator[Environment]:
    """The Arvados tool wants a cluster even to read a file."""
    with tempfile.TemporaryDirectory() as folder, Cluster(generator.write_cluster(folder)) as env:
        yield env


def run(
    command: Command,
    env: Environment,
    *,
    capture: bool = False,
    watch: Callable[[subprocess.Popen], None] | None = None,
) -> str:
    """Run a command to its end, and end the benchmark if it fails."""
    # Both tools are the package `crunchstat_summary`: keep this checkout off the other's path.
    env = {name: value for name, value in env.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as elsewhere, tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            command,
            env=env,
            cwd=elsewhere,
            stdin=subprocess.DEVNULL,
            stdout=output if capture else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            if watch:
                watch(process)
        if process.returncode:
            sys.exit(f"Exit status {process.returncode} from: {' '.join(map(str, command))}")
        output.seek(0)
        return output.read().decode()


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_bytes / MB:.0f} MB"


def _tree_bytes(root: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def _sampled_run(command: Command, env: Environment, period: float) -> Measurement:
    sizes = [0]

    def watch(process: subprocess.Popen) -> None:
        root = psutil.Process(process.pid)
        while process.poll() is None:
            sizes.append(_tree_bytes(root))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(period)

    return Measurement(*_timed_run(command, env, watch), max(sizes))


def _timed_run(
    command: Command, env: Environment, watch: Callable[[subprocess.Popen], None] | None = None
) -> tuple[float, float]:
    """Its wall time, and the CPU time of all its processes."""
    start, before = time.perf_counter(), os.times()
    run(command, env, watch=watch)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def measure(command: Command, env: Environment, runs: int) -> Measurement:
    """Memory from a first run, which also warms the caches; the median time of unwatched runs."""
    return measure_in_turns([command], env, runs)[0]


def measure_in_turns(commands: Sequence[Command], env: Environment, runs: int) -> list[Measurement]:
    """Several commands, so that a machine's slow spell hits them alike."""
    peaks = [_sampled_run(command, env, FINE_SAMPLING_SECONDS).peak_bytes for command in commands]
    rounds = [[_timed_run(command, env) for command in commands] for _ in range(runs)]
    return [
        Measurement(*map(statistics.median, zip(*times, strict=True)), peak)
        for times, peak in zip(zip(*rounds, strict=True), peaks, strict=True)
    ]


def measure_once(command: Command, env: Environment) -> Measurement:
    """For a slow command: one run, sampled too seldom to slow it."""
    return _sampled_run(command, env, COARSE_SAMPLING_SECONDS)


@dataclass(frozen=True)
class Target:
    text: str
    result: str
    met: bool

    def cells(self) -> list[str]:
        return [self.text, self.result, "yes" if self.met else "**no**"]


def faster(ours: Measurement, peer: Measurement, times: float) -> Target:
    ratio = peer.seconds / ours.seconds
    text = "never slower" if times == 1 else f"at least {times} times as fast"
    return Target(text, f"{ratio:.1f} times as fast", ratio >= times)


def beside_release(ours: float, release: float, most: float, what: str = "time") -> Target:
    text = f"at most {most} of the last release's {what}"
    return Target(text, f"{ours / release:.2f}", ours <= most * release)


def within_memory(ours: Measurement, megabytes: int) -> Target:
    used = ours.peak_bytes / MB
    return Target(f"at most {megabytes} MB", f"{used:.0f} MB", used <= megabytes)


def scales(large: Measurement, small: Measurement, times: float, of: str) -> Target:
    ratio = large.seconds / small.seconds
    return Target(f"at most {times} times the time of {of}", f"{ratio:.2f} times", ratio <= times)


COMPARISON_HEADERS = ("Input", "This tool", "Arvados tool", "Target", "Result", "Met")
PLAIN_HEADERS = ("Input", "This tool", "Beside", "Target", "Result", "Met")


def comparison(label: str, ours: object, peer: object, *targets: Target) -> list[list[str]]:
    """Table rows for one input: a row for each target."""
    first, *others = [target.cells() for target in targets] or [["", "", ""]]
    return [[label, str(ours), str(peer), *first], *(["", "", "", *cells] for cells in others)]


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n")
