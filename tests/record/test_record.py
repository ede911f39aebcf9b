"""`crunchstat-record` on real processes."""

import os
import resource
import signal
import subprocess
import time

import crunchstat_summary as cs
from tests.support.recording import BURN, RECORD, holding, python, record, recorded
from tests.support.runs import codes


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


def test_recordings_read_as_a_workflow_and_compare_and_gate(command, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for run, mebibytes in ((old, 50), (new, 200)):
        recorded(run / "load", holding(mebibytes), "--ram", "8G")
        recorded(run / "count", python(BURN), "--vcpus", 8)
    assert "ram-over-requested" in codes(cs.summarize(new))
    gate = ("--baseline", old, "--fail-on", "load:memory_peak_bytes>+50%", "--brief")
    assert (command(new, *gate).status, command(old, *gate).status) == (3, 0)
