"""The queues as GLUE 2 and GLUE 1 entries, to lay over a site's static ones."""

import re
from base64 import b64encode
from collections.abc import Iterator

from ..model.arithmetic import known, ratio, whole_total
from ..model.container import Container
from ..model.figure import read
from ..model.groups import grouped
from ..model.results import Results
from ..model.workflow import Queue

_UNKNOWN_NAME = "unknown"
_LINE_WIDTH = 76
_ATTRIBUTES = {  # ours: GLUE 2's, GLUE 1's
    "running": ("RunningJobs", "RunningJobs"),
    "waiting": ("WaitingJobs", "WaitingJobs"),
    "total": ("TotalJobs", "TotalJobs"),
    "wait_seconds_mean": ("EstimatedAverageWaitingTime", "EstimatedResponseTime"),
    "wait_seconds_max": ("EstimatedWorstWaitingTime", "WorstResponseTime"),
}
_GLUE_2, _GLUE_1 = ("GLUE2ComputingShare", 0), ("GlueCEState", 1)
_SPECIAL_IN_DN = re.compile(r'["+,;<=>\\]|^[ #]| $')  # RFC 4514


def render(results: Results) -> str:
    """The queues, as LDIF."""
    return "".join(_entries(results))


def _entries(results: Results) -> Iterator[str]:
    cluster = (results.cluster and results.cluster.id) or next(
        filter(None, map(_cluster_of, results.containers)), _UNKNOWN_NAME
    )

    def element(queue: Queue) -> str:
        return f"GlueCEUniqueID={_value(f'{cluster}/{queue.queue}')},mds-vo-name=resource,o=grid"

    for queue in results.queues:
        owner = queue.owner or _UNKNOWN_NAME
        share = f"GLUE2ShareID={_value(f'{queue.queue}_{owner}_{cluster}')}"
        service = f"GLUE2ServiceID={_value(cluster)},GLUE2GroupID=resource,o=glue"
        yield _entry(f"{share},{service}", queue, _GLUE_2)
        yield _entry(f"GlueVOViewLocalID={_value(owner)},{element(queue)}", queue, _GLUE_1)
    for queue in map(_over_all_owners, grouped(results.queues, lambda row: row.queue).values()):
        yield _entry(element(queue), queue, _GLUE_1)


def _cluster_of(container: Container) -> str | None:
    if container.is_standalone:
        return container.cluster
    return (container.request_uuid or container.uuid or "").partition("-")[0]


def _over_all_owners(rows: list[Queue]) -> Queue:
    """The rows of one queue as one, which only GLUE asks for."""
    waits = sum(row.waits for row in rows)
    waited = sum(row.waits * (row.wait_seconds_mean or 0) for row in rows)
    return Queue(
        queue=rows[0].queue,
        running=whole_total(row.running for row in rows),
        waiting=whole_total(row.waiting for row in rows),
        total=whole_total(row.total for row in rows),
        wait_seconds_mean=ratio(waited, waits),
        wait_seconds_max=max(known(row.wait_seconds_max for row in rows), default=None),
    )


def _value(text: str) -> str:
    return _SPECIAL_IN_DN.sub(r"\\\g<0>", text)


def _entry(name: str, queue: Queue, schema: tuple[str, int]) -> str:
    prefix, version = schema
    # RFC 2849: anything but ASCII goes in base64, and long lines continue after a space.
    line = f"dn: {name}" if name.isascii() else f"dn:: {b64encode(name.encode()).decode()}"
    rest = range(_LINE_WIDTH, len(line), _LINE_WIDTH - 1)
    lines = [line[:_LINE_WIDTH], *(" " + line[start : start + _LINE_WIDTH - 1] for start in rest)]
    for key, names in _ATTRIBUTES.items():
        value = read(queue, key)
        if value is not None or key.startswith("wait_seconds"):  # GLUE takes an unknown wait as 0
            lines.append(f"{prefix}{names[version]}: {round(value or 0)}")
    return "\n".join(lines) + "\n\n"
