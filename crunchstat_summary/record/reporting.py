"""The report, made in a process of its own so that no fault in that changes the exit status."""

import os
import resource
import signal
import sys
from contextlib import suppress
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
            _silence_libraries()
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


def _silence_libraries() -> None:
    """Keep standard error for our own words, and start no threads, which take address space."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.stderr:
        sys.stderr = open(os.dup(_STDERR), "w", encoding=sys.stderr.encoding)  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)


def _say_why_not() -> None:
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        say("can't make the report: keep the logs with -d, and run crunchstat-summary on them")
    else:
        say(f"can't make the report under `ulimit -v` of {size(limit)}, which the command had too")


def _report(folder: str, options: ReportOptions) -> None:
    try:
        text = _text(folder, options)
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


def _text(folder: str, options: ReportOptions) -> str:
    from ..api import summarize
    from ..reports.content.blocks import Detail
    from ..reports.table import Terminal, render, render_short

    report = summarize(os.path.join(os.curdir, folder))
    if not options.are_logs_kept:
        for container in report.containers:
            container.location = container.log_bytes = None
    if options.format != "table":
        return report.render(options.format)
    stream = {None: sys.stderr, "-": sys.stdout}.get(options.output)
    screen = Terminal(*terminal.abilities_of(stream)) if stream else Terminal()
    if options.is_full:
        return render(report, Detail.COMPLETE, screen)
    return render_short(report, screen)
