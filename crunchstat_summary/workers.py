"""Every process and thread that the package starts. None of them can keep it from ending.

The standard pools can: threads are waited for at exit, and processes share one pipe for their
results, which one that dies in mid-message blocks for ever.
"""

import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Result = TypeVar("Result")
_Call = Callable[[], Any]
_Runner = Callable[[_Call], Any]

_companions = threading.local()


class Threads(Executor):
    """Threads that are left behind if they hang. Each hands its calls to one of the `runners`."""

    def __init__(self, runners: int | Sequence[_Runner]) -> None:
        runners = [_run_here] * runners if isinstance(runners, int) else runners
        self._jobs: SimpleQueue[tuple[Future[Any], _Call] | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=_serve, args=(self._jobs, runner), daemon=True)
            for runner in runners
        ]
        for thread in self._threads:
            thread.start()
        self._stop = weakref.finalize(self, self._jobs.put, None)

    def submit(self, call: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        """Queue a call for the next free worker."""
        future: Future[Result] = Future()
        self._jobs.put((future, partial(call, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the workers."""
        self._stop()


def _run_here(call: _Call) -> Any:
    return call()


def _serve(jobs: "SimpleQueue[tuple[Future[Any], _Call] | None]", run: _Runner) -> None:
    while job := jobs.get():
        future, call = job
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(run(call))
            except BaseException as error:
                future.set_exception(error)
        del job, future, call  # else they would stay in memory until the next job
    jobs.put(None)  # for the next thread


def within(seconds: float | None, call: Callable[[], Result]) -> Result:
    """The result of a call that may hang, even in C. Ctrl-C or a TimeoutError ends the wait.

    One thread's calls all run in one companion thread, since the SDK connects once for each.
    """
    companions: dict[int, Threads] = vars(_companions).setdefault("by_process", {})
    if (process := os.getpid()) not in companions:
        companions[process] = Threads(1)
    future = companions[process].submit(call)
    try:
        future.exception(seconds)
    except BaseException as error:
        del companions[process]  # it is still busy
        raise (TimeoutError() if isinstance(error, Exception) else error) from None
    return future.result()


class Processes(Threads):
    """Processes with a pipe each. The work of one that is lost raises BrokenExecutor."""

    def __init__(self, size: int, method: str) -> None:
        import multiprocessing

        context: Any = multiprocessing.get_context(method)
        self._processes, pipes = [], []
        for _ in range(size):
            ours, theirs = context.Pipe()
            with theirs:  # once only the worker has its end, its death ends any read of ours
                process = context.Process(target=_work, args=(theirs,), daemon=True)
                process.start()
            self._processes.append(process)
            pipes.append(ours)
        super().__init__([partial(_run_there, pipe) for pipe in pipes])

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the workers, whatever they are doing."""
        super().shutdown()
        for process in self._processes:
            process.kill()
        for worker in (*self._processes, *self._threads):  # only a lone thread may fork again
            worker.join()


def _run_there(pipe: "Connection", call: _Call) -> Any:
    try:
        pipe.send(call)
        error, result = pipe.recv()
    except (EOFError, OSError):
        raise BrokenExecutor from None
    if error:
        raise error
    return result


def _work(pipe: "Connection") -> None:
    """A worker process. Its parent alone heeds Ctrl-C, and it never outlives that."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():

        def follow() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=follow, daemon=True).start()
    with suppress(EOFError, OSError, MemoryError):
        while call := pipe.recv():
            try:
                answer = None, call()
            except Exception as error:
                answer = error, None  # type: ignore[assignment]
            pipe.send(answer)


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def process_pool(size: int) -> Executor | None:
    """A pool, or None where starting processes could hang or run our caller again."""
    import multiprocessing

    if multiprocessing.current_process().daemon:
        return None
    if sys.platform == "linux" and threading.active_count() == 1:
        method = "fork"
    elif _is_our_command():
        method = "spawn"  # it imports the main module again, which our own command allows
    else:
        return None
    try:
        return Processes(size, method)
    except OSError:
        return None


def _is_our_command() -> bool:
    folder, program = os.path.split(sys.argv[0])
    is_module = program == "__main__.py" and os.path.basename(folder) == __package__
    return is_module or program.removesuffix(".exe") == "crunchstat-summary"
