"""The command line."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from .cli import terminal
from .cli.arguments import ArgumentParser
from .cli.output import descriptor_of, format_of, write_file, write_stream
from .errors import Error, UsageError
from .reports import BRIEF_FORMATS, COMPARING_FORMATS, setting_formats

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .cli.gate import Rule
    from .parallel import Progress
    from .report import Report

__all__ = ["ArgumentParser", "Command", "main"]

FAILED, WRONG_USAGE, RULE_MET, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


class Command:
    """The command for programs: `run()` reads the sources, and `report()` returns the report."""

    def __init__(self, args: argparse.Namespace) -> None:
        # A namespace made for the Arvados tool lacks the newer options.
        self.args = ArgumentParser().parse_args([])
        vars(self.args).update(vars(args))
        self._report: Report | None = None

    def run(self) -> None:
        """Read the sources that the arguments name."""
        self._report = _summarize(self.args)

    def report(self) -> str:
        """The report, in the format that the arguments name."""
        self._report = self._report or _summarize(self.args)
        return _render(self._report, self.args, self.args.format)


def _render(report: "Report", args: argparse.Namespace, format: str) -> str:
    return report.render(
        format, brief=args.brief, trials=args.trials, spot=args.spot, workflow=args.workflow
    )


def _sources(args: argparse.Namespace) -> list[str]:
    from .runners.arvados.ids import ClusterId

    ids = [ClusterId(uuid) for uuid in (args.job, args.container) if uuid is not None]
    log_files = [] if args.log_file is None else [args.log_file]
    return [*ids, *log_files, *args.sources]


def _executor(address: str | None) -> AbstractContextManager["Executor | None"]:
    if address is None:
        return nullcontext()
    from .cli.scheduler import executor_at

    return executor_at(address)


def _summarize(
    args: argparse.Namespace, progress: "Progress | None" = None, series: bool = True
) -> "Report":
    from .api import summarize

    with _executor(args.scheduler) as executor:
        return summarize(
            *_sources(args) or ["-"],
            vcpus=args.vcpus,
            ram=args.ram,
            instance_types=args.instance_types,
            rates=args.rates,
            at=args.at,
            since=args.since,
            until=args.until,
            baseline=args.baseline,
            skip_child_jobs=args.skip_child_jobs,
            no_excerpts=args.no_excerpts,
            by=args.by,
            work_dir=args.work_dir,
            threads=args.threads or None,
            executor=executor,
            progress=progress,
            series=series,
        )


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = ArgumentParser()
    args = parser.parse_intermixed_args(argv)
    if not _sources(args) and terminal.is_terminal(sys.stdin):
        parser.print_help(sys.stderr)
        return WRONG_USAGE
    try:
        with terminal.messages(args.verbose):
            return _run(args)
    except Error as error:
        terminal.say(str(error))
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED


def _run(args: argparse.Namespace) -> int:
    rules = [_rule(text, args.baseline is not None) for text in args.fail_on]
    path = None if args.output == "-" else args.output
    _check_options(args, _format(args, path))
    if path:
        _refuse_to_overwrite(path, args)
    progress = terminal.ProgressBar()
    try:
        report = _summarize(args, progress, series=_format(args, path) == "html")
    finally:
        progress.close()
    try:
        _write(report, args, path)
    except BrokenPipeError:  # `| head` must not hide a rule that was met
        return _verdict(report, rules, args.strict) or PIPE_CLOSED
    return _verdict(report, rules, args.strict)


def _refuse_to_overwrite(path: str, args: argparse.Namespace) -> None:
    if descriptor_of(path) is None and os.path.isfile(path):
        from .cli.inputs import is_an_input

        if is_an_input(path, _sources(args) or ["-"], args):
            raise UsageError(f"{path}: the report would overwrite its own source")


def _rule(text: str, has_baseline: bool) -> "Rule":
    from .cli.gate import parse_rule

    return parse_rule(text, has_baseline)


def _format(args: argparse.Namespace, path: str | None) -> str:
    if args.format_given:
        return str(args.format)
    for_people = args.brief or (path is None and terminal.is_terminal(sys.stdout))
    usual = "patch" if args.workflow else "table" if for_people else "text"
    return (path and format_of(path)) or usual


def _check_options(args: argparse.Namespace, format: str) -> None:
    """Refuse what can't work, and say what has no effect, before any log is read."""
    if format == "patch" and not args.workflow:
        raise UsageError("--format patch needs --workflow FILE")
    if args.workflow and format != "patch":
        raise UsageError("--workflow is for --format patch")
    for is_set, lack, formats in (
        (args.baseline, "shows no comparison", COMPARING_FORMATS),
        (args.brief, "has no brief form", BRIEF_FORMATS),
        (args.spot, "has no settings for --spot to change", setting_formats()),
        (args.trials, "has no settings for --trials to change", setting_formats()),
    ):
        if is_set and format not in formats:
            terminal.say(f"{format} {lack}: use one of {', '.join(formats)}")


def _write(report: "Report", args: argparse.Namespace, path: str | None) -> None:
    format = _format(args, path)
    has_no_logs = all(container.is_table_row for container in report.containers)
    if format == "text" and has_no_logs and not args.format_given:  # which is all about stat lines
        format = "table"
    if format == "table":
        from .reports.content.blocks import Detail
        from .reports.table import Terminal, render

        screen = Terminal() if path else Terminal(*terminal.abilities_of(sys.stdout))
        detail = Detail.BRIEF if args.brief else Detail.COMPLETE if args.all else Detail.USUAL
        text: Iterable[str] = [render(report, detail, screen)]
    elif format == "json":
        from .reports.json import pieces

        text = pieces(report)
    else:
        text = [_render(report, args, format)]
    if path is None:
        write_stream(sys.stdout, text, is_for_people=format in ("table", "text"))
    else:
        write_file(path, text)


def _verdict(report: "Report", rules: Sequence["Rule"], strict: bool) -> int:
    is_partial = report.partial or bool(report.comparison and report.comparison.partial)
    has_failed, is_met = report.has_unread_sources, False
    for rule in rules:
        try:
            if evidence := rule.met_by(report):
                terminal.say(f"rule met: {rule.text}: {evidence}")
                is_met = True
        except Error as error:
            terminal.say(str(error))
            has_failed = True
    if strict and is_partial:
        terminal.say("the result is partial, and --strict is set")
        has_failed = True
    elif rules and is_partial:
        terminal.say("the rules were checked on a partial result; --strict would fail it")
    if has_failed:
        return FAILED
    return RULE_MET if is_met else 0
