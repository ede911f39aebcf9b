"""What Arvados calls the files and folders of a log collection."""

import re

from ...sources.claims import CollectionLayout
from ...sources.names import plain_name

RUNNER_NAME = "arvados"

_JOB_LOG = re.compile(r"[0-9a-z]{5}-8i9sb-[0-9a-z]{15}\.log\.txt")
_ATTEMPT_FOLDER = re.compile(r"log[ _]for[ _]container[ _]([0-9a-z]{5}-[0-9a-z]{5}-[0-9a-z]{15})")


def is_job_log(file_name: str) -> bool:
    """Whether it is the one file of a Crunch v1 job's log collection."""
    return bool(_JOB_LOG.fullmatch(plain_name(file_name)))


def attempt_of(folder_name: str) -> str | None:
    """The container whose log a folder of a request's log collection holds, if any."""
    found = _ATTEMPT_FOLDER.fullmatch(folder_name)
    return found[1] if found else None


LAYOUT = CollectionLayout(
    roles={
        "crunchstat.txt": "stats",
        "arv-mount.txt": "stats",
        "crunch-run.txt": "lifecycle",
        "node.json": "node",
        "container.json": "record",
        "stdout.txt": "output",
        "stderr.txt": "output",
        "hoststat.txt": "other",
        "node-info.txt": "other",
        "keepstore.txt": "other",
        "usage_report.html": "other",
    },
    log_roles=frozenset({"stats", "lifecycle"}),
    telling_roles=frozenset({"stats", "lifecycle", "record"}),
    always_read_roles=frozenset({"stats", "lifecycle", "node", "record"}),
    attempt_of=attempt_of,
)
