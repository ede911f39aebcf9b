"""`--format nextflow`, evaluated by Groovy."""

import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import crunchstat_summary as cs
from testdata.generator import GiB, MiB
from testdata.generator.nextflow import DEFAULT_COLUMNS, WITH_REQUESTS, task, trace_text
from tests.support.runs import ROOT, codes, message

CASES = ROOT / "testdata" / "nextflow-cases"
ALIGN, HOUR = "OTTERS:MAIN:ALIGN", 3600
ODD_NAMES = ["A.B", "AxB|.*", "it's", "back\\slash", "$HOME${1}", "!NOT", "größe", "a\\u000ab*/"]
KILLED = {"status": "FAILED", "exit": 137, "%cpu": None, "peak_rss": None}
UNMEASURED = {"%cpu": None, "peak_rss": None}


def of_tasks(*runs, columns=WITH_REQUESTS):
    return cs.summarize(*(io.BytesIO(trace_text(run, columns).encode()) for run in runs))


def config_of_runs(folder, *runs, columns=WITH_REQUESTS):
    for number, run in enumerate(runs):
        (folder / f"trace{number}.txt").write_text(trace_text(run, columns))
    return cs.summarize(folder).render("nextflow")


def several(process, count=5, **fields):
    return [task(process, f"s{n}", **fields) for n in range(count)]


def reports():
    found = {case.name: cs.summarize(case) for case in CASES.iterdir() if case.is_dir()}
    first, second = sorted((CASES / "earlier-peak").iterdir())
    _, latest = sorted((CASES / "second-config").iterdir())
    uneven = [*several("UNEVEN", 9, peak_rss=GiB), task("UNEVEN", "big", peak_rss=26 * GiB)]
    retried = task("X:GROWS", "big", at=900, attempt=2, cpus=16, memory=64 * GiB, peak_rss=40 * GiB)
    by_input = [task("X:SIZED", f"s{n}", memory=n * 8 * GiB) for n in (1, 2, 3)]
    unlimited = several("MAP_STATS", memory=None, time=None)
    return found | {
        "baseline": cs.summarize(second, baseline=first),
        "second-config alone": cs.summarize(latest),
        "odd names": of_tasks([task(name, "x") for name in ODD_NAMES]),
        "uneven": of_tasks(uneven),
        "cpus grow": of_tasks([*several("X:GROWS"), task("X:GROWS", "big", **KILLED), retried]),
        "hisat2": of_tasks(several("RNA:PREPARE:HISAT2_BUILD", memory=200 * GiB)),
        "unmeasured": of_tasks(several("X:QUICK", seconds=1, memory=1500 * MiB, **UNMEASURED)),
        "unsized alias": of_tasks(
            [*several("SORT"), *several("SORT_BIG", **UNMEASURED)], columns=DEFAULT_COLUMNS
        ),
        "no alias": of_tasks([task("MAP", "s0", memory=4 * GiB, **KILLED), *unlimited]),
        "by input": of_tasks(by_input),
        "killed by input": of_tasks([*by_input, task("X:SIZED", "s4", memory=4 * GiB, **KILLED)]),
    }


@pytest.fixture(scope="module")
def configs():
    """For each report and for its trials, what its config sets for each process. SORT_BIG is an
    alias of SORT."""
    if not shutil.which("groovy"):
        (pytest.fail if os.environ.get("REQUIRE_GROOVY") else pytest.skip)("no groovy on PATH")
    given = {}
    for name, report in reports().items():
        steps = [*(step.name for step in report.steps), "AxB", "X"]
        names = {step: ["SORT", step] if step == "SORT_BIG" else [step] for step in steps}
        for key, trials in ((name, False), (f"{name} trials", True)):
            given[key] = {"config": report.render("nextflow", trials=trials), "names": names}
    command = ["groovy", Path(__file__).with_name("evaluate.groovy")]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def memory(configs, case, process=ALIGN):
    """The GB of a first attempt, or None if the config leaves that to the pipeline."""
    attempts = configs[case][process].get("memory")
    return attempts and attempts[0] / GiB


@pytest.mark.parametrize(
    ("case", "process", "gigabytes"),
    [
        ("killed-request-unknown", ALIGN, None),
        ("earlier-peak", ALIGN, 26),
        ("baseline", ALIGN, 26),
        ("ended-by-143", ALIGN, 8),
        ("mostly-aborted", ALIGN, 8),
        ("cached-retry", ALIGN, 12),
        ("second-config", ALIGN, 10),
        ("second-config alone", ALIGN, 10),
        ("alias", "SORT", 2),
        ("alias", "SORT_BIG", 16),
        ("no-limits", ALIGN, None),
        ("small-jvm", ALIGN, 2),
        ("wrapper-only", ALIGN, None),
        ("impossible", ALIGN, 9),
        ("broken-off", "OTTERS:MAIN:QC", 12),
        ("secret-looking-name", "SECRETOME:TOKENIZER:SCAN", 2),
        ("hisat2", "RNA:PREPARE:HISAT2_BUILD", 200),
        ("unmeasured", "X:QUICK", 2),
        ("unsized alias", "SORT_BIG", None),
        ("no alias", "MAP", 6),
        ("no alias", "MAP_STATS", None),
        ("by input", "X:SIZED", None),
        ("killed by input", "X:SIZED", 24),
    ],
)
def test_the_memory_that_a_process_gets(configs, case, process, gigabytes):
    assert memory(configs, case, process) == gigabytes


def test_every_config_has_whole_gigabytes_that_grow_and_reaches_no_other_process(configs):
    for processes in configs.values():
        assert processes["AxB"] == processes["X"] == {}
        for settings in processes.values():
            first, second = settings.get("memory", [2 * GiB, 4 * GiB])
            assert first % GiB == 0
            assert second >= 2 * first >= 4 * GiB


def test_every_config_has_one_block_for_a_process():
    for report in reports().values():
        selectors = re.findall(r"withName: '(.*)'", report.render("nextflow"))
        assert len(selectors) == len(set(selectors))


def test_a_selector_matches_just_its_own_name(configs):
    for name in ODD_NAMES:
        assert configs["odd names"][name]["memory"] == [3 * GiB, 6 * GiB]


def test_a_time_limit_is_kept_and_a_shorter_one_is_a_trial(configs):
    assert configs["small-jvm"][ALIGN]["time"] == [8 * HOUR, 16 * HOUR]
    assert configs["small-jvm trials"][ALIGN]["time"] == [3 * HOUR, 6 * HOUR]
    for case in ("no-limits", "no-limits trials", "broken-off", "broken-off trials"):
        assert not any("time" in settings for settings in configs[case].values())


@pytest.mark.parametrize("case", ["mostly-aborted", "ended-by-143"])
def test_nothing_is_cut_where_tasks_were_stopped(configs, case):
    held = {"cpus": [2, 2], "memory": [8 * GiB, 16 * GiB], "time": [8 * HOUR, 16 * HOUR]}
    assert configs[case][ALIGN] == configs[f"{case} trials"][ALIGN] == held


def test_cpus_grow_with_the_attempt_only_where_the_retries_show_that(configs):
    assert configs["cpus grow"]["X:GROWS"]["cpus"] == [2, 4]
    assert configs["small-jvm"][ALIGN]["cpus"] == [2, 2]


def test_a_process_that_was_killed_and_not_retried_gets_a_retry(configs):
    assert configs["second-config"][ALIGN]["errorStrategy"] == ["retry", "retry"]
    assert "errorStrategy" not in configs["cpus grow"]["X:GROWS"]


def test_a_small_first_request_has_a_retry_that_is_enough(configs):
    first, second = configs["uneven trials"]["UNEVEN"]["memory"]
    assert first == 2 * GiB < 1.25 * 26 * GiB < second
    assert configs["uneven trials"]["UNEVEN"]["errorStrategy"] == ["retry", "retry"]


def test_an_impossible_use_of_cores_is_left_out(configs):
    assert configs["impossible"][ALIGN]["cpus"] == [2, 2]


def test_a_kill_at_an_unknown_request_gets_words():
    said = message(cs.summarize(CASES / "killed-request-unknown"), "out-of-memory")
    assert "raise memory" in said
    assert not re.search(r"\d\.[MG]B", said)


@pytest.mark.parametrize(("done_at", "values"), [(0, []), (48 * HOUR, ["7"])])
def test_only_a_later_success_shows_the_need_of_a_kill_at_an_unknown_request(
    tmp_path, done_at, values
):
    killed = task(ALIGN, "1", at=24 * HOUR, **KILLED)
    done = task(ALIGN, "1", at=done_at, peak_rss=5 * GiB)
    config = config_of_runs(tmp_path, [killed], [done], columns=DEFAULT_COLUMNS)
    assert re.findall(r"memory = { (\d+)", config) == values


@pytest.mark.parametrize(("fails_again", "gigabytes"), [(True, "32"), (False, "3")])
def test_a_shard_is_redone_only_by_a_run_that_lost_none_of_its_name(
    tmp_path, fails_again, gigabytes
):
    def run(at, fails):
        ending = {"status": "FAILED", "exit": 1, "error_action": "IGNORE", **UNMEASURED}
        return [
            task("X:CALL", "s0", at=at),
            task("X:CALL", "s0", at=at + 1, **(ending if fails else {})),
            task("X:REPORT", "1", at=at + HOUR),
        ]

    config = config_of_runs(tmp_path, run(0, fails=True), run(24 * HOUR, fails_again))
    assert re.findall(r"'X:REPORT' {\s+cpus.*\s+memory = { (\d+)", config) == [gigabytes]


@pytest.mark.parametrize(("case", "words"), [("wrapper-only", "wrapper"), ("impossible", "334")])
def test_readings_that_are_left_out_are_named(case, words):
    assert words in message(cs.summarize(CASES / case), "impossible-reading")


@pytest.mark.parametrize("case", ["spot-lost", "same-attempt"])
def test_a_lost_machine_is_no_lack_of_memory_and_fails_no_run(case):
    report = cs.summarize(CASES / case)
    assert "out-of-memory" not in codes(report)
    assert [run.outcome for run in report.runs] == ["succeeded"]


def test_a_pipelines_folder_is_one_workflow(command):
    status, out, _ = command(CASES / "broken-off", "--format", "json")
    assert (status, len(json.loads(out)["workflows"])) == (0, 1)
