"""The report as one self-contained page, sealed with the hashes of its styles and script."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ...model.groups import grouped
from ...model.results import Results
from ...units import count, percent
from ...version import __version__
from ..content import content_of
from ..content.blocks import Content, Detail, Entries, Table, Text
from ..names import Names, nouns_of
from .bars import cost_bars, spreads, trends
from .panels import Panels, panels_of
from .timeline import timeline
from .usage import usage_charts

_STYLES = ("theme.css", "page.css", "charts.css", "tables.css", "print.css")
_SCRIPTS = (
    *("units.js", "lines.js", "bands.js", "charts.js"),
    *("tables.js", "panels.js", "sections.js", "copy.js"),
)
# One request's charts get what its metrics and earlier attempts leave of the first budget.
_REQUEST_BYTES, _METRIC_BYTES, _EARLIER_ATTEMPTS_BYTES = 220_000, 130, 80_000
_PANEL_BYTES, _PANEL_BYTES_PER_CONTAINER = 900_000, 80


def render(results: Results) -> str:
    """The page is ASCII, so it reads the same in whatever encoding a caller saves it."""
    content = content_of(results, Detail.PAGE)
    graphics, panels = (
        _request_graphics(results)
        if results.is_one_request
        else _workflow_graphics(results, _bytes_of_entries(content))
    )
    template = _environment().get_template("page.html")
    page = template.render(
        content=content,
        graphics=graphics,
        panels=panels,
        nouns=nouns_of(results.containers),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _request_graphics(results: Results) -> tuple[dict[str, object], Panels]:
    *earlier, last = sorted(results.containers, key=lambda container: container.attempt)
    taken = _METRIC_BYTES * min(sum(map(len, last.metrics.values())), 1000)
    taken += _EARLIER_ATTEMPTS_BYTES if earlier else 0
    charts = usage_charts(last, _REQUEST_BYTES - taken)
    return {"usage": charts}, panels_of(earlier, results, Names(earlier), _EARLIER_ATTEMPTS_BYTES)


def _bytes_of_entries(content: Content) -> int:
    """About what the failures, findings and changes take, with their settings to copy."""
    blocks = (block for section in content.sections for block in section.blocks)
    entries = [entry for block in blocks if isinstance(block, Entries) for entry in block.entries]
    snippets = (snippet for entry in entries for snippet in entry.snippets)
    return sum(len(entry.text) for entry in entries) + sum(
        len(text) for snippet in snippets for text in (snippet.code, *snippet.evidence)
    )


def _workflow_graphics(results: Results, entry_bytes: int) -> tuple[dict[str, object], Panels]:
    containers, names = results.containers, Names(results.containers)
    graphics: dict[str, object] = {
        "costs": cost_bars(results.steps, names),
        "spreads": spreads(results.steps, containers, names),
        "timeline": timeline(results, names),
        "trend": trends(results),
    }
    taken = min(entry_bytes, _PANEL_BYTES // 2)
    budget = _PANEL_BYTES + _PANEL_BYTES_PER_CONTAINER * len(containers) - taken
    return graphics, panels_of(containers, results, names, budget)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: _source("templates", name)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    style, script = (
        "".join(_source("assets", name) for name in names) for names in (_STYLES, _SCRIPTS)
    )
    environment.filters |= {
        "place": _place,
        "counted": count,
        "percent": percent,
        "ranked": _ranked,
        "by_title": lambda entries: grouped(entries, lambda entry: entry.title).values(),
        "aside": lambda words: re.sub(r"^[ :,]+|[()]", "", words),
        "kind": lambda block: type(block).__name__,
    }
    environment.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "policy": f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        "version": __version__,
    }
    return environment


def _source(folder: str, name: str) -> str:
    """A template or an asset, without the indentation that a page would repeat for every row."""
    text = (files(__package__) / folder / name).read_text(encoding="ascii")
    return re.sub(r"^\s+", "", text, flags=re.MULTILINE)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _place(share: float) -> str:
    """A share as a percentage. In SVG attributes those fit any width, and need no inline style."""
    return f"{min(max(share, 0), 1) * 100:.4g}%"


def _ranked(table: Table) -> list[tuple[Sequence[Text], str]]:
    """Each row, with its cells' places in their columns: the script sorts by those."""
    ranks = []
    for cells in zip(*table.rows, strict=True):
        values = sorted({cell.value for cell in cells} - {None})
        rank_of = {value: str(rank) for rank, value in enumerate(values)}
        ranks.append([rank_of.get(cell.value, "") for cell in cells])
    return list(zip(table.rows, map(",".join, zip(*ranks, strict=True)), strict=True))
