"""An attempt's logs, as lines, as a collection, or as a single file."""

from __future__ import annotations

import bz2
import gzip
import heapq
import json
import lzma
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from pathlib import Path

from .attempt import Attempt
from .clock import Entry, stamped
from .lifecycle import crunch_run_entries, stderr_entries, stdout_entries
from .records import locked_record
from .stat_lines import container_entries, host_entries, mount_entries

_ENTRIES: dict[str, Callable[[Attempt], Iterable[Entry]]] = {
    "crunch-run.txt": crunch_run_entries,
    "crunchstat.txt": container_entries,
    "arv-mount.txt": mount_entries,
    "hoststat.txt": host_entries,
    "stdout.txt": stdout_entries,
    "stderr.txt": stderr_entries,
}
_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def _log_names(attempt: Attempt) -> list[str]:
    optional = {"arv-mount.txt": attempt.mount, "hoststat.txt": attempt.hoststat}
    return [name for name in _ENTRIES if attempt.started and optional.get(name, True)]


def lines(attempt: Attempt, name: str = "crunchstat.txt") -> Iterator[str]:
    """The lines of one of the timestamped files, each with its line end."""
    return stamped(_ENTRIES[name](attempt))


def stat_entries(attempt: Attempt) -> Iterator[Entry]:
    mount = mount_entries(attempt) if attempt.mount else ()
    return heapq.merge(container_entries(attempt), mount, key=itemgetter(0))


def interleaved_lines(attempt: Attempt) -> Iterator[str]:
    """crunchstat.txt and arv-mount.txt together, in order of time."""
    return stamped(stat_entries(attempt))


def client_lines(attempt: Attempt) -> Iterator[str]:
    """All the timestamped files together, as `arvados-client logs` prints them."""

    def labelled(name: str) -> Iterator[tuple[str, str]]:
        return ((line.partition(" ")[0], f"{name:14} {line}") for line in lines(attempt, name))

    merged = heapq.merge(*map(labelled, _log_names(attempt)), key=itemgetter(0))
    return map(itemgetter(1), merged)


def json_text(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def files(attempt: Attempt) -> dict[str, str]:
    """The container's own log collection, by file name. It is empty if nothing ever ran."""
    texts = {name: "".join(lines(attempt, name)) for name in _log_names(attempt)}
    if attempt.started:
        texts["container.json"] = json_text(locked_record(attempt))
        if attempt.node:
            texts["node.json"] = json_text(attempt.node.entry())
    return texts


def write_files(folder: Path, texts: Mapping[str, str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    return folder


def write_collection(folder: Path | str, *attempts: Attempt, merged: bool = False) -> Path:
    """Write a log collection, with the last attempt that ran at the top level.

    With several attempts, or if `merged`, it is a request's collection: each attempt also has
    a `log for container UUID` folder.
    """
    folder = Path(folder)
    latest: dict[str, str] = {}
    for attempt in attempts:
        if attempt.started:
            latest = files(attempt)
            if merged or len(attempts) > 1:
                write_files(folder / f"log for container {attempt.container_uuid}", latest)
    return write_files(folder, latest)


def write_lines(path: Path | str, content: Iterable[str]) -> Path:
    """Stream lines to a file, compressed if its name ends in .gz, .bz2 or .xz."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _OPENERS.get(path.suffix, open)(path, "wt", encoding="utf-8", newline="") as file:
        file.writelines(content)
    return path


def write_log(path: Path | str, *attempts: Attempt) -> Path:
    """Stream the interleaved stats to one file. Several attempts are joined end to end."""
    return write_lines(path, (line for each in attempts for line in interleaved_lines(each)))
