"""The API's `filters`, `select`, `order` and paging."""

import json
import operator
import re
from datetime import datetime, timezone

from .schema import ATTRIBUTES, KINDS, Refusal

_ORDERING = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_INTEGERS = ("id", "priority", "exit_code", "container_count")


def timestamp(text):
    """The API's fixed-width UTC form, which sorts as text."""
    text = re.sub(r"\.(\d+)", lambda match: "." + match[1][:6].ljust(6, "0"), text)
    when = datetime.fromisoformat(text.replace("Z", "+00:00"))
    if when.tzinfo:
        when = when.astimezone(timezone.utc)
    return when.strftime("%Y-%m-%dT%H:%M:%S.%f000Z")


def _condition(table, name, op, operand):
    """One filter as a test of a record, with SQL's treatment of nulls."""
    if name not in ATTRIBUTES[table]:
        raise Refusal(422, f"Invalid attribute '{name}' in filter")
    if op in ("in", "not in") and isinstance(operand, list):
        values = set(operand)
        return lambda row: (row[name] is not None and row[name] in values) == (op == "in")
    if op in ("like", "ilike") and isinstance(operand, str):
        pattern = "".join({"%": ".*", "_": "."}.get(char, re.escape(char)) for char in operand)
        flags = re.S | (re.I if op == "ilike" else 0)
        return lambda row: row[name] is not None and re.fullmatch(pattern, row[name], flags)
    if isinstance(operand, str) and name.endswith("_at"):
        operand = timestamp(operand)
    if isinstance(operand, str) and name in _INTEGERS:
        operand = int(operand)
    if op in ("=", "!=") and not isinstance(operand, list | dict):
        return lambda row: (row[name] == operand) == (op == "=")
    if op in _ORDERING and isinstance(operand, str | int):
        return lambda row: row[name] is not None and _ORDERING[op](row[name], operand)
    raise Refusal(422, f"Invalid (or not modelled) operator or operand: {op!r} {operand!r}")


def selected(table, record, select):
    for name in set(select or ()) - {"kind", *ATTRIBUTES[table]}:
        raise Refusal(422, f"Invalid attribute '{name}' in select parameter")
    if not select:
        return dict(record)
    return {name: value for name, value in record.items() if name in (*select, "kind", "etag")}


def _sort(table, rows, order, select):
    terms = json.loads(order) if order.startswith("[") else order.split(",")
    for term in reversed([*terms, "modified_at desc", "uuid desc"]):
        name, direction, *_ = *term.replace(f"{table}.", "").lower().split(), "asc"
        if name in select:  # the real API, too, drops a sort key that is not selected
            rows.sort(key=lambda row: (row[name] is None, row[name]), reverse=direction == "desc")


def page(table, records, query, max_page):
    """The answer to a list request."""
    limit, offset = min(int(query.get("limit", 100)), max_page), int(query.get("offset", 0))
    count = query.get("count", "exact")
    if min(limit, offset) < 0 or count not in ("exact", "none"):
        raise Refusal(422, "Invalid value for limit, offset or count")
    select = json.loads(query.get("select", "null"))
    select = select or [name for name in ATTRIBUTES[table] if name != "manifest_text"]
    selected(table, {}, select)  # refused even when nothing matches
    tests = [_condition(table, *each) for each in json.loads(query.get("filters", "null")) or ()]
    rows = [record for record in records if all(test(record) for test in tests)]
    _sort(table, rows, query.get("order", "[]"), select)
    answer = {
        "kind": f"{KINDS[table]}List",
        "limit": limit,
        "offset": offset,
        "items": [selected(table, row, select) for row in rows[offset : offset + limit]],
    }
    return answer if count == "none" else {**answer, "items_available": len(rows)}
