"""The labelled failures in `errors/`, and how a report on one is scored."""

from pathlib import Path
from typing import NamedTuple

import msgspec

import crunchstat_summary as cs
from testdata.generator import Attempt, write_collection

SETS = ("known", "tuning", "held-out")
_FOLDER = Path(__file__).parent
# Far below its memory limit, so that only its output and its exit code can tell why it failed.
_QUIET = Attempt(seconds=60, interval=30, fuse_ops=(), hoststat=False, memory=2**28)


class Failure(msgspec.Struct, kw_only=True):
    """What a program wrote as it failed, and the right results."""

    name: str = "made-up"
    stderr: str
    stdout: str = ""
    exit: int = 1
    kind: str = "other"
    also: list[str] = []  # other kinds that are fair
    needs: str | None = None  # part of the line that a person needs
    stated_bytes: int | None = None


class Score(NamedTuple):
    """How a report did. `other` is no wrong cause. The last two are None if no line is needed."""

    cause_is_right: bool
    cause_is_wrong: bool
    line_is_quoted: bool | None
    excerpt_holds_it: bool | None

    @property
    def is_perfect(self):
        """Whether it has the right cause, and quotes any line that is needed."""
        return self.cause_is_right and self.line_is_quoted is not False


def failures_of(set_name):
    """The failures of one of `SETS`."""
    lines = (_FOLDER / "errors" / f"{set_name}.jsonl").read_bytes()
    return msgspec.json.Decoder(Failure).decode_lines(lines)


def report_on_failure(folder, failure, **options):
    """The report on a container that wrote what this failure did."""
    write_collection(folder, _QUIET.but(exit_code=failure.exit))
    (folder / "stderr.txt").write_text(failure.stderr, encoding="utf-8")
    (folder / "stdout.txt").write_text(failure.stdout, encoding="utf-8")
    return cs.summarize(folder, **options)


def score(failure, container):
    """How the container's cause and lines compare with the failure's labels."""
    # A kill is put down to memory only near the limit, which is no matter of the output.
    kind = "child_kill" if container.cause_kind == "unexplained_kill" else container.cause_kind
    is_right = kind in (failure.kind, *failure.also)
    needs = failure.needs
    return Score(
        is_right,
        not is_right and kind != "other",
        needs and needs in (container.error_line or ""),
        needs and any(needs in line for line in container.error_lines),
    )
