"""Each workflow engine's names for its settings, so that no rule has to spell them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from ..model.advice import Recommendation, Resource
from ..model.container import Container
from ..units import GIB, KIB, MIB, MINUTE

ARVADOS_NAMESPACE = "http://arvados.org/cwl#"
DEFAULT_RUNNER_CACHE_BYTES = 256 * MIB


class Setting(Struct, frozen=True):
    """Something that a step can ask of its engine. As text, it is its name."""

    name: str
    section: str | None = None  # where in the workflow's file it is written
    unit: int = 1  # the bytes or seconds that a value of 1 stands for
    write: Callable[[int], str] = str

    def __str__(self) -> str:
        return self.name

    @property
    def where(self) -> str:
        """The words that place it, such as ` in ToolTimeLimit`; empty if it has no section."""
        return f" in {self.section}" if self.section else ""


class Value(NamedTuple):
    """What one setting is now and what it should be, in its own unit."""

    resource: Resource
    setting: Setting
    now: int | None
    advised: int

    @property
    def is_changed(self) -> bool:
        return self.advised != self.now

    @property
    def written(self) -> str:
        return self.setting.write(self.advised)


class Engine(Struct, frozen=True, kw_only=True):
    """The words in which one engine's users ask for resources. A setting that it lacks is None."""

    name: str
    format: str  # the `--format` that prints its settings
    cores: Setting
    ram: Setting
    tmp: Setting | None = None
    outdir: Setting | None = None
    time_limit: Setting
    keep_cache: Setting | None = None
    spot: Setting | None = None
    retry: str  # what tries a step again with more RAM
    cores_variable: str  # what passes the granted cores to a tool
    needs_time_limit: bool = False  # its schedulers queue a step by its limit, so that is sized
    runner_section: str | None = None  # where the workflow runner's own cores and RAM are set
    output_log: str  # where all that a step wrote can be read
    missing_request: str  # how to add the request to a report that lacks it
    reuse_caveat: str = ""
    peak_caveat: str = ""  # why a peak above the request may be less than it seems

    def values(self, advice: Recommendation, is_runner: bool = False) -> list[Value]:
        """Every setting that the advice has a value for, changed or not."""
        # The runner adds its collection cache to the RAM that its setting names.
        added = (advice.runner_cache_bytes or DEFAULT_RUNNER_CACHE_BYTES) if is_runner else 0
        ram = [_less(amount, added) for amount in (advice.current_ram_bytes, advice.ram_bytes)]
        outdir = [advice.current_outdir_bytes, advice.outdir_bytes]
        totals = [advice.current_tmp_bytes, advice.tmp_bytes]
        tmp = [_less(total, part or 0) for total, part in zip(totals, outdir, strict=True)]
        cache = [advice.current_keep_cache_bytes, advice.keep_cache_bytes]
        time = [advice.current_time_limit_seconds, advice.time_limit_seconds]
        amounts = [
            (Resource.CORES, self.cores, [advice.current_vcpus, advice.vcpus]),
            (Resource.RAM, self.ram, ram),
            (Resource.TMP, None if is_runner else self.tmp, tmp),
            (Resource.TMP, None if is_runner else self.outdir, outdir),
            (Resource.KEEP_CACHE, self.keep_cache, cache),
            (Resource.TIME, self.time_limit, time),
        ]
        return [
            Value(resource, setting, now and _in_unit(now, setting), _in_unit(advised, setting))
            for resource, setting, (now, advised) in amounts
            if setting and advised
        ]


def _less(amount: int | None, part: int) -> int | None:
    return amount and max(amount - part, MIB)


def _in_unit(amount: int, setting: Setting) -> int:
    return math.ceil(amount / setting.unit)


def _nextflow_size(mebibytes: int) -> str:
    return f"{mebibytes}.MB" if mebibytes % KIB else f"{mebibytes // KIB}.GB"


def _nextflow_time(minutes: int) -> str:
    return f"{minutes}.min" if minutes % 60 else f"{minutes // 60}.h"


CWL = Engine(
    name="CWL",
    format="cwl",
    cores=Setting("coresMin", "ResourceRequirement"),
    ram=Setting("ramMin", "ResourceRequirement", MIB),
    tmp=Setting("tmpdirMin", "ResourceRequirement", MIB),
    outdir=Setting("outdirMin", "ResourceRequirement", MIB),
    time_limit=Setting("timelimit", "ToolTimeLimit"),
    keep_cache=Setting("keep_cache", "arv:RuntimeConstraints", MIB),
    spot=Setting("usePreemptible", "arv:UsePreemptible"),
    retry="arv:OutOfMemoryRetry",
    cores_variable="$(runtime.cores)",
    runner_section="arv:WorkflowRunnerResources",
    output_log="stderr.txt",
    missing_request="The log doesn't say what was requested: add --vcpus and --ram.",
    reuse_caveat="A step whose request changes is not reused, so finished samples would run again.",
)
NEXTFLOW = Engine(
    name="Nextflow",
    format="nextflow",
    cores=Setting("cpus"),
    ram=Setting("memory", unit=MIB, write=_nextflow_size),
    time_limit=Setting("time", unit=MINUTE, write=_nextflow_time),
    retry="a retry",
    cores_variable="task.cpus",
    needs_time_limit=True,
    output_log=".command.err in the task's work folder",
    missing_request="The trace doesn't say what was requested: read the run's "
    "execution_report.html, or add cpus, memory, time and attempt to trace.fields.",
    peak_caveat="Nextflow counts shared pages once for each process, which may overstate that.",
)
# A recorded command is sized for the CWL step that it is to become.
_BY_NAME = {"arvados": CWL, "nextflow": NEXTFLOW, "command": CWL}


def engine_of(container: Container) -> Engine:
    """The engine whose settings decide what this container asks for."""
    return _BY_NAME.get(container.engine, CWL)


def heap_option(heap_bytes: int) -> str:
    """The JVM's setting for a heap, such as `-Xmx16g`."""
    return f"-Xmx{heap_bytes // MIB}m" if heap_bytes % GIB else f"-Xmx{heap_bytes // GIB}g"
