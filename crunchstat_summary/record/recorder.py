"""Running a command while its use is measured and logged."""

import signal
import time
from collections.abc import Callable, Mapping, Sequence

from ..cli import terminal
from ..sources.compression import cause_of
from .child import Child, given_environment
from .containers import container_meter
from .job import JobIdentity, PlannedResources, claim_folder, job_keys
from .log_writer import LogWriter
from .meter import Meter
from .relay import is_output_closed
from .tree import Tree

PROGRAM = "crunchstat-record"

_USUAL_INTERVAL, _LONGEST_USUAL_INTERVAL = 1, 10
_INTERVAL_SHARE = 1 / 600  # of the time so far: a long run needs fewer measurements
_MOST_OVERHEAD = 0.01  # of one core
# The seconds at which a brief program's memory is noted too.
_GLANCES = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6)


def meter_for(command: Sequence[str]) -> Meter:
    """The meter that can see this command's work."""
    return container_meter(command) or Tree(command)


def say(message: str) -> None:
    """One of the recorder's own messages, on standard error."""
    terminal.say(message, PROGRAM)


def cause_in_words(error: Exception) -> str:
    """What went wrong, without any text that the error may quote."""
    return cause_of(error) if isinstance(error, OSError) else type(error).__name__


class Recorder:
    """Measures a command while it runs. A fault in that is told once, and never stops it."""

    def __init__(
        self,
        command: Sequence[str],
        request: PlannedResources,
        environment: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
    ) -> None:
        self.folder: str | None = None  # that holds the logs
        self._command, self._request, self._secrets = command, request, secrets
        self._environment = given_environment() if environment is None else environment
        self._recording: LogWriter | None = None
        self._child = Child(lambda data: self._attempt(lambda logs: logs.stderr.add(data)))
        self._meter = meter_for(command)

    def open(self, directory: str, job: JobIdentity | None = None) -> bool:
        """Begin the logs in `directory`, or in the job's own folder there. Say so if that fails."""
        try:
            folder, keys = directory, {}
            if job:
                folder, attempt = claim_folder(directory, job)
                keys = job_keys(job, attempt)
            recording = LogWriter(
                folder, self._command, self._environment, self._request, self._secrets
            )
            recording.start(keys)
        except OSError as error:
            say(f"{directory}: can't keep logs there: {cause_of(error)}")
            return False
        self.folder, self._recording = folder, recording
        return True

    def discard(self) -> None:
        """Take away the logs of a command that never ran."""
        self._attempt(LogWriter.discard)

    def run(self, interval: float | None = None) -> int:
        """Give its return code, as `subprocess` does, or raise an OSError if it can't start."""
        self._attempt(self._measure)
        try:
            with self._child.running(self._meter.command, self._environment) as pid:
                self._attempt(lambda logs: self._meter.started(pid))
                self._watch(interval)
                self._finish()
        except OSError:
            if self._child.returncode is None:
                self.discard()
                raise
        return self._child.returncode or 0

    def _watch(self, interval: float | None) -> None:
        child = self._child
        began = time.monotonic()
        due = began + _GLANCES[0]
        glances = [began + seconds for seconds in _GLANCES[1:]]
        while child.returncode is None:
            now, busy = time.monotonic(), time.process_time()
            if now >= due:
                self._attempt(self._measure)
                cost = time.process_time() - busy
                due = now + (interval or _usual_interval(now - began, cost))
            elif glances and now >= glances[0]:
                self._attempt(self._glance)
                del glances[0]
                if self._recording and self._meter.glance_seconds:
                    glances = [time.monotonic() + self._meter.glance_seconds]
            child.wait(max(min([due, *glances]) - time.monotonic(), 0))

    def _measure(self, logs: LogWriter) -> None:
        logs.add_measurement(time.monotonic(), self._meter.measure(self._child.usages))
        logs.add_facts(self._meter.facts())

    def _glance(self, logs: LogWriter) -> None:
        measurement = self._meter.measure(self._child.usages)
        if measurement.cpu_seconds and not logs.has_counters():  # as a container starts
            logs.add_measurement(time.monotonic(), measurement)

    def _finish(self) -> None:
        child, ended = self._child, time.monotonic()
        returncode = child.returncode or 0
        ending = {
            "interrupted": child.signals.was_interrupted,
            "output_closed": returncode == -signal.SIGPIPE or is_output_closed(),
            "left_running": not child.settle(),
        }

        def log_the_end(logs: LogWriter) -> None:
            self._measure(logs)
            totals = self._meter.finish(child.usages)
            logs.add_facts({key: True for key in ending if ending[key]} | dict(self._meter.facts()))
            logs.finish(ended, returncode if returncode >= 0 else 128 - returncode, totals)

        self._attempt(log_the_end)

    def _attempt(self, action: Callable[[LogWriter], object]) -> None:
        try:
            if self._recording:
                action(self._recording)
        except Exception as error:  # whatever it is, the command matters more than its logs
            self._recording = None
            cause = cause_in_words(error)
            say(f"{self.folder}: the recording stops here, and the command goes on: {cause}")


def _usual_interval(seconds_so_far: float, cost_of_a_measurement: float) -> float:
    by_length = min(max(_USUAL_INTERVAL, _INTERVAL_SHARE * seconds_so_far), _LONGEST_USUAL_INTERVAL)
    return max(by_length, cost_of_a_measurement / _MOST_OVERHEAD)
