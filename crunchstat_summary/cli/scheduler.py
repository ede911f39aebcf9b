"""`--scheduler`: an existing Dask cluster, as an executor."""

import asyncio
import importlib.util
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import Error, UsageError
from ..log import logger
from ..workers import within

_NOISY_LOGGERS = ("distributed", "distributed.client", "tornado", "asyncio")  # as they retry
_CONNECT_SECONDS = 5
_SILENT_SECONDS = 3  # without a worker, before the wait is worth a line
MOST_SECONDS_WITHOUT_WORKERS = 30


@contextmanager
def executor_at(address: str) -> Iterator[Executor]:
    """An executor on the Dask scheduler at this address, for the length of the context."""
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("--scheduler needs an address, like tcp://scheduler:8786")
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler needs Dask: install this package with its extra [dask]") from None
    for library in _NOISY_LOGGERS:
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        _greet(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception:  # what Dask raises depends on what else listens there
        raise Error(f"{address}: no Dask scheduler answers there") from None
    try:
        if _lacks_package(client):
            raise Error(f"{address}: install this package on the scheduler too, as on the workers")
        yield _WatchedCluster(client)
    finally:
        with suppress(Exception):
            client.close(timeout=1)


def _lacks_package(client: Any) -> bool:
    with suppress(Exception):  # a scheduler may refuse to run code
        return not client.run_on_scheduler(importlib.util.find_spec, "crunchstat_summary")
    return False


class _WatchedCluster(Executor):
    """Tasks are sent even without workers, since that makes an adaptive cluster start one."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._worker_seen_at = time.monotonic()
        self._has_told_of_waiting = False
        self._fault: Error | None = None

    def submit(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self._worker_seen_at = time.monotonic()
        try:
            return _WatchedFuture(self._executor.submit(call, *args, **kwargs), self.check)
        except Exception:  # Dask has several ways to say that it is closed
            raise ConnectionError from None

    def check(self, is_waiting: bool) -> None:
        """Raise an Error if nobody is left to do the work."""
        if not self._fault and is_waiting:
            self._fault = self._look()
        if self._fault:
            raise self._fault

    def _look(self) -> Error | None:
        try:
            has_workers = bool(within(_CONNECT_SECONDS, self._client.nthreads))
        except Exception:
            return Error("the Dask cluster has lost its scheduler")
        if has_workers:
            self._worker_seen_at = time.monotonic()
        waited = time.monotonic() - self._worker_seen_at
        if waited > MOST_SECONDS_WITHOUT_WORKERS:
            return Error(f"the Dask cluster has had no workers for {MOST_SECONDS_WITHOUT_WORKERS}s")
        if waited > _SILENT_SECONDS and not self._has_told_of_waiting:
            logger.warning("the Dask cluster has no workers yet: waiting for one")
            self._has_told_of_waiting = True
        return None


class _WatchedFuture(Future[Any]):
    """A task's result, with a look at the cluster for each second that it takes."""

    def __init__(self, task: Future[Any], check: Callable[[bool], None]) -> None:
        super().__init__()
        self._task, self._check = task, check

    def result(self, timeout: float | None = None) -> Any:
        while not self._task.done():
            self._check(False)
            if not wait([self._task], timeout=1).done:
                self._check(True)
        self._check(self._task.cancelled() or self._task.exception() is not None)
        return self._task.result()


def _greet(address: str) -> None:
    """A Client would wait for ever on a server that takes the connection and says nothing."""
    from distributed import Security, comm

    async def handshake() -> None:
        connection = await comm.connect(address, **Security().get_connection_args("client"))
        await connection.close()

    asyncio.run(asyncio.wait_for(handshake(), _CONNECT_SECONDS))
