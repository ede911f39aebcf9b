"""What `summarize` logs: warnings, and at lower levels what it read."""

import logging
from collections.abc import Mapping, Sequence

from .log import logger
from .model.container import Container
from .model.machines import Cluster
from .model.results import Results
from .readers.arvados.attempts import located_warnings
from .units import MIB, count, size

_LEAST_RAM_BYTES = 16 * MIB  # Docker gives no container less
_WARNINGS_IN_FULL = 10  # containers


def log_origins(origins: Mapping[str, Sequence[Container]]) -> None:
    for origin, containers in origins.items():
        logger.info("read %s from %s", count(len(containers), "container"), origin)
        if logger.isEnabledFor(logging.DEBUG):
            for container in containers:
                logger.debug("%s", _described(container))


def _described(container: Container) -> str:
    facts = [container.uuid, container.location]
    if container.log_bytes is not None:
        facts.append(f"{size(container.log_bytes)} of logs")
    if container.skipped_lines:
        facts.append(count(container.skipped_lines, "skipped line"))
    return ", ".join([f"{container.name}: attempt {container.attempt}", *filter(None, facts)])


def log_price_list(cluster: Cluster | None) -> None:
    if cluster and cluster.instance_types:
        logger.info("the price list has %s", count(len(cluster.instance_types), "instance type"))
    else:
        logger.info("there is no price list, so savings are not in dollars")


def log_warnings(results: Results) -> None:
    for error in results.errors:
        logger.warning("%s", error)
    troubled = [container for container in results.containers if container.warnings]
    for container in troubled[:_WARNINGS_IN_FULL]:
        for warning in located_warnings(container):
            logger.warning("%s", warning)
    if rest := troubled[_WARNINGS_IN_FULL:]:
        logger.warning("the JSON report has warnings on %s", count(len(rest), "more container"))


def log_doubtful_ram(ram_bytes: int | None) -> None:
    """Advice is in bare MiB, as CWL is, so `--ram 8192` is an easy slip."""
    if ram_bytes and ram_bytes < _LEAST_RAM_BYTES:
        logger.warning("ram is only %s: a bare number is bytes, so add M or G", size(ram_bytes))
