"""What a runner may add to CWL. The snippet and the patch know a dialect only through this."""

import json
import re
from collections.abc import Mapping

from ..engine import Change, Engine
from ..settings import Setting, Value

Scalar = bool | int | float | str
Fields = dict[str, Scalar]
Classes = dict[str, Fields]  # each class of requirement, by its name


def in_yaml(value: Scalar) -> str:
    """A key or a value, in quotes unless it is a plain word."""
    is_word = isinstance(value, str) and re.fullmatch(r"[$a-zA-Z]\w*(:\w+)?", value)
    return str(value) if is_word else json.dumps(value)


class Dialect(Engine):
    """An engine whose settings are fields of CWL's classes of requirement."""

    namespaces: Mapping[str, str] = {}  # the URL of each prefix that its own classes have
    stand_ins: Mapping[str, str] = {}  # the field that counts where a class lacks another
    implied: Mapping[str, Fields] = {}  # what a class means where it lacks a field
    # For a class that is added: those that a step may have, and the class that each then needs.
    needed_beside: Mapping[str, Mapping[str, str]] = {}

    def url_of(self, class_name: str) -> str:
        """One of its own classes by its whole URL, and one of the standard's as it is."""
        prefix, _, name = class_name.partition(":")
        return self.namespaces[prefix] + name if name else class_name

    def class_at(self, url: str) -> str | None:
        """Its name for a class, unless that class is nothing to its settings."""
        for prefix, namespace in self.namespaces.items():
            if url.startswith(namespace):
                return f"{prefix}:{url.removeprefix(namespace)}"
        return url if url in (self.ram.section, self.time_limit.section) else None

    def is_extension(self, class_name: str) -> bool:
        """Whether a class is the dialect's own. As a hint, such a one stops no other runner."""
        return ":" in class_name

    def class_of(self, setting: Setting, is_runner: bool) -> str:
        """The class that holds a setting, for a step or for the workflow runner."""
        is_resource = setting.section == self.ram.section
        return (is_runner and is_resource and self.runner_section) or setting.section or ""

    def companions(self, value: Value, change: Change) -> Classes:
        """The classes that a new value has to come with."""
        return {}

    def extras(self, change: Change) -> Classes:
        """The classes that a step should have, whether or not any value changes."""
        return {}
