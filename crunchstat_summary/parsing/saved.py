"""A saved JSON report, checked before anything trusts it."""

from dataclasses import is_dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec

from ..errors import SourceError
from ..model.document import FORMAT_VERSION, Document
from ..units import YEARS
from ..untrusted import clean, redact

_LARGEST = 1e30
_MAY_BE_NEGATIVE = {
    "exit_code",
    "saving",
    "change",
    "ratio",
    "vcore_seconds_saved",
    "mib_seconds_saved",
}


class _Version(msgspec.Struct):
    format_version: int | None = None


def parse_report(text: bytes) -> Document:
    text = text.strip(b" \t\r\n\0\x1a")
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if version is None:
            raise SourceError("it is JSON, but neither a saved report nor a log")
        if version > FORMAT_VERSION:
            raise SourceError(
                f"it is a report of format {version}, and this release reads up to format "
                f"{FORMAT_VERSION}; upgrade crunchstat-summary"
            )
        document = msgspec.json.decode(text, type=Document)
        if version < 1 or not document.containers or not document.steps:
            raise ValueError("it has no containers, no steps or no valid format_version")
        _checked(document, "")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise SourceError(f"it is a damaged report: {clean(str(error))}") from None
    return document


def _checked(value: Any, key: str) -> Any:
    """The value with its text made safe; a ValueError for what no release can have written."""
    match value:
        case None | bool():
            pass
        case int() | float():
            if not (-_LARGEST if key in _MAY_BE_NEGATIVE else 0) <= value < _LARGEST:
                raise ValueError(f"{key} is out of range")
        case str():
            return redact(value)
        case datetime():
            if value.utcoffset() != timedelta(0) or value.year not in YEARS:
                raise ValueError(f"{key} is not a plausible time in UTC")
        case list() | tuple():
            return type(value)(_checked(item, key) for item in value)
        case dict():
            return {redact(name): _checked(item, key) for name, item in value.items()}
        case msgspec.Struct():
            for name in value.__struct_fields__:
                _checked(getattr(value, name), name)
        case _ if is_dataclass(value):
            for name in value.__dataclass_fields__:
                object.__setattr__(value, name, _checked(getattr(value, name), name))
    return value
