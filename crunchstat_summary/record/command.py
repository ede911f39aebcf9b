"""The command line of `crunchstat-record`."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

import psutil

from ..cli.output import format_of
from ..cli.parser import Parser, checked, positive, ram_size
from ..errors import Error, UsageError
from ..reports import formats
from ..sources.compression import cause_of
from ..version import __version__
from .child import given_environment, run_instead
from .destination import Destination
from .job import JobIdentity, PlannedResources
from .log_writer import LOG_FILES
from .recorder import PROGRAM, Recorder, cause_in_words, say
from .reporting import ReportOptions, give_report
from .signals import end_like

_WRONG_USAGE, _NOT_EXECUTABLE, _NOT_FOUND = 2, 126, 127
_LEAST_INTERVAL = 0.01
_FORMATS = [name for name in formats() if name != "patch"]  # which needs a workflow

_DESCRIPTION = """\
Run a command, and report what it used, why it failed, and what to request.

examples:
  crunchstat-record -- bwa mem ref.fa reads.fq > reads.sam
  crunchstat-record -d logs/sort -o sort.html -- samtools sort reads.bam
  crunchstat-record -d logs --step align --sample NA12878 -- ./align.sh NA12878
"""
_EPILOG = "exit status: the command's own; 127 if it was not found; 2 for wrong usage."


def _parser() -> Parser:
    parser = Parser(PROGRAM, "[options] -- COMMAND [ARGUMENT ...]", _DESCRIPTION, _EPILOG)
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add("-d", "--directory", metavar="DIR", help="keep the logs in DIR (default: keep none)")
    add("-o", "--output", metavar="FILE", help="write the report to FILE, not to stderr")
    add("--format", choices=_FORMATS, metavar="FORMAT", help="as in crunchstat-summary")
    add("--all", action="store_true", help="the full report, not the short one")
    add("-q", "--quiet", action="store_true", help="give no report on stderr")
    add("--step", type=_name, metavar="NAME", help="add to the workflow in DIR, as this step")
    add("--sample", type=_name, metavar="NAME", help="the sample that the step works on")
    add("--interval", type=_interval, metavar="SECONDS", help="between readings (default: 1 to 10)")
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
    """Run the command, and return its exit status, or die by the signal that ended it."""
    parser = _parser()
    args = parser.parse_args(argv)
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        parser.error("give the command to run, after --")
    if args.sample and not args.step:
        parser.error("--sample needs --step")
    if args.step and not args.directory:
        parser.error("--step needs -d, the folder that collects the workflow")
    try:
        with ExitStack() as cleanup:
            returncode = _record(command, args, cleanup)
    except Error as error:
        say(str(error))
        return _WRONG_USAGE
    except KeyboardInterrupt:  # before the command began, or during the report
        returncode = -signal.SIGINT
    return end_like(returncode)


def _record(command: Sequence[str], args: argparse.Namespace, cleanup: ExitStack) -> int:
    """Give the command's return code. An Error means that it was never started."""
    destination = Destination(args.output) if args.output not in (None, "-") else None
    format = args.format or (destination and format_of(destination.path)) or "table"
    if format not in _FORMATS:
        raise UsageError(f"{args.output}: for a patch, run crunchstat-summary on the logs")
    if args.directory and any(os.path.lexists(f"{args.directory}/{name}") for name in LOG_FILES):
        raise UsageError(f"{args.directory}: it holds logs already: choose another folder")

    recorder = _recorder_or_command(command, PlannedResources(args.vcpus, args.ram))
    job = JobIdentity(args.step, args.sample) if args.step else None
    are_logs_kept = bool(args.directory) and recorder.open(args.directory, job)
    if not are_logs_kept:
        _open_temporarily(recorder, command, job, cleanup)
    try:
        if destination:
            destination.check(command, recorder.folder)
    except Error:
        recorder.discard()
        raise
    try:
        returncode = recorder.run(args.interval)
    except OSError as error:
        return _not_started(command, error)

    options = ReportOptions(args.output, format, args.all, are_logs_kept)
    if destination and destination.was_changed():
        say(f"{destination.path}: it was written while the command ran, and is left as it is")
        options = options._replace(output=None, format="table")
    if recorder.folder and (options.output or not args.quiet):
        give_report(recorder.folder, options)
        if _is_cwltool(command):
            say("this is the whole run: for each step's use and request, run crunchstat-cwltool")
    return returncode


def _is_cwltool(command: Sequence[str]) -> bool:
    return os.path.basename(command[0]) == "cwltool" or list(command[1:3]) == ["-m", "cwltool"]


def _recorder_or_command(
    command: Sequence[str],
    request: PlannedResources,
    environment: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
) -> Recorder:
    """A recorder. Where none can be set up, this process becomes the command itself."""
    try:
        return Recorder(command, request, environment, secrets)
    except (OSError, MemoryError, psutil.Error) as error:
        say(f"the command runs unrecorded: {cause_in_words(error)}")
    try:
        run_instead(command, given_environment() if environment is None else environment)
    except OSError as error:
        sys.exit(_not_started(command, error))


def _open_temporarily(
    recorder: Recorder, command: Sequence[str], job: JobIdentity | None, cleanup: ExitStack
) -> None:
    """Keep the logs only until the report is made, in a folder named after the command."""
    try:
        folder = tempfile.TemporaryDirectory(prefix=f"{PROGRAM}-", ignore_cleanup_errors=True)
    except OSError as error:
        say(f"the temp folder: can't keep logs there: {cause_of(error)}")
    else:
        name = os.path.basename(command[0]).strip(".") or "command"
        recorder.open(os.path.join(cleanup.enter_context(folder), name), job)


def record_job(
    command: Sequence[str],
    directory: str,
    job: JobIdentity,
    request: PlannedResources,
    environment: Mapping[str, str] | None = None,
    secrets: Sequence[str] = (),
) -> int:
    """Run one job of a workflow, add its recording to `directory`, and return its exit status.

    This is for a runner's wrapper, and gives no report. It takes over the signals and the children
    of the process that calls it, and dies by a signal that ended the job. So each job needs a
    process of its own.
    """
    recorder = _recorder_or_command(command, request, environment, secrets)
    recorder.open(directory, job)
    try:
        return end_like(recorder.run())
    except OSError as error:
        return _not_started(command, error)


def _not_started(command: Sequence[str], error: OSError) -> int:
    is_missing = isinstance(error, FileNotFoundError)
    say(f"{command[0]}: {'command not found' if is_missing else cause_of(error)}")
    return _NOT_FOUND if is_missing else _NOT_EXECUTABLE
