"""The runs that `--since` and `--until` select."""

from collections.abc import Sequence
from datetime import datetime

from ..model.container import Container
from ..model.groups import grouped


def within_period(
    containers: Sequence[Container], since: datetime | None, until: datetime | None
) -> list[Container]:
    """Whole runs that began from `since` to before `until`, and those whose time is unknown."""
    kept: set[int] = set()
    for run in grouped(containers, lambda one: one.run or one.location).values():
        times = (one.requested_at or one.queued_at or one.started_at for one in run)
        began = min(filter(None, times), default=None)
        if not began or not ((since and began < since) or (until and began >= until)):
            kept.update(map(id, run))
    return [container for container in containers if id(container) in kept]
