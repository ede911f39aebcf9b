"""Made-up Nextflow tasks, as a trace file or an execution report."""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from .attempt import START
from .instances import GiB

Task = dict[str, Any]  # raw values, by the names of their columns

DEFAULT_COLUMNS = [
    *("task_id", "hash", "native_id", "name", "status", "exit", "submit", "duration", "realtime"),
    *("%cpu", "peak_rss", "peak_vmem", "rchar", "wchar"),
]
WITH_REQUESTS = [*DEFAULT_COLUMNS, "process", "tag", "attempt", "cpus", "memory", "time"]
_SIZES = ("peak_rss", "peak_vmem", "rchar", "wchar", "memory")
_DURATIONS = ("duration", "realtime", "time")


def task(process: str, tag: str, at: float = 0, seconds: float = 600, **fields: Any) -> Task:
    """One attempt, submitted `at` seconds into the run. It waits for 20 seconds."""
    digest = hashlib.md5(repr((process, tag, at)).encode()).hexdigest()
    return {
        "hash": f"{digest[:2]}/{digest[2:8]}",
        "name": f"{process} ({tag})",
        "process": process,
        "tag": tag,
        "status": "COMPLETED",
        "exit": 0,
        "attempt": 1,
        "submit": round((START.timestamp() + at) * 1000),
        "duration": round((seconds + 20) * 1000),
        "realtime": round(seconds * 1000),
        "%cpu": 150.0,
        "peak_rss": 2 * GiB,
        "cpus": 8,
        "memory": 32 * GiB,
        "time": 8 * 3_600_000,
        **fields,
    }


def rna_pipeline(samples: int = 4) -> Iterator[Task]:
    """Four processes for each sample. The first sample's aligner is killed once, and retried."""
    for number in range(samples):
        vary, sample, at = random.Random(number).uniform, f"sample{number + 1}", 5.0 * number
        for name, seconds, cores, peak, cpus, memory in (
            ("TRIM", 500, 3.6, 0.7, 12, 72),
            ("ALIGN", 2400, 10.9, 30, 12, 36),
            ("SORT", 700, 2.2, 4.5, 6, 36),
            ("COUNT", 300, 0.98, 1.2, 6, 36),
        ):
            asked = {"cpus": cpus, "memory": memory * GiB}
            if name == "ALIGN" and not number:
                killed = {"status": "FAILED", "exit": 137, "%cpu": None, "peak_rss": None}
                yield task(f"RNA:{name}", sample, at, 900, **asked, **killed)
                at, peak, asked = at + 922, 40, asked | {"attempt": 2, "memory": 2 * memory * GiB}
            used = {"%cpu": 100 * cores * vary(0.9, 1), "peak_rss": int(peak * vary(0.9, 1) * GiB)}
            taken = round(seconds * vary(0.8, 1.2))
            yield task(f"RNA:{name}", sample, at, taken, **asked, **used)
            at += taken + 22


def _for_people(column: str, value: Any) -> str:
    if column in _SIZES:
        power = min(max(int(value).bit_length() - 1, 0) // 10, 4)
        return f"{round(value / 1024**power, 1):g} {['B', 'KB', 'MB', 'GB', 'TB'][power]}"
    if column in _DURATIONS:
        amounts = {"h": value // 3_600_000, "m": value // 60_000 % 60, "s": value // 1000 % 60}
        return " ".join(f"{n}{unit}" for unit, n in amounts.items() if n) or f"{value}ms"
    if column == "submit":
        return f"{START + timedelta(seconds=value / 1000 - START.timestamp()):%F %T.%f}"[:-3]
    return f"{value:.1f}%" if column == "%cpu" else str(value)


def _cells(tasks: Sequence[Task], columns: Sequence[str], raw: bool) -> Iterator[list[str]]:
    for number, fields in enumerate(tasks, 1):
        row = {"task_id": number, **fields}
        yield [
            "-" if row.get(key) is None else str(row[key]) if raw else _for_people(key, row[key])
            for key in columns
        ]


def trace_text(
    tasks: Sequence[Task],
    columns: Sequence[str] = WITH_REQUESTS,
    sep: str = "\t",
    raw: bool = False,
) -> str:
    return "".join(sep.join(row) + "\n" for row in (columns, *_cells(tasks, columns, raw)))


def report_text(tasks: Sequence[Task] | None) -> str:
    """As in a real report, quotes are escaped for JavaScript, which JSON doesn't allow."""
    columns = [*WITH_REQUESTS, "script", "env"]
    rows = tasks and [dict(zip(columns, row, strict=True)) for row in _cells(tasks, columns, True)]
    data = json.dumps({"trace": rows, "summary": []}).replace("'", "\\'")
    title = "<title>[made_up] Nextflow Workflow Report</title>"
    return f"<html><head>{title}</head><script>{'//' * 9000}\nwindow.data = {data};</script></html>"
