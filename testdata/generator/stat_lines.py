"""The samples of crunchstat.txt, arv-mount.txt and hoststat.txt."""

from __future__ import annotations

from collections.abc import Iterator

from .attempt import Attempt
from .clock import SECOND, Entry, nanoseconds
from .instances import MiB
from .usage import TICKS_PER_SECOND, Reading, disk_total, mount_readings, readings, visible_cpus

DEVICE = "259:0"
FUSE_CALL_BYTES = 128 * 1024
FUSE_CALL_MICROSECONDS = 150
KEEP_BLOCK_BYTES = 64 * MiB
LINE_SPACING = 41_237  # nanoseconds between the lines of a round, in a noisy log


def cpu_times(user_ticks: int, system_ticks: int) -> str:
    return f"{user_ticks / TICKS_PER_SECOND:.4f} user {system_ticks / TICKS_PER_SECOND:.4f} sys"


def _changes(now: Reading, before: Reading) -> list[str]:
    change = Reading(*map(int.__sub__, now, before))
    interval = f" -- interval {change.instant / SECOND:.4f} seconds"
    return [
        f"{interval} {cpu_times(change.user_ticks, change.system_ticks)}",
        f"{interval} {change.disk_write} write {change.disk_read} read",
        f"{interval} {change.network_tx} tx {change.network_rx} rx",
        f"{interval} {change.disk_used} used",
    ]


def container_entries(attempt: Attempt) -> Iterator[Entry]:
    statistics = "memory/docker/memory.stat" if attempt.cgroup == 1 else "docker/memory.stat"
    yield nanoseconds(attempt.start), [f"notice: reading stats from /sys/fs/cgroup/{statistics}"]
    cpus, total = visible_cpus(attempt), disk_total(attempt)
    spacing = LINE_SPACING if attempt.noise else 0
    before = None
    for now in readings(attempt):
        cpu, blkio, net, statfs = _changes(now, before) if before else [""] * 4
        cache = f"{now.cache} cache " if attempt.cgroup == 1 else ""
        available = max(total - now.disk_used, 0)
        messages = [
            f"mem {cache}{now.swap} swap {now.major_faults} pgmajfault {now.rss} rss",
            f"cpu {cpu_times(now.user_ticks, now.system_ticks)} {cpus:.2f} cpus{cpu}",
            f"blkio:{DEVICE} {now.disk_write} write {now.disk_read} read{blkio}",
            f"statfs {available} available {now.disk_used} used {total} total{statfs}",
        ]
        if attempt.interface:
            counters = f"{now.network_tx} tx {now.network_rx} rx"
            messages.insert(3, f"net:{attempt.interface} {counters}{net}")
        for position, message in enumerate(messages):
            yield now.instant + position * spacing, (message,)
        before = now


def _pieces(size: int, piece: int) -> int:
    return -(-size // piece)


def _mount_counters(written: int, read: int, thrash: float) -> dict[str, tuple[int, int]]:
    fetched = round(read * thrash)
    writes, reads = _pieces(written, FUSE_CALL_BYTES), _pieces(read, FUSE_CALL_BYTES)
    misses = min(_pieces(fetched, KEEP_BLOCK_BYTES), reads)
    return {
        "keepcalls {} put {} get": (_pieces(written, KEEP_BLOCK_BYTES), reads),
        "net:keep0 {} tx {} rx": (written, fetched),
        "keepcache {} hit {} miss": (reads - misses, misses),
        "fuseops {} write {} read": (writes, reads),
        "blkio:0:0 {} write {} read": (written, read),
    }


def _calls(count: int) -> str:
    return f"{count} count {count * FUSE_CALL_MICROSECONDS / 1e6:.6f} time"


def mount_entries(attempt: Attempt) -> Iterator[Entry]:
    # The mount logs the interval it was configured with, not one that it measured.
    interval = f"-- interval {attempt.interval:.4f} seconds"
    idle = {
        op: f"crunchstat: fuseop:{op} {_calls(0)} {interval} {_calls(0)}" for op in attempt.fuse_ops
    }
    before = _mount_counters(0, 0, attempt.keep_thrash)
    calls_before = dict.fromkeys(attempt.fuse_ops, 0)
    for reading in mount_readings(attempt):
        now = _mount_counters(reading.written, reading.read, attempt.keep_thrash)
        messages = []
        for pattern, (first, second) in now.items():
            fields = pattern.partition(" ")[2]
            change = fields.format(first - before[pattern][0], second - before[pattern][1])
            messages.append(f"crunchstat: {pattern.format(first, second)} {interval} {change}")
        writes, reads = now["fuseops {} write {} read"]
        busy = {"read": reads, "write": writes, "getattr": reads // 500, "lookup": reads // 2000}
        operations = dict(idle)
        for op, count in busy.items():
            if op in operations:
                change = _calls(count - calls_before[op])
                operations[op] = f"crunchstat: fuseop:{op} {_calls(count)} {interval} {change}"
        yield reading.instant, [*messages, *operations.values()]
        before, calls_before = now, busy


def host_entries(attempt: Attempt) -> Iterator[Entry]:
    """Figures above the container's own, so that a reader which mixes them in is caught."""
    before = None
    for now in readings(attempt):
        seconds = (now.instant - nanoseconds(attempt.start)) / SECOND
        ticks = now.user_ticks + round((seconds / 2 + 900) * TICKS_PER_SECOND), now.system_ticks
        cpu = f"cpu {cpu_times(*ticks)} {visible_cpus(attempt):.2f} cpus"
        if before:
            instant, user, system = before
            change = cpu_times(ticks[0] - user, ticks[1] - system)
            cpu += f" -- interval {(now.instant - instant) / SECOND:.4f} seconds {change}"
        memory = f"mem 0 swap 12 pgmajfault {attempt.ram + 700 * MiB} rss"
        helpers = f"procmem {310 * MiB} arv-mount {45 * MiB} crunch-run {180 * MiB} keepstore"
        yield now.instant, (memory, helpers, cpu)
        before = now.instant, *ticks
