"""The reader of saved JSON reports, which are checked before anything trusts them."""

from dataclasses import is_dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec

from ...errors import SourceError
from ...model.metrics import Metric
from ...model.results import FORMAT_VERSION, Results
from ...sources.bundle import LoneFile
from ...units import MIB, YEARS, in_utc
from ...untrusted import clean, redact
from ..values import read_text
from .migration import migrate

MAX_REPORT_BYTES = 2048 * MIB
MAX_TEXT_LENGTH = 2**15
_LARGEST = 1e60  # above any sum of a log's numbers, and far from overflowing in a product
_MAY_BE_NEGATIVE = {
    *("exit_code", "saving", "vcore_seconds_saved", "mib_seconds_saved"),
    *("change", "ratio", "further_saving"),
}


class _Version(msgspec.Struct):
    format_version: object = None


def read_report(file: LoneFile) -> Results:
    """The report in a file, as this release would have it."""
    text = read_text(file.chunks, MAX_REPORT_BYTES, file.size)
    report = _parse(text)
    migrate(report, text)
    return report


def _parse(text: bytes) -> Results:
    if not (text := text.strip(b" \t\r\n\0\x1a")):
        raise SourceError("it is empty")
    if not text.isascii():  # an editor may have saved a name in its own encoding
        text = text.decode(errors="replace").encode()
    try:
        _check_version(text)
        document = msgspec.json.decode(text, type=Results)
        if not document.containers or not document.steps:
            raise ValueError("it has no containers or no steps")
        _checked(document, "")
        if any(
            occupancy.at > later.at for occupancy, later in pairwise(document.workflow.timeline)
        ):
            raise ValueError("its timeline is out of order")
    except RecursionError:
        raise SourceError("its JSON is nested too deeply") from None
    except (msgspec.DecodeError, ValueError) as error:
        raise SourceError(f"it is a damaged report: {clean(str(error))}") from None
    return document


def _check_version(text: bytes) -> None:
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
    except msgspec.ValidationError:  # not an object
        version = None
    if type(version) is not int or version < 1:
        raise SourceError("it is JSON, but neither a saved report nor a log")
    if version > FORMAT_VERSION:
        raise SourceError(
            f"it is a report of format {clean(str(version))}, and this release reads up to format "
            f"{FORMAT_VERSION}; upgrade crunchstat-summary"
        )


def _checked(value: Any, key: str) -> Any:
    """The value with its text made safe; a ValueError for what no release can have written."""
    match value:
        case Metric():  # most of a report. A log's own numbers may be negative.
            for number in (value.max, value.max_rate, value.total):
                _check_range(number or 0, key, -_LARGEST)
        case None | bool():
            pass
        case int() | float():
            _check_range(value, key, -_LARGEST if key in _MAY_BE_NEGATIVE else 0)
        case str():
            if len(value) > MAX_TEXT_LENGTH:
                raise ValueError(f"{key} is over {MAX_TEXT_LENGTH:,} characters long")
            return _redacted(value)
        case dict():
            return {_checked(name, key): _checked(item, key) for name, item in value.items()}
        case list() | tuple():
            return type(value)(_checked(item, key) for item in value)
        case datetime():
            if value.year not in YEARS:
                raise ValueError(f"{key} is not a plausible time")
            return in_utc(value)
        case _ if is_dataclass(value):
            for name in value.__dataclass_fields__:
                object.__setattr__(value, name, _checked(getattr(value, name), name))
        case msgspec.Struct():
            for name, item in msgspec.structs.asdict(value).items():
                _checked(item, name)
    return value


def _check_range(number: float, key: str, least: float) -> None:
    if not least <= number < _LARGEST:
        raise ValueError(f"{key} is out of range")


_redacted = lru_cache(maxsize=1024)(redact)  # names repeat in every container
