"""How alarming something is. Each format has its own colours for that."""

from typing import Literal

from ..model.advice import Severity
from ..model.container import FAILURES, UNSUCCESSFUL

Tone = Literal["plain", "good", "warning", "bad", "quiet"]

SEVERITY_TONES: dict[Severity, Tone] = {"error": "bad", "warning": "warning", "info": "plain"}


def tone_of(outcome: str) -> Tone:
    if outcome in UNSUCCESSFUL:
        return "bad" if outcome in FAILURES else "warning"
    return "good" if outcome == "succeeded" else "plain"
