"""For each step, the requirements to paste into its CWL tool."""

import textwrap
from collections.abc import Iterable, Iterator

from ..engines import mounts, ram_min
from ..model.advice import Recommendation
from ..model.figure import read, show
from ..model.groups import by_step
from ..model.results import Results
from ..units import count, mebibytes
from .names import StepNames

_NAMESPACE = ("$namespaces:", '  arv: "http://arvados.org/cwl#"')


def render(results: Results) -> str:
    """A YAML document for each step and size, in the order of the findings."""
    steps = by_step(results.containers)
    names = StepNames(results.containers)
    in_findings = [(finding.workflow, finding.step) for finding in results.findings]
    documents, remarks = [], []
    for workflow, step in dict.fromkeys([*in_findings, *steps]):
        name = names.of(workflow, step)
        is_runner = any(one.is_runner for one in steps.get((workflow, step), ()))
        advised = [
            one for one in results.recommendations(workflow, step) if one.vcpus or one.ram_bytes
        ]
        documents += [_document(name, advice, is_runner) for advice in advised]
        if not advised:
            reasons = [
                f.message for f in results.findings if (f.workflow, f.step) == (workflow, step)
            ]
            reason = " ".join(reasons) or "No container ran to a successful end."
            remarks += _comment(f"{name}: no advice. {reason}")
    return "---\n".join(documents) + _text(remarks)


def _document(name: str, advice: Recommendation, is_runner: bool) -> str:
    asked = [
        show(advice, key) for key in ("current_vcpus", "current_ram_bytes") if read(advice, key)
    ]
    title = f"{name}: {count(advice.containers, 'container')}"
    lines = _comment(title + (f" that asked for {' and '.join(asked)}" if asked else ""))
    lines += _comment(" ".join(advice.evidence))
    if is_runner:
        lines.append("# This is the workflow runner: the hint goes in the top-level workflow.")
    return _text(lines) + settings(advice, is_runner)


def settings(advice: Recommendation, is_runner: bool) -> str:
    """The YAML, without comments."""
    return _text(_runner_hints(advice) if is_runner else _requirements(advice))


def _text(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(
        text, 80, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False
    )


def _cores_and_ram(advice: Recommendation, is_runner: bool) -> Iterator[str]:
    if advice.vcpus:
        yield f"    coresMin: {advice.vcpus}"
    if advice.ram_bytes:
        yield f"    ramMin: {ram_min(advice.ram_bytes, is_runner)}"


def _runner_hints(advice: Recommendation) -> Iterator[str]:
    yield from ("hints:", "  arv:WorkflowRunnerResources:")
    yield from _cores_and_ram(advice, is_runner=True)
    yield from _NAMESPACE


def _requirements(advice: Recommendation) -> Iterator[str]:
    yield from ("requirements:", "  ResourceRequirement:")
    yield from _cores_and_ram(advice, is_runner=False)
    yield from (f"    {key}: {value}" for key, value in mounts(advice).items())
    if advice.keep_cache_bytes:
        yield from ("hints:", "  arv:RuntimeConstraints:")
        yield f"    keep_cache: {mebibytes(advice.keep_cache_bytes)}"
        if advice.keep_cache_in_ram:
            yield from ("  arv:KeepCacheTypeRequirement:", "    keepCacheType: ram_cache")
        yield from _NAMESPACE
