"""Edits of a document that leave every other character of it as it is."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..dialect import Scalar, in_yaml
from .document import Document, Node

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S+\s+)*")
_LIST_ITEM = re.compile(r"^\ufeff? *(-)\s", re.MULTILINE)


class Edit(NamedTuple):
    """A new value for a scalar or for a word of it, or one to add to a map or a list."""

    node: Node
    value: Scalar
    keys: tuple[str, ...] = ()  # to add it under; in a list, the first is the new item's `class`
    word: str | None = None


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def rewritten(document: Document, edits: Iterable[Edit]) -> Document:
    """The document with these edits. Of several values for one place, the largest counts."""
    replacements: dict[Node, Edit] = {}
    additions: dict[Node, dict[str, Any]] = {}
    for edit in edits:
        if edit.keys:
            entries = additions.setdefault(edit.node, {})
            for key in edit.keys[:-1]:
                entries = entries.setdefault(key, {})
            entries[edit.keys[-1]] = max(edit.value, entries.get(edit.keys[-1], edit.value))
        else:
            rival = replacements.get(edit.node, edit)
            replacements[edit.node] = max(edit, rival, key=lambda some: some.value)

    splices = list(_replacements(document, replacements))
    line_end = "\r\n" if "\r\n" in document.text else "\n"
    for node, entries in additions.items():
        addition = _in_brackets if node.parsed.flow_style else _in_lines
        start, end, new = addition(node, entries)
        splices.append(_Splice(start, end, new.replace("\n", line_end)))
    text = document.text
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return Document(document.path, text)


def _replacements(document: Document, edits: Mapping[Node, Edit]) -> Iterator[_Splice]:
    for node, edit in edits.items():
        if node.parsed not in document.anchored:
            start, end = node.parsed.start_mark.index, node.parsed.end_mark.index
            prefix = _ANCHOR_AND_TAG.match(document.text, start)
            start = prefix.end() if prefix else start
            yield _Splice(start, end, _edited(document.text[start:end], edit))
    # An alias that is to differ from its anchor gives way to the value itself.
    for parsed, anchored in document.anchored.items():
        alias, anchor = Node(document, parsed), Node(document, anchored)
        own, inherited = (_edited(node.text, edits.get(node)) for node in (alias, anchor))
        if own != inherited:
            is_word = not parsed.style and re.fullmatch(r"[\w.-]+", own)
            text = own if is_word else json.dumps(own, ensure_ascii=False)
            yield _Splice(parsed.start_mark.index, parsed.end_mark.index, text)


def _edited(text: str, edit: Edit | None) -> str:
    if not edit:
        return text
    if edit.word:
        return re.sub(rf"{re.escape(edit.word)}\b", str(edit.value), text)
    return in_yaml(edit.value)


def _in_lines(node: Node, entries: Mapping[str, Any]) -> _Splice:
    text = node.document.text
    if node.is_list:
        lines = [
            f"{'  ' if number else '- '}{line}"
            for name, fields in entries.items()
            for number, line in enumerate(_block({"class": name, **fields}))
        ]
        first = _LIST_ITEM.search(text, text.rfind("\n", 0, node.parsed.start_mark.index) + 1)
        beside, is_after = first.start(1) if first else 0, False
    else:
        lines, (beside, is_after) = list(_block(entries)), _neighbour(node)
    line_start = text.rfind("\n", 0, beside) + 1 or int(text.startswith("\ufeff"))
    new = "".join(f"{' ' * (beside - line_start)}{line}\n" for line in lines)
    at = text.find("\n", beside) + 1 if is_after else line_start
    if is_after and not at:
        return _Splice(len(text), len(text), f"\n{new}")
    return _Splice(at, at, new)


def _neighbour(node: Node) -> tuple[int, bool]:
    """A key of this map, and whether a new line goes after its line or before it."""
    pairs = node.parsed.value
    for key, value in reversed(pairs):
        if value.end_mark.line == key.start_mark.line and value.value:
            return key.start_mark.index, True
    return pairs[-1][0].start_mark.index, False


def _in_brackets(node: Node, entries: Mapping[str, Any]) -> _Splice:
    """As JSON, which YAML reads too."""
    text = node.document.text
    items = [{"class": name, **fields} for name, fields in entries.items()] if node.is_list else []
    new = json.dumps(items or entries)[1:-1]
    at = text.index("[" if node.is_list else "{", node.parsed.start_mark.index) + 1
    comma, space = (",", " ") if node.parsed.value else ("", "")
    if indent := re.compile(r"\r?(\n[ \t]*)").match(text, at):
        return _Splice(at, at, indent[1] + new + comma)
    return _Splice(at, at, new + comma + space)


def _block(entries: Mapping[str, Any]) -> Iterator[str]:
    for key, value in entries.items():
        if isinstance(value, Mapping):
            yield f"{in_yaml(key)}:"
            yield from (f"  {line}" for line in _block(value))
        else:
            yield f"{key}: {in_yaml(value)}"
