"""The reader of saved JSON reports, which are checked before anything trusts them."""

import re
from dataclasses import is_dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec

from ..errors import SourceError
from ..model.container import Metric
from ..model.results import FORMAT_VERSION, Results
from ..sources.bundle import LoneFile
from ..sources.names import plain_name
from ..units import MIB, YEARS, in_utc
from ..untrusted import clean, redact
from .result import ReadResult
from .values import read_text

MAX_REPORT_BYTES = 2048 * MIB
MAX_TEXT_LENGTH = 2**15
_REPORT_START = re.compile(rb'\W*\{\s*"(format_version|cluster|comparison|containers)"')
_LARGEST = 1e60  # above any sum of a log's numbers, and far from overflowing in a product
_MAY_BE_NEGATIVE = {
    *("exit_code", "saving", "vcore_seconds_saved", "mib_seconds_saved"),
    *("change", "ratio", "further_saving"),
}


class _Version(msgspec.Struct):
    format_version: object = None


def recognizes(file: LoneFile) -> bool:
    """Whether it is a saved report. One that lies beside its logs is no second run."""
    head = file.head.replace(b"\0", b"")  # near enough to decoding UTF-16
    is_named_json = not file.run and plain_name(file.location).endswith(".json")
    is_report = _REPORT_START.match(head) or (
        is_named_json and not re.search(rb" (rss|cpus)\b", head)
    )
    return bool(is_report) and not file.is_among_logs


def read(file: LoneFile) -> ReadResult:
    text = read_text(file.chunks, MAX_REPORT_BYTES, file.size)
    return ReadResult(saved={file.location: _parse(text)})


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
        if any(one.at > later.at for one, later in pairwise(document.workflow.timeline)):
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
                vars(value)[name] = _checked(getattr(value, name), name)
        case msgspec.Struct():
            for name, item in msgspec.structs.asdict(value).items():
                _checked(item, name)
    return value


def _check_range(number: float, key: str, least: float) -> None:
    if not least <= number < _LARGEST:
        raise ValueError(f"{key} is out of range")


_redacted = lru_cache(maxsize=1024)(redact)  # names repeat in every container
