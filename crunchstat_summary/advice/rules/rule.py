"""A rule, and the step that it is applied to."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from ... import wording
from ...engines.engine import Engine
from ...engines.registry import engine_of
from ...model.advice import Finding, Group, Severity
from ...model.container import Container
from ...model.resources import Resource
from ...units import count
from ..plan import Plan
from ..sizes import SizeGroup
from ..spot import Balance, SpotMarket
from ..trials import Offer


class Surroundings(NamedTuple):
    """What the rules need to know of the rest of the report."""

    spot_market: SpotMarket
    parents_of_failures: set[
        tuple[str | None, str | None]
    ]  # the run and name of each parent of a failure


class Case(Struct, dict=True):
    """One step, as the rules see it."""

    containers: list[Container]
    groups: list[SizeGroup]  # the sizes that it still asks for
    plans: list[Plan]  # one for each of those that can be advised on
    offers: dict[Plan, Offer]
    moves_to_spot: dict[Plan, Balance]  # where that would pay
    surroundings: Surroundings

    @property
    def engine(self) -> Engine:
        """The engine in whose words the step is advised on."""
        return engine_of(self.containers[0])

    @cached_property
    def _plans_by_member(self) -> dict[Container, Plan]:
        return {container: plan for plan in self.plans for container in plan.group.evidence}

    def size(self, size_bytes: float) -> str:
        """A size in the unit that suits the step's settings."""
        return self.engine.write_size(size_bytes)

    def all_matching(self, test: Callable[[Container], object]) -> list[Container]:
        """The containers that pass the test."""
        return list(filter(test, self.containers))

    def current_matching(self, test: Callable[[Container], object]) -> list[Container]:
        """The containers that pass the test, less those whose request has since been changed."""
        return [member for group in self.groups for member in group.members if test(member)]

    def group_of(self, container: Container) -> SizeGroup:
        """The size that a container bears on."""
        groups = (group for group in self.groups if container in group.evidence)
        return self.groups[0] if len(self.groups) == 1 else next(groups, self.groups[0])

    def plan_for(self, container: Container) -> Plan | None:
        """The plan for the size that a container bears on, if that has any advice."""
        return self._plans_by_member.get(container)

    def describe_count(self, chosen: Sequence[Container]) -> str:
        """The subject of a sentence about these containers: `It`, or `2 of 12 containers`."""
        members = len(self.containers)
        return (
            "It"
            if members == 1
            else f"{len(chosen):,} of {count(members, self.engine.nouns.container)}"
        )

    def instruction(self, plan: Plan, resource: Resource) -> str:
        """What to set the resource to, and where, if that is not for all of the step."""
        return wording.instruction(plan.change, resource, is_one_of_several=len(self.groups) > 1)

    def instruction_to_raise(self, container: Container, resource: Resource) -> str | None:
        """The instruction for this container's size, if the advice gives it more of a resource."""
        if not (plan := self.plan_for(container)) or not plan.raises(resource):
            return None
        unfit = ", though no instance type fits that" if plan.recommendation.fits is False else ""
        return f"{self.instruction(plan, resource)}{unfit}"


class Verdict(NamedTuple):
    """A finding's message, where there is more to say of it. The fields are those of `Finding`."""

    message: str
    severity: Severity | None = None  # None for its rule's usual one
    saving: float | None = None
    further_saving: float | None = None
    containers: Sequence[Container] = ()
    title: str | None = None  # None for its rule's usual one


Test = Callable[[Case], str | Verdict | list[Verdict] | None]


class Rule(Struct, frozen=True):
    """One kind of finding. Its test gives one message for the step, or one for each cause."""

    code: str
    title: str
    severity: Severity
    group: Group
    resource: Resource | None  # whose change, if the advice has one, is its remedy
    test: Test

    def apply(self, case: Case) -> Iterator[Finding]:
        """The findings of this rule on one step."""
        if not (said := self.test(case)):
            return
        said = Verdict(said) if isinstance(said, str) else said
        for verdict in said if isinstance(said, list) else [said]:
            yield Finding(
                code=self.code,
                title=verdict.title or self.title,
                severity=verdict.severity or self.severity,
                group=self.group,
                resource=self.resource and self.resource.value,
                message=verdict.message.strip(),
                step=case.containers[0].step,
                workflow=case.containers[0].workflow,
                saving=verdict.saving,
                further_saving=verdict.further_saving,
                cause_kind=next((container.cause_kind for container in verdict.containers), None),
                containers=list(dict.fromkeys(container.title for container in verdict.containers)),
            )


class Rules(dict[str, Rule]):
    """One module's rules by their codes, in the order in which they are written."""

    def add(
        self,
        code: str,
        title: str,
        severity: Severity,
        group: Group,
        resource: Resource | None = None,
    ) -> Callable[[Test], Test]:
        """A decorator that makes a function the test of a new rule."""

        def register(test: Test) -> Test:
            self[code] = Rule(code, title, severity, group, resource, test)
            return test

        return register
