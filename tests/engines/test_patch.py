"""`--format patch`, applied by git and checked by cwltool."""

import json
import shutil

import pytest
from ruamel.yaml import YAML

from testdata.generator import GiB, ramp, scatter
from tests.support import cwl
from tests.support.cwl import flow, tool
from tests.support.packing import members_of
from tests.support.runs import LEAN, PIPELINE, PRICES, WORKFLOW, write_steps

WIDE = LEAN.but(name="align", vcpus=8)  # which should get 2 cores
ASKED = {"ResourceRequirement": {"coresMin": 8, "ramMin": 4096}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PIPELINE, tmp_path / "pipeline"))
    return tmp_path / "pipeline"


@pytest.fixture
def patched(command, folder, tmp_path):
    """Write a workflow, patch it for a run of these steps, and give its text and the remarks."""

    def run(document, *steps):
        text = (
            document
            if isinstance(document, str)
            else json.dumps({"cwlVersion": "v1.2", **document}, indent=2)
        )
        (folder / "main.cwl").write_bytes(text.encode())
        logs = write_steps(tmp_path / "logs", *(steps or [WIDE, LEAN.but(name="other")]))
        options = (logs, "--instance-types", PRICES, "--format", "patch", "--workflow", "main.cwl")
        status, out, err = command(*options)
        assert status == 0
        if out:
            cwl.apply(out, folder)
        assert command(*options).out == ""
        return (folder / "main.cwl").read_bytes().decode(), err

    return run


@pytest.mark.parametrize("trials", [[], ["--trials"]])
def test_a_nested_pipeline_stays_valid_and_a_second_patch_is_empty(command, folder, trials):
    options = [WORKFLOW, "--instance-types", PRICES, "--workflow", "main.cwl", *trials]
    status, _, err = command(*options, "-o", "../advice.patch")
    assert (status, members_of(folder)) == (0, members_of(PIPELINE))
    assert err.count("is not reused") == 1
    cwl.apply((folder.parent / "advice.patch").read_text(), folder)
    assert "    coresMin: 2  # to be on the safe side\n" in (folder / "tools/align.cwl").read_text()
    assert "[java, -Xmx8g, -jar," in (folder / "main.cwl").read_text()
    assert "ramMin: 19776  # wins over the tool's hint" in (folder / "main.cwl").read_text()
    for name in ("annotate", "call-variants", *["sort"] * (not trials)):
        assert (folder / f"tools/{name}.cwl").read_text() == (
            PIPELINE / f"tools/{name}.cwl"
        ).read_text()
    assert ("OutOfMemoryRetry" in (folder / "mapping.cwl").read_text()) == bool(trials)
    assert cwl.is_valid(folder / "main.cwl")
    second = command(*options)
    assert (second.status, second.out) == (0, "")
    assert "tools/align.cwl:5 has 2 already" in second.err


def test_a_requirement_outside_wins_over_a_hint_inside(patched):
    inner = tool(hints={"ResourceRequirement": {"coresMin": 3}})
    text, _ = patched(flow({"align": {"run": inner, "requirements": ASKED}}))
    step = json.loads(text)["steps"]["align"]
    assert (step["requirements"]["ResourceRequirement"]["coresMin"], step["run"]) == (2, inner)


def test_a_packed_file(patched):
    listed = [{"class": "ResourceRequirement", **ASKED["ResourceRequirement"]}]
    main = flow({}, id="#main") | {"steps": [{"id": "#main/align", "run": "#bwa.cwl"}]}
    text, _ = patched({"$graph": [tool(id="#bwa.cwl", hints=listed), main]})
    assert json.loads(text)["$graph"][0]["hints"][0]["coresMin"] == 2


@pytest.mark.parametrize(("cpu", "cores"), [(3.5, 4), (7.5, 8)])
def test_a_shared_tool_gets_what_serves_all_its_steps(patched, folder, cpu, cores):
    (folder / "shared.cwl").write_text(json.dumps(tool(requirements=ASKED)))
    steps = {name: {"run": "shared.cwl"} for name in ("align", "other")}
    _, err = patched(flow(steps), WIDE, WIDE.but(name="other", cpu=cpu))
    asked = json.loads((folder / "shared.cwl").read_text())["requirements"]["ResourceRequirement"]
    assert (asked["coresMin"], "also serves other" in err) == (cores, cores == 8)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_missing_value_is_added_and_all_else_stays(patched, line_end):
    before = (
        "# größe\ncwlVersion: v1.2\nclass: CommandLineTool\nhints:\n  ResourceRequirement:\n"
        "    ramMin: 4096  # enough\n\n    coresMin: 2\nbaseCommand: ls\ninputs: []\noutputs: []"
    ).replace("\n", line_end)
    text, _ = patched(before, LEAN.but(disk=ramp(0, 8 * GiB)))
    added = [line for line in text.split(line_end) if line not in before.split(line_end)]
    assert added == ["    tmpdirMin: 5120", "    outdirMin: 5120"]
    assert YAML(typ="safe").load(text)["hints"]["ResourceRequirement"]["tmpdirMin"] == 5120


def asking(cores):
    return {"run": tool(requirements={"ResourceRequirement": {"coresMin": cores}})}


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ({"align": asking("$(inputs.threads)")}, "has an expression"),
        ({"align": asking(6)}, "has 6, which is no longer what ran"),
        ({"map": asking(8)}, "the workflow has no step of that name"),
        ({"align": asking(8), "sub": {"run": flow({"align": asking(8)})}}, "is ambiguous"),
        (
            {"align": {"run": flow({"a": asking(8)}), "hints": {"arv:RunInSingleContainer": {}}}},
            "arv:RunInSingleContainer",
        ),
        ({"align": {"run": "https://127.0.0.1:1/bwa.cwl"}}, "is not fetched"),
        ({"align": {"run": "gone.cwl"}}, "gone.cwl: no such file"),
    ],
)
def test_what_is_left_alone_is_listed_with_the_reason(patched, steps, reason):
    text, err = patched(flow(steps))
    assert json.loads(text)["steps"] == flow(steps)["steps"]
    assert reason in err


def test_requests_that_differ_by_input_get_no_constant(patched):
    shards = [*scatter(WIDE, 2), WIDE.but(name="align_3", ram=8 * GiB)]
    text, err = patched(flow({"align": asking(8)}), *shards)
    assert ('"coresMin": 8' in text, "differ by input" in err) == (True, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file or directory"),
        ("class: Workflow\nsteps: [a\n", "it is not valid YAML (line 3)"),
        ("just: settings\n", "it is not CWL, since it has no class"),
        ("[" * 5000, "it is not valid YAML"),
        ("class: Workflow\nsteps:\n  a: {run: bad.cwl}\n", "it refers to itself"),
    ],
    ids=["missing", "broken", "no CWL", "deep", "circular"],
)
def test_a_bad_workflow_gets_one_line(command, folder, content, cause):
    if content:
        (folder / "bad.cwl").write_text(content)
    status, out, err = command(WORKFLOW, "--format", "patch", "--workflow", "bad.cwl")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith(f"crunchstat-summary: bad.cwl: {cause}")


def test_a_patch_needs_its_workflow_and_never_replaces_a_file_of_it(command, folder):
    assert command(WORKFLOW, "--format", "patch").status == 2
    options = ("--format", "patch", "--workflow", "main.cwl", "-o", "tools/sort.cwl")
    assert (command(WORKFLOW, *options).status, members_of(folder)) == (2, members_of(PIPELINE))


def test_a_step_that_was_killed_gets_more_ram_and_a_retry(patched):
    killed = LEAN.but(name="align", ending="out_of_memory")
    patched(flow({"align": {"run": tool(requirements=ASKED)}}), killed)
    assert cwl.granted("ramMin")["align"] > 4096
    assert cwl.granted("memoryRetryMultiplier", cwl.RETRY) == {"align": 2}
