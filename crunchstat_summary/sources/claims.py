"""Which files and folders each runner wants. A search knows no runner's names but through this."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from .names import plain_name


class CollectionLayout(Struct, frozen=True, kw_only=True):
    """The files of a log collection: those that a runner keeps in one folder for one request."""

    roles: Mapping[str, str]  # what each file is for, by its name
    log_roles: frozenset[str]  # of the logs proper, which can be named without their folder
    telling_roles: frozenset[str]  # of the files that make a folder a collection
    always_read_roles: frozenset[str]  # of those that count towards the bytes to read
    attempt_of: Callable[[str], str | None]  # the attempt whose files a subfolder of that name has

    def role_of(self, file_name: str) -> str | None:
        """What a file is for, compressed or not; None if it isn't one of a collection's own."""
        return self.roles.get(plain_name(file_name))


class Claimant(Protocol):
    """What a search needs to know of a runner."""

    name: str
    layout: CollectionLayout | None
    has_its_folder_searched: bool

    def marks_folder(self, entry_name: str) -> bool:
        """Whether a file or folder of this name, hidden or not, makes its folder the runner's."""

    def data_folders(self, folders: Sequence[str]) -> Collection[str]:
        """Those of one folder's subfolders that hold its tasks' data, which no search may walk."""

    def wants_member(self, path: str) -> bool | None:
        """Of a file in an archive: True if it would open that by name, and False if it is data."""


class Claimed(NamedTuple):
    """What a runner makes of a name: a file's role, or the attempt that a folder holds."""

    runner: str
    meaning: str


class Claims:
    """The claims of all runners. Where two want one name, the first has it."""

    def __init__(self, runners: Sequence[Claimant]) -> None:
        self._runners = runners
        self.layouts = {runner.name: runner.layout for runner in runners if runner.layout}
        self.searching = {runner.name for runner in runners if runner.has_its_folder_searched}

    def file(self, name: str) -> Claimed | None:
        """The runner in whose collections a file has this name, and the file's role."""
        for runner, layout in self.layouts.items():
            if role := layout.role_of(name):
                return Claimed(runner, role)
        return None

    def attempt_folder(self, name: str) -> Claimed | None:
        """The runner in whose collections a subfolder has this name, and the attempt in it."""
        for runner, layout in self.layouts.items():
            if attempt := layout.attempt_of(name):
                return Claimed(runner, attempt)
        return None

    def worth_searching(self, folders: Sequence[str]) -> list[str]:
        """One folder's subfolders, less those that hold the data of some runner's tasks."""
        data = {folder for runner in self._runners for folder in runner.data_folders(folders)}
        return [folder for folder in folders if folder not in data]

    def wants_member(self, path: str) -> bool | None:
        """Whether a runner wants a file in an archive, or calls it data. None if neither."""
        answers = (runner.wants_member(path) for runner in self._runners)
        return next((answer for answer in answers if answer is not None), None)

    def owner_by_mark(self, entry_name: str) -> str | None:
        """The runner that takes over a whole folder which has an entry of this name."""
        for runner in self._runners:
            if runner.marks_folder(entry_name):
                return runner.name
        return None
