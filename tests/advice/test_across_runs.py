"""Advice rests on all the runs that were given, the baseline among them."""

from datetime import timedelta

import pytest

import crunchstat_summary as cs
from testdata.generator import START, GiB, MiB, Step, ramp, scatter, workflow
from testdata.generator.nextflow import task, trace_text
from tests.support.cluster.fixtures import no_settings, serve  # noqa: F401
from tests.support.histories import OVERSIZED, save, write_run
from tests.support.packing import written
from tests.support.runs import LEAN, PRICES, codes, message, report_on


def history(*sources, **options):
    return cs.summarize(*sources, instance_types=PRICES, **options).to_dict()


def changed_request(tmp_path, before, after):
    report = history(
        write_run(tmp_path / "mon", 0, align=before), write_run(tmp_path / "tue", 1, align=after)
    )
    (step,) = [step for step in report["steps"] if step["name"] == "align"]
    findings = [finding for finding in report["findings"] if finding["step"] == "align"]
    return step["recommended_per_size"], findings


def test_a_request_that_was_since_corrected_draws_no_advice(tmp_path):
    (advice,), findings = changed_request(tmp_path, 3, {"count": 3, "vcpus": 2, "ram": 4 * GiB})
    assert (advice["about_right"], advice["containers"], findings) == (True, 3, [])


def test_an_earlier_peak_stops_a_cut(tmp_path):
    (advice,), _ = changed_request(tmp_path, {"memory": 9 * GiB}, {"count": 3, "ram": 16 * GiB})
    assert 9 * GiB < advice["ram_bytes"] <= 16 * GiB


def test_a_later_run_with_more_ram_shows_the_need_after_a_kill(tmp_path):
    killed = {"ram": 4 * GiB, "memory": 4 * GiB, "ending": "out_of_memory"}
    (advice,), findings = changed_request(tmp_path, killed, {"ram": 12 * GiB, "memory": 9 * GiB})
    assert advice["ram_bytes"] > 9 * GiB
    assert findings[0]["message"].startswith(
        "1 of 2 containers ran out of memory with 4096 MiB requested. "
        "A later run had a higher ramMin, and that was enough."
    )


def test_a_heap_that_was_raised_is_not_to_be_raised_again(tmp_path):
    error = "java.lang.OutOfMemoryError: Java heap space"
    full = {"command": ("java", "-Xmx4g"), "ram": 6 * GiB, "exit_code": 1, "last_words": (error,)}
    _, findings = changed_request(tmp_path, full, {"command": ("java", "-Xmx8g"), "ram": 9 * GiB})
    assert findings[0]["message"].startswith(
        "1 of 2 containers filled the Java heap. That has been raised since."
    )


def test_a_heap_that_was_raised_within_the_same_request_is_left_alone(tmp_path):
    error = "java.lang.OutOfMemoryError: Java heap space"
    full = {"command": ("java", "-Xmx8G"), "exit_code": 1, "last_words": (error,)}
    (advice,), _ = changed_request(tmp_path, full, {"command": ("java", "-Xmx16G")})
    assert (advice["heap_bytes"], advice["ram_bytes"]) == (None, 24 * GiB)


def test_ram_is_above_a_kill_at_more_than_the_latest_request(tmp_path):
    killed = {"memory": 24 * GiB, "ending": "out_of_memory"}
    (advice,), findings = changed_request(tmp_path, killed, {"ram": 4 * GiB})
    assert (advice["ram_bytes"], advice["from_expression"]) == (36 * GiB, False)
    assert "set ramMin to 36864 MiB." in findings[0]["message"]


@pytest.mark.parametrize("as_baseline", [None, "logs", "saved", "both saved"])
def test_a_kill_after_a_cut_goes_back_above_the_earlier_peak(tmp_path, as_baseline):
    first = write_run(tmp_path / "mon", 0, align={"memory": 17 * GiB})
    killed = {"ram": 3 * GiB, "memory": 3 * GiB, "ending": "out_of_memory"}
    second = write_run(tmp_path / "tue", 1, align=killed)
    if as_baseline in ("saved", "both saved"):
        first = save(tmp_path / "mon.json", first)
    if as_baseline == "both saved":
        second = save(tmp_path / "tue.json", second)
    report = cs.summarize(second, baseline=first) if as_baseline else cs.summarize(second, first)
    (advice,) = next(step for step in report.steps if step.name == "align").recommended_per_size
    assert 17 * GiB < advice.ram_bytes <= 24 * GiB
    assert not advice.from_expression


def test_no_trial_goes_below_a_kill_in_the_baseline(tmp_path):
    cached = {"cgroup": 2, "memory": GiB, "page_cache": ramp(0, 30 * GiB), "disk_read": 60 * MiB}
    first = write_run(
        tmp_path / "mon", 0, align={"ram": 12 * GiB, "memory": 12 * GiB, "ending": "out_of_memory"}
    )
    second = write_run(tmp_path / "tue", 1, align=cached)
    trials = [
        next(
            step for step in cs.summarize(second, baseline=baseline).steps if step.name == "align"
        ).recommended.trial
        for baseline in (None, first)
    ]
    assert trials[0].ram_bytes < 12 * GiB
    assert trials[1] is None


def test_a_trials_multiplier_is_whole():
    report = cs.summarize(PRICES.with_name("workflow"), instance_types=PRICES)
    advice = [step.recommended for step in report.steps if step.recommended]
    assert [each.trial for each in advice if each.trial]
    for each in (each for each in advice if each.trial):
        assert type(each.trial.retry_multiplier) is int
        assert each.trial.retry_multiplier * each.trial.ram_bytes >= each.ram_bytes


def test_steps_after_a_failure_are_not_cut_to_fit_the_inputs_that_got_through(tmp_path):
    early = [*scatter(LEAN.but(name="trim"), 3), LEAN.but(name="trim_4", ending="out_of_memory")]
    late = scatter(OVERSIZED.but(name="late", start=START + timedelta(hours=1)), 3)
    beside = scatter(OVERSIZED.but(name="beside"), 3)
    steps = {
        step.name: step.recommended for step in report_on(tmp_path, *early, *late, *beside).steps
    }
    assert (steps["late"].vcpus, steps["late"].ram_bytes) == (8, 24 * GiB)
    assert "never reached it" in " ".join(steps["late"].evidence)
    assert steps["beside"].ram_bytes < 8 * GiB


@pytest.mark.parametrize(("cancelled", "is_cut"), [(1, True), (3, False)])
def test_a_step_of_which_much_was_cancelled_is_not_cut(tmp_path, cancelled, is_cut):
    stopped = [
        OVERSIZED.but(name=f"step_{20 + n}", ending="cancelled", seconds=100)
        for n in range(cancelled)
    ]
    (step,) = report_on(tmp_path, *scatter(OVERSIZED, 9), *stopped).steps
    assert (step.recommended.ram_bytes < 24 * GiB) == is_cut


def test_a_resubmission_proves_no_lack_of_memory(serve):  # noqa: F811
    cached = LEAN.but(cgroup=2, memory=GiB, page_cache=ramp(0, 20 * GiB), disk_read=40 * MiB)
    failed = cached.but(exit_code=1)
    root = workflow(Step(failed, resubmitted_as=Step(failed.retry(ram=8 * GiB))))
    serve(root)
    report = cs.summarize(root.uuid)
    assert "out-of-memory" not in codes(report)
    assert (
        next(step for step in report.steps if step.name == "step").recommended.ram_bytes == 4 * GiB
    )


@pytest.mark.parametrize(
    ("stated", "words"), [("74.5 GiB", "set ramMin to"), ("5.82 PiB", "no machine has")]
)
def test_ram_holds_an_allocation_whose_size_is_stated(tmp_path, stated, words):
    error = f"MemoryError: Unable to allocate {stated} for an array with shape (100000, 100000)"
    report = report_on(tmp_path, LEAN.but(exit_code=1, last_words=(error,)))
    assert words in message(report, "out-of-memory")
    ram_bytes = report.steps[0].recommended.ram_bytes
    assert ram_bytes > (74.5 + 3) * GiB if "GiB" in stated else ram_bytes == 4 * GiB


def test_failed_work_that_was_redone_with_more_makes_no_expression(tmp_path):
    def run(day, **last):
        usual = [task("CALL", f"s{n}", day * 86400, memory=4 * GiB) for n in range(3)]
        text = trace_text([*usual, task("CALL", "big", day * 86400, **last)])
        return written(tmp_path / f"trace-{day}.txt", text.encode())

    killed = run(0, memory=4 * GiB, status="FAILED", exit=137, peak_rss=None)
    (step,) = cs.summarize(killed, run(1, memory=8 * GiB, peak_rss=6 * GiB)).steps
    (advice,) = step.recommended_per_size
    assert (advice.current_ram_bytes, advice.from_expression) == (4 * GiB, False)
    assert advice.ram_bytes == 8 * GiB
