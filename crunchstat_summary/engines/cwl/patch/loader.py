"""CWL's values as a runner loads them: through `$import`, `$mixin` and `$include`."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from ....errors import SourceError
from .document import Document, Node

_STANDARD = "https://w3id.org/cwl/cwl#"


def short_name(identifier: str) -> str:
    """`align` for `#main/align`, and `UsePreemptible` for `arv:UsePreemptible`."""
    return re.split(r"[#/:]", identifier)[-1]


class Scope(NamedTuple):
    """What the names in a value are relative to. As in a URL, its paths follow no link."""

    base: str  # the file that `run` starts from, which for a mixin is the one that mixes it in
    file: str  # the file that `$import` starts from
    namespaces: tuple[tuple[str, str], ...] = ()
    is_imported: bool = False

    def expanded(self, name: str) -> str:
        """A class's whole URL, or its bare name if it is the standard's."""
        prefix, colon, rest = name.partition(":")
        url = dict(self.namespaces).get(prefix) if colon else None
        return (url + rest if url else name).removeprefix(_STANDARD)


class Part(NamedTuple):
    """A node, as one way through the files comes to it."""

    node: Node
    scope: Scope


class Loader:
    """Reads each file once. `documents` has them by real path, and may be given beforehand."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self.documents = dict(documents)
        self._fields: dict[Part, dict[str, Part]] = {}
        self._by_id: dict[Part, dict[str, Part]] = {}

    def open(self, path: str) -> Part:
        """A file as a runner starts on it, with no namespace but its own."""
        return _declaring(Part(self._document(path).root, Scope(path, path)))

    def target(self, link: Node, start: str) -> tuple[str, str]:
        """The path and the fragment that a link leads to, from the file `start`."""
        path, _, fragment = link.text.removeprefix("file://").partition("#")
        if re.match(r"[a-zA-Z][\w+.-]+:", path):
            raise SourceError(f"{link.place}: it names a remote file, which is not fetched")
        if "\0" in (path := unquote(path)):
            raise SourceError(f"{link.place}: it names no file")
        beside = os.path.normpath(os.path.join(os.path.dirname(start), path))
        return beside if path else start, fragment

    def resolved(self, part: Part) -> Part:
        """What an `$import` or an `$include` stands for, and any other value as it is."""
        fields = part.node.fields()
        if link := fields.get("$include"):
            path, _ = self.target(link, part.scope.file)
            return part._replace(node=self._document(path).whole)
        if not (link := fields.get("$import")):
            return _declaring(part)
        path, fragment = self.target(link, part.scope.file)
        scope = Scope(path, path, part.scope.namespaces, is_imported=True)
        imported = self.resolved(Part(self._document(path).root, scope))
        return self.named(imported, fragment) if fragment else imported

    def named(self, root: Part, fragment: str) -> Part:
        """What has this `id` in a file."""
        if root not in self._by_id:
            parts = self.items(self.field(root, "$graph") or root) or [root]
            self._by_id[root] = {short_name(self.text(part, "id")): part for part in parts}
        if part := self._by_id[root].get(short_name(fragment)):
            return part
        raise SourceError(f"{root.node.document.path}: it has no process #{fragment}")

    def fields(self, part: Part) -> dict[str, Part]:
        """A map's values, over those of its `$mixin`. They are not yet resolved."""
        if part not in self._fields:
            self._fields[part] = self._mixed(part.node.fields(), part.scope, part.scope.base)
        return self._fields[part]

    def field(self, part: Part, name: str) -> Part | None:
        """One value of a map, resolved."""
        value = self.fields(part).get(name)
        return value and self.resolved(value)

    def text(self, part: Part, name: str) -> str:
        """The text of one value of a map; empty if there is none."""
        value = self.field(part, name)
        return value.node.text if value else ""

    def items(self, part: Part) -> Iterator[Part] | None:
        """A list's items, resolved, with any imported list spliced in; None if it is no list."""
        return self._spliced(part, set()) if part.node.is_list else None

    def entries(self, part: Part | None, key: str) -> list[tuple[str, Part]]:
        """CWL takes a map, or a list whose items have their names under `key`."""
        if not part:
            return []
        if items := self.items(part):
            return [(self.text(item, key), item) for item in items]
        return [(name, self.resolved(value)) for name, value in self.fields(part).items()]

    def _spliced(self, part: Part, seen: set[Node]) -> Iterator[Part]:
        seen.add(part.node)
        for node in part.node.items():
            # A mixin in a list starts from the list's own file.
            is_mixin = "$mixin" in node.fields()
            scope = part.scope._replace(base=part.scope.file) if is_mixin else part.scope
            item = self.resolved(Part(node, scope))
            if not item.node.is_list:
                yield item
            elif item.node not in seen:
                yield from self._spliced(item, seen)

    def _mixed(self, own: dict[str, Node], scope: Scope, start: str) -> dict[str, Part]:
        if "$base" in own:
            raise SourceError(f"{own['$base'].place}: it has a $base, which is not followed")
        if not (link := own.pop("$mixin", None)):
            return {name: Part(node, scope) for name, node in own.items()}
        path, _ = self.target(link, start)
        mixin = _declaring(Part(self._document(path).root, scope._replace(file=path)))
        return self._mixed(mixin.node.fields() | own, mixin.scope, start)

    def _document(self, path: str) -> Document:
        if (key := os.path.realpath(path)) not in self.documents:
            self.documents[key] = Document.read(key)
        return self.documents[key]


def _declaring(part: Part) -> Part:
    """The part, with any namespaces that it declares."""
    if not (declared := part.node.fields().get("$namespaces")):
        return part
    namespaces = tuple((prefix, url.text) for prefix, url in declared.fields().items())
    return part._replace(scope=part.scope._replace(namespaces=namespaces))
