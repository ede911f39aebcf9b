"""The arithmetic of savings adds up, and no option of the command is overlooked."""

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, MiB, Step, cluster_config, ramp, scatter
from tests.support.runs import LEAN, PRICES, WORKFLOW, codes, message, report_on, write_json

OVERSIZED = LEAN.but(vcpus=8, ram=24 * GiB)
SPOT = LEAN.but(name="spot", preemptible=True)


def advice(report):
    return report.steps[0].recommended


def test_the_headline_the_findings_and_the_steps_agree():
    report = cs.summarize(WORKFLOW, instance_types=PRICES)
    by_step = sum(max(step.recommended.saving, 0) for step in report.steps if step.recommended)
    by_finding = sum(finding.saving or 0 for finding in report.findings)
    assert report.workflow.saving == pytest.approx(by_step) == pytest.approx(by_finding)
    trials = [step.recommended.trial for step in report.steps if step.recommended]
    assert report.workflow.trial_saving == pytest.approx(
        sum(trial.saving for trial in trials if trial)
    )


def test_not_failing_first_is_credited_with_no_more_than_the_failure_cost(tmp_path):
    killed = LEAN.but(vcpus=16, seconds=60, ending="out_of_memory", memory=4 * GiB)
    retry = killed.retry(ram=8 * GiB, seconds=6000, memory=5 * GiB)
    report = report_on(tmp_path, killed, retry)
    savings = {finding.code: finding.saving for finding in report.findings}
    assert savings["out-of-memory"] == pytest.approx(killed.cost, rel=0.01)
    assert savings["cpu-over-requested"] > 10 * killed.cost


def test_a_preempted_attempt_is_no_part_of_a_run(tmp_path):
    whole = OVERSIZED.but(preemptible=True)
    lost = whole.but(ending="preempted", seconds=500)
    retried = report_on(tmp_path / "retried", Step([lost, lost.retry(seconds=600)]))
    assert advice(retried).saving == pytest.approx(advice(report_on(tmp_path / "a", whole)).saving)


def test_one_preemption_is_no_reason_to_leave_spot_instances(tmp_path):
    lost = SPOT.but(name="spot_9", ending="preempted")
    report = report_on(tmp_path, *scatter(SPOT, 5), Step([lost, lost.retry()]))
    assert message(report, "spot").startswith("Spot instances saved about $0.05")


@pytest.mark.parametrize("is_forced", [False, True])
def test_spot_instances_that_lose_more_than_they_save(tmp_path, is_forced):
    attempts = [SPOT.but(ending="preempted")]
    for ending in ("preempted", "preempted", "exit"):
        attempts.append(attempts[-1].retry(ending=ending))
    config = cluster_config()
    config["Containers"]["AlwaysUsePreemptibleInstances"] = is_forced
    prices = write_json(tmp_path / "config.json", config)
    said = message(report_on(tmp_path / "logs", Step(attempts), prices=prices), "spot")
    assert "more than on-demand ones" in said
    assert ("set usePreemptible to false" in said) != is_forced


def test_on_demand_steps_get_an_estimate_only_from_a_discount_in_the_report(tmp_path):
    assert "spot" not in codes(report_on(tmp_path / "alone", LEAN))
    report = report_on(tmp_path / "both", LEAN, *scatter(SPOT, 20))
    (finding,) = [
        finding for finding in report.findings if (finding.step, finding.code) == ("step", "spot")
    ]
    assert 0.5 * LEAN.cost < finding.further_saving < 0.6 * LEAN.cost


@pytest.mark.parametrize(
    ("command", "least"),
    [
        (("java", "-Xmx10g"), 10 * GiB),
        (("sh", "-c", "gatk --java-options '-Xmx10G' Tool"), 10 * GiB),
        (("java", "-jar", "tool.jar"), 4 * 3 * GiB),  # its heap is a quarter of the request
        (("samtools", "sort", "-@", "4", "-m", "2G"), 8 * GiB),
        (("sh", "-c", "sort -S 6G a | java -Xmx4g Tool"), 10 * GiB),
    ],
)
def test_no_cut_goes_below_what_the_command_may_use(tmp_path, command, least):
    report = report_on(tmp_path, OVERSIZED.but(command=command), prices=None)
    assert advice(report).with_trial().ram_bytes > least
    assert command[-1].split()[-1] in ("-Xmx10g", "2G") or "Tool" not in report.render("json")


def test_a_runner_s_own_collection_cache_is_taken_off_its_setting(tmp_path):
    command = ("arvados-cwl-runner", "--collection-cache-size=2048")
    runner = LEAN.but(supervisor=True, command=command, ram=16 * GiB, cpu=0.1, memory=200 * MiB)
    report = report_on(tmp_path, runner, prices=None)
    assert advice(report).ram_bytes == 3 * GiB
    assert "ramMin: 1024\n" in report.render("cwl")


@pytest.mark.parametrize(
    "other",
    [
        {"keep_read": 20 * MiB, "keep_cache_disk": 8 * GiB},
        {"ram": GiB, "memory": 700 * MiB, "disk_write": 1000},
    ],
    ids=["the Keep disk cache", "another job"],
)
def test_what_others_put_on_the_disk_is_not_its_temp_space(tmp_path, other):
    report = report_on(tmp_path, LEAN.but(disk=ramp(0, 8 * GiB), **other))
    assert "tmp-above-request" not in codes(report)


def test_without_prices_a_trial_keeps_a_quarter_of_the_request():
    (sort,) = (step for step in cs.summarize(WORKFLOW).steps if step.name == "sort")
    assert sort.recommended.trial.ram_bytes == 6 * GiB == sort.recommended.ram_bytes / 4


def test_memory_that_the_cache_hides_is_summed_as_a_lower_bound(tmp_path):
    assert "13.2 GiB-hours (estimate)" in cs.summarize(WORKFLOW).render("markdown")
    assert "GiB-hours (estimate)" not in report_on(tmp_path, *scatter(LEAN, 3)).render("markdown")
