"""The runs of one history as containers, with what their tasks' folders add."""

from collections.abc import Sequence

from ...diagnose.facts import Facts
from ...model.container import Container
from ...units import count
from ..result import Problem, ReadResult
from .fields import Task, short_hash
from .records import Record
from .tags import replace_tags_with_samples
from .task_files import completed, facts_of
from .tasks import attempts_of
from .work import TaskFolder, Work, root_of


def read_runs(runs: Sequence[Record], work: Work, place: str, name: str | None) -> ReadResult:
    """`place` is the launch folder or the lone record. `name` is that of a launch folder."""
    result = ReadResult()
    missed: dict[tuple[str | None, str], str | None] = {}  # the work folder of each lost task
    pipelines = [_pipeline_of(run) for run in runs if run.tasks]
    for run in runs:
        tasks, folders = _with_folders(run, work, missed)
        containers, facts = _containers(run, tasks, folders)
        # Processes are named after their pipeline only if it has a workflow of that name on top.
        workflow = (_pipeline_of(run) if run.tasks else next(iter(pipelines), None)) or name
        for container in containers:
            container.location = container.run = run.location
            container.workflow = workflow if all(pipelines) else name
        result.containers.extend(containers)
        result.facts.extend(facts)
    if recorded := next(filter(None, missed.values()), None):
        remark = _on_missing_folders(work.given or recorded, len(missed))
        result.problems.append(Problem(f"{place}: {remark}", is_remark=True))
    return result


def _pipeline_of(run: Record) -> str | None:
    processes = {task.process for task in run.tasks}
    pipelines = {process.partition(":")[0] if ":" in process else None for process in processes}
    return pipelines.pop() if len(pipelines) == 1 else None


def _with_folders(
    run: Record, work: Work, missed: dict[tuple[str | None, str], str | None]
) -> tuple[list[Task], dict[int, TaskFolder]]:
    """Its tasks, and by their ids the folders of those whose record leaves something open."""
    is_full = run.has_requests and run.has_use
    tasks, folders = list(run.tasks), {}
    for place, task in enumerate(tasks):
        if not task.hash or (is_full and task.status != "FAILED"):
            continue
        if folder := work.folder_of(task, run.work_dir):
            tasks[place] = completed(task, folder)
            folders[id(tasks[place])] = folder
        else:
            missed[task.hash, task.name] = root_of(task) or run.work_dir or work.given
    return tasks, folders


def _containers(
    run: Record, tasks: Sequence[Task], folders: dict[int, TaskFolder]
) -> tuple[list[Container], list[Facts]]:
    containers, facts = [], []
    fatal_key = run.fatal and (short_hash(run.fatal.work_dir or ""), run.fatal.name)
    for task, container, last_retry in attempts_of(tasks):
        containers.append(container)
        folder = folders.get(id(task)) if task.status != "ABORTED" else None
        fatal = run.fatal if (task.hash, task.name) == fatal_key else None
        if folder or fatal or container.outcome == "failed":
            facts.append(facts_of(container, task, last_retry, folder, fatal))
    replace_tags_with_samples(containers)
    if run.stop:
        containers.append(run.stop.as_container())
    return containers, facts


def _on_missing_folders(work_dir: str, tasks: int) -> str:
    lost = f"the own files of {count(tasks, 'task')} are not read"
    if "://" in work_dir:
        return f"its work folder {work_dir} is in a bucket, so {lost}; --work-dir takes a copy"
    return f"{lost}, since they are gone from {work_dir}; if they were moved, give --work-dir"
