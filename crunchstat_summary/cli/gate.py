"""`--fail-on` rules."""

import math
import operator
import re
from dataclasses import dataclass

from ..advice.rules import RULES
from ..errors import Error, UsageError
from ..model.figure import read
from ..model.results import Results
from ..reports.names import StepNames
from ..rollup.comparison import numeric_keys
from ..units import count

_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_MOST_STEPS = 5
_LIMIT = re.compile(
    r"(?P<key>\w+)\s*(?P<operator>[<>]=?)\s*(?P<sign>[+-]?)\s*\$?"
    r"(?P<amount>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*(?P<percent>%?)",
    re.ASCII,
)


@dataclass(frozen=True)
class FindingRule:
    text: str

    def met_by(self, results: Results) -> str | None:
        found = [finding for finding in results.findings if finding.code == self.text]
        if not found:
            return None
        names = StepNames(results.containers)
        steps = [names.of(one.workflow, one.step) for one in found[:_MOST_STEPS]]
        rest = len(found) - len(steps)
        return f"found in {', '.join(steps)}" + (f" and {rest:,} more" if rest else "")


@dataclass(frozen=True)
class LimitRule:
    text: str
    key: str
    operator: str
    limit: float
    is_change: bool
    is_percent: bool

    def met_by(self, results: Results) -> str | None:
        """The evidence if the rule is met. An unknown figure is an Error, never a pass."""
        if (value := read(results.workflow, self.key)) is None:
            raise self._unknown(f"{self.key} is unknown")
        measure, evidence = value, f"{self.key} is {value:.10g}"
        if self.is_change:
            measure, history = self._change(results)
            evidence += history
        is_met = _OPERATORS[self.operator](measure, self.limit)
        # A cost that leaves containers out is a lower bound: it settles only what it exceeds.
        is_above = is_met == self.operator.startswith(">")
        if self.key == "cost" and results.workflow.unpriced_containers and not is_above:
            unpriced = count(results.workflow.unpriced_containers, "container")
            raise self._unknown(f"cost leaves out {unpriced} of unknown price")
        return evidence if is_met else None

    def _change(self, results: Results) -> tuple[float, str]:
        assert results.comparison
        change = results.comparison.workflow[self.key]
        if change.baseline is None:
            raise self._unknown(f"the baseline's {self.key} is unknown")
        if change.change is None:
            raise self._unknown(f"{self.key} is unknown for some containers")
        history = f", and was {change.baseline:.10g}"
        if not self.is_percent:
            return change.change, history
        if change.ratio is None:  # any rise from nothing is more than any percentage
            return (math.inf if change.change else 0), history
        return round(change.ratio * 100, 6), f"{history} ({change.ratio:+.1%})"

    def _unknown(self, reason: str) -> Error:
        return Error(f"rule {self.text} can't be checked: {reason}")


Rule = FindingRule | LimitRule


def parse_rule(text: str, has_baseline: bool) -> Rule:
    text = text.strip()
    if text in RULES:
        return FindingRule(text)
    if not (found := _LIMIT.fullmatch(text)):
        raise UsageError(
            f"--fail-on {text!r} is not a rule: give, in quotes, a limit like 'cost>25', a change "
            f"like 'cost>+10%', or one of {', '.join(RULES)}"
        )
    if found["key"] not in numeric_keys():
        keys = ", ".join(numeric_keys())
        raise UsageError(f"--fail-on {text!r} names no figure: choose from {keys}")
    is_change = bool(found["sign"] or found["percent"])
    if is_change and not has_baseline:
        raise UsageError(f"--fail-on {text!r} is about a change, and needs --baseline")
    limit = float(found["sign"] + found["amount"])
    return LimitRule(
        text, found["key"], found["operator"], limit, is_change, bool(found["percent"])
    )
