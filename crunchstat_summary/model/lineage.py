"""What a step read and wrote. It serves to link containers, and no report keeps it."""

from collections.abc import Sequence, Set
from typing import NamedTuple


class InputFile(NamedTuple):
    """A file or a folder in Keep."""

    collection: str  # its portable data hash
    path: str
    size_bytes: int | None

    @property
    def name(self) -> str:
        """The last part of its path."""
        return self.path.rstrip("/").rpartition("/")[2]


class StepFiles(NamedTuple):
    """What a container read and wrote, by which it is linked to others."""

    inputs: Sequence[InputFile]
    outputs: Set[str]  # the hashes of collections
    sample: str | None  # where one of its inputs names that
