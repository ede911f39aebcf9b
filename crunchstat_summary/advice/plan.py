"""The new request for one size of a step: which changes are worth making, and their effect."""

from functools import cached_property
from itertools import combinations

from ..engines.engine import Change
from ..engines.registry import engine_of
from ..model.advice import Recommendation
from ..model.container import Container
from ..model.resources import Amounts, Resource
from ..pricing.pricing import Pricing
from ..units import MIB, round_up
from . import thresholds
from .commands import larger_heap
from .cores import can_size_cores, size_cores, size_time, slowdown
from .costs import Bill
from .needs import Need
from .ram import is_ram_known, size_ram
from .sizes import SizeGroup
from .storage import cache_to_keep, can_size_tmp, size_keep_cache, size_tmp

_NO_DIFFERENCE = 1e-9  # in dollars


def _asked_by(container: Container) -> dict[Resource, int | None]:
    return {
        Resource.CORES: container.vcpus_requested,
        Resource.RAM: container.ram_requested_bytes,
        Resource.TMP: container.tmp_requested_bytes,
        Resource.KEEP_CACHE: container.keep_cache_bytes(),
        Resource.TIME: container.time_limit_seconds,
    }


class Plan:
    """What a group of containers asks for now, what it should ask for, and the effect of that.

    A change is of one of three kinds. A remedy cures a failure, and is made at any price. A
    precaution is a rise that is made only if it costs nothing. A cut is made only if it pays.
    """

    def __init__(self, group: SizeGroup, pricing: Pricing) -> None:
        self.group, self.pricing, self.engine = group, pricing, engine_of(group.first)
        self.current = _asked_by(group.first)
        self.current[Resource.TMP] = group.highest(lambda one: one.tmp_requested_bytes)
        # Reused containers help to choose the request, but nothing is saved on them.
        self.whole_bill = Bill(group.members, pricing, group.spared)
        ran = [one for one in group.members if not one.reused]
        has_reused = len(ran) < len(group.members)
        self.paid_bill = Bill(ran, pricing, group.spared) if has_reused else self.whole_bill

        self.remedies: dict[Resource, int] = {}
        self.precautions: dict[Resource, int] = {}
        self.cuts: dict[Resource, int] = {}
        self.needs = self._needs()
        for resource, need in self.needs.items():
            now, setting = self.current[resource], self.engine.setting_for(resource)
            if need and setting and need.amount != now:
                need = need._replace(amount=setting.accepted(need.amount))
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
            Resource.RAM: size_ram(group, engine),
            Resource.TMP: size_tmp(group) if engine.tmp else None,
            Resource.KEEP_CACHE: size_keep_cache(group) if engine.keep_cache else None,
            Resource.TIME: size_time(group) if engine.needs_time_limit else None,
        }

    def _choose(self) -> Amounts:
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
                amount = min(amount, self.pricing.free_ram(self.group.first, changes) or 0)
            is_a_rise = amount > (self.current[resource] or 0)
            if is_a_rise and self._costs_at_most({**changes, resource: amount}, limit):
                changes[resource] = amount
        return changes

    def _large_cuts(self) -> Amounts:
        """The cuts to make where no price can tell whether they pay."""
        return {
            resource: amount
            for resource, amount in self.cuts.items()
            if (self.current[resource] or 0) >= thresholds.OVER_REQUEST_FACTOR * amount
            and not (resource is Resource.CORES and self.group.first.gpu_requested)
        }

    def cheapest_with(self, fixed: Amounts) -> Amounts:
        """These changes, with the fewest of the other cuts that give the lowest cost."""
        cuts = [cut for cut in self.cuts.items() if cut[0] not in fixed]
        best = self.with_cache_kept(fixed)
        for some in (one for size in range(len(cuts)) for one in combinations(cuts, size + 1)):
            changes = self._with_free_cores(self.with_cache_kept({**fixed, **dict(some)}))
            to_beat = self.whole_bill.cost(best) or float("inf")
            if self._costs_at_most(changes, to_beat - 2 * _NO_DIFFERENCE):
                best = changes
        return best

    def _with_free_cores(self, changes: Amounts) -> Amounts:
        """The same changes, but with no slowdown that the machine's idle cores could avoid."""
        vcpus, now = changes.get(Resource.CORES), self.current[Resource.CORES]
        if not vcpus or not now:
            return changes
        for more in range(vcpus + 1, now):
            if self._slowdown(more - 1) < thresholds.NOTABLE_SLOWDOWN_SHARE:
                break
            wider = {**changes, Resource.CORES: more}
            quote = self.pricing.quote(self.group.first, changes)
            if not quote or self.pricing.quote(self.group.first, wider) != quote:
                break
            changes = wider
        return changes

    def with_cache_kept(self, changes: Amounts) -> Amounts:
        ram_bytes = changes.get(Resource.RAM)
        kept = cache_to_keep(self.group, ram_bytes) if ram_bytes and self.engine.keep_cache else 0
        return {Resource.KEEP_CACHE: kept, **changes} if kept else changes

    def _costs_at_most(self, changes: Amounts, limit: float) -> bool:
        cost = self.whole_bill.cost(changes)
        return cost is not None and cost <= limit + _NO_DIFFERENCE

    def _slowdown(self, vcpus: int | None) -> float:
        return max(slowdown(one, vcpus) for one in self.group.members)

    def paid_for(self, changes: Amounts) -> float | None:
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
        """The safe advice, as yet without its words and its trial."""
        group, changes, pricing = self.group, self.changes, self.pricing
        was, quote = pricing.quote(group.first, {}), pricing.quote(group.first, changes)
        before, after = self.paid_for({}), self.paid_for(changes)
        return Recommendation(
            vcpus=self.advised(Resource.CORES),
            ram_bytes=self.advised(Resource.RAM),
            ram_is_known=is_ram_known(group),
            ram_floor_bytes=group.highest(lambda one: one.memory_floor_bytes),
            ram_ceiling_bytes=group.highest(lambda one: one.memory_peak_bytes),
            ram_free_up_to_bytes=pricing.free_ram(group.first, changes),
            heap_bytes=larger_heap(group),
            limit_option=next(filter(None, (each.limit_option for each in group.members)), None),
            tmp_bytes=self.advised(Resource.TMP),
            outdir_bytes=self._outdir_bytes(),
            keep_cache_bytes=changes.get(Resource.KEEP_CACHE),
            keep_cache_in_ram=group.first.caches_in_ram(pricing.cluster),
            time_limit_seconds=changes.get(Resource.TIME),
            runner_cache_bytes=group.first.collection_cache_bytes,
            instance_type=quote.machine if quote else None,
            fits=(bool(was and was.machine) and not changes) or pricing.fits(group.first, changes),
            cost=after,
            saving=None if before is None or after is None else round(before - after, 9),
            tentative=len(group.fully_measured) < thresholds.CONFIDENT_CONTAINERS,
            about_right=self._is_about_right(),
            from_expression=group.step.varies_by_input,
            containers=len(group.members),
            current_vcpus=self.current[Resource.CORES],
            current_ram_bytes=self.current[Resource.RAM],
            current_tmp_bytes=self.current[Resource.TMP],
            current_outdir_bytes=group.highest(lambda one: one.outdir_requested_bytes),
            current_keep_cache_bytes=self.current[Resource.KEEP_CACHE],
            current_time_limit_seconds=self.current[Resource.TIME],
            current_instance_type=was.machine if was else None,
            current_cost=before,
            slowdown_ratio=round(self._slowdown(changes.get(Resource.CORES)), 9),
            vcore_seconds_saved=self._saved(Resource.CORES, 1),
            mib_seconds_saved=self._saved(Resource.RAM, MIB),
        )

    @cached_property
    def change(self) -> Change:
        """The safe advice in its engine's settings."""
        step, is_runner = self.group.first.step, self.group.first.is_runner
        return Change(
            engine=self.engine,
            advice=self.recommendation,
            step=step,
            label=step,
            is_runner=is_runner,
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
