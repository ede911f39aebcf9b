"""What the SDK raises, in plain words, and trying again when that may help."""

import http.client
import os
import ssl
import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception, wait_random_exponential

from ....errors import SourceError
from ....workers import within

Result = TypeVar("Result")

PATIENCE_SECONDS = 8.0
_BACKOFF = wait_random_exponential(multiplier=0.05, max=2.0)
_SLOW_SECONDS = 4.0  # a try that takes this long to fail has met silence
_MOST_SILENCES = 3
_ADVICE = "check ARVADOS_API_HOST and the network"
_PASSING_STATUSES = {408, 409, 423, 429, 500, 502, 503, 504}


class Fault(SourceError):
    """A cluster's fault, in our own words: the SDK's quote URLs, signatures and headers."""

    def __init__(self, message: str, is_passing: bool = False) -> None:
        super().__init__(message)
        self.is_passing = is_passing


class NotFound(Fault):
    """The cluster answers alike for what doesn't exist and what the token may not see."""


class Service:
    """Calls to one server, from any thread.

    A passing fault is retried for `patience` seconds. Threads share that time, so that an
    outage is waited for once, and not once for each of a workflow's logs. One try is given up
    after `deadline` seconds, however slowly its answer trickles in. Without patience, the client
    is a caller's own, and is called just as it is.
    """

    def __init__(self, name: str, patience: float = 0.0, deadline: float | None = None) -> None:
        self._name, self._patience, self._deadline = name, patience, deadline
        self._failing_since: float | None = None
        self._failed_at = 0.0
        self._silences: list[Fault] = []

    def call(self, action: Callable[[], Result]) -> Result:
        """The action's result, after as many tries as its faults deserve."""
        began = time.monotonic()
        if began - self._failed_at > self._patience:
            self._recover()
        if len(silences := self._silences) >= _MOST_SILENCES:
            raise Fault(str(silences[-1]), is_passing=True)

        def seconds_left() -> float:
            since = min(began, self._failing_since or began)
            return max(since + self._patience - time.monotonic(), 0)

        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, Fault) and error.is_passing),
            wait=lambda state: min(_BACKOFF(state), seconds_left()),
            stop=lambda _: not seconds_left(),
            reraise=True,
        )
        result: Result = retrying(self._try, action)
        return result

    def _try(self, action: Callable[[], Result]) -> Result:
        tried_at = time.monotonic()
        try:
            result = within(self._deadline, action) if self._patience else action()
        except Exception as error:  # the SDK has no base class, and lets its libraries' by
            fault = _fault_of(error, self._name)
            if fault.is_passing:
                self._failed_at = time.monotonic()
                self._failing_since = self._failing_since or tried_at
                is_late = self._failed_at - self._failing_since > self._patience
                if is_late and self._failed_at - tried_at > _SLOW_SECONDS:
                    self._silences.append(fault)
            raise fault from None
        self._recover()
        return result

    def _recover(self) -> None:
        self._failing_since, self._silences = None, []


def refusal(status: int, server: str) -> Fault:
    """The fault that an HTTP status stands for."""
    if status == 404:
        return NotFound("it is deleted, or the token may not read it")
    if status in (401, 403):
        return Fault(f"{server} refused the token: set ARVADOS_API_TOKEN to a current one")
    answer = f"{server} answered {status} {http.client.responses.get(status, '')}".rstrip()
    if status in _PASSING_STATUSES:
        return Fault(f"{answer}: try again later", is_passing=True)
    return Fault(answer)


def _fault_of(error: Exception, server: str) -> Fault:
    if isinstance(error, Fault):
        return error
    if status := getattr(getattr(error, "resp", None), "status", None):
        return refusal(status, server)
    if hasattr(error, "request_errors"):
        return _keep_fault(list(error.request_errors().values()))
    if isinstance(error, ssl.CertificateError):
        return Fault(
            f"the certificate of {server} is not trusted: name its authority in SSL_CERT_FILE, "
            "or set ARVADOS_API_HOST_INSECURE=true for a test cluster"
        )
    if type(error).__name__ == "ServerNotFoundError":
        return Fault(f"{server} is not a known host: {_ADVICE}")
    if isinstance(error, OSError | http.client.HTTPException):
        return Fault(f"{server} can't be reached ({_cause(error)}): {_ADVICE}", is_passing=True)
    return not_arvados(server, type(error).__name__)


def not_arvados(server: str, sign: str) -> Fault:
    """The fault of a server that answers, but not as Arvados does."""
    return Fault(f"{server} doesn't answer as Arvados does ({sign}): {_ADVICE}")


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, ssl.SSLError):
        return "no TLS connection"
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number else "it hung up"


def _keep_fault(answers: list[object]) -> Fault:
    """From what each Keep server said of a block."""
    statuses = {getattr(answer, "status_code", 0) for answer in answers}
    if any(getattr(answer, "reason", None) == "Checksum fail" for answer in answers):
        return Fault("a block in Keep is damaged")
    if statuses and statuses <= {403, 404, 410}:
        return Fault("a block is missing from Keep")
    if passing := statuses & _PASSING_STATUSES:
        return refusal(max(passing), "Keep")
    if not statuses or 0 in statuses:
        return Fault("Keep can't be reached", is_passing=True)
    return refusal(min(statuses), "Keep")
