"""What holds for any log."""

import io
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from crunchstat_summary.reading import read_bundle
from crunchstat_summary.runners.runner import Reading
from crunchstat_summary.sources.file import StreamBundle
from testdata.generator import (
    Attempt,
    GiB,
    client_lines,
    files,
    interleaved_lines,
    job_lines,
    phases,
    scatter,
    write_collection,
)
from tests.runners.arvados import oracle
from tests.support.lines import at, figures, undated
from tests.support.packing import PACKERS, members_of, tar_of, written
from tests.support.runs import run_command, write_steps


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def levels(most):
    return st.lists(st.floats(0, most), min_size=1, max_size=3).map(lambda found: phases(*found))


@st.composite
def attempts(draw):
    interval = draw(st.sampled_from([0.25, 1, 10, 60]))
    return Attempt(
        interval=interval,
        seconds=interval * draw(st.integers(1, 8)),
        setup=interval * draw(st.integers(0, 2)),
        seed=draw(st.integers(0, 99)),
        noise=draw(st.sampled_from([0, 0.3])),
        cgroup=draw(st.sampled_from([1, 2])),
        interface=draw(st.sampled_from(["eth0", "enp0s3", None])),
        fuse_ops=("read", "write"),
        cpu=draw(levels(2)),
        memory=draw(levels(3 * GiB)),
        disk=draw(levels(GiB)),
        major_faults=draw(levels(9)),
        disk_read=draw(levels(1e8)),
        network_rx=draw(levels(1e9)),
        keep_read=draw(levels(1e8)),
    )


@st.composite
def histories(draw):
    """Attempts that follow each other."""
    found = []
    for attempt in draw(st.lists(attempts(), min_size=1, max_size=3)):
        found.append(attempt.but(start=found[-1].retry(wait=600).start) if found else attempt)
    return found


def joined(history, lines=interleaved_lines):
    return [line for attempt in history for line in lines(attempt)]


logs = st.one_of(
    histories().map(joined),
    histories().map(joined).map(undated),
    histories().map(lambda history: joined(history, client_lines)),
    st.lists(attempts(), min_size=1, max_size=3).map(lambda tasks: job_lines(*tasks)),
).map(lambda lines: "".join(lines).encode())

INSERTS = [b"\n", b"\0", b" ", b"-", b".", b"0", b"9" * 19, b"\xff\xfe", b" -- interval 0 seconds"]


@st.composite
def damaged(draw, originals):
    data, rng = draw(originals), random.Random(draw(st.integers(0, 2**32)))
    for _ in range(rng.choice([1, 2, 5, 30])):
        start, other = (rng.randrange(len(data) + 1) for _ in range(2))
        end = start + rng.choice([0, 0, 1, 1, 7, 90, 2000])
        fresh = [b"", rng.randbytes(1), rng.choice(INSERTS), data[other : other + 300]]
        data = data[:start] + rng.choice(fresh) + data[end:]
    return data[rng.choice([0, 0, 0, 40]) : rng.choice([None, None, -9, len(data) // 2])]


def in_blocks(data, size):
    """Each container's figures, and its series."""
    found = read_bundle(StreamBundle(io.BytesIO(data)), Reading(block_bytes=size)).containers
    return [asdict(replace(container, traces=None)) for container in found], [
        {
            (name, column): np.array([trace.times, values]).tobytes()
            for name, trace in container.traces.items()
            for column, values in trace.columns.items()
        }
        for container in found
    ]


@examples(60)
@given(logs | damaged(logs), st.sampled_from([150, 333, 1000, 4096]))
def test_the_block_size_makes_no_difference(data, size):
    assert in_blocks(data, size) == in_blocks(data, len(data) + 1)


@examples(40)
@given(histories())
def test_it_agrees_with_the_oracle(history):
    lines = joined(history)
    (found,) = figures("".join(lines).encode())
    del found["metrics"]["time"]
    metrics = {
        (category, name, key): value
        for category, fields in found["metrics"].items()
        for name, metric in fields.items()
        for key, value in metric.items()
    }
    assert metrics == {
        key: value and pytest.approx(value, rel=1e-12, abs=1e-6)
        for key, value in oracle.metrics(lines).items()
    }
    assert found["cpu_mean_cores"] == pytest.approx(oracle.mean_cores(lines), rel=1e-4)
    assert (found["tasks"], found["partial"]) == (len(history), False)


@examples(12)
@given(histories(), st.booleans(), st.randoms(use_true_random=True))
def test_the_order_of_files_makes_no_difference(history, merged, rng):
    with tempfile.TemporaryDirectory() as name:
        folder = write_collection(Path(name), *history, merged=merged)
        members, paths = list(members_of(folder).items()), sorted(folder.iterdir())
        rng.shuffle(members)
        rng.shuffle(paths)
        assert figures(tar_of(dict(members))) == figures(*paths) == figures(folder)
        assert len(figures(folder)) == len(history)


def test_the_number_of_workers_makes_no_difference(tmp_path):
    write_steps(tmp_path, *scatter(Attempt(seconds=30, noise=0.3, fuse_ops=()), 40))
    alone = cs.summarize(tmp_path, threads=1).render("json")
    assert run_command(tmp_path, "--threads", 2, "--format", "json").stdout == alone
    with ThreadPoolExecutor(5) as executor:
        assert cs.summarize(tmp_path, executor=executor).render("json") == alone


def test_a_second_core_makes_no_difference_to_a_long_file(tmp_path):
    run = "".join(interleaved_lines(Attempt(seconds=3600, noise=0.3, keep_read=1e6))).encode()
    path = written(tmp_path / "long.txt", run * 20)
    alone = cs.summarize(path, threads=1).render("json")
    assert run_command(path, "--threads", 2, "--format", "json").stdout == alone


FILES = {
    name: text.encode()
    for name, text in files(Attempt(seconds=30, spot_prices=((9, 0.1),), fuse_ops=())).items()
}
archives = st.sampled_from([pack(FILES) for pack in PACKERS.values()])
collections = st.sampled_from(sorted(FILES)).flatmap(
    lambda name: damaged(st.just(FILES[name])).map(lambda data: tar_of(FILES | {name: data}))
)


@examples(120)
@given(damaged(logs) | damaged(archives) | collections | st.binary())
@pytest.mark.filterwarnings("error")
def test_damaged_bytes_give_a_report_or_a_one_line_error(data):
    with tempfile.TemporaryDirectory() as folder:
        try:
            report = cs.summarize(written(Path(folder, "log"), data))
            texts = [report.render(format) for format in ("text", "table", "json")]
        except cs.SourceError as error:
            texts = str(error).splitlines()
            assert all(line.startswith(folder) for line in texts)
    assert texts
    assert not any("NaN" in text or "Infinity" in text for text in texts)


@examples(4)
@given(st.integers(10_001, 45_000), st.integers(0, 99), st.sampled_from([2**17, 2**21]))
def test_a_thinned_series_keeps_every_peak_and_trough(rounds, seed, size):
    levels = np.random.default_rng(seed).integers(1000, 2000, rounds)
    spikes = np.arange(seed, rounds, rounds // 50)
    levels[spikes] = 5000 + spikes
    levels[spikes[:-1] + 60] = spikes[:-1] % 1000
    log = "".join(
        at(10 * n, f"mem {level} rss")
        + at(10 * n, f"net:a 0 tx {total} rx -- interval 10.0000 seconds 0 tx {10 * level} rx")
        for n, (level, total) in enumerate(zip(levels, 10 * levels.cumsum(), strict=True))
    )
    stream = StreamBundle(io.BytesIO(log.encode()))
    (found,) = read_bundle(stream, Reading(block_bytes=size)).containers
    series = found.series()
    assert (series.attrs["thinned"], len(series) < 10_000) == (True, True)
    for column in ("memory_bytes", "network_bytes_per_second"):
        assert {*levels[spikes], *levels[spikes[:-1] + 60]} <= {*series[column]}


def test_a_series_of_up_to_10_000_points_is_whole():
    log = "".join(at(10 * n, f"mem {n % 7} rss") for n in range(10_000))
    series = cs.summarize(io.BytesIO(log.encode())).containers[0].series()
    assert series["memory_bytes"].tolist() == [n % 7 for n in range(10_000)]
