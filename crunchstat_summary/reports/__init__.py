"""One module per format. Each has `render(results) -> str`, and formats without computing."""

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
    "ldif": (".ldif",),
}
COMPARING_FORMATS = ("table", "markdown", "json", "html")


def render(results: "Results", format: str) -> str:
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a format: choose from {', '.join(FORMATS)}")
    text: str = import_module(f".{format}", __name__).render(results)
    return text
