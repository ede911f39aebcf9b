"""Nextflow: its launch folders, logs, trace files, execution reports and work folders.

`trace`, `report` and `log` each read one kind of record, and `history` joins the records of each
run. `work` finds the tasks' folders, `task_files` reads what the records lack from those, and
`tasks` makes a container of each task.
"""

from collections.abc import Collection, Sequence

from ...sources.bundle import LoneFile
from ..runner import Reader, Reading, Runner
from . import names

# Every record has this in its head. A leading `\b` would make the search several times slower.
_HINT = rb"name(?<!\wname)|process|nextflow"


class Nextflow(Runner):
    """The runner of Nextflow's records."""

    name = "nextflow"
    has_its_folder_searched = True  # a pipeline puts its traces wherever it likes

    def marks_folder(self, entry_name: str) -> bool:
        """A launch folder has a log. `.nextflow` is no mark, since every home folder has one."""
        return bool(names.LOG.fullmatch(entry_name))

    def data_folders(self, folders: Sequence[str]) -> Collection[str]:
        """Those of a work folder."""
        return names.work_among(folders)

    def wants_member(self, path: str) -> bool | None:
        """Of a task's folder, only Nextflow's own files."""
        if names.IN_TASK_FOLDER.search(path):
            return bool(names.task_file_at(path))
        return names.is_history(path) or None

    def recognizes(self, file: LoneFile) -> bool:
        """Whether it has a trace's header, a report's title or a log's lines, or is a task's."""
        if file.run and not file.path and self.wants_member(file.location):
            return True
        if not file.head_has(_HINT) or file.head.startswith(b"{"):
            return False
        from .records import is_record

        return is_record(file)

    def reader(self, reading: Reading) -> Reader:
        """A reader that joins the records of each launch folder."""
        from .reader import NextflowReader

        return NextflowReader(reading.query.work_dir)
