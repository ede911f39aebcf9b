"""The short report that follows a recorded command, as that of `time` does."""

from collections.abc import Iterator, Sequence

from ...model.advice import Recommendation
from ...model.container import Container
from ...model.disks import filled_the_disk
from ...model.figure import show
from ...model.outcomes import FAILURES, MEMORY_KINDS
from ...model.results import Results
from ...units import cores, duration, in_mebibytes, listed, size
from .blocks import Text, tone_of

_LEAST_WAIT_SHARE, _LEAST_WAIT_SECONDS = 0.1, 0.1  # of its CPU time, to be worth a word


def short_title(results: Results) -> Text:
    """How it ended, and what ran."""
    container = results.containers[-1]
    ending = "outcome unknown" if container.outcome == "unknown" else show(container, "outcome")
    words = f"{ending.capitalize()}: {container.command or container.name}"
    return Text(words, tone_of(container.outcome))


def short_lines(results: Results) -> Iterator[Text]:
    """What the command used, how it failed if it did, and what to request."""
    container = results.containers[-1]
    for label, words in (
        ("Time", _time(container)),
        ("CPU", _cpu(container)),
        ("Memory", _memory(container)),
        ("I/O", _io(container)),
    ):
        if words:
            yield Text(f"{label:8}{words}")
    if container.cause:
        yield Text(f"Cause: {container.cause}.", tone_of(container.outcome))
    elif container.cause_kind == "child_kill":
        yield Text("A process in it was killed for memory, so check its output.", "warning")
    if container.partial:
        yield Text(f"Partial: {container.warnings[0]}.", "warning")
    elif container.met_address_space_limit():
        yield Text("Next time, raise `ulimit -v`, or lift it.")
    elif container.cause_kind == "allocation" and not _shows_need(container):
        yield Text("Next time, give it more memory: how much more is unknown.")
    elif container.cause_kind == "disk_full" and not filled_the_disk(container):
        yield Text("Next time, give it more disk space: how much more is unknown.")
    elif container.outcome == "succeeded" or _lacked_a_resource(container):
        advice = results.recommendations(container.workflow, container.step)
        yield from (Text(words) for words in map(_advice, advice) if words)
        if container.outcome == "succeeded" and _waited(container) and not _names_cores(advice):
            yield Text("It waited for cores, so how many it can use is unknown.", "quiet")


def _shows_need(container: Container) -> bool:
    return bool(container.stated_need_bytes or container.ram_requested_bytes)


def _names_cores(advice: Sequence[Recommendation]) -> bool:
    return any(recommendation.vcpus for recommendation in advice)


def _waited(container: Container) -> bool:
    least = max(_LEAST_WAIT_SHARE * (container.cpu_seconds or 0), _LEAST_WAIT_SECONDS)
    return (container.cpu_wait_seconds or 0) >= least


def _lacked_a_resource(container: Container) -> bool:
    return container.outcome in FAILURES and container.cause_kind in {*MEMORY_KINDS, "disk_full"}


def _time(container: Container) -> str:
    return "" if container.run_seconds is None else show(container, "run_seconds")


def _cpu(container: Container) -> str:
    if container.cpu_seconds is None:
        return ""
    parts = [duration(container.cpu_seconds)]
    if container.cpu_mean_cores is not None:
        parts.append(f"mean {cores(container.cpu_mean_cores)}")
    if container.cpu_wait_seconds and _waited(container):
        parts.append(f"and about {duration(container.cpu_wait_seconds)} waiting for a free core")
    return ", ".join(parts)


def _memory(container: Container) -> str:
    if container.memory_peak_bytes:
        return f"peak {size(container.memory_peak_bytes)}"
    return "" if container.partial else "unknown: it ended too soon"


def _io(container: Container) -> str:
    amounts = (
        (container.disk_read_bytes, "read from disk"),
        (container.disk_write_bytes, "written"),
        (container.tmp_used_bytes() or None, "of temp space"),
    )
    return ", ".join(f"{size(amount)} {what}" for amount, what in amounts if amount is not None)


def _advice(advice: Recommendation) -> str:
    wanted = _request(advice.vcpus, advice.ram_bytes, advice.tmp_bytes)
    given = _request(advice.current_vcpus, advice.current_ram_bytes, advice.current_tmp_bytes)
    if advice.heap_bytes:
        heap = f"give Java a heap of {in_mebibytes(advice.heap_bytes)}"
        return f"Next time, request {wanted}, and {heap}." if wanted else f"Next time, {heap}."
    if given and (advice.about_right or given == wanted):
        return f"Next time, request {given} again: that is about right."
    return f"Next time, request {wanted}." if wanted else ""


def _request(vcpus: int | None, ram_bytes: int | None, tmp_bytes: int | None) -> str:
    parts = [
        vcpus and cores(vcpus),
        ram_bytes and in_mebibytes(ram_bytes),
        tmp_bytes and f"{in_mebibytes(tmp_bytes)} of temp space",
    ]
    given = [part for part in parts if part]
    return listed(given) if given else ""
