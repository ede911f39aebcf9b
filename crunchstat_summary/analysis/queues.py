"""What ran and what waited, over time and per queue."""

from datetime import datetime
from itertools import groupby

import pandas as pd

from ..model.workflow import Occupancy, Queue
from ..units import MIB
from .arithmetic import known, ratio
from .frame import real, whole

_STATES = ("running", "waiting")


def _stays(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each state, from when until just before when each container was in it. NaT: still is."""
    frame = frame[~frame.reused]
    running = frame.assign(since=frame.started_at, until=frame.finished_at)
    waiting = frame.assign(since=frame.queued_at, until=frame.started_at.fillna(frame.finished_at))
    return {
        state: stay[
            stay.since.notna()
            & ((stay.until >= stay.since) | (stay.until.isna() & (stay.outcome == state)))
        ]
        for state, stay in zip(_STATES, (running, waiting), strict=True)
    }


def timeline_of(frame: pd.DataFrame) -> list[Occupancy]:
    stays = _stays(frame)
    changes = []
    is_known: dict[str, bool] = {}
    for state, stay in stays.items():
        amounts = pd.DataFrame(
            {
                state: pd.Series(1, stay.index),
                f"{state}_vcpus": stay.vcpus_requested.astype(float),
                f"{state}_mib": stay.ram_requested_bytes.astype(float) / MIB,
            }
        )
        is_known |= {
            str(key): len(stay) > 0 and bool(amounts[key].notna().all()) for key in amounts
        }
        changes += [amounts.assign(at=stay.since), (-amounts).assign(at=stay.until)]
    if not any(is_known.values()):
        return []
    levels = pd.concat(change for change in changes if len(change)).groupby("at").sum().cumsum()
    values = {
        key: levels[key].round().astype(int).tolist() if is_known[key] else [None] * len(levels)
        for key in is_known
    }
    if not is_known["running"]:  # nothing has started yet
        values["running"] = [0] * len(levels)
    return [
        Occupancy(at=at.to_pydatetime(), **dict(zip(values, row, strict=True)))
        for at, *row in zip(levels.index, *values.values(), strict=True)
    ]


def busiest(timeline: list[Occupancy]) -> datetime | None:
    """The first instant with the most containers running or waiting."""
    peak = max(timeline, key=lambda point: point.running + (point.waiting or 0), default=None)
    return peak.at if peak else None


def summarize_queues(frame: pd.DataFrame, at: datetime | None) -> list[Queue]:
    rows = frame[~frame.reused].copy()
    for state, stay in _stays(frame).items():
        is_in = (stay.since <= at) & ~(stay.until <= at) if at else pd.Series(dtype=bool)
        rows[state] = is_in.astype(float)
    # One that has no span in a state was not in it, if its other times are known.
    rows["running"] = rows.running.mask(rows.running.isna() & rows.waiting.notna(), 0)

    groups = rows.groupby(["queue", rows.owner.fillna("")])
    table = pd.concat(
        [
            groups.size().rename("containers"),
            groups[list(_STATES)].sum(min_count=1),
            groups.wait_seconds.agg(["count", "mean", "max"]),
        ],
        axis=1,
    )
    return [
        Queue(
            queue=key[0],  # type: ignore[index]
            owner=key[1] or None,  # type: ignore[index]
            at=at,
            containers=int(row["containers"]),
            running=whole(row["running"]),
            waiting=whole(row["waiting"]),
            total=whole(row["running"] + row["waiting"]),
            waits=int(row["count"]),
            wait_seconds_mean=real(row["mean"]),
            wait_seconds_max=real(row["max"]),
        )
        for key, row in table.to_dict("index").items()
    ]


def over_all_owners(queues: list[Queue]) -> list[Queue]:
    return [_joined(list(rows)) for _, rows in groupby(queues, lambda row: row.queue)]


def _joined(rows: list[Queue]) -> Queue:
    def summed(key: str) -> int | None:
        counts = known(getattr(row, key) for row in rows)
        return sum(counts) if counts else None

    waits = sum(row.waits for row in rows)
    waited = sum(row.waits * (row.wait_seconds_mean or 0) for row in rows)
    return Queue(
        queue=rows[0].queue,
        at=rows[0].at,
        containers=sum(row.containers for row in rows),
        running=summed("running"),
        waiting=summed("waiting"),
        total=summed("total"),
        waits=waits,
        wait_seconds_mean=ratio(waited, waits),
        wait_seconds_max=max(known(row.wait_seconds_max for row in rows), default=None),
    )
