"""Made-up pipelines take the advice unread, run after run."""

from itertools import islice

import pytest

from testdata.generator import GiB
from testdata.generator.loops import arvados_rounds, nextflow_rounds
from testdata.generator.nextflow import DEFAULT_COLUMNS, WITH_REQUESTS
from testdata.generator.pipelines import pipeline
from tests.support.runs import PRICES

MENDED_WITHIN = 6


def check_ram_is_above_all_that_was_seen(rounds, margin=1.0, only_where_set=False):
    kills, peaks = [], []
    for run in rounds:
        kills, peaks = kills + run.kills, peaks + run.peaks
        for name, advised in run.advised.items():
            if only_where_set and f"{name}' {{\n" not in run.config:
                continue
            if only_where_set and advised.ram == rounds[0].requests[name].ram:
                continue
            assert all(advised.ram > size for step, size in kills if step == name)
            assert all(advised.ram >= margin * peak for step, peak in peaks if step == name)


def check_it_is_mended_and_stays_so(rounds):
    first = [run.succeeded for run in rounds].index(True)
    assert first < MENDED_WITHIN
    assert all(run.succeeded for run in rounds[first:])


def check_nothing_is_changed_back(rounds):
    """Once a run has done all its work, each value moves only one way."""
    first = [run.succeeded for run in rounds].index(True)
    for name in rounds[0].requests:
        for key in ("cores", "ram"):
            values = [getattr(run.advised[name], key) for run in rounds[first:]]
            values.insert(0, getattr(rounds[first].requests[name], key))
            assert values in (sorted(values), sorted(values, reverse=True)), (name, key)
    assert rounds[-1].advised == rounds[-1].requests


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("has_retries", [False, True])
@pytest.mark.parametrize("resume", [False, True])
def test_nextflow_with_its_requests_on_record(tmp_path, seed, has_retries, resume):
    stages = pipeline(seed + 10 * has_retries + 20 * resume, False, has_retries)
    rounds = list(islice(nextflow_rounds(stages, tmp_path, WITH_REQUESTS, resume), 8))
    check_ram_is_above_all_that_was_seen(rounds, margin=1.25)
    check_it_is_mended_and_stays_so(rounds)
    check_nothing_is_changed_back(rounds)
    for run in rounds:
        for stage in stages:
            advised, own = run.advised[stage.name], stage.request
            assert advised.ram == own.ram or advised.ram % GiB == 0
            assert advised.ram >= min(own.ram, 2 * GiB)
            assert (advised.seconds is None) == (own.seconds is None)
            assert (advised.seconds or 0) >= (own.seconds or 0)


@pytest.mark.parametrize("seed", range(12))
def test_nextflow_with_the_default_columns(tmp_path, seed):
    stages = pipeline(seed, is_generous=seed % 3 == 0, has_retries=seed % 2)
    rounds = list(islice(nextflow_rounds(stages, tmp_path, DEFAULT_COLUMNS, resume=seed > 5), 4))
    check_ram_is_above_all_that_was_seen(rounds, margin=1.25, only_where_set=True)
    for stage in stages:
        limits = [run.advised[stage.name].seconds for run in rounds]
        own = stage.request.seconds
        assert all(limit == own or (own and limit > own) for limit in limits)
    if rounds[0].succeeded:
        check_it_is_mended_and_stays_so(rounds)


@pytest.mark.parametrize("seed", range(6))
def test_nextflow_with_trials(tmp_path, seed):
    rounds = list(islice(nextflow_rounds(pipeline(seed, True), tmp_path, trials=True), 4))
    check_it_is_mended_and_stays_so(rounds)
    check_nothing_is_changed_back(rounds)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("cgroup", [1, 2])
@pytest.mark.parametrize("prices", [None, PRICES], ids=["unpriced", "priced"])
@pytest.mark.parametrize("trials", [False, True])
def test_arvados(tmp_path, seed, cgroup, prices, trials):
    stages = pipeline(seed + 2 * cgroup + 10 * trials + 20 * bool(prices), is_generous=False)
    rounds = []
    for run in islice(arvados_rounds(stages, tmp_path, cgroup, prices, trials), 8):
        rounds.append(run)
        if run.succeeded and run.advised == run.requests:
            break
    check_ram_is_above_all_that_was_seen(rounds)
    check_it_is_mended_and_stays_so(rounds)
    check_nothing_is_changed_back(rounds)


def test_generous_pipelines_end_up_using_about_half_of_their_memory(tmp_path):
    shares = []
    for seed in range(10):
        (folder := tmp_path / str(seed)).mkdir()
        first, second = islice(nextflow_rounds(pipeline(seed, is_generous=True), folder), 2)
        assert second.succeeded
        assert first.used / first.allocated < 1 / 3
        shares.append(second.used / second.allocated)
    assert sum(shares) / len(shares) > 0.45
