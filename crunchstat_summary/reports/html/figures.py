"""The figures at the head of a page or a panel."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...model.container import Container
from ...model.figure import figures, label, show
from ...model.shares import REQUEST_OF, share_of_request
from ...model.workflow import Workflow
from ...units import percent
from ..phrases import in_a_line
from ..tones import Tone, tone_of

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
    notes = [cause or in_a_line(container, "exit_code")]
    if container.attempt > 1:
        notes.append(f"Attempt {container.attempt}")
    ending = show(container, "outcome").capitalize()
    return Tile("Outcome", ending, notes, tone_of(container.outcome), is_status=True)


def time_tile(container: Container) -> Tile:
    is_timed = container.run_seconds is not None or container.elapsed_seconds is None
    return tile(
        container,
        "run_seconds" if is_timed else "elapsed_seconds",
        in_a_line(container, "wait_seconds", "setup_seconds"),
        "Estimated from the samples" if container.run_is_estimate else "",
    )


def cost_tile(container: Container) -> Tile:
    if container.cost is None:
        return tile(container, "cost", "The log has no price")
    machine = container.instance_type
    if container.cost_is_estimate:
        notes = [f"Estimate, on {machine}" if machine else "Estimate"]
    else:
        notes = [f"On {machine}"] if machine else []
    if container.reused:
        notes.append("Reused, so not paid again")
    return tile(container, "cost", *notes)


def container_meters(container: Container) -> list[Meter]:
    meters = (_cpu_meter(container), _memory_meter(container), _space_meter(container))
    return [meter for meter in meters if meter.requested or meter.used != NOT_KNOWN]


def _cpu_meter(container: Container) -> Meter:
    meter = _meter(container, "cpu_mean_cores", "cpu_peak_cores")
    return meter._replace(peak_share=share_of_request(container, "cpu_peak_cores"))


def _memory_meter(container: Container) -> Meter:
    notes = []
    if container.memory_includes_cache:
        notes.append("Includes the page cache")
    if container.swap_peak_bytes:
        notes.append(in_a_line(container, "swap_peak_bytes"))
    tone: Tone = "bad" if container.outcome == "out_of_memory" else "plain"
    return _meter(container, "memory_peak_bytes")._replace(note=". ".join(notes), tone=tone)


def _space_meter(container: Container) -> Meter:
    meter = _meter(container, "disk_growth_bytes")
    if container.disk_peak_ratio is None:
        return meter
    return meter._replace(note=f"The disk was at most {show(container, 'disk_peak_ratio')} full")


def workflow_meters(workflow: Workflow) -> Iterator[Meter]:
    for key in ("vcore_seconds", "mib_seconds"):
        notes = [f"{kind}_{key}" for kind in ("saved", "preempted")]
        notes = [note for note in notes if getattr(workflow, note)]
        if getattr(workflow, key) is not None:
            yield _meter(workflow, f"used_{key}", *notes)


def _meter(owner: Container | Workflow, key: str, *note_keys: str) -> Meter:
    request = REQUEST_OF[key]
    return Meter(
        label(type(owner), key),
        NOT_KNOWN if getattr(owner, key) is None else show(owner, key),
        show(owner, request) if getattr(owner, request) else None,
        share_of_request(owner, key),
        in_a_line(owner, *note_keys),
    )
