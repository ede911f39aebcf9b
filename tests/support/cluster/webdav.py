"""A request's log endpoint: live files while its container runs, otherwise the saved ones."""

import re
from urllib.parse import quote

from .schema import API, Refusal
from .store import ATTEMPT, read_tree, subtree


def serve_log(store, request_uuid, path, method, headers):
    files = _files(store, request_uuid, top=path.split("/")[0])
    below = subtree(files, path) if path else files
    if path and path not in files and not below:
        raise Refusal(404, "Not found")
    if method == "PROPFIND":
        children = () if headers["Depth"] == "0" else {name.split("/")[0] for name in below}
        paths = [path, *(f"{path}/{child}".lstrip("/") for child in sorted(children))]
        return 207, {"Content-Type": "text/xml"}, _listing(request_uuid, paths, files).encode()
    if path not in files:
        raise Refusal(405, "List a folder with PROPFIND")
    return _content(files[path], headers.get("Range", ""))


def _files(store, request_uuid, top):
    request = store.get("container_requests", request_uuid)
    container = store.get("containers", request["container_uuid"] or "")
    saved, live = store.files.get(request["log_uuid"], {}), store.live_folder(container["uuid"])
    if top == container["uuid"] and container["state"] in ("Locked", "Running") and live.is_dir():
        return {f"{top}/{path}": data for path, data in read_tree(live).items()}
    if "-dz642-" in top:
        return {f"{top}/{path}": data for path, data in subtree(saved, ATTEMPT + top).items()}
    return saved


def _listing(request_uuid, paths, files):
    xml = '<?xml version="1.0" encoding="UTF-8"?><D:multistatus xmlns:D="DAV:">'
    for path in paths:
        href = quote(f"{API}container_requests/{request_uuid}/log/{path}".rstrip("/"))
        if path in files:
            prop = f"<D:resourcetype/><D:getcontentlength>{len(files[path])}</D:getcontentlength>"
        else:
            href, prop = href + "/", "<D:resourcetype><D:collection/></D:resourcetype>"
        xml += (
            f"<D:response><D:href>{href}</D:href><D:propstat><D:prop>{prop}</D:prop>"
            "<D:status>HTTP/1.1 200 OK</D:status></D:propstat></D:response>"
        )
    return xml + "</D:multistatus>"


def _content(data, byte_range):
    headers = {"Content-Type": "text/plain"}
    match = re.fullmatch(r"bytes=(\d*)-(\d*)", byte_range)
    if not match:
        return 200, headers, data
    first, last = match.groups()
    start = int(first) if first else max(0, len(data) - int(last))
    part = data[start : int(last) + 1 if first and last else None]
    if not part:
        raise Refusal(416, "Range not satisfiable")
    headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
    return 206, headers, part
