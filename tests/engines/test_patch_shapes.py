"""Patches of workflows that share, import and link their parts. cwltool says what steps get."""

from pathlib import Path

import pytest

from testdata.generator import MiB
from tests.support import cwl
from tests.support.cwl import ARV, RETRY, change, flow, granted, patch, tool, write

HEAD = "cwlVersion: v1.2\nclass: Workflow\ninputs: []\noutputs: []\n"
CUT, TRIAL = change("a", (8000, 2000)), change("a", (8000, 2000), trial=2)


def ram(mebibytes=8000):
    return {"ResourceRequirement": {"ramMin": mebibytes}}


def steps(**settings):
    """A workflow in YAML, with a line of settings for each step."""
    frame = "  {}:\n    run: tool.cwl\n    in: []\n    out: []\n    {}\n"
    return HEAD + "steps:\n" + "".join(frame.format(*pair) for pair in settings.items())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"tool.cwl": tool()})


@pytest.mark.parametrize("section", ["requirements", "hints"])
@pytest.mark.parametrize(
    "unread",
    [{"run": "keep:0123+4/b.cwl"}, {"run": "gone.cwl"}, {"hints": [{"$import": "gone.yml"}]}, {}],
)
def test_a_value_that_may_serve_an_unread_step_is_raised_but_not_cut(section, unread):
    write({"main.cwl": flow({"a": {"run": "tool.cwl"}, "b": unread}, **{section: ram()})})
    assert "also serves b" in patch(CUT)
    patch(change("a", (8000, 9000)))
    assert '"ramMin": 9000' in Path("main.cwl").read_text()


@pytest.mark.parametrize(
    "fields", ["ramMin: &big-1 8000, tmpdirMin: *big-1", "tmpdirMin: &big 8000, ramMin: *big"]
)
def test_an_anchor_carries_no_change_to_another_setting(fields):
    write({"main.cwl": steps(a=f"hints: {{ResourceRequirement: {{{fields}}}}}")})
    assert patch(CUT) == ""
    assert (granted("ramMin"), granted("tmpdirMin")) == ({"a": 2000}, {"a": 8000})


def test_an_alias_stays_where_both_steps_get_the_same():
    line = "hints: {{ResourceRequirement: {{ramMin: {} }}}}".format
    write({"main.cwl": steps(a=line("&ram 8000"), b=line("*ram"), c=line("*ram"))})
    patch(CUT, change("b", (8000, 2000)))
    assert granted("ramMin") == {"a": 2000, "b": 2000, "c": 8000}
    assert Path("main.cwl").read_text().count("*ram") == 1


def test_what_fails_the_check_is_declined_and_the_rest_is_kept():
    own = "hints: {ResourceRequirement: {ramMin: 8000}}"
    write({"main.cwl": steps(a="requirements: &all []", b="requirements: *all", c=own)})
    write({"b.cwl": tool(hints=ram())})
    text = Path("main.cwl").read_text().replace("b:\n    run: tool", "b:\n    run: b")
    write({"main.cwl": text})
    remarks = patch(change("a", (256, 512)), change("c", (8000, 2000)))
    assert remarks == "a: ramMin is left alone: b would get ramMin 512 by it too"
    assert granted("ramMin") == {"a": None, "b": 8000, "c": 2000}


def test_an_empty_list_that_stands_for_other_things_too_stays_empty():
    write({"main.cwl": steps(a="hints: *none").replace("outputs: []", "outputs: &none []")})
    assert "can't be edited safely" in patch(change("a", spot=True))
    assert "Preemptible" not in Path("main.cwl").read_text()


def test_a_subworkflow_s_requirement_loses_to_one_from_outside_as_in_cwltool():
    inner = flow({"a": {"run": "tool.cwl"}}, requirements=ram())
    outer = ram() | {"SubworkflowFeatureRequirement": {}}
    write({"main.cwl": flow({"inner": {"run": inner}}, requirements=outer)})
    assert patch(CUT) == ""
    assert granted("ramMin") == {"a": 2000}


def test_a_trial_is_never_written_without_its_retry():
    write({"main.cwl": flow({"a": {"run": tool(hints=ram()), "hints": "none"}})})
    assert "is neither a map nor a list" in patch(TRIAL)
    assert "2000" not in Path("main.cwl").read_text()


@pytest.mark.parametrize("start", ["", "\ufeff", "---\n# the steps - all\n"])
def test_imported_steps_get_a_hint_that_needs_no_namespace(start):
    listed = f"{start}- id: a\n  run: tool.cwl\n  in: []\n  out: []\n"
    main = flow({}, hints=ram()) | {"steps": {"$import": "steps.yml"}}
    write({"main.cwl": main, "steps.yml": listed})
    assert patch(TRIAL) == ""
    assert granted("memoryRetryMultiplier", RETRY) == {"a": 2}
    assert cwl.is_valid("main.cwl")


@pytest.mark.parametrize(
    "namespaces", [{"arv": "http://example.org/#"}, {"ours": ARV}, {"s": "http://schema.org/"}, {}]
)
def test_a_hint_is_known_by_its_url_and_not_by_its_prefix(namespaces):
    other = {"arv:OutOfMemoryRetry": {"memoryRetryMultiplier": 5}}
    main = flow({"a": {"run": "tool.cwl"}}, hints=ram() | other)
    write({"main.cwl": main | {"$namespaces": namespaces}})
    assert patch(TRIAL) == ""
    assert granted("memoryRetryMultiplier", RETRY) == {"a": 2}


def test_a_mixin_is_followed_and_its_own_fields_win():
    def mixing(**fields):
        return {"run": "tool.cwl", "requirements": [{"$mixin": "big.yml", **fields}]}

    main = flow({"a": mixing(), "b": mixing(ramMin=6000)}, hints=ram())
    write({"main.cwl": main, "big.yml": "class: ResourceRequirement\nramMin: 8000\n"})
    assert patch(CUT) == ""
    assert granted("ramMin") == {"a": 2000, "b": 6000}


@pytest.mark.parametrize("workflow", ["main.cwl", "main.cwl#main"])
def test_the_files_that_run_are_edited_wherever_a_link_leads(workflow):
    main = flow({"a": {"run": "tool.cwl"}}, id="main")
    write({"lib/main.cwl": main, "lib/tool.cwl": tool(hints=ram()), "tool.cwl": tool(hints=ram())})
    Path("main.cwl").symlink_to("lib/main.cwl")
    assert patch(CUT, workflow=workflow) == ""
    assert granted("ramMin", workflow=workflow) == {"a": 2000}
    assert Path("main.cwl").is_symlink()


def test_a_file_under_two_names_is_one_file():
    write({"main.cwl": flow({"a": {"run": "tool.cwl"}, "b": {"run": "link.cwl"}})})
    write({"tool.cwl": tool(hints=ram())})
    Path("link.cwl").symlink_to("tool.cwl")
    assert "also serves b" in patch(CUT)


def test_an_added_value_is_not_below_the_default_of_an_older_tool():
    main = flow({"a": {"run": "tool.cwl"}, "b": {"run": "old.cwl"}})
    main["hints"] = {"ResourceRequirement": {"coresMin": 2}}
    write({"main.cwl": main, "old.cwl": tool(cwlVersion="v1.0")})
    assert "b would get ramMin 512" in patch(change("a", (256, 512)))


def test_less_ram_comes_with_a_cache_that_does_not_shrink_and_for_that_step_alone():
    outer = {f"{ARV}RuntimeConstraints": {"outputDirType": "keep_output_dir"}}
    both = {"a": {"run": "tool.cwl", "hints": ram()}, "b": {"run": "tool.cwl"}}
    write({"main.cwl": flow(both, hints=outer)})
    cache = {"current_keep_cache_bytes": 8000 * MiB, "keep_cache_bytes": 4000 * MiB}
    assert patch(change("a", (8000, 2000), **cache)) == ""
    assert granted("keep_cache", f"{ARV}RuntimeConstraints") == {"a": 4000, "b": None}
    assert set(granted("outputDirType", f"{ARV}RuntimeConstraints").values()) == {"keep_output_dir"}


def test_a_file_outside_the_folder_is_left_out_and_the_rest_applies(monkeypatch):
    runs = {"a": {"run": "../shared.cwl"}, "b": {"run": "own.cwl"}}
    sized = tool(requirements=ram())
    write({"shared.cwl": sized, "inner/own.cwl": sized, "inner/main.cwl": flow(runs)})
    monkeypatch.chdir("inner")
    remarks = patch(TRIAL, change("b", (8000, 9000)))
    assert "a: ramMin is left alone: ../shared.cwl is outside this folder" in remarks
    assert granted("ramMin") == {"a": 8000, "b": 9000}


def test_the_patch_of_a_workflow_elsewhere_applies_in_the_folder_that_it_names(monkeypatch):
    runs = {"a": {"run": "../tools/a.cwl"}}
    write({"repo/tools/a.cwl": tool(requirements=ram()), "repo/flows/main.cwl": flow(runs)})
    write({"logs/empty.txt": ""})
    repo = Path("repo").resolve()
    monkeypatch.chdir("logs")
    diff, remarks = CUT.engine.patch([CUT], "../repo/flows/main.cwl")
    assert remarks == [f"the workflow is outside this folder, so apply the patch in {repo}"]
    cwl.apply(diff, repo)
    assert granted("ramMin", workflow=str(repo / "flows/main.cwl")) == {"a": 2000}
