"""What an engine declares, and the advice in its terms."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..model.resources import Resource
from ..units import MIB, plural, size
from .settings import Setting, Value

if TYPE_CHECKING:
    from ..model.advice import Recommendation, Trial
    from ..model.container import Container

_COMMENT_WIDTH = 80


class Nouns(NamedTuple):
    """What an engine's users call a container and a step."""

    container: str = "container"
    step: str = "step"

    def spoken(self, text: str) -> str:
        """Words of our own, such as a label, with these nouns in place of the general ones."""

        def own_noun(found: re.Match[str]) -> str:
            noun = self.container if found[1].lower() == "container" else self.step
            noun = plural(noun) if found[2] else noun
            return noun.capitalize() if found[1].istitle() else noun

        return re.sub(r"\b([Cc]ontainer|[Ss]tep)(s?)\b", own_noun, text)


class Patch(NamedTuple):
    """A unified diff of a workflow's files, and a sentence on each thing that it leaves alone."""

    diff: str
    remarks: Sequence[str] = ()


class Engine:
    """The language in which one kind of user asks for cores, RAM, time and any of the rest."""

    key: str  # the `engine` of the containers that it serves
    name: str
    nouns = Nouns()
    format: str | None = None  # the `--format` that prints its settings
    extensions: tuple[str, ...] = ()  # of files that are to be written in that format
    comment_mark = "#"

    cores: Setting
    ram: Setting
    time_limit: Setting
    tmp: Setting | None = None
    outdir: Setting | None = None
    keep_cache: Setting | None = None
    spot: Setting | None = None
    retry: str | None = None  # what tries a step again with more RAM
    runner_section: str | None = None  # where the workflow runner's own cores and RAM are set
    needs_time_limit = False  # its schedulers queue a step by its limit, so that is sized
    has_instance_types = False  # a price list tells which machine a request gets
    has_patch = False
    # Its format stands in for the last one that was used, and overrides the workflow's own values.
    replaces_settings = False
    ram_margin = 0.0  # RAM is at least this many times the peak, where peaks are often missed

    cores_variable = "the number of cores"  # what passes the granted cores to a tool
    output_log = ""  # where all that a step wrote can be read, if that is always kept
    missing_request = "The records don't say what was requested: add --vcpus and --ram."
    reuse_caveat = ""
    peak_caveat = ""  # why a peak above the request may be less than it seems

    def write_size(self, size_bytes: float) -> str:
        """A request, or a use beside one, in a unit that suits its settings."""
        return size(size_bytes)

    def setting_for(self, resource: Resource) -> Setting | None:
        """The setting that asks for a resource, if the engine has one."""
        return {
            Resource.CORES: self.cores,
            Resource.RAM: self.ram,
            Resource.TMP: self.tmp,
            Resource.KEEP_CACHE: self.keep_cache,
            Resource.TIME: self.time_limit,
        }[resource]

    def values(self, advice: "Recommendation", is_runner: bool) -> list[Value]:
        """Every setting that the advice has a value for, changed or not."""
        added = self.added_ram(advice.runner_cache_bytes) if is_runner else 0
        ram = [_less(amount, added) for amount in (advice.current_ram_bytes, advice.ram_bytes)]
        outdir = [advice.current_outdir_bytes, advice.outdir_bytes]
        totals = [advice.current_tmp_bytes, advice.tmp_bytes]
        tmp = [_less(total, part or 0) for total, part in zip(totals, outdir, strict=True)]
        cache = [advice.current_keep_cache_bytes, advice.keep_cache_bytes]
        time = [advice.current_time_limit_seconds, advice.time_limit_seconds]
        amounts = [
            (Resource.CORES, self.cores, [advice.current_vcpus, advice.vcpus]),
            (Resource.RAM, self.ram, ram),
            (Resource.TMP, None if is_runner else self.tmp, tmp),
            (Resource.TMP, None if is_runner else self.outdir, outdir),
            (Resource.KEEP_CACHE, self.keep_cache, cache),
            (Resource.TIME, self.time_limit, time),
        ]
        return [
            Value(resource, setting, now and setting.in_units(now), setting.in_units(advised))
            for resource, setting, (now, advised) in amounts
            if setting and advised
        ]

    def depends_on_its_ram(self, step: str) -> bool:
        """Whether a step is known to give other results with less RAM."""
        return False

    def reconciled(self, changes: Sequence["Change"], others: Sequence[str]) -> list["Change"]:
        """The changes as they can stand in one document. `others` are the steps without advice."""
        return list(changes)

    def added_ram(self, runner_cache_bytes: int | None) -> int:
        """The RAM that a workflow runner adds to what its setting names."""
        return 0

    def snippet(self, change: "Change") -> str:
        """The settings to paste for one step; empty where there are none, or none would do."""
        return ""

    def comment(self, sentences: Sequence[str]) -> str:
        """Sentences as a comment in its language."""
        text, indent = " ".join(filter(None, sentences)), f"{self.comment_mark} "
        lines = textwrap.wrap(
            text,
            _COMMENT_WIDTH,
            initial_indent=indent,
            subsequent_indent=indent,
            break_on_hyphens=False,
        )
        return "".join(f"{line}\n" for line in lines)

    def document(self, snippets: Sequence[str], remarks: Sequence[str]) -> str:
        """Its format: snippets with their comments, and then comments on the other steps."""
        return "\n".join([*snippets, *remarks])

    def how_to_rerun(
        self, jobs: Sequence["Container"], resource: Resource, amount: int
    ) -> str | None:
        """What to do to run just these again with so much RAM or time, if there is a way."""
        return None

    def is_workflow(self, path: str) -> bool:
        """Whether a file seems to be in its language, for advice that names no language."""
        return False

    def changes_in(
        self, workflow: str, changes: Sequence["Change"], containers: Sequence["Container"]
    ) -> Sequence["Change"]:
        """The changes that concern a file, where only the containers can tell which those are."""
        return changes

    def patch(self, changes: Sequence["Change"], workflow: str) -> Patch:
        """The changes as a diff of the workflow's files, if it `has_patch`."""
        raise NotImplementedError

    def files_of(self, workflow: str) -> Iterator[str]:
        """The files that a patch of this workflow reads."""
        yield workflow


def _less(amount: int | None, part: int) -> int | None:
    return amount and max(amount - part, MIB)


class Change(Struct, frozen=True, kw_only=True):
    """The advice for one size of one step, in an engine's settings. It may change nothing."""

    engine: Engine
    advice: "Recommendation"
    step: str
    label: str  # what the report calls the step
    workflow: str | None = None
    is_runner: bool = False
    has_parent: bool = False
    taken_trial: "Trial | None" = None
    safe: "Recommendation | None" = None  # the advice without the trial that it has taken
    told: frozenset[Resource] = frozenset()  # changes that have been told elsewhere
    takes_spot: bool = False  # it is to move to spot instances too
    withheld: Mapping[Resource, str] = {}  # settings that must not be written, and why not

    @property
    def values(self) -> list[Value]:
        """Every setting that the advice has a value for."""
        return self.engine.values(self.advice, self.is_runner)

    @property
    def changed(self) -> list[Value]:
        """The settings that are to have another value."""
        values = () if self.advice.about_right else self.values
        return [value for value in values if value.is_changed and value.resource not in self.told]

    @property
    def is_needed(self) -> bool:
        """Whether there is anything to do."""
        return bool(self.changed or self.advice.heap_bytes or self.takes_spot)

    def with_trial(self) -> "Change":
        """The same, with the values of any trial in place of the safe ones."""
        tried = self.advice.with_trial()
        return replace(self, advice=tried, taken_trial=self.advice.trial, safe=self.advice)

    def without(self, resources: Set[Resource], heap: bool) -> "Change":
        """What is left of it to tell, apart from these resources and perhaps its heap."""
        advice = self.advice.without_heap() if heap else self.advice
        return replace(self, advice=advice, told=frozenset(resources))

    def without_trial(self) -> "Change":
        """The same, with the safe values again."""
        return replace(self, advice=self.safe or self.advice, taken_trial=None, safe=None)

    @property
    def tries_less_ram(self) -> bool:
        """Whether its trial, taken or not, has less RAM than is safe, and not only less time."""
        trial, safe = self.advice.trial, self.safe or self.advice
        return bool(trial and trial.ram_bytes != safe.ram_bytes)

    def in_terms_of(self, engine: Engine) -> "Change":
        """The same advice for another engine, rounded up to what that accepts."""
        ram_bytes = self.advice.ram_bytes
        if ram_bytes and ram_bytes != self.advice.current_ram_bytes:
            ram_bytes = engine.ram.accepted(ram_bytes)
        return replace(self, engine=engine, advice=self.advice.with_ram(ram_bytes))
