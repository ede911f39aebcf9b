"""The command as a process of its own, where starting and ending are most of a short run."""

import gc
import os
import sys


def start() -> None:
    """Run the command, and exit with its status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and slow to start
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    from .command import INTERRUPTED, main

    status = main()
    if status == INTERRUPTED:  # at once, whatever a library's threads are waiting for
        os._exit(status)
    gc.freeze()  # else all that is about to end is searched for garbage first
    sys.exit(status)


if __name__ == "__main__":
    start()
