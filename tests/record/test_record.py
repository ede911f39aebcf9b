"""`crunchstat-record` on real processes."""

import json
import os
import resource
import signal
import subprocess
import time

import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support.recording import BURN, RECORD, holding, python, record, recorded
from tests.support.runs import codes, prose


def test_a_missing_command_is_one_line_and_leaves_no_logs(tmp_path):
    done = record("-d", tmp_path, "--", "no-such-command")
    assert done.stderr == b"crunchstat-record: no-such-command: command not found\n"
    assert (done.returncode, list(tmp_path.iterdir())) == (127, [])


def test_a_folder_with_logs_is_refused_before_the_command_runs(tmp_path):
    (tmp_path / "crunchstat.txt").write_text("old")
    done = record("-d", tmp_path, "--", "echo", "ran")
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert (tmp_path / "crunchstat.txt").read_text() == "old"


def test_a_fault_in_recording_never_harms_the_command(tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = ["sh", "-c", "sleep 0.5; echo done; exit 3"]
    done = record("-d", tmp_path, "--interval", "0.01", "--", *command, preexec_fn=fill_the_disk)
    assert (done.returncode, done.stdout) == (3, b"done\n")
    assert done.stderr.count(b"the recording stops here") == 1


def test_a_kill_leaves_the_logs_so_far(tmp_path):
    command = [*RECORD, "-d", tmp_path, "--interval", "0.05", "--", "sleep", "60"]
    with subprocess.Popen(command, start_new_session=True) as process:
        log = tmp_path / "crunchstat.txt"
        while not log.exists() or log.read_text().count(" mem ") < 3:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    (container,) = cs.summarize(tmp_path).containers
    assert (container.partial, container.memory_peak_bytes > 0) == (True, True)


@pytest.mark.parametrize(
    "script",
    ['"$@"; "$@"; "$@"', '( ("$@" &); ("$@" &); "$@" ) | cat'],
    ids=["waited for", "orphans"],
)
def test_children_that_came_and_went_between_samples_are_counted(tmp_path, script):
    found = recorded(tmp_path, ["sh", "-c", script, "sh", *python(BURN)], "--interval", 60)
    assert found.cpu_seconds == pytest.approx(0.95, abs=0.15)


def test_a_spike_between_samples_is_the_peak_and_a_brief_run_gets_advice(tmp_path):
    found = recorded(tmp_path, holding(300), "--interval", 60)
    assert found.memory_peak_bytes == pytest.approx(310 * MiB, rel=0.04)
    assert (found.memory_includes_cache, found.network_bytes, found.cost) == (False, None, None)
    advice = cs.summarize(tmp_path).steps[0].recommended
    assert (advice.vcpus, advice.ram_is_known) == (1, True)
    assert advice.ram_bytes == cs.recommend_ram([found.memory_peak_bytes])


def test_a_spike_is_found_though_a_larger_program_started_the_recorder(tmp_path):
    ballast = b"x" * (200 * MiB)
    late_spike = ["sh", "-c", 'sleep 0.6; "$@"', "sh", *holding(len(ballast) // MiB // 2)]
    found = recorded(tmp_path, late_spike, "--interval", 60)
    assert found.memory_peak_bytes == pytest.approx(110 * MiB, rel=0.06)


def test_shared_pages_count_once_and_private_ones_add_up(tmp_path):
    program = python(
        "import os, time",
        "shared = b'x' * (200 * 2**20)",
        "os.fork(), os.fork()",
        "own = b'y' * (50 * 2**20)",
        "time.sleep(2)",
    )
    found = recorded(tmp_path, program, "--interval", 0.2)
    assert found.memory_peak_bytes == pytest.approx(415 * MiB, rel=0.08)


def test_the_page_cache_is_no_memory_and_a_file_is_temp_space(tmp_path):
    script = f"head -c 300M /dev/zero > {tmp_path}/big; cat {tmp_path}/big > /dev/null; sleep 0.3"
    found = recorded(tmp_path / "logs", ["sh", "-c", script], "--interval", 0.1)
    (tmp_path / "big").unlink()
    assert found.memory_peak_bytes < 30 * MiB
    assert found.disk_growth_bytes >= 200 * MiB  # other tests share the disk


def test_a_failure_is_diagnosed_from_stderr_and_no_secret_is_kept(tmp_path):
    blurt = "print(os.environ['MY_KEY'], sys.argv[2], file=sys.stderr)"
    command = [*python("import os, sys", blurt, "bytes(2**60)"), "--password", "hunter2hunter2"]
    options = ["-d", tmp_path / "logs", "-o", tmp_path / "report.json"]
    record(*options, "--", *command, env=os.environ | {"MY_KEY": "opensesame"})
    (container,) = json.loads((tmp_path / "report.json").read_text())["containers"]
    assert (container["outcome"], container["error_lines"][-1]) == ("out_of_memory", "MemoryError")
    kept = "".join(path.read_text() for path in tmp_path.rglob("*.*"))
    assert not [secret for secret in ("opensesame", "hunter2") if secret in kept]


def test_work_outside_the_tree_draws_a_warning_and_no_advice(tmp_path):
    (docker := tmp_path / "docker").write_text("#!/bin/sh\nsleep 0.1\n")
    docker.chmod(0o755)
    done = record("-d", tmp_path / "logs", "--", docker, "run", "image")
    assert "run crunchstat-record inside the container" in prose(done.stderr.decode())
    assert cs.summarize(tmp_path / "logs").steps[0].recommended is None


def test_recordings_read_as_a_workflow_and_compare_and_gate(command, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for run, mebibytes in ((old, 50), (new, 200)):
        recorded(run / "load", holding(mebibytes), "--ram", "8G")
        recorded(run / "count", python(BURN), "--vcpus", 8)
    assert {"cpu-over-requested", "ram-over-requested"} <= set(codes(cs.summarize(new)))
    gate = ("--baseline", old, "--fail-on", "load:memory_peak_bytes>+50%", "--brief")
    assert (command(new, *gate).status, command(old, *gate).status) == (3, 0)
