"""Whatever happens to a worker or a server, the command ends."""

import os
import signal
import subprocess
import sys
import threading
import time
from subprocess import PIPE

import psutil
import pytest

import crunchstat_summary as cs
from testdata.generator import Attempt, Step, scatter, write_log
from tests.support.cluster.fixtures import no_settings, serve
from tests.support.runs import COMMAND, LEAN, write_steps

__all__ = ["no_settings", "serve"]

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it starts no worker")
STEP = Step(LEAN)
IN_MID_MESSAGE = """
import os, time
from multiprocessing.connection import Connection
from crunchstat_summary.__main__ import start

parent, send = os.getpid(), Connection._send
def send_a_part(self, data):
    if os.getpid() != parent and len(data) > 100:
        send(self, data[:50])
        os.write(2, b"!")
        {fate}
    send(self, data)
Connection._send = send_a_part
start()
"""


@pytest.fixture(scope="module", params=["a long log", "many containers"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    if request.param == "a long log":
        return write_log(folder / "long.txt", Attempt(seconds=40_000))
    return write_steps(folder, *scatter(LEAN, 60))


def started(*command):
    return subprocess.Popen(command, stdout=PIPE, stderr=PIPE, start_new_session=True)


def with_workers_that(fate, source):
    """The command, with workers that send the start of their first result and then meet `fate`."""
    return started(sys.executable, "-c", IN_MID_MESSAGE.format(fate=fate), source)


def interrupted(process):
    """Its status after a Ctrl-C, which leaves no process behind."""
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    try:
        _, err = process.communicate(timeout=20)
    finally:
        process.kill()
    assert b"Traceback" not in err
    assert psutil.wait_procs(family, timeout=5)[1] == []
    return process.returncode


@needs_two_cores
def test_the_share_of_a_worker_that_dies_in_mid_message_is_read_again(source):
    with with_workers_that("os._exit(9)", source) as process:
        out, err = process.communicate(timeout=60)
    assert (process.returncode, b"!" in err) == (0, True)
    assert out.decode() == cs.summarize(source, threads=1).render("text")


@needs_two_cores
def test_ctrl_c_ends_workers_that_are_in_mid_message(source):
    with with_workers_that("time.sleep(600)", source) as process:
        assert process.stderr.read(1) == b"!"
        assert interrupted(process) == 130


def trickle(has_begun):
    while True:
        yield b" "
        has_begun.set()
        time.sleep(0.1)


@pytest.mark.parametrize("kind", ["keep_block", "containers.list"])
def test_ctrl_c_while_a_server_hangs_in_mid_body(serve, kind):
    serve(STEP).impostors[kind] = trickle(has_begun := threading.Event())
    with started(*COMMAND, STEP.uuid) as process:
        assert has_begun.wait(60)
        assert interrupted(process) == 130


def test_an_answer_that_trickles_in_has_a_deadline(serve):
    serve(STEP).impostors["container_requests.get"] = trickle(threading.Event())
    program = (
        "from crunchstat_summary.runners.arvados.cluster import connection, faults\n"
        "connection.ANSWER_SECONDS, faults.PATIENCE_SECONDS = 2, 1\n"
        "from crunchstat_summary.__main__ import start; start()"
    )
    with started(sys.executable, "-c", program, STEP.uuid) as process:
        _, err = process.communicate(timeout=60)
    assert (process.returncode, b"can't be reached (no answer)" in err) == (1, True)
