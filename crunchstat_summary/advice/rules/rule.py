"""A rule, and the step that it is applied to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...engines import Engine, engine_of
from ...model.advice import Finding, Group, Severity, total_gain
from ...model.container import Container
from ...units import count
from .. import wording
from ..plan import Plan, Resource
from ..sizes import SizeGroup


@dataclass
class Case:
    """One step, as the rules see it."""

    containers: list[Container]
    groups: list[SizeGroup]  # the sizes that it still asks for
    plans: list[Plan]  # one for each of those that can be advised on

    @property
    def engine(self) -> Engine:
        return engine_of(self.containers[0])

    def all_matching(self, test: Callable[[Container], object]) -> list[Container]:
        return list(filter(test, self.containers))

    def current_matching(self, test: Callable[[Container], object]) -> list[Container]:
        """The containers that pass the test, less those whose request has since been changed."""
        return [one for group in self.groups for one in group.members if test(one)]

    def plan_for(self, container: Container) -> Plan | None:
        return next((plan for plan in self.plans if container in plan.group), None)

    def describe_count(self, chosen: list[Container]) -> str:
        """The subject of a sentence about these containers: `It`, or `2 of 12 containers`."""
        members = len(self.containers)
        return "It" if members == 1 else f"{len(chosen):,} of {count(members, 'container')}"

    def instruction(self, plan: Plan, resource: Resource) -> str:
        """What to set the resource to, and where, if that is not for all of the step."""
        scope = f", only where it asks for {wording.asked(plan)}" if len(self.groups) > 1 else ""
        return f"set {wording.setting(plan, resource)}{scope}"

    def instruction_to_raise(self, container: Container, resource: Resource) -> str | None:
        """The instruction for this container's size, if the advice gives it more of a resource."""
        plan = self.plan_for(container)
        if not plan or (plan.advised.of(resource) or 0) <= (plan.current.of(resource) or 0):
            return None
        unfit = ", though no instance type fits that" if plan.recommendation.fits is False else ""
        return f"{self.instruction(plan, resource)}{unfit}"


class Graded(NamedTuple):
    """A message whose severity is not its rule's usual one."""

    message: str
    severity: Severity


Test = Callable[[Case], str | Graded | None]


@dataclass(frozen=True)
class Rule:
    """One kind of finding. Its test gives one message for the whole step, or None."""

    code: str
    title: str
    severity: Severity
    group: Group
    test: Test

    def apply(self, case: Case) -> Finding | None:
        if not (said := self.test(case)):
            return None
        message, severity = said if isinstance(said, Graded) else (said, self.severity)
        savings = (plan.recommendation.saving for plan in case.plans)
        return Finding(
            code=self.code,
            title=self.title,
            severity=severity,
            group=self.group,
            message=message.strip(),
            step=case.containers[0].step,
            workflow=case.containers[0].workflow,
            saving=total_gain(savings) if self.group == "saving" else None,
        )


class Rules(dict[str, Rule]):
    """One module's rules by their codes, in the order in which they are written."""

    def add(
        self, code: str, title: str, severity: Severity, group: Group
    ) -> Callable[[Test], Test]:
        """A decorator that makes a function the test of a new rule."""

        def register(test: Test) -> Test:
            self[code] = Rule(code, title, severity, group, test)
            return test

        return register
