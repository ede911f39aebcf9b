"""What the name of a file or folder says of it."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile

from ..untrusted import redact

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_LOG = re.compile(r"(\.log|\.txt)+(\.(gz|bz2|xz))?$", re.IGNORECASE)
_TEXT = re.compile(r"\.(log|txt|[ct]sv|html?)(\.\d+)?(\.(gz|bz2|xz))?$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z]\w{0,4}$")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)


def plain_name(file_name: str) -> str:
    """A file's name as its runner wrote it, before anyone compressed it."""
    return _COMPRESSED.sub("", file_name.lower())


def is_archive_name(name: str) -> bool:
    """Whether a file is named like an archive."""
    return bool(_ARCHIVE.search(name))


def is_log_name(name: str) -> bool:
    """Whether a file is named like a log."""
    return bool(_LOG.search(name))


def is_text_name(name: str) -> bool:
    """Whether a file that lies in a folder is worth showing to the runners."""
    return bool(_TEXT.search(name))


def may_hold_logs(name: str) -> bool:
    """Whether something that can't be looked at may be a step's folder or a log, by its name."""
    is_data = _EXTENSION.search(name) and not name.endswith(".cwl")
    return not is_data or is_archive_name(name) or is_log_name(name)


def is_hidden(name: str) -> bool:
    """Whether searches skip it, as they do `.git` and what macOS adds to archives."""
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def working_folder() -> str:
    """The current folder, or nothing if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def absolute(path: str) -> str:
    """The path from the root, with links left as they are."""
    return os.path.normpath(path if os.path.isabs(path) else os.path.join(working_folder(), path))


def last_name(path: str) -> str:
    """The last part of a path, unless that is the end of a token, which has slashes of its own."""
    name, shown = os.path.basename(path), os.path.basename(redact(path))
    return name if redact(name) == shown else shown


def stem(name: str) -> str:
    """The name without its extensions: `align` for `align.tar.gz` and for `align.log.txt`."""
    for suffix in (_ARCHIVE, _LOG, _COMPRESSED):
        if suffix.search(name):
            return suffix.sub("", name) or name
    return name


def common_stem(names: Iterable[str]) -> str:
    """The leading words that all the names have: `NA12878` for `NA12878_1` and `NA12878_2`."""
    columns = zip(*(re.split(r"(?=[ _:-])", name) for name in names), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    return "".join(words[0] for words in shared).strip(" _:-")
