"""Logs as people save, paste, cut and join them."""

import codecs
import re

import pytest

import crunchstat_summary as cs
from testdata.generator import Attempt, GiB, client_lines, interleaved_lines, job_lines
from tests.support.lines import at, counter, figures, read, steady, undated

RUN = Attempt(
    seconds=60, setup=0, network_rx=300, keep_read=5e6, major_faults=2, fuse_ops=("read",)
)
LOGS = {
    "dated": "".join(interleaved_lines(RUN)),
    "undated": "".join(undated(interleaved_lines(RUN))),
    "client": "".join(client_lines(RUN)),
    "v1": "".join(job_lines(RUN, RUN)),
}
SKIPPED = "================ ✀ ========= Some log(s) were skipped ========= ✀ ================\n"


def each_line(before, after=""):
    return lambda text: "".join(f"{before}{line}{after}\n" for line in text.splitlines()).encode()


SAVED = {
    "crlf": each_line("", "\r"),
    "crlf twice": each_line("", "\r\r"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines": each_line("\n", "\n "),
    "title": lambda text: f"Log of run 12, März\n=====\n\n{text}-- 3 lines\n".encode("latin-1"),
    "fenced": lambda text: f"$ cat crunchstat.txt\n```\n{text}```".encode(),
    "indented": each_line("    "),
    "indented but for the first": lambda text: each_line("\t")(text).lstrip(),
    "quoted": each_line("> ", "  "),
    "coloured": each_line("\x1b[32m", "\x1b[0m"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "stray lines": lambda text: text.encode().replace(b"\n", b"\n\xff\xfe\0\x01\n"),
    "stray bytes": lambda text: text.encode().replace(b"\n", b"\xff\n\0"),
    "padded": lambda text: text.encode() + bytes(5000),
    "dos end": lambda text: text.encode() + b"\x1a",
    "a long line": lambda text: text.replace("\n", f"\n{'x1' * 2**20}\n", 1).encode(),
}


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved_it_reads_like_a_clean_one(log, saved, caplog):
    assert figures(SAVED[saved](LOGS[log])) == figures(LOGS[log].encode())
    assert caplog.messages == []


@pytest.mark.parametrize("log", ["dated", "undated"])
@pytest.mark.parametrize("category", ["mem", "cpu", "net:eth0", "statfs", "keepcalls"])
@pytest.mark.parametrize("round", [1, 4])
def test_a_last_line_cut_anywhere_is_left_out(log, category, round):
    all_lines = LOGS[log].splitlines(keepends=True)
    last = [n for n, line in enumerate(all_lines) if f"{category} " in line][round]
    head, line = "".join(all_lines[:last]), all_lines[last]
    expected = read(head).metrics
    for end in range(1, len(line) - 1, 3):
        found = read(head + line[:end])
        assert (found.metrics, found.partial, found.skipped_lines) == (expected, True, 1), end


def test_utf_16_cut_in_the_middle_of_a_character():
    text = "".join(steady()) + at(70, "mem 4096 cache 0 swap 0 pgmajfault")
    assert read(text.encode("utf-16")[:-1]).partial


@pytest.mark.parametrize("cores", [0, 1])
@pytest.mark.parametrize("strip", [list, undated])
def test_a_line_that_lost_its_interval_is_no_restart(cores, strip):
    log = [re.sub(r"0\.0000 sys 16", "5.0000 sys 16", line) for line in steady(cores=cores)]
    log[7] = log[7].partition(" -- ")[0] + "\n"
    found = read(strip(log))
    assert (found.cpu_seconds, found.tasks, found.skipped_lines) == (60 * cores + 5, 1, 1)


@pytest.mark.parametrize(
    ("log", "first"),
    [
        ("dated", "cpu "),
        ("dated", "net:keep0 "),
        ("undated", "net:eth0 "),
        ("undated", "fuseop:read "),
        ("client", "hoststat.txt .* mem "),
    ],
)
def test_a_first_line_cut_anywhere_adds_nothing(log, first):
    all_lines = LOGS[log].splitlines(keepends=True)
    start = [n for n, line in enumerate(all_lines) if re.search(first, line)][2]
    line, rest = all_lines[start], "".join(all_lines[start + 1 :])
    expected = read(rest).metrics
    for begin in range(1, len(line)):
        found = read(line[begin:] + rest)
        assert (found.metrics, found.partial) == (expected, True), line[begin:]


@pytest.mark.parametrize("strip", [list, undated])
def test_a_tail(strip):
    found = read(strip(steady(100, cores=2)[10:]))
    assert (found.cpu_seconds, found.cpu_mean_cores, found.partial) == (200, 2, True)
    assert found.warnings == ["the start of the log is missing"]


def test_a_head_with_the_lifecycle_is_known_to_be_one():
    found = read(LOGS["client"].splitlines(keepends=True)[:60])
    assert (found.outcome, found.partial) == ("unknown", True)


@pytest.mark.parametrize("strip", [list, undated])
@pytest.mark.parametrize("mark", ["", SKIPPED, "[...]\n"])
def test_a_gap(strip, mark):
    log = strip(steady(200, cores=2))
    found = read([*log[:10], mark, *log[30:]])
    assert (found.cpu_seconds, found.cpu_mean_cores, found.cpu_peak_cores) == (400, 2, 2)
    assert (found.tasks, found.skipped_lines, found.warnings) == (1, 0, ["log has a gap"])


@pytest.mark.parametrize(
    "mark",
    [SKIPPED, at(0, "Exceeded rate 65536 bytes per 60 seconds"), at(0, "Skipped 9 bytes of log")],
)
def test_a_log_that_says_it_has_a_gap(mark):
    assert read([*steady(), mark]).partial


def test_a_gap_in_the_mount_s_log():
    log = counter("net:keep0", "tx rx", 1, 2, 3, 4, 5, 6, from_mount=True)
    found = read(log[:2] + log[4:])
    assert (found.keep_bytes, found.partial) == (6, True)


@pytest.mark.parametrize("log", ["dated", "undated", "client", "v1"])
def test_joined_without_a_line_end(log):
    assert figures((LOGS[log].rstrip() + LOGS[log]).encode()) == figures(LOGS[log].encode() * 2)


def test_a_cut_run_joined_to_another():
    found = read(["".join(steady(100))[:-30], *steady(50, after=400)])
    assert (found.cpu_seconds, found.tasks, found.partial) == (140, 2, True)


def test_a_second_run_that_lost_its_start():
    found = read(steady(100) + steady(50, after=400)[4:])
    assert (found.cpu_seconds, found.tasks, found.partial) == (150, 2, True)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda log: log[:30] + log[15:],
        lambda log: log[:5] + log[25:] + log[5:25],
        lambda log: log[::-1],
        lambda log: log[:10] + steady(200, after=-3600)[10:],
    ],
    ids=["overlapping pastes", "swapped pastes", "newest first", "clock set back"],
)
def test_lines_out_of_order_make_the_result_partial(arrange):
    found = read(arrange(steady(200)))
    assert (found.cpu_seconds, found.cpu_peak_cores, found.memory_peak_bytes) == (200, 1, GiB)
    assert found.partial
    assert "out of order" in found.warnings[0]


@pytest.mark.parametrize(
    "damaged",
    [
        at(30, "mem 4096 cache 0 swap 0 pgmajfault 99999999999"),
        at(30, "mem 4096 cache 0 swap 0 pgmajfault 99999999999 rs"),
        at(30, "mem 4096 cache 0 swap 0 pgmajfault 99999\x0099999 rss"),
        at(30, "mem 4096 cache 0 swap 0 pgmajfault -5 rss"),
        at(30, "mem 4096 cache 0 swap 0 pgmajfault 1e99 rss"),
        at(30, f"mem 4096 cache 0 swap 0 pgmajfault {'9' * 400} rss"),
        at(30, "cpu NaN user 0.0000 sys 16.00 cpus"),
        at(30, "cpu 900.0000 user"),
        at(30, "cpu 900.0000 user 0.0000 sys 16.00 cpus -- interval 10.0000 seconds 870.0 user"),
        "2026-13-02T08:00:00.000000000Z mem 4096 cache 0 swap 0 pgmajfault 99999999999 rss\n",
        "2026-02-31T08:00:00.000000000Z mem 4096 cache 0 swap 0 pgmajfault 99999999999 rss\n",
    ],
)
def test_damaged_lines_are_counted_and_warned_of_once(damaged, caplog):
    found = read([*steady()[:8], *[damaged] * 50, *steady()[8:]])
    assert (found.skipped_lines, caplog.messages) == (50, ["log has 50 damaged lines"])
    assert (found.metrics, found.partial) == (read(steady()).metrics, True)
    assert found.memory_peak_bytes == GiB


@pytest.mark.parametrize("content", [b"", b"\n\r\n ", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_log_is_normal(content):
    found = read(content)
    assert (found.metrics, found.partial, len(found.warnings)) == ({}, False, 1)


@pytest.mark.parametrize(
    "content",
    [b"Dear all,\nsee below.\n", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), b"a,b\n1,2", bytes(99)],
)
def test_what_is_no_log_is_refused(content):
    with pytest.raises(cs.SourceError, match="log is not a crunchstat log"):
        read(content)
