"""What a group's made-up Slurm jobs cost, lost and left idle."""

import re

import pytest

from testdata.generator.slurm import GiB, Job, array, month, write_dump
from tests.support.runs import prose
from tests.support.slurm import report_on_jobs

RATES = "cpu=0.1,ram=0.01,gpu=2"
HOUR = 3600
# Each ran for an hour on 8 cores and 32 GiB, which is $1.12.
IDLE = array(3, user="user1")
LOST = Job(id="2", name="sort", user="user2", state="OUT_OF_MEMORY", peak=32 * GiB)
BUSY = Job(id="3", name="train", user="user2", busy=8, peak=24 * GiB, gpus=2)


def test_lost_and_idle_resources_by_step_and_by_user(tmp_path):
    waste = report_on_jobs(tmp_path, *IDLE, LOST, BUSY).waste
    hours = {
        row.name: [
            None if amount is None else amount / unit
            for amount, unit in [
                (row.lost_vcore_seconds, HOUR),
                (row.lost_mib_seconds, 1024 * HOUR),
                (row.idle_vcore_seconds, HOUR),
                (row.idle_mib_seconds, 1024 * HOUR),
            ]
        ]
        for row in [*waste.by_step, *waste.by_user, waste.total]
    }
    assert list(hours.items()) == [
        ("align", [0, 0, 21, 90]),
        ("sort", [8, 32, None, None]),
        ("train", [0, 0, 0, 8]),
        ("user1", [0, 0, 21, 90]),
        ("user2", [8, 32, 0, 8]),
        ("Total", [8, 32, 21, 98]),
    ]
    assert waste.total.lost_cost is None


def test_use_that_is_unknown_is_not_idle(tmp_path):
    columns = ["JobID", "User", "State", "Elapsed", "AllocCPUS", "ReqMem"]
    total = report_on_jobs(tmp_path, *IDLE, columns=columns).waste.total
    assert (total.vcore_seconds, total.idle_vcore_seconds, total.idle_mib_seconds) == (
        24 * HOUR,
        None,
        None,
    )


def test_rates_price_what_was_allocated(tmp_path):
    asked_for_less = Job(id="4", name="whole", cells={"ReqCPUS": "1"})
    report = report_on_jobs(tmp_path, *IDLE, LOST, BUSY, asked_for_less, rates=RATES)
    costs = {step.name: step.cost for step in report.steps}
    assert costs == pytest.approx({"train": 5.12, "align": 3.36, "sort": 1.12, "whole": 1.12})
    total, workflow = report.waste.total, report.workflow
    assert (total.cost, total.lost_cost) == (workflow.cost, workflow.lost_cost) == (10.72, 1.12)
    assert report.waste.by_step[0].idle_cost == pytest.approx(21 * 0.1 + 90 * 0.01)
    (advice,) = report.recommendations(None, "align")
    new_price = 0.1 * advice.vcpus + 0.01 * advice.ram_bytes / GiB
    assert advice.saving == pytest.approx(3 * (1.12 - new_price))


def test_comparisons_and_gates_are_in_dollars(tmp_path, command):
    before = write_dump(tmp_path / "before.txt", array(2))
    after = write_dump(tmp_path / "after.txt", array(3, number=200))
    arguments = after, "--baseline", before, "--rates", RATES, "--fail-on"
    status, out, _ = command(*arguments, "cost>+40%")
    assert (status, command(*arguments, "cost>+60%").status) == (3, 0)
    assert "$1.12" in out


def test_without_rates_steps_are_ranked_by_what_they_held(tmp_path):
    long = Job(id="1", name="long", cores=1, ram=GiB, seconds=3 * HOUR)
    wide = Job(id="2", name="wide", cores=16, ram=GiB)
    large = Job(id="3", name="large", cores=1, ram=256 * GiB)
    report = report_on_jobs(tmp_path, long, wide, large)
    assert [step.name for step in report.steps] == ["large", "wide", "long"]


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_a_groups_report_leads_with_its_waste_and_the_changes(tmp_path, format):
    text = prose(report_on_jobs(tmp_path, *month(300), rates=RATES).render(format))
    titles = ["Lost and idle, by step", "Lost and idle, by user", "Changes to make", "Failures"]
    assert list(dict.fromkeys(re.findall("|".join(titles), text))) == titles


def test_one_users_report_leads_with_the_failures(tmp_path):
    assert "Lost and idle" not in report_on_jobs(tmp_path, LOST, BUSY).render("table")
