"""Which prices apply to which containers."""

import io
import json
import subprocess
import sys

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB
from tests.support.runs import CONTAINER, LEAN, PRICES, ROOT, TRACE, prose, report_on

RATES = "cpu=0.03,ram=0.004,gpu=1.2"


def test_instance_types_do_not_price_a_trace(command):
    status, out, err = command(TRACE, "--instance-types", PRICES, "--format", "json")
    workflow = json.loads(out)["workflow"]
    assert (status, workflow["cost"], workflow["saving"]) == (0, None, None)
    assert "use --rates" in err


def test_a_saving_never_stands_beside_an_unknown_cost(tmp_path):
    report = report_on(tmp_path, LEAN.but(instance=None, vcpus=8, ram=24 * GiB))
    assert 0 < report.workflow.saving < report.workflow.cost
    assert report.workflow.cost_is_estimate


def test_a_price_list_may_be_in_flow_style(tmp_path):
    path = tmp_path / "prices.yml"
    path.write_text("{small: {VCPUs: 8, RAM: 64GiB, IncludedScratch: 500GB, Price: 0.5}}\n")
    (step,) = cs.summarize(CONTAINER, instance_types=path).steps
    assert step.recommended.instance_type == "small"


def test_rates_price_what_was_allocated():
    report = cs.summarize(TRACE, rates=RATES)
    totals = report.workflow
    expected = (0.03 * totals.vcore_seconds + 0.004 * totals.mib_seconds / 1024) / 3600
    assert totals.cost == pytest.approx(expected)
    assert 0 < totals.saving < totals.cost
    assert 0 < totals.lost_cost < totals.cost
    assert totals.cost == cs.summarize(TRACE, rates={"cpu": 0.03, "ram": 0.004}).workflow.cost


def test_rates_leave_a_price_of_its_own_alone():
    assert (
        cs.summarize(CONTAINER, rates="cpu=100").workflow.cost
        == cs.summarize(CONTAINER).workflow.cost
    )


def test_a_saved_report_takes_new_rates_and_else_keeps_its_own():
    saved = cs.summarize(TRACE, rates="cpu=1").render("json").encode()
    costs = [
        cs.summarize(io.BytesIO(saved), **options).workflow.cost
        for options in ({}, {"vcpus": 1}, {"rates": "cpu=2"})
    ]
    assert costs == pytest.approx([costs[0], costs[0], 2 * costs[0]])


def test_a_gate_is_in_dollars_with_rates(command):
    assert command(TRACE, "--rates", RATES, "--fail-on", "cost>0.01").status == 3
    assert command(TRACE, "--rates", RATES, "--fail-on", "cost>1000").status == 0


@pytest.mark.parametrize(
    "rates", ["", "0.03", "cpu=-1", "cpu=nan", "disk=1", "cpu=0", "cpu=1,cpu=2"]
)
def test_rates_that_make_no_sense_are_refused(command, rates):
    status, _, err = command(TRACE, "--rates", rates)
    assert status == 2
    assert "write them like cpu=0.03" in err


def test_a_patch_for_a_trace_says_what_to_use(command):
    status, _, err = command(TRACE, "--workflow", ROOT / "testdata" / "pipeline" / "main.cwl")
    assert status == 2
    assert "there is no patch for Nextflow: use --format nextflow" in err


def test_a_report_on_two_runners_names_both_formats():
    text = prose(cs.summarize(TRACE, CONTAINER).render())
    assert "--format nextflow" in text
    assert "--format cwl" in text


def test_a_kill_is_not_for_memory_where_nothing_enforces_the_request(tmp_path):
    hold = "import time; held = b'x' * (240 * 2**20); time.sleep(30)"
    killed = ["timeout", "-s", "KILL", "1.5", sys.executable, "-c", hold]
    record = [sys.executable, ROOT / "bin" / "crunchstat-record", "--ram", "256M", "-d", tmp_path]
    subprocess.run([*record, "--", *killed], capture_output=True, check=False)
    (container,) = cs.summarize(tmp_path).containers
    assert container.memory_peak_bytes > 0.9 * container.ram_requested_bytes
    assert (container.exit_code, container.outcome) == (137, "failed")
