"""The columns of each table, in order."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from ...model.container import Container
from ...model.figure import UNKNOWN, read, show
from ...model.metrics import Metric
from ...model.outcomes import outcome_in_words
from ...model.run import Run
from ...model.workflow import PathStage, Queue, Sample, Step, Workflow
from ...units import cores, duration, number, size, speed
from ..names import Names, run_labels, web_link
from .blocks import Column, Detail, Text, figure_columns, tone_of

Writer = Callable[[float], str]
MetricRow = tuple[str, str, Metric]  # with its category and name

_TONES_BY_SEVERITY = ("bad", "warning", "plain", "good")
_SIZE_CATEGORIES = ("blkio:", "net:", "mem", "statfs")


def container_columns(names: Names, runs: Sequence[Run], detail: Detail) -> list[Column[Container]]:
    """The columns of the table of containers."""
    of = partial(figure_columns, Container)
    run_names = run_labels(runs) if len(runs) > 1 else {}
    return [
        Column("Container", partial(_name, names), is_text=True),
        Column("Outcome", _outcome, is_text=True),
        *(replace(column, is_prose=True) for column in of("cause", detail=Detail.PAGE)),
        Column("Run", lambda container: Text(run_names.get(container.run, "")), is_text=True),
        *of("sample", "run_seconds", "cost", "cpu_mean_cores"),
        *of("vcpus_requested", detail=Detail.PAGE),
        *of("memory_peak_bytes", "ram_requested_bytes"),
        Column(
            "Instance RAM",
            lambda container: _amount(container.instance and container.instance.ram_bytes, size),
        ),
        Column("Exit", _exit),
        *of("setup_seconds", "swap_peak_bytes", "major_faults"),
        Column(
            "Step",
            lambda container: Text(names.of(container.workflow, container.step)),
            True,
            Detail.PAGE,
        ),
        *of("started_at", "wait_seconds", detail=Detail.PAGE),
        *of("host", "instance_type", "state", "log_bytes", "uuid", detail=Detail.COMPLETE),
        Column("Log", partial(_log, detail), True, Detail.COMPLETE),
    ]


def attempt_columns() -> list[Column[Container]]:
    """The columns of the table of one request's attempts."""
    return [
        Column(
            "Attempt",
            lambda container: Text(str(container.attempt), container=container),
            is_text=True,
        ),
        Column("Outcome", _outcome, is_text=True),
        *figure_columns(Container, "run_seconds", "cost", "memory_peak_bytes", "exit_code", "host"),
        *figure_columns(Container, "uuid", detail=Detail.COMPLETE),
    ]


def step_columns(steps: Sequence[Step], names: Names, detail: Detail) -> list[Column[Step]]:
    """The columns of the table of steps."""
    of = partial(figure_columns, Step)
    is_priced = any(step.cost for step in steps)
    is_ranked_otherwise = is_priced or any(step.vcore_seconds for step in steps)
    has_subworkflows = len({step.parent for step in steps} - {None}) > 1
    counts = [
        *of("failed"),
        *of("succeeded", "preempted", "retried", "reused", detail=Detail.COMPLETE),
    ]
    requested = of(
        "vcore_seconds", "mib_seconds", detail=Detail.PAGE if is_priced else Detail.USUAL
    )
    if detail <= Detail.USUAL:
        requested = list(map(_with_unit_in_label, requested, ("core-hours", "GiB-hours")))
    return [
        Column("Step", lambda step: Text(names.of(step.workflow, step.name)), is_text=True),
        *of("containers", "cost", "cost_share"),
        *(of("cost_share_of_parent") if has_subworkflows else []),
        *(of("parent", "cost_with_children", detail=Detail.PAGE) if has_subworkflows else []),
        *requested,
        *of("memory_peak_bytes", "run_seconds_mean"),
        *of("run_seconds_total", detail=Detail.COMPLETE if is_ranked_otherwise else Detail.USUAL),
        *of("run_seconds_min", "run_seconds_max", detail=Detail.COMPLETE),
        *of("cpu_seconds", detail=Detail.PAGE),
        *(column for column in counts if any(column.cell(step).value for step in steps)),
    ]


def _with_unit_in_label(column: Column[Step], unit: str) -> Column[Step]:
    """A narrower column of requested amounts, so that the table fits a terminal in one piece."""

    def bare_number(step: Step) -> Text:
        cell = column.cell(step)
        return cell._replace(words=cell.words.partition(" ")[0])

    return replace(column, label=f"Requested {unit}", cell=bare_number)


def workflow_columns() -> list[Column[Workflow]]:
    """The columns of the table of workflows."""
    return [
        Column("Workflow", lambda workflow: Text(workflow.name or "(other logs)"), is_text=True),
        *figure_columns(Workflow, "runs", "containers", "failed_containers", "cost", "lost_cost"),
        *figure_columns(Workflow, "saving", "wall_seconds", "cpu_seconds"),
        *figure_columns(Workflow, "median_run_cost", "median_run_seconds", "cost_per_sample"),
    ]


def run_columns(runs: Sequence[Run], detail: Detail) -> list[Column[Run]]:
    """At the usual detail they leave out what all the runs have in common, to fit one row."""
    of = partial(figure_columns, Run)

    def differ(key: str) -> bool:
        return len({read(run, key) for run in runs}) > 1

    name, started = of("name", "started_at")
    if detail <= Detail.USUAL:
        name = name if differ("workflow") else replace(name, cell=_version)
        started = replace(started, cell=_minute_of_start)
    return [
        name,
        started,
        Column("Outcome", lambda run: _status(run.outcome), is_text=True),
        *of("wall_seconds", "cost", "containers"),
        *of(*["reused"] * any(run.reused for run in runs)),
        *of(*filter(differ, ["workflow"])),
        *of(*(key for key in ("owner", "project") if differ(key) or detail > Detail.USUAL)),
    ]


def _version(run: Run) -> Text:
    """Of a name such as `main.cwl (v1.2)`, the part that is not its workflow's."""
    prefix = f"{run.workflow} ("
    has_version = run.name.startswith(prefix) and run.name.endswith(")")
    return Text(run.name[len(prefix) : -1] if has_version else run.name)


def _minute_of_start(run: Run) -> Text:
    return Text(f"{run.started_at:%Y-%m-%d %H:%M}" if run.started_at else UNKNOWN)


def sample_columns(samples: Sequence[Sample]) -> list[Column[Sample]]:
    """The columns of the table of samples."""
    of = partial(figure_columns, Sample)
    return [
        *of("name", *["workflow"] * (len({sample.workflow for sample in samples}) > 1)),
        *of("finished", "containers", "cost"),
        *of(*["reused_cost"] * any(sample.reused_cost for sample in samples)),
        *of("run_seconds", "input_bytes"),
    ]


def path_columns() -> list[Column[PathStage]]:
    """The columns of the critical path that hold times."""
    return figure_columns(PathStage, "wait_seconds", "setup_seconds", "run_seconds", "lost_seconds")


def queue_columns(queues: Sequence[Queue]) -> list[Column[Queue]]:
    """The columns of the table of queues."""
    has_many_owners = len({queue.owner for queue in queues}) > 1
    return [
        *figure_columns(Queue, "queue", *["owner"] * has_many_owners, "containers"),
        *figure_columns(Queue, "running", "waiting", "total"),
        *figure_columns(Queue, "wait_seconds_mean", "wait_seconds_max"),
    ]


def metric_columns() -> list[Column[MetricRow]]:
    """The columns of the table of a log's raw metrics."""

    def amounts(
        label: str, value: Callable[[Metric], float | None], meaning: str
    ) -> Column[MetricRow]:
        def cell(row: MetricRow) -> Text:
            write_amount, write_rate = _metric_writers(*row[:2])
            return _amount(value(row[2]), write_rate if "rate" in label else write_amount)

        return Column(label, cell, meaning=meaning)

    return [
        Column("Category", lambda row: Text(row[0]), is_text=True),
        Column("Metric", lambda row: Text(row[1]), is_text=True),
        amounts("Highest", lambda metric: metric.max, "The greatest value logged."),
        amounts("Highest rate", lambda metric: metric.max_rate, "The most in one interval."),
        amounts("Total", lambda metric: metric.total, "Each task's last value, summed."),
    ]


def _name(names: Names, container: Container) -> Text:
    marks = (("reused", container.reused), ("partial", container.partial))
    notes = [mark for mark, applies in marks if applies]
    return Text(
        names.of_attempt(container), notes=notes, link=web_link(container), container=container
    )


def _outcome(container: Container) -> Text:
    return _status(container.outcome)


def _status(outcome: str) -> Text:
    """An outcome, which sorts by how soon a reader looks for it."""
    tone = tone_of(outcome)
    return Text(
        outcome_in_words(outcome), tone, value=_TONES_BY_SEVERITY.index(tone), is_status=True
    )


def _exit(container: Container) -> Text:
    code = show(container, "exit_code")
    return Text(
        f"{code} {container.signal}" if container.signal else code, value=container.exit_code
    )


def _log(detail: Detail, container: Container) -> Text:
    if detail is Detail.PAGE and (link := web_link(container)):
        return Text("Workbench", link=link)
    return Text(show(container, "location"))


def _amount(value: float | None, write: Writer) -> Text:
    return Text(UNKNOWN if value is None else write(value), value=value)


def _metric_writers(category: str, name: str) -> tuple[Writer, Writer]:
    """How to write a metric's amount, and its rate."""
    if category == "cpu":
        return cores if name == "cpus" else duration, cores
    if name in ("time", "elapsed"):
        return duration, lambda rate: f"{number(rate)} s/s"
    if category.startswith(_SIZE_CATEGORIES) and name != "pgmajfault":
        return size, speed
    return number, lambda rate: f"{number(rate)}/s"
