"""Input of absurd size or depth is refused, and little of it is read."""

import bz2
import gzip
import io
import itertools
import os
import resource
import string
from functools import partial

import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support.lines import at, read, steady
from tests.support.packing import tar_of, written, zip_of
from tests.support.runs import run_command

LOG = "".join(steady()).encode()


class Endless(io.RawIOBase):
    def __init__(self, piece):
        self.piece, self.given = piece, 0

    def read(self, size):
        self.given += len(self.piece)
        assert self.given < 100 * MiB
        return self.piece


@pytest.mark.parametrize("piece", [bytes(MiB), (b"y" * 200 + b"\n") * 5000], ids=["zeros", "text"])
def test_an_endless_stream_that_is_no_log(piece):
    with pytest.raises(cs.SourceError, match="not a crunchstat log"):
        cs.summarize(Endless(piece))


def test_a_compression_bomb_behind_a_log():
    found = read(gzip.compress(bz2.compress(LOG) + bz2.compress(bytes(8 * MiB)) * 10_000))
    assert (found.cpu_seconds, found.partial) == (60, True)
    assert "800 times its size" in found.warnings[0]


def test_a_bomb_in_many_small_parts():
    part = gzip.compress(bytes(16 * MiB))
    packed = gzip.compress(tar_of({f"{n}/crunchstat.txt": part for n in range(30)}))
    with pytest.raises(cs.SourceError, match="times its size"):
        cs.summarize(io.BytesIO(tar_of({f"{n}.tgz": packed for n in range(1000)}, "xz")))


def test_layers_of_compression():
    thrice = gzip.compress(gzip.compress(gzip.compress(LOG)))
    assert read(thrice).cpu_seconds == 60
    with pytest.raises(cs.SourceError, match="more than 3 times"):
        read(gzip.compress(thrice))


def test_archives_in_archives():
    packed = zip_of({"crunchstat.txt": LOG})
    for _ in range(3):
        packed = zip_of({"inner.zip": packed})
    assert read(packed).cpu_seconds == 60
    with pytest.raises(cs.SourceError, match="nested more than 4 deep"):
        read(zip_of({"inner.zip": packed}))


def test_folders_in_folders(tmp_path):
    written(tmp_path.joinpath(*"d" * 100, "crunchstat.txt"), LOG)
    written(tmp_path.joinpath(*"d" * 101, "crunchstat.txt"), LOG)
    report = cs.summarize(tmp_path)
    assert len(report.containers) == 1
    assert report.errors == [f"{tmp_path}: folders are nested over 100 deep"]


def test_too_many_categories_leave_the_usual_ones():
    found = read([at(0, f"gpu:{number} 1 load") for number in range(2100)] + steady())
    assert (found.cpu_seconds, found.skipped_lines, found.partial) == (60, 100, True)


def test_too_many_fields_leave_the_usual_ones():
    names = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
    found = read([*(at(0, f"mem 1 rss 1 {name}") for name in names), at(1, "mem 7 swap 5 rss")])
    assert (found.memory_peak_bytes, found.swap_peak_bytes, found.partial) == (5, 7, True)


def test_too_many_arrangements_leave_the_usual_ones():
    odd = [
        at(0, "gpu:0 " + " ".join(map("{} {}".format, numbers, "abcdefghi")))
        for numbers in itertools.product(["1", "1.5"], repeat=9)
    ]
    found = read(odd + steady())
    assert (found.cpu_seconds, found.skipped_lines, found.partial) == (60, 256, True)


@pytest.mark.parametrize("count", [10, 600])
def test_a_flood_of_prose_hides_no_damage_and_counts_for_time(count):
    words = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
    prose = [at(90, f"said {word}") for word in itertools.islice(words, count)]
    found = read([*steady(), at(61, "statfs"), *prose])
    assert (found.elapsed_seconds, found.skipped_lines) == (90, 1)


def test_too_many_fields():
    names = map("".join, itertools.product(string.ascii_lowercase, repeat=2))
    found = read(at(0, f"gpu:0 1 {name}") for name in names)
    assert (len(found.metrics["gpu:0"]), found.partial) == (64, True)


def under_a_cap(*args):
    """The command's last line, with 1 GB of memory."""
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (10**9, 10**9))
    done = run_command(*args, preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("start", "limit"), [(b'{"format_version": 1,', 2048), (b"task_id\tname\n", 256)]
)
def test_a_vast_report_or_trace_is_refused_unread(tmp_path, start, limit):
    os.truncate(path := written(tmp_path / "vast", start + b" " * 9000), (limit + 1) * MiB)
    assert under_a_cap(path).endswith(f"it is over the limit of {limit:,} MiB")


def test_a_vast_record_costs_only_itself(tmp_path):
    written(tmp_path / "crunchstat.txt", LOG)
    written(tmp_path / "container.json", b"[" + b"[]," * (20 * MiB) + b"[]]")
    assert under_a_cap(tmp_path).endswith("can't be read: it is over the limit of 16 MiB")


def test_an_archive_of_countless_other_files(monkeypatch):
    monkeypatch.setattr("crunchstat_summary.sources.archives.MAX_OTHER_MEMBERS", 50)
    with pytest.raises(cs.SourceError, match="over 50 members that are no logs"):
        cs.summarize(io.BytesIO(tar_of({f"{number}.bam": b"" for number in range(51)})))
