"""Small made-up runs, and the command, for tests that aren't about reading."""

import json
import subprocess
import sys
from pathlib import Path

import crunchstat_summary as cs
from crunchstat_summary.reports import formats
from testdata.generator import Attempt, Step, write_collection

ROOT = Path(__file__).parents[2]
CONTAINER = ROOT / "testdata" / "container"
WORKFLOW = ROOT / "testdata" / "workflow"
PRICES = ROOT / "testdata" / "instance-types.json"
FORMAT_1 = ROOT / "testdata" / "format-1.json"  # as the first release saved it; never rewritten
RECORDED, FIELD = ROOT / "testdata" / "recorded", ROOT / "testdata" / "field"
PIPELINE = ROOT / "testdata" / "pipeline"  # the CWL files that WORKFLOW is a run of
TRACE = ROOT / "testdata" / "nextflow-trace.txt"
REPORT_FORMATS = [name for name in formats() if name != "patch"]  # which needs a workflow too
COMMAND = [sys.executable, "-m", "crunchstat_summary"]

# Ten minutes in few lines, using about what it asks for.
LEAN = Attempt(interval=30, fuse_ops=(), hoststat=False, cpu=1.6, memory=3 * 2**30)


def write_steps(folder, *steps):
    """A collection for each attempt or step. A name that is taken goes in a folder of its own."""
    for number, step in enumerate(step if isinstance(step, Step) else Step(step) for step in steps):
        path = folder / step.label
        write_collection(
            folder / str(number) / step.label if path.exists() else path, *step.history
        )
    return folder


def report_on(folder, *steps, prices=PRICES, **options):
    return cs.summarize(write_steps(folder, *steps), instance_types=prices, **options)


def names(*sources):
    return [container.name for container in cs.summarize(*sources).containers]


def codes(report):
    return [finding.code for finding in report.findings]


def message(report, code):
    """That of the only finding with this code."""
    (finding,) = [finding for finding in report.findings if finding.code == code]
    return finding.message


def prose(text):
    """Without its line breaks and Markdown's escapes."""
    return " ".join(text.replace("\\", "").split())


def write_json(path, value):
    path.write_text(json.dumps(value))
    return path


def run_command(*args, **options):
    """The command in a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, args)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        check=False,
        **options,
    )
