"""What can be named: requests, containers, collections, projects and their Workbench pages."""

import json
import socket
import subprocess
import sys
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from crunchstat_summary.runners.arvados.ids import is_cluster_source, parse_id
from testdata.generator import START, Step, job_lines, workflow, write_collection
from tests.support.runs import CONTAINER, LEAN, ROOT

STEP = Step(LEAN.but(name="align"))
RUN = workflow(STEP, interval=60)
PROJECT, INNER, OTHER = (f"zzzzz-j7d0g-00000000000000{n}" for n in range(3))
GROUPS = [{"uuid": PROJECT}, {"uuid": INNER, "owner_uuid": PROJECT}, {"uuid": OTHER}]


def names(finished):
    assert (finished.status, finished.err) == (0, "")
    return [container["name"] for container in json.loads(finished.out)["containers"]]


@pytest.mark.parametrize(
    "args",
    [
        [RUN.uuid],
        [f" {RUN.uuid}\n"],
        [RUN.last.container_uuid],
        ["--job", RUN.uuid],
        ["--container-request", RUN.uuid, "--threads", "2"],
        ["--container", RUN.last.container_uuid],
        [RUN.uuid, RUN.uuid],
    ],
    ids=" ".join,
)
def test_a_request_or_its_container_gives_the_tree(serve, command, args):
    serve(RUN)
    assert names(command(*args, "--format", "json")) == ["workflow", "align"]


@pytest.mark.parametrize(
    "page", ["processes/{}", "container_requests/{}#Log", "#/processes/{}/?a=b"]
)
def test_a_workbench_url_is_never_visited(serve, command, page):
    serve(RUN)
    with socket.create_server(("127.0.0.1", 0)) as workbench:
        url = f"https://127.0.0.1:{workbench.getsockname()[1]}/{page.format(RUN.uuid)}"
        assert names(command(url, "--format", "json")) == ["workflow", "align"]
        workbench.setblocking(False)
        with pytest.raises(BlockingIOError):
            workbench.accept()


def test_a_collection_is_named_by_uuid_or_hash(serve):
    cluster = serve(RUN)
    content_hash = cluster.tables["collections"][STEP.log_uuid]["portable_data_hash"]
    page = f"https://127.0.0.1:{cluster.port}/collections/{content_hash.replace('+', '%2B')}"
    for source in (STEP.log_uuid, content_hash, f"keep:{content_hash}", page):
        (container,) = cs.summarize(source).containers
        assert container.uuid == STEP.last.container_uuid
        assert container.cpu_seconds == pytest.approx(1.6 * 600)


def add_collection(cluster, files):
    record = {"uuid": "zzzzz-4zz18-000000000000001", "manifest_text": cluster.keep.pack(files)}
    cluster.store.add("collections", record)
    return record["uuid"]


def test_a_crunch_v1_log_collection_is_read(serve):
    log = "".join(job_lines(LEAN, LEAN.but(seed=1))).encode()
    uuid = add_collection(serve(), {"zzzzz-8i9sb-000000000000001.log.txt": log})
    assert cs.summarize(uuid).containers[0].tasks == 2


def test_a_collection_of_other_things_is_not_fetched(serve):
    cluster = serve()
    uuid = add_collection(cluster, {"reads.bam": b"BAM", "stdout.txt": b"done\n"})
    with pytest.raises(cs.SourceError, match=f"{uuid}: the collection holds no log"):
        cs.summarize(uuid)
    assert not cluster.blocks_read


def test_an_earlier_attempt_is_read_by_its_own_uuid(serve):
    first = LEAN.but(ending="preempted", preemptible=True)
    serve(Step([first, first.retry()]))
    (container,) = cs.summarize(first.container_uuid).containers
    assert (container.outcome, container.partial) == ("preempted", False)
    assert (container.cost, container.cpu_seconds) == pytest.approx((first.cost, 1.6 * 600))


def test_a_path_that_exists_wins_unless_a_flag_says_otherwise(
    serve, command, tmp_path, monkeypatch
):
    cluster = serve(RUN)
    write_collection(tmp_path / RUN.uuid, LEAN)
    monkeypatch.chdir(tmp_path)
    assert names(command(RUN.uuid, "--format", "json")) == [RUN.uuid]
    assert not cluster.counts
    assert names(command("--job", RUN.uuid, "--format", "json")) == ["workflow", "align"]


def run_on(day, owner):
    step = LEAN.but(name="align", start=START + timedelta(days=day))
    return workflow(step, owner_uuid=owner, interval=60, fuse_ops=())


def test_a_project_gives_its_runs_and_those_of_its_subprojects(serve):
    runs = [run_on(0, PROJECT), run_on(1, INNER), run_on(2, PROJECT)]
    cluster = serve(*runs, run_on(3, OTHER), groups=GROUPS, max_page=2)
    report = cs.summarize(PROJECT, since="2026-03-03", until="2026-03-03T23:00+02:00")
    assert {container.run for container in report.containers} == {runs[1].uuid}
    assert cluster.counts["keep_block"] == 2

    report = cs.summarize(PROJECT)
    assert {container.run for container in report.containers} == {run.uuid for run in runs}
    assert {step.name: step.containers for step in report.steps} == {"align": 3, "workflow": 3}
    with pytest.raises(cs.SourceError, match="the project has no runs in the given period"):
        cs.summarize(PROJECT, since="2026-04-01")


def test_a_user_stands_for_their_home_project(serve):
    serve(RUN)
    assert len(cs.summarize("zzzzz-tpzed-000000000000000").containers) == 2


def test_local_files_need_none_of_the_cluster_s_code():
    code = "import sys, crunchstat_summary as cs; cs.summarize(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, CONTAINER], cwd=ROOT).split()
    assert b"crunchstat_summary.load" in loaded
    assert not {b"arvados", b"crunchstat_summary.runners.arvados.cluster"} & set(loaded)


PIECES = ["https://", "host", "/", "#", "?", "@", "%", "%2B", "+1", "keep:", "\0", "-", "a" * 32]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, RUN.uuid]) | st.text(max_size=3)).map("".join))
def test_any_text_is_an_id_or_gets_one_line(text):
    try:
        target = parse_id(text)
    except cs.SourceError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert is_cluster_source(text)
        assert parse_id(target.id) == target
