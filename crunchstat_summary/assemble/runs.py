"""Which containers make a run, and which runs are in a period.

A run is one execution of a workflow: a top request on a cluster, or a folder or archive on disk.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ..model.container import Container
from ..model.groups import by_run, grouped


def pool_runs(read: Sequence[Container], saved: Mapping[str, list[Container]]) -> list[Container]:
    """The containers read from logs and those of each saved report, with their runs told apart."""
    for run in by_run(read).values():
        # One collection is no workflow: `crunchstat-summary steps/*` is a single run.
        if not run[0].request_uuid and len({(one.location, one.name) for one in run}) == 1:
            for container in run:
                container.run = None
    if read or len(saved) > 1:
        for report, containers in saved.items():
            _name_runs_after(report, containers)
    return [*read, *(one for containers in saved.values() for one in containers)]


def _name_runs_after(report: str, containers: Sequence[Container]) -> None:
    """Reports saved at different times may each have had a run in a folder of the same name."""
    runs = {container.run for container in containers}
    for container in containers:
        if not container.request_uuid and (container.run or len(containers) > 1):
            container.run = report if len(runs) == 1 else f"{report}:{container.run}"


def within_period(
    containers: Sequence[Container], since: datetime | None, until: datetime | None
) -> list[Container]:
    """Whole runs that began from `since` to before `until`, and those whose time is unknown."""

    def is_within(run: list[Container]) -> bool:
        times = (one.requested_at or one.queued_at or one.started_at for one in run)
        began = min(filter(None, times), default=None)
        return not began or not ((since and began < since) or (until and began >= until))

    runs = grouped(containers, lambda one: one.run or one.location)
    kept = {key for key, run in runs.items() if is_within(run)}
    return [one for one in containers if (one.run or one.location) in kept]
