import re
from dataclasses import replace

import pytest
from wcwidth import wcswidth

import crunchstat_summary as cs
from testdata.generator import GiB, scatter
from tests.support.runs import CONTAINER, LEAN, WORKFLOW, prose, report_on, write_steps
from tests.support.terminal import on_terminal

LONG_NAMES = ["x" * 200, "比对" * 30, "a step with a long name " * 6]


def widest(text):
    return max(map(wcswidth, text.splitlines()))


def test_it_opens_with_outcome_time_and_cost(tmp_path):
    lines = report_on(tmp_path, LEAN.but(exit_code=2)).render("table").splitlines()
    assert lines[0] == "step: failed"
    assert lines[1].startswith("Run time 10m, cost ~$0.017 (estimate) on m5.large")
    assert "exit code 2" in lines[2]


@pytest.mark.parametrize("names", [LONG_NAMES, *([name] for name in LONG_NAMES)], ids=len)
@pytest.mark.parametrize("flags", [(), ("--all",)])
def test_it_fits_80_columns(command, tmp_path, names, flags):
    big = LEAN.but(vcpus=16, cpu=12.34, ram=50 * GiB, network_rx=9e8, keep_read=9e8, host="h" * 99)
    write_steps(tmp_path, *(big.but(name=name) for name in names))
    assert 60 < widest(command(tmp_path, "--format", "table", *flags).out) <= 80


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW], ids=["container", "workflow"])
def test_it_follows_the_width_of_the_terminal(source):
    assert widest(on_terminal(source, columns=60, NO_COLOR="1").screen) <= 60


def test_a_terminal_gets_a_table_in_colour():
    screen = on_terminal(CONTAINER).screen
    assert "\x1b[1;32mcontainer: succeeded\x1b[0m" in screen
    assert "█" in screen


@pytest.mark.parametrize("setting", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(setting):
    assert on_terminal(CONTAINER, **setting).screen == cs.summarize(CONTAINER).render("table")


@pytest.mark.parametrize("setting", [{"LC_ALL": "C"}, {"PYTHONIOENCODING": "latin-1"}])
def test_a_terminal_without_utf_8_gets_ascii(tmp_path, setting):
    write_steps(tmp_path, LEAN.but(name="比对", vcpus=8), LEAN)
    screen = on_terminal(tmp_path, "--all", **setting).screen
    assert screen.isascii()
    assert "Over time" in screen


def test_a_large_workflow_shows_steps_and_failures_and_how_to_see_the_rest(command, tmp_path):
    write_steps(tmp_path, *scatter(LEAN, 30), LEAN.but(name="step_31", exit_code=9))
    brief = command(tmp_path, "--format", "table").out
    assert "• step_31: 1 of 31 containers failed: " in brief
    assert "step_17" not in brief
    assert "the long tables, add --all" in brief
    rows = command(tmp_path, "--format", "table", "--all").out.partition("\nContainers\n")[2]
    assert rows.index("step_31") < rows.index("step_17")


def test_a_retried_request_shows_its_last_attempt_and_what_all_cost():
    text = cs.summarize(WORKFLOW / "annotate").render("table")
    assert text.splitlines()[:3] == [
        "annotate: succeeded, in attempt 2",
        "Run time 52m 38s, cost ~$0.13 (estimate) on c5.2xlarge",
        "Wall time 1h 27m, cost ~$0.19, lost to failures ~$0.068, over 2 attempts",
    ]
    assert "1        preempted" in text


def test_a_partial_result_says_so_at_the_top(tmp_path):
    lines = report_on(tmp_path, LEAN, LEAN.but(name="cut", ending="lost")).render("table")
    assert "Partial: 1 incomplete log (cut)." in lines.partition("\n\n")[0]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """300 containers in 25 steps that ask for too much. Three fail, each in its own way."""
    failures = {3: {"exit_code": 1}, 7: {"ending": "out_of_memory"}, 9: {"ending": "timed_out"}}
    steps = [LEAN.but(name=f"step-{n}", vcpus=4, seconds=60 + n**3 // 2) for n in range(25)]
    failed = [steps[n].but(name=f"step-{n}_13", **change) for n, change in failures.items()]
    shards = [shard for step in steps for shard in scatter(step.but(interval=60), 12)]
    return report_on(tmp_path_factory.mktemp("large"), *shards, *failed)


def test_failures_fit_the_first_30_lines_and_the_largest_savings_follow(large):
    table = large.render()
    before, _, changes = table.partition("\nOther changes to make\n")
    assert (before.count("\n•"), before.count("\n") < 30) == (3, True)
    savings = [float(amount) for amount in re.findall(r"Saves ~\$([\d.]+\d)", prose(changes))]
    assert savings == sorted(savings, reverse=True) != []
    assert len(savings) == 10
    assert "... and 5 more changes: add --all." in changes


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_brief_keeps_to_four_parts_and_to_its_length(large, format):
    brief = large.render(format, brief=True)
    titles = re.findall(r"\n\n(?:## )?([A-Z][a-z ]+)\n", brief)
    assert titles == ["Failures", "Other changes to make", "Steps"]
    vast = [
        replace(
            container,
            name=f"{n}{'*' * 290}",
            step=f"{n}{'*' * 290}",
            outcome="failed",
            cause=str(n),
        )
        for n, container in enumerate(large.containers)
    ]
    assert len(cs.Report(vast).render(format, brief=True)) <= 60_000


@pytest.mark.parametrize("source", [CONTAINER, WORKFLOW], ids=["container", "workflow"])
def test_it_fits_40_columns_with_its_sparklines(source):
    assert widest(on_terminal(source, columns=40, NO_COLOR="1").screen) <= 40


def test_a_request_is_in_the_unit_of_its_setting(tmp_path):
    killed = LEAN.but(ram=3500 * 2**20, memory=4 * GiB, ending="out_of_memory")
    table = prose(report_on(tmp_path, killed).render())
    assert "with 3500 MiB requested: set ramMin to 5264" in table


def test_it_says_why_an_outcome_is_unknown_and_what_a_queues_instant_is():
    bare = prose(cs.summarize(CONTAINER / "crunchstat.txt").render())
    assert "Its log has no exit code: that is in crunch-run.txt." in bare
    assert "the busiest moment, unless --at" in prose(cs.summarize(WORKFLOW).render("markdown"))
