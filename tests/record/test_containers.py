"""`crunchstat-record -- docker run`, against stand-ins. `tests/guest` has the real engines."""

import json

import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support import engine
from tests.support.recording import record, recorded
from tests.support.runs import prose


@pytest.fixture
def run(tmp_path):
    """Record a command line with the stand-ins, and give the container."""

    def run(command_line, *options, layout="docker"):
        environment = engine.install(tmp_path, layout)
        return recorded(tmp_path / "logs", command_line.split(), *options, env=environment)

    return run


def advice(tmp_path):
    return cs.summarize(tmp_path / "logs").steps[0].recommended


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("layout", engine.LAYOUTS)
def test_the_container_is_measured_and_its_limits_are_the_request(run, layout):
    stages = "anon=100,cpu=1 anon=300,shmem=50,file=900,cpu=3,written=70 anon=20,file=900,cpu=4"
    program = layout.partition("-")[0]
    container = run(f"{program} run --memory 2048m --cpus 1.5 box {stages}", layout=layout)
    assert (container.outcome, container.partial) == ("succeeded", False)
    assert (container.memory_peak_bytes, container.memory_includes_cache) == (350 * MiB, False)
    assert (container.vcpus_requested, container.ram_requested_bytes) == (2, 2048 * MiB)
    assert container.cpu_seconds == 4
    # A user's own groups have no controller for I/O.
    assert container.disk_write_bytes == (None if layout == "podman-rootless" else 70 * MiB)


@pytest.mark.parametrize(
    ("stages", "peak"),
    [
        ("anon=10,file=500 anon=10,file=500,spike=200", 200),
        ("anon=10 anon=10,file=800 anon=10", 10),
        ("anon=100,swap=60", 160),
    ],
)
def test_the_peak_has_spikes_and_swap_but_no_cache(run, stages, peak):
    assert run(f"docker run box {stages}").memory_peak_bytes == peak * MiB


def test_writes_count_before_they_reach_the_disk(run):
    assert run("docker run box file=40,dirty=30,written=10").disk_write_bytes == 40 * MiB


def test_a_set_of_cpus_is_a_limit_and_the_planned_request_fills_in_for_none(run):
    container = run("docker run --cpuset-cpus 0-3,8 box anon=5", "--vcpus", 9, "--ram", "1G")
    assert (container.vcpus_requested, container.ram_requested_bytes) == (5, 1024 * MiB)


@pytest.mark.parametrize("layout", engine.LAYOUTS)
def test_a_kill_that_no_reading_saw_is_known_and_the_advice_cures_it(run, tmp_path, layout):
    container = run("docker run --memory 512m box anon=10 anon=600", layout=layout)
    assert (container.outcome, container.cause_kind) == ("out_of_memory", "memory_kill")
    assert "kernel" in container.cause
    assert container.memory_peak_bytes == 512 * MiB
    assert advice(tmp_path).ram_bytes > 600 * MiB


@pytest.mark.parametrize(("status", "outcome"), [(0, "succeeded"), (1, "out_of_memory")])
def test_a_killed_child_is_known_whatever_the_status(run, tmp_path, status, outcome):
    container = run(f"docker run --memory 512m --exit {status} box anon=10 anon=10,kills=1")
    assert (container.outcome, container.cause_kind) == (outcome, "child_kill")
    assert advice(tmp_path).ram_bytes > 512 * MiB


def test_a_kill_near_the_limit_is_not_for_memory_if_the_kernel_counted_none(run):
    container = run("docker run --memory 512m --exit 137 box anon=500")
    assert (container.outcome, container.cause_kind) == ("failed", "other")
    assert "not for memory" in container.cause


def test_a_machine_that_ran_out_is_told_from_the_limit(run, tmp_path):
    container = run("docker run --memory 8192m box anon=700 machine-runs-out")
    assert (container.outcome, container.memory_peak_bytes) == ("failed", 700 * MiB)
    assert "machine" in container.cause
    assert advice(tmp_path) is None


def test_a_remote_engine_gets_no_figures_and_no_advice(tmp_path):
    environment = engine.install(tmp_path, "remote")
    done = record("-d", tmp_path / "logs", "--", "docker", "run", "box", env=environment)
    assert "cgroup is out of reach" in prose(done.stderr.decode())
    (container,) = cs.summarize(tmp_path / "logs").containers
    assert (container.cpu_seconds, container.memory_peak_bytes) == (None, None)
    assert advice(tmp_path) is None


def test_a_container_that_is_left_running_gets_no_cut(run, tmp_path):
    assert run("docker run --detach --memory 4096m box anon=10").partial
    assert advice(tmp_path) is None


def test_the_users_own_id_file_is_used_and_kept(run, tmp_path):
    (id_file := tmp_path / "id").write_text("0" * 64)
    container = run(f"docker --context local container run --cidfile={id_file} box anon=70")
    assert container.memory_peak_bytes == 70 * MiB
    assert id_file.read_text() != "0" * 64


@pytest.mark.parametrize(
    ("command_line", "added_at"),
    [
        ("docker run box", 1),
        ("podman --log-level debug --syslog container run box", 5),
        ("docker --debug compose run box", None),
        ("docker exec run ls", None),
        ("docker --context run ps", None),
        ("docker run --cidfile id box", None),
        ("sudo docker run box", None),
        ("snap/docker run box", None),
    ],
)
def test_the_only_change_is_an_id_file_and_only_where_it_is_safe(tmp_path, command_line, added_at):
    (tmp_path / "snap").mkdir()
    for name in ("docker", "podman", "sudo", "snap/snap"):
        script(tmp_path / name, 'printf "%s\\n" "$@"')
    (tmp_path / "snap" / "docker").symlink_to("snap")
    (temp := tmp_path / "temp").mkdir()
    program, *arguments = command_line.split()
    command = [tmp_path / program, *arguments]
    done = record("-q", "-d", "logs", "--", *command, cwd=tmp_path, env={"TMPDIR": temp})
    given = done.stdout.decode().split()
    if added_at:
        assert given.pop(added_at).startswith(f"--cidfile={temp}/")
    assert given == json.loads((tmp_path / "logs/container.json").read_text())["command"][1:]
    assert (given, list(temp.iterdir())) == (arguments, [])
