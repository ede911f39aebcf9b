"""What every runner returns."""

from collections.abc import Iterable

from msgspec import Struct, field

from ..diagnose.facts import Facts
from ..model.container import Container
from ..model.results import Results


class Problem(Struct, frozen=True):
    """Something that couldn't be read, in one line that names the file and the cause.

    Where it is one of a run's many logs, `stand_ins` are rows that say so, and the report lists
    those in place of failing.
    """

    message: str
    stand_ins: list[Container] = field(default_factory=list)
    is_minor: bool = False  # the rest of its file was read, so the result is merely partial
    is_remark: bool = False  # nothing that ran was lost, so it is told and the result is whole
    is_last_resort: bool = False  # a remark that is told only if nothing at all was found


class ReadResult(Struct, frozen=True):
    """The containers that a runner found, and the problems that it met."""

    containers: list[Container] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    saved: dict[str, Results] = field(default_factory=dict)  # whole reports, by their location
    facts: list[Facts] = field(default_factory=list)  # on each container that is to be diagnosed

    def __bool__(self) -> bool:
        return bool(self.containers or self.problems or self.saved)


def joined(results: Iterable[ReadResult]) -> ReadResult:
    """Several results as one."""
    whole = ReadResult()
    for result in results:
        whole.containers.extend(result.containers)
        whole.problems.extend(result.problems)
        whole.saved.update(result.saved)
        whole.facts.extend(result.facts)
    return whole
