"""Whole trees of requests, through the real SDK."""

import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import timedelta

import pytest

import crunchstat_summary as cs
from testdata.generator import (
    FAKE_SECRET,
    START,
    Step,
    genomics_workflow,
    scatter,
    workflow,
    write_workflow,
)
from tests.support.cluster.fixtures import use_settings
from tests.support.runs import LEAN, PRICES, REPORT_FORMATS

GENOMICS = genomics_workflow()
ALIGN, SORT = LEAN.but(name="align"), LEAN.but(name="sort")
SMALL = workflow(*scatter(ALIGN, 3), hoststat=False, interval=30)


def cost_of(root):
    return sum(attempt.cost for step in root.walk() for attempt in step.history)


def rows(report, *keys):
    return sorted(tuple(getattr(container, key) for key in keys) for container in report.containers)


def test_every_attempt_is_listed_with_the_cluster_s_own_cost(serve):
    serve(GENOMICS)
    report = cs.summarize(GENOMICS.uuid)
    assert rows(report, "step", "attempt", "outcome") == [
        *[("align", 1, "succeeded")] * 5,
        ("annotate", 1, "preempted"),
        ("annotate", 2, "succeeded"),
        ("call-variants", 1, "out_of_memory"),
        ("call-variants", 2, "succeeded"),
        ("collect-metrics", 1, "out_of_memory"),
        ("germline-variants", 1, "failed"),
        ("sort", 1, "succeeded"),
    ]
    total = report.workflow
    assert total.cost == pytest.approx(cost_of(GENOMICS))
    assert (total.name, total.cost_is_estimate, total.partial) == (
        "germline-variants",
        False,
        False,
    )
    assert total.saving > 0  # from the price list in the cluster's config
    link = f"https://workbench.zzzzz.example/processes/{GENOMICS.uuid}"
    assert report.containers[0].location == link


@pytest.mark.parametrize(
    ("options", "threads"),
    [
        ({"max_page": 1}, 8),
        ({"fail_every": 3}, 1),
        ({"fail_every": 6}, 8),
        ({"block_size": 50_000, "verify_tls": True}, 1),
    ],
    ids=str,
)
def test_the_report_is_the_same_however_the_cluster_answers(serve, options, threads):
    serve(GENOMICS)
    expected = cs.summarize(GENOMICS.uuid).to_dict()
    cluster = serve(GENOMICS, **options)
    assert cs.summarize(GENOMICS.uuid, threads=threads).to_dict() == expected
    assert bool(cluster.statuses[503]) == ("fail_every" in options)


def test_the_same_workflow_on_disk_gives_the_same_figures(serve, tmp_path):
    serve(GENOMICS)
    remote = cs.summarize(GENOMICS.uuid)
    local = cs.summarize(write_workflow(tmp_path / "logs", GENOMICS), instance_types=PRICES)
    only_in_records = {"request_uuid", "requested_at", "owner", "resubmitted_as", "attempt"}
    differs = only_in_records | {
        "origin",
        "run",
        "workflow",
        "location",
        "cost",
        "cost_is_estimate",
    }

    def figures(report):
        containers = report.to_dict()["containers"]
        return {
            container["uuid"]: {k: container[k] for k in container.keys() - differs}
            for container in containers
        }

    assert figures(remote) == figures(local)
    assert local.workflow.cost == pytest.approx(remote.workflow.cost, rel=0.001)
    assert [finding.code for finding in local.findings] == [
        finding.code for finding in remote.findings
    ]


def test_workflows_nest_to_any_depth(serve):
    root = Step(ALIGN)
    for depth in range(5):
        root = workflow(root, name=f"level{depth}", interval=60, fuse_ops=())
    serve(root)
    report = cs.summarize(root.uuid)
    assert {container.step: container.parent_step for container in report.containers} == {
        "level4": None,
        **{f"level{depth}": f"level{depth + 1}" for depth in range(4)},
        "align": "level0",
    }
    assert report.workflow.cost == pytest.approx(cost_of(root))
    assert rows(cs.summarize(root.uuid, skip_child_jobs=True), "name") == [("level4",)]


def test_a_request_that_is_its_own_ancestor_is_listed_once(serve):
    def edit(records):
        child = SMALL.children[0].last.container_uuid
        records["container_requests"][0]["requesting_container_uuid"] = child

    serve(SMALL, edit=edit)
    assert len(cs.summarize(SMALL.uuid).containers) == 4


@pytest.mark.parametrize(("ending", "outcome"), [("preempted",) * 2, ("lost", "cancelled")])
def test_a_hidden_earlier_attempt_is_read_from_its_log(serve, ending, outcome):
    first = ALIGN.but(ending=ending, preemptible=True)
    step = Step([first, first.retry()])
    serve(step, hidden=[first.container_uuid])
    report = cs.summarize(step.uuid)
    assert rows(report, "attempt", "outcome", "cost_is_estimate") == [
        (1, outcome, True),
        (2, "succeeded", False),
    ]
    assert report.workflow.lost_cost == pytest.approx(first.cost, rel=0.06)


def test_the_steps_of_a_runner_s_earlier_attempt_count(serve):
    runner = workflow(ALIGN, SORT, ending="cancelled", interval=60).last
    root = Step([runner, runner.retry()], [Step(ALIGN), Step(SORT)])

    def edit(records):
        records["container_requests"][1]["requesting_container_uuid"] = runner.container_uuid

    serve(root, edit=edit, hidden=[runner.container_uuid])
    assert rows(cs.summarize(root.uuid), "name", "parent_uuid")[:2] == [
        ("align", runner.container_uuid),
        ("sort", root.last.container_uuid),
    ]


def test_reused_and_shared_containers_are_not_charged_twice(serve):
    root = workflow(Step(ALIGN), Step(ALIGN, name="twin"), Step(SORT, reused=True))
    serve(root)
    total = cs.summarize(root.uuid).workflow
    assert total.containers == 3
    assert total.cost == pytest.approx(root.last.cost + ALIGN.cost)
    assert total.reused_cost == pytest.approx(SORT.cost)


def test_the_steps_below_a_reused_runner_are_reused_too(serve):
    def edit(records):
        first, later = records["container_requests"][0], START + timedelta(days=1)
        again = {"uuid": "zzzzz-xvhdp-000000000000002", "created_at": later.isoformat()}
        records["container_requests"].append(first | again)

    serve(SMALL, edit=edit)
    again = cs.summarize("zzzzz-xvhdp-000000000000002").workflow
    assert (again.cost, again.reused_cost) == (0, pytest.approx(cost_of(SMALL)))
    both = cs.summarize("zzzzz-xvhdp-000000000000002", SMALL.uuid).workflow
    assert (both.containers, both.cost) == (4, pytest.approx(cost_of(SMALL)))


def test_steps_that_never_started_have_no_figures_and_lose_nothing(serve):
    root = workflow(ALIGN.but(ending="never_started"), SORT.but(ending="waiting"))

    def edit(records):
        draft = {"uuid": "zzzzz-xvhdp-000000000000002", "name": "draft", "state": "Uncommitted"}
        draft["requesting_container_uuid"] = root.last.container_uuid
        records["container_requests"].append(draft)

    serve(root, edit=edit)
    report = cs.summarize(root.uuid)
    assert rows(report, "name", "outcome", "cost", "cpu_seconds")[:3] == [
        ("align", "cancelled", None, None),
        ("draft", "waiting", None, None),
        ("sort", "waiting", None, None),
    ]
    assert not report.partial


def test_a_step_that_is_named_beside_its_workflow_stays_in_it(serve):
    serve(SMALL)
    step = SMALL.children[1]
    assert rows(cs.summarize(step.uuid), "name", "workflow", "run") == [("align_2", None, None)]
    assert cs.summarize(step.uuid, SMALL.uuid).steps == cs.summarize(SMALL.uuid).steps


def test_a_step_costs_one_request_and_nothing_is_written(serve):
    root = workflow(*scatter(ALIGN.but(seconds=60), 40), interval=60)
    cluster = serve(root)
    assert len(cs.summarize(root.uuid, threads=1).containers) == 41
    assert cluster.counts.pop("keep_block") == 41
    assert cluster.counts.total() <= 16
    assert not [kind for kind in cluster.counts if kind.endswith(("update", "put", "unknown"))]


def test_only_the_files_that_the_report_needs_are_fetched(serve):
    step = Step(ALIGN.but(hoststat=True, interval=2))
    cluster = serve(step, block_size=8192)
    cs.summarize(step.uuid)
    fetched = sum(len(cluster.blocks[name]) for name in cluster.blocks_read)
    files = {k: len(v) for k, v in cluster.store.files[step.log_uuid].items() if "/" not in k}
    assert files["hoststat.txt"] > 8 * 8192
    assert fetched < sum(files.values()) - files["hoststat.txt"] + 3 * 8192


def test_progress_counts_up_to_the_size_of_the_logs(serve):
    serve(SMALL)
    calls = []
    cs.summarize(SMALL.uuid, progress=lambda *call: calls.append(call))
    assert 0 < calls[0][0] < calls[-1][0] == calls[-1][1]


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_no_secret_is_in_any_output(serve, command, format):
    cluster = serve(SMALL)
    status, out, err = command(SMALL.uuid, "--format", format, "-vv")
    assert status == 0
    assert out
    for secret in (cluster.token, cluster.keep.signature[2:42], FAKE_SECRET):
        assert secret not in out + err


def test_no_secret_is_sent_to_a_worker(serve):
    class Recorder(ThreadPoolExecutor):
        def submit(self, *call):
            sent.append(pickle.dumps(call))
            return super().submit(*pickle.loads(sent[-1]))

    cluster, sent = serve(SMALL), []
    with Recorder() as executor:
        report = cs.summarize(SMALL.uuid, executor=executor)
    assert report.to_dict() == cs.summarize(SMALL.uuid).to_dict()
    assert len(sent) == 4
    for secret in (cluster.token, cluster.keep.signature, FAKE_SECRET):
        assert secret.encode() not in b"".join(sent)


@pytest.mark.parametrize(("token", "trouble"), [(None, ""), ("expired", "refused the token")])
def test_workers_use_their_own_credentials(serve, caplog, token, trouble):
    cluster = serve(SMALL)
    env = {**os.environ, "ARVADOS_API_TOKEN": token or cluster.other_token}
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, use_settings, [env]) as executor:
        report = cs.summarize(SMALL.uuid, executor=executor)
    assert cluster.counts["collections.get"] == 4
    assert report.to_dict() == cs.summarize(SMALL.uuid).to_dict()
    assert [trouble in message for message in caplog.messages] == ([True] if trouble else [])


def test_a_failure_that_the_runner_retried_with_more_ram_is_advised_as_out_of_memory(serve):
    failed = ALIGN.but(exit_code=1, memory=2**30)
    retry = failed.retry(ram=8 * 2**30, memory=6 * 2**30)
    root = workflow(Step(failed, resubmitted_as=Step(retry)), hoststat=False, interval=30)
    serve(root)
    (finding,) = cs.summarize(root.uuid).findings
    assert finding.code == "out-of-memory"
    assert "a retry peaked at 6144 MiB: set ramMin to 7056 MiB." in finding.message
