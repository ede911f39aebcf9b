"""What Nextflow calls its files and folders."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

LOG = re.compile(r"\.nextflow\.log(?:\.(\d+))?(?:\.(?:gz|bz2|xz))?")  # a higher number is older
LATEST_LOG, HISTORY = ".nextflow.log", ".nextflow/history"
WRAPPER, SCRIPT, METRICS, EXIT_CODE = ".command.run", ".command.sh", ".command.trace", ".exitcode"
STDERR, STDOUT, JOB_OUTPUT = ".command.err", ".command.out", ".command.log"
TASK_FILES = (WRAPPER, SCRIPT, METRICS, EXIT_CODE, STDERR, STDOUT, JOB_OUTPUT)

# A task's folder is its hash, split after two digits.
IN_TASK_FOLDER = re.compile(r"(?:^|/)(?P<hash>[0-9a-f]{2}/[0-9a-f]{30})(?:/(?P<rest>.*)|$)")
SHORT_HASH_LENGTH = len("ab/cdef12")
_FIRST_DIGITS = re.compile(r"[0-9a-f]{2}")
_CACHES = re.compile(r"conda|singularity|apptainer|spack|tmp|collect-file|stage(-.*)?")


def is_history(path: str) -> bool:
    """Whether it is the list of a folder's launches."""
    return f"/{path}".endswith(f"/{HISTORY}")


def task_file_at(path: str) -> tuple[str, str] | None:
    """The task's whole hash and the file's name, if it is one of Nextflow's own files there."""
    found = IN_TASK_FOLDER.search(path)
    return (found["hash"], found["rest"]) if found and found["rest"] in TASK_FILES else None


def work_among(folders: Sequence[str]) -> set[str]:
    """Those of a folder's subfolders that hold the tasks' data, or are links to it."""
    names = {folder: os.path.basename(folder) for folder in folders}
    by_digits = [folder for folder, name in names.items() if _FIRST_DIGITS.fullmatch(name)]
    if any(map(_holds_a_task, by_digits)):
        return {*by_digits, *(folder for folder, name in names.items() if _CACHES.fullmatch(name))}
    links = filter(os.path.islink, folders)
    return {link for link in links if IN_TASK_FOLDER.search(os.path.realpath(link))}


def _holds_a_task(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(IN_TASK_FOLDER.search(f"00/{entry.name}") for entry in entries)
    return False
