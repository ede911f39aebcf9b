"""What a cluster passes on to the others of its federation, and what comes back."""

import json
import re

from .schema import HOME

_SIGNATURE = re.compile(r"\+A([0-9a-f]{40}@[0-9a-f]+)")


def within_reach(records, query):
    """A list goes to another cluster only by `cluster_id`, or if it asks for nothing but UUIDs."""
    filters = json.loads(query.get("filters", "null")) or []
    is_plain = query.get("count") == "none" and not {"order", "offset"} & query.keys()
    if (
        "cluster_id" not in query
        and is_plain
        and {condition[0] for condition in filters} == {"uuid"}
    ):
        return list(records)
    return [record for record in records if record["uuid"][:5] == query.get("cluster_id", HOME)]


def as_listed(page):
    """A listed manifest keeps the other cluster's own signatures, which Keep here refuses."""
    return page | {"items": [_signed(item, f"+A{'0' * 40}@7fffffff") for item in page["items"]]}


def as_fetched(record, uuid):
    """Only a `get` rewrites them, so that Keep here can fetch the blocks."""
    return _signed(record | {"uuid": uuid}, rf"+R{uuid[:5]}-\1") if "+" not in uuid else record


def _signed(record, signature):
    if record.get("uuid", HOME).startswith(HOME) or not record.get("manifest_text"):
        return record
    return record | {"manifest_text": _SIGNATURE.sub(signature, record["manifest_text"])}


def move_to(prefix, folder):
    """Make all the requests, containers and logs in a cluster's folder another cluster's."""
    ours = re.compile(f"{HOME}(?=-(?:xvhdp|dz642|4zz18)-)")
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_file():
            path.write_text(ours.sub(prefix, path.read_text()))
        path.rename(path.with_name(ours.sub(prefix, path.name)))
