"""The new request for one size of a step: which changes are worth making, and their effect."""

from functools import cached_property
from itertools import combinations

from ..engines.engine import Change
from ..engines.registry import engine_of
from ..model.advice import Recommendation
from ..model.resources import Amounts, Resource
from ..pricing.pricing import Pricing
from ..units import MIB, round_up
from . import thresholds
from .bounds import Bounds
from .commands import full_heaps, heap_to_replace, larger_heap
from .cores import (
    can_size_cores,
    cores_by_use,
    grow_with_attempt,
    is_time_fixed,
    slowdown,
    was_time_shortened,
)
from .costs import Bill
from .needs import Need
from .ram import is_ram_known, ram_by_use
from .signs import requested
from .sizes import SizeGroup
from .storage import cache_to_keep, can_size_tmp, keep_cache_by_use, tmp_by_use

_NO_DIFFERENCE = 1e-9  # in dollars


class Plan:
    """What a group of containers asks for now, what it should ask for, and the effect of that.

    A change is of one of three kinds. A remedy cures a failure, and is made at any price. A
    precaution is a rise that is made only if it costs nothing. A cut is made only if it pays.
    """

    def __init__(self, group: SizeGroup, pricing: Pricing, is_worth_cutting: bool = True) -> None:
        self.group, self.pricing, self.engine = group, pricing, engine_of(group.first)
        self.current, self.bounds = group.request, Bounds(group, self.engine)
        # Reused containers help to choose the request, but nothing is saved on them.
        self.whole_bill = Bill(group.members, pricing, group.spared)
        ran = [member for member in group.members if not member.reused]
        has_reused = len(ran) < len(group.members)
        self.paid_bill = Bill(ran, pricing, group.spared) if has_reused else self.whole_bill

        self._wishes = self._by_use()
        self.needs: dict[Resource, Need] = {}
        self.remedies: dict[Resource, int] = {}
        self.precautions: dict[Resource, int] = {}
        self.cuts: dict[Resource, int] = {}
        for resource, wish in self._wishes.items():
            if need := self.bounds.admit(resource, wish):
                self.needs[resource] = need
                self._kind_of_change(resource, need)[resource] = need.amount
        self.is_worth_cutting = is_worth_cutting
        self.changes = self._choose() if is_worth_cutting else {}

    def _by_use(self) -> dict[Resource, Need | None]:
        group, engine = self.group, self.engine
        wishes = {Resource.CORES: cores_by_use(group), Resource.RAM: ram_by_use(group, engine)}
        if engine.tmp:
            wishes[Resource.TMP] = tmp_by_use(group)
        if engine.keep_cache:
            wishes[Resource.KEEP_CACHE] = keep_cache_by_use(group)
        if engine.needs_time_limit:
            wishes[Resource.TIME] = None  # it only ever rises, after a timeout
        return wishes

    def _kind_of_change(self, resource: Resource, need: Need) -> dict[Resource, int]:
        now = self.current[resource]
        if not now or (need.is_urgent and need.amount > now):
            return self.remedies
        return self.precautions if need.amount > now else self.cuts

    @property
    def has_advice(self) -> bool:
        """Whether there is anything to recommend, if only that a request should stay."""
        if self.changes or larger_heap(self.group) or self._why_no_cut():
            return True
        has_request = self.current[Resource.CORES] or self.current[Resource.RAM]
        is_judged = self.group.fully_measured or self.group.out_of_memory
        return bool(has_request and (is_judged or self.engine.replaces_settings))

    @property
    def cuts_to_try(self) -> Amounts:
        """The cuts that a trial may make, which can be more than are safe."""
        needs = {
            key: self.bounds.admit(key, wish, is_trial=True) for key, wish in self._wishes.items()
        }
        return {
            resource: need.amount
            for resource, need in needs.items()
            if need and need.amount < (self.current[resource] or 0)
        }

    @cached_property
    def pays_by_machine(self) -> bool:
        """Whether a cut pays only if it leads to a cheaper machine."""
        return self.pricing.pays_by_machine and self.is_priced

    def advised(self, resource: Resource) -> int | None:
        """The amount to ask for, changed or not."""
        return self.changes.get(resource, self.current[resource])

    def lowers(self, resource: Resource) -> bool:
        """Whether it is to ask for less than it does."""
        return (self.advised(resource) or 0) < (self.current[resource] or 0)

    def raises(self, resource: Resource) -> bool:
        """Whether it is to ask for more than it does, or than an unknown amount."""
        return (self.advised(resource) or 0) > (self.current[resource] or 0)

    @cached_property
    def is_priced(self) -> bool:
        """Whether the present request has a price."""
        return self.whole_bill.cost({}) is not None

    def _choose(self) -> Amounts:
        rises = {**self.remedies, **self.precautions}
        limit = self.whole_bill.cost(self.remedies) if self.pays_by_machine else None
        if limit is None:
            return self.with_cache_kept({**rises, **self._large_cuts()})
        if self._costs_at_most(cheapest := self.cheapest_with(rises, self.cuts), limit):
            return self._with_free_ram(cheapest)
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
        """The cuts to make where no machine's price tells whether they are worth it."""
        return {
            resource: amount
            for resource, amount in self.cuts.items()
            if (self.current[resource] or 0) >= thresholds.OVER_REQUEST_FACTOR * amount
            and not (resource is Resource.CORES and self.group.first.gpu_requested)
        }

    def _with_free_ram(self, changes: Amounts) -> Amounts:
        """A cut takes all the RAM that its machine gives for the same price."""
        now = self.current[Resource.RAM] or 0
        if changes.get(Resource.RAM, now) >= now:
            return changes
        most = self.pricing.free_ram(self.group.first, changes) or changes[Resource.RAM]
        return {**changes, Resource.RAM: min(most, now)}

    def cheapest_with(self, fixed: Amounts, possible: Amounts) -> Amounts:
        """These changes, with the fewest of the possible cuts that give the lowest cost."""
        cuts = [cut for cut in possible.items() if cut[0] not in fixed]
        best = self.with_cache_kept(fixed)
        for some in (
            subset for size in range(len(cuts)) for subset in combinations(cuts, size + 1)
        ):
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
        """The same changes, with the Keep cache named where less RAM would shrink it."""
        ram_bytes = changes.get(Resource.RAM)
        kept = cache_to_keep(self.group, ram_bytes) if ram_bytes and self.engine.keep_cache else 0
        return {Resource.KEEP_CACHE: kept, **changes} if kept else changes

    def _costs_at_most(self, changes: Amounts, limit: float) -> bool:
        cost = self.whole_bill.cost(changes)
        return cost is not None and cost <= limit + _NO_DIFFERENCE

    def _slowdown(self, vcpus: int | None) -> float:
        return max(slowdown(member, vcpus) for member in self.group.members)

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
        heap_bytes, heap = larger_heap(group), heap_to_replace(group)
        return Recommendation(
            vcpus=self.advised(Resource.CORES),
            ram_bytes=self.advised(Resource.RAM),
            ram_is_known=is_ram_known(group),
            ram_floor_bytes=group.highest(lambda container: container.memory_floor_bytes),
            ram_ceiling_bytes=group.highest(lambda container: container.memory_peak_bytes),
            ram_free_up_to_bytes=pricing.free_ram(group.first, changes),
            limit_option=next(
                filter(None, (full.limit_option for full in full_heaps(group))), None
            ),
            heap_bytes=heap_bytes,
            current_heap_bytes=heap.size_bytes if heap and heap_bytes else None,
            needs_retry=self._needs_retry(),
            cores_grow_with_attempt=grow_with_attempt(group),
            time_is_fixed=self.engine.replaces_settings and is_time_fixed(group),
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
            from_expression=group.varies_by_input and not group.first.is_standalone,
            why_no_cut=self._why_no_cut(),
            containers=len(group.members),
            nodes=group.first.nodes,
            ram_per_core=group.first.ram_per_core,
            gpus=group.first.gpu_requested.devices if group.first.gpu_requested else None,
            ram_per_gpu=group.first.ram_per_gpu,
            current_vcpus=self.current[Resource.CORES],
            current_ram_bytes=self.current[Resource.RAM],
            current_tmp_bytes=self.current[Resource.TMP],
            current_outdir_bytes=group.first.outdir_requested_bytes,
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
        is_held = self.bounds.hold_on(Resource.CORES) or self.bounds.hold_on(Resource.RAM)
        return bool(is_measured and not (is_held or self.changes or self.precautions))

    def _why_no_cut(self) -> str | None:
        for resource in (Resource.RAM, Resource.CORES):
            wish, hold = self._wishes[resource], self.bounds.hold_on(resource)
            if wish and hold and resource not in self.changes:
                now = self.current[resource]
                if not now or now >= thresholds.OVER_REQUEST_FACTOR * wish.amount:
                    return hold.reason
        return None

    def _needs_retry(self) -> bool:
        """After a kill the new RAM is a guess, and a retry saves a whole run if it is wrong."""
        kills = (killed for killed in self.group.out_of_memory if killed.cause_kind != "heap")
        unretried = [killed for killed in kills if not killed.retry and killed.attempt == 1]
        is_ignored = any(failed.failure_is_ignored for failed in self.group.troubled)
        # The retry that came with a trial of less time would go with the settings that it was in.
        is_on_trial = self.engine.replaces_settings and was_time_shortened(self.group)
        is_needed = is_on_trial or (self.advised(Resource.RAM) and unretried)
        return bool(self.engine.retry and is_needed) and not is_ignored

    def _saved(self, resource: Resource, unit: int) -> float | None:
        """The fall in the requested amount times the run time, in `unit`-seconds."""
        bill, saved = self.paid_bill, 0.0
        if not self.current[resource] or not bill.attempts:
            return None
        for container in bill.attempts if self.changes else ():
            asked = requested(container, resource) or 0
            saved += asked * (container.run_seconds or 0)
            saved -= self.changes.get(resource, asked) * bill.seconds(container, self.changes)
        return round(saved / unit, 3)

    def _outdir_bytes(self) -> int | None:
        """The output folder's share of the temp space: as before, but neither part a sliver."""
        outdir = self.group.first.outdir_requested_bytes
        now, then = self.current[Resource.TMP], self.changes.get(Resource.TMP)
        if not outdir or not now or not then:
            return outdir
        least = thresholds.TMP_LEAST_BYTES // 2
        share = max(round_up(then * outdir / now, MIB), min(outdir, least))
        return min(share, then - min(now - outdir, least))
