import tempfile
from pathlib import Path

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import INSTANCE_TYPES, GiB, MiB, phases, ramp
from testdata.generator.attempt import IMAGE_BYTES
from tests.support.runs import LEAN, codes, report_on

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def steps(draw, endings=("exit",)):
    vcpus, ram = draw(st.integers(1, 16)), draw(st.integers(256, 60_000)) * MiB
    asked = LEAN.but(
        vcpus=vcpus,
        ram=ram,
        tmp=draw(st.integers(1, 120)) * GiB,
        keep_cache_ram=draw(st.sampled_from([0, 256 * MiB])),
        preemptible=draw(st.booleans()),
        cgroup=draw(st.sampled_from([1, 2])),
        seconds=300,
    )
    return [
        asked.but(
            name=f"step_{number}" if number > 1 else "step",
            cpu=phases(*draw(st.lists(st.floats(0.05, vcpus), min_size=1, max_size=3))),
            memory=ramp(MiB, draw(st.integers(1, ram * 95 // 100 // MiB)) * MiB),
            disk=ramp(0, draw(st.integers(0, 60)) * GiB),
            keep_read=draw(st.sampled_from([0, 50 * MiB])),
            ending=draw(st.sampled_from(endings)),
        )
        for number in range(1, draw(st.integers(1, 3)) + 1)
    ]


def under_advice(attempts, advice):
    """The same work with the advised request, on the machine that the generator picks for that."""
    changes = {
        "vcpus": advice.vcpus,
        "ram": advice.ram_bytes,
        "tmp": advice.tmp_bytes - advice.outdir_bytes,
        "outdir": advice.outdir_bytes,
        "instance": "cheapest" if advice.fits else attempts[0].node,
    }
    if advice.keep_cache_bytes:
        key = "keep_cache_ram" if advice.keep_cache_in_ram else "keep_cache_disk"
        changes[key] = advice.keep_cache_bytes

    def seconds(attempt):
        needed = [attempt.cpu((tenth + 0.5) / 10) for tenth in range(10)]
        return attempt.seconds * sum(max(cores / advice.vcpus, 1) for cores in needed) / 10

    return [attempt.but(**changes, seconds=seconds(attempt)) for attempt in attempts]


def report_of(attempts):
    with tempfile.TemporaryDirectory() as folder:
        return report_on(Path(folder), *attempts)


@quick
@given(st.lists(st.integers(0, 2**42), min_size=1, max_size=30))
def test_recommend_ram_is_above_every_peak_in_any_order(peaks):
    assert cs.recommend_ram(peaks) == cs.recommend_ram(sorted(peaks)) > max(peaks)


@quick
@given(steps(endings=("exit", "exit", "out_of_memory", "preempted", "cancelled")))
def test_advice_is_never_below_a_peak_and_fits_its_instance_type(attempts):
    report = report_of(attempts)
    for advice in report.steps[0].recommended_per_size:
        assert advice.ram_bytes >= max(
            container.memory_peak_bytes for container in report.containers
        )
        if not advice.fits:
            assert advice.instance_type is None
            continue
        node, asked = INSTANCE_TYPES[advice.instance_type], attempts[0]
        for ram in (advice.ram_bytes, advice.ram_free_up_to_bytes):
            in_ram = asked.keep_cache_ram and (advice.keep_cache_bytes or asked.keep_cache_ram)
            on_disk = 0 if in_ram else advice.keep_cache_bytes or asked.but(ram=ram).disk_cache
            overhead = in_ram + (550 + 220) * MiB + advice.vcpus * 64 * MiB * 11 // 10
            assert (ram + overhead) * 100 // 95 <= node.ram
            assert max(advice.tmp_bytes, IMAGE_BYTES) + IMAGE_BYTES + on_disk <= node.scratch
        assert advice.vcpus <= node.vcpus
        assert node.preemptible == asked.preemptible


@quick
@given(steps())
def test_a_run_under_the_advice_draws_no_more_over_requests(attempts):
    again = report_of(under_advice(attempts, report_of(attempts).steps[0].recommended))
    assert not [code for code in codes(again) if "over-requested" in code]


@quick
@given(steps(), st.booleans())
def test_following_all_the_advice_never_raises_the_cost_of_a_run_without_failures(attempts, trials):
    before = report_of(attempts)
    advice = before.steps[0].recommended
    assume(advice.fits)
    after = report_of(under_advice(attempts, advice.with_trial() if trials else advice))
    promised = advice.saving + (advice.trial.saving if trials and advice.trial else 0)
    assert after.workflow.cost <= before.workflow.cost + 1e-6
    if not (trials and advice.trial):  # a trial is priced with the same slowdown as the safe advice
        assert before.workflow.cost - after.workflow.cost >= 0.9 * promised - 1e-6
