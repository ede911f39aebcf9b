"""Arvados ids, and telling them from paths."""

import os
import re
from typing import Literal, NamedTuple

from ...errors import SourceError

Kind = Literal["request", "container", "collection", "project"]

_KINDS: dict[str, Kind] = {
    "xvhdp": "request",
    "dz642": "container",
    "4zz18": "collection",
    "j7d0g": "project",
    "tpzed": "project",  # a user's UUID stands for their home project
}
_CRUNCH_V1_JOB = "8i9sb"
_UUID = re.compile(r"[0-9a-z]{5}-([0-9a-z]{5})-[0-9a-z]{15}")
_HASH = re.compile(r"[0-9a-f]{32}\+\d{1,12}")
_MISTYPED = re.compile(rf"\w*-({'|'.join(_KINDS)})-\w*|[0-9a-f]{{32}}\+?", re.IGNORECASE)
_URL = re.compile(r"https?://(?:[^/?#]*@)?(?P<host>[^/?#]*)(?P<path>[^?]*)", re.IGNORECASE)


class ClusterId(str):
    """A source that is to be looked up on the cluster, even if a file has the same name."""

    api: object = None  # an SDK client to ask, in place of one made from the usual settings


class Target(NamedTuple):
    """A record on a cluster, and what kind it is."""

    kind: Kind
    id: str


def is_cluster_source(source: object) -> bool:
    """Whether it is meant as an id, well formed or not. A path that exists is a path."""
    if isinstance(source, ClusterId):
        return True
    if not isinstance(source, str):
        return False
    text = _bare(source)
    resembles = any(form.fullmatch(text) for form in (_UUID, _HASH, _MISTYPED)) or _URL.match(text)
    return bool(resembles) and not os.path.lexists(source)


def parse_id(source: str) -> Target:
    """Of a URL, only the id counts. Its host is never asked, and its query may hold a token."""
    text = _bare(source)
    if url := _URL.match(text):
        from urllib.parse import unquote

        for part in re.split("[/#]", unquote(url["path"])):
            if target := _target(part.removeprefix("c=")):
                return target
        raise SourceError(
            f"the URL at {url['host']} names no process, collection or project: "
            "copy the address of its page in Workbench"
        )
    if target := _target(text):
        return target
    if (uuid := _UUID.fullmatch(text)) and uuid[1] == _CRUNCH_V1_JOB:
        raise SourceError(
            f"{text}: clusters no longer list Crunch v1 jobs; name its log collection"
        )
    if uuid:
        raise SourceError(f"{text}: give the UUID of a request, container, collection or project")
    raise SourceError(
        f"{text!r} is not an Arvados id: give a UUID like zzzzz-xvhdp-0123456789abcde, "
        "a portable data hash or a Workbench URL"
    )


def _bare(source: str) -> str:
    return source.strip().removeprefix("keep:")


def _target(text: str) -> Target | None:
    if _HASH.fullmatch(text):
        return Target("collection", text)
    uuid = _UUID.fullmatch(text)
    return Target(_KINDS[uuid[1]], text) if uuid and uuid[1] in _KINDS else None
