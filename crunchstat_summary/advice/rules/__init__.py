"""Every kind of finding. To add one, write its rule in the module for its subject."""

from dataclasses import replace

from ...model.advice import Finding
from . import failures, notes, risks, savings
from .rule import Rule

RULES: dict[str, Rule] = {**failures.RULES, **savings.RULES, **risks.RULES, **notes.RULES}


def described(finding: Finding) -> Finding:
    """The finding with a title and a group, which a report of an earlier release lacks."""
    rule = RULES.get(finding.code)
    title, group = (rule.title, rule.group) if rule else (finding.code, None)
    return replace(finding, title=finding.title or title, group=finding.group or group)
