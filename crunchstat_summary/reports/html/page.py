"""Filling a template, and sealing the page with its styles, its script and their hashes."""

import base64
import hashlib
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ...units import count
from ...version import __version__

_STYLES = ("theme.css", "page.css", "charts.css", "tables.css", "print.css")
_SCRIPTS = ("units.js", "lines.js", "charts.js", "tables.js", "copy.js")


def fill(template: str, content: Mapping[str, object]) -> str:
    """The page is ASCII, so it reads the same in whatever encoding a caller saves it."""
    page = _environment().get_template(template).render(content)
    return page.encode("ascii", "xmlcharrefreplace").decode()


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
    environment.filters |= {"place": _place, "counted": count}
    environment.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "policy": f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        "version": __version__,
    }
    return environment


def _source(folder: str, name: str) -> str:
    """Without its indentation, which a page would repeat for every row."""
    text = (files(__package__) / folder / name).read_text(encoding="ascii")
    return re.sub(r"^\s+", "", text, flags=re.MULTILINE)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _place(share: float) -> str:
    """Percentages in SVG attributes fit any width, and need no inline style."""
    return f"{min(max(share, 0), 1) * 100:.4g}%"
