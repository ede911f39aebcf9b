"""Which jobs are one step: those of one name, or of one rule or process of a workflow manager."""

import re
from functools import lru_cache

from .jobs import Job

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SNAKEMAKE_RULE = re.compile(r"(?:rule|group)_(\w+?)(?:_wildcards_.*)?", re.DOTALL)
_SNAKEMAKE_OPTION = re.compile(r"""--comment[= ]['"]?([^\s'"]+)""")
# Nextflow's `nf-ALIGN_(sample)`, and the names that Snakemake's cluster profiles give.
_MANAGED_NAME = re.compile(
    r"nf-(.+?)(?:_\(.*)?|snakejob\.(\w+)\.\d+\.sh|smk-(\w+)(?:-.*)?", re.DOTALL
)
_TASK_FOLDER = re.compile(r"/[0-9a-f]{2}/[0-9a-f]{30}$")


def step_of(job: Job) -> str:
    """The name of its step. The parts of a heterogeneous job each have a request of their own."""
    number, is_part, part = job.id.partition("+")
    if not job.name:
        return job.id.partition("_")[0]
    name = _step_by_name(job.name) or _snakemake_rule(job) or job.name
    return f"{name}+{part}" if is_part and number.isdecimal() else name


@lru_cache(1024)
def _step_by_name(name: str) -> str | None:
    """None for Snakemake's name, which is that of its whole run."""
    if found := _MANAGED_NAME.fullmatch(name):
        return next(filter(None, found.groups()))
    return None if _UUID.search(name) else name


def _snakemake_rule(job: Job) -> str | None:
    """It is in the comment, which a site that doesn't store those still has in the command."""
    comments = [job.comment, *_SNAKEMAKE_OPTION.findall(job.submit_line)]
    return next((found[1] for found in map(_SNAKEMAKE_RULE.fullmatch, comments) if found), None)


def folder_of(job: Job) -> str:
    """Where it was submitted. Nextflow gives each task a folder below that of the pipeline."""
    return _TASK_FOLDER.sub("", job.folder) if job.name.startswith("nf-") else job.folder
