"""The real jobs of `testdata/slurm`, and reports on made-up ones."""

import os
import shutil
import subprocess

import crunchstat_summary as cs
from testdata.generator.slurm import COLUMNS, write_dump

from .runs import ROOT

SLURM = ROOT / "testdata" / "slurm"
DUMPS, JOBS = SLURM / "sacct", SLURM / "jobs"
LOCAL_SLURM = ROOT / "tests" / "support" / "local_slurm.sh"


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


def why_no_cluster():
    """What this machine lacks to start a private Slurm, if anything."""
    programs = ("ip", "mariadb-install-db", "munged", "sbatch", "slurmctld", "slurmd", "slurmdbd")
    path = f"{os.environ['PATH']}:/usr/sbin"
    if missing := [program for program in programs if not shutil.which(program, path=path)]:
        return f"it needs {', '.join(missing)}, which .ci/run installs"
    probe = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "true"]
    if os.getuid() or subprocess.run(probe, capture_output=True).returncode:
        return "it needs root, with the right to make namespaces"
    return None
