"""What people have at hand when a step fails."""

import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import GiB, MiB, lines
from tests.support.lines import read
from tests.support.runs import FIELD, LEAN

PASTES = sorted(FIELD.glob("*.txt"))
KILLED = LEAN.but(ending="out_of_memory", memory=4 * GiB)


def test_the_copy_button_gives_the_plain_log():
    found = read((FIELD / "workbench-copy-button.txt").read_bytes())
    assert (found.cpu_seconds, found.memory_peak_bytes) == (pytest.approx(180), 2 * GiB)


@pytest.mark.parametrize("name", ["workbench-main-logs", "workbench-all-logs", "runner-error-log"])
def test_a_view_of_a_kill(name):
    found = read((FIELD / f"{name}.txt").read_bytes())
    assert (found.outcome, found.exit_code) == ("out_of_memory", 137)
    assert found.memory_peak_bytes >= 0.99 * found.ram_requested_bytes


def test_all_logs_has_the_containers_cpu_time_without_the_hosts():
    found = read((FIELD / "workbench-all-logs.txt").read_bytes())
    assert found.cpu_seconds == pytest.approx(216)


def test_samples_that_cant_be_told_from_the_hosts_are_unknown():
    both = KILLED.but(hoststat=True, interval=10)
    names = ("crunch-run.txt", "crunchstat.txt", "hoststat.txt")
    found = read(sorted(line for name in names for line in lines(both, name)))
    assert (found.outcome, found.cpu_seconds) == ("out_of_memory", None)
    assert "mixed with the host's" in found.warnings[0]


def test_crunch_runs_log_under_any_name(tmp_path):
    (tmp_path / "from a colleague").write_text("".join(lines(KILLED, "crunch-run.txt")))
    (found,) = cs.summarize(tmp_path / "from a colleague").containers
    assert (found.outcome, found.ram_requested_bytes) == ("out_of_memory", 4096 * MiB)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("paste", PASTES, ids=lambda path: path.stem)
def test_a_paste_that_notepad_saved(paste, encoding):
    plain, saved = (
        read(paste.read_bytes()),
        read(paste.read_text().replace("\n", "\r\n").encode(encoding)),
    )
    assert (saved.outcome, saved.cpu_seconds) == (plain.outcome, plain.cpu_seconds)


@pytest.mark.parametrize(("plain", "mailed"), [("\n", "  \n"), (" cpu ", "\xa0cpu\xa0")])
def test_a_paste_whose_blanks_a_mail_program_changed(plain, mailed):
    found = read((FIELD / "workbench-all-logs.txt").read_text().replace(plain, mailed).encode())
    assert (found.outcome, found.cpu_seconds) == ("out_of_memory", pytest.approx(216))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(PASTES), st.integers(0, 2**32))
def test_any_selection_of_a_paste_is_read_or_refused_and_never_shows_more_cpu(paste, seed):
    rng, text = random.Random(seed), paste.read_bytes()
    start, end = sorted(rng.choices(range(len(text)), k=2))
    try:
        report = cs.summarize(io.BytesIO(text[rng.choice([0, start]) : end]))
    except cs.SourceError:
        return
    assert report.render()
    assert (report.workflow.cpu_seconds or 0) <= 216.001
