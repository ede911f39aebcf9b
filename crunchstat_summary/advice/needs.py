"""How much of a resource a step needs, and why."""

from typing import NamedTuple


class Need(NamedTuple):
    """The least that some containers should ask for, on one ground. The highest of these wins."""

    amount: int
    reason: str | None = None  # a sentence; None where their use speaks for itself
    is_urgent: bool = False  # they failed, or nearly did, for want of it
