"""The command's files, streams and limits are its own, and its secrets aren't kept."""

import json
import os
import stat
import subprocess
import sys

import pytest

from tests.support.recording import in_bash, interactive_shell, python, record

TAKING_TURNS = "for n in $(seq 200); do echo out $n; echo err $n >&2; done"
IN_TURN = "".join(f"out {n}\nerr {n}\n" for n in range(1, 201))


def test_input_output_and_status_pass_through_and_the_report_follows(tmp_path):
    data, script = bytes(range(256)) * 1000, r"cat; printf 'a\377b' >&2; exit 7"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = record("--", "sh", "-c", script, input=data, cwd=tmp_path, env=env)
    assert (done.returncode, done.stdout) == (7, data)
    assert done.stderr.startswith(b"a\377b\nFailed: sh -c")
    assert list(tmp_path.iterdir()) == []


def test_the_environment_is_unchanged():
    bare = {"PATH": os.environ["PATH"], "A": "b c"}
    seen = record("-q", "--", "env", env=bare).stdout
    assert seen == subprocess.check_output(["env"], env=bare)


@pytest.mark.parametrize("redirection", ["2>&1 | cat", ">log 2>&1; cat log"])
def test_merged_streams_keep_their_order(tmp_path, redirection):
    script = f"record -q -- sh -c '{TAKING_TURNS}' {redirection}"
    assert in_bash(script, cwd=tmp_path).stdout == IN_TURN


def test_a_terminal_stays_one_with_its_size_and_the_order_of_its_lines(tmp_path):
    script = f"test -t 0 -a -t 1 -a -t 2 && stty size <&2; {TAKING_TURNS}"
    with interactive_shell(tmp_path) as shell:
        shell.run("stty rows 31 cols 97")
        assert shell.run(f"$record -q -- sh -c '{script}'") == f"31 97\n{IN_TURN}"


def test_a_full_screen_program_gets_single_keys_and_restores_the_terminal(tmp_path):
    (tmp_path / "key.py").write_text(
        "import curses\n"
        "def ask(screen):\n"
        "    screen.addstr('press'); return screen.getkey()\n"
        "print('key', curses.wrapper(ask))"
    )
    with interactive_shell(tmp_path) as shell:
        modes = shell.run("stty -g")
        shell.type(f"$record -q -- {sys.executable} key.py\n")
        shell.until("press")
        shell.type("\x1a")
        shell.until("Stopped(?s:.*)<prompt>")
        shell.type("fg\n")
        shell.until("press")
        shell.type("x")
        assert "key x" in shell.until("<prompt>")
        assert shell.run("stty -g") == modes


def test_a_pager_that_the_command_starts_gets_its_keys(tmp_path):
    with interactive_shell(tmp_path) as shell:
        shell.type("$record -q -- sh -c 'seq 1000 | LESS=-Pswaiting less; exit 4'\n")
        shell.until(r"\n20\r(?s:.*)waiting")
        shell.type("q")
        shell.until("<prompt>")
        assert shell.run("echo $?") == "4\n"


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_stay_closed(tmp_path, closing):
    probe = "s=10; for n in 0 1 2; do test -e /proc/$$/fd/$n || s=$((s + (1 << n))); done; exit $s"
    alone = in_bash(f"sh -c '{probe}' {closing}").returncode
    assert in_bash(f"record -- sh -c '{probe}' {closing}").returncode == alone > 10


@pytest.mark.parametrize(
    "setting",
    [
        'ulimit -n 2000; for n in $(seq 3 1100); do eval "exec $n</dev/null"; done',
        "ulimit -v 150000",
        "ulimit -v 70000",
        "ulimit -n 8",
    ],
    ids=["many descriptors", "little address space", "too little for a report", "few descriptors"],
)
def test_limits_change_neither_output_nor_status(setting):
    done = in_bash(f"{setting}; record -- bash -c 'echo out; echo err >&2; exit 3'")
    assert (done.returncode, done.stdout) == (3, "out\n")
    assert "err\n" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "rest",
    [
        "-o in.txt -- cat in.txt",
        "-o ./link -- cat in.txt",
        "-o in.txt -- dd if=in.txt",
        "-o in.txt -- sh -c 'cat <in.txt|wc'",
        "-o new.txt -- sort -onew.txt in.txt",
        "-o in.txt -- cat < in.txt",
        "-o in.txt -- echo ran >> in.txt",
        "-o in.txt -- echo ran 7< in.txt",
        "-o logs/stderr.txt -d logs -- echo ran",
        "-o missing/report.html -- echo ran",
        "-o . -- echo ran",
        "-o report.patch -- echo ran",
    ],
)
def test_an_output_that_would_do_harm_or_fail_is_refused_before_the_command(tmp_path, rest):
    (tmp_path / "in.txt").write_text("data\n")
    (tmp_path / "link").symlink_to("in.txt")
    done = in_bash(f"record {rest}", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    files = {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"in.txt": "data\n", "link": "data\n"}


def test_a_file_that_the_command_wrote_unannounced_is_not_overwritten(tmp_path):
    done = record("-o", "a.txt", "--", "sh", "-c", "name=a; echo data > $name.txt", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "a.txt").read_text()) == (0, "data\n")
    assert b"is left as it is" in done.stderr


def test_an_earlier_report_is_replaced(tmp_path):
    (tmp_path / "report.json").write_text("old")
    record("-o", "report.json", "--", "true", cwd=tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["containers"][0]["exit_code"] == 0


def test_no_secret_is_kept_and_only_the_owner_reads_the_rest(tmp_path):
    secrets = ["opensesame", "hunter2hunter2", "b0bsPassw0rd", "ghp_" + "a1B2" * 9, "s3cr3tvalue"]
    (tmp_path / "noise").write_text(f"using {secrets[3]}\npassword=\x1b[1m{secrets[4]}\x1b[0m")
    blurt = "print(os.environ['MY_KEY'], *sys.argv[2::2], open('noise').read(), file=sys.stderr)"
    command = [*python("import os, sys", blurt), "--password", secrets[1]]
    command += ["-u", f"bob:{secrets[2]}"]
    env = os.environ | {"MY_KEY": secrets[0]}
    done = record("-q", "-d", "logs", "--", *command, env=env, cwd=tmp_path)
    assert all(secret.encode() in done.stderr for secret in secrets)

    kept = "".join(path.read_text() for path in (tmp_path / "logs").iterdir())
    assert "using [redacted]" in kept
    assert [secret for secret in secrets if secret in kept] == []
    for name in ("stderr.txt", "container.json"):
        assert stat.S_IMODE((tmp_path / "logs" / name).stat().st_mode) == 0o600


def test_a_flood_passes_whole_and_its_end_is_kept(tmp_path):
    done = record("-q", "-d", tmp_path, "--", "sh", "-c", "seq 2000000 >&2")
    assert done.stderr.count(b"\n") == 2000000
    assert (tmp_path / "stderr.txt").read_text().endswith("Z 2000000\n")
