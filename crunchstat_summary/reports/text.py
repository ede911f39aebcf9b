"""The Arvados tool's format, byte for byte but for its mistakes. Scripts parse it."""

from collections.abc import Iterator

from ..model.container import Container
from ..model.groups import by_step
from ..model.machines import Cluster
from ..model.metrics import KEEP_NETWORK, Metric
from ..model.outcomes import UNSUCCESSFUL
from ..model.results import Results
from ..units import END_OF_TIME, MIB, clock_parts

_HEADER = "category\tmetric\ttask_max\ttask_max_rate\tjob_total"
_NOTHING = "(no report generated)"
_SHORT_RUN_SECONDS = 20  # the Arvados tool has no remarks on such a run
_NO_METRIC = Metric(0, 0, 0)


def render(results: Results) -> str:
    """The report in the Arvados tool's form."""
    containers = [
        container
        for container in results.containers
        if container.uuid or not container.is_from_cluster
    ]
    containers.sort(key=lambda container: container.requested_at or END_OF_TIME)
    notes = _notes_by_container(results)
    blocks = []
    for container in containers:
        lines = list(block(container, results.cluster))
        lines += [f"#!! {note}" for note in notes.get(container, ())]
        if len(containers) > 1:
            uuid = container.request_uuid
            lines.insert(0, f"### Summary for {container.name}" + (f" ({uuid})" if uuid else ""))
        blocks.append("\n".join(lines) + "\n" + ("\n" if container.is_from_cluster else ""))
    return "".join(blocks) or _NOTHING + "\n"


def notes(results: Results) -> list[str]:
    """The findings as `NAME message`, without those that only say how little there is to say."""
    return [note for notes in _notes_by_container(results).values() for note in notes]


def _notes_by_container(results: Results) -> dict[Container, list[str]]:
    """A step's findings stand once, under its first container that failed or ran long enough."""
    steps = by_step(results.containers)
    lines: dict[Container, list[str]] = {}
    for finding in results.findings:
        members = steps.get((finding.workflow, finding.step), [])
        failed = (member for member in members if member.outcome in UNSUCCESSFUL)
        long = (member for member in members if _elapsed(member) > _SHORT_RUN_SECONDS)
        if finding.code != "too-short" and (holder := next(failed, None) or next(long, None)):
            lines.setdefault(holder, []).append(f"{finding.step} {finding.message}")
    return lines


def block(container: Container, cluster: Cluster | None) -> Iterator[str]:
    """One container's lines: its metrics, and then its summary."""
    if not container.metrics:
        yield _NOTHING
        return
    yield _HEADER
    for category, metrics in sorted(container.metrics.items()):
        for name, metric in sorted(metrics.items()):
            rate = "-" if metric.max_rate is None else _number(metric.max_rate or 0)
            total = "-" if metric.total is None else _number(metric.total)
            yield "\t".join([category, name, _number(metric.max or 0), rate, total])
    for label, value in _summary_lines(container, cluster or Cluster()):
        if value is not None:
            yield f"# {label}: {value}"


def _number(value: float) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _metric(container: Container, category: str, name: str) -> Metric:
    return container.metrics.get(category, {}).get(name, _NO_METRIC)


def _elapsed(container: Container) -> int:
    return int(_metric(container, "time", "elapsed").total or 0)


def elapsed_time(container: Container) -> str:
    """Its elapsed time, as the Arvados tool writes it."""
    return " ".join(clock_parts(_elapsed(container)))


def _summary_lines(container: Container, cluster: Cluster) -> Iterator[tuple[str, object]]:
    elapsed, node, tasks = _elapsed(container), container.instance, container.tasks or 1
    per_task = " by a single task" if tasks > 1 else ""
    yield "Number of tasks", tasks if tasks > 1 else None
    yield "Elapsed time", elapsed_time(container)
    yield "Estimated cost", None if container.cost is None else f"${container.cost:.3f}"
    yield "Assigned instance type", container.instance_type
    yield "Instance hourly price", f"${node.price:.3f}" if node and node.price else None
    yield "Max CPU usage in a single interval", f"{_number((container.cpu_peak_cores or 0) * 100)}%"
    overall = (container.cpu_seconds or 0) / elapsed * 100 if elapsed else 0
    yield "Overall CPU usage", f"{_number(overall)}%"
    yield "Requested CPU cores", container.vcpus_requested
    yield "Instance VCPUs", node.vcpus if node else None
    yield f"Max memory used{per_task}", _mebibytes(container.memory_peak_bytes or 0)
    yield (
        "Requested RAM",
        container.ram_requested_bytes and _mebibytes(container.ram_requested_bytes),
    )
    if node and node.ram_bytes and container.instance_type:
        vcpus = container.vcpus_requested or node.vcpus or 1
        most = cluster.largest_ram(node.ram_bytes, vcpus, container.keep_cache_ram_bytes or 0)
        yield "Maximum RAM request for this instance type", _mebibytes(most)
    traffic = sum(
        _metric(container, key, "tx+rx").max for key in container.metrics if key.startswith("net:")
    )
    keep_speed = _metric(container, KEEP_NETWORK, "tx+rx").max_rate or 0
    speed = (container.network_peak_bytes_per_second or 0) + keep_speed
    yield f"Max network traffic{per_task}", f"{traffic / 1e9:.2f}GB"
    yield "Max network speed in a single interval", f"{speed / 1e6:.2f}MB/s"
    yield "Keep cache miss rate", _percent(container.keep_cache_miss_ratio)
    yield "Keep cache utilization", _percent(container.keep_cache_utilization_ratio)
    yield "Temp disk utilization", _percent(container.disk_peak_ratio)


def _mebibytes(size: int) -> str:
    return f"{size / MIB:.2f}MB"


def _percent(ratio: float | None) -> str:
    return f"{(ratio or 0) * 100:.2f}%"
