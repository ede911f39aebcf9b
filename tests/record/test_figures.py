"""A recording says what was measured, and no more."""

import fcntl
import os
import sys
import tempfile
from pathlib import Path

import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support.recording import (
    BURN,
    holding,
    in_bash,
    on_own_disk,
    python,
    record,
    recorded,
    until_read,
)
from tests.support.runs import ROOT, codes

OFTEN = ("--interval", 0.1)


def advice_in(folder):
    return cs.summarize(folder).steps[0].recommended


def hold(logs):
    """A line of Python that keeps the program as it is for a reading."""
    return f"import os; os.system({until_read(logs)!r})"


@pytest.fixture
def in_memory():
    """A path in /dev/shm. Tests take turns there, since a recorder may count another's new file."""
    turn = os.open("/dev/shm", os.O_RDONLY)
    fcntl.flock(turn, fcntl.LOCK_EX)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder, "data")
    os.close(turn)


@pytest.mark.parametrize(
    "script",
    ['"$@"; "$@"; "$@"', '( ("$@" &); ("$@" &); "$@" ) | cat'],
    ids=["waited for", "orphans"],
)
def test_children_that_came_and_went_between_samples_are_counted(tmp_path, script):
    found = recorded(tmp_path, ["sh", "-c", script, "sh", *python(BURN)], "--interval", 60)
    assert found.cpu_seconds == pytest.approx(0.95, abs=0.15)


def test_a_run_that_waited_for_cores_says_so_and_keeps_them(tmp_path):
    script = 'for n in 1 2 3 4 5 6; do "$@" & done; wait'
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    command = [*one_core, "sh", "-c", script, "sh", *python(BURN)]
    found = recorded(tmp_path, command, "--vcpus", 6, *OFTEN)
    # Each was ready from start to end, and had the core for a sixth of that at most.
    assert 3.5 * found.cpu_seconds < found.cpu_wait_seconds < 6.5 * found.run_seconds
    assert advice_in(tmp_path).vcpus in (6, None)
    assert not [code for code in codes(cs.summarize(tmp_path)) if "cpu" in code or "serial" in code]


def test_sleep_is_no_wait_for_a_core(tmp_path):
    assert recorded(tmp_path, ["sleep", "1.5"]).cpu_wait_seconds < 0.5


def test_cpu_time_that_arrives_only_at_the_end_gives_no_peak(tmp_path):
    as_on_macos = """if True:
        import psutil
        process, real = psutil._psplatform.Process, psutil._psplatform.Process.cpu_times
        process.cpu_times = lambda it: real(it)._replace(children_user=0, children_system=0)
    """
    (tmp_path / "sitecustomize.py").write_text(as_on_macos)
    serial = ["sh", "-c", 'for n in 1 2 3 4 5; do "$@"; done', "sh", *python(BURN)]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    found = recorded(tmp_path / "logs", serial, *OFTEN, env=env)
    assert (found.cpu_peak_cores, found.cpu_profile) == (None, [])
    assert 1.5 < found.cpu_seconds < found.run_seconds * 1.05
    assert advice_in(tmp_path / "logs").vcpus in (1, None)  # on a busy machine, it is starved


def test_a_spike_between_samples_is_the_peak_and_a_brief_run_gets_advice(tmp_path):
    found = recorded(tmp_path, holding(300), "--interval", 60)
    assert found.memory_peak_bytes == pytest.approx(310 * MiB, rel=0.04)
    assert (found.memory_includes_cache, found.network_bytes, found.cost) == (False, None, None)
    assert advice_in(tmp_path).ram_bytes == cs.recommend_ram([found.memory_peak_bytes])


def test_a_spike_is_found_though_a_larger_program_started_the_recorder(tmp_path):
    ballast = b"x" * (200 * MiB)
    late_spike = ["sh", "-c", 'sleep 0.6; "$@"', "sh", *holding(len(ballast) // MiB // 2)]
    found = recorded(tmp_path, late_spike, "--interval", 60)
    assert found.memory_peak_bytes == pytest.approx(110 * MiB, rel=0.06)


def test_shared_pages_count_once_and_private_ones_add_up(tmp_path):
    program = python(
        "import multiprocessing",
        "shared = b'x' * (200 * 2**20)",
        "all_four = multiprocessing.get_context('fork').Barrier(4)",
        "import os; os.fork(), os.fork()",
        "own = b'y' * (50 * 2**20)",
        "all_four.wait()",
        hold(tmp_path),
        "all_four.wait()",
    )
    found = recorded(tmp_path, program, "--interval", 0.2)
    assert found.memory_peak_bytes == pytest.approx(420 * MiB, rel=0.08)


def test_a_child_that_has_yet_to_load_its_program_doesnt_double_the_memory(tmp_path):
    os.mkfifo(tmp_path / "gate")
    program = python(
        "import os, subprocess",
        "held = b'x' * (200 * 2**20)",
        f"subprocess.Popen({until_read('logs') + '; : > gate'!r}, shell=True)",
        "at_the_gate = [(os.POSIX_SPAWN_OPEN, 0, 'gate', os.O_RDONLY, 0)]",
        "os.posix_spawnp('true', ['true'], {}, file_actions=at_the_gate)",
    )
    found = recorded(tmp_path / "logs", program, *OFTEN, cwd=tmp_path)
    assert found.memory_peak_bytes == pytest.approx(210 * MiB, rel=0.1)


@pytest.mark.parametrize(
    "filling",
    [
        "os.system(f'head -c {size} /dev/zero > {sys.argv[1]}')",
        "os.posix_fallocate(os.memfd_create('data'), 0, size)",
        "os.posix_fallocate(file := os.memfd_create('data'), 0, size)\n"
        "(mapped := mmap.mmap(file, size))[::4096]",
    ],
    ids=["in /dev/shm", "a memfd", "a mapped memfd"],
)
def test_a_file_in_memory_counts_once(tmp_path, in_memory, filling):
    program = python("import mmap, os, sys", "size = 200 * 2**20", filling, hold(tmp_path))
    found = recorded(tmp_path, [*program, in_memory], *OFTEN)
    assert found.memory_peak_bytes == pytest.approx(210 * MiB, rel=0.1)


def test_a_mapped_file_is_not_the_programs_own(tmp_path):
    (tmp_path / "index").write_bytes(bytes(200 * MiB))
    program = python(
        "import mmap",
        "own = b'x' * (50 * 2**20)",
        "file = open('index', 'rb')",
        "(mapped := mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))[::4096]",
        hold("logs"),
    )
    found = recorded(tmp_path / "logs", program, *OFTEN, cwd=tmp_path)
    (tmp_path / "index").unlink()
    assert found.memory_peak_bytes == pytest.approx(60 * MiB, rel=0.15)


def test_a_program_that_ends_at_once_has_a_real_peak_or_none(tmp_path):
    peaks = [recorded(tmp_path / str(n), ["sh", "-c", ":"]).memory_peak_bytes for n in range(3)]
    assert [peak for peak in peaks if peak is not None and peak < MiB / 2] == []
    assert MiB / 2 < recorded(tmp_path / "slow", ["sleep", "0.5"]).memory_peak_bytes < 5 * MiB


def test_the_page_cache_is_no_memory_and_a_file_is_temp_space(tmp_path):
    script = f"exec > big; head -c 300M /dev/zero; cksum big; {until_read('logs')}"
    found = recorded(tmp_path / "logs", ["sh", "-c", script], *OFTEN, cwd=tmp_path)
    (tmp_path / "big").unlink()
    assert found.memory_peak_bytes < 30 * MiB
    assert 299 * MiB <= found.disk_growth_bytes < 310 * MiB


def test_what_another_program_writes_meanwhile_is_not_counted(tmp_path, in_memory):
    filling = f"head -c 100M /dev/zero | tee big > {in_memory}"
    other = f"read _; {filling}; {until_read('logs')}; echo > done"
    waiting = "head -c 20M /dev/zero > own; echo; read _ < done"
    script = f"mkfifo done; record -q -d logs --interval 0.1 -- sh -c '{waiting}' | ({other})"
    in_bash(script, cwd=tmp_path)
    (tmp_path / "big").unlink()
    (found,) = cs.summarize(tmp_path / "logs").containers
    assert found.disk_growth_bytes < 21 * MiB
    assert found.memory_peak_bytes < 5 * MiB


@pytest.mark.parametrize(
    "script",
    [
        "rm old; {read}; head -c 20M /dev/zero > new",
        "exec > new; {read}; rm old; head -c 20M /dev/zero",
        "exec > new; rm old new; head -c 20M /dev/zero; {read}",
        "exec >> old; {read}; head -c 20M /dev/zero; for n in 1 2 3 4 5 6; do {churn}; done",
    ],
    ids=["deleted earlier", "deleted meanwhile", "a file without a name", "an old file that grows"],
)
def test_what_the_disk_held_before_neither_hides_temp_space_nor_adds_to_it(tmp_path, script):
    (tmp_path / "old").write_bytes(bytes(30 * MiB))
    churn = "head -c 512K /dev/zero > small; rm small"  # so that the bytes written are no limit
    command = ["sh", "-c", script.format(read=until_read("logs"), churn=churn)]
    found = recorded(tmp_path / "logs", command, *OFTEN, **on_own_disk(tmp_path))
    assert found.tmp_used_bytes() == pytest.approx(20 * MiB, rel=0.05)


def test_a_child_left_running_is_a_warning_and_stops_any_cut(tmp_path):
    command = ["sh", "-c", "sleep 30 >/dev/null 2>&1 &"]
    found = recorded(tmp_path, command, "--vcpus", 4, "--ram", "8G")
    assert found.partial
    assert "left a process running" in found.warnings[0]
    assert not [code for code in codes(cs.summarize(tmp_path)) if "over-requested" in code]


def test_a_process_that_the_caller_left_is_not_the_commands(tmp_path):
    in_bash("record -q -d logs -- true 2> >(sleep 2)", cwd=tmp_path)
    assert not cs.summarize(tmp_path / "logs").partial


@pytest.mark.parametrize(
    "script",
    [
        "ulimit -v 300000; record -d logs -- {program}",
        'record -d logs -- sh -c "ulimit -v 300000; {program}"',
    ],
    ids=["the caller's", "the command's"],
)
def test_a_failure_under_ulimit_names_it(tmp_path, script):
    (tmp_path / "grow.py").write_text(f"{hold('logs')}; bytes(2**30)")
    program = f"{sys.executable} grow.py"
    done = in_bash(script.format(program=program), cwd=tmp_path)
    (found,) = cs.summarize(tmp_path / "logs").containers
    assert (done.returncode, found.cause_kind) == (1, "allocation")
    assert "`ulimit -v` held it to 293 MiB" in found.cause
    assert done.stderr.endswith("Next time, raise `ulimit -v`, or lift it.\n")


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("sh -c 'kill -INT $$'", "cancelled"),
        ("sh -c 'trap \"exit 1\" INT; kill -INT $PPID; while sleep 0.1; do :; done'", "cancelled"),
        ("yes | head -1", "cancelled"),
        (f"{sys.executable} -c 'while True: print(1)' | head -1", "cancelled"),
        ("bash -o pipefail -c 'yes | head -1'", "failed"),
        ("sh -c 'sleep 0.2; exit 1' | true", "failed"),
    ],
)
def test_an_interrupt_or_a_closed_pipe_is_no_failure(tmp_path, line, outcome):
    in_bash(f"env --default-signal=INT record -q -d logs -- {line}", cwd=tmp_path)
    assert cs.summarize(tmp_path / "logs").containers[0].outcome == outcome


def test_a_failure_is_diagnosed_from_stderr(tmp_path):
    found = recorded(tmp_path, python("bytes(2**60)"))
    assert (found.outcome, found.error_lines[-1]) == ("out_of_memory", "MemoryError")


def test_work_outside_the_tree_draws_a_warning_and_no_advice(tmp_path):
    (submitter := tmp_path / "sbatch").write_text("#!/bin/sh\nsleep 0.1\n")
    submitter.chmod(0o755)
    done = record("-d", tmp_path / "logs", "--", submitter, "job.sh")
    assert b"sbatch had the work done elsewhere" in done.stderr
    assert advice_in(tmp_path / "logs") is None


def test_recordings_of_the_first_release_open_whole():
    count, sort = cs.summarize(ROOT / "testdata" / "first-recordings").containers
    assert (count.step, count.outcome, count.cause_kind) == ("count", "failed", "missing_file")
    assert (sort.step, sort.outcome, sort.engine) == ("sort", "succeeded", "command")
    assert (sort.cpu_seconds, sort.run_seconds) == (17.8136, 34.818103)
    assert (sort.memory_peak_bytes, sort.memory_includes_cache) == (8663040, False)
    assert (sort.vcpus_requested, sort.ram_requested_bytes) == (4, 2048 * MiB)
    assert (sort.partial, sort.warnings, sort.cpu_wait_seconds) == (False, [], None)
