"""What a runner may add to CWL. The snippet and the patch know a dialect only through this."""

from collections.abc import Mapping

from ..engine import Change, Engine
from ..settings import Setting, Value

# Each class of requirement, with its fields and their values.
Classes = dict[str, dict[str, int | float | str]]


class Dialect(Engine):
    """An engine whose settings are fields of CWL's classes of requirement."""

    namespaces: Mapping[str, str] = {}  # the URL of each prefix that its own classes have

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
