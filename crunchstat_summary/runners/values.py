"""Typed values out of JSON or YAML that anyone may have edited. What isn't usable is unknown."""

import io
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..errors import SourceError, UsageError
from ..sources.text import as_utf8
from ..units import MIB, YEARS, parse_time
from ..untrusted import clean

MAX_JSON_BYTES = 16 * MIB  # a record with 50,000 mounts is smaller
MAX_CONFIG_BYTES = 2 * MIB  # a config with 2,000 instance types is smaller
_LARGEST = 2**63


def read_text(
    chunks: Iterable[bytes], limit: int = MAX_JSON_BYTES, stored_bytes: int | None = None
) -> bytes:
    """A whole file, as UTF-8. One whose `stored_bytes` are over the limit is refused unread."""
    text, pieces = io.BytesIO(), as_utf8(chunks)
    while max(text.tell(), stored_bytes or 0) <= limit:
        if (piece := next(pieces, None)) is None:
            return text.getvalue()
        text.write(piece)
    raise SourceError(f"it is over the limit of {limit // MIB:,} MiB")


def read_json(chunks: Iterable[bytes]) -> Mapping[str, Any]:
    """The object in a file; an empty file is an empty object."""
    document = read_text(chunks).decode(errors="replace").rstrip(" \t\r\n\0\x1a") or "{}"
    try:
        value = json.loads(document)
    except json.JSONDecodeError as error:
        raise SourceError(f"it is not valid JSON (line {error.lineno}: {error.msg})") from None
    except (RecursionError, ValueError):
        raise SourceError("its JSON is nested too deeply or holds an absurd number") from None
    if value is not None and not isinstance(value, dict):
        raise SourceError("it is not a JSON object")
    return value or {}


def read_config(chunks: Iterable[bytes]) -> Mapping[str, Any]:
    """The map in a file of JSON or YAML."""
    document = read_text(chunks, MAX_CONFIG_BYTES)
    with suppress(SourceError):  # YAML would read JSON too, but slowly, and not with tabs
        return read_json([document])
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        value = YAML(typ="safe", pure=True).load(document.decode(errors="replace").rstrip("\0\x1a"))
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" (line {mark.line + 1})" if mark else ""
        raise SourceError(f"it is neither valid JSON nor valid YAML{line}") from None
    if not isinstance(value, dict):
        raise SourceError("it is not a map of settings")
    return value


def amount(value: object) -> float | None:
    """A number that isn't negative, also if it was saved as a string."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 <= number < _LARGEST else None


def whole(value: object) -> int | None:
    """An amount, rounded up."""
    number = amount(value)
    return None if number is None else math.ceil(number)


def flag(value: object) -> bool:
    """Whether a value says true."""
    return value.strip().lower() == "true" if isinstance(value, str) else value in (True, 1)


def text(value: object) -> str | None:
    """A string that is safe to show, or None for an empty one or anything else."""
    return (clean(value).strip() or None) if isinstance(value, str) else None


def instant(value: object) -> datetime | None:
    """A time in a plausible year, or None."""
    try:
        moment = parse_time(value) if isinstance(value, str) else None
    except UsageError:
        return None
    return moment if moment and moment.year in YEARS else None


def mapping(value: object) -> Mapping[str, Any]:
    """A mapping, or an empty one for anything else."""
    return value if isinstance(value, Mapping) else {}


def texts(value: object) -> tuple[str, ...]:
    """A list of strings, or one alone."""
    items = value if isinstance(value, list) else [value]
    return tuple(word for item in items if (word := text(item)))
