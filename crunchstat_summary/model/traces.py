"""A container's series. This stands apart, so that a record without any needs no numpy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .series import Trace


class Traces(dict[str, "Trace"]):
    """A container's traces, by the names in TRACE_COLUMNS."""
