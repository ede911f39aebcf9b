import html
import json
import re

import pytest

import crunchstat_summary as cs
from crunchstat_summary.model.container import Container
from testdata.generator import GiB, write_log
from tests.support.histories import HOURLY_PRICE, OVERSIZED, save, write_run

TEN_MINUTES = HOURLY_PRICE / 6


@pytest.fixture
def old(tmp_path):
    return write_run(tmp_path / "old", align=3, sort=1, qc=1)


def compared(new, old):
    return cs.summarize(new, baseline=old).to_dict()["comparison"]


def steps_of(comparison):
    return {step["name"]: step for step in comparison["steps"]}


def row(markdown, name):
    line = next(line for line in markdown.splitlines() if re.match(rf"\| {name}[ |]", line))
    return [html.unescape(cell.strip().replace("\\", "")) for cell in line.split("|")[1:-1]]


def test_steps_come_largest_change_first_with_those_added_and_removed(old, tmp_path):
    slower = {"count": 3, "seconds": 1200, "memory": 6 * GiB}
    new = write_run(tmp_path / "new", 1, align=slower, sort=1, plot={"seconds": 900})
    comparison = compared(new, old)

    assert [(step["name"], step["status"]) for step in comparison["steps"]] == [
        ("align", "kept"),
        ("plot", "added"),
        ("qc", "removed"),
        ("germline", "kept"),
        ("sort", "kept"),
    ]
    align, plot, qc, runner, _ = comparison["steps"]
    assert align["run_seconds"] == {"baseline": 1800, "current": 3600, "change": 1800, "ratio": 1}
    assert align["cost"]["change"] == pytest.approx(3 * TEN_MINUTES)
    assert align["cpu_seconds"]["change"] == pytest.approx(1800 * 1.6)
    assert align["memory_peak_bytes"]["change"] == 3 * GiB
    assert (plot["run_seconds"]["change"], qc["run_seconds"]["change"]) == (900, -600)
    total = comparison["total"]
    assert total["cost"]["change"] == pytest.approx(3.5 * TEN_MINUTES + runner["cost"]["change"])
    assert total["cost"] == comparison["workflow"]["cost"]
    assert total["memory_peak_bytes"]["current"] == 6 * GiB


def test_table_and_markdown_show_the_change(old, tmp_path, command):
    new = write_run(tmp_path / "new", 1, align={"count": 3, "seconds": 1200}, sort=1, plot=1)
    markdown = command(new, "--baseline", old, "--format", "markdown").out
    assert row(markdown, "align") == [
        *("align", "3 containers", f"~${3 * TEN_MINUTES:.2f} more (+100%)"),
        *("+30m (+100%)", "+48m (+100%)", "same"),
    ]
    assert row(markdown, "plot")[:2] == ["plot (added)", "0 -> 1 container"]
    assert row(markdown, "qc")[:2] == ["qc (removed)", "1 -> 0 containers"]
    table = command(new, "--baseline", old, "--format", "table").out
    assert re.search(r"^align +3 containers .*\+30m \(\+100%\)", table, re.MULTILINE)
    assert "wall time 12m -> 22m" in table


@pytest.mark.parametrize(
    ("cost", "is_estimate", "shown"),
    [
        (1.5, False, "+$0.50 (+50%)"),
        (0.5, True, "~$0.50 less (-50%)"),
        (0.9998, True, "<$0.001 less (<0.1%)"),
        (1.0002, False, "<$0.001 more (<0.1%)"),
    ],
)
def test_a_sign_never_stands_beside_another_mark(tmp_path, cost, is_estimate, shown):
    old, new = (
        cs.Report([Container(name="a", step="a", cost=dollars, cost_is_estimate=is_estimate)])
        for dollars in (1.0, cost)
    )
    (tmp_path / "new.json").write_text(new.render("json"))
    markdown = cs.summarize(tmp_path / "new.json", baseline=old).render("markdown")
    assert row(markdown, "a")[2] == shown


def test_more_samples_dont_pass_for_a_slower_tool(old, tmp_path):
    report = cs.summarize(write_run(tmp_path / "new", 1, align=6, sort=1, qc=1), baseline=old)
    markdown = report.render("markdown")
    assert row(markdown, "align")[1:5] == ["3 -> 6 containers", "same", "same", "same"]
    assert row(markdown, "Total")[2:5] == ["same"] * 3
    assert "every container counts as equal work" in markdown
    assert report.comparison.steps[0].run_seconds.ratio == 1


def test_a_reused_step_doesnt_pass_for_a_faster_tool(old, tmp_path):
    saved = json.loads(save(tmp_path / "new.json", old).read_text())
    next(container for container in saved["containers"] if container["name"] == "sort")[
        "reused"
    ] = True
    (tmp_path / "new.json").write_text(json.dumps(saved))
    report = cs.summarize(tmp_path / "new.json", baseline=old, vcpus=1)

    sort = row(report.render("markdown"), "sort")
    assert sort[1:4] == ["1 container (100% reused)", "same", "same"]


def test_an_unknown_cost_is_no_saving(old, tmp_path):
    new = write_run(tmp_path / "new", 1, align=3, sort=1, qc=1)
    (new / "align_2" / "node.json").unlink()
    report = cs.summarize(new, baseline=old)
    comparison = report.to_dict()["comparison"]

    steps = steps_of(comparison)
    for change in (steps["align"]["cost"], comparison["total"]["cost"]):
        assert (change["change"], change["ratio"]) == (None, None)
    assert (steps["sort"]["cost"]["change"], steps["align"]["run_seconds"]["change"]) == (0, 0)
    assert "some containers have no price" in report.render("table")


@pytest.mark.parametrize(("seconds", "is_known"), [(600, False), (30, True)])
def test_lost_samples_are_no_saving_unless_the_step_was_brief(old, tmp_path, seconds, is_known):
    new = write_run(tmp_path / "new", 1, align=3, sort={"seconds": seconds}, qc=1)
    (new / "sort" / "crunchstat.txt").unlink()
    comparison = compared(new, old)
    assert steps_of(comparison)["sort"]["cpu_seconds"]["change"] is None
    assert (comparison["total"]["cpu_seconds"]["change"] is not None) == is_known
    assert comparison["workflow"]["cpu_seconds"] == comparison["total"]["cpu_seconds"]


def test_a_rise_from_zero_has_no_percentage(tmp_path):
    old = write_run(tmp_path / "old", align={"cpu": 0}, sort=1)
    report = cs.summarize(write_run(tmp_path / "new", 1, align=1, sort=1), baseline=old)
    change = steps_of(report.to_dict()["comparison"])["align"]["cpu_seconds"]
    assert change == {"baseline": 0, "current": 960, "change": 960, "ratio": None}
    assert row(report.render("markdown"), "align")[4] == "+16m"


def test_two_logs_are_one_step_whatever_their_names(tmp_path):
    write_log(tmp_path / "before.txt", OVERSIZED)
    write_log(tmp_path / "after.txt", OVERSIZED.but(cpu=0.8))
    (step,) = compared(tmp_path / "after.txt", tmp_path / "before.txt")["steps"]
    assert (step["status"], step["cpu_seconds"]["ratio"]) == ("kept", -0.5)
    assert step["cost"] == dict.fromkeys(["baseline", "current", "change", "ratio"])


def test_a_baseline_is_logs_a_saved_report_or_a_report(old, tmp_path):
    new = write_run(tmp_path / "new", 1)
    saved = save(tmp_path / "old.json", old, instance_types=None)
    assert compared(new, old) == compared(new, saved) == compared(new, cs.summarize(old))


def test_histories_are_compared_workflow_by_workflow(tmp_path):
    def month(name, day, seconds):
        return [
            write_run(tmp_path / name / "a", day, f"dna-{name}", align=1, sort=1, call=1),
            write_run(
                tmp_path / name / "b", day + 1, "rna", align={"seconds": seconds}, count=1, plot=1
            ),
        ]

    report = cs.summarize(*month("april", 30, 900), baseline=cs.summarize(*month("march", 0, 600)))
    aligns = [step for step in report.comparison.steps if step.name == "align"]
    assert [(align.workflow, align.run_seconds.change) for align in aligns] == [
        ("rna", 300),
        ("dna-april", 0),
    ]
    assert row(report.render("markdown"), "rna/align")[3] == "+5m (+50%)"


def test_unlike_numbers_of_runs_and_partial_sides_are_pointed_out(old, tmp_path):
    (old / "qc" / "crunchstat.txt").write_bytes((old / "qc" / "crunchstat.txt").read_bytes()[:-30])
    runs = [write_run(tmp_path / str(day), day) for day in (1, 2)]
    table = cs.summarize(*runs, baseline=old).render("table")
    assert "The baseline has 1 run, and this report 2 runs." in table
    assert "One of the two reports is partial" in table


def test_a_format_without_the_comparison_says_so(old, command):
    status, out, err = command(old, "--baseline", old)
    assert (status, out) == (0, command(old).out)
    assert "text shows no comparison" in err


def test_a_baseline_that_cant_be_read_is_an_error(old, tmp_path, command):
    status, out, err = command(old, "--baseline", tmp_path / "gone.json", "--format", "table")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "gone.json" in err
    assert command("-", "--baseline", "-", "--format", "table").status == 2
