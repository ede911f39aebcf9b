"""The rows of an `execution_report.html`, which has every field of every task in a script."""

import html
import json
import re
from collections.abc import Iterator

from .fatal import Fatal, fatal_in
from .fields import Row

_SIGNATURE = re.compile(
    r"(?i)Nextflow Workflow Report\s*</title>|content=.Nextflow workflow report"
)
_TASKS = re.compile(r'window\.data\s*=\s*\{\s*"trace"\s*:\s*(\[|null)')
_BETWEEN_TASKS = re.compile(r"[\s,]*")
_ESCAPED_QUOTE = re.compile(r"(\\\\)|\\(')")  # JavaScript has it, and JSON doesn't


def is_report(head: str) -> bool:
    """Whether a text begins as a report does."""
    return bool(_SIGNATURE.search(head))


def why_without_tasks(text: str) -> str:
    """What to say of a report that gave no row."""
    if (start := _TASKS.search(text)) and start[1] == "[":
        return "it lists no task"
    return "the report has no task data, as is usual over 10,000 tasks: read the run's trace file"


def fatal_of(text: str) -> Fatal | None:
    """Its account of the failure that ended the run."""
    start = text.find("<pre>Error executing process")
    if start < 0:
        return None
    message = text[start + len("<pre>") : text.find("</pre>", start)]
    return fatal_in(html.unescape(message).replace("\r\n", "\n"))


def rows_of(text: str) -> Iterator[tuple[str, Row | None]]:
    """Each task after its place in the list. Damage ends the list with None."""
    if not (start := _TASKS.search(text)) or start[1] == "null":
        return
    data, decoder = _ESCAPED_QUOTE.sub(r"\1\2", text[start.end() :]), json.JSONDecoder(strict=False)
    position = number = 0
    while (gap := _BETWEEN_TASKS.match(data, position)) and not data.startswith("]", gap.end()):
        number += 1
        try:
            task, position = decoder.raw_decode(data, gap.end())
        except (ValueError, RecursionError):
            yield f"the list from task {number:,} on", None
            return
        yield f"task {number:,}", _as_row(task)


def _as_row(task: object) -> Row | None:
    if not isinstance(task, dict) or task.keys().isdisjoint(["name", "process"]):
        return None
    return {key: "" if value is None else str(value).strip() for key, value in task.items()}
