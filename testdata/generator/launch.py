"""A made-up launch folder of Nextflow: its logs, and the files in its tasks' folders.

Beside a trace's columns, a task may have `stderr`, `stdout`, `job_output`, `script`, `header` (in
place of Slurm's) and `complaint` (Nextflow's reason for its failure).
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

from .attempt import START
from .nextflow import Task

LAUNCHED_IN = "/home/otter/rna"
_NOTES = {"RETRY": "Execution is retried (1)", "IGNORE": "Error is ignored"}


def whole_hash(task: Task) -> str:
    return task["hash"] + hashlib.md5(task["name"].encode()).hexdigest()[:24]


def write_launch(folder: Path, *runs: Sequence[Task], work: str | None = "work") -> Path:
    """A log for each run, the latest last, and the tasks' folders unless `work` is None."""
    (folder / ".nextflow").mkdir(parents=True, exist_ok=True)
    with (folder / ".nextflow" / "history").open("w") as history:
        for age, tasks in enumerate(reversed(runs)):
            name = f".nextflow.log.{age}" if age else ".nextflow.log"
            (folder / name).write_text(log_text(tasks, f"calm_otter{age}"), encoding="utf-8")
            history.write(f"{_at(_launch(tasks)):%F %T}\t1m\tcalm_otter{age}\tOK\tr\ts\tnextflow\n")
            if work:
                write_work(folder / work, tasks)
    return folder


def write_work(work: Path, tasks: Sequence[Task]) -> Path:
    for task in tasks:
        folder = work / whole_hash(task)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in _files(task).items():
            (folder / name).write_text(text, encoding="utf-8")
    return work


def _files(task: Task) -> dict[str, str]:
    minutes = task["time"] // 60_000
    slurm = (
        f"#SBATCH -c {task['cpus']}\n#SBATCH -t {minutes // 60:02}:{minutes % 60:02}:00\n"
        f"#SBATCH --mem {task['memory'] >> 20}M"
    )
    stdout, stderr = task.get("stdout", ""), task.get("stderr", "")
    files = {
        ".command.run": f"#!/bin/bash\n{task.get('header', slurm)}\n### name: '{task['name']}'\n",
        ".command.sh": f"#!/bin/bash -ue\n{task.get('script', 'count reads.bam')}\n",
        ".command.out": stdout,
        ".command.err": stderr,
        ".command.log": task.get("job_output", stdout + stderr),
        ".command.trace": "",
    }
    if task["exit"] is not None:
        files[".exitcode"] = str(task["exit"])
    if task["peak_rss"]:
        files[".command.trace"] = (
            f"nextflow.trace/v2\nrealtime={task['realtime']}\n%cpu={round(task['%cpu'] * 10)}\n"
            f"peak_rss={task['peak_rss'] >> 10}\npeak_vmem={task['peak_rss'] >> 9}\n"
        )
    return files


def log_text(
    tasks: Sequence[Task],
    run_name: str = "calm_otter",
    work: str = f"{LAUNCHED_IN}/work",
    ending: Sequence[tuple[str, str]] = (("DEBUG", "> Execution complete -- Goodbye"),),
) -> str:
    """`ending` has the level and the message of each last line."""
    start = _launch(tasks)
    events = [
        (start, "INFO ", "N E X T F L O W  ~  version 25.04.2"),
        (start, "DEBUG", f"Run name: {run_name}"),
        (start, "DEBUG", f"Work-dir: {work} [xfs]"),
    ]
    for number, task in enumerate(tasks, 1):
        events += _events(number, task, f"{work}/{whole_hash(task)}", start)
    events.sort(key=lambda event: event[0])
    events += [(events[-1][0], level, message) for level, message in ending]
    return "".join(
        f"{_at(moment):%b-%d %T}.{moment % 1000:03} [main] {level} nextflow.Session - {message}\n"
        for moment, level, message in events
    )


def _events(number: int, task: Task, folder: str, start: int) -> Iterator[tuple[int, str, str]]:
    name, label, end = task["name"], f"[{task['hash']}]", task["submit"] + task["duration"]
    if task["status"] == "CACHED":
        yield start, "INFO ", f"{label} Cached process > {name}"
        return
    yield task["submit"], "INFO ", f"{label} Submitted process > {name}"
    if task["status"] == "ABORTED":
        return
    handler = (
        f"jobId: {number}; id: {number}; name: {name}; status: COMPLETED; exit: {task['exit']}; "
        f"error: -; workDir: {folder} started: {end - task['realtime']}; "
        f"exited: {_at(end):%FT%T}Z; "
    )
    yield end, "DEBUG", f"Task completed > TaskHandler[{handler.replace('exit: None', 'exit: -')}]"
    if task["status"] == "FAILED" and (note := _NOTES.get(task.get("error_action"))):
        yield end, "INFO ", f"{label} NOTE: {_complaint(task)} -- {note}"
    elif task["status"] == "FAILED":
        yield end, "ERROR", error_text(task, folder)
        yield end, "DEBUG", f"Session aborted -- Cause: {_complaint(task)}"


def error_text(task: Task, folder: str) -> str:
    """Nextflow's account of the failure that ends a run."""
    sections = {
        "Caused by": _complaint(task),
        "Command executed": task.get("script", "count reads.bam"),
        "Command exit status": str(task["exit"]),
        "Command output": task.get("stdout") or "(empty)",
        "Command error": task.get("stderr", ""),
        "Work dir": folder,
    }
    blocks = (
        f"{title}:\n" + "".join(f"  {line}\n" for line in text.splitlines())
        for title, text in sections.items()
    )
    return "\n".join([f"Error executing process > '{task['name']}'\n", *blocks])


def _complaint(task: Task) -> str:
    usual = f"Process `{task['name']}` terminated with an error exit status ({task['exit']})"
    return task.get("complaint", usual)


def _launch(tasks: Sequence[Task]) -> int:
    submitted = (task["submit"] for task in tasks if task["status"] != "CACHED")
    return min(submitted, default=round(START.timestamp() * 1000))


def _at(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds // 1000, timezone.utc)
