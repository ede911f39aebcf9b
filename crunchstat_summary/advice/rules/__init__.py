"""Every kind of finding. To add one, write its rule in the module for its subject."""

from . import failures, notes, risks, savings
from .rule import Rule

RULES: dict[str, Rule] = {**failures.RULES, **savings.RULES, **risks.RULES, **notes.RULES}
