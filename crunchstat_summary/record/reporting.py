"""The report, made in a process of its own so that no fault in that changes the exit status."""

import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..cli import terminal
from ..cli.output import write_file, write_stream
from ..errors import Error
from ..units import size
from .recorder import say

_STDERR = 2


class ReportOptions(NamedTuple):
    """Where the report goes, and in what form."""

    output: str | None  # a path, `-` for standard output, or None for standard error
    format: str
    is_full: bool
    are_logs_kept: bool


def give_report(folder: str, options: ReportOptions) -> None:
    """Report on the recording in `folder`, or say in a line why there is no report.

    The command's limits hold for this process too, and numpy ends a process that lacks memory.
    """
    try:
        pid = os.fork()
    except OSError:
        _say_why_not()
        return
    if not pid:
        status = 1
        try:
            _report(folder, options)
            status = 0
        finally:
            os._exit(status)
    try:
        if os.waitpid(pid, 0)[1]:
            _say_why_not()
    except KeyboardInterrupt:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
        raise


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """Keep standard error for our own words, and start no threads, which take address space."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    stderr = os.dup(_STDERR)
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
    try:
        yield
    finally:
        os.dup2(stderr, _STDERR)


def _say_why_not() -> None:
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        say("can't make the report: keep the logs with -d, and run crunchstat-summary on them")
    else:
        say(f"can't make the report under `ulimit -v` of {size(limit)}, which the command had too")


def _report(folder: str, options: ReportOptions) -> None:
    stream = {None: sys.stderr, "-": sys.stdout}.get(options.output)
    abilities = terminal.abilities_of(stream) if stream else None
    try:
        with _libraries_silenced():
            text = _text(folder, options, abilities)
        if options.output not in (None, "-"):
            write_file(options.output or "", [text])
        elif options.output:
            write_stream(sys.stdout, [text], is_for_people=options.format == "table")
        elif options.format == "table":  # the command's last line may be unfinished
            write_stream(sys.stderr, ["\n", text], is_for_people=True)
        else:
            write_stream(sys.stderr, [text], is_for_people=False)
    except Error as error:
        say(str(error))
    except BrokenPipeError:
        pass


def _text(folder: str, options: ReportOptions, abilities: tuple[int, bool, bool] | None) -> str:
    from ..api import summarize
    from ..reports.content.blocks import Detail
    from ..reports.table import Terminal, render, render_short

    report = summarize(os.path.join(os.curdir, folder))
    if not options.are_logs_kept:
        for container in report.containers:
            container.location = container.log_bytes = None
    if options.format != "table":
        return report.render(options.format)
    screen = Terminal(*abilities) if abilities else Terminal()
    if options.is_full:
        return render(report, Detail.COMPLETE, screen)
    return render_short(report, screen)
