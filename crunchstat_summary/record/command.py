"""The command line of `crunchstat-record`."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress

import psutil

from ..cli import terminal
from ..cli.arguments import Parser, checked, positive, ram_size
from ..errors import Error, UsageError
from ..sources.compression import cause_of
from ..version import __version__
from .child import Child
from .recording import LOG_FILES, Recording, Request
from .tree import Tree

_NAME = "crunchstat-record"
_WRONG_USAGE, _NOT_EXECUTABLE, _NOT_FOUND = 2, 126, 127
_LEAST_INTERVAL, _USUAL_INTERVAL, _LONGEST_USUAL_INTERVAL = 0.01, 1, 10
_INTERVAL_SHARE = 1 / 600  # of the time so far: a long run needs fewer samples
_MOST_OVERHEAD = 0.01  # of one core
_GLANCES = (0.01, 0.04, 0.15, 0.4)  # seconds at which a brief program's memory is noted too

_DESCRIPTION = """\
Run a command, and report what it used, why it failed, and what to request.

examples:
  crunchstat-record -- bwa mem ref.fa reads.fq > reads.sam
  crunchstat-record -d logs/sort -o sort.html -- samtools sort reads.bam
"""
_EPILOG = "exit status: the command's own; 127 if it was not found; 2 for wrong usage."


def _parser() -> Parser:
    parser = Parser(_NAME, "[options] -- COMMAND [ARGUMENT ...]", _DESCRIPTION, _EPILOG)
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add("-d", "--directory", metavar="DIR", help="keep the logs in DIR (default: keep none)")
    add("-o", "--output", metavar="FILE", help="write the report to FILE, not to stderr")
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


def start() -> None:
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    args = parser.parse_args(argv)
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        parser.error("give the command to run, after --")
    if any(os.path.lexists(os.path.join(args.directory or os.devnull, one)) for one in LOG_FILES):
        _say(f"{args.directory}: it holds logs already: choose another folder")
        return _WRONG_USAGE

    with ExitStack() as stack:
        recorder = _Recorder(command, Request(args.vcpus, args.ram))
        recorder.open(args.directory, stack)
        try:
            exit_code = recorder.run(args.interval)
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError)
            _say(f"{command[0]}: {'command not found' if is_missing else cause_of(error)}")
            recorder.discard()
            return _NOT_FOUND if is_missing else _NOT_EXECUTABLE
        try:
            if recorder.folder:
                _report(recorder.folder, args.output, is_kept=recorder.folder == args.directory)
        except Error as error:
            _say(str(error))
        except (KeyboardInterrupt, OSError):
            pass  # the status is the command's all the same
        return exit_code


def _say(message: str) -> None:
    terminal.say(message, _NAME)


def _environment() -> Mapping[str, str]:
    """As this process got it. Python adds LC_CTYPE, which would change how `sort` sorts."""
    with suppress(psutil.Error, OSError):
        if "LC_CTYPE" not in psutil.Process().environ():
            return {name: value for name, value in os.environ.items() if name != "LC_CTYPE"}
    return os.environ


class _Recorder:
    """Samples a command while it runs. A fault in that is told once, and never stops it."""

    def __init__(self, command: Sequence[str], request: Request) -> None:
        self.folder: str | None = None
        self._command, self._request, self._environment = command, request, _environment()
        self._recording: Recording | None = None
        self._child = Child(lambda data: self._attempt(lambda logs: logs.add_stderr(data)))

    def open(self, directory: str | None, stack: ExitStack) -> None:
        """Begin the logs in `directory`, or else in a folder that lasts as long as `stack`."""
        try:
            name = os.path.basename(self._command[0]).strip(".") or "command"
            folder = directory or os.path.join(
                stack.enter_context(tempfile.TemporaryDirectory(prefix=f"{_NAME}-")), name
            )
            self._tree = Tree()
            recording = Recording(folder, self._command, self._environment, self._request)
            recording.start()
        except (OSError, psutil.Error) as error:
            _say(f"{directory or 'the temp folder'}: can't keep logs there: {_cause(error)}")
            if directory:
                self.open(None, stack)
        else:
            self.folder, self._recording = folder, recording

    def discard(self) -> None:
        """Take away the logs of a command that never ran, so that their folder can be used."""
        for name in LOG_FILES if self.folder else ():
            with suppress(OSError):
                os.remove(os.path.join(self.folder or "", name))

    def run(self, interval: float | None) -> int:
        """Give its exit status, or raise an OSError if it can't be started."""
        child = self._child
        self._attempt(self._sample)
        with child.running(self._command, self._environment) as pid:
            self._attempt(lambda logs: self._tree.glance_at(pid))
            began = due = time.monotonic()
            glances = [began + seconds for seconds in _GLANCES]
            while child.exit_code is None:
                now, busy = time.monotonic(), time.process_time()
                if now >= due:
                    self._attempt(self._sample)
                    cost = time.process_time() - busy
                    due = now + (interval or _usual_interval(now - began, cost))
                elif glances and now >= glances[0]:
                    self._attempt(lambda logs: self._tree.sample(child.usages))
                    del glances[0]
                child.wait(max(min([due, *glances]) - time.monotonic(), 0))
            ended = time.monotonic()
            self._attempt(self._sample)
        self._attempt(lambda logs: self._finish(logs, ended))
        return child.exit_code

    def _sample(self, logs: Recording) -> None:
        self._tree.note_command(self._command)
        logs.add_sample(time.monotonic(), self._tree.sample(self._child.usages))
        logs.note_delegate(self._tree.delegate)

    def _finish(self, logs: Recording, ended: float) -> None:
        usages = self._child.usages
        faults = sum(usage.ru_majflt for usage in usages)
        logs.finish(ended, self._child.exit_code or 0, self._tree.peak_bytes(usages), faults)

    def _attempt(self, action: Callable[[Recording], object]) -> None:
        try:
            if self._recording:
                action(self._recording)
        except Exception as error:  # whatever it is, the command matters more than its logs
            self._recording = None
            _say(
                f"{self.folder}: the recording stops here, and the command goes on: {_cause(error)}"
            )


def _cause(error: Exception) -> str:
    return cause_of(error) if isinstance(error, OSError) else type(error).__name__


def _usual_interval(seconds_so_far: float, cost_of_a_sample: float) -> float:
    by_length = min(max(_USUAL_INTERVAL, _INTERVAL_SHARE * seconds_so_far), _LONGEST_USUAL_INTERVAL)
    return max(by_length, cost_of_a_sample / _MOST_OVERHEAD)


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
