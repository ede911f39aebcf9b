"""A recording: the log collection that Arvados would have written, line by line as it goes."""

import json
import os
import re
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timezone

from ..untrusted import clean_output, secrets_of
from .job import PlannedResources
from .meter import Measurement, Pair, Totals
from .stderr import StderrLog, open_privately

LOG_FILES = ("crunchstat.txt", "crunch-run.txt", "stderr.txt", "container.json")

_FOR_JVMS = re.compile(r"JAVA|JVM|JDK")
_HEAP_OPTION = re.compile(r"-Xmx\w+|-XX:Max(?:HeapSize|RAMPercentage)=[\w.]+")


class LogWriter:
    """The files in one folder. A failed write raises an OSError."""

    def __init__(
        self,
        folder: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        request: PlannedResources,
        secrets: Sequence[str] = (),
    ) -> None:
        self._folder = folder
        secrets = [*secrets, *secrets_of(command, environment, is_personal=True)]
        heaps = {
            name: " ".join(_HEAP_OPTION.findall(value))
            for name, value in environment.items()
            if _FOR_JVMS.search(name)
        }
        self._record: dict[str, object] = {
            **bare_record(request),
            "command": [clean_output(word, secrets, is_cut=False) for word in command],
            "environment": {name: options for name, options in heaps.items() if options},
        }
        self._clock_offset = time.time() - time.monotonic()  # so that no line goes back in time
        self._last: tuple[float, Measurement] | None = None
        self.stderr = StderrLog(os.path.join(folder, "stderr.txt"), secrets, self._stamp)

    def start(self, keys: Mapping[str, object]) -> None:
        """Write the record, with these further keys, and the first lines of the log."""
        self._record |= keys
        os.makedirs(self._folder, exist_ok=True)
        with open(os.path.join(self._folder, "crunch-run.txt"), "x"):
            pass  # of two recorders that were given one folder, only one gets past this
        self._write_record()
        host = f"Executing on host '{socket.gethostname()}'"
        self._log("crunch-run.txt", time.monotonic(), host, "Starting container")

    def add_measurement(self, at: float, measurement: Measurement) -> None:
        """Log a measurement, taken `at` this time on the monotonic clock."""
        since, before = self._last or (at, None)
        self._log("crunchstat.txt", at, *_stat_lines(measurement, before, at - since))
        self._last = at, measurement
        self.stderr.write_if_due()

    def has_counters(self) -> bool:
        """Whether the last measurement had any, from which the next one's rates follow."""
        return bool(self._last and self._last[1].cpu_seconds)

    def add_facts(self, facts: Mapping[str, object]) -> None:
        """Put these keys in the record. A mapping adds to the one that is there."""
        record = dict(self._record)
        for key, value in facts.items():
            old = record.get(key)
            record[key] = (
                old | value if isinstance(old, dict) and isinstance(value, dict) else value
            )
        if record != self._record:
            self._record = record
            self._write_record()

    def finish(self, at: float, exit_code: int, totals: Totals) -> None:
        """Log the command's end."""
        self.stderr.finish()
        lines = [f"Container exited with status code {exit_code}"]
        if totals.peak_bytes:
            lines.append(f"Maximum container memory rss usage was {totals.peak_bytes} bytes")
        if totals.major_faults is not None:
            faults = totals.major_faults
            lines.append(f"Maximum container memory pgmajfault usage was {faults} faults")
        self._log("crunch-run.txt", at, *lines, "Complete")

    def discard(self) -> None:
        """Take away the logs of a command that never ran, so that their folder can be used."""
        with suppress(OSError):
            for name in set(LOG_FILES).intersection(os.listdir(self._folder)):
                os.remove(os.path.join(self._folder, name))
            if "step" in self._record:  # the folder was made for this attempt
                os.rmdir(self._folder)

    def _write_record(self) -> None:
        """Whole or not at all, since another job or a report may read it at any time."""
        draft = os.path.join(self._folder, f".container-{os.getpid()}")
        try:
            with open(draft, "w", encoding="ascii", opener=open_privately) as file:
                file.write(json.dumps(self._record, indent=2) + "\n")
            os.replace(draft, os.path.join(self._folder, "container.json"))
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)

    def _log(self, name: str, at: float, *messages: str) -> None:
        stamp = self._stamp(at)
        with open(os.path.join(self._folder, name), "a", encoding="utf-8") as file:
            file.write("".join(f"{stamp} {message}\n" for message in messages))

    def _stamp(self, at: float) -> str:
        moment = datetime.fromtimestamp(self._clock_offset + at, timezone.utc)
        return f"{moment:%Y-%m-%dT%H:%M:%S.%f}000Z"


def bare_record(request: PlannedResources) -> dict[str, object]:
    """The keys of `container.json` that even a job has that never ran."""
    return {
        "recorded_by": "crunchstat-record",
        "runtime_constraints": {"vcpus": request.vcpus, "ram": request.ram_bytes},
        **_mounts(request),
    }


def _mounts(request: PlannedResources) -> dict[str, object]:
    """The requests for temp and output space, as Arvados's records have them."""
    capacities = {"/tmp": request.tmp_bytes, "/var/spool/cwl": request.outdir_bytes}
    mounts = {path: {"kind": "tmp", "capacity": size} for path, size in capacities.items() if size}
    return {"mounts": mounts, "output_path": "/var/spool/cwl"} if mounts else {}


def _stat_lines(now: Measurement, before: Measurement | None, seconds: float) -> Iterator[str]:
    interval = f" -- interval {seconds:.4f} seconds"

    def counters(form: str, totals: Pair, earlier: Pair | None, extra: str = "") -> str:
        line = form.format(*totals) + extra
        if not earlier:
            return line
        changes = (round(new, 4) - round(old, 4) for new, old in zip(totals, earlier, strict=True))
        return f"{line}{interval} {form.format(*changes)}"

    if now.memory_bytes is not None:
        yield f"mem {now.memory_bytes} rss"
    if now.cpu_seconds:
        cpus, earlier = f" {os.cpu_count() or 1} cpus", before.cpu_seconds if before else None
        yield "cpu " + counters("{:.4f} user {:.4f} sys", now.cpu_seconds, earlier, cpus)
    if now.disk_bytes:
        earlier = before.disk_bytes if before else None
        yield "blkio:all " + counters("{:.0f} write {:.0f} read", now.disk_bytes, earlier)
    if space := now.space:
        growth = (
            f"{interval} {space.used - before.space.used} used" if before and before.space else ""
        )
        yield f"statfs {space.available} available {space.used} used {space.total} total{growth}"
