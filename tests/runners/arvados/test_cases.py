"""Logs that are easy to misread, and real ones."""

import json

import pytest

import crunchstat_summary as cs
from tests.support.runs import ROOT

CASES = ROOT / "testdata" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())["cases"]
SAMPLES = ROOT.parent / "shared" / "samples"
needs_samples = pytest.mark.skipif(
    not SAMPLES.is_dir(), reason="the real logs belong to others, and are not in the project"
)


def test_every_case_has_expected_values():
    assert {path.name for path in CASES.iterdir()} == {*EXPECTED, "expected.json"}


@pytest.mark.parametrize("name", EXPECTED)
def test_case(command, name):
    finished = command(CASES / name, "--format", "json")
    assert finished.status == 0
    containers = json.loads(finished.out)["containers"]
    for found, expected in zip(containers, EXPECTED[name]["containers"], strict=True):
        found["categories"] = sorted(found["metrics"].keys() - {"time"})
        for key, value in expected.items():
            assert found[key] == (pytest.approx(value, rel=0.005) if type(value) is int else value)


def test_only_cases_that_lost_something_are_partial():
    partial = {name for name in EXPECTED if cs.summarize(CASES / name).partial}
    assert partial == {"cut-line.txt"}


@needs_samples
@pytest.mark.parametrize(
    ("source", "options", "report"),
    [
        ("container-2018/crunchstat.txt", [], "crunchstat"),
        ("container-2018/arv-mount.txt", [], "arv-mount"),
        ("container-2018", ["--vcpus", 1, "--ram", 2621440000], "request"),
    ],
)
def test_real_container(command, source, options, report):
    expected = (SAMPLES / f"container-2018.{report}.report").read_text()
    assert command(SAMPLES / source, *options) == (0, expected, "")


@needs_samples
@pytest.mark.parametrize("name", ["job-2015-one-task", "job-2015-two-tasks"])
def test_real_crunch_v1_job(command, name):
    status, out, err = command(SAMPLES / f"{name}.txt.gz")
    table = "".join(line for line in out.splitlines(keepends=True) if not line.startswith("#"))
    assert (status, table, err) == (0, (SAMPLES / f"{name}.table").read_text(), "")


@needs_samples
def test_real_log_of_errors_only(command):
    status, out, err = command(SAMPLES / "job-2016-errors-only.txt")
    assert (status, out.splitlines()[0]) == (0, "(no report generated)")
    assert err.count("stats are missing") == len(err.splitlines()) == 4
