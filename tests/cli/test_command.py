import json
import os
import select
import signal
import subprocess
import time

import pytest

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, FAKE_TOKEN, GiB, lines
from tests.support.runs import COMMAND, CONTAINER, LEAN, ROOT, WORKFLOW, run_command, write_steps
from tests.support.terminal import on_terminal, rest_of, started_on_terminal

LOG = CONTAINER / "crunchstat.txt"


def test_a_pipe_gets_the_text_format_and_nothing_else():
    done = run_command(CONTAINER)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == cs.summarize(CONTAINER).render("text")


@pytest.mark.parametrize("args", [[], ["-"], ["--log-file", "-"]])
def test_standard_input(args):
    done = run_command(*args, input=LOG.read_text())
    assert done.stdout == cs.summarize(LOG).render("text")


def test_verbose_says_what_was_read_and_from_where(command, tmp_path):
    saved = tmp_path / "saved.json"
    assert command(CONTAINER, "-o", saved).err == ""
    assert command(WORKFLOW, saved, "-v").err.splitlines() == [
        f"crunchstat-summary: read 12 containers from {WORKFLOW}",
        f"crunchstat-summary: read 1 container from the saved report {saved}",
        "crunchstat-summary: there is no price list, so savings are not in dollars",
    ]
    assert f", {WORKFLOW / 'align_2'}, " in command(WORKFLOW, "-vv").err


def test_no_source_on_a_terminal_prints_usage_instead_of_waiting():
    status, screen = on_terminal()
    assert status == 2
    assert screen.startswith("usage: crunchstat-summary")


def test_the_first_screen_of_help_has_examples_and_the_common_options(command):
    text = command("--help").out
    assert max(map(len, text.splitlines())) <= 80
    first_screen = "\n".join(text.splitlines()[:24])
    for words in ("crunchstat-summary logs/", "SOURCE  ", "--format", "-o FILE", "--ram SIZE"):
        assert words in first_screen


def test_version(command):
    assert command("--version")[:2] == (0, f"crunchstat-summary {cs.__version__}\n")


def test_options_may_stand_between_sources(command):
    out = command(CONTAINER, "--format", "json", WORKFLOW / "sort").out
    assert [container["name"] for container in json.loads(out)["containers"]] == [
        "container",
        "sort",
    ]


@pytest.mark.parametrize("size", ["8G", "8GiB", "8 gb", "8192M", "8589934592", "8.0g", "8Gi"])
def test_sizes_are_binary(command, size):
    (container,) = json.loads(command(LOG, "--ram", size, "--format", "json").out)["containers"]
    assert container["ram_requested_bytes"] == 8 * GiB


def test_a_bare_number_meant_as_mib_draws_a_warning(command):
    assert "ram is only 8 KiB: a bare number is bytes" in command(LOG, "--ram", "8192").err


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--ram", "lots"], "'lots' is not a size"),
        (["--ram", "0"], "can't be zero"),
        (["--ram", "99999999999999999999P"], "ram"),
        (["--vcpus", "1.5"], "not a positive whole number"),
        (["--threads", "-1"], "not a positive whole number"),
        (["--at", "noon"], "'noon' is not a time"),
        (["--format", "pdf"], "invalid choice"),
        (["--job", "a", "--container", "b"], "not allowed with"),
        ([f"--token={FAKE_TOKEN}"], "unrecognized arguments"),
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(command, args, said):
    status, out, err = command(LOG, *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err
    assert FAKE_SECRET not in err


@pytest.mark.parametrize("option", [[], [LOG, "--instance-types"]])
@pytest.mark.parametrize("content", [None, "Dear diary\n"])
def test_an_unreadable_file_is_one_line_and_exit_1(command, tmp_path, option, content):
    path = tmp_path / "notes.txt"
    if content:
        path.write_text(content)
    status, out, err = command(*option, path)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith(f"crunchstat-summary: {path}")


def test_one_unreadable_source_does_not_cost_the_rest(command, tmp_path):
    status, out, err = command(tmp_path / "missing", CONTAINER)
    assert (status, out) == (1, cs.summarize(CONTAINER).render("text"))
    assert "missing" in err


def test_an_empty_log_is_normal(command, tmp_path):
    (tmp_path / "crunchstat.txt").touch()
    status, out, err = command(tmp_path / "crunchstat.txt")
    assert (status, out, err.count("\n")) == (0, "(no report generated)\n", 1)


@pytest.mark.parametrize(("ending", "status"), [("exit", 0), ("lost", 1)])
def test_strict_fails_a_partial_result_and_still_prints_it(command, tmp_path, ending, status):
    write_steps(tmp_path, LEAN.but(ending=ending))
    lenient, strict = command(tmp_path), command(tmp_path, "--strict")
    assert (lenient.status, strict.status, strict.out) == (0, status, lenient.out)


@pytest.mark.parametrize(
    ("name", "format"),
    [("r.JSON", "json"), ("r.md", "markdown"), ("r.html", "html"), ("r.cwl", "cwl"), ("r", "text")],
)
def test_the_extension_picks_the_format(command, tmp_path, name, format):
    assert command(CONTAINER, "-o", tmp_path / name) == (0, "", "")
    assert (tmp_path / name).read_text() == cs.summarize(CONTAINER).render(format)


def test_a_long_read_shows_progress_and_ctrl_c_ends_it_quietly():
    log = "".join(lines(LEAN.but(seconds=86400), "crunchstat.txt")).encode()
    with started_on_terminal(stdin=subprocess.PIPE) as (process, terminal):
        for _ in range(600):
            process.stdin.write(log)
            if select.select([terminal], [], [], 0.05)[0]:
                break
        time.sleep(0.1)  # for the bar's first drawing to end
        process.send_signal(signal.SIGINT)
        screen = rest_of(terminal)
        assert process.wait() == 130
    assert screen.startswith("\rReading")
    assert "\n" not in screen


def test_the_launcher_runs_the_checkout(tmp_path):
    launcher = [COMMAND[0], ROOT / "bin" / "crunchstat-summary", CONTAINER]
    assert subprocess.check_output(launcher, cwd=tmp_path).startswith(b"category\tmetric")


@pytest.mark.parametrize("fault", ["a broken link", "not a regular file"])
def test_a_step_that_cant_be_read_is_no_silent_gap(command, tmp_path, fault):
    write_steps(tmp_path, LEAN, LEAN.but(name="other"))
    if fault == "a broken link":
        (tmp_path / "third").symlink_to("gone")
    else:
        (tmp_path / "other" / "crunchstat.txt").unlink()
        os.mkfifo(tmp_path / "other" / "crunchstat.txt")
    status, out, err = command(tmp_path, "--strict")
    assert (status, "### Summary for step" in out, f"it is {fault}" in err) == (1, True, True)


def test_a_folder_that_cant_be_entered_is_no_silent_gap(tmp_path):
    write_steps(tmp_path, LEAN, LEAN.but(name="other"))
    (tmp_path / "other").chmod(0o444)
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*as_anyone, *COMMAND, tmp_path, "--strict"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "permission denied" in done.stderr) == (1, True)
    assert "# Elapsed time" in done.stdout
