"""A workflow owner's questions: what failed the run, what a sample costs, why it took so long."""

from collections.abc import Iterator, Sequence

from ...model.arithmetic import known, total
from ...model.container import Container
from ...model.figure import show
from ...model.groups import RunGroup, unrecovered_failures
from ...model.results import Results
from ...model.workflow import PathStage, Workflow
from ...units import END_OF_TIME, count, duration, listed, percent
from ..names import Names, nouns_of
from .blocks import Column, Detail, Lines, Section, Text, remarks, shortened, table_of
from .columns import path_columns, sample_columns

_MOST_SAMPLES, _MOST_STAGES = 6, 15


def ending_notice(results: Results) -> Iterator[Text]:
    """If one workflow's latest run failed, the failure that ended it, or those it went on after."""
    if not results.runs or len(results.workflows) > 1:
        return
    latest = results.runs[-1]
    run = RunGroup([container for container in results.containers if container.run == latest.run])
    if latest.outcome != "failed" or not run.is_workflow:
        return
    failures = unrecovered_failures(run.decisive_requests)
    lasting = [failure for failure in failures if not failure.is_runner]
    names, ended_by = Names(results.containers), results.workflow.ended_by

    def described(failure: Container) -> str:
        return f"{names.with_sample(failure)}: {failure.cause or show(failure, 'outcome')}"

    if enders := [failure for failure in lasting if failure.name == ended_by]:
        yield Text(f"Ended by {described(enders[-1])}.", "bad")
    elif lasting:
        requests = len({(failure.name, failure.namesake) for failure in lasting})
        several = count(requests, nouns_of(lasting).container)
        what = described(lasting[-1]) if requests == 1 else several
        sentences = [f"Failed in {what}."]
        if _went_on_after(lasting, run.containers):
            has_own_samples = results.samples and len(results.runs) == 1
            progress = f", and {_finished(results)}" if has_own_samples else ""
            sentences.append(f"The rest of the run went on{progress}.")
        yield Text(" ".join(sentences), "bad")


def _went_on_after(failures: Sequence[Container], run: Sequence[Container]) -> bool:
    failed_at = min(known(failure.finished_at for failure in failures), default=END_OF_TIME)
    ends = known(container.finished_at for container in run if container.outcome == "succeeded")
    return any(end > failed_at for end in ends)


def _finished(results: Results) -> str:
    finished = sum(sample.finished is True for sample in results.samples)
    is_sure = all(sample.finished is not None for sample in results.samples)
    verb = "finished" if is_sure else f"{'is' if finished == 1 else 'are'} known to have finished"
    return f"{finished:,} of {count(len(results.samples), 'sample')} {verb}"


def missing_from_cost_per_sample(workflow: Workflow) -> str:
    """A sentence, without its full stop, if samples that would cost more didn't finish."""
    if not (missing := workflow.larger_unfinished_samples):
        return ""
    largest = "largest sample" if missing == 1 else f"{missing:,} largest samples"
    return f"The cost per sample is low: the {largest} didn't finish"


def samples_section(results: Results, detail: Detail) -> Iterator[Section]:
    """A row for each sample, those that didn't finish first."""
    if not results.samples:
        if why := results.workflow.why_no_samples:
            yield Section("samples", "", [remarks(f"There is no cost per sample: {why}.")])
        return
    ordered = sorted(
        results.samples,
        key=lambda row: (row.finished is True, -(row.cost or 0), -(row.run_seconds or 0)),
    )
    if detail <= Detail.USUAL and len(ordered) > _MOST_SAMPLES:
        yield Section("samples", "Samples", [Lines([Text(_one_more(results))])])
        return
    samples, rest = shortened(ordered, _MOST_SAMPLES, "sample", detail)
    table = table_of("sample", samples, sample_columns(results.samples), detail)
    yield Section("samples", "Samples", [Lines([Text(_one_more(results))]), table, rest])


def _one_more(results: Results) -> str:
    workflow = results.workflow
    sentences = [f"{_finished(results)}."]
    if workflow.cost_per_sample is not None:
        least, most = (show(workflow, f"cost_per_sample_{end}") for end in ("min", "max"))
        spread = f", and those cost from {least} to {most}" if least != most else ""
        another = "One more like them" if workflow.larger_unfinished_samples else "One more"
        sentences = [
            f"{_finished(results)}{spread}.",
            f"{another} would cost about {show(workflow, 'cost_per_sample').lstrip('~')}.",
        ]
    if workflow.shared_cost:
        sentences.append(f"Work for no single sample cost {show(workflow, 'shared_cost')}.")
    if workflow.unlinked_cost:
        unlinked = show(workflow, "unlinked_cost")
        sentences.append(f"Work for {unlinked} can't be traced to its samples, and is left out.")
    return " ".join(sentences)


def containers_on_path(results: Results) -> dict[tuple[str, str | None], Container]:
    """The last attempts of the critical path's stages, by their names and UUIDs."""
    starts = {
        (stage.name, stage.uuid): stage.started_at for stage in results.workflow.critical_path
    }
    return {
        key: container
        for container in (results.containers if starts else ())
        if (key := (container.name, container.uuid)) in starts
        and starts[key] in (container.started_at, None)
    }


def critical_path_section(results: Results, names: Names, detail: Detail) -> Iterator[Section]:
    """The chain that set the wall time, and what would shorten it most."""
    workflow, path = results.workflow, results.workflow.critical_path
    slowest = [stage for stage in path if stage.step == workflow.critical_step]
    if len(path) < 2 or not slowest:
        return
    parts = {
        "running": total(stage.run_seconds for stage in path),
        "waiting to start": total(stage.wait_seconds for stage in path),
        "setup": total(stage.setup_seconds for stage in path),
        "lost attempts": total(stage.lost_seconds for stage in path),
    }
    split = listed([f"{duration(seconds)} of {name}" for name, seconds in parts.items() if seconds])
    share = sum(stage.seconds for stage in slowest) / (total(parts.values()) or 1)
    samples = list(dict.fromkeys(stage.sample for stage in path if stage.sample))
    through = f", through {listed(samples)}," if samples else ""
    whose = "the latest run's" if workflow.runs > 1 else "the"
    nouns = nouns_of(results.containers)
    sentences = [
        f"A chain of {count(len(path), nouns.container)}{through} set {whose} wall time, "
        f"with {split}.",
        f"The {nouns.step} {names.of(None, slowest[0].step)} took {percent(share)} of that, "
        f"{_remedy(slowest)}.",
    ]
    if workflow.critical_path_is_estimate:
        sentences.append(f"The chain is an estimate, from when {nouns.container}s began and ended.")

    if detail <= Detail.USUAL:
        yield Section("path", "Critical path", [Lines([Text(" ".join(sentences))])])
        return
    on_path = containers_on_path(results) if detail is Detail.PAGE else {}

    def name(stage: PathStage) -> Text:
        words, notes = names.shortened(stage.name, stage.step), ["reused"] if stage.reused else []
        return Text(words, notes=notes, container=on_path.get((stage.name, stage.uuid)))

    stages, rest = shortened(path, _MOST_STAGES, "stage", detail)
    columns = [Column(nouns.container.capitalize(), name, is_text=True), *path_columns()]
    lead = Lines([Text(" ".join(sentences))])
    yield Section("path", "Critical path", [lead, table_of("stage", stages, columns, detail), rest])


def _remedy(stages: Sequence[PathStage]) -> str:
    """What the slowest step's time went on. Only time spent running calls for a faster tool."""
    seconds = {
        "so speed it up first": sum(stage.run_seconds or 0 for stage in stages),
        "chiefly in attempts that didn't succeed": sum(stage.lost_seconds or 0 for stage in stages),
        "chiefly before its command began": sum(
            (stage.wait_seconds or 0) + (stage.setup_seconds or 0) for stage in stages
        ),
    }
    return max(seconds, key=seconds.__getitem__)
