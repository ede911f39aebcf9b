"""No file is lost to `-o`, and no trouble with a stream costs the report."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

import crunchstat_summary as cs
from tests.support.packing import members_of
from tests.support.runs import COMMAND, CONTAINER, PRICES, TRACE, run_command

TEXT = cs.summarize(CONTAINER).render("text")


def shell(script, folder):
    """`cs` in the script is the command."""
    prelude = f'cs() {{ "{sys.executable}" -m crunchstat_summary "$@"; }}; '
    return subprocess.run(
        ["sh", "-c", prelude + script], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture
def inputs(tmp_path):
    shutil.copytree(CONTAINER, tmp_path / "container")
    shutil.copy(CONTAINER / "crunchstat.txt", tmp_path / "s.txt")
    shutil.copy(PRICES, tmp_path / "prices.json")
    (tmp_path / "link.txt").symlink_to("s.txt")
    (tmp_path / "nf").mkdir()
    shutil.copy(TRACE, tmp_path / "nf" / "trace.txt")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        "s.txt -o s.txt",
        "s.txt -o link.txt",
        "container -o container/crunchstat.txt",
        "container -o container/container.json",
        "-o s.txt < s.txt",
        "nf -o nf/trace.txt",
        "container --instance-types prices.json -o prices.json",
        "container --baseline s.txt -o s.txt",
        "s.txt --baseline container -o container/stderr.txt",
    ],
)
def test_a_report_never_replaces_an_input(inputs, arguments):
    before, done = members_of(inputs), shell(f"cs {arguments}", inputs)
    assert (done.returncode, members_of(inputs)) == (2, before)
    assert done.stderr.endswith("the report would overwrite its own source\n")


def test_a_saved_baseline_and_an_earlier_report_can_be_renewed(inputs):
    steps = [
        "-o old.json",
        "--baseline old.json -o old.json",
        "-o container/r.md",
        "-o container/r.md",
    ]
    assert [shell(f"cs container {options}", inputs).returncode for options in steps] == [0] * 4
    assert cs.summarize(inputs / "old.json").comparison


@pytest.mark.parametrize("target", ["/dev/stdout", "/dev/fd/1"])
def test_a_log_that_is_appended_to_is_kept(inputs, target):
    shell(f"echo before > job.log; cs container -o {target} >> job.log", inputs)
    assert (inputs / "job.log").read_text() == "before\n" + TEXT


def test_a_read_only_file_stays_and_a_folder_s_name_makes_no_file(command, tmp_path):
    (report := tmp_path / "report.txt").write_text("old")
    report.chmod(0o444)
    assert command(CONTAINER, "-o", report).err.endswith("it is read-only\n")
    assert command(CONTAINER, "-o", f"{tmp_path}/newdir/").status == 1
    assert members_of(tmp_path) == {"report.txt": b"old"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(command, tmp_path):
    (report := tmp_path / "report.txt").touch()
    os.chown(report, 1234, 5678)
    command(CONTAINER, "-o", report)
    assert (report.read_text(), report.stat().st_uid, report.stat().st_gid) == (TEXT, 1234, 5678)


def test_writing_keeps_a_link_and_the_file_mode(command, tmp_path):
    (target := tmp_path / "target.csv").touch(mode=0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    command(CONTAINER, "-o", link)
    assert link.is_symlink()
    assert (target.read_text()[:5], target.stat().st_mode & 0o777) == ("name,", 0o600)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (report := tmp_path / "report.json").write_text("old")
    done = run_command(CONTAINER, "-o", report, preexec_fn=fill_the_disk)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"{report}: can't write the report" in done.stderr
    assert members_of(tmp_path) == {"report.json": b"old"}


def test_sigterm_in_mid_write_leaves_no_draft(tmp_path):
    program = (
        "import os, sys; from crunchstat_summary.command import main\n"
        "os.fsync = lambda file: os.kill(os.getpid(), 15)\nmain(sys.argv[1:])"
    )
    done = subprocess.run([sys.executable, "-c", program, CONTAINER, "-o", tmp_path / "r.txt"])
    assert (done.returncode, members_of(tmp_path)) == (-signal.SIGTERM, {"r.txt": TEXT.encode()})


@pytest.mark.parametrize("stderr", ["2>/dev/full", "2>&-"])
def test_a_full_or_closed_stderr_doesnt_cost_the_report(inputs, stderr):
    done = shell(f"cs container -v {stderr}", inputs)
    assert (done.returncode, done.stdout) == (0, TEXT)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, CONTAINER], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_deleted_working_folder_is_no_obstacle(inputs):
    done = shell(
        f"mkdir gone; cd gone; rmdir ../gone; cs {inputs}/container && cs relative", inputs
    )
    assert done.stdout == TEXT
    assert done.stderr == "crunchstat-summary: relative: no such file or directory\n"
