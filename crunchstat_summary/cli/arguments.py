"""The command's options."""

import argparse
from typing import Any

from ..reports import formats
from ..units import parse_end, parse_time
from ..version import __version__
from .parser import Parser, checked, positive, ram_size

_DESCRIPTION = """\
What a workflow's steps used and cost, why they failed, and what to request.

examples:
  crunchstat-summary logs/                    a log collection, or many of them
  crunchstat-summary crunchstat.txt --vcpus 8 --ram 16G
  crunchstat-summary zzzzz-xvhdp-0123456789abcde -o report.html
  crunchstat-summary logs/ --format cwl       requests to paste into your tools
  crunchstat-summary trace.txt -o new.config  the same for a Nextflow run
  crunchstat-summary slurm:                   your Slurm jobs of the last week
  crunchstat-summary new/ --baseline old.json --fail-on 'cost>+10%'
"""
_EPILOG = """\
exit status: 0 a report; 1 a source can't be read, or is no log; 2 wrong usage;
3 a --fail-on rule was met."""


class ArgumentParser(Parser):
    """The options of `crunchstat-summary`."""

    def __init__(self) -> None:
        super().__init__("crunchstat-summary", "[SOURCE ...] [options]", _DESCRIPTION, _EPILOG)
        self.set_defaults(format_given=False)
        add = self.add_argument_group("common").add_argument
        add(
            "sources",
            metavar="SOURCE",
            nargs="*",
            help="a log file, folder, zip or tar; an Arvados UUID, hash or Workbench URL; "
            "a Nextflow launch folder, trace or report; slurm:, slurm:JOB or the output of sacct; "
            "a saved JSON report; - for stdin",
        )
        add(
            "--format",
            choices=formats(),
            default="text",
            action=_Format,
            metavar="FORMAT",
            help=f"{', '.join(formats())} (default: by -o; else table, or text in a pipe)",
        )
        add("-o", "--output", metavar="FILE", help="write the report to FILE")
        add("--vcpus", type=positive, metavar="N", help="the cores requested, if logs lack it")
        add("--ram", type=checked(ram_size), metavar="SIZE", help="the RAM requested, like 8G")
        add("--instance-types", metavar="FILE", help="a price list: the cluster's config")
        add(
            "--rates",
            metavar="RATES",
            help="dollars a core-hour, GiB-hour and GPU-hour, like cpu=0.03,ram=0.004,gpu=1.2",
        )
        add("--all", action="store_true", help="every row and column in a table report")
        add("--brief", action="store_true", help="only the headline, failures, changes and steps")
        add("--no-excerpts", action="store_true", help="quote nothing that a container wrote")
        add("--by", metavar="INPUT", help="name samples by this CWL input")
        add("--work-dir", metavar="DIR", help="where Nextflow's work folder is now")

        add = self.add_argument_group("applying the advice").add_argument
        add("--workflow", metavar="FILE", help="the workflow that --format patch changes")
        add("--trials", action="store_true", help="take the trials too, in settings and patches")
        add("--spot", action="store_true", help="move steps to spot instances too, where that pays")

        add = self.add_argument_group("many runs").add_argument
        add("--baseline", metavar="SOURCE", help="show the change from this run")
        add(
            "--fail-on",
            action="append",
            default=[],
            metavar="RULE",
            help="exit 3 on a finding (out-of-memory), a limit (cost>25) or a change (cost>+10%%)",
        )
        add("--since", type=checked(parse_time), metavar="TIME", help="only runs begun from TIME")
        add("--until", type=checked(parse_end), metavar="TIME", help="only runs begun up to TIME")
        add("--scheduler", metavar="ADDRESS", help="read the logs on this Dask cluster")

        group = self.add_argument_group("as in the Arvados tool")
        add = group.add_mutually_exclusive_group().add_argument
        add("--job", "--container-request", metavar="UUID", help="a request, with its children")
        add("--container", metavar="UUID", help="the request of a container")
        add("--log-file", metavar="FILE", help="a log file")
        add = group.add_argument
        add("--skip-child-jobs", action="store_true", help="leave out child containers")
        add("--threads", type=_threads, metavar="N", help="the most logs to read at a time")

        add = self.add_argument_group("other").add_argument
        add(
            "--at",
            type=checked(parse_time),
            metavar="TIME",
            help="the instant of the queue figures (default: busiest)",
        )
        add("--strict", action="store_true", help="exit 1 if the result is partial")
        add(
            "-v",
            "--verbose",
            action="count",
            default=0,
            help="say what was read; twice, each container",
        )
        add("--version", action="version", version=f"%(prog)s {__version__}", help="the version")
        add("-h", "--help", action="help", help="this help")


class _Format(argparse.Action):
    """Programs written for the Arvados tool expect `text` by default; a terminal gets `table`."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, option: Any = None) -> None:
        args.format, args.format_given = value, True


def _threads(text: str) -> int | None:
    return None if text == "0" else positive(text)
