import json

import pytest

import crunchstat_summary as cs
from testdata.generator import INSTANCE_TYPES, GiB, MiB, Step, phases, ramp, scatter, write_log
from tests.support.runs import LEAN, codes, message, report_on, write_json, write_steps

OVERSIZED = LEAN.but(name="align", vcpus=8, ram=24 * GiB, memory=2 * GiB, instance="m5.2xlarge")
WIDE = OVERSIZED.but(vcpus=16, instance="cheapest")


def advice(report):
    (step,) = report.steps
    return step.recommended


class TestRecommendRam:
    def test_one_peak(self):
        # 1024 + (102.4 + 256) + 32, rounded up to 16
        assert cs.recommend_ram([GiB]) == 1424 * MiB

    def test_the_margin_shrinks_with_evidence_and_grows_with_spread(self):
        assert GiB < cs.recommend_ram([GiB] * 100) < cs.recommend_ram([GiB] * 4)
        assert cs.recommend_ram([GiB] * 4) < cs.recommend_ram([GiB, GiB, MiB, MiB])

    @pytest.mark.parametrize("peaks", [[], [-1], [float("nan")], [float("inf")]])
    def test_refuses_what_is_no_peak(self, peaks):
        with pytest.raises(ValueError, match="at least one peak"):
            cs.recommend_ram(peaks)


def test_an_oversized_scatter(tmp_path):
    report = report_on(tmp_path, *scatter(OVERSIZED, 12))
    advised = advice(report)
    assert (advised.vcpus, advised.ram_bytes) == (2, 2980 * MiB)  # all that its machine gives
    assert (advised.current_instance_type, advised.instance_type) == ("m5.2xlarge", "c5.large")
    assert advised.ram_free_up_to_bytes == 2980 * MiB
    assert advised.cost == pytest.approx(12 * 0.09 * 610 / 3600)
    assert advised.cost + advised.saving == pytest.approx(report.workflow.cost)
    assert report.workflow.saving == pytest.approx(advised.saving)
    assert not advised.tentative
    assert codes(report) == ["cpu-over-requested", "ram-over-requested"]
    assert report.findings[0].message == (
        "It used at most 1.6 of its 8 cores on average: set coresMin to 2. With less RAM too, that "
        "runs on c5.large, not m5.2xlarge, and saves about $0.63 of $0.81 a run."
    )


@pytest.mark.parametrize(("containers", "tentative"), [(1, True), (2, True), (3, False)])
def test_tentative_under_three_containers(tmp_path, containers, tentative):
    report = report_on(tmp_path, *scatter(OVERSIZED, containers))
    assert advice(report).tentative is tentative
    assert ("tentative" in report.findings[0].message) is tentative


def test_a_bare_log_gets_values(tmp_path):
    advised = advice(cs.summarize(write_log(tmp_path / "stats.txt", OVERSIZED)))
    assert (advised.vcpus, advised.ram_bytes) == (2, cs.recommend_ram([2 * GiB]))
    assert advised.saving is advised.instance_type is advised.vcore_seconds_saved is None


def test_without_a_price_list_no_dollars_are_invented(tmp_path):
    report = report_on(tmp_path, OVERSIZED, prices=None)
    advised = advice(report)
    assert advised.cost is advised.saving is advised.instance_type is report.workflow.saving is None
    assert advised.vcore_seconds_saved == pytest.approx(6 * 600)
    assert advised.mib_seconds_saved == pytest.approx((24 * GiB - advised.ram_bytes) / MiB * 600)
    assert "frees 1 core-hour and" in report.findings[0].message
    assert "$" not in report.findings[0].message


def test_says_so_when_nothing_fits(tmp_path):
    prices = write_json(tmp_path / "prices.json", {"tiny": {"VCPUs": 1, "RAM": GiB, "Price": 0.01}})
    report = report_on(tmp_path / "logs", OVERSIZED, prices=prices)
    assert (advice(report).fits, advice(report).instance_type) == (False, None)
    assert "No instance type on the price list fits" in report.findings[0].message


def test_a_spot_price_paid_is_never_set_against_a_list_price(tmp_path):
    spot = OVERSIZED.but(
        preemptible=True, instance="m5.2xlarge.preemptible", spot_prices=((-99, 0.02),)
    )
    report = report_on(tmp_path, spot)
    list_prices = [INSTANCE_TYPES[f"{n}.preemptible"].price for n in ("c5.large", "m5.2xlarge")]
    assert advice(report).instance_type == "c5.large.preemptible"
    assert advice(report).cost == pytest.approx(spot.cost * list_prices[0] / list_prices[1])
    assert 0 < advice(report).saving < spot.cost


def test_a_dearer_node_that_it_happened_to_get_is_no_saving(tmp_path):
    report = report_on(tmp_path, LEAN.but(instance="r5.large"))
    assert (advice(report).saving, report.findings) == (0, [])


def test_each_size_is_advised_apart(tmp_path):
    large = OVERSIZED.but(
        name="align_9", vcpus=16, ram=64 * GiB, memory=20 * GiB, instance="cheapest"
    )
    report = report_on(tmp_path, *scatter(OVERSIZED, 3), large)
    big, small = report.steps[0].recommended_per_size
    assert report.steps[0].recommended == big  # the one that is safe for all
    assert (small.containers, small.ram_bytes) == (3, 2980 * MiB)
    assert (big.containers, big.ram_bytes) == (1, big.ram_free_up_to_bytes)
    assert report.workflow.saving == pytest.approx(small.saving + big.saving)
    assert codes(report) == ["cpu-over-requested", "ram-over-requested"]
    assert all("requests differ by input" in finding.message for finding in report.findings)
    assert (big.from_expression, small.from_expression) == (True, True)
    assert "ResourceRequirement" not in report.render("cwl")


@pytest.mark.parametrize(("limit", "vcpus"), [(0, 2), (3600, 2), (605, 4)])
def test_fewer_cores_never_take_it_past_its_time_limit(tmp_path, limit, vcpus):
    write_steps(tmp_path, OVERSIZED.but(cpu=phases(4, *[1.9] * 39), interval=15))
    for path in tmp_path.rglob("container.json"):
        record = json.loads(path.read_text())
        write_json(path, record | {"scheduling_parameters": {"max_run_time": limit}})
    assert advice(cs.summarize(tmp_path)).vcpus == vcpus


def test_temp_space_that_has_to_rise_is_named(tmp_path):
    report = report_on(tmp_path, LEAN.but(disk=ramp(0, 32 * GiB)))
    assert "tmpdirMin to 20480 MiB and outdirMin to 20480" in message(report, "tmp-above-request")


def test_the_runner_is_advised_as_such(tmp_path):
    runner = LEAN.but(
        supervisor=True, vcpus=4, ram=16 * GiB, cpu=0.02, memory=200 * MiB, tmp=50 * GiB
    )
    report = report_on(tmp_path, runner, prices=None)
    assert (advice(report).vcpus, advice(report).ram_bytes) == (1, 1280 * MiB)
    assert codes(report) == ["cpu-over-requested", "ram-over-requested"]
    assert "ramMin to 1024 MiB in arv:WorkflowRunnerResources" in report.findings[1].message


def test_a_runner_at_its_defaults_draws_nothing(tmp_path):
    runner = LEAN.but(supervisor=True, vcpus=1, ram=1280 * MiB, cpu=0.02, memory=100 * MiB)
    assert report_on(tmp_path, runner).findings == []


class TestKills:
    KILLED = LEAN.but(name="call", ending="out_of_memory", memory=ramp(GiB, 4 * GiB))

    def test_out_of_memory_raises_by_half(self, tmp_path):
        report = report_on(tmp_path, self.KILLED)
        assert (advice(report).vcpus, advice(report).ram_bytes) == (2, 6 * GiB)
        assert codes(report) == ["out-of-memory"]
        assert "set ramMin to 6144" in report.findings[0].message

    def test_small_siblings_dont_argue_it_down(self, tmp_path):
        siblings = scatter(LEAN.but(name="call", memory=GiB), 5)
        report = report_on(tmp_path, *siblings, self.KILLED.but(name="call_6"))
        assert advice(report).ram_bytes == 6 * GiB
        assert codes(report) == ["out-of-memory"]

    def test_a_retry_shows_the_real_need(self, tmp_path):
        retry = self.KILLED.retry(ram=8 * GiB, memory=4200 * MiB)
        report = report_on(tmp_path, self.KILLED, retry)
        assert advice(report).ram_bytes == cs.recommend_ram([4200 * MiB]) < 6 * GiB
        assert len(report.steps[0].recommended_per_size) == 1
        assert "a retry peaked at 4200 MiB" in report.findings[0].message

    def test_a_retry_that_missed_the_spike_shows_nothing(self, tmp_path):
        retry = self.KILLED.retry(ram=8 * GiB, memory=GiB)
        assert advice(report_on(tmp_path, self.KILLED, retry)).ram_bytes == 6 * GiB

    def test_a_retry_that_is_killed_too_raises_from_its_own_request(self, tmp_path):
        retry = self.KILLED.retry(ram=8 * GiB, memory=8 * GiB, ending="out_of_memory")
        assert advice(report_on(tmp_path, self.KILLED, retry)).ram_bytes == 12 * GiB

    def test_an_unexplained_kill_stops_every_cut(self, tmp_path):
        roomy = OVERSIZED.but(tmp=50 * GiB)
        report = report_on(tmp_path, *scatter(roomy, 5), roomy.but(name="align_6", exit_code=137))
        advised = advice(report)
        assert (advised.vcpus, advised.ram_bytes, advised.tmp_bytes) == (8, 24 * GiB, 51 * GiB)
        assert codes(report) == ["killed"]


class TestTraps:
    @pytest.mark.parametrize(
        "end",
        [{"ending": name} for name in ("preempted", "timed_out", "cancelled", "lost", "running")]
        + [{"exit_code": 1}, {"exit_code": 137}],
    )
    def test_a_killed_or_unfinished_container_cant_argue_for_less(self, tmp_path, end):
        report = report_on(tmp_path, OVERSIZED.but(**end))
        assert advice(report) is None
        assert not [code for code in codes(report) if "over-requested" in code]

    def test_but_its_peak_is_a_floor(self, tmp_path):
        lost = OVERSIZED.but(ending="preempted", memory=10 * GiB)
        report = report_on(tmp_path, Step([lost, lost.retry(memory=GiB)]))
        assert advice(report).ram_bytes > 10 * GiB

    def test_a_cut_log_cant_argue_for_less(self, tmp_path):
        log = write_log(tmp_path / "stats.txt", OVERSIZED)
        log.write_bytes(log.read_bytes()[:-20])
        report = cs.summarize(log, vcpus=8, ram="24G")
        assert (advice(report), codes(report)) == (None, ["stats-missing"])

    def test_a_sampled_peak_is_only_a_lower_bound(self, tmp_path):
        report = report_on(tmp_path, OVERSIZED.but(memory_peak=9 * GiB), prices=None)
        assert advice(report).ram_bytes == cs.recommend_ram([9 * GiB])

    def test_page_cache_at_the_limit_is_no_reason_to_raise(self, tmp_path):
        cached = LEAN.but(cgroup=2, memory=GiB, page_cache=ramp(0, 6 * GiB), keep_read=11 * MiB)
        report = report_on(tmp_path, cached)
        assert report.containers[0].memory_peak_bytes == 4 * GiB
        assert (advice(report).ram_bytes, codes(report)) == (4 * GiB, ["memory-unknown"])
        assert (advice(report).ram_is_known, advice(report).about_right) == (False, False)
        assert report.workflow.used_mib_seconds <= 1024 * 600

    def test_a_low_peak_with_page_cache_is_safe_to_cut_to(self, tmp_path):
        report = report_on(tmp_path, OVERSIZED.but(cgroup=2, page_cache=GiB), prices=None)
        assert advice(report).ram_bytes == cs.recommend_ram([3 * GiB])

    def test_one_busy_interval_keeps_no_cores_and_its_slowdown_is_paid_for(self, tmp_path):
        spike = OVERSIZED.but(
            vcpus=16, instance="cheapest", seconds=6000, cpu=phases(16, *[1.5] * 199)
        )
        advised = advice(report_on(tmp_path, spike))
        assert advised.vcpus == 2
        assert advised.slowdown_ratio == pytest.approx(7 * 30 / 6000, rel=0.01)
        assert advised.cost == pytest.approx(0.09 * 6010 / 3600 * 1.035, rel=0.001)

    def test_a_low_mean_drops_no_parallel_phase(self, tmp_path):
        report = report_on(tmp_path, WIDE.but(cpu=phases(0.2, 0.2, 8, 0.2, 0.2)), prices=None)
        assert report.containers[0].cpu_mean_cores < 2
        assert advice(report).vcpus == 7  # 8/7 of a fifth adds 2.9%; with 6 it is 6.7%

    def test_no_container_of_a_scatter_is_slowed(self, tmp_path):
        steps = [*scatter(WIDE, 9), WIDE.but(name="align_10", cpu=6)]
        assert advice(report_on(tmp_path, *steps, prices=None)).vcpus == 6

    def test_temp_space_is_growth_against_the_request(self, tmp_path):
        roomy = LEAN.but(tmp=39 * GiB, disk_base=50 * GiB, disk=ramp(0, 4 * GiB, 0))
        report = report_on(tmp_path, roomy, prices=None)
        assert advice(report).tmp_bytes == 5 * GiB
        assert codes(report) == ["tmp-over-requested"]

    def test_a_large_disk_is_no_over_request(self, tmp_path):
        assert report_on(tmp_path, LEAN.but(tmp=4 * GiB, disk=ramp(0, 4 * GiB))).findings == []

    def test_less_ram_doesnt_shrink_a_cache_in_use(self, tmp_path):
        report = report_on(tmp_path, OVERSIZED.but(keep_read=100 * MiB))
        assert advice(report).ram_bytes < 3 * GiB
        assert advice(report).keep_cache_bytes == 24 * GiB
        assert "keep_cache at 24576" in report.findings[1].message

    def test_an_idle_cache_may_shrink(self, tmp_path):
        assert advice(report_on(tmp_path, OVERSIZED.but(keep_read=MiB))).keep_cache_bytes is None

    def test_thrashing_shows_in_bytes_even_at_a_low_miss_rate(self, tmp_path):
        report = report_on(tmp_path, LEAN.but(keep_read=10 * MiB, keep_thrash=8))
        assert report.containers[0].keep_cache_miss_ratio < 0.05
        assert advice(report).keep_cache_bytes == 8 * GiB
        assert codes(report) == ["keep-cache-thrashing"]
