"""Containers as a DataFrame, and pandas's answers as plain values."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, get_args, get_type_hints

import pandas as pd

from ..model.container import Container
from ..model.figure import columns
from .arithmetic import rounded

_DTYPES = {bool: "boolean", int: "Int64", float: "float64", datetime: "datetime64[us, UTC]"}
_COLUMN_TYPES = {
    key: next((_DTYPES[kind] for kind in (hint, *get_args(hint)) if kind in _DTYPES), "object")
    for key, hint in get_type_hints(Container).items()
    if key in columns(Container)
}
_LARGEST_INT = 2**63


def frame_of(containers: Sequence[Container]) -> pd.DataFrame:
    """A row per container and a column per flat key. Unknown is missing, never 0."""
    return pd.DataFrame({key: _column(containers, key) for key in _COLUMN_TYPES})


def _column(containers: Sequence[Container], key: str) -> "pd.Series[Any]":
    values, dtype = list(map(attrgetter(key), containers)), _COLUMN_TYPES[key]
    if dtype == "Int64" and max(filter(None, values), default=0) >= _LARGEST_INT:
        dtype = "float64"
    return pd.Series(values, dtype=dtype)


def real(value: Any) -> float | None:
    return None if pd.isna(value) else rounded(value)


def whole(value: Any) -> int | None:
    return None if pd.isna(value) else int(value)
