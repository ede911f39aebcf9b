"""What a file's name suggests, where its content can't be asked first."""

import os
import re

from ..untrusted import redact

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_LOG = re.compile(r"(\.log|\.txt)+(\.(gz|bz2|xz))?$", re.IGNORECASE)
COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)


def is_archive_name(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def is_log_name(name: str) -> bool:
    return bool(_LOG.search(name))


def is_hidden(name: str) -> bool:
    """Version control's folders, and what macOS adds to archives."""
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def last_name(path: str) -> str:
    """A token has slashes, so it is taken out of the whole path first."""
    return os.path.basename(redact(path))


def stem(name: str) -> str:
    """`align` for `align.tar.gz` and for `align.log.txt`."""
    for suffix in (_ARCHIVE, _LOG, COMPRESSED_SUFFIX):
        if suffix.search(name):
            return suffix.sub("", name) or name
    return name
