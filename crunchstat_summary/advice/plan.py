"""The new request for one size of a step: which changes are worth making, and their effect."""

from functools import cached_property
from itertools import combinations

from ..engines import engine_of
from ..model.advice import Recommendation, Resource
from ..model.container import Container
from ..units import MIB, round_up
from . import thresholds
from .commands import larger_heap
from .cores import can_size_cores, size_cores, size_time, slowdown
from .costs import Bill, Changes, caches_in_ram, current_instance, free_ram, instance_for
from .dispatcher import Dispatcher
from .ram import is_ram_known, size_ram
from .sizes import Need, SizeGroup
from .storage import cache_of, cache_to_keep, can_size_tmp, size_keep_cache, size_tmp

_NO_DIFFERENCE = 1e-9  # in dollars


def _asked_by(container: Container) -> dict[Resource, int | None]:
    return {
        Resource.CORES: container.vcpus_requested,
        Resource.RAM: container.ram_requested_bytes,
        Resource.TMP: container.tmp_requested_bytes,
        Resource.KEEP_CACHE: cache_of(container),
        Resource.TIME: container.time_limit_seconds,
    }


class Plan:
    """What a group of containers asks for now, what it should ask for, and the effect of that.

    A change is of one of three kinds. A remedy cures a failure, and is made at any price. A
    precaution is a rise that is made only if it costs nothing. A cut is made only if it pays.
    """

    def __init__(self, group: SizeGroup, dispatcher: Dispatcher) -> None:
        self.group, self.dispatcher, self.engine = group, dispatcher, engine_of(group.first)
        self.current = _asked_by(group.first)
        self.current[Resource.TMP] = group.highest(lambda one: one.tmp_requested_bytes)
        # Reused containers help to choose the request, but nothing is saved on them.
        self.whole_bill = Bill(group.members, dispatcher, group.spared)
        ran = [one for one in group.members if not one.reused]
        has_reused = len(ran) < len(group.members)
        self.paid_bill = Bill(ran, dispatcher, group.spared) if has_reused else self.whole_bill

        self.remedies: dict[Resource, int] = {}
        self.precautions: dict[Resource, int] = {}
        self.cuts: dict[Resource, int] = {}
        for resource, need in self._needs().items():
            now = self.current[resource]
            if need and (not now or need.amount > now):
                is_required = need.is_urgent or not now
                (self.remedies if is_required else self.precautions)[resource] = need.amount
            elif need and need.amount != now:
                self.cuts[resource] = need.amount
        self.changes = self._choose()

    def advised(self, resource: Resource) -> int | None:
        return self.changes.get(resource, self.current[resource])

    def lowers(self, resource: Resource) -> bool:
        return (self.advised(resource) or 0) < (self.current[resource] or 0)

    def raises(self, resource: Resource) -> bool:
        return (self.advised(resource) or 0) > (self.current[resource] or 0)

    @cached_property
    def is_priced(self) -> bool:
        return self.whole_bill.cost({}) is not None

    def _needs(self) -> dict[Resource, Need | None]:
        group, engine = self.group, self.engine
        return {
            Resource.CORES: size_cores(group),
            Resource.RAM: size_ram(group),
            Resource.TMP: size_tmp(group) if engine.tmp else None,
            Resource.KEEP_CACHE: size_keep_cache(group) if engine.keep_cache else None,
            Resource.TIME: size_time(group) if engine.needs_time_limit else None,
        }

    def _choose(self) -> Changes:
        rises = {**self.remedies, **self.precautions}
        limit = self.whole_bill.cost(self.remedies) if self.is_priced else None
        if limit is None:
            return self.with_cache_kept({**rises, **self._large_cuts()})
        if self._costs_at_most(cheapest := self.cheapest_with(rises), limit):
            return cheapest
        # Its machine is tight as it is, so it gets what that gives for nothing, and no cut.
        changes = dict(self.remedies)
        for resource, amount in self.precautions.items():
            if resource is Resource.RAM:
                amount = min(amount, free_ram(self.group.first, changes, self.dispatcher) or 0)
            is_a_rise = amount > (self.current[resource] or 0)
            if is_a_rise and self._costs_at_most({**changes, resource: amount}, limit):
                changes[resource] = amount
        return changes

    def _large_cuts(self) -> Changes:
        """The cuts to make where no price can tell whether they pay."""
        return {
            resource: amount
            for resource, amount in self.cuts.items()
            if (self.current[resource] or 0) >= thresholds.OVER_REQUEST_FACTOR * amount
            and not (resource is Resource.CORES and self.group.first.gpu_requested)
        }

    def cheapest_with(self, fixed: Changes) -> Changes:
        """These changes, with the fewest of the other cuts that give the lowest cost."""
        cuts = [cut for cut in self.cuts.items() if cut[0] not in fixed]
        best = self.with_cache_kept(fixed)
        for some in (one for size in range(len(cuts)) for one in combinations(cuts, size + 1)):
            changes = self._with_free_cores(self.with_cache_kept({**fixed, **dict(some)}))
            to_beat = self.whole_bill.cost(best) or float("inf")
            if self._costs_at_most(changes, to_beat - 2 * _NO_DIFFERENCE):
                best = changes
        return best

    def _with_free_cores(self, changes: Changes) -> Changes:
        """The same changes, but with no slowdown that the machine's idle cores could avoid."""
        vcpus, now = changes.get(Resource.CORES), self.current[Resource.CORES]
        if not vcpus or not now:
            return changes
        for more in range(vcpus + 1, now):
            if self._slowdown(more - 1) < thresholds.NOTABLE_SLOWDOWN_SHARE:
                break
            wider = {**changes, Resource.CORES: more}
            instance = instance_for(self.group.first, changes, self.dispatcher)
            if not instance or instance_for(self.group.first, wider, self.dispatcher) != instance:
                break
            changes = wider
        return changes

    def with_cache_kept(self, changes: Changes) -> Changes:
        ram_bytes = changes.get(Resource.RAM)
        kept = cache_to_keep(self.group, ram_bytes) if ram_bytes and self.engine.keep_cache else 0
        return {Resource.KEEP_CACHE: kept, **changes} if kept else changes

    def _costs_at_most(self, changes: Changes, limit: float) -> bool:
        cost = self.whole_bill.cost(changes)
        return cost is not None and cost <= limit + _NO_DIFFERENCE

    def _slowdown(self, vcpus: int | None) -> float:
        return max(slowdown(one, vcpus) for one in self.group.members)

    def paid_for(self, changes: Changes) -> float | None:
        """What the containers that ran in this report would have cost under these changes."""
        if not self.is_priced:
            return None
        return self.paid_bill.cost(changes) if self.paid_bill.attempts else 0.0

    @cached_property
    def saving_by_cuts(self) -> float | None:
        """The part of the whole saving that the cuts make. The rest comes of not failing first."""
        before, after = self.paid_for(self.remedies), self.paid_for(self.changes)
        whole = self.recommendation.saving
        if before is None or after is None or whole is None:
            return None
        return round(max(min(before - after, whole), 0), 9)

    @cached_property
    def recommendation(self) -> Recommendation:
        group, changes, dispatcher = self.group, self.changes, self.dispatcher
        was = current_instance(group.first, dispatcher)
        instance = instance_for(group.first, changes, dispatcher) if changes else was
        before, after = self.paid_for({}), self.paid_for(changes)
        is_whole = all(map(self.advised, (Resource.CORES, Resource.RAM)))
        return Recommendation(
            vcpus=self.advised(Resource.CORES),
            ram_bytes=self.advised(Resource.RAM),
            ram_is_known=is_ram_known(group),
            ram_floor_bytes=group.highest(lambda one: one.memory_floor_bytes),
            ram_ceiling_bytes=group.highest(lambda one: one.memory_peak_bytes),
            ram_free_up_to_bytes=free_ram(group.first, changes, dispatcher),
            heap_bytes=larger_heap(group),
            tmp_bytes=self.advised(Resource.TMP),
            outdir_bytes=self._outdir_bytes(),
            keep_cache_bytes=changes.get(Resource.KEEP_CACHE),
            keep_cache_in_ram=caches_in_ram(group.first, dispatcher),
            time_limit_seconds=changes.get(Resource.TIME),
            runner_cache_bytes=group.first.collection_cache_bytes,
            instance_type=instance.name if instance else None,
            fits=instance is not None if dispatcher.has_types and is_whole else None,
            cost=after,
            saving=None if before is None or after is None else round(before - after, 9),
            tentative=len(group.witnesses) < thresholds.CONFIDENT_CONTAINERS,
            about_right=self._is_about_right(),
            from_expression=group.step.varies_by_input,
            containers=len(group.members),
            current_vcpus=self.current[Resource.CORES],
            current_ram_bytes=self.current[Resource.RAM],
            current_tmp_bytes=self.current[Resource.TMP],
            current_outdir_bytes=group.highest(lambda one: one.outdir_requested_bytes),
            current_keep_cache_bytes=self.current[Resource.KEEP_CACHE],
            current_time_limit_seconds=self.current[Resource.TIME],
            current_instance_type=was.name if was else None,
            current_cost=before,
            slowdown_ratio=round(self._slowdown(changes.get(Resource.CORES)), 9),
            vcore_seconds_saved=self._saved(Resource.CORES, 1),
            mib_seconds_saved=self._saved(Resource.RAM, MIB),
        )

    def _is_about_right(self) -> bool:
        """Whether all that it asks for was measured, gave no trouble, and can stay."""
        group = self.group
        tmp_matters = self.current[Resource.TMP] and self.engine.tmp and not group.first.is_runner
        is_measured = (
            can_size_cores(group)
            and is_ram_known(group)
            and (not tmp_matters or can_size_tmp(group))
        )
        is_untroubled = group.step.may_cut_cores and group.step.may_cut_ram
        return bool(is_measured and is_untroubled and not (self.changes or self.precautions))

    def _saved(self, resource: Resource, unit: int) -> float | None:
        """The fall in the requested amount times the run time, in `unit`-seconds."""
        bill, saved = self.paid_bill, 0.0
        if not self.current[resource] or not bill.attempts:
            return None
        for one in bill.attempts if self.changes else ():
            asked = _asked_by(one)[resource] or 0
            saved += asked * (one.run_seconds or 0)
            saved -= self.changes.get(resource, asked) * bill.seconds(one, self.changes)
        return round(saved / unit, 3)

    def _outdir_bytes(self) -> int | None:
        """The output folder's share of the temp space: as before, but neither part a sliver."""
        outdir = self.group.highest(lambda one: one.outdir_requested_bytes)
        now, then = self.current[Resource.TMP], self.changes.get(Resource.TMP)
        if not outdir or not now or not then:
            return outdir
        least = thresholds.TMP_LEAST_BYTES // 2
        share = max(round_up(then * outdir / now, MIB), min(outdir, least))
        return min(share, then - min(now - outdir, least))
