"""Arvados: its log collections, lone files of stat lines, and the requests on a cluster.

`collection` parses each file and sorts the files into attempts, `evidence` gathers what an
attempt's files and records say, and `figures` makes a container of that. `pasted` first takes
apart what people copy from Workbench or from the runner. `cluster` finds and fetches the logs.
"""

from collections.abc import Iterable, Iterator, Sequence

from ...sources.bundle import LoneFile
from ...sources.names import is_log_name
from ..result import ReadResult
from ..runner import Found, Part, Query, Reader, Reading, Runner
from .ids import is_cluster_source
from .names import LAYOUT, RUNNER_NAME


class Arvados(Runner):
    """The runner of Arvados's logs, and of recordings, which are written in the same form."""

    name = RUNNER_NAME
    layout = LAYOUT

    def recognizes(self, file: LoneFile) -> bool:
        """Stat lines may begin far into a log, so any file that the user names is worth a try."""
        return not file.run or is_log_name(file.location)

    def is_address(self, source: object) -> bool:
        """Whether it is a UUID, a hash or a Workbench URL."""
        return is_cluster_source(source)

    def look_up(self, addresses: Sequence[str], query: Query) -> Found:
        """A bundle for every request at or below these ids."""
        from .requests import look_up

        return look_up(addresses, query)

    def reader(self, reading: Reading) -> Reader:
        """A reader that joins the files of each collection."""
        from .reader import ArvadosReader

        return ArvadosReader(reading.map_blocks, reading.block_bytes)

    def read_collections(
        self, collections: Iterable[Iterable[Part]], reading: Reading
    ) -> Iterator[ReadResult]:
        """The stat lines of several collections are scanned as one block."""
        from .reader import read_together

        return read_together(collections, reading.block_bytes)
