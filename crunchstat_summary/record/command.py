"""The command line of `crunchstat-record`."""

import argparse
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from ..cli import terminal
from ..cli.arguments import Parser, checked, positive, ram_size
from ..errors import Error, UsageError
from ..sources.compression import cause_of
from ..version import __version__
from .job import Job, Request
from .recorder import PROGRAM, Recorder, say
from .recording import LOG_FILES

_WRONG_USAGE, _NOT_EXECUTABLE, _NOT_FOUND = 2, 126, 127
_LEAST_INTERVAL = 0.01

_DESCRIPTION = """\
Run a command, and report what it used, why it failed, and what to request.

examples:
  crunchstat-record -- bwa mem ref.fa reads.fq > reads.sam
  crunchstat-record -d logs/sort -o sort.html -- samtools sort reads.bam
"""
_EPILOG = "exit status: the command's own; 127 if it was not found; 2 for wrong usage."


def _parser() -> Parser:
    parser = Parser(PROGRAM, "[options] -- COMMAND [ARGUMENT ...]", _DESCRIPTION, _EPILOG)
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add("-d", "--directory", metavar="DIR", help="keep the logs in DIR (default: keep none)")
    add("-o", "--output", metavar="FILE", help="write the report to FILE, not to stderr")
    add("-q", "--quiet", action="store_true", help="give no report on stderr")
    add("--step", type=_name, metavar="NAME", help="add to the workflow in DIR, as this step")
    add("--sample", type=_name, metavar="NAME", help="the sample that the step works on")
    add("--interval", type=_interval, metavar="SECONDS", help="between samples (default: 1 to 10)")
    add("--vcpus", type=positive, metavar="N", help="the cores that you plan to request")
    add("--ram", type=checked(ram_size), metavar="SIZE", help="the RAM that you plan to request")
    add("--version", action="version", version=f"%(prog)s {__version__}", help="the version")
    add("-h", "--help", action="help", help="this help")
    return parser


def _interval(text: str) -> float:
    with suppress(ValueError):
        if _LEAST_INTERVAL <= (seconds := float(text)) <= 86400:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0.01 to 86400")


def _name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the name is empty")
    return text


def start() -> None:
    """The entry point of the installed command."""
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    args = parser.parse_args(argv)
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        parser.error("give the command to run, after --")
    if args.sample and not args.step:
        parser.error("--sample needs --step")
    if any(os.path.lexists(os.path.join(args.directory or os.devnull, one)) for one in LOG_FILES):
        say(f"{args.directory}: it holds logs already: choose another folder")
        return _WRONG_USAGE

    with ExitStack() as stack:
        recorder = Recorder(command, Request(args.vcpus, args.ram))
        job = Job(args.step, args.sample) if args.step else None
        is_kept = bool(args.directory) and recorder.open(args.directory, job)
        if not is_kept:
            name = os.path.basename(command[0]).strip(".") or "command"
            try:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=f"{PROGRAM}-"))
                recorder.open(os.path.join(folder, name), job)
            except OSError as error:
                say(f"the temp folder: can't keep logs there: {cause_of(error)}")
        try:
            exit_code = recorder.run(args.interval)
        except OSError as error:
            return _not_started(command, error)
        try:
            if recorder.folder and (args.output or not args.quiet):
                _report(recorder.folder, args.output, is_kept)
        except Error as error:
            say(str(error))
        except (KeyboardInterrupt, OSError):
            pass  # the status is the command's all the same
        return exit_code


def record_job(
    command: Sequence[str],
    directory: str,
    job: Job,
    request: Request,
    environment: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
) -> int:
    """Run one job of a workflow, add its recording to `directory`, and return its exit status.

    This is for a runner's wrapper, and gives no report. It takes over the signals and the children
    of the process that calls it, so each job needs a process of its own.
    """
    recorder = Recorder(command, request, environment, secrets)
    recorder.open(directory, job)
    try:
        return recorder.run()
    except OSError as error:
        return _not_started(command, error)


def _not_started(command: Sequence[str], error: OSError) -> int:
    is_missing = isinstance(error, FileNotFoundError)
    say(f"{command[0]}: {'command not found' if is_missing else cause_of(error)}")
    return _NOT_FOUND if is_missing else _NOT_EXECUTABLE


def _report(folder: str, output: str | None, is_kept: bool) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ..api import summarize
    from ..cli.output import format_of, write_file, write_stream
    from ..reports.table import Terminal, render

    report = summarize(os.path.join(os.curdir, folder))
    for container in report.containers if not is_kept else ():
        container.location = container.log_bytes = None
    if output and output != "-":
        if any(
            os.path.realpath(output) == os.path.realpath(f"{folder}/{one}") for one in LOG_FILES
        ):
            raise UsageError(f"{output}: the report would overwrite its own source")
        write_file(output, [report.render(format_of(output) or "table")])
    else:
        stream = sys.stdout if output else sys.stderr
        screen = Terminal(*terminal.abilities_of(stream))
        write_stream(stream, ["\n", render(report, terminal=screen)], is_for_people=True)
