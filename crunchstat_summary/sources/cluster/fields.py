"""The parts of records that a report needs."""

from ..bundle import Json

_ASKED = ("runtime_constraints", "scheduling_parameters")
REQUEST = (
    *("uuid", "name", "owner_uuid", "created_at", "state", "priority", "properties", *_ASKED),
    *("container_uuid", "container_count", "requesting_container_uuid", "log_uuid"),
)
CONTAINER = (
    *("uuid", "created_at", "started_at", "finished_at", "state", "exit_code", "cost", "log"),
    *("runtime_status", "command", "container_image", "mounts", "output_path", *_ASKED),
)
_RESUBMITTED = "arv:failed_container_resubmitted"


def slim(record: Json) -> Json:
    """Without a step's inputs and arguments, which can be large, and secret."""
    kept = dict(record)
    if isinstance(properties := record.get("properties"), dict):
        kept["properties"] = {_RESUBMITTED: properties.get(_RESUBMITTED)}
    if isinstance(command := record.get("command"), list):
        kept["command"] = command[:1]
    if isinstance(mounts := record.get("mounts"), dict):
        kept["mounts"] = {
            path: mount
            for path, mount in mounts.items()
            if isinstance(mount, dict) and mount.get("kind") == "tmp"
        }
    return kept
