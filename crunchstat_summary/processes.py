"""Worker processes, where it is safe to start them."""

import os
import signal
import sys
import threading
from concurrent.futures import Executor


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def process_pool(size: int) -> Executor | None:
    """None where starting processes could hang, or run the program that called us again."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if multiprocessing.current_process().daemon:
        return None
    if sys.platform == "linux" and threading.active_count() == 1:
        method = "fork"
    elif _is_our_command():
        method = "spawn"  # it imports the main module again, which our own command allows
    else:
        return None
    try:
        return ProcessPoolExecutor(size, multiprocessing.get_context(method), _start_worker)
    except (OSError, NotImplementedError):  # no shared memory for its locks
        return None


def _is_our_command() -> bool:
    folder, program = os.path.split(sys.argv[0])
    is_module = program == "__main__.py" and os.path.basename(folder) == __package__
    return is_module or program.removesuffix(".exe") == "crunchstat-summary"


def _start_worker() -> None:
    """Let Ctrl-C end the worker without a traceback, and never outlive the parent."""
    import multiprocessing

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if parent := multiprocessing.parent_process():

        def follow() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=follow, daemon=True).start()
