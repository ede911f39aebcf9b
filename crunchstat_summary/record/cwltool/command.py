"""The command line of `crunchstat-cwltool`."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from ...cli import terminal
from ...cli.parser import Parser
from ...errors import Error
from .outputs import Outputs
from .run import PROGRAM, WorkflowRun, say

_FAILED, _WRONG_USAGE = 1, 2

_USAGE = "[options] CWLTOOL_ARGUMENTS..."
_DESCRIPTION = """\
Run cwltool, record each job, and report what each step used and should request.

examples:
  crunchstat-cwltool workflow.cwl job.yml
  crunchstat-cwltool --crunchstat-output new.patch workflow.cwl job.yml
"""
_EPILOG = """\
All other arguments are cwltool's: see cwltool --help.
exit status: cwltool's own; 2 for wrong usage."""


def _parser() -> Parser:
    parser = Parser(PROGRAM, _USAGE, _DESCRIPTION, _EPILOG)
    parser.allow_abbrev = False  # or it would take cwltool's options for its own
    add = parser.add_argument
    add("--crunchstat-dir", metavar="DIR", help="keep the logs in DIR (default: keep none)")
    add(
        "--crunchstat-output",
        action="append",
        default=[],
        metavar="FILE",
        help="write the report to FILE, not to stderr; may be repeated",
    )
    return parser


def start() -> None:
    """The entry point of the installed command."""
    sys.exit(main())


def main(argv: Sequence[str] | None = None) -> int:
    """Run cwltool, report on its jobs, and return its exit status."""
    parser = _parser()
    own, arguments = _split(parser, sys.argv[1:] if argv is None else argv)
    if arguments in (["-h"], ["--help"]):  # after a workflow's name, it asks for that one's inputs
        parser.print_help()
        return 0
    if not find_spec("cwltool"):
        say("cwltool is not installed here: install this package with its extra [cwl]")
        return _FAILED
    from . import hooks

    workflow = hooks.parse(arguments).workflow or "CWLFile"
    try:
        outputs = Outputs(own.crunchstat_output, workflow, arguments)
    except Error as error:
        say(str(error))
        return _WRONG_USAGE

    with tempfile.TemporaryDirectory(prefix=f"{PROGRAM}-", ignore_cleanup_errors=True) as scratch:
        name = os.path.basename(workflow.partition("#")[0].partition("?")[0])
        run = WorkflowRun(name, own.crunchstat_dir or scratch, scratch)
        status = hooks.run_cwltool(arguments, run)
        run.close(status)
        with terminal.messages(0, PROGRAM), suppress(KeyboardInterrupt, BrokenPipeError):
            outputs.write(run, are_logs_kept=bool(own.crunchstat_dir))
        return status


def _split(parser: Parser, argv: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """This command's options, wherever they stand, and the other arguments as they are."""
    own, others = [], []
    words = iter(argv)
    for word in words:
        if not word.startswith("--crunchstat-"):
            others.append(word)
        else:
            own += [word] if "=" in word else [word, *filter(None, [next(words, None)])]
    return parser.parse_args(own), others
