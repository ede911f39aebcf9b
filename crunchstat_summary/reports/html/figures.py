"""The figures at the head of a page or a panel."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...model.container import Container
from ...model.figure import figures, label, show
from ...model.workflow import Workflow
from ...units import percent
from ..outline.blocks import Tone, in_a_line, tone_of

NOT_KNOWN = "Unknown"


class Tile(NamedTuple):
    label: str
    value: str
    notes: Sequence[str] = ()
    tone: Tone = "plain"
    is_status: bool = False


class Meter(NamedTuple):
    """Use against the request. A share is None where either is unknown."""

    label: str
    used: str
    requested: str | None
    share: float | None
    note: str
    peak_share: float | None = None
    tone: Tone = "plain"

    @property
    def percent(self) -> str:
        return "" if self.share is None else percent(self.share)


class Fact(NamedTuple):
    label: str
    value: str
    meaning: str = ""


def tile(owner: Any, key: str, *notes: str) -> Tile:
    name = label(type(owner), key)
    if getattr(owner, key) is None:
        return Tile(name, NOT_KNOWN, notes, "quiet")
    return Tile(name, show(owner, key), notes)


def facts(owner: Any, *keys: str) -> list[Fact]:
    """The figures that are known."""
    definitions = figures(owner.__class__)
    return [
        Fact(definitions[key].label, show(owner, key), definitions[key].meaning.replace("`", ""))
        for key in keys
        if getattr(owner, key) is not None
    ]


def outcome_tile(container: Container) -> Tile:
    cause = container.cause and f"{container.cause[0].upper()}{container.cause[1:]}"
    notes = [
        cause or in_a_line(container, "exit_code"),
        f"Attempt {container.attempt}" * (container.attempt > 1),
    ]
    ending = show(container, "outcome").capitalize()
    return Tile("Outcome", ending, notes, tone_of(container.outcome), is_status=True)


def time_tile(container: Container) -> Tile:
    is_timed = container.run_seconds is not None or container.elapsed_seconds is None
    return tile(
        container,
        "run_seconds" if is_timed else "elapsed_seconds",
        in_a_line(container, "wait_seconds", "setup_seconds"),
        "Estimated from the samples" * bool(container.run_is_estimate),
    )


def cost_tile(container: Container) -> Tile:
    if container.cost is None:
        return tile(container, "cost", "The log has no price")
    machine = f"on {container.instance_type}" if container.instance_type else ""
    basis = f"Estimate, {machine}".rstrip(", ") if container.cost_is_estimate else machine
    reuse = "Reused, so not paid again" * container.reused
    return tile(container, "cost", basis[:1].upper() + basis[1:], reuse)


def container_meters(one: Container) -> list[Meter]:
    cpu = _meter(one, "cpu_mean_cores", "vcpus_requested", "cpu_peak_cores")
    memory = _meter(one, "memory_peak_bytes", "ram_requested_bytes")
    space = _meter(one, "disk_growth_bytes", "tmp_requested_bytes")
    memory_notes = [
        "Includes the page cache" * bool(one.memory_includes_cache),
        in_a_line(one, "swap_peak_bytes") * bool(one.swap_peak_bytes),
    ]
    fullness = f"The disk was at most {show(one, 'disk_peak_ratio')} full"
    meters = [
        cpu._replace(peak_share=_share(one.cpu_peak_cores, one.vcpus_requested)),
        memory._replace(
            note=". ".join(filter(None, memory_notes)),
            tone="bad" if one.outcome == "out_of_memory" else "plain",
        ),
        space._replace(note=fullness * (one.disk_peak_ratio is not None)),
    ]
    return [meter for meter in meters if meter.requested or meter.used != NOT_KNOWN]


def workflow_meters(workflow: Workflow) -> Iterator[Meter]:
    for key in ("vcore_seconds", "mib_seconds"):
        notes = [f"{kind}_{key}" for kind in ("saved", "preempted")]
        notes = [note for note in notes if getattr(workflow, note)]
        if getattr(workflow, key) is not None:
            yield _meter(workflow, f"used_{key}", key, *notes)


def _meter(owner: Any, used_key: str, requested_key: str, *note_keys: str) -> Meter:
    used, requested = getattr(owner, used_key), getattr(owner, requested_key)
    return Meter(
        label(type(owner), used_key),
        NOT_KNOWN if used is None else show(owner, used_key),
        show(owner, requested_key) if requested else None,
        _share(used, requested),
        in_a_line(owner, *note_keys),
    )


def _share(used: float | None, requested: float | None) -> float | None:
    return used / requested if used is not None and requested else None
