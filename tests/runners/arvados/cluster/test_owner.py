"""A workflow owner's questions, answered through the real SDK."""

import io
import json
from dataclasses import replace

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, Step, made_up_uuid, write_workflow
from testdata.generator.steps import USER_UUID
from tests.support.cohorts import Cohort, file
from tests.support.runs import prose

PROJECT = made_up_uuid("j7d0g", "project")


@pytest.fixture
def report_of(serve):
    def read(cohort, **options):
        serve(run := cohort.run())
        return cs.summarize(run.uuid, **options)

    return read


def costs(report):
    return {sample.name: sample.cost for sample in report.samples}


def true_costs(cohort):
    return pytest.approx({name: cohort.cost_of(name) for name in cohort.names})


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("sample_input", ["sample", None], ids=["by an input", "by file names"])
def test_each_samples_cost_and_the_critical_path(report_of, seed, sample_input):
    report = report_of(cohort := Cohort(5, seed, sample_input))
    assert costs(report) == true_costs(cohort)
    assert [sample.input_bytes for sample in report.samples] == [2 * n * GiB for n in range(1, 6)]
    assert {container.step for container in report.containers if not container.sample} == {
        "joint",
        "cohort.cwl",
    }
    total = report.workflow
    assert total.cost_per_sample * 5 + total.shared_cost == pytest.approx(total.cost)
    path = cohort.critical_path()
    assert [(stage.name, stage.run_seconds) for stage in total.critical_path] == [
        (step.label, step.last.seconds) for step in path
    ]
    whole = (path[-1].last.finished_at - path[0].last.queued_at).total_seconds()
    assert sum(stage.seconds for stage in total.critical_path) == pytest.approx(whole)
    assert total.critical_path_is_estimate is False


def test_by_names_the_input_that_tells_samples_apart(report_of):
    cohort = Cohort(sample_input="donor")
    assert costs(report_of(cohort, by="donor")) == true_costs(cohort)
    report = report_of(cohort, by="no_such_input")
    assert (report.samples, report.workflow.cost_per_sample) == ([], None)


def test_every_format_and_a_saved_report_has_them_and_no_other_input(report_of):
    report = report_of(cohort := Cohort())
    saved = report.render("json")
    assert "fq.gz" not in saved
    assert "chromosome" not in saved
    for opened in (report, cs.summarize(io.BytesIO(saved.encode()), vcpus=1)):
        assert costs(opened) == true_costs(cohort)
        assert opened.workflow.critical_path == report.workflow.critical_path
        for format in ("table", "markdown", "html"):
            text = prose(opened.render(format))
            assert all(words in text for words in ("NA12878", "One more would cost", "A chain of"))
    assert report.to_frame("samples").name.tolist() == cohort.names


def test_a_failed_sample_is_named_and_left_out_of_the_cost_of_one_more(report_of):
    cohort = Cohort()
    last = cohort.truth["NA12885"][-1]
    cohort.change(last.label, attempts=last.last.but(exit_code=1))
    report = report_of(cohort)
    assert [sample.name for sample in report.samples if not sample.finished] == ["NA12885"]
    others = [cohort.cost_of(name) for name in cohort.names if name != "NA12885"]
    assert report.workflow.cost_per_sample == pytest.approx(sum(others) / 3)
    assert report.workflow.cost_per_sample_max == pytest.approx(max(others))
    assert f"{last.label} of NA12885: 1 of 8 containers failed" in report.render()


def test_a_reused_step_keeps_the_chain_and_counts_only_towards_one_more_sample(report_of):
    cohort = Cohort()
    reused = cohort.truth["NA12878"][0]
    cohort.change(reused.label, reused=True)
    report = report_of(cohort)
    sample = report.samples[0]
    assert (sample.containers, sample.reused_cost) == (4, pytest.approx(reused.last.cost))
    assert sample.cost + sample.reused_cost == pytest.approx(cohort.cost_of("NA12878"))
    assert report.workflow.cost_per_sample * 4 == pytest.approx(
        sum(map(cohort.cost_of, cohort.names))
    )
    assert "18 succeeded (1 reused)" in report.render()


@pytest.mark.parametrize("keeps_the_name", [True, False])
def test_an_expression_tool_that_breaks_the_chain_is_not_guessed_over(report_of, keeps_the_name):
    cohort = Cohort()
    for number, (name, steps) in enumerate(cohort.truth.items()):
        renamed = file(f"{name}.bam" if keeps_the_name else "x.bam", f"expression {number}")
        for call in steps[2:]:
            cohort.change(call.label, properties={**call.properties, "cwl_input": {"in": renamed}})
    report = report_of(cohort)
    if keeps_the_name:
        assert costs(report) == true_costs(cohort)
        assert report.workflow.critical_path_is_estimate
    else:
        assert report.workflow.cost_per_sample is None
        assert "can't be traced to its samples" in prose(report.render())
        assert report.workflow.critical_path == []


@pytest.mark.parametrize(
    "properties",
    [
        {"cwl_input": "text"},
        {"cwl_input": {"in": {"location": 7, "size": "big"}, "sample": {}}, "cwl_output": [None]},
        {"cwl_input": json.loads('{"a":' * 200 + "1" + "}" * 200)},
    ],
    ids=["text", "wrong types", "deep"],
)
def test_malformed_properties_cost_only_the_samples(report_of, properties):
    whole, cohort = report_of(Cohort()), Cohort()
    cohort.steps = [replace(step, properties=properties) for step in cohort.steps]
    report = report_of(cohort)
    assert (report.samples, report.partial) == ([], False)
    assert (report.workflow.cost, report.steps) == (whole.workflow.cost, whole.steps)
    assert "There is no cost per sample: " in report.render()


def test_folders_have_no_samples_and_an_estimated_path(tmp_path):
    cohort = Cohort()
    report = cs.summarize(write_workflow(tmp_path, cohort.run()))
    assert "logs on disk don't say what each step read" in report.workflow.why_no_samples
    assert (report.samples, report.workflow.critical_path_is_estimate) == ([], True)
    assert report.workflow.critical_path[-1].name == "joint"


def test_gates_take_units_samples_and_steps(serve, command):
    serve(run := Cohort().run())
    rules = {
        "wall_seconds>1h": 3,
        "wall_seconds>24h": 0,
        "cost_per_sample>0.05": 3,
        "cost_per_sample>5": 0,
        "align:cost>0.05": 3,
        "joint:containers>1": 0,
        "align:memory_peak_bytes>2G": 3,
        "aling:cost>5": 1,
    }
    assert {rule: command(run.uuid, "--fail-on", rule).status for rule in rules} == rules


def history(serve, *runs):
    def name_the_user(records):
        records["users"] = [{"uuid": USER_UUID, "full_name": "Made-up User"}]
        for request in records["container_requests"]:
            request["modified_by_user_uuid"] = USER_UUID

    runs = [replace(run, owner_uuid=PROJECT) for run in runs]
    serve(*runs, groups=[{"uuid": PROJECT, "name": "Made-up project"}], edit=name_the_user)
    return cs.summarize(PROJECT)


@pytest.mark.parametrize(
    ("names", "properties"),
    [
        (["wf.cwl (v1.0-1-g1a2b3c4)", "wf.cwl (v1.1)", "wf.cwl (0a1b2c3-dirty)"], {}),
        (["first", "second", "third"], {"template_uuid": made_up_uuid("7fd4e")}),
        (["a.cwl", "b.cwl", "c.cwl"], {"arv:gitPath": "flows/wf.cwl"}),
        (["wgs NA12878", "wgs NA12891", "wgs NA12892"], {}),
    ],
    ids=["commits", "template", "git path", "samples"],
)
def test_runs_of_one_workflow_pool_under_any_name(serve, names, properties):
    runs = [Cohort(2, day, day=day).run(name, properties) for day, name in enumerate(names)]
    report = history(serve, *runs)
    (workflow,) = report.workflows
    assert (workflow.runs, len(report.steps)) == (3, 5)
    assert [(run.name, run.owner, run.project, run.outcome) for run in report.runs] == [
        (name, "Made-up User", "Made-up project", "succeeded") for name in names
    ]
    assert workflow.median_run_cost == sorted(run.cost for run in report.runs)[1]
    assert 'id="trend"' in report.render("html")


def test_two_files_with_the_same_steps_are_two_workflows(serve):
    runs = [Cohort(2, day=day).run(name) for day, name in enumerate(["dna.cwl", "rna.cwl"])]
    assert len(history(serve, *runs).workflows) == 2


def test_a_comparison_across_a_commit_keeps_the_runner_and_names_its_baseline(serve):
    old, new = (Cohort(2, day=day).run(f"wf.cwl (v1.{day})") for day in (0, 1))
    serve(old, new)
    report = cs.summarize(new.uuid, baseline=old.uuid)
    assert {step.status for step in report.comparison.steps} == {"kept"}
    assert "The baseline is wf.cwl (v1.0), which started at 2026-03-02" in prose(report.render())


def test_a_baseline_without_a_shared_step_draws_a_warning(serve, command):
    cohort = Cohort(2)
    other = Step(cohort.run().last.but(name="other"), [Step(cohort.steps[0].last.but(name="x"))])
    serve(run := cohort.run(), other)
    assert "no step in common" in command(run.uuid, "--baseline", other.uuid, "--brief").err


def test_a_run_on_another_cluster_of_the_federation_is_whole(serve, report_of):
    local = report_of(cohort := Cohort())
    serve(run := cohort.run(), prefix="yyyyy")
    remote = cs.summarize(run.uuid.replace("zzzzz", "yyyyy"))
    assert (remote.workflow.cost, remote.partial) == (local.workflow.cost, False)
    assert (remote.workflow.cpu_seconds, remote.samples) == (
        local.workflow.cpu_seconds,
        local.samples,
    )


def test_steps_that_the_token_cant_see_are_noticed_by_their_cost(serve, command):
    def hide_the_calls(records):
        requests = records["container_requests"]
        requests[:] = [request for request in requests if not request["name"].startswith("call")]

    serve(run := Cohort().run(), edit=hide_the_calls)
    status, _, err = command(run.uuid, "--strict")
    assert (status, "part of its tree is unseen" in err) == (1, True)
