"""The SDK's client, made from the SDK's usual settings."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from ....errors import SourceError

FIRST_CONTACT_SECONDS = 10
ANSWER_SECONDS = 120  # a busy cluster is slow to list a thousand records
_KEEP_TIMEOUTS = (5, 60, 1024)  # seconds to connect; seconds below a speed; that speed in B/s
_REQUIRED = ("ARVADOS_API_HOST", "ARVADOS_API_TOKEN")


def read_settings() -> Mapping[str, str]:
    """The SDK's settings, from the environment or its file."""
    try:
        import arvados

        settings: Mapping[str, str] = arvados.config.settings()
    except ImportError:
        raise SourceError(
            'reading from a cluster needs the Arvados SDK: run pip install ".[arvados]" '
            "in your clone of this project"
        ) from None
    except ValueError:
        raise SourceError(
            "Arvados's settings.conf can't be read: each line must be NAME=value"
        ) from None
    if missing := [name for name in _REQUIRED if not settings.get(name, "").strip()]:
        raise SourceError(
            f"to read from a cluster, set {' and '.join(missing)} in the environment or in "
            '~/.config/arvados/settings.conf (see "Get API token" in Workbench)'
        )
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?", settings["ARVADOS_API_HOST"]):
        raise SourceError("ARVADOS_API_HOST must be HOST or HOST:PORT, with no https:// or quotes")
    if not re.fullmatch(r" *[!-~]+ *", settings["ARVADOS_API_TOKEN"]):
        raise SourceError("ARVADOS_API_TOKEN has a character that no token has: copy it again")
    return settings


def open_api(settings: Mapping[str, str]) -> Any:
    """The SDK would retry for a quarter of an hour, in threads too. `Service` does it instead."""
    from arvados.api import ThreadSafeAPIClient

    logging.getLogger("arvados.keep").addFilter(_names_no_block)
    return ThreadSafeAPIClient(
        settings,
        api_params={"num_retries": 0, "timeout": ANSWER_SECONDS},
        keep_params={
            "num_retries": 0,
            "num_prefetch_threads": 0,
            "timeout": _KEEP_TIMEOUTS,
            "proxy_timeout": _KEEP_TIMEOUTS,
        },
        version="v1",
    )


def _names_no_block(record: logging.LogRecord) -> bool:
    """This warning quotes the block's signature, and the report tells of the damage anyway."""
    return not str(record.msg).startswith("Checksum fail")
