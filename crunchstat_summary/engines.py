"""Each workflow engine's names for its settings, so that no rule has to spell them."""

from collections.abc import Callable
from dataclasses import dataclass

from .model.advice import Recommendation
from .model.container import Container
from .units import MIB, mebibytes


@dataclass(frozen=True)
class Setting:
    """Something that a step can ask of its engine. As text, it is its name."""

    name: str
    section: str | None = None  # where in the workflow's file it is written

    def __str__(self) -> str:
        return self.name

    @property
    def where(self) -> str:
        """The words that place it, such as ` in ToolTimeLimit`; empty if it has no section."""
        return f" in {self.section}" if self.section else ""


@dataclass(frozen=True, kw_only=True)
class Engine:
    """The words in which one engine's users ask for resources. A setting that it lacks is None."""

    format: str | None  # the `--format` that prints its settings
    write_size: Callable[[int], str]  # bytes, as the value of a setting
    cores: Setting
    ram: Setting
    tmp: Setting | None = None
    outdir: Setting | None = None
    time_limit: Setting | None = None
    keep_cache: Setting | None = None
    spot: Setting | None = None
    cores_variable: str | None = None  # what passes the granted cores to a tool
    runner_section: str | None = None  # where the workflow runner's own cores and RAM are set
    runner_cache_bytes: int = 0  # the Keep cache that the runner adds to its own RAM setting

    def ram_to_set(self, ram_bytes: int, is_runner: bool) -> int:
        """The bytes to put in the RAM setting, for the container to ask for `ram_bytes`."""
        added = self.runner_cache_bytes if is_runner else 0
        return max(ram_bytes - added, MIB)

    def tmp_to_set(self, advice: Recommendation) -> dict[Setting, int]:
        """Map each setting for temp space to its share of the advised bytes."""
        if not self.tmp or not advice.tmp_bytes:
            return {}
        if not self.outdir or not advice.outdir_bytes:
            return {self.tmp: advice.tmp_bytes}
        outdir_bytes = mebibytes(advice.outdir_bytes) * MIB
        return {self.tmp: max(advice.tmp_bytes - outdir_bytes, MIB), self.outdir: outdir_bytes}


CWL = Engine(
    format="cwl",
    write_size=lambda size_bytes: str(mebibytes(size_bytes)),
    cores=Setting("coresMin", "ResourceRequirement"),
    ram=Setting("ramMin", "ResourceRequirement"),
    tmp=Setting("tmpdirMin", "ResourceRequirement"),
    outdir=Setting("outdirMin", "ResourceRequirement"),
    time_limit=Setting("timelimit", "ToolTimeLimit"),
    keep_cache=Setting("keep_cache", "arv:RuntimeConstraints"),
    spot=Setting("usePreemptible", "arv:UsePreemptible"),
    cores_variable="$(runtime.cores)",
    runner_section="arv:WorkflowRunnerResources",
    runner_cache_bytes=256 * MIB,
)


NEXTFLOW = Engine(
    format="nextflow",
    write_size=lambda size_bytes: f"{mebibytes(size_bytes)}.MB",
    cores=Setting("cpus"),
    ram=Setting("memory"),
    tmp=Setting("disk"),
    time_limit=Setting("time"),
    cores_variable="task.cpus",
)
# A recorded command is sized for the CWL step that it is to become.
_BY_NAME = {"arvados": CWL, "nextflow": NEXTFLOW, "command": CWL}


def engine_of(container: Container) -> Engine:
    """The engine whose settings decide what this container asks for."""
    return _BY_NAME.get(container.engine, CWL)


def ram_min(ram_bytes: int, is_runner: bool) -> int:
    """CWL's `ramMin` for a container that should ask for `ram_bytes`."""
    return mebibytes(CWL.ram_to_set(ram_bytes, is_runner))


def mounts(advice: Recommendation) -> dict[str, int]:
    """The advised temp space as CWL asks for it, in MiB by the name of the setting."""
    return {setting.name: mebibytes(share) for setting, share in CWL.tmp_to_set(advice).items()}
