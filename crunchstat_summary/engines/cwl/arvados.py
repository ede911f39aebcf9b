"""CWL with the `arv:` hints, which only Arvados takes."""

import math

from ...model.resources import Resource
from ...units import MIB
from ..engine import Change, Nouns
from ..settings import Setting, Value
from .dialect import Classes
from .standard import Cwl

_DEFAULT_RUNNER_CACHE_BYTES = 256 * MIB
_RETRY, _FACTOR = "arv:OutOfMemoryRetry", "memoryRetryMultiplier"
_SPOT = "arv:UsePreemptible"


class ArvadosCwl(Cwl):
    """The language of arvados-cwl-runner."""

    key = "arvados"
    nouns = Nouns()
    namespaces = {"arv": "http://arvados.org/cwl#"}  # noqa: RUF012
    has_instance_types = True

    keep_cache = Setting("keep_cache", "arv:RuntimeConstraints", MIB)
    spot = Setting("usePreemptible", _SPOT)
    retry = _RETRY
    runner_section = "arv:WorkflowRunnerResources"
    stand_ins = {**Cwl.stand_ins, _FACTOR: "memoryRetryMultipler"}  # noqa: RUF012
    implied = {_RETRY: {_FACTOR: 2}}  # noqa: RUF012
    # The runner takes the RAM of any second attempt from the retry, and fails if there is none.
    needed_beside = {_SPOT: {"arv:PreemptionBehavior": _RETRY}}  # noqa: RUF012
    output_log = "stderr.txt"
    reuse_caveat = (
        "A step whose request changes is not reused, so finished samples would run again."
    )

    def added_ram(self, runner_cache_bytes: int | None) -> int:
        """The runner adds its collection cache to the RAM that its setting names."""
        return runner_cache_bytes or _DEFAULT_RUNNER_CACHE_BYTES

    def companions(self, value: Value, change: Change) -> Classes:
        """A trial comes with its retry, and a Keep cache in RAM with its type."""
        if value.resource is Resource.RAM and change.taken_trial:
            # The API refuses the fraction of a byte that another factor could make.
            return {_RETRY: {_FACTOR: math.ceil(change.taken_trial.retry_multiplier)}}
        if value.resource is Resource.KEEP_CACHE and change.advice.keep_cache_in_ram:
            return {"arv:KeepCacheTypeRequirement": {"keepCacheType": "ram_cache"}}
        return {}

    def extras(self, change: Change) -> Classes:
        """A retry for a step that was killed, and spot instances where they are asked for."""
        classes: Classes = {}
        if change.advice.needs_retry:
            classes[_RETRY] = self.implied[_RETRY]
        if change.takes_spot:
            classes[_SPOT] = {self.spot.name: True}
        return {} if change.is_runner else classes  # on the workflow, every step would get them
