"""What was lost to failures and to idle requests, by step and by user."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields

from ..model.arithmetic import product, total
from ..model.container import Container
from ..model.groups import grouped
from ..model.machines import Rates
from ..model.outcomes import UNFINISHED, UNSUCCESSFUL
from ..model.resources import weight
from ..model.waste import Waste, WasteReport
from ..units import HOUR, KIB, MIB

_AMOUNTS = [field.name for field in fields(Waste) if field.name.endswith(("_seconds", "cost"))]


def summarize_waste(containers: Sequence[Container], rates: Rates | None) -> WasteReport | None:
    """The waste of the standalone jobs that ran and have ended, if there are any."""
    ended = (job for job in containers if job.is_standalone and job.outcome not in UNFINISHED)
    ran = (job for job in ended if job.run_seconds is not None)
    groups = grouped(ran, lambda job: (job.step, job.user))
    if not groups:
        return None
    parts = {key: _waste_of(jobs, rates) for key, jobs in groups.items()}

    def ranked(name_of: Callable[[tuple[str, str | None]], str | None]) -> list[Waste]:
        rows = grouped(parts, name_of).items()
        sums = (_sum(name, map(parts.__getitem__, keys)) for name, keys in rows if name)
        return sorted(sums, key=_most_wasted_first)

    return WasteReport(
        total=_sum("Total", parts.values()),
        by_step=ranked(lambda key: key[0]),
        by_user=ranked(lambda key: key[1]),
    )


def _waste_of(jobs: Sequence[Container], rates: Rates | None) -> Waste:
    lost = [job for job in jobs if job.outcome in UNSUCCESSFUL]
    done = [job for job in jobs if job.outcome == "succeeded" and not job.partial]

    def over(some: list[Container], figure: Callable[[Container], float | None]) -> float | None:
        """No jobs lost nothing, which is not the same as unknown."""
        return total(map(figure, some)) if some else 0.0

    waste = Waste(
        containers=len(jobs),
        unsuccessful=len(lost),
        vcore_seconds=total(map(Container.vcore_seconds, jobs)),
        mib_seconds=total(map(Container.mib_seconds, jobs)),
        cost=total(job.cost for job in jobs),
        lost_vcore_seconds=over(lost, Container.vcore_seconds),
        lost_mib_seconds=over(lost, Container.mib_seconds),
        idle_vcore_seconds=total(map(_idle_vcore_seconds, done)),
        idle_mib_seconds=total(map(_idle_mib_seconds, done)),
    )
    if rates and waste.cost is not None:
        waste.lost_cost = over(lost, lambda job: job.cost)
        waste.idle_cost = total(
            [
                product(waste.idle_vcore_seconds, rates.cpu / HOUR),
                product(waste.idle_mib_seconds, rates.ram / KIB / HOUR),
            ]
        )
    return waste


def _idle_vcore_seconds(job: Container) -> float | None:
    allocated = job.vcore_seconds()
    if allocated is None or job.cpu_seconds is None:
        return None
    return max(allocated - job.cpu_seconds, 0)


def _idle_mib_seconds(job: Container) -> float | None:
    if not job.ram_requested_bytes or not job.memory_peak_bytes or job.peak_may_be_missed:
        return None
    return product(max(job.ram_requested_bytes - job.memory_peak_bytes, 0) / MIB, job.run_seconds)


def _sum(name: str, some: Iterable[Waste]) -> Waste:
    parts = [vars(part) for part in some]
    sums = {key: sum(part[key] for part in parts) for key in ("containers", "unsuccessful")}
    sums |= {key: total(part[key] for part in parts) for key in _AMOUNTS}
    return Waste(name=name, **sums)


def _most_wasted_first(waste: Waste) -> tuple[float, float, str]:
    lost = weight(waste.lost_vcore_seconds, waste.lost_mib_seconds)
    idle = weight(waste.idle_vcore_seconds, waste.idle_mib_seconds)
    return -((waste.lost_cost or 0) + (waste.idle_cost or 0)), -(lost + idle), waste.name
