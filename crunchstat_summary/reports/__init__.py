"""One module per format. Each has `render(results) -> str`, and formats without computing."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import UsageError

if TYPE_CHECKING:
    from ..model.results import Results

# Each format, with the file extensions that stand for it.
FORMATS = {
    "text": (".txt", ".tsv"),
    "table": (),
    "markdown": (".md", ".markdown"),
    "json": (".json",),
    "csv": (".csv",),
    "html": (".html", ".htm"),
    "cwl": (".cwl", ".yml", ".yaml"),
    "patch": (".patch", ".diff"),
    "nextflow": (".config",),
    "ldif": (".ldif",),
}
COMPARING_FORMATS = ("table", "markdown", "json", "html")
BRIEF_FORMATS = ("table", "markdown")
SETTING_FORMATS = ("cwl", "patch", "nextflow")


def render(
    results: "Results",
    format: str,
    brief: bool = False,
    trials: bool = False,
    workflow: str | os.PathLike[str] | None = None,
) -> str:
    """The report in one format. An option that the format has no use for changes nothing."""
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a format: choose from {', '.join(FORMATS)}")
    options: dict[str, object] = {"trials": trials} if format in SETTING_FORMATS else {}
    if brief and format in BRIEF_FORMATS:
        from .content.blocks import Detail

        options["detail"] = Detail.BRIEF
    if format == "patch":
        if workflow is None:
            raise UsageError("a patch needs the workflow that it is to change")
        options["workflow"] = os.fspath(workflow)
    text: str = import_module(
        "..engines.cwl.patch" if format == "patch" else f".{format}", __name__
    ).render(results, **options)
    return text
