"""Made-up dumps of `sacct`: single jobs, and a month of a whole group's."""

import random
from dataclasses import dataclass, field, replace

from crunchstat_summary.runners.slurm.forms import FIELDS

MiB, GiB = 2**20, 2**30
START = 1_772_323_200  # the first of March 2026
COLUMNS = [*FIELDS.split(","), "SubmitLine"]
_BATCH_ENDINGS = {"TIMEOUT": ("CANCELLED", "0:15"), "CANCELLED": ("CANCELLED", "0:15")}
_EXIT_CODES = {"FAILED": "1:0", "OUT_OF_MEMORY": "0:125"}


@dataclass
class Srun:
    """A step that `srun` starts, with the peak of each of its tasks."""

    peaks: list
    after: int = 0
    seconds: int | None = None
    ram: int | None = None
    state: str = "COMPLETED"


@dataclass
class Job:
    """One attempt. `cells` are put into its row as they are."""

    id: str = "100"
    name: str = "align"
    state: str = "COMPLETED"
    cores: int = 8
    ram: int = 32 * GiB
    limit: int = 4 * 3600
    seconds: int = 3600
    busy: float = 1.0
    peak: int = 2 * GiB
    moved: int = 10 * MiB
    nodes: int = 1
    gpus: int = 0
    user: str = "user1"
    folder: str = "/projects/one"
    submitted: int = 0
    waited: int = 60
    sruns: list = field(default_factory=list)
    cells: dict = field(default_factory=dict)


def _clock(seconds):
    days, rest = divmod(round(seconds), 86400)
    return (f"{days}-" if days else "") + f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def _rows(job):
    start = START + job.submitted + job.waited
    gpus = f"gres/gpu={job.gpus},gres/gpu:a100={job.gpus}," if job.gpus else ""
    tres = f"billing={job.cores},cpu={job.cores},{gpus}mem={job.ram // MiB}M,node={job.nodes}"
    exit_code = _EXIT_CODES.get(job.state, "0:0")
    row = {
        **dict.fromkeys(["JobID", "JobIDRaw"], job.id),
        **dict.fromkeys(["Submit", "Eligible"], START + job.submitted),
        **dict.fromkeys(["ReqCPUS", "AllocCPUS"], job.cores),
        **dict.fromkeys(["ReqTRES", "AllocTRES"], tres),
        "Cluster": "made-up",
        "User": job.user,
        "Account": "lab",
        "Partition": "main",
        "State": job.state,
        "ExitCode": exit_code,
        "Start": start,
        "End": start + job.seconds,
        "Elapsed": _clock(job.seconds),
        "Timelimit": _clock(job.limit),
        "NNodes": job.nodes,
        "TotalCPU": _clock(job.busy * job.seconds),
        "ReqMem": f"{job.ram // MiB}M",
        "WorkDir": job.folder,
        "JobName": job.name,
    }
    yield row | job.cells

    def step(name, peaks, after=0, seconds=None, ram=None, state="COMPLETED", code="0:0"):
        seconds, moved = seconds or job.seconds - after, job.moved if name == "batch" else 0
        return {
            **dict.fromkeys(["JobID", "JobIDRaw"], f"{job.id}.{name}"),
            "State": state,
            "ExitCode": code,
            "Start": start + after,
            "End": start + after + seconds,
            "Elapsed": _clock(seconds),
            "NTasks": len(peaks),
            "AllocCPUS": job.cores // job.nodes if name == "batch" else job.cores,
            "MaxRSS": max(peaks),
            "TRESUsageInTot": f"cpu=00:00:00,energy=0,fs/disk={moved},mem={sum(peaks)},pages=0",
            "TRESUsageOutTot": "energy=0,fs/disk=0",
            "AllocTRES": f"mem={(ram or job.ram) // MiB}M",
            "JobName": name,
        }

    if job.state != "PENDING":
        state, code = _BATCH_ENDINGS.get(job.state, (job.state, exit_code))
        yield step("batch", [job.peak], state=state, code=code)
        yield step("extern", [0] * job.nodes)
        for number, srun in enumerate(job.sruns):
            yield step(str(number), **vars(srun))


def write_dump(path, jobs, columns=COLUMNS):
    """The jobs as `sacct -D -P --noconvert` prints them."""
    with open(path, "w", encoding="utf-8") as dump:
        dump.write("|".join(columns) + "\n")
        for row in (row for job in jobs for row in _rows(job)):
            dump.write("|".join(str(row.get(column, "")) for column in columns) + "\n")
    return path


def array(tasks, number=100, **like):
    """The tasks of one array, all alike."""
    return [Job(id=f"{number}_{index}", **like) for index in range(1, tasks + 1)]


def month(jobs, users=40, seed=1):
    """A group's jobs: arrays and single jobs of a few steps for each user, of which some fail."""
    chance = random.Random(seed)
    kinds = [
        Job(
            name=name,
            user=f"user{user}",
            folder=f"/projects/{user}",
            cores=(cores := chance.choice([1, 2, 4, 8, 16])),
            ram=(ram := chance.choice([4, 8, 16, 32, 64]) * GiB),
            busy=chance.choice([0.9, 0.9 * cores]),
            peak=round(ram * chance.uniform(0.05, 0.6)),
            seconds=chance.choice([300, 1200, 3600, 7200]),
            limit=chance.choice([6, 12, 48]) * 3600,
        )
        for user in range(1, users + 1)
        for name in chance.sample(["align", "call", "sort", "train", "merge", "wrap", "qc"], 4)
    ]
    troubles = ["COMPLETED"] * 6 + ["OUT_OF_MEMORY", "TIMEOUT", "FAILED", "CANCELLED"]
    trouble_of = [chance.choice(troubles) for _ in kinds]
    made = 0
    while made < jobs:
        place = chance.randrange(len(kinds))
        kind, number, submitted = kinds[place], 1_000_000 + made, made * 30 * 86400 // jobs
        tasks = min(chance.choice([1, 1, 1, 1, 10, 50]), jobs - made)
        for index in range(tasks):
            state = trouble_of[place] if chance.random() < 0.08 else "COMPLETED"
            seconds = round(kind.seconds * chance.uniform(0.7, 1.3))
            yield replace(
                kind,
                id=f"{number}_{index}" if tasks > 1 else str(number),
                state=state,
                submitted=submitted,
                waited=chance.randrange(1800),
                seconds=kind.limit if state == "TIMEOUT" else seconds,
                peak=kind.ram
                if state == "OUT_OF_MEMORY"
                else kind.peak + chance.randrange(99) * MiB,
            )
        made += tasks
