"""Why a container failed: one verdict for every runner, from the facts that the runner gives."""

from collections.abc import Iterable

from ..model.container import Container
from ..model.outcomes import UNSUCCESSFUL
from .exits import Ending
from .facts import Facts
from .limits import is_near_its_limit, reclassify_by_resubmission, reclassify_memory_kill


def diagnose(facts: Facts) -> None:
    """Fill in the container's memory options, and its outcome, cause and error lines."""
    container = facts.container
    if facts.command or facts.environment:
        from .memory_options import derived, memory_options

        ram_bytes = container.ram_requested_bytes
        options = memory_options(facts.command, facts.environment, ram_bytes)
        container.memory_options = tuple(
            derived(option, ram_bytes, facts.usual_heap_share) for option in options
        )
    went_wrong = container.outcome in UNSUCCESSFUL or container.cause_kind or facts.runner_error
    if went_wrong or is_near_its_limit(container):
        from .verdict import verdict

        _set_ending(container, verdict(facts))


def assume_request(container: Container, vcpus: int | None, ram_bytes: int | None) -> None:
    """Fill in the request where the record lacks it. That may show why it was killed."""
    container.vcpus_requested = container.vcpus_requested or vcpus
    if ram_bytes and not container.ram_requested_bytes:
        container.ram_requested_bytes = ram_bytes
        is_open = container.outcome == "failed" or container.cause_kind == "unexplained_kill"
        if is_open and (killed := reclassify_memory_kill(container)):
            container.outcome, container.cause = killed.outcome, killed.cause
            container.cause_kind = killed.kind


def judge_resubmitted(containers: Iterable[Container]) -> None:
    """Weigh the retries of those that were resubmitted, which are known only once all are read."""
    for container in containers:
        if container.resubmitted_as and (lack := reclassify_by_resubmission(container)):
            container.outcome, container.cause = lack.outcome, lack.cause
            container.cause_kind = lack.kind


def _set_ending(container: Container, ending: Ending) -> None:
    container.outcome, container.cause = ending.outcome, ending.cause
    container.cause_kind, container.error_lines = ending.kind, list(ending.error_lines)
    container.error_line = ending.error_line
    container.limit_option = ending.limit_option or container.limit_option
    container.stated_need_bytes = ending.stated_need_bytes or container.stated_need_bytes
