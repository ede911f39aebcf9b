"""The log of a running container, from its node by way of the API host."""

from collections.abc import Iterator
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from ..bundle import role_of
from .client import Client
from .faults import Fault, NotFound
from .stored import RemoteFile


def live_files(client: Client, request_uuid: str, container_uuid: str) -> list[RemoteFile]:
    """Fetched whole and at once: if any fails, the saved log is to stand in for all of them."""
    files = []
    try:
        for name, size in _listing(client.log_endpoint(request_uuid, container_uuid, "PROPFIND")):
            if (role := role_of(name)) == "other":
                files.append(RemoteFile(name, role, container_uuid, size, ()))
            elif role:
                body = client.log_endpoint(request_uuid, f"{container_uuid}/{quote(name)}")
                files.append(RemoteFile(name, role, container_uuid, len(body), [body]))
    except NotFound:
        files = []
    if not files:
        raise Fault("the cluster doesn't serve it")
    return files


def _listing(document: bytes) -> Iterator[tuple[str, int | None]]:
    try:
        entries = ElementTree.fromstring(document).iter("{DAV:}response")
    except ElementTree.ParseError:
        raise Fault("its listing is damaged") from None
    for entry in entries:
        name = unquote(entry.findtext("{DAV:}href", "")).rpartition("/")[2]
        size = entry.findtext(".//{DAV:}getcontentlength", "")
        yield name, int(size) if size.isdecimal() else None
