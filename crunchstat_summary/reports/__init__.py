"""The formats. Each draws or lays out a report, and computes nothing."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ..engines.registry import engines_by_format
from ..errors import UsageError

if TYPE_CHECKING:
    from ..model.results import Results

# Each has a module of its name here. Engines add theirs.
_OWN_FORMATS = {
    "text": (".txt", ".tsv"),
    "table": (),
    "markdown": (".md", ".markdown"),
    "json": (".json",),
    "csv": (".csv",),
    "html": (".html", ".htm"),
    "ldif": (".ldif",),
    "patch": (".patch", ".diff"),
}
COMPARING_FORMATS = ("table", "markdown", "json", "html")
BRIEF_FORMATS = ("table", "markdown")


def formats() -> dict[str, tuple[str, ...]]:
    """Each format, with the file extensions that stand for it."""
    return _OWN_FORMATS | {name: engine.extensions for name, engine in engines_by_format().items()}


def setting_formats() -> tuple[str, ...]:
    """The formats that hold settings for a workflow."""
    return *engines_by_format(), "patch"


def render(
    results: "Results",
    format: str,
    brief: bool = False,
    trials: bool = False,
    workflow: str | os.PathLike[str] | None = None,
    spot: bool = False,
) -> str:
    """The report in one format. An option that the format has no use for changes nothing."""
    if format not in formats():
        raise UsageError(f"{format!r} is not a format: choose from {', '.join(formats())}")
    module, options = format, dict[str, object]()
    if engine := engines_by_format().get(format):
        module, options = "settings", {"engine": engine, "trials": trials, "spot": spot}
    elif format == "patch":
        if workflow is None:
            raise UsageError("a patch needs the workflow that it is to change")
        options = {"workflow": os.fspath(workflow), "trials": trials, "spot": spot}
    elif brief and format in BRIEF_FORMATS:
        from .content.blocks import Detail

        options = {"detail": Detail.BRIEF}
    text: str = import_module(f".{module}", __name__).render(results, **options)
    return text
