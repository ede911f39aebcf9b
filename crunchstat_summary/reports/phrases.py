"""The phrases that the reports for people share."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..model.container import Container, outcome_in_words
from ..model.figure import label, show
from ..model.results import Results
from ..model.workflow import Workflow
from ..units import count
from .names import attempt_name

_MOST_NAMES = 3


def in_a_line(owner: Any, *keys: str) -> str:
    """`Wait 1m, setup 10s, CPU time 14m`, without the figures that are unknown."""
    known = [key for key in keys if getattr(owner, key) is not None]
    parts = [f"{label(type(owner), key)} {show(owner, key)}" for key in known]
    return ", ".join([*parts[:1], *map(_in_lower_case, parts[1:])])


def _in_lower_case(phrase: str) -> str:
    return phrase if phrase[1].isupper() else phrase[0].lower() + phrase[1:]


def exit_status(container: Container) -> str:
    """`137 SIGKILL`"""
    code = show(container, "exit_code")
    return f"{code} {container.signal}" if container.signal else code


def marks_of(container: Container) -> list[str]:
    return [mark for mark in ("reused", "partial") if getattr(container, mark)]


def outcome_counts(workflow: Workflow) -> dict[str, str]:
    """`12 succeeded` for each outcome, the most common first."""
    counts = Counter(workflow.outcomes).most_common()
    return {outcome: f"{amount:,} {outcome_in_words(outcome)}" for outcome, amount in counts}


def partial_notices(results: Results) -> Iterator[str]:
    partial = [container for container in results.containers if container.partial]
    if len(results.containers) == 1 and partial:
        yield f"Partial: {'; '.join(partial[0].warnings)}."
    elif partial:
        names = [attempt_name(container) for container in partial[:_MOST_NAMES]]
        if len(partial) > _MOST_NAMES:
            names.append("...")
        yield f"Partial: {count(len(partial), 'incomplete log')} ({', '.join(names)})."
    for error in results.errors:
        yield f"Partial: {error}."
