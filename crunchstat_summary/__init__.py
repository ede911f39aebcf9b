"""What Arvados containers used and cost, why they failed, and what to request next time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import Error, SourceError, UsageError
from .log import logger
from .version import __version__

if TYPE_CHECKING:
    from .advice.ram import recommend_ram
    from .api import summarize
    from .report import Report

__all__ = [
    "Error",
    "Report",
    "SourceError",
    "UsageError",
    "__version__",
    "logger",
    "recommend_ram",
    "summarize",
]

# Imported on first use, so that the command can set up before numpy loads.
_HOMES = {"Report": ".report", "summarize": ".api", "recommend_ram": ".advice.ram"}


def __getattr__(name: str) -> Any:
    if name in ("command", "reader", "summarizer"):  # the Arvados tool's command imports them all
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
