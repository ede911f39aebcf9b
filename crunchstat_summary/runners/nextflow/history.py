"""The records of one launch folder as runs: a log, a trace and a report may all tell of one."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from ...model.groups import grouped
from .fields import Task, short_hash, task_named
from .records import Record

_ZONE_STEP = timedelta(minutes=15)
_ENDED = ("COMPLETED", "FAILED", "CACHED")
_DATES = ("submitted_at", "started_at", "completed_at")
# What a run's fullest record may lack, and another may have.
_FILLED_IN = ("exit_code", "attempt", "error_action", "complaint", "work_dir", "host", "queue")
_REQUEST = ("cpus", "memory", "time_limit")


def runs_of(records: Sequence[Record]) -> list[Record]:
    """One record for each run, with all that its files tell. Logs are given latest first."""
    if len(records) > 1:
        groups = _of_one_run([_with_hashes(record, records) for record in records])
        offset = next(filter(lambda found: found is not None, map(_zone_offset, groups)), None)
        records = [_in_utc(_joined(group), offset) for group in groups]
        records = list(_without_overwritten_hashes(records))
    return list(map(_with_its_fatal_failure, records))


def _key(task: Task) -> tuple[str | None, str]:
    return task.hash, task.name


def _with_hashes(record: Record, others: Sequence[Record]) -> Record:
    """A trace without hashes takes those of a record whose tasks ended just as its own did."""
    if not record.tasks or any(task.hash for task in record.tasks):
        return record

    def ending(task: Task) -> tuple[str, str | None]:
        return task.name, task.status if task.status in _ENDED else None

    def endings(some: Record) -> Counter[Hashable]:
        return Counter(ending(task) for task in some.tasks if task.status in _ENDED)

    own = endings(record)
    hashed = (other for other in others if any(task.hash for task in other.tasks))
    twin = next((other for other in hashed if endings(other) == own), None)
    if not twin:
        return record
    waiting = {key: deque(tasks) for key, tasks in grouped(twin.tasks, ending).items()}
    tasks = [
        task._replace(hash=twins.popleft().hash) if (twins := waiting.get(ending(task))) else task
        for task in record.tasks
    ]
    return replace(record, tasks=tasks)


def _of_one_run(records: Sequence[Record]) -> list[list[Record]]:
    """Records are of one run if it ran the same tasks. One that ran none is told by its cache."""
    groups: list[list[Record]] = []
    group_of: dict[Hashable, int] = {}
    for record in records:
        hashed = [task for task in record.tasks if task.hash]
        keys: list[Hashable] = [_key(task) for task in hashed if task.status != "CACHED"]
        if hashed and not keys:
            keys = [frozenset(map(_key, hashed))]
        votes = Counter(group_of[key] for key in keys if key in group_of)
        place = votes.most_common(1)[0][0] if votes else len(groups)
        if not votes or (record.run_name and record.run_name != groups[place][0].run_name):
            place = len(groups)
            groups.append([])
        groups[place].append(record)
        group_of.update((key, place) for key in keys if key not in group_of)
    return groups


def _without_overwritten_hashes(runs: Sequence[Record]) -> Iterator[Record]:
    """A hash recurs if its folder is deleted before a resume. It then stands for the last task."""
    ran_later: set[tuple[str | None, str]] = set()
    for run in runs:
        if run.run_name and not ran_later.isdisjoint(map(_key, run.tasks)):
            tasks = [
                task._replace(hash=None) if _key(task) in ran_later else task for task in run.tasks
            ]
            fatal = run.fatal
            if fatal and (short_hash(fatal.work_dir or ""), fatal.name) in ran_later:
                fatal = fatal._replace(work_dir=None)
            yield replace(run, tasks=tasks, fatal=fatal)
        else:
            yield run
        if run.run_name:
            ran_later.update(_key(task) for task in run.tasks if task.status != "CACHED")


def _joined(records: Sequence[Record]) -> Record:
    run, *others = sorted(
        records,
        key=lambda record: (record.has_use, record.has_requests, len(record.tasks)),
        reverse=True,
    )
    for other in others:
        run = replace(
            run,
            tasks=_joined_tasks(run, other),
            has_requests=run.has_requests or other.has_requests,
            fatal=run.fatal or other.fatal,
            work_dir=run.work_dir or other.work_dir,
            stop=run.stop or other.stop,
            run_name=run.run_name or other.run_name,
        )
    return run


def _joined_tasks(run: Record, other: Record) -> list[Task]:
    """The run's tasks, filled in from the other record, and then those that only it has."""
    copies = {_key(task): task for task in other.tasks}
    fields = _FILLED_IN if run.has_requests else (*_FILLED_IN, *_REQUEST)

    def filled(task: Task) -> Task:
        copy = copies.get(_key(task))
        if not copy:
            return task
        lacking = [field for field in fields if getattr(task, field) is None]
        if not task.submitted_at and not task.completed_at:
            lacking += [*_DATES, "has_local_times"]
        known = {field: value for field in lacking if (value := getattr(copy, field)) is not None}
        return task._replace(**known) if known else task

    own = set(map(_key, run.tasks))
    return [*map(filled, run.tasks), *(task for key, task in copies.items() if key not in own)]


def _zone_offset(records: Sequence[Record]) -> timedelta | None:
    """How far local time is ahead of UTC, if one task's submission is on record in both."""
    times: dict[bool, dict[Hashable, datetime]] = {True: {}, False: {}}
    for task in (task for record in records for task in record.tasks if len(records) > 1):
        if task.submitted_at and task.status != "CACHED":
            times[task.has_local_times][_key(task)] = task.submitted_at
    for key, local in times[True].items():
        if key in times[False] and abs(local - times[False][key]) < timedelta(days=1):
            return round((local - times[False][key]) / _ZONE_STEP) * _ZONE_STEP
    return None


def _in_utc(run: Record, offset: timedelta | None) -> Record:
    """Runs can only be put in order by one clock."""
    if offset is None:
        return run

    def shifted(moment: datetime | None) -> datetime | None:
        return moment and moment - offset

    def in_utc(task: Task) -> Task:
        return task._replace(
            submitted_at=shifted(task.submitted_at),
            started_at=shifted(task.started_at),
            completed_at=shifted(task.completed_at),
            has_local_times=False,
        )

    return replace(
        run,
        tasks=[in_utc(task) if task.has_local_times else task for task in run.tasks],
        stop=run.stop and run.stop._replace(launched_at=shifted(run.stop.launched_at)),
    )


def _with_its_fatal_failure(run: Record) -> Record:
    """The task that ended the run gets Nextflow's complaint, and a row if it has none."""
    fatal, tasks = run.fatal, list(run.tasks)
    if not fatal or not tasks:
        return run
    task_hash = short_hash(fatal.work_dir or "")
    failures = [
        place
        for place, task in enumerate(tasks)
        if task.name == fatal.name and task.status == "FAILED" and task.hash in (task_hash, None)
    ]
    if not failures and all(task.status != "FAILED" for task in tasks):
        failures = [len(tasks)]
        tasks.append(task_named(fatal.name)._replace(hash=task_hash, status="FAILED"))
    for place in failures[-1:]:
        tasks[place] = tasks[place]._replace(complaint=fatal.complaint)
    return replace(run, tasks=tasks)
