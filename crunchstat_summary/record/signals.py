"""Signals, handled so that the command and its caller see what they would without the recorder."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import psutil

from .helpers import Helper, ready

_PASSED_ON = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGABRT, signal.SIGTERM, signal.SIGIO),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU, signal.SIGTSTP),
    *(signal.SIGALRM, signal.SIGVTALRM, signal.SIGPROF),
)
_DELIVERY_SECONDS = 0.02  # a scheduler signals a job's processes one by one
_STOP_POLL_SECONDS = 0.1


class Signals:
    """Catches what would end the recorder, and gives it to the command unless that has it too.

    Nothing tells a signal to one process from a signal to its group. So an idle `cat` waits in the
    group as a witness: if it dies or stops, the signal went to all.
    """

    def __init__(self) -> None:
        self.was_interrupted = False
        self.wakeups, self._waker = os.pipe()  # readable after any signal, SIGCHLD included
        self._caught: list[int] = []
        self._witness: Helper | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Catch them for this long."""
        # One that was ignored, as under nohup, stays so: the program inherits that.
        heeded = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        wanted = [*heeded, signal.SIGCHLD, signal.SIGWINCH]
        before = {number: signal.signal(number, self._catch) for number in wanted}
        try:
            self._call_witness()
            yield
        finally:
            self._dismiss_witness()
            for number, handler in before.items():
                signal.signal(number, handler)
            signal.set_wakeup_fd(-1)

    def are_pending(self) -> bool:
        """Whether any wait to be passed on."""
        return bool(self._caught)

    def pass_on(self, pid: int, is_new: bool = False) -> None:
        """Send the command those caught since the last time. A new one can't have had them."""
        if not self._caught:
            return
        time.sleep(_DELIVERY_SECONDS)
        caught, self._caught = self._caught, []
        went_to_group = False
        if self._witness and not _answers(self._witness):
            is_suspended = signal.SIGTSTP in caught and _is_stopped(self._witness.process.pid)
            went_to_group = -self._witness.end() in caught or is_suspended
            self._call_witness()
        for number in dict.fromkeys(caught):
            with suppress(OSError):
                if not went_to_group or is_new:
                    os.kill(pid, number)
                elif os.getpgid(pid) != os.getpgrp():  # it has left for a group of its own
                    os.killpg(os.getpgid(pid), number)

    def _catch(self, number: int, frame: FrameType | None) -> None:
        self.was_interrupted |= number == signal.SIGINT
        if number in _PASSED_ON and not (number == signal.SIGXCPU and _has_spent_own_cpu_limit()):
            self._caught.append(number)

    def _call_witness(self) -> None:
        self._dismiss_witness()
        with suppress(OSError):  # without one, every signal is passed on
            script = "ulimit -c 0; exec cat"
            self._witness = Helper(script, subprocess.PIPE, subprocess.DEVNULL, is_detached=False)

    def _dismiss_witness(self) -> None:
        if self._witness:
            self._witness.end()
            self._witness = None


def _answers(witness: Helper) -> bool:
    """Whether it runs. One that has been sent a signal to end or stop can't echo another byte."""
    process = witness.process
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(b"?")
    except BrokenPipeError:
        return False
    while not ready([process.stdout.fileno()], _DELIVERY_SECONDS):
        if _is_stopped(process.pid):
            return False
    return bool(process.stdout.read(1))


def _has_spent_own_cpu_limit() -> bool:
    limit = resource.getrlimit(resource.RLIMIT_CPU)[0]
    return limit != resource.RLIM_INFINITY and time.process_time() + 1 >= limit


def stop_with(pid: int, number: int) -> None:
    """Stop as the command did, so that a shell takes over, until either of the two is continued."""
    recorder = os.getpid()
    try:
        waker = os.fork()
    except OSError:
        return
    if not waker:
        try:
            while os.getppid() == recorder:
                time.sleep(_STOP_POLL_SECONDS)
                if not _is_stopped(pid):
                    os.kill(recorder, signal.SIGCONT)
        finally:
            os._exit(0)
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    os.kill(recorder, number)
    signal.signal(signal.SIGTSTP, handler)
    os.kill(waker, signal.SIGKILL)
    os.waitpid(waker, 0)
    if _is_stopped(pid):
        with suppress(OSError):
            os.kill(pid, signal.SIGCONT)


def _is_stopped(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    return False


def end_like(returncode: int) -> int:
    """Die by the signal that ended the command, if one did. Else give the status to exit with.

    A shell leaves a loop on Ctrl-C only if its child died by that signal.
    """
    if returncode >= 0:
        return returncode
    number = -returncode
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # it would overwrite the command's core
    with suppress(OSError):  # SIGKILL has no handler to reset
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)
    return 128 + number  # the first process of a container can't be killed from within
