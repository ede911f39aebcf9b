"""One attempt at running a container, and all that is known of it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from ..errors import Error
from ..units import MIB, cores, duration, moment, money, number, percent, size, speed, yes_or_no
from ..untrusted import redact
from .arithmetic import product, ratio
from .figure import figure, nested, short_repr
from .lineage import StepFiles
from .machines import Cluster, Gpu, InstanceType, MemoryOption, default_keep_cache
from .metrics import CpuLevel, Gap, Metrics
from .outcomes import CauseKind, Outcome, outcome_in_words
from .traces import Traces

if TYPE_CHECKING:
    import pandas

    from .series import Floats

Origin = Literal["log", "request", "row"]


def with_place(place: str, problem: str) -> str:
    """A problem after its file: `logs/a.txt has a gap`, not `logs/a.txt: a.txt has a gap`."""
    name = place.rpartition("/")[2]
    if problem.startswith(f"{name} "):
        return redact(place + problem.removeprefix(name))
    return redact(f"{place}: {problem}")


# fmt: off
@dataclass(kw_only=True, eq=False, slots=True)  # a dict would take three times the memory
class Container:
    """One attempt at running a container."""

    name: str = figure(
        "Container", str, "The request's name, else the folder's or the file's.", "")
    step: str = figure(
        "Step", str, "The step that it belongs to: `align` for `align_2` of a scatter.", "")
    uuid: str | None = figure(
        "UUID", str, "The container's UUID, a Nextflow task's hash, or a Slurm job's id.")
    request_uuid: str | None = figure("Request", str, "The container request's UUID.")
    parent_uuid: str | None = figure("Parent", str, "The container that requested it.")
    attempt: int = figure("Attempt", str, "Counts from 1, through retries and resubmissions.", 1)
    namesake: int = figure(
        "Namesake", str, "Counts from 1, through Nextflow's tasks that share one name.", 1)
    host: str | None = figure("Host", str, "The machine that it ran on.")
    instance_type: str | None = figure("Instance type", str, "The provider's name for it.")
    log_bytes: int | None = figure(
        "Log size", size, "All files of the attempt's log, as they are stored.")

    state: str | None = figure("State", str, "Arvados's state, such as `Complete`.")
    exit_code: int | None = figure("Exit code", str, "The command's exit code.")
    signal: str | None = figure("Signal", str, "The signal that an exit code over 128 stands for.")
    outcome: Outcome = figure("Outcome", outcome_in_words, "How it ended.", "unknown")
    cause: str | None = figure("Cause", str, "Why it didn't succeed, in words.")
    cause_kind: CauseKind | None = figure(
        "Kind of cause", outcome_in_words, "The kind of failure, by which failures are grouped.")
    failure_is_ignored: bool = figure(
        "Failure is ignored", yes_or_no, "It failed, and its workflow went on without it.", False)
    reused: bool = figure(
        "Reused", yes_or_no, "It had finished before the request was made.", False)
    partial: bool = figure(
        "Partial", yes_or_no, "The log is cut, has a gap, can't be read or still grows.", False)
    skipped_lines: int = figure(
        "Skipped lines", number, "Lines that look like samples and can't be read.", 0)
    tasks: int | None = figure("Tasks", number, "Crunch v1 tasks, or runs joined in one file.")

    queued_at: datetime | None = figure("Queued", moment, "When the container was created.")
    started_at: datetime | None = figure(
        "Started", moment, "From the record, else `crunch-run.txt`, else the first sample.")
    finished_at: datetime | None = figure(
        "Finished", moment, "From the record, else the log's last line.")
    exited_at: datetime | None = figure(
        "Exited", moment, "When its command ended. Saving its output comes after that.")
    times_are_local: bool = figure(
        "Times are local", yes_or_no, "Its record gives no zone, so its times are taken as UTC.",
        False)
    wait_seconds: float | None = figure("Wait", duration, "From queued to started.")
    setup_seconds: float | None = figure(
        "Setup", duration, "From crunch-run's start to the container's.")
    run_seconds: float | None = figure(
        "Run time", duration, "From started to finished, or to the last sample while it runs.",
        estimated_by="run_is_estimate")
    run_is_estimate: bool | None = figure(
        "Run time is an estimate", yes_or_no, "Samples stand in for its start or its end.")
    elapsed_seconds: float | None = figure(
        "Elapsed", duration,
        "The span of the stats files; from the intervals if they have no times. For Crunch v1, "
        "the sum over tasks.")
    time_limit_seconds: int | None = figure("Time limit", duration, "The request's `max_run_time`.")

    stalled_since: datetime | None = figure(
        "Stalled since", moment, "When a long stretch without any work began.")
    stalled_seconds: float | None = figure("Stalled for", duration, "How long that lasted.")
    measured_to_exit: bool = figure(
        "Measured to its exit", yes_or_no,
        "Its totals and peak cover the whole run, however short that was.", False)

    cpu_seconds: float | None = figure("CPU time", duration, "User + sys, summed over restarts.")
    cpu_mean_cores: float | None = figure(
        "Mean CPU", cores,
        "CPU time between the first and last `cpu` line of each run, over the time between them.")
    cpu_peak_cores: float | None = figure("Peak CPU", cores, "The highest rate of one interval.")
    cpu_wait_seconds: float | None = figure(
        "Wait for a core", duration,
        "The time that its threads were ready and had no core, summed. An estimate.")
    vcpus_requested: int | None = figure("Requested cores", cores, "The request's `vcpus`.")

    memory_peak_bytes: int | None = figure(
        "Peak memory", size, "The higher of the `rss` samples and crunch-run's maximum.")
    near_memory_limit_at: datetime | None = figure(
        "Near its limit", moment, "When crunch-run last warned that memory was near the limit.")
    memory_includes_cache: bool | None = figure(
        "Memory includes cache", yes_or_no, "The peak counts the page cache (cgroup v2).")
    memory_floor_bytes: int | None = figure(
        "Least memory", size,
        "The most memory that file I/O can't explain as page cache: an estimate of the least that "
        "it needs. It is the peak itself where that excludes the cache.")
    memory_rounding_bytes: int | None = figure(
        "Rounding of the peak", size, "How far its record's rounding may have lowered the peak.")
    paging: bool | None = figure(
        "Paging", yes_or_no, "At its limit, it kept reading mapped files back from disk.")
    swap_peak_bytes: int | None = figure("Peak swap", size, "As for peak memory.")
    major_faults: int | None = figure("Major faults", number, "Pages read back from disk.")
    ram_requested_bytes: int | None = figure("Requested RAM", size, "The request's `ram`.")
    address_space_limit_bytes: int | None = figure(
        "Address space limit", size, "The `ulimit -v` that a recorded command ran under.")
    ram_is_unlimited: bool = figure(
        "RAM is unlimited", yes_or_no, "Its record shows that it set no limit on RAM.", False)
    ram_is_enforced: bool = figure(
        "RAM is enforced", yes_or_no, "False where nothing can have held it to its request.", True)

    disk_peak_bytes: int | None = figure(
        "Peak disk use", size, "The most in use on the temp folder's whole file system.")
    disk_peak_ratio: float | None = figure(
        "Peak disk share", percent, "The same, as a share of that file system.")
    disk_growth_bytes: int | None = figure(
        "Disk growth", size, "Peak disk use less the first sample: the most it can have written.")
    disk_read_bytes: int | None = figure("Disk read", size, "All devices but `blkio:0:0`.")
    disk_write_bytes: int | None = figure("Disk written", size, "All devices but `blkio:0:0`.")
    tmp_requested_bytes: int | None = figure(
        "Requested temp space", size, "The capacity of all `tmp` mounts.")
    outdir_requested_bytes: int | None = figure(
        "Requested output space", size, "The part of that capacity at the output path.")

    network_bytes: int | None = figure(
        "Network", size,
        "Sent + received on all interfaces but `keep0`, less what they showed in the first round.")
    network_peak_bytes_per_second: float | None = figure(
        "Peak network", speed, "The highest rate of those interfaces together.")

    keep_bytes: int | None = figure("Keep traffic", size, "Sent to Keep + fetched from it.")
    keep_fetched_bytes: int | None = figure("Fetched from Keep", size, "`net:keep0` rx.")
    keep_read_bytes: int | None = figure(
        "Read from the mount", size, "What programs read: `blkio:0:0` read.")
    keep_cache_miss_ratio: float | None = figure(
        "Keep cache misses", percent, "Cache misses over `get` calls.")
    keep_cache_utilization_ratio: float | None = figure(
        "Keep cache utilization", percent,
        "Bytes read over bytes fetched; over 1 when cached data is read again.")
    keep_cache_ram_bytes: int | None = figure("Keep cache in RAM", size, "As requested.")
    keep_cache_disk_bytes: int | None = figure("Keep cache on disk", size, "As requested.")

    collection_cache_bytes: int | None = figure(
        "Collection cache", size, "The part of a workflow runner's RAM that is its cache.")

    cost: float | None = figure(
        "Cost", money, "The record's own figure; else hourly price x time, with price changes.",
        estimated_by="cost_is_estimate")
    cost_is_estimate: bool | None = figure(
        "Cost is an estimate", yes_or_no, "It was worked out here, or is still growing.")
    cost_is_assumed: bool = figure(
        "Cost is assumed", yes_or_no, "Its record has no price, so the given prices stand in.",
        False)

    sample: str | None = figure(
        "Sample", str, "The sample that it worked on. Work for several samples has none.")
    sample_is_unknown: bool = figure(
        "Sample is unknown", yes_or_no, "Others have samples, but its inputs lead to none.", False)
    sample_input_bytes: int | None = figure(
        "Sample's input size", size, "The size of the files that its sample started from.")
    input_bytes: int | None = figure("Input size", size, "The size of its input files.")

    engine: str = figure(
        "Engine", str, "What ran it: `arvados`, `nextflow`, `slurm`, or `command` for a recording.",
        "arvados")
    origin: Origin = figure(
        "Origin", str,
        "What it was read from: a `log`, a `request` on a cluster, or a `row` in a table of tasks.",
        "log")
    workflow_id: str | None = figure(
        "Workflow id", str, "On a run's top request, its `template_uuid`, else its `arv:gitPath`.")
    project: str | None = figure("Project", str, "On a run's top request, its project's name.")
    user: str | None = figure("User", str, "Who ran it: on a Slurm job, or a run's top request.")
    workflow: str | None = figure("Workflow", str, "The name of the workflow that it ran in.")
    run: str | None = figure("Run", str, "The workflow run: its top request's UUID, or its folder.")
    run_number: int = figure(
        "Run number", str, "Counts from 1, through its workflow's runs, with the latest last.", 1)
    parent_step: str | None = figure("Parent step", str, "The step of its parent.")
    step_is_given: bool = figure(
        "Step is given", yes_or_no, "Its record names its step, so that is no guess.", False)
    is_runner: bool = figure("Runner", yes_or_no, "It is a workflow runner.", False)
    resubmitted_as: str | None = figure(
        "Resubmitted as", str, "The request that the runner made to replace this one.")
    requested_at: datetime | None = figure("Requested", moment, "When the request was made.")
    preempted_at: datetime | None = figure("Spot notice", moment, "When the notice came.")
    owner: str | None = figure("Owner", str, "The request's owner.")
    queue: str = figure(
        "Queue", str, "The instance type, else the partition, else `default`.", "default")
    preemptible: bool | None = figure("Spot", yes_or_no, "It asked for a spot instance.")
    image_bytes: int | None = figure(
        "Image size", size, "The dispatcher's estimate for the container image.")
    command: str | None = figure("Command", str, "For a recording, what ran, redacted.")
    location: str | None = figure("Log", str, "A link to Workbench, or the local path.")
    error_line: str | None = figure(
        "Error", str, "The one line of `error_lines` that says why it failed.")
    stated_need_bytes: int | None = figure(
        "Stated need", size, "The memory that its error says it needed or failed to get.")

    is_standalone: bool = figure(
        "Standalone", yes_or_no, "It was submitted by itself, and is in no workflow run.", False)
    work_folder: str | None = figure("Folder", str, "Where a standalone job was submitted.")
    array_index: int | None = figure("Array index", str, "Its number in an array of jobs.")
    script: str | None = figure("Script", str, "The batch script that it was submitted as.")
    submitted_with: str | None = figure(
        "Submitted with", str,
        "For an array's task, the options and script that a rerun repeats, if they are exact.")
    cluster: str | None = figure("Cluster", str, "The cluster that a standalone job was sent to.")
    longest_limit_seconds: int | None = figure(
        "Longest limit", duration, "If it timed out, the most time that its queue allows.")
    nodes: int | None = figure("Nodes", number, "The machines that its request is spread over.")
    ram_per_core: bool | None = figure(
        "RAM is per core", yes_or_no, "Its RAM was asked for by the core, and not by the node.")
    ram_per_gpu: bool = figure(
        "RAM is per GPU", yes_or_no, "Its RAM was asked for by the GPU.", False)
    cores_are_fixed: bool = figure(
        "Cores are fixed", yes_or_no,
        "Its cores follow from its tasks or its nodes, so no other number is advised.", False)
    ram_is_fixed: bool = figure(
        "RAM is fixed", yes_or_no,
        "It holds whole nodes, or its RAM is shared out among nodes or parts, so none is cut.",
        False)
    peak_may_be_missed: bool = figure(
        "Peak may be missed", yes_or_no, "It ended before memory can have been read twice.", False)

    instance: InstanceType | None = nested("Instance", "The machine, from `node.json`.")
    gpu_requested: Gpu | None = nested("Requested GPUs", "The request's GPU constraints.")
    metrics: Metrics = nested(
        "Metrics", "`max`, `max_rate` and `total` of every field of every category.", dict)
    cpu_profile: list[CpuLevel] = nested(
        "CPU profile", "Seconds and CPU seconds by the whole cores that they needed.", list)
    memory_options: tuple[MemoryOption, ...] = nested(
        "Memory options", "The options of its command that bind its memory.", tuple)
    limit_option: str | None = nested(
        "Own limit", "The option that sets the program's own limit on memory, if it hit that.")
    error_lines: list[str] = nested(
        "Error lines", "Up to 12 redacted lines of its own output that show why it failed.", list)
    depends_on: list[str] | None = nested(
        "Depends on", "The UUIDs of the containers whose outputs it read.")
    discarded_readings: list[str] = nested(
        "Discarded readings", "Readings that can't be true and are left out, a clause each.", list)
    reused_by: tuple[str, ...] = nested(
        "Reused by", "The `run` of each other run in the report that reused it.", tuple)
    gaps: list[Gap] = nested("Gaps", "The first stretches without samples.", list)
    warnings: list[str] = nested("Warnings", "What was lost or is missing, a line each.", list)
    # fmt: on

    # Use over time. It is no figure: saved reports leave it out, and open with None here.
    traces: Traces | None = field(default=None, compare=False, repr=False)
    # Its inputs are private, so they are dropped once they have linked it to other containers.
    files: StepFiles | None = field(default=None, compare=False, repr=False)
    # The container that took over its work. It is linked anew whenever a report is made or opened.
    retry: "Container | None" = field(default=None, compare=False, repr=False)

    def __repr__(self) -> str:
        return short_repr(self, "name", "attempt", "outcome", "run_seconds", "cost")

    @property
    def is_from_cluster(self) -> bool:
        """Whether a cluster's records name its request, its parent and its run."""
        return self.origin == "request"

    @property
    def is_table_row(self) -> bool:
        """Whether it is one row of a table of a run's tasks, and has no log of its own."""
        return self.origin == "row"

    @property
    def title(self) -> str:
        """Its name, and its id where many jobs may have that name."""
        has_id = self.is_standalone and self.uuid != self.name
        return f"{self.name} {self.uuid}" if has_id else self.name

    def requested_mib(self) -> float | None:
        """The RAM that it asked for, in MiB."""
        return ratio(self.ram_requested_bytes, MIB)

    def vcore_seconds(self) -> float | None:
        """The cores that it asked for, times its run time."""
        return product(self.vcpus_requested, self.run_seconds)

    def mib_seconds(self) -> float | None:
        """The MiB that it asked for, times its run time."""
        return product(self.requested_mib(), self.run_seconds)

    def own_memory_bytes(self) -> int | None:
        """The peak without page cache. Where the peak counts that, the floor stands in."""
        return self.memory_floor_bytes if self.memory_includes_cache else self.memory_peak_bytes

    def tmp_used_bytes(self) -> int | None:
        """The disk's growth, less what the Keep disk cache and other jobs can have added."""
        if self.disk_growth_bytes is None:
            return None
        cached = min(self.keep_cache_disk_bytes or 0, self.keep_fetched_bytes or 0)
        is_elsewhere = cached > 2 * self.disk_growth_bytes  # or it was there before
        used = self.disk_growth_bytes if is_elsewhere else max(self.disk_growth_bytes - cached, 0)
        if not self.disk_write_bytes:  # many hosts don't count a container's writes
            return used
        not_yet_written = self.ram_requested_bytes or self.memory_peak_bytes or 0
        return min(used, self.disk_write_bytes + not_yet_written)

    def met_address_space_limit(self) -> bool:
        """Whether an allocation failed under `ulimit -v`, which no RAM cures."""
        return self.address_space_limit_bytes is not None and self.cause_kind == "allocation"

    def keep_cache_bytes(self) -> int | None:
        """The Keep cache that it asked for, in RAM or on disk."""
        return self.keep_cache_ram_bytes or self.keep_cache_disk_bytes or None

    def has_default_cache(self) -> bool:
        """Whether its Keep cache is the disk cache that follows the RAM request."""
        default = default_keep_cache(self.ram_requested_bytes or 0)
        return not self.keep_cache_ram_bytes and self.keep_cache_bytes() in (default, None)

    def caches_in_ram(self, cluster: Cluster) -> bool:
        """Whether its Keep cache is in RAM, by its own request or by the cluster's default."""
        by_default = cluster.default_keep_cache_ram_bytes > 0 and not self.keep_cache_disk_bytes
        return bool(self.keep_cache_ram_bytes) or by_default

    def last_retry(self) -> "Container | None":
        """The container that made the final attempt at its work, if that is another."""
        retry = self.retry
        while retry and retry.retry:
            retry = retry.retry
        return retry

    def billed_seconds(self) -> float | None:
        """About the time that is charged for: from crunch-run's start, image load included."""
        return None if self.run_seconds is None else self.run_seconds + (self.setup_seconds or 0)

    def located_warnings(self) -> list[str]:
        """Its warnings, each naming the file or the request."""
        place = self.location
        if self.is_from_cluster or not place:
            uuid = self.uuid or self.request_uuid
            place = f"{self.name} ({uuid})" if uuid else self.name
        return [with_place(place, warning) for warning in self.warnings]

    def series_of(self, trace: str, column: str) -> "Floats":
        """One column of a trace, for drawing. The disk's is what this container added to it."""
        assert self.traces
        values = self.traces[trace].columns[column]
        if column != "disk_used_bytes":
            return values
        return (values - (self.disk_peak_bytes or 0) + (self.disk_growth_bytes or 0)).clip(min=0)

    def series(self) -> "pandas.DataFrame":
        """Use over time, a row for each second that has a sample."""
        if self.traces is None:
            raise Error(f"{self.name}: a saved report has no series; read the logs for them")
        from .series import frame_of

        return frame_of(self.traces)
