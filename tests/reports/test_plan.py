"""The plan that a report leads to: its order, its sums, its words, and its way into a workflow."""

import json
import re

import pytest
from ruamel.yaml import YAML

import crunchstat_summary as cs
from testdata.generator import GiB, scatter
from testdata.generator.launch import write_launch
from testdata.generator.nextflow import report_text, task
from tests.support import cwl
from tests.support.cluster.fixtures import no_settings, serve
from tests.support.genomes import STEPS, genomes_run
from tests.support.launches import BROKEN
from tests.support.runs import FIELD, LEAN, WORKFLOW, prose, report_on
from tests.support.slurm import DUMPS

__all__ = ["no_settings", "serve"]

SPOT = "http://arvados.org/cwl#UsePreemptible"
CLIPBOARD = ["clipboard-read", "clipboard-write"]


@pytest.fixture
def genomes(serve):
    serve(run := genomes_run())
    return cs.summarize(run.uuid)


def headline(report):
    return report.render().partition("\n\n")[0]


@pytest.fixture
def table_with_all(command, tmp_path):
    def render(report):
        (saved := tmp_path / "saved.json").write_text(report.render("json"))
        return command(saved, "--format", "table", "--all").out

    return render


def headings(text):
    return re.findall(r"\n\n([A-Z][a-z ]+)\n", text)


def nextflow_run(folder, tasks, **options):
    (path := folder / "execution_report.html").write_text(report_text(tasks))
    return cs.summarize(path, **options)


def oversized(*processes):
    fields = {"cpus": 8, "memory": 32 * GiB, "%cpu": 150, "peak_rss": 2 * GiB}
    return [task(name, f"s{number}", **fields) for name in processes for number in range(4)]


def test_the_headline_has_the_bill_and_a_samples_cost_now_and_with_the_plan(genomes):
    total = genomes.workflow
    assert headline(genomes).splitlines()[2:5] == [
        f"Cost ${total.cost:.2f}, with the plan ~${total.planned_cost:.2f}, "
        f"lost to failures ${total.lost_cost:.2f}",
        f"Cost per sample ${total.cost_per_sample:.2f}, "
        f"with the plan ~${total.planned_cost_per_sample:.2f}",
        "The cost per sample is low: the 2 largest samples didn't finish",
    ]
    assert total.planned_cost_per_sample < 0.6 * total.cost_per_sample


@pytest.mark.parametrize("brief", [False, True])
def test_the_largest_lever_comes_first_with_its_risk(genomes, genomics, brief):
    def levers(report):
        text = report.render(brief=brief)
        sections = [title for title in headings(text) if re.search("Spot|hanges", title)]
        return re.findall(r"^(Safe saving|Saving by \w+) ~\S+: \w", text, re.MULTILINE), sections

    assert levers(genomes) == (
        ["Saving by spot", "Saving by trials"],
        ["Spot instances", "Changes to try"],
    )
    assert levers(genomics) == (
        ["Safe saving", "Saving by trials", "Saving by spot"],
        ["Other changes to make", "Changes to try", "Spot instances"],
    )


def test_the_plan_costs_what_its_machines_would_and_counts_no_saving_twice(tmp_path):
    align, on_spot = STEPS["align"], STEPS["call"].but(name="call")
    report = report_on(tmp_path, *scatter(align, 3), on_spot)
    total, trial = report.workflow, report.steps[0].recommended.trial
    cheaper = align.but(ram=trial.ram_bytes)
    assert cheaper.node.name == trial.instance_type
    moved = 3 * cheaper.cost * (1 - total.spot_saving / (3 * align.cost))
    assert total.planned_cost == pytest.approx(moved + on_spot.cost, rel=0.002)
    assert total.planned_cost > total.cost - total.spot_saving - total.trial_saving
    assert "the plan counts none twice" in prose(report.render())


def test_a_trial_names_the_cheaper_machine(genomes):
    assert "align: Try c5.4xlarge in place of m5.4xlarge, with ramMin " in prose(genomes.render())


def test_spot_reaches_the_workflow_only_when_asked_for(genomes, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (saved := tmp_path / "run.json").write_text(genomes.render("json"))
    cwl.write({"main.cwl": cwl.flow({name: {"run": cwl.tool()} for name in STEPS})})

    def on_spot_after(*options):
        status, patch, _ = command(saved, "--format", "patch", "--workflow", "main.cwl", *options)
        assert status == 0
        if patch:
            cwl.apply(patch, tmp_path)
        return {name for name, value in cwl.granted("usePreemptible", SPOT).items() if value}

    assert on_spot_after() == set()
    moved = on_spot_after("--spot")
    assert {"align", "sort"} <= moved
    assert "call" not in moved  # it is on spot already
    told = re.search(r"Move (.*?)\. These", prose(genomes.render("markdown")))[1]
    assert set(re.findall(r"(\w+) \(~", told)) == moved


def test_a_run_with_failures_levers_and_samples_takes_at_most_80_lines(genomes, table_with_all):
    lines = genomes.render().splitlines()
    assert len(lines) <= 80
    assert not {"Queues", "Containers"} & set(lines)
    assert {"Queues", "Containers"} <= set(table_with_all(genomes).splitlines())


@pytest.mark.parametrize("has_all", [False, True])
def test_each_thing_is_said_once(genomes, table_with_all, has_all):
    text = prose(table_with_all(genomes) if has_all else genomes.render())
    for words in ("-Xmx16g", "5264 MiB", "Java heap space", "end of file", "in spare memory"):
        assert text.count(words) == 1, words
    assert "(spot)" not in text.replace("call (spot)", "")


def test_an_excerpt_keeps_the_line_that_matters_in_its_place(genomes, visit):
    failure = visit(genomes).locator("#failures li", has_text="-Xmx16g")
    excerpt = failure.locator("pre").inner_text()
    assert re.fullmatch("retrying 3 times\nReading\n.*Java heap space\nExiting", excerpt)
    assert failure.inner_text().count("Java heap space") == 1


def test_a_slight_cut_is_left_out_where_it_would_forfeit_reuse(genomes, tmp_path):
    assert "• index" not in genomes.render()
    assert "index: keep its request as it is" in genomes.render("cwl")
    alone = report_on(tmp_path, *scatter(STEPS["index"].but(name="index"), 8))
    assert "index: Change coresMin from 4 to" in alone.render()


def test_where_reuse_survives_a_slight_cut_is_counted_and_makes_no_headline(tmp_path):
    fitting = {"cpus": 8, "memory": 32 * GiB, "%cpu": 790, "peak_rss": 26 * GiB, "time": None}
    long = [task("ALIGN", f"s{number}", seconds=500_000, **fitting) for number in range(4)]
    report = nextflow_run(tmp_path, [*long, *oversized("INDEX")])
    assert "1 slight change would free" in report.render()
    assert "• INDEX: Change" not in report.render()
    assert "would free" not in headline(report)
    assert "INDEX" in report.render("nextflow")


def test_a_step_that_is_cut_is_not_said_to_have_no_safe_cut(tmp_path):
    report = report_on(tmp_path, *scatter(LEAN.but(vcpus=8), 3))
    report.steps[0].recommended_per_size[0].why_no_cut = "it once swapped"
    assert "No further cut is safe yet for step, since it once swapped." in report.render()


def visible_words(report, format, visit):
    if format != "html":
        return report.render(format)
    return visit(report).locator("main").text_content()


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_nextflow_has_tasks_and_processes(tmp_path, visit, format):
    report = cs.summarize(write_launch(tmp_path / "launch", [*BROKEN, *oversized("RNA:SORT")]))
    text = visible_words(report, format, visit)
    assert re.findall(r"(?i).{0,30}\b(?:container|step)s?\b.{0,30}", text) == []
    assert {"Tasks", "Processes"} <= set(re.findall(r"\w+", text))
    assert json.loads(report.render("json"))["containers"][0]["step"].startswith("RNA:")


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_slurm_has_jobs(visit, format):
    text = visible_words(cs.summarize(DUMPS / "recommended.txt"), format, visit)
    assert re.findall(r"(?i).{0,30}\bcontainer.{0,30}", text) == []
    assert "Jobs" in text


def test_the_table_of_processes_is_in_one_piece(tmp_path):
    name = "GATK4_MARKDUPLICATES_SPARK"
    killed = task(name, "s9", status="FAILED", exit=137)
    table = nextflow_run(tmp_path, [*oversized(name), killed]).render()
    (header,) = re.findall(r"^Process .*", table, re.MULTILINE)
    assert re.fullmatch(r"Process +Tasks +core-hours +GiB-hours +memory +time +Failed", header)


def test_tentative_and_the_page_cache_are_explained_where_they_stand(genomics):
    text = prose(genomics.render())
    assert "(tentative)" in text
    assert "Tentative advice rests on fewer than three finished containers." in text
    assert "The page cache, which is file data that Linux keeps in spare memory," in text


def test_use_above_a_request_is_not_called_a_part_of_it(tmp_path):
    shares = (661, 300, 310, 320)
    fields = {"cpus": 6, "memory": 2 * GiB, "peak_rss": 4.02 * GiB}
    tasks = [task("CRAM", f"s{share}", **fields, **{"%cpu": share}) for share in shares]
    text = prose(nextflow_run(tmp_path, tasks).render("markdown"))
    assert re.search(r"6\.61 cores on average, with 6 requested", text)
    assert not re.search(r"6\.61 of its|[234] of 4 tasks used|Close to its", text)


def test_a_failure_is_not_called_failed_twice(genomes, visit):
    for text in (genomes.render(), visit(genomes).locator("#failures").inner_text()):
        assert not re.search(r"(?i)failed\W+failed", text)
    assert "rests on 0" not in prose(cs.summarize(FIELD / "java-heap").render("cwl"))


@pytest.mark.parametrize("others", [[], [WORKFLOW]], ids=["alone", "in a workflow"])
def test_a_killed_child_is_told_at_the_top(visit, others):
    report = cs.summarize(FIELD / "killed-but-exit-0", *others)
    assert "The output may be incomplete" in headline(report)
    notice = visit(report).locator(".notice", has_text="The output may be incomplete").first
    assert notice.bounding_box()["y"] < 400


def copied(page, button):
    button.click()
    page.get_by_role("button", name="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def test_copy_gives_a_whole_config_and_copy_all_every_change(tmp_path, visit):
    report = nextflow_run(tmp_path, oversized("SORT", "COUNT"))
    page = visit(report, permissions=CLIPBOARD)
    config = copied(page, page.locator("#changes li", has_text="SORT").get_by_role("button"))
    assert re.fullmatch(r"process \{\n.*withName: .*SORT.*\n\}\n", config, re.DOTALL)
    assert "COUNT" not in config
    whole = copied(page, page.get_by_role("button", name="Copy all").first)
    assert whole == report.render("nextflow")


def test_copy_all_has_a_link_and_a_second_button_for_the_risks(genomes, visit):
    page = visit(genomes, permissions=CLIPBOARD)
    page.get_by_role("link", name="Apply").click()
    safe, risky = page.locator("#apply .copy").all()
    assert copied(page, safe) == genomes.render("cwl")
    whole = copied(page, risky)
    assert whole == genomes.render("cwl", trials=True, spot=True)
    hints = [step.get("hints", {}) for step in YAML(typ="safe").load_all(whole) if step]
    assert any({"arv:UsePreemptible", "arv:OutOfMemoryRetry"} <= hint.keys() for hint in hints)
