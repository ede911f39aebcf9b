"""`--fail-on` rules."""

import math
import operator
import re

from msgspec import Struct

from ..advice.rules import RULES
from ..errors import Error, UsageError
from ..model.comparison import Comparison, Difference, StepChange
from ..model.figure import read
from ..model.results import Results
from ..model.workflow import Step, Workflow
from ..reports.names import Names
from ..rollup.comparison import numeric_keys
from ..units import count, parse_duration, parse_size

_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_MOST_STEPS = 5
_LIMIT = re.compile(
    r"(?:(?P<step>.+):)?\s*(?P<key>\w+)\s*(?P<operator>[<>]=?)\s*(?P<sign>[+-]?)\s*\$?"
    r"(?P<amount>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*(?:(?P<percent>%)|(?P<unit>[a-zA-Z].*))?",
    re.ASCII,
)
# The keys of a step that a comparison has, and their names there.
_COMPARED = {
    **{key: key for key in ("cost", "containers", "reused", "cpu_seconds", "run_seconds_mean")},
    "memory_peak_bytes": "memory_peak_bytes",
    "run_seconds_total": "run_seconds",
}
_SUMS = ("cost", "cpu_seconds", "run_seconds_total")  # which it also compares like for like


class FindingRule(Struct, frozen=True):
    """Met by a finding of one code, in one step or in any."""

    text: str
    code: str
    step: str | None

    def met_by(self, results: Results) -> str | None:
        """What meets the rule, in words, or None if nothing does."""
        steps = {step.name for step in _steps_named(self.step, results, self.text)}
        found = [
            finding
            for finding in results.findings
            if finding.code == self.code and finding.step in steps
        ]
        if not found:
            return None
        names = Names(results.containers)
        places = list(dict.fromkeys(names.of(finding.workflow, finding.step) for finding in found))
        rest = len(places[_MOST_STEPS:])
        return f"found in {', '.join(places[:_MOST_STEPS])}" + f" and {rest:,} more" * bool(rest)


class LimitRule(Struct, frozen=True):
    """Met by a figure of one step or of the whole report, or by its change from the baseline."""

    text: str
    step: str | None
    key: str
    operator: str
    limit: float
    is_change: bool
    is_percent: bool

    def met_by(self, results: Results) -> str | None:
        """The evidence if the rule is met. An unknown figure is an Error, never a pass."""
        if self.step is None:
            return self._met_in(results.workflow, results)
        steps = _steps_named(self.step, results, self.text)
        return next(filter(None, (self._met_in(step, results) for step in steps)), None)

    def _met_in(self, figures: Workflow | Step, results: Results) -> str | None:
        if (value := read(figures, self.key)) is None:
            raise _unknown(self.text, f"{self.key} is unknown")
        measures, evidence = [value], f"{self.key} is {value:.10g}"
        if self.is_change:
            measure, history = self._measure(self._change(figures, results))
            measures, evidence = [measure], evidence + history
            # Reuse or an early failure lowers a sum, and would hide a tool that got dearer.
            if same_work := self._like_for_like(figures, results):
                measure, history = self._measure(same_work)
                measures.append(measure)
                if measure != measures[0]:
                    evidence += f"; like for like it is {same_work.current:.10g}{history}"
        is_met = any(_OPERATORS[self.operator](measure, self.limit) for measure in measures)
        # A cost that leaves containers out is a lower bound: it settles only what it exceeds.
        is_above = is_met == self.operator.startswith(">")
        if self.key == "cost" and figures.unpriced_containers and not is_above:
            unpriced = count(figures.unpriced_containers, "container")
            raise _unknown(self.text, f"cost leaves out {unpriced} of unknown price")
        return evidence if is_met else None

    def _change(self, figures: Workflow | Step, results: Results) -> Difference:
        assert results.comparison
        if isinstance(figures, Workflow):
            return results.comparison.workflow[self.key]
        change: Difference = read(_row_of(figures, results.comparison), _COMPARED[self.key])
        return change

    def _like_for_like(self, figures: Workflow | Step, results: Results) -> Difference | None:
        """The change in the same finished work. A scaled baseline is too rough to fail a job on."""
        assert results.comparison
        row = _row_of(figures, results.comparison)
        like = row.like_for_like
        parts = results.comparison.steps if isinstance(figures, Workflow) else [row]
        is_scaled = any(part.like_for_like and part.like_for_like.scale != 1 for part in parts)
        if not like or is_scaled or self.key not in _SUMS:
            return None
        change: Difference = read(like, _COMPARED[self.key])
        return None if change.change is None else change

    def _measure(self, change: Difference) -> tuple[float, str]:
        if change.baseline is None:
            raise _unknown(self.text, f"the baseline's {self.key} is unknown")
        if change.change is None:
            raise _unknown(self.text, f"{self.key} is unknown for some containers")
        history = f", and was {change.baseline:.10g}"
        if not self.is_percent:
            return change.change, history
        if change.ratio is None:  # any rise from nothing is more than any percentage
            return (math.inf if change.change else 0), history
        return round(change.ratio * 100, 6), f"{history} ({change.ratio:+.1%})"


Rule = FindingRule | LimitRule


def _row_of(figures: Workflow | Step, comparison: Comparison) -> StepChange:
    if isinstance(figures, Workflow):
        return comparison.total
    rows = {(row.workflow, row.name): row for row in comparison.steps}
    return rows[figures.workflow, figures.name]


def _unknown(rule: str, reason: str) -> Error:
    return Error(f"rule {rule} can't be checked: {reason}")


def _steps_named(name: str | None, results: Results, rule: str) -> list[Step]:
    """The steps of that name, which may have its workflow before it. None stands for all."""
    steps = [
        step for step in results.steps if name in (None, step.name, f"{step.workflow}/{step.name}")
    ]
    if not steps:
        raise _unknown(rule, f"the report has no step {name}")
    return steps


def parse_rule(text: str, has_baseline: bool) -> Rule:
    """The rule that a value of `--fail-on` states."""
    text = text.strip()
    step, _, code = text.rpartition(":")
    if code in RULES:
        return FindingRule(text, code, step or None)
    if not (found := _LIMIT.fullmatch(text)):
        raise UsageError(
            f"--fail-on {text!r} is not a rule: give, in quotes, a limit like 'cost>25', a change "
            f"like 'cost>+10%', or one of {', '.join(RULES)}"
        )
    step, key = found["step"] and found["step"].strip(), found["key"]
    is_change = bool(found["sign"] or found["percent"])
    keys = list(_COMPARED) if step and is_change else numeric_keys(Step if step else Workflow)
    if key not in keys:
        raise UsageError(f"--fail-on {text!r} names no figure: choose from {', '.join(keys)}")
    if is_change and not has_baseline:
        raise UsageError(f"--fail-on {text!r} is about a change, and needs --baseline")
    limit = _amount(key, found["amount"], found["unit"]) * (-1 if found["sign"] == "-" else 1)
    return LimitRule(text, step, key, found["operator"], limit, is_change, bool(found["percent"]))


def _amount(key: str, number: str, unit: str | None) -> float:
    if not unit:
        return float(number)
    if "seconds" in key:
        return parse_duration(number + unit)
    if "bytes" in key:
        return parse_size(number + unit)
    raise UsageError(f"--fail-on can't read {number}{unit}: {key} takes a plain number")
