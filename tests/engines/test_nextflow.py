"""`--format nextflow`, evaluated by Groovy."""

import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB
from testdata.generator.nextflow import rna_pipeline, task, trace_text

ODD_NAMES = ["A.B", "AxB|.*", "it's", "back\\slash", "$HOME${1}", "!NOT", "größe", "a\\u000ab*/"]


def evaluated(config, names):
    if not shutil.which("groovy"):
        (pytest.fail if os.environ.get("REQUIRE_GROOVY") else pytest.skip)("no groovy on PATH")
    command = ["groovy", Path(__file__).with_name("evaluate.groovy")]
    given = json.dumps({"config": config, "names": names})
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_selector_sets_its_own_process_and_keeps_the_retry():
    uneven = [task("UNEVEN", f"s{n}", peak_rss=(26 if n == 9 else 1) * GiB) for n in range(10)]
    tasks = [*rna_pipeline(), *uneven, *(task(name, "x") for name in ODD_NAMES)]
    report = cs.summarize(io.BytesIO(trace_text(tasks).encode()))
    advice = {step.name: step.recommended.with_trial() for step in report.steps}
    found = evaluated(report.render("nextflow", trials=True), [*advice, "AxB", "X", "RNA:SORT2"])
    assert found["AxB"] == found["X"] == found["RNA:SORT2"] == {}
    for name in ("RNA:TRIM", "RNA:SORT", *ODD_NAMES):
        assert found[name] == {
            "cpus": [advice[name].vcpus] * 2,
            "memory": [advice[name].ram_bytes, 2 * advice[name].ram_bytes],
            "time": [advice[name].time_limit_seconds, 2 * advice[name].time_limit_seconds],
        }
    assert found["RNA:ALIGN"]["memory"][0] > 36 * GiB
    first, second = found["UNEVEN"]["memory"]
    assert first < 2 * GiB < 26 * GiB < second
    assert found["UNEVEN"]["errorStrategy"] == ["retry", "retry"]
