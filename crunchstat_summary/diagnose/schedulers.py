"""What a scheduler writes into a job's output when it ends the job. That is believed."""

from collections.abc import Sequence

from .causes import Cause, any_of, cause_of

_LINES_AT_EACH_END = 80  # PBS writes at the top, and a site may add a summary below

# fmt: off
_VERDICTS = (
    Cause("memory_kill", "the scheduler killed it at its memory limit", any_of(
        r"detected \d+ oom[-_]kill event|^srun: error: .{0,80}: out of memory",          # Slurm
        r"(?:slurmstepd|srun).{0,120}exceeded (?:job |step )?(?:virtual )?memory limit",
        r"^term_(?:memlimit|swap)\b",                                                   # LSF
        r"pbs: job killed: p?v?mem |cgroup mem(?:sw)? limit exceeded",                  # PBS
        r"job \S+ (?:has )?exceed(?:s|ed) (?:its )?memory allocation",
        r"exceed(?:s|ed) (?:job )?(?:master )?(?:hard|soft) limit \"?[hs]_(?:vmem|rss|data)",  # SGE
        r"job has gone over (?:cgroup )?memory limit",                                  # HTCondor
        r"\boomkilled\b(?!\W+false)|container killed due to memory usage",              # containers
    ), outcome="out_of_memory"),
    Cause("time_limit", "the scheduler stopped it at its time limit", any_of(
        r"cancelled at \S+ due to time limit|^term_(?:runlimit|cpulimit)\b",
        r"pbs: job killed: (?:walltime|cput) |exceeded hard wallclock time",
        r"exceed(?:s|ed) (?:job )?(?:hard|soft) limit \"?[hs]_(?:rt|cpu)",
    ), outcome="timed_out"),
    Cause(None, "the scheduler took its machine for another job",
          r"cancelled at \S+ due to preemption|^term_(?:preempt|requeue_admin)\b",
          outcome="preempted"),
    Cause("other", "its machine failed", r"cancelled at \S+ due to node failure", outcome="failed"),
)
# fmt: on


def find_scheduler_verdict(lines: Sequence[str]) -> tuple[int, Cause] | None:
    """The number of the line that has a verdict, and that verdict. A lack of memory comes first."""
    numbers = range(len(lines))
    ends = sorted({*numbers[:_LINES_AT_EACH_END], *numbers[-_LINES_AT_EACH_END:]})
    own = (number for number in ends if not lines[number][0].isspace())  # else it is a quotation
    found = [(number, cause) for number in own if (cause := cause_of(lines[number], _VERDICTS))]
    return min(found, key=lambda verdict: _VERDICTS.index(verdict[1]), default=None)
