"""Real Docker and Podman. `make test-containers` runs these in the guest, and nothing else does."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import crunchstat_summary as cs
from tests.support.runs import ROOT

MiB = 2**20
RECORD = [sys.executable, ROOT / "bin" / "crunchstat-record"]
AS_USER = ["runuser", "-u", "user", "--", "env", "XDG_RUNTIME_DIR=/run/user/1000"]
# Who runs the recorder, and the engine. Docker's containers belong to root whoever starts them.
ENGINES = {
    "docker": (AS_USER, ["docker"]),
    "podman": ([], ["podman"]),
    "podman-cgroupfs": ([], ["podman", "--cgroup-manager", "cgroupfs"]),
    "podman-rootless": (AS_USER, ["podman"]),
}
# It holds 100 MiB until its reader ends, beside 60 MiB of cache.
HOLD = "dd if=/dev/zero of=/dev/stdout bs=100M count=1 | (head -c 1; sleep 2)"
WRITE = "dd if=/dev/zero of=/file bs=1M count=60 conv=fsync"
TOTALS = "grep usage_usec /sys/fs/cgroup/cpu.stat; sleep 1"

pytestmark = pytest.mark.skipif(socket.gethostname() != "guest", reason="not in the guest")


@pytest.fixture(scope="module", autouse=True)
def image():
    """`box` holds BusyBox and nothing else."""
    Path("/tmp/box/bin").mkdir(parents=True)
    shutil.copy("/bin/busybox", "/tmp/box/bin")
    subprocess.run(["chroot", "/tmp/box", "/bin/busybox", "--install", "-s", "/bin"], check=True)
    archive = shutil.make_archive("/tmp/box", "tar", "/tmp/box")
    for name in ("docker", "podman", "podman-rootless"):
        user, engine = ENGINES[name]
        subprocess.run([*user, *engine, "import", archive, "box"], check=True, cwd="/tmp")


@pytest.fixture
def folder():
    """One that the user can write to."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o777)
    return path


def record(name, logs, options, script):
    user, engine = ENGINES[name]
    run = [*engine, "run", "--rm", "--network", "none", *options, "box", "sh", "-c", script]
    command = [*user, *RECORD, "-q", "-d", logs, "--", *run]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd="/tmp")
    report = cs.summarize(logs)
    return done, report.containers[0], report.steps[0].recommended


@pytest.mark.parametrize("name", ENGINES)
def test_a_kill_is_recorded_and_the_advice_cures_it(name, folder):
    limits = ["--memory", "80m", "--cpus", "1"]
    spike = "sleep 1; exec dd if=/dev/zero of=/dev/null bs=100M count=1"
    done, killed, advice = record(name, folder / "killed", limits, spike)
    assert (done.returncode, killed.outcome) == (137, "out_of_memory")
    assert "kernel" in killed.cause
    assert (killed.vcpus_requested, killed.ram_requested_bytes) == (1, 80 * MiB)

    limits = ["--memory", str(advice.ram_bytes)]
    done, cured, _ = record(name, folder / "cured", limits, f"{WRITE}; {HOLD}; {TOTALS}")
    own_cpu_seconds = int(done.stdout.split()[-1]) / 1e6
    print(f"\n{name}: advised {advice.ram_bytes / MiB:.0f} MiB;", end=" ")
    print(f"peak {cured.memory_peak_bytes / MiB:.1f} MiB;", end=" ")
    print(f"CPU {cured.cpu_seconds:.2f} s against {own_cpu_seconds:.2f} s")
    assert (done.returncode, cured.cause_kind, cured.partial) == (0, None, False)
    assert 100 * MiB <= cured.memory_peak_bytes <= 110 * MiB
    assert cured.cpu_seconds == pytest.approx(own_cpu_seconds, rel=0.1)
    if name != "podman-rootless":  # a user's own groups have no controller for I/O
        assert 60 * MiB <= cured.disk_write_bytes <= 70 * MiB


@pytest.mark.parametrize("name", ["docker", "podman-rootless"])
def test_a_killed_child_is_known_though_the_container_succeeds(name, folder):
    done, container, advice = record(name, folder / "logs", ["--memory", "80m"], f"{HOLD}; true")
    assert (done.returncode, container.cause_kind) == (0, "child_kill")
    assert advice.ram_bytes > 100 * MiB


def test_a_detached_container_gets_no_advice(folder):
    _, container, advice = record("docker", folder / "logs", ["-d", "-m", "1g"], "sleep 20")
    assert (container.partial, advice) == (True, None)


@pytest.mark.parametrize("options", [[], ["--podman"]], ids=["docker", "podman"])
def test_cwltool_records_a_kill_in_a_container_and_its_patch_cures_it(options, folder):
    tool = {
        "cwlVersion": "v1.2",
        "class": "CommandLineTool",
        "requirements": {
            "DockerRequirement": {"dockerImageId": "box"},
            "ResourceRequirement": {"ramMin": 80},
        },
        "baseCommand": ["sh", "-c", "sleep 1; exec dd if=/dev/zero of=/dev/null bs=100M count=3"],
        "inputs": {},
        "outputs": {},
    }
    (folder / "tool.cwl").write_text(json.dumps(tool, indent=2) + "\n")
    command = [*AS_USER, sys.executable, ROOT / "bin" / "crunchstat-cwltool", *options]
    command += ["--strict-memory-limit", "--crunchstat-output", "new.patch"]
    command += ["--crunchstat-output", "report.json", "tool.cwl"]
    assert subprocess.run(command, cwd=folder).returncode == 1
    assert cs.summarize(folder / "report.json").containers[0].outcome == "out_of_memory"
    subprocess.run(["busybox", "patch", "-p1", "-i", "new.patch"], cwd=folder, check=True)
    assert subprocess.run(command, cwd=folder).returncode == 0
    assert cs.summarize(folder / "report.json").containers[0].memory_peak_bytes >= 100 * MiB
