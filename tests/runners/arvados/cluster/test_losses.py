"""Logs that still grow, are lost or are damaged: one of them never costs the rest."""

import pytest

import crunchstat_summary as cs
from testdata.generator import Step, scatter, workflow
from tests.support.runs import LEAN

RUNNING = Step(LEAN.but(ending="running"))
RUN = workflow(*scatter(LEAN.but(name="align"), 3), interval=60)
VICTIM = RUN.children[1]

pytestmark = pytest.mark.usefixtures("impatient")


def only(step):
    (container,) = cs.summarize(step.uuid).containers
    return container


def test_a_running_container_is_read_from_its_live_log(serve):
    cluster = serve(RUNNING)
    container = only(RUNNING)
    assert (container.outcome, container.partial) == ("running", True)
    assert container.warnings == ["it is still running"]
    assert container.cpu_seconds == pytest.approx(1.6 * 600)
    assert cluster.counts["webdav"] == 6  # a listing and five files
    assert not cluster.blocks_read


@pytest.mark.parametrize(("status", "reason"), [(503, "answered 503"), (404, "doesn't serve it")])
def test_without_a_live_log_the_last_saved_one_counts(serve, status, reason):
    serve(RUNNING).refusals["webdav"] = status
    container = only(RUNNING)
    assert container.cpu_seconds == pytest.approx(1.6 * 300)
    assert container.partial
    assert "live log" in container.warnings[0]
    assert reason in container.warnings[0]


def test_a_live_log_is_read_before_any_is_saved(serve):
    serve(RUNNING, edit=lambda records: records["container_requests"][0].update(log_uuid=None))
    assert only(RUNNING).cpu_seconds == pytest.approx(1.6 * 600)


@pytest.mark.parametrize(("ending", "cpu_seconds"), [("running", 960), ("waiting", None)])
def test_a_retry_is_not_given_the_log_of_the_attempt_before(serve, ending, cpu_seconds):
    first = LEAN.but(ending="preempted", preemptible=True, cpu=1)
    step = Step([first, first.retry(ending=ending, cpu=1.6)])
    serve(step)
    containers = cs.summarize(step.uuid).containers
    assert [container.outcome for container in containers] == ["preempted", ending]
    assert [container.cpu_seconds for container in containers] == pytest.approx([600, cpu_seconds])


def own_log(cluster):
    content_hash = cluster.tables["containers"][VICTIM.last.container_uuid]["log"]
    collections = cluster.tables["collections"]
    return next(
        k for k, record in collections.items() if record["portable_data_hash"] == content_hash
    )


def block_of(cluster):
    manifest = cluster.tables["collections"][VICTIM.log_uuid]["manifest_text"]
    return manifest.split()[1].removesuffix(cluster.keep.signature)


def delete_collections(cluster):
    for uuid in (own_log(cluster), VICTIM.log_uuid):
        del cluster.tables["collections"][uuid]


def damage_manifest(cluster):
    del cluster.tables["collections"][own_log(cluster)]
    cluster.tables["collections"][VICTIM.log_uuid]["manifest_text"] = ". what\n"


def save_nothing(cluster):
    cluster.tables["container_requests"][VICTIM.uuid]["log_uuid"] = None
    cluster.tables["containers"][VICTIM.last.container_uuid]["log"] = None


def save_empty(cluster):
    cluster.tables["collections"][VICTIM.log_uuid]["manifest_text"] = ""


def lose_block(cluster):
    del cluster.blocks[block_of(cluster)]


def damage_block(cluster):
    cluster.blocks[block_of(cluster)] = b"rot"


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        (delete_collections, "its log collection can't be read: it is deleted"),
        (damage_manifest, "its manifest is damaged"),
        (save_nothing, "it left no log"),
        (save_empty, "it left no log"),
        (lose_block, "a block is missing from Keep"),
        (damage_block, "a block in Keep is damaged"),
    ],
)
def test_a_container_without_its_log_keeps_its_record_s_figures(serve, caplog, harm, reason):
    cluster = serve(RUN)
    harm(cluster)
    report = cs.summarize(RUN.uuid)
    (victim,) = [container for container in report.containers if container.partial]
    assert (victim.name, victim.outcome, victim.run_seconds) == ("align_2", "succeeded", 600)
    assert (victim.cost, victim.cpu_seconds) == (pytest.approx(VICTIM.last.cost), None)
    assert len(victim.warnings) == 1
    assert reason in victim.warnings[0]
    assert sum(container.cpu_seconds is not None for container in report.containers) == 3
    assert report.workflow.partial
    assert reason in caplog.text
    assert cluster.keep.signature not in caplog.text


def test_a_container_s_own_log_stands_in_for_the_request_s(serve):
    serve(RUN)
    expected = cs.summarize(RUN.uuid).to_dict()
    serve(RUN, missing=[VICTIM.log_uuid])
    assert cs.summarize(RUN.uuid).to_dict() == expected


def test_but_not_for_the_earlier_attempts_that_only_the_request_s_names(serve):
    first = LEAN.but(ending="lost")
    step = Step([first, first.retry()])
    serve(step, missing=[step.log_uuid])
    container = only(step)
    assert (container.attempt, container.partial) == (2, True)
    assert container.cpu_seconds == pytest.approx(1.6 * 600)


def test_what_comes_before_a_lost_block_counts(serve):
    step = Step(LEAN.but(mount=False, interval=2))
    cluster = serve(step, block_size=20_000)
    late = next(k for k, data in cluster.blocks.items() if b"T08:09:00" in data)
    del cluster.blocks[late]
    container = only(step)
    assert container.partial
    assert 0.5 * 960 < container.cpu_seconds < 960


def test_an_outage_of_keep_is_waited_for_once(serve):
    run = workflow(*scatter(LEAN.but(seconds=60), 20), interval=60)
    cluster = serve(run)
    cluster.refusals["keep_block"] = 503
    report = cs.summarize(run.uuid, threads=1)
    assert all("Keep answered 503" in container.warnings[0] for container in report.containers)
    assert report.workflow.cost == pytest.approx(sum(step.last.cost for step in run.walk()))
    assert 21 < cluster.counts["keep_block"] < 60


def test_a_keep_that_has_gone_silent_is_not_asked_for_every_log(serve, monkeypatch):
    monkeypatch.setattr("crunchstat_summary.runners.arvados.cluster.faults._SLOW_SECONDS", 0)
    run = workflow(*scatter(LEAN.but(seconds=60), 20), interval=60)
    cluster = serve(run)
    cluster.refusals["keep_block"] = 504
    assert all(container.partial for container in cs.summarize(run.uuid, threads=1).containers)
    assert cluster.counts["keep_block"] < 21


def test_steps_that_can_t_be_listed_leave_a_partial_report(serve, command):
    serve(RUN).refusals["container_requests.list"] = 500
    status, out, err = command(RUN.uuid)
    assert status == 1
    assert "# Elapsed time" in out
    assert f"{RUN.uuid}: some of its steps can't be listed" in err


def test_a_workflow_past_the_limit_is_refused(serve, monkeypatch):
    monkeypatch.setattr("crunchstat_summary.runners.arvados.cluster.search.MAX_REQUESTS", 3)
    serve(RUN)
    (error,) = cs.summarize(RUN.uuid).errors
    assert "over 3 requests" in error


def test_output_is_fetched_only_for_a_failure_and_only_from_its_end(serve):
    words = (*(f"chatter {number:090}" for number in range(30_000)), "MemoryError")
    healthy = Step(LEAN.but(last_words=words))
    failed = Step(LEAN.but(name="failed", exit_code=1, last_words=words))
    cluster = serve(healthy, failed, block_size=100_000)
    assert cs.summarize(healthy.uuid).containers[0].outcome == "succeeded"
    assert cluster.counts["keep_block"] == 1
    assert cs.summarize(failed.uuid).containers[0].cause_kind == "allocation"
    assert cluster.counts["keep_block"] <= 6  # of 40
