import re

import pytest
from ruamel.yaml import YAML

from testdata.generator import GiB, MiB, ramp, workflow
from tests.support import cwl
from tests.support.runs import LEAN, report_on

TOOL = "cwlVersion: v1.2\nclass: CommandLineTool\nbaseCommand: echo\ninputs: []\noutputs: []\n"
WORKFLOW = "cwlVersion: v1.2\nclass: Workflow\ninputs: []\noutputs: []\nsteps: []\n"
THRASHING = LEAN.but(keep_read=10 * MiB, keep_thrash=8)


def documents(report):
    return list(YAML(typ="safe").load_all(report.render("cwl")))


def is_valid(path, text):
    path.write_text(text)
    return cwl.is_valid(path)


@pytest.mark.parametrize(
    ("step", "frame"),
    [
        (LEAN.but(name="a: b # c\n- d", vcpus=8), TOOL),
        (THRASHING.but(keep_cache_ram=256 * MiB), TOOL),
        (workflow(LEAN, ram=8 * GiB, interval=30).last, WORKFLOW),
    ],
    ids=["tool", "keep cache", "runner"],
)
def test_cwltool_accepts_a_pasted_snippet(tmp_path, step, frame):
    snippet = report_on(tmp_path / "logs", step).render("cwl")
    assert re.search("ramMin: |keep_cache: ", snippet)
    assert is_valid(tmp_path / "tool.cwl", frame + snippet)


def test_cwltool_would_notice_a_wrong_one(tmp_path):
    snippet = report_on(tmp_path / "logs", LEAN.but(vcpus=8)).render("cwl")
    assert not is_valid(tmp_path / "tool.cwl", TOOL + snippet.replace("ramMin", "ramLeast"))


def test_it_holds_the_values_of_the_recommendation(tmp_path):
    report = report_on(tmp_path, THRASHING.but(vcpus=8, tmp=30 * GiB, outdir=10 * GiB))
    advice, (document,) = report.to_dict()["steps"][0]["recommended"], documents(report)
    asked = document["requirements"]["ResourceRequirement"]
    assert (asked["coresMin"], asked["ramMin"] * MiB) == (advice["vcpus"], advice["ram_bytes"])
    assert (asked["tmpdirMin"] + asked["outdirMin"]) * MiB == advice["tmp_bytes"]
    cache = document["hints"]["arv:RuntimeConstraints"]["keep_cache"]
    assert cache * MiB == advice["keep_cache_bytes"]


@pytest.mark.parametrize("large", ["tmp", "outdir"])
def test_neither_mount_is_cut_below_its_default(tmp_path, large):
    (document,) = documents(report_on(tmp_path, LEAN.but(**{large: 60 * GiB}), prices=None))
    asked = document["requirements"]["ResourceRequirement"]
    assert (asked["tmpdirMin"], asked["outdirMin"]) == (1024, 1024)


def test_each_step_that_changes_is_a_document(tmp_path):
    steps = [LEAN, LEAN.but(name="wide", vcpus=16, cpu=3.5), LEAN.but(name="other", vcpus=8)]
    found = documents(report_on(tmp_path, *steps))
    assert [step["requirements"]["ResourceRequirement"]["coresMin"] for step in found] == [4, 2]


def test_a_trial_comes_only_when_asked_for_and_with_its_retry(tmp_path):
    cached = LEAN.but(cgroup=2, memory=200 * MiB, page_cache=ramp(0, 12 * GiB), keep_read=20 * MiB)
    report = report_on(tmp_path / "logs", cached)
    assert documents(report) == []
    (document,) = YAML(typ="safe").load_all(snippet := report.render("cwl", trials=True))
    assert document["requirements"]["ResourceRequirement"]["ramMin"] == 2980
    assert document["hints"] == {"arv:OutOfMemoryRetry": {"memoryRetryMultiplier": 2}}
    assert snippet.count("is not reused") == 1
    assert is_valid(tmp_path / "tool.cwl", TOOL + snippet)


@pytest.mark.parametrize("name", ["x\nhints: {}", "x\u2028hints: {}", "x\x85hints: {}", "--- a"])
def test_a_name_stays_in_its_comment(tmp_path, name):
    (document,) = documents(report_on(tmp_path, LEAN.but(name=name, vcpus=8)))
    assert list(document) == ["requirements"]


def test_it_says_when_nothing_needs_to_change(tmp_path):
    assert "about right" in report_on(tmp_path / "lean", LEAN).render("cwl")
    assert "about right" not in report_on(tmp_path / "wide", LEAN.but(vcpus=8)).render("cwl")


def test_a_step_without_advice_says_why(tmp_path):
    report = report_on(tmp_path, LEAN.but(seconds=10, interval=5))
    assert report.render("cwl").startswith("# step: no advice. It was measured for 20s or less")
    assert documents(report) == []
