"""Signals and job control are the command's own."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from subprocess import PIPE

import psutil
import pytest

from tests.support.recording import RECORD, interactive_shell, python, record, wait_until

# It counts the signals that it gets: a pipe keeps apart even those that come together.
COUNTER = """
import os, signal, sys, time
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
signal.signal(int(sys.argv[1]), lambda *_: None)
print("ready", os.getppid(), "!", flush=True)
first = os.read(reader, 1)
time.sleep(0.7)
os.write(writer, b".")
print("got", len(os.read(reader, 99)), "!", flush=True)
"""


@contextmanager
def started(*command):
    def heed_interrupts():
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "preexec_fn": heed_interrupts}
    arguments = [*RECORD, "-q", "--", *map(str, command)]
    with subprocess.Popen(arguments, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def shell(tmp_path):
    with interactive_shell(tmp_path) as shell:
        yield shell


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the recorder", "to the group"])
@pytest.mark.parametrize("name", ["TERM", "INT", "QUIT", "USR1", "ALRM", "XCPU"])
def test_a_signal_reaches_the_command_once(name, send):
    number = signal.Signals[f"SIG{name}"]
    with started(*python(COUNTER), number.value) as process:
        process.stdout.readline()
        send(process.pid, number)
        assert (process.stdout.readline(), process.wait()) == (b"got 1 !\n", 0)


def test_a_signal_to_the_group_follows_a_command_that_left_it():
    with started(*python("import os; os.setpgid(0, 0)", COUNTER), signal.SIGTERM.value) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGTERM)
        assert process.stdout.readline() == b"got 1 !\n"


@pytest.mark.parametrize("name", ["SEGV", "KILL", "TERM", "PIPE"])
def test_it_dies_by_the_signal_that_ended_the_command(name, tmp_path):
    done = record("-q", "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$", cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (-signal.Signals[f"SIG{name}"], [])


def test_an_exit_code_over_128_stays_an_exit_code():
    assert record("-q", "--", "sh", "-c", "exit 139").returncode == 139


def test_ctrl_c_stops_a_loop(shell, tmp_path):
    loop = 'for n in 1 2; do $record -- sh -c "echo round $n; exec sleep 50"; done'
    (tmp_path / "loop.sh").write_text(loop)
    shell.type("bash loop.sh\n")
    shell.until("round 1")
    shell.type("\x03")
    assert "round 2" not in shell.until("<prompt>|round 2")


@pytest.mark.parametrize("way", ["keyboard", "kill"])
def test_an_interrupt_on_a_terminal_arrives_once(shell, tmp_path, way):
    (tmp_path / "count.py").write_text(COUNTER)
    shell.type(f"$record -q -- {sys.executable} count.py {signal.SIGINT.value}\n")
    recorder = int(shell.until(r"ready \d+ !").split()[-2])
    if way == "kill":
        os.kill(recorder, signal.SIGINT)
    else:
        shell.type("\x03")
    assert shell.until(r"got \d+ !").endswith("got 1 !")


def test_ctrl_z_arrives_once_and_stops_nothing_that_handles_it(shell, tmp_path):
    (tmp_path / "count.py").write_text(COUNTER)
    shell.type(f"$record -q -- {sys.executable} count.py {signal.SIGTSTP.value}\n")
    shell.until(r"ready \d+ !")
    shell.type("\x1a")
    assert shell.until("<prompt>").endswith("got 1 !\n<prompt>")


def test_a_command_that_stops_itself_gives_the_prompt_back(shell):
    assert "Stopped" in shell.run("$record -q -- sh -c 'kill -STOP $$; exit 5'")
    assert shell.run("fg >/dev/null; echo $?") == "5\n"


def test_ctrl_z_and_fg_work(shell):
    shell.type("$record -q -- sh -c 'echo $((1 + 1))!; read line; exit $line'\n")
    shell.until("2!")
    shell.type("\x1a")
    assert "Stopped" in shell.until("<prompt>")
    assert shell.run("fg >/dev/null; echo status $?\n6").endswith("status 6\n")


def test_the_recorder_goes_on_when_only_the_command_is_continued():
    with started("sh", "-c", "echo $$; kill -STOP $$; exit 5") as process:
        command = int(process.stdout.readline())
        wait_until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
        os.kill(command, signal.SIGCONT)
        assert process.wait(30) == 5


def test_an_interactive_shell_keeps_job_control(shell):
    assert "job control" not in shell.run("$record -q -- env A=b bash --norc --noediting")
    assert "Stopped" in shell.run("sh -c 'kill -STOP $$'")
    shell.run("fg")
    assert shell.run("echo $A") == "b\n"
    shell.run("exit 4")
    assert shell.run("echo $?$A") == "4\n"


def test_the_command_outlives_a_killed_recorder():
    script = "echo ready; read go; seq 100000 >&2; echo done"
    with started("sh", "-c", script) as process:
        process.stdout.readline()
        process.kill()
        process.wait()
        output, errors = process.communicate(b"go\n", timeout=30)
    assert (output, errors.count(b"\n")) == (b"done\n", 100000)
