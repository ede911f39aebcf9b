"""The bundles of folders that have a runner's mark."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from .bundle import Content, LoneFile, OwnFolder
from .claims import Claims
from .compression import Advance
from .file import FileBundle
from .names import working_folder


class OwnFolderBundle(Struct, frozen=True):
    """A folder that a runner has taken over. No search looks into it."""

    runner: str
    path: str
    source: str
    cwd: str = field(default_factory=working_folder)
    size: None = None
    kind: Literal["local"] = "local"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """The folder itself, in which the runner opens what it needs by name."""
        yield OwnFolder(self.runner, os.path.join(self.cwd, self.path), location=self.path)


class SearchedFolderBundle(Struct, frozen=True):
    """A runner's folder, as its marks and the text files that a search found in and below it."""

    runner: str
    files: list[FileBundle]
    source: str
    size: None = None
    kind: Literal["local"] = "local"

    def contents(self, advance: Advance, claims: Claims) -> Iterator[Content]:
        """Its files. Most are a workflow's results, of which only a mark would be missed."""
        for file in self.files:
            for content in file.contents(advance, claims):
                if isinstance(content, LoneFile):
                    yield replace(content, runner=self.runner)
                elif claims.owner_by_mark(os.path.basename(file.path)):
                    yield content
