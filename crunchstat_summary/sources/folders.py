"""Paths to bundles: folders are searched for log collections, to any depth."""

import os
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec import Struct, field

from ..errors import SourceError
from .bundle import Bundle, Content, LogCollection, LogFile
from .compression import Advance, cause_of, decompressed, unreadable
from .file import FileBundle, file_chunks, file_end
from .names import (
    ALWAYS_READ,
    Role,
    absolute,
    attempt_of,
    is_archive_name,
    is_hidden,
    is_log_name,
    is_text_name,
    last_name,
    may_hold_logs,
    role_of,
    working_folder,
)

MAX_FOLDER_DEPTH = 100
MAX_FOLDERS = 100_000  # that hold no log


class _File(NamedTuple):
    """A file that a search found. Its path is in two shared parts, since there may be a million."""

    folder: str
    name: str
    role: Role
    attempt: str | None
    size: int | None
    fault: str | None = None  # why it mustn't even be opened

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)


class FolderBundle(Struct, frozen=True):
    """A log collection on disk."""

    path: str
    files: list[_File]
    run: str | None = None
    cwd: str = field(default_factory=working_folder)  # a worker may have another
    kind: Literal["local"] = "local"

    @property
    def source(self) -> str:
        return self.run or self.path

    @property
    def size(self) -> int:
        return sum(file.size or 0 for file in self.files if file.role in ALWAYS_READ)

    def contents(self, advance: Advance) -> Iterator[Content]:
        name = last_name(os.path.normpath(os.path.join(self.cwd, self.path)))
        collection = LogCollection(name=name, location=self.path, run=self.run)
        # Attempts first: then the top level can be seen to be a copy, and skipped.
        for file in sorted(self.files, key=lambda file: file.attempt is None):
            path = os.path.join(self.cwd, file.path)
            yield LogFile(
                collection=collection,
                name=file.name,
                role=file.role,
                attempt=file.attempt,
                size=file.size,
                chunks=unreadable(file.fault)
                if file.fault
                else decompressed(file_chunks(path, advance)),
                read_end=None if file.fault else partial(file_end, path),
            )


def find_bundles(paths: Sequence[str]) -> Iterator[Bundle | SourceError]:
    """The bundles at `paths`, in order. Files of one collection that are named apart make one."""
    paths = list(dict.fromkeys(os.path.normpath(path) if path else path for path in paths))
    folder_of: dict[str, str] = {}
    together: dict[str, list[_File]] = defaultdict(list)
    for path in paths:
        if files := _collection_part(path):
            is_in_attempt = files[0].attempt and not os.path.isdir(path)
            folder_of[path] = os.path.normpath(
                os.path.join(path, "../.." if is_in_attempt else "..")
            )
            together[absolute(folder_of[path])] += files

    done = set()
    for path in paths:
        folder = absolute(folder_of[path]) if path in folder_of else ""
        if not any(file.role in ("stats", "lifecycle") for file in together[folder]):
            yield from _bundles_at(path)
        elif folder not in done:
            done.add(folder)
            yield FolderBundle(folder_of[path], together[folder])


def _collection_part(path: str) -> list[_File]:
    """The files that `path` stands for, if it names one of a collection's files or attempts."""
    folder, name = os.path.split(path)
    try:
        if (role := role_of(name)) and os.path.isfile(path):
            attempt = attempt_of(os.path.basename(folder))
            return [_File(folder, name, role, attempt, os.path.getsize(path))]
        if (attempt := attempt_of(name)) and os.path.isdir(path):
            return _Listing.of(path, attempt).own
    except OSError:
        pass  # reading it as any other path will say why
    return []


def _bundles_at(path: str) -> Iterator[Bundle | SourceError]:
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        yield SourceError(f"{path}: {cause_of(error) if isinstance(error, OSError) else error}")
        return
    if not stat.S_ISDIR(status.st_mode):
        yield FileBundle(path, status.st_size if stat.S_ISREG(status.st_mode) else None)
    elif found := _in_folder(path):
        yield from found
    else:
        yield SourceError(f"{path}: the folder holds no log")


def _in_folder(path: str) -> list[Bundle | SourceError]:
    """What a search finds. Without any log, every file at the top is tried."""
    found = list(_FolderSearch(path).below(path, ()))
    files = [one for one in found if isinstance(one, FileBundle)]
    if len(files) < len(found) or any(
        is_log_name(one.path) or is_archive_name(one.path) for one in files
    ):
        return found
    at_top = {
        file.path: FileBundle(file.path, file.size, path) for file in _Listing.of(path).others
    }
    return [*({one.path: one for one in files} | at_top).values()]


class _Listing(Struct):
    """What a folder holds: a collection's own files, other files, and folders."""

    own: list[_File] = field(default_factory=list)
    others: list[_File] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    faults: list[SourceError] = field(default_factory=list)

    @classmethod
    def of(cls, path: str, attempt: str | None = None) -> "_Listing":
        listing = cls()
        with os.scandir(path) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not is_hidden(entry.name):
                    listing._add(path, entry, attempt)
        return listing

    def _add(self, folder: str, entry: os.DirEntry[str], attempt: str | None) -> None:
        place = folder, sys.intern(entry.name)
        role, inner = role_of(entry.name), None if attempt else attempt_of(entry.name)
        try:
            status = entry.stat()
            if inner and stat.S_ISDIR(status.st_mode):
                self.own += _Listing.of(entry.path, inner).own
                return
        except OSError as error:
            cause = (
                "it is a broken link" if isinstance(error, FileNotFoundError) else cause_of(error)
            )
            if role or inner:
                self.own.append(_File(*place, role or "stats", inner or attempt, None, cause))
            elif may_hold_logs(entry.name):
                self.faults.append(SourceError(f"{entry.path}: {cause}"))
            return
        if stat.S_ISREG(status.st_mode):
            file = _File(*place, role or "other", attempt, status.st_size)
            (self.own if role else self.others).append(file)
        elif stat.S_ISDIR(status.st_mode):
            self.folders += [] if attempt else [entry.path]
        elif role:  # opening a named pipe would wait for a writer
            self.own.append(_File(*place, role, attempt, None, "it is not a regular file"))


class _FolderSearch:
    """A search below one folder, within the limits on depth and number."""

    def __init__(self, root: str) -> None:
        self._root, self._folders = root, 0

    def below(
        self, path: str, above: tuple[tuple[int, int], ...]
    ) -> Iterator[Bundle | SourceError]:
        if self._folders > MAX_FOLDERS:
            return
        if len(above) > MAX_FOLDER_DEPTH:
            yield SourceError(f"{self._root}: folders are nested over {MAX_FOLDER_DEPTH} deep")
            return
        try:
            status = os.stat(path)
            if (identity := (status.st_dev, status.st_ino)) in above:
                return  # a link back up
            listing = _Listing.of(path)
        except OSError as error:
            yield SourceError(f"{error.filename or path}: {cause_of(error)}")
            return

        is_collection = any(file.role in ("stats", "lifecycle", "record") for file in listing.own)
        if is_collection:
            yield FolderBundle(path, listing.own, self._root)
        else:
            yield from listing.faults
            self._folders += 1
            if self._folders > MAX_FOLDERS:
                yield SourceError(f"{self._root}: it has over {MAX_FOLDERS:,} folders without logs")
        for file in listing.others:
            if is_archive_name(file.path) or (is_text_name(file.path) and not is_collection):
                yield FileBundle(file.path, file.size, self._root, is_among_logs=True)
        for folder in listing.folders:
            yield from self.below(folder, (*above, identity))
