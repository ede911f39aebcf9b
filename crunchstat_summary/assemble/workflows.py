"""Which runs are of one workflow, and what that is called."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from ..model.container import Container
from ..model.groups import SAME_WORKFLOW_OVERLAP, by_run, grouped, most_alike, top_runners
from ..sources.names import absolute, common_stem, stem
from .steps import enclosing_folders

# The runner adds `git describe` to a run's name: a tag, a commit, or both.
_COMMIT_SUFFIX = re.compile(r" \((?:[^()\s]*\d[^()\s]*|[a-f]{7,40}(?:-dirty)?)\)$")
_SAMPLE_NAME = re.compile(r"\d")  # on disk, names of plain words are taken for workflows'


class _Workflow(Struct):
    """Some runs, and what further runs are told by."""

    id: str | None
    steps: set[str]
    labels: set[str] = field(default_factory=set)  # what its runs' runners are called
    runs: list[list[Container]] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # those that hold its runs


def name_workflows(containers: Sequence[Container]) -> None:
    """Fill in each run's workflow, and give the runners of one workflow one step."""
    runs = [run for key, run in by_run(containers).items() if key]
    runs.sort(key=_precedence)
    catalogue = _Catalogue()
    for run in runs:
        catalogue.add(run)
    taken: set[str] = set()
    for workflow in catalogue.workflows:
        name = _name_of(workflow, is_only_run=len(runs) == 1)
        if name in taken:
            name = f"{name} ({workflow.id})" if workflow.id else workflow.runs[0][0].run or name
        taken.add(name)
        for run in workflow.runs:
            _rename_runner(run, name)
            for container in run:
                container.workflow = name


def _precedence(run: list[Container]) -> tuple[bool, bool, int, str | None]:
    """The runs that tell most of their workflow come first, so that the others can join them."""
    is_on_disk = not run[0].is_from_cluster
    return not _id_of(run), is_on_disk, -len(_steps_of(run)) if is_on_disk else 0, run[0].run


class _Catalogue:
    """The workflows so far. A run joins one by its id, else by its name, else by its steps."""

    def __init__(self) -> None:
        self.workflows: list[_Workflow] = []
        self._by_key: dict[str, _Workflow] = {}
        self._by_step: dict[str, list[int]] = defaultdict(list)
        self._by_label_in_folder: dict[tuple[str, str], _Workflow] = {}
        self._by_given_name: dict[str | None, _Workflow] = {}

    def add(self, run: list[Container]) -> None:
        identity, labels, steps = _id_of(run), _labels_of(run), _steps_of(run)
        keys = [identity] if identity else sorted(labels) if run[0].is_from_cluster else []
        workflow = next((self._by_key[key] for key in keys if key in self._by_key), None)
        if not workflow and not identity:
            workflow = self._with_steps(steps, labels, run[0].is_from_cluster)
        if not workflow and not identity and not run[0].is_from_cluster:
            workflow = self._broken_off_from(run, steps, labels)
        if not workflow:
            workflow = _Workflow(identity, steps)
            for step in steps:
                self._by_step[step].append(len(self.workflows))
            self.workflows.append(workflow)
        workflow.runs.append(run)
        workflow.labels |= labels
        for key in (*keys, *labels):
            self._by_key.setdefault(key, workflow)
        if not run[0].is_from_cluster:
            workflow.folders.add(_folder_of(run))
            for label in labels:
                self._by_label_in_folder.setdefault((label, _folder_of(run)), workflow)
            self._by_given_name.setdefault(run[0].workflow, workflow)

    def _broken_off_from(
        self, run: list[Container], steps: set[str], labels: set[str]
    ) -> _Workflow | None:
        """The workflow of a run on disk that got too few of its steps done to be told by them."""
        folder, given_name = _folder_of(run), run[0].workflow
        if given_name and given_name in self._by_given_name:
            return self._by_given_name[given_name]
        # Many runners are called `main.cwl`, so that name counts only where there are no steps.
        for label in [] if steps else sorted(labels):
            if (label, folder) in self._by_label_in_folder:
                return self._by_label_in_folder[label, folder]
        for place in sorted({place for step in steps for place in self._by_step[step]}):
            other = self.workflows[place]
            has_another_name = labels and other.labels and labels.isdisjoint(other.labels)
            is_a_part = len(steps & other.steps) > SAME_WORKFLOW_OVERLAP * len(steps)
            if is_a_part and not has_another_name and folder in other.folders:
                return other
        return None

    def _with_steps(
        self, steps: set[str], labels: set[str], is_on_cluster: bool
    ) -> _Workflow | None:
        def may_be(other: _Workflow) -> bool:
            if not labels or not other.labels or labels & other.labels:
                return True
            # Under another name, it may be named after its sample, but not after another file.
            is_a_sample = all(_SAMPLE_NAME.search(label) or is_on_cluster for label in labels)
            names_a_file = any(label.endswith(".cwl") for label in labels)
            has_its_steps = steps == other.steps and len(steps) > 1 and not other.id
            return has_its_steps and is_a_sample and not names_a_file

        places = sorted({place for step in steps for place in self._by_step[step]})
        candidates = {n: self.workflows[n].steps for n in places if may_be(self.workflows[n])}
        best = most_alike(steps, candidates)
        return None if best is None else self.workflows[best]


def _id_of(run: list[Container]) -> str | None:
    return next(
        (
            container.workflow_id
            for container in run
            if container.workflow_id and not container.parent_step
        ),
        None,
    )


def _steps_of(run: list[Container]) -> set[str]:
    return {container.step for container in run if not container.is_runner}


def _folder_of(run: list[Container]) -> str:
    return os.path.dirname(absolute(run[0].run or ""))


def _without_commit(name: str) -> str:
    return _COMMIT_SUFFIX.sub("", name) or name


def _labels_of(run: list[Container]) -> set[str]:
    """The names of a run's top request, or on disk of its runners, without any commit."""
    if run[0].is_from_cluster:
        return {_without_commit(run[0].workflow)} if run[0].workflow else set()
    if run[0].is_table_row:  # its runner is called after the program
        return set()
    # A runner whose folder holds the whole run is named after the run.
    enclosing = {folder or "." for container in run for folder in enclosing_folders(container)}
    return {
        _without_commit(container.step)
        for container in top_runners(run)
        if container.location not in enclosing
    }


def _name_of(workflow: _Workflow, is_only_run: bool) -> str:
    first, labels = workflow.runs[0][0], sorted(workflow.labels)
    if not first.is_from_cluster and (is_only_run or not labels):  # its folder, or the file's name
        runners = (
            [] if is_only_run else [container.step for container in top_runners(workflow.runs[0])]
        )
        place = stem(os.path.basename(absolute(first.run or "")))
        return first.workflow or next(iter(runners), place)
    if len(labels) > 1 and workflow.id and workflow.id.endswith(".cwl"):
        return os.path.basename(workflow.id)
    return common_stem(labels) or next(iter(labels), first.run or "")


def _rename_runner(run: list[Container], workflow: str) -> None:
    """Its own name changes with each commit or sample, and would make a new step of it."""
    tops = grouped(top_runners(run), lambda container: container.step)
    for step, runners in tops.items():
        new = workflow if runners[0].is_from_cluster and len(tops) == 1 else _without_commit(step)
        if new != step and all(container.step != new for container in run):
            for container in run:
                container.step = new if container.step == step else container.step
                container.parent_step = (
                    new if container.parent_step == step else container.parent_step
                )
