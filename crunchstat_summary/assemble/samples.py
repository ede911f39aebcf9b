"""Which sample each job of a run worked on.

Some jobs are known to be a sample's: an input names it, or they are the first to read its files.
Every other job follows from what it read. One that read from several samples is shared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..model.arithmetic import whole_total
from ..model.groups import grouped
from ..model.lineage import InputFile
from ..sources.names import common_stem
from .lineage import LinkedJob

Owners = dict[InputFile, str]  # the sample that each given file belongs to

# What sequencers put after a sample's name: its number, its lane, and which read of a pair.
_READ_SUFFIX = re.compile(r"(_S\d+(?=_L00))?([._-]L00\d)?([._-]R[12])?(_001)?$")


def name_samples(jobs: Sequence[LinkedJob], may_guess: bool) -> None:
    """Fill in `sample`, or say that it is unknown. `may_guess` lets file names stand in."""
    varying = _varying_files(jobs)
    named = {job: job.files.sample for job in jobs if job.files and job.files.sample}
    if named:
        named, owners = _traced_back(jobs, named)
    else:
        owners = _owners_by_file_name(jobs, varying) if may_guess else {}
    names = {*named.values(), *owners.values()}
    if not names:
        return

    samples: dict[LinkedJob, str | None] = {}
    unlinked: set[LinkedJob] = set()
    for job in jobs:
        sources = {samples.get(producer) for producer in job.producers} | {
            owners.get(file) for file in job.given
        }
        sources = {named[job]} if job in named else sources - {None}
        if not sources:  # an ExpressionTool breaks the chain, but may leave the name on a file
            sources = {name for file in varying[job] for name in _names_in(file, names)}
        samples[job] = sources.pop() if len(sources) == 1 else None
        has_lost_track = not job.files or varying[job] or not unlinked.isdisjoint(job.producers)
        if not samples[job] and not sources and (has_lost_track or job.likely_producers):
            unlinked.add(job)

    sizes = _input_sizes(owners, is_only_sample=len(names) == 1)
    for job, sample in samples.items():
        for attempt in job.attempts:
            attempt.sample, attempt.sample_is_unknown = sample, job in unlinked
            attempt.sample_input_bytes = sizes.get(sample or "")


def _varying_files(jobs: Sequence[LinkedJob]) -> dict[LinkedJob, list[InputFile]]:
    """Each job's given files, less those that all the jobs of its step read."""
    varying: dict[LinkedJob, list[InputFile]] = {}
    for step in grouped(jobs, lambda job: job.last.step).values():
        readers = Counter(file for job in step for file in job.given)
        listed = sum(job.files is not None for job in step)
        varying |= {job: [file for file in job.given if readers[file] < listed] for job in step}
    return varying


def _traced_back(
    jobs: Sequence[LinkedJob], named: dict[LinkedJob, str]
) -> tuple[dict[LinkedJob, str], Owners]:
    """The named jobs, with those that led to one sample alone; and likewise the given files."""
    served: dict[LinkedJob | InputFile, set[str]] = defaultdict(set)
    for job in reversed(jobs):
        if job in named:
            served[job] = {named[job]}
        needs: list[LinkedJob | InputFile] = [*job.producers, *job.given]
        for need in needs:
            if len(served[need]) < 2:  # two are as good as all
                served[need] |= served[job]
    alone = {file: next(iter(names)) for file, names in served.items() if len(names) == 1}
    return (
        {job: name for job, name in alone.items() if isinstance(job, LinkedJob)} | named,
        {file: name for file, name in alone.items() if isinstance(file, InputFile)},
    )


def _owners_by_file_name(
    jobs: Sequence[LinkedJob], varying: dict[LinkedJob, list[InputFile]]
) -> Owners:
    """The files that the run's first scatters read together, each set named by its stem."""
    readers = [job for job in jobs if varying[job]]
    first_done = min((job.done_at for job in readers), default=None)
    first_steps = {
        job.last.step for job in readers if first_done and job.requested_at <= first_done
    }
    together: dict[InputFile, frozenset[InputFile]] = {}
    for job in (job for job in readers if job.last.step in first_steps):
        files = frozenset(varying[job]).union(*(together.get(file, ()) for file in varying[job]))
        together |= dict.fromkeys(files, files)
    sets = set(together.values())
    for part in (-1, -2):  # where files have generic names, their folders may tell them apart
        stems = {files: common_stem(_part_of(file, part) for file in files) for files in sets}
        if len(sets) > 1 and all(stems.values()) and len(set(stems.values())) == len(sets):
            return {file: _READ_SUFFIX.sub("", stems[files]) for file, files in together.items()}
    return {}


def _part_of(file: InputFile, part: int) -> str:
    return ["", *file.path.rstrip("/").split("/")][part].partition(".")[0]


def _names_in(file: InputFile, names: set[str]) -> list[str]:
    """The longest of the samples' names with which a file's name begins, if any does."""
    starts = (file.name[: end.start()] for end in re.finditer(r"[._-]|$", file.name))
    return [start for start in starts if start in names][-1:]


def _input_sizes(owners: Owners, is_only_sample: bool) -> dict[str, int | None]:
    """A lone sample shares nothing, so only their names tell its files from the references."""
    files = [file for file, name in owners.items() if not is_only_sample or name in file.path]
    by_sample = grouped(files, owners.__getitem__)
    return {name: whole_total(file.size_bytes for file in some) for name, some in by_sample.items()}
