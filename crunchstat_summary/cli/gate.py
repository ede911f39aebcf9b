"""`--fail-on` rules."""

import operator
import re
from dataclasses import dataclass
from typing import get_args

from ..analysis.comparison import numeric_keys
from ..errors import Error, UsageError
from ..model.advice import Code
from ..summary import Summary

_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_LIMIT = re.compile(
    r"(?P<key>\w+)\s*(?P<operator>[<>]=?)\s*(?P<sign>[+-]?)\s*\$?"
    r"(?P<amount>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*(?P<percent>%?)",
    re.ASCII,
)


@dataclass(frozen=True)
class FindingRule:
    text: str

    def met_by(self, summary: Summary) -> str | None:
        steps = [finding.step for finding in summary.findings if finding.code == self.text]
        return f"found in {', '.join(steps)}" if steps else None


@dataclass(frozen=True)
class LimitRule:
    text: str
    key: str
    operator: str
    limit: float
    is_change: bool
    is_percent: bool

    def met_by(self, summary: Summary) -> str | None:
        """The evidence if the rule is met. An unknown figure is an Error, never a pass."""
        value = getattr(summary.workflow, self.key)
        if value is None:
            raise Error(f"rule {self.text} can't be checked: {self.key} is unknown")
        measure, evidence = value, f"{self.key} is {value:.10g}"
        if self.is_change:
            change = summary.comparison.workflow.get(self.key) if summary.comparison else None
            if not change or change.baseline is None or change.change is None:
                raise Error(
                    f"rule {self.text} can't be checked: the baseline's {self.key} is unknown"
                )
            measure, evidence = change.change, f"{evidence}, and was {change.baseline:.10g}"
            if self.is_percent:  # any rise from nothing is more than any percentage
                unbounded = change.change and float("inf")
                measure = unbounded if change.ratio is None else round(change.ratio * 100, 6)
        return evidence if _OPERATORS[self.operator](measure, self.limit) else None


Rule = FindingRule | LimitRule


def parse_rule(text: str, has_baseline: bool) -> Rule:
    text = text.strip()
    if text in get_args(Code):
        return FindingRule(text)
    if not (found := _LIMIT.fullmatch(text)):
        raise UsageError(
            f"--fail-on {text!r} is not a rule: give, in quotes, a limit like 'cost>25', a change "
            f"like 'cost>+10%', or one of {', '.join(get_args(Code))}"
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
