"""CWL with the `arv:` hints, which only Arvados takes."""

from ...model.resources import Resource
from ...units import MIB
from ..engine import Change, Nouns
from ..settings import Setting, Value
from .dialect import Classes
from .standard import Cwl

_DEFAULT_RUNNER_CACHE_BYTES = 256 * MIB


class ArvadosCwl(Cwl):
    """The language of arvados-cwl-runner."""

    key = "arvados"
    nouns = Nouns()
    namespaces = {"arv": "http://arvados.org/cwl#"}  # noqa: RUF012
    has_instance_types = True

    keep_cache = Setting("keep_cache", "arv:RuntimeConstraints", MIB)
    spot = Setting("usePreemptible", "arv:UsePreemptible")
    retry = "arv:OutOfMemoryRetry"
    runner_section = "arv:WorkflowRunnerResources"
    reuse_caveat = (
        "A step whose request changes is not reused, so finished samples would run again."
    )

    def added_ram(self, runner_cache_bytes: int | None) -> int:
        """The runner adds its collection cache to the RAM that its setting names."""
        return runner_cache_bytes or _DEFAULT_RUNNER_CACHE_BYTES

    def companions(self, value: Value, change: Change) -> Classes:
        """A trial comes with its retry, and a Keep cache in RAM with its type."""
        if value.resource is Resource.RAM and change.taken_trial:
            return {self.retry: {"memoryRetryMultiplier": change.taken_trial.retry_multiplier}}
        if value.resource is Resource.KEEP_CACHE and change.advice.keep_cache_in_ram:
            return {"arv:KeepCacheTypeRequirement": {"keepCacheType": "ram_cache"}}
        return {}
