"""One step, as the rules for findings see it."""

from collections.abc import Callable
from dataclasses import dataclass

from ..model.container import Container
from ..units import count
from . import wording
from .plan import Plan
from .sizes import Cohort


@dataclass
class Case:
    containers: list[Container]
    cohorts: list[Cohort]  # the sizes that it still asks for
    plans: list[Plan]  # one for each of those that can be advised on

    def ever(self, test: Callable[[Container], object]) -> list[Container]:
        return list(filter(test, self.containers))

    def where(self, test: Callable[[Container], object]) -> list[Container]:
        """Without the containers of a request that has since been changed."""
        return [one for cohort in self.cohorts for one in cohort.members if test(one)]

    def plan_for(self, container: Container) -> Plan | None:
        return next((p for p in self.plans if any(container is m for m in p.cohort.members)), None)

    def some(self, chosen: list[Container]) -> str:
        """`It`, or `2 of 12 containers`."""
        members = len(self.containers)
        return "It" if members == 1 else f"{len(chosen):,} of {count(members, 'container')}"

    def order(self, plan: Plan, resource: str) -> str:
        """`set ramMin to 2304`, and where, if that is not for all of the step."""
        scope = f", only where it asks for {wording.asked(plan)}" if len(self.cohorts) > 1 else ""
        return f"set {wording.setting(plan, resource)}{scope}"

    def change(self, container: Container, resource: str, fallback: str) -> str:
        """The order, if the advice raises that resource."""
        plan = self.plan_for(container)
        if plan and (getattr(plan.advised, resource) or 0) > (getattr(plan.current, resource) or 0):
            fits = plan.recommendation.fits
            unfit = ", though no instance type fits that" if fits is False else ""
            return f"{self.order(plan, resource)}{unfit}"
        return fallback
