"""The columns of each table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ...model.container import UNSUCCESSFUL, Container, Metric
from ...model.figure import UNKNOWN, label, show
from ...model.workflow import Queue, Step, Workflow
from ...units import cores, duration, number, size, speed
from ..names import StepNames, attempt_name, web_link, workflow_name
from ..phrases import exit_status, marks_of
from ..selection import QUEUE_KEYS, WORKFLOW_KEYS, has_subworkflows, step_count_keys
from ..tones import tone_of
from .tables import Cell, Column, Table, figure_columns, table

_MOST_ROWS = 1000  # of any table but that of the containers
_MOST_FAILURES = 6
_TONES_BY_SEVERITY = ("bad", "warning", "plain", "good")
_SIZE_CATEGORIES = ("blkio:", "net:", "mem", "statfs")

Writer = Callable[[float], str]


def severity(container: Container) -> int:
    """Lowest for the outcomes that a reader looks for first."""
    return _TONES_BY_SEVERITY.index(tone_of(container.outcome))


def container_table(
    containers: Sequence[Container], panels: Mapping[int, str], names: StepNames
) -> Table:
    """`panels` has the panel of each container that has one, by its `id`."""
    of = partial(figure_columns, Container)

    def step(one: Container) -> Cell:
        return Cell(names.of(one.workflow, one.step))

    has_steps = len({(one.workflow, one.step) for one in containers}) > 1
    columns = [
        Column("Container", partial(_name, panels), is_text=True),
        Column("Outcome", _outcome, is_text=True),
        *of("run_seconds", "cost", "cpu_mean_cores", "vcpus_requested"),
        *of("memory_peak_bytes", "ram_requested_bytes"),
        Column("Workbench", _workbench, is_text=True),
        *([Column("Step", step, is_text=True)] if has_steps else []),
        *of("instance_type"),
        Column("Instance RAM", _instance_ram),
        *of("started_at", "wait_seconds", "setup_seconds", "swap_peak_bytes", "major_faults"),
        Column(label(Container, "exit_code"), _exit),
        *of("state", "host", "log_bytes", "uuid"),
        Column(label(Container, "location"), _local_log, is_text=True),
        *of("cause"),
    ]
    return table("container", containers, columns)


def failure_table(containers: Sequence[Container], panels: Mapping[int, str]) -> Table:
    columns = [
        Column("Container", partial(_name, panels), is_text=True),
        Column("Outcome", _outcome, is_text=True),
        *figure_columns(Container, "cause", "run_seconds", "cost"),
    ]
    failed = [one for one in containers if one.outcome in UNSUCCESSFUL]
    return table("failure", failed, columns, _MOST_FAILURES)


def _name(panels: Mapping[int, str], one: Container) -> Cell:
    return Cell(attempt_name(one), opens=panels.get(id(one)))


def _outcome(one: Container) -> Cell:
    note = ", ".join(marks_of(one))
    return Cell(show(one, "outcome"), severity(one), tone_of(one.outcome), True, note)


def _workbench(one: Container) -> Cell:
    return Cell("Open", link=link) if (link := web_link(one)) else Cell(UNKNOWN)


def _local_log(one: Container) -> Cell:
    return Cell(UNKNOWN if web_link(one) else show(one, "location"))


def _instance_ram(one: Container) -> Cell:
    return _amount(one.instance.ram_bytes if one.instance else None, size)


def _exit(one: Container) -> Cell:
    return Cell(exit_status(one), one.exit_code)


def _amount(value: float | None, write: Writer) -> Cell:
    return Cell(UNKNOWN if value is None else write(value), value)


def step_table(steps: Sequence[Step], names: StepNames) -> Table:
    def name(step: Step) -> Cell:
        return Cell(names.of(step.workflow, step.name), note="partial" if step.partial else "")

    of = partial(figure_columns, Step)
    nesting = of("parent", "cost_with_children", "cost_share_of_parent")
    columns = [
        Column("Step", name, is_text=True),
        *of("containers", *step_count_keys(steps)),
        *of("cost", "cost_share"),
        *(nesting if has_subworkflows(steps) else []),
        *of("run_seconds_total", "run_seconds_mean", "run_seconds_min", "run_seconds_max"),
        *of("cpu_seconds", "memory_peak_bytes"),
    ]
    return table("step", steps, columns, _MOST_ROWS)


def workflow_table(workflows: Sequence[Workflow]) -> Table:
    columns = [
        Column("Workflow", lambda one: Cell(workflow_name(one)), is_text=True),
        *figure_columns(Workflow, *WORKFLOW_KEYS),
    ]
    return table("workflow", workflows, columns, _MOST_ROWS)


def queue_table(queues: Sequence[Queue]) -> Table:
    columns = figure_columns(Queue, "queue", "owner", *QUEUE_KEYS)
    return table("queue", queues, columns, _MOST_ROWS)


def metric_table(container: Container) -> Table:
    """The fields that never left zero come last."""
    rows = [
        (category, name, metric)
        for category, fields in sorted(container.metrics.items())
        for name, metric in sorted(fields.items())
    ]
    rows.sort(key=lambda row: (not row[2].max, row[0].startswith("fuseop:")))

    def cell(key: str, row: tuple[str, str, Metric]) -> Cell:
        write_amount, write_rate = _metric_writers(*row[:2])
        return _amount(getattr(row[2], key), write_rate if key == "max_rate" else write_amount)

    columns = [
        Column("Category", lambda row: Cell(row[0]), is_text=True),
        Column("Metric", lambda row: Cell(row[1]), is_text=True),
        Column("Highest", partial(cell, "max"), "The greatest value logged."),
        Column("Highest rate", partial(cell, "max_rate"), "The most in one interval."),
        Column("Total", partial(cell, "total"), "Each task's last value, summed."),
    ]
    return table("metric", rows, columns, _MOST_ROWS)


def _metric_writers(category: str, name: str) -> tuple[Writer, Writer]:
    if category == "cpu":
        return cores if name == "cpus" else duration, cores
    if name in ("time", "elapsed"):
        return duration, lambda rate: f"{number(rate)} s/s"
    if category.startswith(_SIZE_CATEGORIES) and name != "pgmajfault":
        return size, speed
    return number, lambda rate: f"{number(rate)}/s"
