"""Plain CWL, as cwltool and every other runner of it takes it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ...errors import SourceError
from ...units import MIB, in_mebibytes
from ..engine import Change, Nouns, Patch
from ..settings import Setting, heap_option
from .dialect import Classes, Dialect, in_yaml


class Cwl(Dialect):
    """The standard's own requirements, and nothing else."""

    key = "cwltool"
    name = "CWL"
    nouns = Nouns(container="job")
    format = "cwl"
    extensions = (".cwl", ".yml", ".yaml")
    has_patch = True

    cores = Setting("coresMin", "ResourceRequirement")
    ram = Setting("ramMin", "ResourceRequirement", MIB)
    tmp = Setting("tmpdirMin", "ResourceRequirement", MIB)
    outdir = Setting("outdirMin", "ResourceRequirement", MIB)
    time_limit = Setting("timelimit", "ToolTimeLimit")
    stand_ins: Mapping[str, str] = {
        f"{name}Min": f"{name}Max" for name in ("cores", "ram", "tmpdir", "outdir")
    }

    cores_variable = "$(runtime.cores)"
    missing_request = "The log doesn't say what was requested: add --vcpus and --ram."

    def write_size(self, size_bytes: float) -> str:
        """In MiB, as its settings are."""
        return in_mebibytes(size_bytes)

    def snippet(self, change: Change) -> str:
        """The YAML to paste into the step's tool."""
        classes = {} if change.advice.from_expression else self._classes(change)
        classes = self.extras(change) | classes
        hints = [name for name in classes if self.is_extension(name)]
        requirements = [name for name in classes if name not in hints]
        lines = []
        for heading, names in (("requirements", requirements), ("hints", hints)):
            lines += [f"{heading}:"] if names else []
            for name in names:
                lines.append(f"  {name}:")
                lines += [f"    {key}: {in_yaml(value)}" for key, value in classes[name].items()]
        if hints:
            lines.append("$namespaces:")
            lines += [f'  {prefix}: "{url}"' for prefix, url in self.namespaces.items()]
        settings = "".join(f"{line}\n" for line in lines)
        return settings and self.comment([_rest_of_cure(change)]) + settings

    def _classes(self, change: Change) -> Classes:
        """Each class that changes, whole, since CWL never merges two of them field by field."""
        classes: Classes = {}
        changing = {value.setting.section for value in change.changed}
        for value in change.values:
            if value.setting.section in changing:
                name = self.class_of(value.setting, change.is_runner)
                classes.setdefault(name, {})[value.setting.name] = value.advised
        for value in change.changed:
            classes |= self.companions(value, change)
        return classes

    def document(self, snippets: Sequence[str], remarks: Sequence[str]) -> str:
        """A YAML document for each snippet."""
        return "\n".join(filter(None, ["---\n".join(snippets), "#\n".join(remarks)]))

    def is_workflow(self, path: str) -> bool:
        """Whether it has an extension of CWL's, before any fragment."""
        return path.partition("#")[0].lower().endswith((*self.extensions, ".json"))

    def patch(self, changes: Sequence[Change], workflow: str) -> Patch:
        """The changes as a diff of the workflow and of every file that it runs."""
        from .patch import patch

        return patch(self, changes, workflow)

    def files_of(self, workflow: str) -> Iterator[str]:
        """The workflow, and every file that it runs or imports."""
        from .patch import files_of

        yield workflow
        with suppress(SourceError):  # making the patch will say why
            yield from files_of(workflow)


def _rest_of_cure(change: Change) -> str:
    """What a snippet can't hold, if there is such a part."""
    if heap_bytes := change.advice.heap_bytes:
        heap = heap_option(heap_bytes, change.advice.limit_option)
        return f"These settings alone don't cure it: its command needs {heap} too."
    if change.advice.from_expression and change.changed:
        return "These settings are only a part of the change: the rest is in its expression."
    return ""
