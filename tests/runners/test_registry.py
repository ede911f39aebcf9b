"""Another runner's records need a reader and its line in the registry, and nothing else."""

import gzip
import io

import pytest

import crunchstat_summary as cs
from crunchstat_summary.model.container import Container
from crunchstat_summary.runners import registry
from crunchstat_summary.runners.result import Problem, ReadResult
from testdata.generator import GiB
from tests.support.packing import tar_of, written
from tests.support.runs import CONTAINER

RECORDS = b"made-up records\nsort sort\nsort_2 sort_2\nbroken\nchunk-a trim\nchunk-b trim\n"


def read_records(file):
    rows = [line.split() for line in b"".join(file.chunks).decode().splitlines()[1:]]
    totals = {"run_seconds": 600.0, "cpu_mean_cores": 1.0, "memory_peak_bytes": GiB}
    place = {"location": file.location, "run": file.location, "step_is_given": True}
    return ReadResult(
        [
            Container(name=row[0], step=row[1], outcome="succeeded", **place, **totals)
            for row in rows
            if len(row) == 2
        ],
        [Problem(f"{file.location}: {row[0]} has no step") for row in rows if len(row) == 1],
    )


@pytest.fixture(autouse=True)
def _another_reader(monkeypatch):
    reader = registry.Reader(lambda file: file.head.startswith(b"made-up records"), read_records)
    monkeypatch.setattr(registry, "READERS", (reader, *registry.READERS))


@pytest.mark.parametrize("way", ["named", "compressed", "in a folder", "in an archive"])
def test_its_containers_keep_their_steps_and_totals(tmp_path, way):
    path = written(tmp_path / "records.tsv", RECORDS)
    source = {
        "named": path,
        "compressed": io.BytesIO(gzip.compress(RECORDS)),
        "in a folder": tmp_path,
        "in an archive": io.BytesIO(tar_of({"out/records.csv": RECORDS})),
    }[way]
    report = cs.summarize(source)
    assert {step.name: step.containers for step in report.steps} == {
        "sort": 1,
        "sort_2": 1,
        "trim": 2,
    }
    assert {step.memory_peak_bytes for step in report.steps} == {GiB}
    assert [error.rpartition(": ")[2] for error in report.errors] == ["broken has no step"]


@pytest.mark.parametrize("format", ["table", "markdown", "json", "csv", "html"])
def test_they_show_beside_arvados_logs(tmp_path, format):
    report = cs.summarize(written(tmp_path / "records.tsv", RECORDS), CONTAINER)
    assert "chunk-b" in report.render(format)
