"""Rows of figures as a pandas DataFrame. Only this needs pandas, which is slow to import."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar, get_args, get_type_hints

import pandas as pd

from ..model.figure import columns

Row = TypeVar("Row")

_DTYPES = {bool: "boolean", int: "Int64", float: "float64", datetime: "datetime64[us, UTC]"}
_LARGEST_INT = 2**63


def frame_of(kind: type[Row], rows: Sequence[Row]) -> pd.DataFrame:
    """A column for each flat key of `kind`. An unknown figure is missing, and never 0."""
    hints = get_type_hints(kind)
    return pd.DataFrame(
        {key: _column(list(map(attrgetter(key), rows)), hints[key]) for key in columns(kind)}
    )


def _column(values: list[Any], hint: Any) -> "pd.Series[Any]":
    dtype = next((_DTYPES[kind] for kind in (hint, *get_args(hint)) if kind in _DTYPES), "object")
    if dtype == "Int64" and max(filter(None, values), default=0) >= _LARGEST_INT:
        dtype = "float64"
    return pd.Series(values, dtype=dtype)
