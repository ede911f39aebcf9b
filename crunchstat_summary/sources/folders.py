"""Paths to bundles: folders are searched, to any depth, for what the runners claim."""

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
from .claims import Claims
from .compression import Advance, cause_of, decompressed, unreadable
from .file import FileBundle, file_chunks, file_end
from .names import (
    absolute,
    is_archive_name,
    is_hidden,
    is_log_name,
    is_text_name,
    last_name,
    may_hold_logs,
    working_folder,
)
from .own_folders import OwnFolderBundle, SearchedFolderBundle

MAX_FOLDER_DEPTH = 100
MAX_FOLDERS = 100_000  # that hold no log


class _File(NamedTuple):
    """A file that a search found. Its path is in two shared parts, since there may be a million."""

    folder: str
    name: str
    role: str
    attempt: str | None
    size: int | None
    fault: str | None = None  # why it mustn't even be opened

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)


class CollectionBundle(Struct, frozen=True):
    """A log collection on disk."""

    runner: str
    path: str
    files: list[_File]
    size: int
    run: str | None = None
    cwd: str = field(default_factory=working_folder)  # a worker may have another
    kind: Literal["local"] = "local"

    @property
    def source(self) -> str:
        """What the user named."""
        return self.run or self.path

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """Its files, none of which is opened before it is read."""
        name = last_name(os.path.normpath(os.path.join(self.cwd, self.path)))
        collection = LogCollection(runner=self.runner, name=name, location=self.path, run=self.run)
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


def find_bundles(paths: Sequence[str], claims: Claims) -> Iterator[Bundle | SourceError]:
    """The bundles at `paths`, in order. Files of one collection that are named apart make one."""
    paths = list(dict.fromkeys(os.path.normpath(path) if path else path for path in paths))
    collection_of: dict[str, tuple[str, str]] = {}  # the runner and the folder
    together: dict[tuple[str, str], list[_File]] = defaultdict(list)
    for path in paths:
        for runner, files in _collection_parts(path, claims).items():
            is_in_attempt = files[0].attempt and not os.path.isdir(path)
            folder = os.path.normpath(os.path.join(path, "../.." if is_in_attempt else ".."))
            collection_of[path] = runner, folder
            together[runner, absolute(folder)] += files

    done = set()
    for path in paths:
        runner, folder = collection_of.get(path, ("", ""))
        key = runner, absolute(folder)
        if not any(file.role in claims.layouts[runner].log_roles for file in together[key]):
            yield from _bundles_at(path, claims)
        elif key not in done:
            done.add(key)
            yield _collection(runner, folder, together[key], claims)


def _collection(
    runner: str, path: str, files: list[_File], claims: Claims, run: str | None = None
) -> CollectionBundle:
    always_read = claims.layouts[runner].always_read_roles
    size = sum(file.size or 0 for file in files if file.role in always_read)
    return CollectionBundle(runner, path, files, size, run)


def _collection_parts(path: str, claims: Claims) -> dict[str, list[_File]]:
    """The files that `path` stands for, if it names one of a collection's files or attempts."""
    folder, name = os.path.split(path)
    try:
        if (claimed := claims.file(name)) and os.path.isfile(path):
            attempt = claims.layouts[claimed.runner].attempt_of(os.path.basename(folder))
            file = _File(folder, name, claimed.meaning, attempt, os.path.getsize(path))
            return {claimed.runner: [file]}
        if (claimed := claims.attempt_folder(name)) and os.path.isdir(path):
            return _Listing(path, claims, claimed.meaning).claimed
    except OSError:
        pass  # reading it as any other path will say why
    return {}


def _bundles_at(path: str, claims: Claims) -> Iterator[Bundle | SourceError]:
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        yield SourceError(f"{path}: {cause_of(error) if isinstance(error, OSError) else error}")
        return
    if not stat.S_ISDIR(status.st_mode):
        yield FileBundle(path, status.st_size if stat.S_ISREG(status.st_mode) else None)
    elif found := _in_folder(path, claims):
        yield from found
    else:
        yield SourceError(f"{path}: the folder holds no log")


def _in_folder(path: str, claims: Claims) -> list[Bundle | SourceError]:
    """What a search finds. Without any log, every file at the top is tried."""
    found = list(_FolderSearch(path, claims).below(path, ()))
    files = [bundle for bundle in found if isinstance(bundle, FileBundle)]
    has_logs = any(is_log_name(file.path) or is_archive_name(file.path) for file in files)
    if has_logs or len(files) < len(found):
        return found
    at_top = [FileBundle(file.path, file.size, path) for file in _Listing(path, claims).others]
    return [*{file.path: file for file in (*files, *at_top)}.values()]


class _Listing:
    """What a folder holds. `attempt` is the one whose folder it is, within a collection."""

    def __init__(self, path: str, claims: Claims, attempt: str | None = None) -> None:
        self._path, self._claims, self._attempt = path, claims, attempt
        self.claimed: dict[str, list[_File]] = defaultdict(list)  # by runner
        self.others: list[_File] = []
        self.folders: list[str] = []
        self.faults: list[SourceError] = []
        with os.scandir(path) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        owners = (claims.owner_by_mark(entry.name) for entry in entries)
        self.owner = next(filter(None, owners), None)
        for entry in entries if not self.owner or self.owner in claims.searching else ():
            if not is_hidden(entry.name) or claims.owner_by_mark(entry.name):
                self._add(entry)

    def _add(self, entry: os.DirEntry[str]) -> None:
        file = partial(_File, self._path, sys.intern(entry.name))
        claimed = self._claims.file(entry.name)
        inner = None if self._attempt else self._claims.attempt_folder(entry.name)
        try:
            status = entry.stat()
            if inner and stat.S_ISDIR(status.st_mode):
                for runner, files in _Listing(
                    entry.path, self._claims, inner.meaning
                ).claimed.items():
                    self.claimed[runner] += files
                return
        except OSError as error:
            is_link = isinstance(error, FileNotFoundError)
            cause = "it is a broken link" if is_link else cause_of(error)
            if claimed:
                self.claimed[claimed.runner].append(
                    file(claimed.meaning, self._attempt, None, cause)
                )
            elif inner:  # the attempt's logs are lost with it
                role = max(self._claims.layouts[inner.runner].log_roles)
                self.claimed[inner.runner].append(file(role, inner.meaning, None, cause))
            elif may_hold_logs(entry.name):
                self.faults.append(SourceError(f"{entry.path}: {cause}"))
            return
        if stat.S_ISDIR(status.st_mode):
            self.folders += [] if self._attempt else [entry.path]
        elif not stat.S_ISREG(status.st_mode):
            if claimed:  # opening a named pipe would wait for a writer
                cause = "it is not a regular file"
                self.claimed[claimed.runner].append(
                    file(claimed.meaning, self._attempt, None, cause)
                )
        elif claimed:
            self.claimed[claimed.runner].append(
                file(claimed.meaning, self._attempt, status.st_size)
            )
        else:
            self.others.append(file("", self._attempt, status.st_size))


class _FolderSearch:
    """A search below one folder, within the limits on depth and number."""

    def __init__(self, root: str, claims: Claims) -> None:
        self._root, self._claims, self._folders = root, claims, 0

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
            listing = _Listing(path, self._claims)
        except OSError as error:
            yield SourceError(f"{error.filename or path}: {cause_of(error)}")
            return
        if not listing.owner:
            yield from self._within(path, listing, (*above, identity))
        elif listing.owner in self._claims.searching:
            yield from self._gathered(
                listing.owner, self._within(path, listing, (*above, identity))
            )
        else:
            yield OwnFolderBundle(listing.owner, path, self._root)

    def _gathered(
        self, runner: str, found: Iterator[Bundle | SourceError]
    ) -> Iterator[Bundle | SourceError]:
        """In a runner's folder, archives and what can't be looked at are the workflow's data."""
        files = []
        for item in found:
            if isinstance(item, FileBundle):
                files += [] if is_archive_name(item.path) else [item]
            elif not isinstance(item, SourceError) or self._folders > MAX_FOLDERS:
                yield item
        yield SearchedFolderBundle(runner, files, self._root)

    def _within(
        self, path: str, listing: _Listing, above: tuple[tuple[int, int], ...]
    ) -> Iterator[Bundle | SourceError]:
        collections = [
            _collection(runner, path, files, self._claims, self._root)
            for runner, files in listing.claimed.items()
            if any(file.role in self._claims.layouts[runner].telling_roles for file in files)
        ]
        yield from collections
        if not collections:
            yield from listing.faults
            self._folders += 1
            if self._folders > MAX_FOLDERS:
                yield SourceError(f"{self._root}: it has over {MAX_FOLDERS:,} folders without logs")
        for file in listing.others:
            is_text = is_text_name(file.path) and (listing.owner or not collections)
            if is_text or is_archive_name(file.path) or self._claims.owner_by_mark(file.name):
                yield FileBundle(file.path, file.size, self._root, is_among_logs=True)
        for folder in self._claims.worth_searching(listing.folders):
            yield from self.below(folder, above)
