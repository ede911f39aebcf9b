"""A figure's label, unit and meaning, stated once beside its field."""

import dataclasses
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from ..units import roughly

UNKNOWN = "-"


class Figure(NamedTuple):
    """The definition of a figure: what it is called, how it is written and what it means."""

    label: str
    write: Callable[[Any], str]
    meaning: str
    estimated_by: str | None  # the field that says whether this one is an estimate
    flat: bool  # one value, so a column of CSV and of the DataFrame


def figure(
    label: str,
    write: Callable[[Any], str],
    meaning: str,
    default: Any = None,
    estimated_by: str | None = None,
) -> Any:
    """A dataclass field that holds one value, unknown by default."""
    definition = Figure(label, write, meaning, estimated_by, flat=True)
    return dataclasses.field(default=default, metadata={Figure: definition})


def nested(label: str, meaning: str, empty: Callable[[], Any] = lambda: None) -> Any:
    """A dataclass field that holds a list, a map or an object."""
    definition = Figure(label, str, meaning, None, flat=False)
    return dataclasses.field(default_factory=empty, metadata={Figure: definition})


@cache
def figures(kind: Any) -> dict[str, Figure]:
    """The definitions of a record class's figures, by their keys."""
    fields = dataclasses.fields(kind)
    return {field.name: field.metadata[Figure] for field in fields if Figure in field.metadata}


def columns(kind: Any) -> list[str]:
    """The keys of a record class's figures that have one value each."""
    return [key for key, definition in figures(kind).items() if definition.flat]


def label(kind: Any, key: str) -> str:
    """What a record class's figure is called."""
    return figures(kind)[key].label


def read(owner: Any, key: str) -> Any:
    """A figure's value by its key, for lists of columns and for rules that users write."""
    return getattr(owner, key)


def short_repr(owner: Any, *keys: str) -> str:
    """A repr of a few figures. All of them, with all that is nested, can fill many screens."""
    shown = ", ".join(f"{key}={read(owner, key)!r}" for key in keys)
    return f"{type(owner).__name__}({shown}, ...)"


def show(owner: Any, key: str) -> str:
    """A figure as people read it: in its unit, `~` before an estimate, `-` when unknown."""
    value, definition = read(owner, key), figures(owner.__class__)[key]
    if value is None:
        return UNKNOWN
    is_estimate = definition.estimated_by and read(owner, definition.estimated_by)
    return roughly(definition.write(value)) if is_estimate else definition.write(value)
