"""The parts of a cure that are no request: the Java heap, the retry, and spot instances."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from crunchstat_summary.engines.cwl.standard import Cwl
from testdata.generator import GiB
from tests.support.cwl import ARV, RETRY, SPOT, change, flow, granted, loaded, patch, tool, write

RAM = {"ResourceRequirement": {"ramMin": 6000}}
HEAP = change("a", (6000, 9216), current_heap_bytes=4 * GiB, heap_bytes=8 * GiB)
KILLED = change("a", (6000, 9000), needs_retry=True)
FACTOR = "memoryRetryMultiplier"


def option(default):
    return [{"id": "java", "type": "string?", "default": default, "inputBinding": {}}]


def script(entry):
    return {"InitialWorkDirRequirement": {"listing": [{"entryname": "run.sh", "entry": entry}]}}


def text():
    return "".join(path.read_text() for path in sorted(Path().iterdir()))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {"baseCommand": ["java", "-Xmx4g"]},
        {"arguments": ["--java-options", "-Xms1g -Xmx4096M"]},
        {"arguments": [{"valueFrom": "java -Xmx4G -jar $(runtime.outdir) | gzip"}]},
        {"inputs": option("-Xmx4g")},
        {"requirements": {"EnvVarRequirement": {"envDef": {"JAVA_OPTS": "-Xmx4g"}}}},
        {"requirements": script("set -e\ncat | java -Xmx4g a\njava -Xmx4g b\n")},
        {"requirements": script({"$include": "run.sh"})},
    ],
)
def test_a_literal_heap_is_changed_where_it_stands(fields):
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM, doc="It had -Xmx4g.", **fields)}})})
    if "$include" in str(fields):
        write({"run.sh": "#!/bin/sh\n[ a: {\njava -Xmx4g\n"})
    assert patch(HEAP) == ""
    assert ("-Xmx8g" in text(), text().count("-Xmx4"), "had -Xmx4g" in text()) == (True, 1, True)
    assert granted("ramMin") == {"a": 9216}


@pytest.mark.parametrize(
    ("link", "changed"),
    [
        ({"default": "-Xmx4g"}, True),
        ({"valueFrom": "-Xmx4g"}, True),
        ("own", True),
        ("bare", False),
    ],
)
def test_a_default_is_changed_only_if_it_is_what_the_step_was_given(link, changed):
    inputs = {"own": {"type": "string", "default": "-Xmx4g"}, "bare": "string"}
    main = flow({"a": {"run": "tool.cwl", "in": {"java": link}}}, inputs=inputs)
    write({"main.cwl": main, "tool.cwl": tool(hints=RAM, inputs=option("-Xmx4g"))})
    remarks = patch(HEAP)
    assert (text().count("-Xmx8g"), "-Xmx8g" in Path("tool.cwl").read_text()) == (changed, False)
    assert ("is only a default" in remarks) == (link == "own")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["-Xmx2g"], "has -Xmx2g, which is not what ran"),
        (["-Xmx4g", "-Xmx$(runtime.ram)m"], "doesn't give it as a plain size"),
        (["java -Xmx4g a | java -Xmx4g b"], "several JVMs at once"),
        (["java -Xmx4g a \\\n |\n java -Xmx2g b"], "several JVMs at once"),
        ([], "has no -Xmx"),
    ],
)
def test_another_heap_is_left_alone(arguments, reason):
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM, arguments=arguments)}})})
    remarks = patch(HEAP)
    assert (reason in remarks, "needs -Xmx8g" in remarks, "-Xmx8g" in text()) == (True, True, False)


@pytest.mark.parametrize(
    ("own", "other", "changed"),
    [(6000, 12000, True), (6000, 6000, False), (6000, "$(1)", False), ("$(1)", 12000, False)],
)
def test_a_heap_grows_only_if_each_step_that_it_serves_has_the_ram(own, other, changed):
    def step(ram):
        return {"run": "tool.cwl", "hints": {"ResourceRequirement": {"ramMin": ram}}}

    write({"main.cwl": flow({"a": step(own), "b": step(other)})})
    write({"tool.cwl": tool(arguments=["-Xmx4g"])})
    remarks = patch(HEAP)
    assert ("-Xmx8g" in text(), "and needs 9216" in remarks) == (changed, not changed)


def test_the_limit_of_another_program_changes_no_java_heap():
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM, arguments=["-Xmx4g"])}})})
    sizes = {"current_heap_bytes": 4 * GiB, "heap_bytes": 8 * GiB}
    remarks = patch(change("a", (6000, 9216), limit_option="--max-old-space-size", **sizes))
    assert ("needs --max-old-space-size=8192" in remarks, "-Xmx4g" in text()) == (True, True)


def test_an_alias_of_the_option_keeps_its_heap():
    frame = "{{in: [], out: [], run: {{class: CommandLineTool, inputs: [], outputs: [], {}}}}}"
    first = frame.format(
        "arguments: [&heap '-Xmx4g'], hints: {ResourceRequirement: {ramMin: 6000}}"
    )
    head = "cwlVersion: v1.2\nclass: Workflow\ninputs: []\noutputs: []\nsteps:\n"
    write({"main.cwl": f"{head}  a: {first}\n  b: {frame.format('arguments: [*heap ]')}\n"})
    assert patch(HEAP) == ""
    arguments = {name: process.tool["arguments"] for name, process in loaded().items()}
    assert arguments == {"a": ["-Xmx8g"], "b": ["-Xmx4g"]}


@pytest.mark.parametrize(
    ("present", "field", "factor"),
    [
        (None, FACTOR, 2),
        ({}, FACTOR, None),
        ({FACTOR: 4}, FACTOR, 4),
        ({FACTOR: 1.5}, FACTOR, 2),
        ({FACTOR: 3.8}, FACTOR, 4),
        ({"memoryRetryMultipler": 2.5}, "memoryRetryMultipler", 3),
    ],
)
def test_a_killed_step_has_a_retry_with_a_whole_factor(present, field, factor):
    hints = {} if present is None else {RETRY: present}
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM)}}, hints=hints)})
    assert patch(KILLED) == ""
    assert repr(granted(field, RETRY)["a"]) == repr(factor)


def test_new_ram_never_meets_a_fractional_factor():
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM | {RETRY: {FACTOR: 1.1}})}})})
    patch(change("a", (6000, 2001)))
    assert granted(FACTOR, RETRY) == {"a": 2}


def test_a_step_whose_request_is_an_expression_still_gets_its_retry():
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM)}})})
    patch(change("a", (6000, 9000), needs_retry=True, from_expression=True))
    assert (granted("ramMin"), granted(FACTOR, RETRY)) == ({"a": 6000}, {"a": 2})


@pytest.mark.parametrize("outer", [{}, {SPOT: {"usePreemptible": False}}])
def test_only_the_chosen_step_moves_to_spot(outer):
    main = flow({name: {"run": "tool.cwl"} for name in "ab"}, hints=outer)
    write({"main.cwl": main, "tool.cwl": tool()})
    assert patch(change("a", spot=True)) == ""
    assert granted("usePreemptible", SPOT) == {"a": True, "b": False if outer else None}


def test_spot_is_a_requirement_where_a_hint_would_lose():
    write(
        {"main.cwl": flow({"a": {"run": tool()}}, requirements={SPOT: {"usePreemptible": False}})}
    )
    assert patch(change("a", spot=True)) == ""
    step = YAML(typ="safe").load(text())["steps"]["a"]
    assert step["requirements"] == {"arv:UsePreemptible": {"usePreemptible": True}}


def test_a_tool_that_refuses_spot_stays_off_it():
    write({"main.cwl": flow({"a": {"run": tool(hints={SPOT: {"usePreemptible": False}})}})})
    assert "sets usePreemptible to false for this step" in patch(change("a", spot=True))
    assert granted("usePreemptible", SPOT) == {"a": False}


def test_a_step_that_would_be_resubmitted_gets_the_retry_that_this_needs():
    hints = {f"{ARV}PreemptionBehavior": {"resubmitNonPreemptible": True}}
    write({"main.cwl": flow({"a": {"run": tool()}}, hints=hints)})
    patch(change("a", spot=True))
    assert granted(FACTOR, RETRY) == {"a": 2}


def test_plain_cwl_gets_no_hint_of_arvados():
    plain = change("a", (6000, 9000), trial=2, spot=True, engine=Cwl(), needs_retry=True)
    write({"main.cwl": flow({"a": {"run": tool(hints=RAM)}})})
    patch(plain)
    assert granted("ramMin") == {"a": 9000}
    assert "arv" not in text() + plain.engine.snippet(plain)


def test_a_snippet_holds_the_hints_and_says_what_it_cannot_hold():
    whole = change("a", (6000, 9216), trial=3.8, spot=True, needs_retry=True, heap_bytes=8 * GiB)
    snippet = whole.engine.snippet(whole)
    assert snippet.startswith("# These settings alone don't cure it: its command needs -Xmx8g")
    assert f"    {FACTOR}: 4\n" in snippet
    assert "  arv:UsePreemptible:\n    usePreemptible: true\n" in snippet
    assert "#" not in KILLED.engine.snippet(KILLED).replace(ARV, "")
