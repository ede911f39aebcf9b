import json

import pytest

from tests.support.histories import save, write_run
from tests.support.runs import WORKFLOW


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Saved reports. The new run has 6 containers to the old one's 5, and one of them failed."""
    folder = tmp_path_factory.mktemp("runs")
    steps = {
        "old": {"align": 3, "sort": 1},
        "new": {"align": 3, "sort": 1, "qc": {"exit_code": 1}},
        "half-priced": {"align": 3, "sort": {"instance": None}},
    }
    runs = {name: write_run(folder / name, **steps[name]) for name in steps}
    saved = {name: save(folder / f"{name}.json", run) for name, run in runs.items()}
    return saved | {"unpriced": runs["half-priced"] / "sort"}


@pytest.fixture
def gate(command, runs):
    def run(source, *rules, baseline=None):
        options = ["--baseline", runs[baseline]] if baseline else []
        options += [word for rule in rules for word in ("--fail-on", rule)]
        result = command(runs[source], "--format", "json", *options)
        assert json.loads(result.out)["containers"]
        return result

    return run


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("cpu-over-requested", 3),
        ("out-of-memory", 0),
        ("containers>5", 3),
        ("containers>6", 0),
        ("containers >= 6", 3),
        ("containers<6", 0),
        ("containers<=6", 3),
        ("cost>$.25", 3),
        ("cost>2.5e1", 0),
        ("containers>+0", 3),
        ("containers>+1", 0),
        ("containers>+19.9%", 3),
        ("containers>+20%", 0),
        ("containers>=20%", 3),
        ("containers<-10%", 0),
        ("cost>+10%", 3),
        ("failed_containers>+1000%", 3),  # from zero
        ("preempted_containers>+0%", 0),  # zero on both sides
    ],
)
def test_a_rule_decides_the_exit_status(gate, rule, status):
    result = gate("new", rule, baseline="old")
    assert result.status == status
    assert (f"rule met: {rule}: " in result.err) if status else not result.err


def test_every_rule_that_is_met_is_named_with_its_evidence(gate):
    rules = ["containers>+10%", "swapping", "ram-over-requested", "failed_containers>0"]
    assert gate("new", *rules, baseline="old").err.replace("crunchstat-summary: ", "") == (
        "rule met: containers>+10%: containers is 6, and was 5 (+20.0%)\n"
        "rule met: ram-over-requested: found in align, sort\n"
        "rule met: failed_containers>0: failed_containers is 1\n"
    )


def test_a_fall_can_be_gated_on(gate):
    assert gate("old", "containers<-10%", baseline="new").status == 3


def test_every_numeric_key_of_workflow_makes_a_rule(command):
    workflow = json.loads(command(WORKFLOW, "--format", "json").out)["workflow"]
    numbers = {key: value for key, value in workflow.items() if type(value) in (int, float)}
    result = command(WORKFLOW, *(f"--fail-on={key}>={value}" for key, value in numbers.items()))
    assert result.status == 3
    assert result.err.count("rule met") == len(numbers) > 15


@pytest.mark.parametrize(
    ("source", "rule", "baseline", "reason"),
    [
        ("unpriced", "cost>25", None, "cost is unknown"),
        ("unpriced", "cost<25", None, "cost is unknown"),
        ("unpriced", "cost>+10%", "old", "cost is unknown"),
        ("old", "cost>+10%", "unpriced", "the baseline's cost is unknown"),
        ("half-priced", "cost>25", None, "cost leaves out 1 container of unknown price"),
        ("half-priced", "cost<25", None, "cost leaves out 1 container of unknown price"),
        ("half-priced", "cost>+10%", "old", "cost is unknown for some containers"),
        ("old", "cost>+10%", "half-priced", "cost is unknown for some containers"),
    ],
)
def test_a_rule_on_an_unknown_figure_is_an_error(gate, source, rule, baseline, reason):
    result = gate(source, rule, baseline=baseline)
    assert result.status == 1
    assert result.err == f"crunchstat-summary: rule {rule} can't be checked: {reason}\n"


def test_the_known_part_of_a_cost_can_exceed_a_limit(gate):
    assert gate("half-priced", "cost>0.1").status == 3


def test_an_error_outranks_a_rule_that_is_met_and_hides_none(gate):
    result = gate("unpriced", "cost>25", "containers>0")
    assert result.status == 1
    assert "rule met: containers>0" in result.err


def test_a_missing_source_is_no_pass(command, runs, tmp_path):
    result = command(runs["old"], tmp_path / "gone", "--fail-on", "cost>25")
    assert result.status == 1
    assert "checked on a partial result" in result.err


@pytest.mark.parametrize(
    "rule",
    [
        *("", "cost", "cost>", "cost=25", "cost>>25", "cost>nan", "cost>25 dollars", "cost>1,000"),
        *("price>25", "name>1", "partial>0", "out_of_memory", "cost>+10%", "\x1b[2J"),
    ],
)
def test_a_malformed_rule_is_refused_before_anything_is_read(command, tmp_path, rule):
    status, out, err = command(tmp_path / "gone", "--fail-on", rule)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "--fail-on" in err
    assert "gone" not in err
    assert "\x1b" not in err


def test_the_report_is_written_when_a_rule_is_met(command, tmp_path):
    assert command(WORKFLOW, "-o", tmp_path / "a.md", "--fail-on", "out-of-memory").status == 3
    assert "ran out of memory" in (tmp_path / "a.md").read_text()
