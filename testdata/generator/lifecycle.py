"""The messages of crunch-run.txt, and the command's own output."""

from __future__ import annotations

from collections.abc import Iterator

from .attempt import IMAGE, Attempt
from .clock import SECOND, Entry, calendar, nanoseconds
from .instances import MiB
from .stat_lines import DEVICE
from .usage import TICKS_PER_SECOND, Reading, disk_total, readings, visible_cpus

# Made up, and easy to look for: no report may contain either.
FAKE_TOKEN = "v2/zzzzz-gj3su-000000000000000/madeuptokenmadeuptokenmadeuptokenmadeuptoken000000"
FAKE_SECRET = "made-up-secret-that-no-report-may-show"

SPOT_NOTICE_SECONDS = 120
MEMORY_WARNING_PERCENTS = (90, 95, 99)
_KILLED = "Container exited with status code 137 (signal 9, SIGKILL)"
_STOPPED = ("caught signal: terminated", "stopping container")
_STOP_MESSAGES = {
    "preempted": _STOPPED,
    "cancelled": _STOPPED,
    "timed_out": ("maximum run time exceeded. Stopping container.",),
}
_SIGNALS = {6: "SIGABRT", 9: "SIGKILL", 11: "SIGSEGV", 15: "SIGTERM"}


def spot_notice(attempt: Attempt) -> str:
    when = calendar(nanoseconds(attempt.start, attempt.seconds) // SECOND)
    return f"Cloud provider scheduled instance terminate at {when}Z"


def _opening(attempt: Attempt) -> Iterator[Entry]:
    uuid = attempt.container_uuid
    launch = [
        "crunch-run 3.1.2 (go1.23.1) started",
        "Using container runtime: docker Engine 27.3.1",
        f"Executing container: {uuid}",
        f"Executing on host '{attempt.host}'",
        f'container token "{FAKE_TOKEN}/{uuid}"',
        f"Fetching Docker image from collection '{IMAGE}'",
        f'Using Docker image id "sha256:{IMAGE[:32] * 2}"',
        "Loading Docker image from keep",
    ]
    yield nanoseconds(attempt.start, -attempt.setup), launch
    yield nanoseconds(attempt.start, -attempt.setup / 10), ["Creating Docker container"]
    yield nanoseconds(attempt.start), ["Starting container", "Waiting for container to finish"]


def _spot_market(attempt: Attempt) -> Iterator[Entry]:
    launch = nanoseconds(attempt.start, -attempt.setup)
    if attempt.preemptible:
        yield launch, ["Checking for spot instance interruptions every 5s using instance metadata"]
    for seconds, price in attempt.spot_prices:
        if seconds <= attempt.seconds:
            instant = nanoseconds(attempt.start, seconds)
            when = calendar(instant // SECOND, "%Y-%m-%d %H:%M:%S +0000 UTC")
            yield max(instant, launch), [f"Instance price changed to {price:#.3g} at {when}"]
    if attempt.ending == "preempted":
        warned = max(attempt.seconds - SPOT_NOTICE_SECONDS, 0)
        yield nanoseconds(attempt.start, warned), [spot_notice(attempt)]


def _memory_warnings(attempt: Attempt, levels: list[tuple[int, int]]) -> Iterator[Entry]:
    for percent in MEMORY_WARNING_PERCENTS:
        for instant, rss in levels:
            if rss * 100 > attempt.ram * percent:
                usage = f"rss {rss}/{attempt.ram} bytes"
                yield instant, [f"Container using over {percent}% of memory ({usage})"]
                break


def _exit_messages(attempt: Attempt) -> list[str]:
    status = attempt.exit_status
    if status is None:
        return [*_STOP_MESSAGES[attempt.ending], _KILLED]
    message = f"Container exited with status code {status}"
    if status & 128:
        signal = status & 127
        message += f" (signal {signal}{', ' + _SIGNALS[signal] if signal in _SIGNALS else ''})"
    return [message]


def _totals(attempt: Attempt, history: list[Reading], rss: int) -> Iterator[str]:
    last, peak = history[-1], Reading(*map(max, zip(*history, strict=True)))
    yield (
        f"Total CPU usage was {last.user_ticks / TICKS_PER_SECOND:f} user and "
        f"{last.system_ticks / TICKS_PER_SECOND:f} sys on {visible_cpus(attempt):.2f} CPUs"
    )
    moved = "was {} bytes written and {} bytes read".format
    yield f"Total disk I/O on {DEVICE} {moved(last.disk_write, last.disk_read)}"
    used, total = peak.disk_used, disk_total(attempt)
    yield f"Maximum disk usage was {used * 100 // total}%, {used}/{total} bytes"
    if attempt.cgroup == 1:
        yield f"Maximum container memory cache usage was {peak.cache} bytes"
    yield f"Maximum container memory swap usage was {peak.swap} bytes"
    yield f"Maximum container memory pgmajfault usage was {peak.major_faults} faults"
    share = f"{rss * 100 // attempt.ram}%, {rss}/{attempt.ram} bytes"
    yield f"Maximum container memory rss usage was {share}"
    if attempt.interface:
        yield f"Total network I/O on {attempt.interface} {moved(last.network_tx, last.network_rx)}"


def _closing(attempt: Attempt, history: list[Reading], rss: int) -> Iterator[Entry]:
    messages = [*_exit_messages(attempt), *_totals(attempt, history, rss)]
    if attempt.exit_status == 0:
        messages.append('copying "result.txt" (1234 bytes)')
    yield nanoseconds(attempt.start, attempt.seconds), messages
    helpers = [
        f"Maximum {helper} memory rss usage was {mebibytes * MiB} bytes"
        for helper, mebibytes in [("arv-mount", 310), ("crunch-run", 45), ("keepstore", 180)]
    ]
    yield nanoseconds(attempt.finished_at), [*helpers, attempt.state]


def crunch_run_entries(attempt: Attempt) -> list[Entry]:
    history = list(readings(attempt))
    levels = [(reading.instant, reading.rss) for reading in history]
    unsampled = attempt.memory_peak
    if attempt.ending == "out_of_memory" and not unsampled:
        unsampled = attempt.ram - MiB
    levels.append((nanoseconds(attempt.start, attempt.seconds), unsampled))
    entries = [*_opening(attempt), *_spot_market(attempt), *_memory_warnings(attempt, levels)]
    if attempt.ending not in ("lost", "running"):
        entries += _closing(attempt, history, max(rss for _, rss in levels))
    return sorted(entries, key=lambda entry: entry[0])


def stdout_entries(attempt: Attempt) -> Iterator[Entry]:
    # It has the form of a sample, and must not be taken for one.
    yield nanoseconds(attempt.start, attempt.seconds / 2), ["cpu 99999.0 user 9.0 sys 64 cpus"]


def stderr_entries(attempt: Attempt) -> Iterator[Entry]:
    yield nanoseconds(attempt.start), ["reading input", "retrying 3 times"]
    usual = {None: [], 0: ["done"], 137: ["Killed"]}.get(attempt.exit_status, ["error: bad input"])
    if last_words := usual if attempt.last_words is None else list(attempt.last_words):
        yield nanoseconds(attempt.start, attempt.seconds), last_words
