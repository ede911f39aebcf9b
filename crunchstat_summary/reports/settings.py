"""The advice in an engine's own format: snippets to paste, and comments on the other steps."""

from collections.abc import Iterator

from .. import wording
from ..engines.engine import Engine
from ..engines.registry import engine_of
from ..model.groups import StepKey, by_step
from ..model.results import Results
from .changes import changes_of
from .names import Names


def render(results: Results, engine: Engine, trials: bool, spot: bool) -> str:
    """The settings of every step that is written in this engine's format, or in none."""
    snippets, remarks, caveats = [], [], []
    changes = [
        change if change.engine.format else change.in_terms_of(engine)
        for change in changes_of(results, trials, spot)
    ]
    own = [change for change in changes if change.engine.format == engine.format]
    foreign = [change for change in changes if change.engine.format != engine.format]
    without_advice = [step.name for step in results.steps if not step.recommended]
    if engine.replaces_settings and (baseline := results.baseline):
        unreached = _only_in(baseline, results)
        own += (
            change
            for change in changes_of(baseline, trials, spot)
            if change.engine.format == engine.format and (change.workflow, change.step) in unreached
        )
        without_advice += (key[1] for key in unreached if not baseline.recommendations(*key))
    for change in (*engine.reconciled(own, without_advice), *foreign):
        if change.engine.format != engine.format:
            remarks.append(engine.comment([wording.other_format(change)]))
        elif snippet := change.engine.snippet(change):
            place = engine.comment([wording.RUNNERS_PLACE]) if change.is_runner else ""
            snippets.append(engine.comment(wording.explanation(change)) + place + snippet)
            caveats.append(change.engine.reuse_caveat)
        else:
            remarks.append(engine.comment(wording.explanation(change)))
    remarks += (engine.comment([sentence]) for sentence in _why_no_advice(results, engine))
    caveat = engine.comment(list(dict.fromkeys(caveats)))
    return "\n".join(filter(None, [caveat, engine.document(snippets, remarks)]))


def _only_in(baseline: Results, results: Results) -> set[StepKey]:
    """The steps that the later runs didn't reach, whose settings must not be lost for that."""
    names = {step.name for step in results.steps}
    workflows = {step.workflow for step in results.steps}
    same = {
        step.workflow
        for step in baseline.steps
        if step.name in names or (step.workflow and step.workflow in workflows)
    }
    return {
        (step.workflow, step.name)
        for step in baseline.steps
        if step.workflow in same and step.name not in names
    }


def _why_no_advice(results: Results, engine: Engine) -> Iterator[str]:
    """A sentence for each of the format's steps that has no advice at all."""
    names, findings = Names(results.containers), by_step(results.findings)
    for key, members in by_step(results.containers).items():
        own = engine_of(members[0])
        if own.format in (engine.format, None) and not results.recommendations(*key):
            why = " ".join(finding.message for finding in findings.get(key, ()))
            yield wording.no_advice(names.of(*key), why, own)
