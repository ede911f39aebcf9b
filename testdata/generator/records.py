"""An attempt's container record, as the API gives it and as `container.json` holds it."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from .attempt import IMAGE, Attempt
from .clock import nanoseconds, timestamp
from .lifecycle import FAKE_SECRET, spot_notice

OUTPUT_PATH = "/var/spool/cwl"


def api_time(moment: datetime) -> str:
    return timestamp(nanoseconds(moment))


def requested(attempt: Attempt) -> dict[str, Any]:
    """The attributes that a request and its container have in common."""
    return {
        "command": [*attempt.command, "--password", FAKE_SECRET],
        "container_image": IMAGE,
        "cwd": OUTPUT_PATH,
        "environment": {"API_KEY": FAKE_SECRET, "TMPDIR": "/tmp"},
        "mounts": {
            "/tmp": {"kind": "tmp", "capacity": attempt.tmp},
            OUTPUT_PATH: {"kind": "tmp", "capacity": attempt.outdir},
        },
        "output_path": OUTPUT_PATH,
        "runtime_constraints": {
            "API": attempt.supervisor,
            "keep_cache_disk": attempt.keep_cache_disk or 0,
            "keep_cache_ram": attempt.keep_cache_ram,
            "ram": attempt.ram,
            "vcpus": attempt.vcpus,
        },
        "scheduling_parameters": {
            "max_run_time": int(attempt.seconds) if attempt.ending == "timed_out" else 0,
            "partitions": [],
            "preemptible": attempt.preemptible,
            "supervisor": attempt.supervisor,
        },
    }


def locked_record(attempt: Attempt) -> dict[str, Any]:
    """The record just before the start, which is what `container.json` holds."""
    record = {
        "uuid": attempt.container_uuid,
        "state": "Locked",
        "created_at": api_time(attempt.queued_at),
        "started_at": None,
        "finished_at": None,
        "exit_code": None,
        "cost": 0,
        "subrequests_cost": 0,
        "log": None,
        "output": None,
        "lock_count": 1,
        "priority": 500,
        "runtime_status": {},
        **requested(attempt),
    }
    record["runtime_constraints"]["keep_cache_disk"] = attempt.disk_cache
    return record


def container_record(attempt: Attempt) -> dict[str, Any]:
    """The record as it stands in the end."""
    ended = attempt.state in ("Complete", "Cancelled")
    record = locked_record(attempt) | {
        "state": attempt.state,
        "exit_code": attempt.exit_status,
        "started_at": api_time(attempt.start) if attempt.started else None,
        "finished_at": api_time(attempt.finished_at) if ended else None,
        "cost": attempt.cost or 0,
    }
    if attempt.ending == "preempted":
        notice = spot_notice(attempt)
        record["runtime_status"] = {
            "warning": "preemption notice",
            "warningDetail": notice,
            "preemptionNotice": notice,
        }
    return record
