"""Where the report on a run goes: to standard error, or to files that are none of the run's."""

import os
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...cli import terminal
from ...cli.inputs import files_of_workflow
from ...cli.output import format_of, write_file, write_stream
from ...errors import Error, UsageError
from ..destination import Destination
from .run import WorkflowRun, say

if TYPE_CHECKING:
    from ...report import Report


class Outputs:
    """The reports that were asked for. Raises an Error at once for one that can't be written."""

    def __init__(self, paths: Sequence[str], workflow: str, arguments: Sequence[str]) -> None:
        self._workflow = workflow
        self._destinations = [Destination(path) for path in paths]
        named = ["cwltool", *arguments, *files_of_workflow(workflow)] if paths else []
        for destination in self._destinations:
            if destination.path == "-":
                raise UsageError("standard output is cwltool's: give the report a file")
            destination.check(named, None)

    def write(self, run: WorkflowRun, are_logs_kept: bool) -> None:
        """Report on the run's jobs, if it had any. What can't go to its file is shown instead."""
        if not run.folder:
            if self._destinations:
                say("no job ran, so there is no report")
            return
        try:
            report = _report(run.folder, are_logs_kept)
            written = [self._write_to(place, report, run) for place in self._destinations]
            if not written or not all(written):
                _show(report)
                say(_way_to_more(run.folder if are_logs_kept else None))
        except Error as error:
            say(str(error))

    def _write_to(self, destination: Destination, report: "Report", run: WorkflowRun) -> bool:
        path = destination.path
        try:
            if destination.was_changed() or os.path.realpath(path) in run.input_paths:
                raise Error(f"{path}: the report would overwrite a file of the workflow's")
            write_file(path, [report.render(format_of(path) or "table", workflow=self._workflow)])
        except Error as error:
            say(str(error))
            return False
        return True


def _report(folder: str, are_logs_kept: bool) -> "Report":
    from ...api import summarize

    report = summarize(folder)
    if not are_logs_kept:
        for container in report.containers:
            container.location = container.log_bytes = None
    return report


def _show(report: "Report") -> None:
    from ...reports.table import Terminal, render

    screen = Terminal(*terminal.abilities_of(sys.stderr))
    write_stream(sys.stderr, ["\n", render(report, terminal=screen)], is_for_people=True)


def _way_to_more(folder: str | None) -> str:
    """The report names options of crunchstat-summary, which this command lacks."""
    if folder:
        return f"for the options above, run: crunchstat-summary {shlex.quote(folder)}"
    return (
        "the options above are crunchstat-summary's, for logs that --crunchstat-dir keeps\n"
        "for a patch at once, add --crunchstat-output new.patch"
    )
