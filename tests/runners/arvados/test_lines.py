"""Every category and prefix of stat lines, and lines that are none."""

from datetime import datetime, timezone

import pytest

from crunchstat_summary.model.metrics import Metric
from testdata.generator import Attempt, GiB, client_lines, interleaved_lines, job_lines, lines
from tests.support.lines import at, counter, read, steady, undated

BUSY = Attempt(seconds=60, disk_read=1000, disk_write=2000, network_rx=300, keep_read=5e6)


@pytest.mark.parametrize(
    ("category", "names"),
    [
        ("blkio:259:0", "write read"),
        ("blkio:0:0", "write read"),
        ("net:eth0", "tx rx"),
        ("net:keep0", "tx rx"),
        ("keepcalls", "put get"),
        ("keepcache", "hit miss"),
        ("fuseops", "write read"),
        ("fuseop:on_event", "count time"),
        ("gpu:0", "in out"),
        ("pressure", "some full"),
    ],
)
def test_counters(category, names):
    metrics = read(counter(category, names, 5, 105, 125)).metrics
    assert metrics[category][names.split()[1]] == Metric(max=125, max_rate=10, total=125)


def test_helper_processes_are_not_the_container():
    container = read([*steady(), at(60, f"procmem {9 * GiB} arv-mount 5 crunch-run 6 keepstore")])
    assert container.metrics["procmem"]["arv-mount"].max == 9 * GiB
    assert container.memory_peak_bytes == GiB


@pytest.mark.parametrize(
    ("fields", "peak", "swap", "includes_cache"),
    [
        (" 1 cache 2 swap 3 pgmajfault 4 rss", 4, 2, False),
        (" 2 swap 3 pgmajfault 4 rss", 4, 2, True),
        (" 4 rss", 4, None, True),
        (" 1 cache 2 swap", None, 2, None),
        ("", None, None, None),
    ],
)
def test_any_memory_field_may_be_absent(fields, peak, swap, includes_cache):
    found = read([at(0, f"mem{fields}"), *steady()[1::2]])
    assert (found.memory_peak_bytes, found.swap_peak_bytes) == (peak, swap)
    assert (found.memory_includes_cache, found.partial) == (includes_cache, False)


def test_what_is_not_logged_is_unknown():
    found = read(steady()[:1])
    assert found.cpu_seconds is found.cpu_mean_cores is found.cpu_peak_cores is None
    assert found.disk_peak_bytes is found.disk_read_bytes is found.network_bytes is None
    assert found.keep_bytes is found.keep_cache_miss_ratio is found.cost is None
    assert read(steady()[:2]).cpu_mean_cores is None


@pytest.mark.parametrize("cpus", ["8", "8.00", "1.50", "0.00"])
def test_the_cpu_count_is_not_the_request(cpus):
    found = read(line.replace("16.00", cpus) for line in steady())
    assert (found.metrics["cpu"]["cpus"].max, found.vcpus_requested) == (float(cpus), None)


@pytest.mark.parametrize(
    "name", ["ens5", "enp0s31f6", "br-0a1b2c", "eth0.100", "eth0:1", "tun+1", "a%b", "<b>", "keep1"]
)
def test_an_interface_has_any_name(name):
    found = read(counter(f"net:{name}", "tx rx", 0, 1000, 1500))
    assert (found.network_bytes, found.network_peak_bytes_per_second) == (1500, 100)
    assert f"net:{name}" in found.metrics


def test_interfaces_add_up_without_keep_and_what_the_host_did_before():
    found = read(
        sorted(
            counter("net:eth0", "tx rx", 10**12, 10**12 + 1000, 10**12 + 1000)
            + counter("net:eth1", "tx rx", 0, 500, 1700)
            + counter("net:keep0", "tx rx", 10**6, 10**7, from_mount=True)
        )
    )
    assert (found.network_bytes, found.network_peak_bytes_per_second) == (2700, 150)
    assert found.keep_bytes == 10**7


def test_an_interface_that_shows_up_later_counts_in_full():
    assert read(sorted(steady() + counter("net:eth0", "tx rx", 7, 9, after=10))).network_bytes == 9


def test_disks_add_up_without_the_mount():
    devices = {"259:0": 100, "259:1": 20, "8:0": 3, "0:0": 4000}
    found = read(
        sorted(
            line
            for device, total in devices.items()
            for line in counter(f"blkio:{device}", "write read", 0, total)
        )
    )
    assert (found.disk_read_bytes, found.keep_read_bytes) == (123, 4000)


def test_keep_ratios():
    totals = [("keepcalls", "put get", 50), ("keepcache", "hit miss", 10)]
    totals += [("blkio:0:0", "write read", 300), ("net:keep0", "tx rx", 1200)]
    found = read(counter(*total, from_mount=True)[0] for total in totals)
    assert (found.keep_cache_miss_ratio, found.keep_cache_utilization_ratio) == (0.2, 0.25)


@pytest.mark.parametrize(("total", "ratio"), [(1000, 0.9), (0, None)])
def test_disk_use_at_its_peak(total, ratio):
    later = f"statfs 0 available 10 used {total} total -- interval 10.0000 seconds -890 used"
    found = read([at(0, f"statfs 0 available 900 used {total} total"), at(10, later)])
    assert (found.disk_peak_bytes, found.disk_peak_ratio, found.partial) == (900, ratio, False)


@pytest.mark.parametrize(
    "prose",
    [
        "notice: reading stats from /sys/fs/cgroup/memory.stat",
        "skip /sys/fs/cgroup/io.stat",
        "read /proc/3/net/dev: open /proc/3/net/dev: no such file or directory",
        "caught signal: interrupt",
        "warning: 3 retries 4 failures",
        "waited 10 seconds 3 times",
        "using 4 cpus",
        "memory 5 low",
        "cpu 3 is offline",
        "mem 5 errors",
        "Error:5 while reading",
        "http://keep0:25107 503 unavailable",
        '  File "/usr/lib/python3/arvados_fuse/__init__.py", line 3, in read',
        "2026-03-02 03:00:05 arvados.arv-mount[12] INFO: 3 things",
        "Größe 3 Stück",
    ],
)
@pytest.mark.parametrize("prefix", ["", "crunchstat: ", at(30, "").rstrip("\n")])
def test_prose_is_no_sample_and_no_loss(prefix, prose):
    found = read([*steady()[:8], f"{prefix}{prose}\n", *steady()[8:]])
    assert found.metrics == read(steady()).metrics
    assert (found.skipped_lines, found.warnings) == (0, [])


@pytest.mark.parametrize("prefix", ["", "crunchstat: ", "arvados-server crunchstat: "])
@pytest.mark.parametrize("name", ["crunchstat.txt", "arv-mount.txt"])
def test_without_times_the_intervals_tell(prefix, name):
    dated, found = read(lines(BUSY, name)), read(undated(lines(BUSY, name), prefix))
    assert found.elapsed_seconds == (60 if name == "crunchstat.txt" else 70)
    assert (found.cpu_mean_cores, found.started_at) == (dated.cpu_mean_cores, None)
    assert found.metrics | {"time": None} == dated.metrics | {"time": None}
    assert not found.partial


def test_a_wrapped_command_s_own_output_is_left_out():
    log = undated(steady(), "arvados-server crunchstat: ")
    log[4:4] = [at(9999, "aligning"), "mem 99999999999 rss\n", "cpu 50\n", "42% done"]
    found = read(log)
    assert (found.cpu_seconds, found.elapsed_seconds, found.memory_peak_bytes) == (60, 60, GiB)
    assert found.warnings == []


def test_all_files_interleaved():
    stdout = f"stdout.txt     {at(9999, f'mem {9 * GiB} rss')}"
    spoof = f"stderr.txt     {at(9999, 'Container exited with status code 3')}"
    found = read([*client_lines(BUSY.but(exit_code=2)), stdout, spoof])
    assert found.metrics == read(interleaved_lines(BUSY)).metrics
    assert (found.exit_code, found.outcome, found.host) == (2, "failed", "compute1")


def test_interleaved_attempts_end_as_the_last_one_did():
    first = BUSY.but(ending="preempted")
    found = read([*client_lines(first), *client_lines(first.retry(exit_code=2))])
    assert (found.tasks, found.exit_code, found.outcome) == (2, 2, "failed")


@pytest.mark.parametrize("seconds", [60, 3600, 86400, 86460, 40 * 86400])
@pytest.mark.parametrize("day", [(2023, 12, 31), (2024, 2, 28), (2038, 1, 18)])
def test_long_runs_over_the_ends_of_months(seconds, day):
    start = datetime(*day, 23, 59, 30, tzinfo=timezone.utc)
    found = read(steady(seconds, step=seconds // 6, start=start))
    assert (found.elapsed_seconds, found.cpu_mean_cores, found.started_at) == (seconds, 1, start)


@pytest.mark.parametrize(
    ("ending", "hour"), [("Z", 8), (".000Z", 8), ("", 8), ("+02:00", 6), (".5-05:00", 13)]
)
def test_other_spellings_of_time(ending, hour):
    found = read(line.replace(".000000000Z", ending) for line in steady())
    assert (found.started_at.hour, found.elapsed_seconds) == (hour, 60)


@pytest.mark.parametrize(("interval", "peak"), [(0, 1), (0.0001, 1), (0.4999, 1), (0.5, 8)])
def test_a_brief_interval_is_no_peak(interval, peak):
    brief = f"cpu 64.0000 user 0.0000 sys 16.00 cpus -- interval {interval:.4f} seconds"
    assert read([*steady(), at(60.5, f"{brief} 4.0000 user 0.0000 sys")]).cpu_peak_cores == peak


def test_a_brief_interval_counts_if_there_is_no_other():
    log = [line.replace("10.0000 seconds", "0.2500 seconds") for line in steady(10)]
    assert read(log).cpu_peak_cores == 40


@pytest.mark.parametrize("strip", [list, undated])
@pytest.mark.parametrize(
    "runs",
    [
        [(100, 0), (50, 400)],
        [(50, 0), (100, 60)],
        [(50, 400), (100, 0)],
        [(20, 0), (20, 30), (20, 60)],
        [(0, 0), (60, 10)],
    ],
)
def test_joined_runs_add_up(runs, strip):
    found = read(strip(line for seconds, after in runs for line in steady(seconds, after=after)))
    assert (found.cpu_seconds, found.tasks) == (sum(run[0] for run in runs), len(runs))
    assert (found.cpu_mean_cores, found.partial) == (1, False)


@pytest.mark.parametrize("again", [(30, 40), (700, 800)])
def test_a_new_mount_counts_from_zero(again):
    log = counter("net:keep0", "tx rx", 100, 500, from_mount=True)
    log += counter("net:keep0", "tx rx", *again, after=90, from_mount=True)
    found = read(log)
    assert (found.keep_bytes, found.partial) == (500 + again[-1], False)


@pytest.mark.parametrize("strip", [list, undated])
def test_a_host_s_counters_run_on_between_runs(strip):
    log = []
    for after, traffic in ((0, 1000), (30, 5000)):
        totals = (traffic, traffic + 100, traffic + 200)
        log += steady(20, after=after) + counter("net:eth0", "tx rx", *totals, after=after)
    assert read(strip(sorted(log))).network_bytes == 400


def test_counters_that_read_as_zero_at_the_end():
    gone = "cpu 0.0000 user 0.0000 sys 0.00 cpus -- interval 10.0000 seconds -90.0000 user 0.0 sys"
    found = read([*steady(90), at(100, gone), *counter("blkio:8:0", "write read", 0, 700, 0)])
    assert (found.cpu_seconds, found.cpu_mean_cores, found.tasks) == (90, 0.9, 1)
    assert found.disk_read_bytes == 700


@pytest.mark.parametrize(("when", "elapsed"), [(-5, 65), (70, 70), (-(10**9), 60), (86400, 60)])
def test_a_message_is_part_of_the_run_unless_it_is_far_from_it(when, elapsed):
    assert read([at(when, "exported by ops"), *steady()]).elapsed_seconds == elapsed


def test_runs_at_the_same_time_are_remarked_on():
    found = read([*lines(BUSY), *lines(BUSY, "hoststat.txt")])
    assert ["hoststat.txt" in warning for warning in found.warnings] == [True]


TASKS = [BUSY.but(seconds=30 + 10 * n, memory=(n + 1) * 2**20, cpu=2) for n in range(40)]


def test_crunch_v1_tasks_are_told_apart():
    found = read(job_lines(*TASKS))
    seconds = sum(task.seconds for task in TASKS)
    assert (found.tasks, found.elapsed_seconds, found.cpu_seconds) == (40, seconds, 2 * seconds)
    assert (found.cpu_mean_cores, found.memory_peak_bytes) == (2, 40 * 2**20)
    assert (found.vcpus_requested, found.ram_requested_bytes) == (2, 4 * GiB)
    assert (found.outcome, found.warnings) == ("succeeded", [])


@pytest.mark.parametrize(("code", "outcome"), [(0, "succeeded"), (1, "failed")])
def test_a_crunch_v1_task_is_tried_again(code, outcome):
    first = BUSY.but(exit_code=1)
    found = read(job_lines([first, first.retry(exit_code=code)], BUSY))
    assert (found.tasks, found.elapsed_seconds, found.cpu_seconds) == (2, 180, 180)
    assert (found.outcome, found.partial) == (outcome, False)


def test_a_crunch_v1_log_that_stops_before_its_tasks_do():
    log = list(job_lines(*TASKS[:3]))
    found = read(log[: len(log) * 3 // 4])
    assert (found.outcome, found.partial) == ("unknown", True)
