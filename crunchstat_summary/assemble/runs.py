"""Which containers make a run, in what order runs came, and which are in a period.

A run is one execution of a workflow: a top request on a cluster, or a folder or archive on disk.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timezone

from ..model.container import Container
from ..model.groups import by_run, grouped
from ..model.outcomes import UNSUCCESSFUL

_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)(?:[_T](\d\d)-?(\d\d)-?(\d\d))?(?!\d)")
_ROTATED = re.compile(r"(.*\.[a-z]+)\.(\d)")  # trace.txt.2 came before trace.txt.1
_DIGITS = re.compile(r"\d+")
# Two records of one task may be in different time zones, and one may be rounded.
_ZONE_STEP_SECONDS, _MOST_ROUNDING_SECONDS = 15 * 60, 1


def pool_runs(read: Sequence[Container], saved: Mapping[str, list[Container]]) -> list[Container]:
    """The containers read from logs and those of each saved report, with their runs told apart."""
    read = _each_record_once(read)
    for run in by_run(read).values():
        # One collection is no workflow: `crunchstat-summary steps/*` is a single run.
        if _is_one_collection(run):
            for container in run:
                container.run = None
    if read or len(saved) > 1:
        for report, containers in saved.items():
            _name_runs_after(report, containers)
    return [*read, *(container for containers in saved.values() for container in containers)]


def _is_one_collection(run: Sequence[Container]) -> bool:
    first = run[0]
    is_lone_log = first.origin == "log" and (not first.step_is_given or first.location == first.run)
    return is_lone_log and len({(container.location, container.name) for container in run}) == 1


def _each_record_once(containers: Sequence[Container]) -> list[Container]:
    """A run may be in two files, such as its trace and its report. The fuller one stands."""
    files = by_run(container for container in containers if container.is_table_row)
    if len(files) < 2:
        return list(containers)
    records = {
        file: {
            (container.name, container.namesake, container.attempt): container for container in run
        }
        for file, run in files.items()
    }
    kept: list[str | None] = []
    for file in sorted(files, key=lambda file: _fullness(files[file]), reverse=True):
        tasks = records[file].items()
        if not any(
            all(_is_same(container, records[n].get(key)) for key, container in tasks) for n in kept
        ):
            kept.append(file)
    repeated = files.keys() - kept
    return [
        container
        for container in containers
        if not (container.is_table_row and container.run in repeated)
    ]


def _fullness(run: Sequence[Container]) -> tuple[int, ...]:
    measured = sum(container.memory_peak_bytes is not None for container in run)
    with_requests = sum(container.ram_requested_bytes is not None for container in run)
    return (
        measured,
        len(run),
        with_requests,
        sum(container.memory_rounding_bytes is None for container in run),
    )


def _is_same(container: Container, other: Container | None) -> bool:
    if not other or container.reused != other.reused:
        return False
    if container.uuid and other.uuid:
        return container.uuid == other.uuid
    if container.queued_at and other.queued_at:
        apart = abs(container.queued_at - other.queued_at).total_seconds()
        if min(apart % _ZONE_STEP_SECONDS, -apart % _ZONE_STEP_SECONDS) > _MOST_ROUNDING_SECONDS:
            return False
    return abs((container.run_seconds or 0) - (other.run_seconds or 0)) <= _MOST_ROUNDING_SECONDS


def _name_runs_after(report: str, containers: Sequence[Container]) -> None:
    """Reports saved at different times may each have had a run in a folder of the same name."""
    runs = {container.run for container in containers}
    for container in containers:
        if container.is_standalone:
            continue
        if not container.is_from_cluster and (container.run or len(containers) > 1):
            container.run = report if len(runs) == 1 else f"{report}:{container.run}"


def number_runs(workflow: Sequence[Container]) -> None:
    """Fill in `run_number`: by the runs' times, else by their names, and by what each reused."""
    runs = by_run(workflow)
    order = sorted(runs, key=_name_order)
    if len(runs) > 1:
        times = {
            key: _began_at([task for task in run if not task.reused]) or _date_in(key or "")
            for key, run in runs.items()
        }
        timed = {key: time for key in order if (time := times[key])}
        by_time = iter(sorted(timed, key=timed.__getitem__))
        order = [next(by_time) if key in timed else key for key in order]
        order = _after_what_they_reuse(order, runs)
    for number, key in enumerate(order, 1):
        for container in runs[key]:
            container.run_number = number


def sign_of_recovery(workflow: Sequence[Container]) -> Container | None:
    """One task of a latest run that only reused others', if the run before it was unsuccessful.

    Each task counts once, so such a run would vanish, and leave the failure as the last word.
    """
    runs = grouped(workflow, lambda task: task.run_number)
    ran = [number for number, run in runs.items() if not all(task.reused for task in run)]
    if not ran or max(ran) == max(runs) or not runs[max(runs)][-1].is_table_row:
        return None
    has_failed = any(task.outcome in UNSUCCESSFUL for task in runs[max(ran)])
    return runs[max(runs)][-1] if has_failed else None


def _began_at(run: Sequence[Container]) -> datetime | None:
    times = (task.requested_at or task.queued_at or task.started_at for task in run)
    return min(filter(None, times), default=None)


def _name_order(run: str | None) -> tuple[str, int]:
    """`run2` comes before `run10`, and a rotated file before the one that replaced it."""
    rotated = _ROTATED.fullmatch(run or "")
    name, age = (rotated[1], int(rotated[2])) if rotated else (run or "", 0)
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), -age


def _date_in(name: str) -> datetime | None:
    for parts in reversed(_DATE_IN_NAME.findall(name)):
        year, month, day, hour, minute, second = (int(part or 0) for part in parts)
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    return None


def _after_what_they_reuse(
    order: list[str | None], runs: Mapping[str | None, list[Container]]
) -> list[str | None]:
    """A run that reused a container came after the run that made it, whatever their names say."""
    made_in: dict[tuple[str | None, str], int] = {
        (container.uuid, container.name): place
        for place, key in enumerate(order)
        for container in runs[key]
        if container.uuid and not container.reused
    }

    def rank(place: int) -> tuple[int, bool]:
        reused = (container for container in runs[order[place]] if container.reused)
        latest = max((made_in.get((task.uuid, task.name), 0) for task in reused), default=0)
        return max(place, latest), latest > place

    return [order[place] for place in sorted(range(len(order)), key=rank)]


def within_period(
    containers: Sequence[Container], since: datetime | None, until: datetime | None
) -> list[Container]:
    """Whole runs that began from `since` to before `until`, and those whose time is unknown."""

    def is_within(run: list[Container]) -> bool:
        began = _began_at(run)
        return not began or not ((since and began < since) or (until and began >= until))

    def run_of(container: Container) -> str | None:
        return container.title if container.is_standalone else container.run or container.location

    if not since and not until:
        return list(containers)
    kept = {key for key, run in grouped(containers, run_of).items() if is_within(run)}
    return [container for container in containers if run_of(container) in kept]
