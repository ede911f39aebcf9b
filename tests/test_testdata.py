"""The generator and the stand-in cluster, which the other tests trust."""

import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from testdata import generator as g
from testdata.generator.samples import write_samples
from tests.support.cluster import Cluster

TESTDATA = Path(__file__).parent.parent / "testdata"
BUSY = g.Attempt(
    cpu=g.phases(0.5, 2, 1),
    disk=g.ramp(0, g.GiB, 0),
    disk_read=1e6,
    disk_write=2e6,
    network_rx=3e4,
    network_tx=4e3,
    keep_read=9e7,
    keep_write=1e6,
    keep_thrash=3,
    noise=0.2,
)


def contents(path):
    found = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
    return {file.relative_to(path): file.read_bytes() for file in found}


def pairs(words):
    return dict(zip(words[1::2], map(Decimal, words[::2]), strict=True))


def seconds(stamp):
    return datetime.fromisoformat(stamp[:26] + "+00:00").timestamp()


def test_committed_samples_are_current(tmp_path):
    write_samples(tmp_path)
    written = sorted(path.name for path in tmp_path.iterdir())
    assert written == ["container", "instance-types.json", "nextflow-trace.txt", "workflow"]
    stale = [name for name in written if contents(tmp_path / name) != contents(TESTDATA / name)]
    assert not stale, "run python -m testdata.generator"


@pytest.mark.parametrize("name", ["crunchstat.txt", "arv-mount.txt", "hoststat.txt"])
def test_deltas_and_intervals_agree_with_counters_and_times(name):
    previous, checked = {}, 0
    for line in g.lines(BUSY, name):
        if "notice:" in line:
            continue
        sample, _, change = line.replace("crunchstat: ", "").partition(" -- interval ")
        stamp, category, *words = sample.split()
        values = pairs(words)
        if change and category in previous:
            then, before = previous[category]
            deltas = pairs(change.split())
            assert float(deltas.pop("seconds")) == pytest.approx(seconds(stamp) - then, abs=0.005)
            assert deltas == {field: values[field] - before[field] for field in deltas}
            checked += 1
        previous[category] = seconds(stamp), values
    assert checked >= 60


def test_without_noise_the_logs_hold_the_figures_given():
    files = g.files(g.Attempt(seconds=100, cpu=1.5, memory=g.GiB, keep_read=1000, keep_thrash=4))
    assert "T08:01:40.000000000Z cpu 135.0000 user 15.0000 sys" in files["crunchstat.txt"]
    assert "net:keep0 0 tx 400000 rx" in files["arv-mount.txt"]
    assert "rss usage was 25%, 1073741824/4294967296 bytes" in files["crunch-run.txt"]


def test_the_seed_alone_decides_the_noise():
    assert g.files(BUSY) == g.files(BUSY.but())
    assert list(g.lines(BUSY)) != list(g.lines(BUSY.but(seed=1, uuid=BUSY.container_uuid)))


@pytest.mark.parametrize(
    ("ending", "message", "last"),
    [
        ("exit", "status code 0", "Complete"),
        ("out_of_memory", "rss usage was 99%", "Complete"),
        ("preempted", "scheduled instance terminate at 2026-03-02T08:10:00Z", "Cancelled"),
        ("timed_out", "maximum run time exceeded", "Cancelled"),
        ("cancelled", "caught signal: terminated", "Cancelled"),
        ("lost", "Starting container", "Waiting for container to finish"),
    ],
)
def test_endings(ending, message, last):
    log = g.files(g.Attempt(ending=ending))["crunch-run.txt"]
    assert message in log
    assert log.endswith(f"Z {last}\n")


def test_cost_follows_spot_prices():
    attempt = g.Attempt(seconds=3600, setup=0, spot_prices=((-500, 0.2), (900, 0.6)))
    assert attempt.cost == pytest.approx(0.25 * 0.2 + 0.75 * 0.6)


def test_joined_logs_are_in_order_of_time():
    job = list(g.job_lines(BUSY, [BUSY.but(exit_code=1), BUSY.retry()]))
    assert any(line.endswith(" 1 failure (#1, temporary) after 600 seconds\n") for line in job)
    for lines, column in [(job, 0), (g.interleaved_lines(BUSY), 0), (g.client_lines(BUSY), 1)]:
        times = [line.split()[column] for line in lines]
        assert len(times) > 600
        assert times == sorted(times)


SDK_CLIENT = """
import json, sys, arvados, arvados.collection, arvados.util
api = arvados.api("v1", num_retries=0)
def listed(table, *filters):
    return list(arvados.util.keyset_list_all(table.list, filters=list(filters)))
[project] = listed(api.groups(), ["owner_uuid", "=", sys.argv[1]])
requests = listed(api.container_requests(), ["owner_uuid", "=", project["uuid"]])
[log] = [request["log_uuid"] for request in requests if request["name"] == "step"]
with arvados.collection.CollectionReader(log, api_client=api).open("crunchstat.txt") as file:
    stats = file.read()
try:
    status = api.containers().get(uuid=sys.argv[2]).execute() and 200
except arvados.errors.ApiError as error:
    status = error.resp.status
print(json.dumps({
    "project": api.groups().get(uuid=project["uuid"]).execute()["name"],
    "requests": sorted(request["name"] for request in requests),
    "containers": len(listed(api.containers())),
    "hidden": status,
    "stats": stats,
}))
"""


def test_the_real_sdk_reads_a_generated_workflow(tmp_path):
    pytest.importorskip("arvados", reason="needs the Arvados SDK")
    top, inner = g.made_up_uuid("j7d0g", "top"), g.made_up_uuid("j7d0g", "inner")
    first = g.Attempt(seconds=60, ending="preempted")
    root = g.workflow(
        g.Step([first, first.retry()]),
        g.Attempt("queued", ending="waiting"),
        g.Attempt("busy", ending="running"),
        owner_uuid=inner,
    )
    groups = [{"uuid": top, "name": "top"}, {"uuid": inner, "name": "inner", "owner_uuid": top}]
    g.write_cluster(tmp_path, root, groups=groups)
    with Cluster(tmp_path, hidden=[first.container_uuid], max_page=2) as env:
        command = [sys.executable, "-c", SDK_CLIENT, top, first.container_uuid]
        result = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True)
    assert json.loads(result.stdout) == {
        "project": "inner",
        "requests": ["busy", "queued", "step", "workflow"],
        "containers": 4,
        "hidden": 404,
        "stats": g.files(first.retry())["crunchstat.txt"],
    }
