"""`--scheduler`: an existing Dask cluster, as an executor."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from ..errors import Error

_CONNECT_SECONDS = 10


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler needs Dask: install this package with its extra [dask]") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise Error("--scheduler needs an address, like tcp://scheduler:8786")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise Error(f"{address}: no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except (TimeoutError, OSError):
            raise Error(f"{address}: the Dask cluster has no workers") from None
        yield client.get_executor(pure=False)
