"""`--scheduler`: an existing Dask cluster, as an executor."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from ..errors import Error, UsageError

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 30


@contextmanager
def executor_at(address: str) -> Iterator[Executor]:
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("--scheduler needs an address, like tcp://scheduler:8786")
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler needs Dask: install this package with its extra [dask]") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    try:
        _greet(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception:  # what Dask raises depends on what else listens there
        raise Error(f"{address}: no Dask scheduler answers there") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except (asyncio.TimeoutError, OSError):
            raise Error(f"{address}: the Dask cluster has no workers") from None
        yield client.get_executor(pure=False)


def _greet(address: str) -> None:
    """A Client would wait for ever on a server that takes the connection and says nothing."""
    from distributed import Security, comm

    async def handshake() -> None:
        connection = await comm.connect(address, **Security().get_connection_args("client"))
        await connection.close()

    asyncio.run(asyncio.wait_for(handshake(), _CONNECT_SECONDS))
