"""The unmodified arvados-cwl-runner, with this package installed over the Arvados tool.

RUNNER_PYTHON names the Python of such an environment; docs/embedding.md says how to make one.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, GiB, MiB, Step, scatter, workflow, write_cluster
from tests.support import cwl
from tests.support.cluster import Cluster
from tests.support.cluster.server import isolated_env
from tests.support.runs import LEAN, PIPELINE, PRICES, ROOT, WORKFLOW

PREEMPTED = LEAN.but(name="retried", ending="preempted", preemptible=True)
SCATTER = scatter(LEAN.but(name="align", vcpus=8, ram=24 * GiB), 6)
DAMAGED = Step(LEAN.but(name="damaged"))
RUN = workflow(
    *SCATTER,
    DAMAGED,
    LEAN.but(name="brief", seconds=0),
    LEAN.but(name="killed", ending="out_of_memory"),
    LEAN.but(name="heap", exit_code=1, last_words=("java.lang.OutOfMemoryError: Java heap space",)),
    Step([PREEMPTED, PREEMPTED.retry()]),
    Step(LEAN.but(name="from-before"), reused=True),
    interval=60,
)


@pytest.fixture(scope="module")
def python():
    if path := os.environ.get("RUNNER_PYTHON"):
        return Path(path).absolute()
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop("RUNNER_PYTHON doesn't name an environment with arvados-cwl-runner")


def run(command, env):
    env = {name: value for name, value in env.items() if name != "PYTHONPATH"}
    finished = subprocess.run(command, env=env, cwd=env["HOME"], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def finished(python, tmp_path_factory):
    folder = write_cluster(tmp_path_factory.mktemp("cluster"), RUN)
    for log in (folder / "logs" / DAMAGED.log_uuid).rglob("crunchstat.txt"):
        log.write_bytes(log.read_bytes()[:-20])
    cluster = Cluster(folder, hidden=[PREEMPTED.container_uuid])
    with cluster as env:
        script = Path(__file__).with_name("finish_steps.py")
        result = json.loads(run([python, script, *(step.uuid for step in RUN.children)], env))
    return {**result, "token": cluster.token}


def test_every_step_gets_our_page_and_keeps_its_status(finished):
    assert len(finished["steps"]) == len(RUN.children)
    for name, step in finished["steps"].items():
        assert step["status"] == ("permanentFail" if name in ("killed", "heap") else "success")
        assert name in step["page"]
        assert "Content-Security-Policy" in step["page"]
        assert FAKE_SECRET not in step["page"]
        assert finished["token"] not in step["page"]


def test_findings_become_notes_that_name_their_step(finished):
    notes = {name: step["notes"] for name, step in finished["steps"].items()}
    for step in SCATTER:
        assert notes[step.label]
        assert all(note.startswith(f"{step.label} ") for note in notes[step.label])
        assert "coresMin" in " ".join(notes[step.label])
    assert "memory" in notes["killed"][0]
    assert notes["brief"] == []


def test_a_failed_step_s_page_opens_with_its_cause(finished):
    page = finished["steps"]["heap"]["page"].partition("<main>")[2]
    assert page.index("Cause: the Java heap was full") < page.index("Run time")
    assert "OutOfMemoryError: Java heap space" in page


def submitted(python, folder, count):
    """The requests that the runner commits for main.cwl, by name, until it has so many or ends."""
    cluster = Cluster(write_cluster(folder))
    cluster.config["Services"] |= {
        name: {"ExternalURL": ""} for name in ("Workbench1", "Controller")
    }

    def committed():
        requests = list(cluster.tables["container_requests"].values())
        return {
            request["name"]: request
            for request in requests
            if request["name"] and request["state"] == "Committed"
        }

    command = [python.with_name("arvados-cwl-runner"), "--local", "--disable-git", "main.cwl"]
    with cluster as env, subprocess.Popen(command, env=env) as runner:
        deadline = time.monotonic() + 90
        while len(committed()) < count and runner.poll() is None and not cluster.statuses[422]:
            assert time.monotonic() < deadline or runner.kill()
            time.sleep(0.1)
        runner.kill()
    return committed()


def test_the_runner_makes_the_patched_requests(python, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PIPELINE, tmp_path / "pipeline"))
    report = cs.summarize(WORKFLOW, instance_types=PRICES)
    cwl.apply(report.render("patch", workflow="main.cwl", trials=True), ".")
    advice = {step.name: step.recommended.with_trial() for step in report.steps if step.parent}
    requests = submitted(python, tmp_path / "cluster", len(advice))
    asked = {name: request["runtime_constraints"] for name, request in requests.items()}
    assert {name: (wanted["vcpus"], wanted["ram"]) for name, wanted in asked.items()} == {
        name: (advised.vcpus, advised.ram_bytes) for name, advised in advice.items()
    }
    assert asked["align"]["keep_cache_disk"] == advice["align"].keep_cache_bytes
    assert "-Xmx8g" in requests["collect-metrics"]["command"]


def test_a_fractional_retry_is_refused_and_the_patched_one_is_submitted(
    python, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    image = YAML(typ="safe").load(PIPELINE / "main.cwl")["hints"]
    hints = {"ResourceRequirement": {"ramMin": 8001}, cwl.RETRY: {"memoryRetryMultiplier": 3.8}}
    inner = cwl.flow({}, requirements={"ResourceRequirement": {"ramMin": 500}})
    main = cwl.flow(
        {"a": {"run": cwl.tool(hints=hints)}},
        hints=image,
        requirements={"SubworkflowFeatureRequirement": {}, cwl.SPOT: {"usePreemptible": False}},
    ) | {"$namespaces": {"arv": cwl.ARV}}
    cwl.write({"main.cwl": main})
    assert submitted(python, tmp_path / "before", 1) == {}

    main["steps"]["inner"] = {"run": "inner.cwl", "in": [], "out": []}
    steps = [{"id": name, "run": cwl.tool(), "in": [], "out": []} for name in "bc"]
    inner["steps"] = {"$import": "steps.yml"}
    cwl.write({"main.cwl": main, "inner.cwl": inner, "steps.yml": steps})
    trial = cwl.change("a", (8001, 2001), trial=2)
    assert cwl.patch(trial, cwl.change("b", (500, 500), spot=True)) == ""
    assert {
        name: (
            request["runtime_constraints"]["ram"] / MiB,
            request["scheduling_parameters"]["preemptible"],
        )
        for name, request in submitted(python, tmp_path / "after", 3).items()
    } == {"a": (2001, False), "b": (500, True), "c": (500, False)}


def test_the_page_knows_what_the_sparse_record_lacks(finished):
    assert "reused" in finished["steps"]["from-before"]["page"].lower()
    assert PREEMPTED.container_uuid in finished["steps"]["retried"]["page"]


def test_only_a_damaged_log_is_worth_a_warning(finished):
    ours = [entry for entry in finished["logged"] if not entry[2].startswith(("killed ", "heap "))]
    ((logger, level, message),) = ours
    assert (logger, level) == ("crunchstat_summary", "WARNING")
    assert message.startswith("damaged (")
    assert "unable to generate" not in str(finished["logged"])


def test_no_process_is_started_and_pandas_is_not_imported(finished):
    assert finished["processes"] == []
    assert "crunchstat_summary.reports.html" in finished["modules"]
    assert "pandas" not in finished["modules"]


def test_the_runner_starts_although_it_pins_the_other_tool(python, tmp_path):
    version = run([python.with_name("arvados-cwl-runner"), "--version"], isolated_env(tmp_path))
    assert "3.2.1" in version


def test_no_file_of_the_other_tool_is_left(python, tmp_path):
    code = "import crunchstat_summary as package; print(*package.__path__)"
    installed = Path(run([python, "-c", code], isolated_env(tmp_path)).strip())

    def names(package):
        paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(package) for path in paths}

    assert names(installed) <= names(ROOT / "crunchstat_summary")
    assert len(list(installed.parent.glob("crunchstat_summary-*"))) == 1
