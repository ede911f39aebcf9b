"""Write testdata/format-1.json: `python -m tests.runs.format_1`.

It stands for the reports that users have kept, so it is no gold file: once a release has it, it
stays as it is.
"""

import os
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import crunchstat_summary as cs
from crunchstat_summary.model.container import Gap
from crunchstat_summary.model.machines import Gpu
from testdata.generator import MiB, made_up_uuid, ramp
from tests.runs.made_up import save, write_run
from tests.support.runs import PRICES, ROOT

SAMPLE = ROOT / "testdata" / "format-1.json"
GPU = Gpu(stack="cuda", devices=1, driver_version="12.2", hardware_targets=("8.6",))


def sample_text():
    """Two workflows beside a baseline, with a value for every key."""
    busy = {"keep_read": 40 * MiB, "keep_thrash": 4, "network_rx": 1000, "disk": ramp(0, 900 * MiB)}
    old = write_run(Path("old"), 0, align=1, trim=1, call=1)
    new = write_run(Path("new"), 1, align=busy, call={"ending": "out_of_memory"})
    other = write_run(Path("other"), 2, "rna", count={"ending": "preempted", "preemptible": True})
    report = cs.summarize(new, other, instance_types=PRICES)
    kinds = (one for one in report.cluster.instance_types if one.name.startswith("m5."))
    report.cluster = replace(report.cluster, instance_types=tuple(kinds)[:4])
    align, call, *_ = report.containers
    call.request_uuid, call.resubmitted_as = (made_up_uuid("xvhdp", n) for n in (1, 2))
    call.requested_at, call.owner = call.queued_at, made_up_uuid("j7d0g")
    call.gpu_requested, call.instance = GPU, replace(call.instance, gpu=GPU)
    call.gaps = [Gap(call.started_at, call.started_at + timedelta(minutes=2))]
    call.partial, call.warnings = True, ["crunchstat.txt has a gap"]
    for container in report.containers:
        if container is not align:  # for size
            container.metrics = {key: container.metrics[key] for key in ("cpu", "time")}
    Path("draft.json").write_text(report.render("json"), encoding="utf-8")
    final = save(Path("final.json"), "draft.json", "gone", baseline=old, instance_types=None)
    return final.read_text(encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        SAMPLE.write_text(sample_text(), encoding="utf-8")
        os.chdir(ROOT)
