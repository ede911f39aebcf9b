import json
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from subprocess import PIPE

import psutil
import pytest

import crunchstat_summary as cs
from crunchstat_summary.cli import scheduler
from tests.support.histories import save, write_run
from tests.support.runs import COMMAND, WORKFLOW, run_command

LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DIE_IN_SECOND_TASK = """
import os
from distributed import WorkerPlugin

class Doom(WorkerPlugin):
    started = 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing"
        if self.started == 2:
            os._exit(9)

async def dask_setup(worker):
    await worker.plugin_add(Doom())
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Enough containers to be worth processes, a saved report, and a log that can't be read."""
    folder = tmp_path_factory.mktemp("runs")
    run = write_run(folder / "run", align=40, sort=2)
    (run / "align_7" / "crunchstat.txt").write_bytes(b"\x1f\x8b damaged")
    return [run, save(folder / "saved.json", WORKFLOW)]


@pytest.fixture(scope="module")
def expected(sources):
    return cs.summarize(*sources, threads=1).render("json")


def test_the_commands_own_processes_give_the_same_report(sources, expected):
    assert run_command(*sources, "--format", "json").stdout == expected


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, only the command starts processes")
def test_many_containers_are_read_in_processes_unless_threads_is_1(sources):
    if len(os.sched_getaffinity(0)) == 1:
        pytest.skip("there is only one core")
    program = (
        "import os, sys, crunchstat_summary as cs\n"
        "cs.summarize(sys.argv[1], threads=int(sys.argv[2]) or None)\n"
        "print(os.times().children_user > 0)"
    )
    outputs = [
        subprocess.run([sys.executable, "-c", program, sources[0], threads], capture_output=True)
        for threads in "01"
    ]
    assert [output.stdout for output in outputs] == [b"True\n", b"False\n"]


@pytest.mark.parametrize(
    "make",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, multiprocessing.get_context("spawn"))],
    ids=["threads", "spawn"],
)
def test_any_executor_gives_the_same_report_and_stays_usable(make, sources, expected, caplog):
    with make(2) as executor:
        report = cs.summarize(*sources, executor=executor)
        assert executor.submit(abs, -1).result() == 1
    assert report.render("json") == expected
    assert len(report.containers[0].series()) > 1
    assert "worker" not in caplog.text


def test_the_executor_gets_the_work_in_several_batches(sources):
    class Counting(ThreadPoolExecutor):
        batches = 0

        def submit(self, *args):
            self.batches += 1
            return super().submit(*args)

    with Counting(2) as executor:
        cs.summarize(*sources, executor=executor)
    assert 2 < executor.batches < 40


@pytest.mark.parametrize(
    ("start", "trouble"),
    [
        ("import os; os._exit(1)", "a worker failed (BrokenProcessPool)"),
        ("from crunchstat_summary import version; version.__version__ = '0'", "run release"),
    ],
)
def test_what_a_worker_cant_do_is_done_here_with_one_warning(
    start, trouble, sources, expected, caplog
):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exec, (start,)) as executor:
        assert cs.summarize(*sources, executor=executor).render("json") == expected
    assert caplog.text.count(trouble) == 1


def test_workers_that_dont_see_the_files_lose_nothing(tmp_path, caplog):
    run, hidden = write_run(tmp_path / "run"), tmp_path / "hidden"

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *args):
            run.rename(hidden)
            future = super().submit(*args)
            future.result()
            hidden.rename(run)
            return future

    with Elsewhere(1) as executor:
        assert cs.summarize(run, executor=executor).to_dict() == cs.summarize(run).to_dict()
    assert caplog.text.count("a worker can't read the same files") == 1


def test_progress_ends_at_the_total(sources):
    calls = []
    with ThreadPoolExecutor(2) as executor:
        cs.summarize(*sources, executor=executor, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[0][0] < calls[-1][0] == calls[-1][1]


class DaskCluster(ExitStack):
    """A scheduler, and workers, each a process of its own."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._file, self.processes = folder, folder / "scheduler.json", []

    def start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK_ONLY, *options]
        process = subprocess.Popen(
            [*command, "--scheduler-file", self._file],
            cwd=self._folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)},
            stderr=subprocess.DEVNULL,
        )
        self.enter_context(process)
        self.callback(process.kill)
        self.processes.append(process)
        return process

    def start_worker(self, *options):
        return self.start("worker", "--no-nanny", "--nthreads", "1", *options)

    def address_with(self, workers):
        from distributed import Client

        with Client(scheduler_file=self._file, timeout=60, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=60)
        sockets = [
            s for process in self.processes for s in psutil.Process(process.pid).net_connections()
        ]
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
        return json.loads(self._file.read_text())["address"]


@pytest.fixture
def dask(tmp_path):
    pytest.importorskip("distributed")
    with DaskCluster(tmp_path) as cluster:
        cluster.start("scheduler", "--port", "0")
        yield cluster


def test_dask_gives_the_same_report_also_when_a_worker_is_lost(dask, sources, expected, command):
    local = command(*sources, "--format", "json")
    assert local.out == expected
    dask.start_worker()
    second = dask.start_worker()
    assert command(*sources, "--format", "json", "--scheduler", dask.address_with(2)) == local

    second.kill()
    second.wait()
    dask.processes.remove(second)
    doomed = dask.start_worker("--preload", DIE_IN_SECOND_TASK)
    assert command(*sources, "--format", "json", "--scheduler", dask.address_with(2)) == local
    assert doomed.wait(10) == 9


def test_a_worker_that_starts_only_once_there_are_tasks_is_waited_for(dask, command):
    address, local = dask.address_with(0), command(WORKFLOW)

    def adapt():
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            while not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
                time.sleep(0.05)
        dask.start_worker()

    threading.Thread(target=adapt, daemon=True).start()
    status, out, err = command(WORKFLOW, "--scheduler", address)
    assert (status, out) == (0, local.out)
    assert "read here" not in err


def test_without_any_worker_it_says_so_and_then_reads_the_logs_itself(dask, command, monkeypatch):
    monkeypatch.setattr(scheduler, "_SILENT_SECONDS", 0.3)
    monkeypatch.setattr(scheduler, "MOST_SECONDS_WITHOUT_WORKERS", 2)
    status, out, err = command(WORKFLOW, "--scheduler", dask.address_with(0))
    assert (status, out) == (0, command(WORKFLOW).out)
    assert err.replace("crunchstat-summary: the Dask cluster has ", "").splitlines() == [
        "no workers yet: waiting for one",
        "had no workers for 2s, so its logs are read here",
    ]


def test_a_lost_scheduler_gets_one_line(dask, command):
    address = dask.address_with(0)
    process = subprocess.Popen(
        [*COMMAND, WORKFLOW, "--scheduler", address], stdout=PIPE, stderr=PIPE, text=True
    )
    with process:
        assert "no workers yet" in process.stderr.readline()
        dask.processes[0].kill()
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, command(WORKFLOW).out)
    assert err.endswith("has lost its scheduler, so its logs are read here\n"), err
    assert err.count("\n") == 1


@pytest.mark.parametrize("behaviour", ["closed", "silent", "web server"])
def test_an_address_without_a_scheduler_gets_one_line(behaviour, command, monkeypatch, caplog):
    pytest.importorskip("distributed")
    monkeypatch.setattr(scheduler, "_CONNECT_SECONDS", 0.3)

    def answer():
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            time.sleep(0.1)

    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if behaviour != "closed":
            server.listen()
        if behaviour == "web server":
            threading.Thread(target=answer, daemon=True).start()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        result = command(WORKFLOW, "--scheduler", address)
    assert result == (1, "", f"crunchstat-summary: {address}: no Dask scheduler answers there\n")
    assert not caplog.text


def test_a_missing_extra_gets_one_line(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, out, err = command(WORKFLOW, "--scheduler", "unused")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "[dask]" in err


def test_an_empty_address_is_wrong_usage(command):
    assert command(WORKFLOW, "--scheduler", " ").status == 2
