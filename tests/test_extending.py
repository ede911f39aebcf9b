"""A runner and a settings language each take one module and one line, and then all else works."""

import gzip
import io

import pytest

import crunchstat_summary as cs
from crunchstat_summary.engines.registry import ENGINES
from crunchstat_summary.reports import formats
from crunchstat_summary.runners.registry import RUNNERS
from tests.support.abacus.engine import AbacusLanguage
from tests.support.abacus.runner import HEADER, Abacus
from tests.support.packing import tar_of, written
from tests.support.runs import CONTAINER, message, prose

SUMS = HEADER + (
    b"sort sort 0 200 1000\nsort_2 sort_2 0 20 1500\nbig count 137 8 790\nlost trim 1 10 100\n"
)


@pytest.fixture(autouse=True)
def _registered():
    RUNNERS.insert(0, Abacus())
    ENGINES.insert(0, AbacusLanguage())
    yield
    del RUNNERS[0], ENGINES[0]


@pytest.fixture
def run(tmp_path):
    folder = tmp_path / "sums-of-monday"
    (folder / ".abacus").mkdir(parents=True)
    (folder / ".abacus" / "sums").write_bytes(SUMS)
    (folder / ".abacus" / "lost.err").write_text("trim: reads.fq: No such file or directory\n")
    (folder / "data.txt").write_bytes(SUMS)  # which no search may look at
    return folder


@pytest.mark.parametrize("way", ["folder", "below", "named", "compressed", "archive"])
def test_its_files_are_found(run, way):
    source = {
        "folder": run,
        "below": run.parent,
        "named": run / ".abacus" / "sums",
        "compressed": io.BytesIO(gzip.compress(SUMS)),
        "archive": io.BytesIO(tar_of({"monday/.abacus/sums": SUMS})),
    }[way]
    steps = {step.name: step.containers for step in cs.summarize(source).steps}
    assert steps == {"sort": 1, "sort_2": 1, "count": 1, "trim": 1}


def test_a_problem_costs_no_other_row(tmp_path):
    report = cs.summarize(written(tmp_path / "sums", SUMS + b"broken\n"))
    assert len(report.containers) == 4
    assert [error.rpartition(": ")[2] for error in report.errors] == ["broken is cut short"]


def test_its_failures_get_their_causes(run):
    causes = {job.name: (job.outcome, job.cause_kind) for job in cs.summarize(run).containers}
    assert causes["big"] == ("out_of_memory", "memory_kill")
    assert causes["lost"] == ("failed", "missing_file")


def test_its_advice_is_in_its_own_words_and_on_its_own_grid(run, command, tmp_path):
    assert "set beads to 15" in message(cs.summarize(run), "out-of-memory")
    assert command(run, "-o", tmp_path / "new.abacus").status == 0
    lines = (tmp_path / "new.abacus").read_text().splitlines()
    assert {line for line in lines if line and not line.startswith(";")} == {
        "sort.beads := 15",
        "count.beads := 15",
    }


def test_its_workflow_is_patched(run, command, tmp_path):
    workflow = written(tmp_path / "flow.abacus", b"sort.beads := 200\ncount.beads := 8\n")
    diff = command(run, "--workflow", workflow).out
    assert "+sort.beads := 15\n+count.beads := 15\n" in diff


def test_rates_price_it(run):
    report = cs.summarize(run, rates="cpu=6")
    assert report.workflow.cost == pytest.approx(4)


@pytest.mark.parametrize("beside", [(), (CONTAINER,)])
def test_every_format_renders_it(run, beside):
    report = cs.summarize(run, *beside)
    rendered = {name: report.render(name) for name in formats() if name != "patch"}
    for name in ("table", "markdown", "json", "csv", "html", "abacus"):
        assert "count" in rendered[name]
    assert "sort.beads := 15" in rendered["html"]
    for name in ("table", "cwl", "nextflow"):
        assert "--format abacus" in prose(rendered[name].replace("# ", "").replace("// ", ""))
    assert ("--format cwl" in prose(rendered["table"])) == bool(beside)


def test_an_unknown_engine_gets_plain_words(run):
    saved = cs.summarize(run).render("json").replace('"engine": "abacus"', '"engine": "later"')
    report = cs.summarize(io.BytesIO(saved.encode()), vcpus=1)
    assert "set RAM to 1200 MiB" in message(report, "out-of-memory")
    assert "arv:" not in report.render("html")
