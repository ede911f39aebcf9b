"""Steps, totals and queues, from folders of log collections."""

import shutil
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from crunchstat_summary.model.container import Container
from testdata.generator import START, GiB, Step, scatter, workflow, write_log, write_workflow
from tests.support.runs import LEAN, WORKFLOW, report_on, write_steps

RUNNER = {"interval": 60, "fuse_ops": (), "hoststat": False}


def later(seconds):
    return START + timedelta(seconds=seconds)


def steps_of(report):
    return {step["name"]: step for step in report.to_dict()["steps"]}


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        (["align", "align_2", "align_10"], {"align": 3}),
        (["chr_2", "chr_3"], {"chr_2": 1, "chr_3": 1}),
        (["a", "a_1", "a_02", "a_b"], {"a": 1, "a_1": 1, "a_02": 1, "a_b": 1}),
        (["chr_2", "chr_2_2", "sort"], {"chr_2": 2, "sort": 1}),
    ],
)
def test_a_scatter_is_one_step(tmp_path, names, steps):
    report = report_on(tmp_path, *(LEAN.but(name=name) for name in names))
    assert {name: step["containers"] for name, step in steps_of(report).items()} == steps


def test_a_step_sums_time_and_cost_but_never_memory(tmp_path):
    preempted = LEAN.but(preemptible=True, ending="preempted", seconds=300)
    attempts = [
        preempted,
        preempted.retry(seconds=900),
        LEAN.but(name="step_2", memory=GiB, exit_code=1),
    ]
    step = steps_of(report_on(tmp_path, Step(attempts[:2]), attempts[2]))["step"]
    counts = {"containers": 3, "succeeded": 1, "failed": 1, "preempted": 1, "retried": 1}
    assert {key: step[key] for key in counts} == counts
    times = [step[f"run_seconds_{key}"] for key in ("total", "mean", "min", "max")]
    assert times == pytest.approx([1800, 600, 300, 900], abs=1)
    assert step["memory_peak_bytes"] == 3 * GiB
    assert step["cost"] == pytest.approx(sum(attempt.cost for attempt in attempts), rel=0.001)


@pytest.mark.parametrize("instance", ["cheapest", None])
def test_steps_come_costliest_first_or_else_by_what_they_held(tmp_path, instance):
    base = LEAN.but(instance=instance)
    report = report_on(
        tmp_path, base.but(name="long", seconds=900), base.but(name="dear", vcpus=16), prices=None
    )
    assert next(iter(steps_of(report))) == "dear"


def test_shares_of_the_parent_multiply_up_to_the_share_of_the_whole(tmp_path):
    outer, inner = (workflow(LEAN, name=name, **RUNNER).last for name in ("outer", "inner"))
    write_steps(tmp_path, outer)
    write_steps(tmp_path / "outer", inner, LEAN.but(name="beside", vcpus=8))
    write_steps(tmp_path / "outer" / "inner", *scatter(LEAN.but(name="leaf"), 2))
    steps = steps_of(cs.summarize(tmp_path))
    assert [steps[name]["parent"] for name in ("leaf", "inner", "outer")] == [
        "inner",
        "outer",
        None,
    ]
    product = steps["leaf"]["cost_share_of_parent"] * steps["inner"]["cost_share_of_parent"]
    assert product == pytest.approx(steps["leaf"]["cost_share"])
    assert sum(step["cost_share"] for step in steps.values()) == pytest.approx(1)


def test_totals(tmp_path):
    preempted = LEAN.but(name="spot", preemptible=True, ending="preempted", seconds=300)
    cancelled = LEAN.but(name="cancelled", preemptible=True, ending="cancelled", seconds=120)
    root = workflow(LEAN, Step([preempted, preempted.retry(seconds=600)]), cancelled, **RUNNER)
    attempts = [attempt for step in root.walk() for attempt in step.history]
    expected = {
        "containers": 5,
        "wall_seconds": root.last.seconds,
        "cpu_seconds": sum(attempt.cpu * attempt.seconds for attempt in attempts),
        "cost": sum(attempt.cost for attempt in attempts),
        "lost_cost": preempted.cost + cancelled.cost,
        "reused_cost": 0,
        "vcore_seconds": sum(attempt.vcpus * attempt.seconds for attempt in attempts),
        "mib_seconds": sum(attempt.ram / 2**20 * attempt.seconds for attempt in attempts),
        "used_mib_seconds": sum(attempt.memory / 2**20 * attempt.seconds for attempt in attempts),
        "preempted_containers": 1,
        "preempted_vcore_seconds": 2 * 300,
        "preempted_mib_seconds": 4096 * 300,
        "peak_running": 4,
        "peak_waiting": 3,
        "partial": False,
    }
    totals = cs.summarize(write_workflow(tmp_path, root)).to_dict()["workflow"]
    assert {key: totals[key] for key in expected} == pytest.approx(expected, rel=0.002)


def test_what_bare_logs_cannot_tell_is_unknown(tmp_path):
    logs = [write_log(tmp_path / name, LEAN) for name in ("a.txt", "b.txt")]
    totals = cs.summarize(*logs).to_dict()["workflow"]
    unknown = ("cost", "lost_cost", "reused_cost", "saving", "vcore_seconds", "peak_waiting")
    assert [totals[key] for key in unknown] == [None] * len(unknown)
    assert totals["cpu_seconds"] == pytest.approx(2 * 960)


def test_a_cost_that_leaves_a_container_out_says_so(tmp_path):
    report = report_on(tmp_path, LEAN, LEAN.but(name="on premises", instance=None))
    assert report.to_dict()["workflow"]["unpriced_containers"] == 1
    assert "That leaves out 1 container of unknown price" in report.render("table")


@pytest.mark.parametrize(
    ("other", "cost"), [(Container(exit_code=0), None), (Container(outcome="waiting"), 0)]
)
def test_beside_a_reused_container_a_step_and_its_workflow_agree_on_the_cost(other, cost):
    report = cs.Report([Container(cost=1.0, reused=True), other])
    assert (report.steps[0].cost, report.workflow.cost) == (cost, cost)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_the_report_of_its_folder(tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "workflow", kind, WORKFLOW.parent, WORKFLOW.name)
    packed, loose = (cs.summarize(source).to_dict() for source in (archive, WORKFLOW))
    for key in ("steps", "workflow", "queues", "findings"):
        assert packed[key] == loose[key]


QUEUED = [
    LEAN,
    LEAN.but(name="b", start=later(200), wait=100),
    LEAN.but(name="c", start=later(400), wait=290),
    LEAN.but(name="big", start=later(1000), vcpus=8),
]


@pytest.mark.parametrize(
    ("at", "running", "waiting"),
    [(None, 1, 2), (later(-61), 0, 0), (later(0), 1, 0), (later(450), 3, 0), (later(9000), 0, 0)],
)
def test_queues_at_an_instant_by_default_the_busiest(tmp_path, at, running, waiting):
    queues = {row["queue"]: row for row in report_on(tmp_path, *QUEUED, at=at).to_dict()["queues"]}
    row = queues["m5.large"]
    assert list(queues) == ["c5.2xlarge", "m5.large"]
    assert row["at"] == (at or later(110)).strftime("%Y-%m-%dT%H:%M:%SZ")
    assert (row["running"], row["waiting"], row["total"]) == (running, waiting, running + waiting)
    assert (row["containers"], row["wait_seconds_mean"], row["wait_seconds_max"]) == (3, 150, 290)


def test_running_and_waiting_over_time(tmp_path):
    timeline = report_on(tmp_path, *QUEUED[:2]).to_dict()["workflow"]["timeline"]
    assert [(level["running"], level["waiting"], level["running_vcpus"]) for level in timeline] == [
        *((0, 1, 0), (1, 0, 2), (1, 1, 2), (2, 0, 4), (1, 0, 2), (0, 0, 0))
    ]
