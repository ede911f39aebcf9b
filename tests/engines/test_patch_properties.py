"""On made-up workflows, cwltool agrees on what each step gets, before a patch and after it."""

import re
from random import Random

import pytest

from crunchstat_summary.engines.cwl.arvados import ArvadosCwl
from crunchstat_summary.engines.cwl.patch.grants import grants_of
from crunchstat_summary.engines.cwl.patch.workflow import WorkflowFiles
from tests.support import cwl
from tests.support.made_up_cwl import MadeUpWorkflow

DEFAULTS = {"coresMin": 1, "ramMin": 256, "tmpdirMin": 1024}


def by_cwltool():
    """Loading validates the files too."""
    grants = {}
    for name, tool in cwl.loaded().items():
        classes = ("ResourceRequirement", cwl.RETRY, cwl.SPOT)
        asked, retry, spot = (tool.get_requirement(name)[0] or {} for name in classes)
        grants[name] = {field: asked.get(field, usual) for field, usual in DEFAULTS.items()}
        grants[name]["memoryRetryMultiplier"] = retry.get("memoryRetryMultiplier")
        grants[name]["usePreemptible"] = spot.get("usePreemptible")
    return grants


def by_the_patch():
    fields = [*DEFAULTS, "memoryRetryMultiplier", "usePreemptible"]
    return {
        tool.name: dict.fromkeys(fields)
        | {field.name: value for field, value in grants.items() if field.name in fields}
        for tool, grants in grants_of(ArvadosCwl(), WorkflowFiles("main.cwl")).items()
        if tool.name
    }


@pytest.mark.parametrize("seed", range(16))
def test_steps_get_what_was_meant_and_no_other_gets_less(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MadeUpWorkflow(random := Random(seed))
    before = by_cwltool()
    assert by_the_patch() == before

    names = random.sample(sorted(before), random.randint(1, len(before)))
    wanted = {name: random.choice([1000, 2000, 7000, 12000]) for name in names}
    trials, spots = ({name for name in names if random.random() < 0.4} for _ in range(2))
    remarks = cwl.patch(
        *(
            cwl.change(name, (before[name]["ramMin"], ram), 2 * (name in trials), name in spots)
            for name, ram in wanted.items()
        )
    )
    after = by_cwltool()
    assert by_the_patch() == after

    for name, old in before.items():
        new, ram = after[name], wanted.get(name, old["ramMin"])
        assert (new["coresMin"], new["tmpdirMin"]) == (old["coresMin"], old["tmpdirMin"])
        assert new["ramMin"] >= min(old["ramMin"], ram)
        assert name in spots or not new["usePreemptible"]
        if name in wanted and not re.search(rf"\b{name}\b[^:\n]*: ramMin is left alone", remarks):
            assert new["ramMin"] in {other for other in wanted.values() if other >= ram}
            assert name not in trials or new["memoryRetryMultiplier"] == 2
        if name in spots and f"{name}: arv:UsePreemptible is left alone" not in remarks:
            assert new["usePreemptible"] is True
    # Only what is shared is ever declined.
    assert all(
        re.search("also serves|by it too|are requirements too|laid out in a way", line)
        for line in remarks.splitlines()
    )
