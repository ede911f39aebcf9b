"""`crunchstat-record` on real processes, and under a real shell on a terminal."""

import os
import pty
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

import crunchstat_summary as cs

from .runs import ROOT

RECORD = [sys.executable, str(ROOT / "bin" / "crunchstat-record")]
BURN = "import time\nwhile time.process_time() < 0.3: pass"
PATIENCE_SECONDS = 60


def python(*lines):
    return [sys.executable, "-c", "\n".join(lines)]


def holding(mebibytes):
    return python(f"size = {mebibytes} * 2**20", "held = b'x' * size")


def record(*args, **options):
    options = {"capture_output": True, "timeout": PATIENCE_SECONDS} | options
    return subprocess.run([*RECORD, *map(str, args)], **options)


def recorded(folder, command, *args, **options):
    record("-q", "-d", folder, *args, "--", *command, **options)
    (container,) = cs.summarize(folder).containers
    return container


def in_bash(script, **options):
    """Run a script in which `record` is the command."""
    script = script.replace("record ", f"{shlex.join(RECORD)} ")
    return subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )


def until_read(logs):
    """A line of shell that lasts until the recorder has made a whole new reading, however late."""
    count = f"$(grep -c ' cpu ' {shlex.quote(str(logs))}/crunchstat.txt)"
    turns = f"$(seq {20 * PATIENCE_SECONDS})"
    pause = f"[ {count} -ge $goal ] && break; sleep 0.05"
    return f"goal=$(({count} + 2)); for turn in {turns}; do {pause}; done"


def on_own_disk(folder, total_bytes=2**40):
    """Options for a command that runs in `folder`, as if no other test could write to that disk."""
    stand_in = f"""if True:
        import os, psutil, types

        def disk_usage(_):
            files = [entry for entry in os.scandir({str(folder)!r}) if entry.is_file()]
            used = sum(file.stat().st_size for file in files)
            return types.SimpleNamespace(used=used, free={total_bytes} - used, total={total_bytes})

        psutil.disk_usage = disk_usage
    """
    (site := folder / "site").mkdir()
    (site / "sitecustomize.py").write_text(stand_in)
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site), "TMPDIR": str(folder)}}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Shell:
    """An interactive bash, as a person sees it. `$record` is the command."""

    def __init__(self, terminal):
        self.terminal, self._unread = terminal, ""

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def until(self, pattern):
        """What it shows, up to and with the next match."""
        while not (found := re.search(pattern, self._unread)):
            assert select.select([self.terminal], [], [], PATIENCE_SECONDS)[0], self._unread
            self._unread += os.read(self.terminal, 65536).decode(errors="replace")
        shown, self._unread = self._unread[: found.end()], self._unread[found.end() :]
        return shown.replace("\r\n", "\n")

    def run(self, line):
        """What a line shows, after its own echo and before the next prompt."""
        self.type(f"{line}\n")
        return self.until("<prompt>").removesuffix("<prompt>").partition("\n")[2]


@contextmanager
def interactive_shell(folder):
    settings = {"PS1": "<prompt>", "TERM": "vt100", "NO_COLOR": "1", "record": " ".join(RECORD)}
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "bash", "--norc", "--noediting", "+o", "history", "-i"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=os.environ | settings,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    try:
        shell = Shell(ours)
        shell.until("<prompt>")
        yield shell
    finally:
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()
        process.wait()
        os.close(ours)
