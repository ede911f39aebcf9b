"""Which of a run's tags are samples.

A tag is free text. Beside samples, pipelines put lanes, intervals, reference files and labels in
it, and Nextflow merely counts the tasks that have none. A sample is a tag that passes through
more processes than the others do. Where that can't be told, no task has a sample.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from ...model.container import Container
from ...model.groups import grouped

Names = dict[str, str]  # of one process: what is left of each tag that may be a sample

_PIECE = r"(chr[\dXYMU]\w{0,30}(\W\d+){0,2}|(interval|shard|chunk|split|part)[_-]?\d+)"
_NO_SAMPLE = re.compile(
    rf"^({_PIECE}|\d\d?|[XY]|MT|genome|reference|(GRC[hm]|hg|mm)\d+)$"
    r"|^(fwd?|rv|rev|forward|reverse)$"
    r"|:\d+-\d+$|^\d+-scattered|\s"
    r"|\.(fa|fasta|fna|fai|dict|bed|gtf|gff3?|vcf|bcf|fq|fastq|bam|cram|csv|tsv|txt|json|ya?ml"
    r"|interval_list|zip|tar|gz)$",
    re.IGNORECASE,
)
_PART_OF_SAMPLE = re.compile(rf"[_.:-](L00\d|lane[_-]?\d\d?|{_PIECE})$", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+)[_.-][LT]?\d{1,4}")  # a lane, a library or a shard; or else a name
_SEPARATOR = re.compile(r"[_.:-]")
_PAIR = re.compile(r"[_.-]vs[_.-]")
_LONGEST_TAG = 200
_LEAST_PROCESSES_OF_A_LONE_SAMPLE = 3


class _Family(NamedTuple):
    """Names that are linked by sharing processes."""

    names: set[str]
    processes: int


def replace_tags_with_samples(tasks: Sequence[Container]) -> None:
    """Each task comes with its tag as its `sample`, and is left with its sample or with none."""
    processes = grouped(tasks, lambda task: task.step)
    tags = {
        process: frozenset(task.sample for task in members if task.sample)
        for process, members in processes.items()
    }
    candidates = {some: _candidates(some) for some in set(tags.values())}  # most have the same
    names = _without_lanes({process: candidates[some] for process, some in tags.items()})
    samples = _samples([set(some.values()) for some in names.values() if some])
    for process, members in processes.items():
        owners = {tag: _owner(name, samples) for tag, name in names[process].items()}
        # Such work grows with the samples, so it can't pass for work that they share.
        is_scatter = len(tags[process]) > 1 and _is_count(tags[process])
        for task in members:
            tag = task.sample or ""
            task.sample = owners.get(tag)
            if samples and not task.sample:
                task.sample_is_unknown = is_scatter or bool(_PAIR.search(tag))


def _is_count(tags: Collection[str]) -> bool:
    """Whether the tags are 1, 2 and so on. A run that broke off lacks some of them."""
    if not all(tag.isdecimal() and len(tag) < 10 for tag in tags):
        return False
    numbers = list(map(int, tags))
    return min(numbers) <= len(tags) and max(numbers) <= 10 * len(tags)


def _candidates(tags: Collection[str]) -> Names:
    """One process's tags that may name samples. If most of them can't, none does."""
    if not tags or _is_count(tags):
        return {}
    names = {
        tag: _PART_OF_SAMPLE.sub("", name)
        for tag, name in _without_label(tags).items()
        if len(name) <= _LONGEST_TAG and not _NO_SAMPLE.search(name) and not _PAIR.search(name)
    }
    pairs = sum(bool(_PAIR.search(tag)) for tag in tags)
    return names if 2 * len(names) > len(tags) - pairs else {}


def _without_label(tags: Collection[str]) -> Names:
    """The tags less the words that all of them have: `gut` for `FASTQC on gut`."""
    if len(tags) < 2 or not all(" " in tag for tag in tags):
        return {tag: tag for tag in tags}
    label = set.intersection(*(set(tag.split()) for tag in tags))
    return {tag: " ".join(word for word in tag.split() if word not in label) for tag in tags}


def _without_lanes(names: dict[str, Names]) -> dict[str, Names]:
    """`A` for `A-1`, where another process has `A`, or every name has that same number."""
    everywhere = set(chain.from_iterable(some.values() for some in names.values()))
    stems = {name: found[1] for name in everywhere if (found := _NUMBERED.fullmatch(name))}
    scattered = chain.from_iterable(some.values() for some in names.values() if len(some) > 1)
    is_one_lane = len({name.removeprefix(stems.get(name, "")) for name in scattered}) == 1

    def merged(some: Names) -> Names:
        if not all(name in stems for name in some.values()):
            return some
        if is_one_lane or any(stems[name] in everywhere for name in some.values()):
            return {tag: stems[name] for tag, name in some.items()}
        return some

    return {process: merged(some) for process, some in names.items()}


def _samples(processes: Sequence[set[str]]) -> set[str]:
    """Of the families of names that processes share, the one that has the most processes."""
    families = _families(processes)
    several = [family for family in families if len(family.names) > 1]
    ranked = sorted(several or families, key=lambda family: -family.processes)
    if not ranked or (len(ranked) > 1 and ranked[0].processes == ranked[1].processes):
        return set()
    names, visits = ranked[0]
    if len(names) == 1:
        is_main = visits >= _LEAST_PROCESSES_OF_A_LONE_SAMPLE and 2 * visits > len(processes)
        return names if is_main else set()
    return names if visits > 1 or len(families) == 1 else set()


def _families(processes: Sequence[set[str]]) -> list[_Family]:
    first_seen: dict[str, int] = {}
    leaders = list(range(len(processes)))

    def leader_of(process: int) -> int:
        while leaders[process] != process:
            leaders[process] = leaders[leaders[process]]
            process = leaders[process]
        return process

    for process, names in enumerate(processes):
        for other in {first_seen.setdefault(name, process) for name in names}:
            leaders[leader_of(other)] = process
    visits = Counter(map(leader_of, range(len(processes))))
    members = grouped(first_seen, lambda name: leader_of(first_seen[name]))
    return [_Family(set(names), visits[leader]) for leader, names in members.items()]


def _owner(name: str, samples: set[str]) -> str | None:
    """The sample of that name, or else the longest with which the name begins."""
    if name in samples:
        return name
    starts = (name[: end.start()] for end in _SEPARATOR.finditer(name))
    return max((start for start in starts if start in samples), key=len, default=None)
