"""The real jobs of `testdata/slurm`, and reports on made-up ones."""

import crunchstat_summary as cs
from testdata.generator.slurm import COLUMNS, write_dump

from .runs import ROOT

SLURM = ROOT / "testdata" / "slurm"
DUMPS, JOBS = SLURM / "sacct", SLURM / "jobs"


def report_on_jobs(folder, *jobs, columns=COLUMNS, **options):
    return cs.summarize(write_dump(folder / "sacct.txt", jobs, columns), **options)


def by_id(report):
    """The last attempt of each job."""
    return {job.uuid: job for job in report.containers}


def in_place(folder, dump="recommended.txt"):
    """A real dump, as if its jobs had run where their files are now, as a user unknown here."""
    text = (DUMPS / dump).read_text().replace("/mnt/project", str(JOBS))
    (folder / dump).write_text(text.replace("|root|", "|made-up|"))
    return folder / dump
