"""Nextflow's launch folders: their records, however they were saved, and the history they form."""

import gzip
import os
import random
import shutil
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import GiB
from testdata.generator.attempt import START
from testdata.generator.launch import log_text, whole_hash, write_launch, write_work
from testdata.generator.nextflow import (
    DEFAULT_COLUMNS,
    report_text,
    task,
    trace_text,
)
from tests.support.launches import (
    BROKEN,
    GOOD,
    NO_FILE,
    OOM,
    failed,
    failure_in,
    figures,
    unprepared,
)
from tests.support.packing import written
from tests.support.runs import CONTAINER, prose


def test_a_dot_tells_why_the_run_failed(command, tmp_path, monkeypatch):
    stopped = task("RNA:SORT", "s1", 700, status="ABORTED", exit=None, peak_rss=None)
    monkeypatch.chdir(write_launch(tmp_path, [*BROKEN, stopped]))
    status, out, err = command(".")
    assert (status, err) == (0, "")
    assert "3 succeeded, 1 failed, 1 cancelled" in out
    assert "Ended by COUNT (s0): a file was not found" in prose(out)
    assert NO_FILE in prose(out)


def test_a_log_and_its_work_folder_give_what_a_full_trace_does(tmp_path):
    killed = failed(exit=137, error_action="RETRY")
    tasks = [*GOOD, killed, task("RNA:COUNT", "s0", 1400, attempt=2, memory=64 * GiB)]
    trace = written(tmp_path / "trace.txt", trace_text(tasks, raw=True).encode())
    launch = cs.summarize(write_launch(tmp_path / "launch", tasks))
    assert figures(launch) == figures(cs.summarize(trace))
    assert launch.runs[0].outcome == "succeeded"


@pytest.mark.parametrize("columns", [DEFAULT_COLUMNS, ["name", "status", "exit", "realtime"]])
def test_the_log_the_trace_and_the_report_of_a_run_count_once(tmp_path, columns):
    expected = figures(cs.summarize(write_launch(tmp_path, BROKEN)))
    info = tmp_path / "results" / "pipeline_info"
    written(info / "trace.txt", trace_text(BROKEN, columns).encode())
    assert len(cs.summarize(tmp_path).containers) == len(BROKEN)
    written(info / "report.html", report_text(BROKEN).encode())
    report = cs.summarize(tmp_path)
    assert (figures(report), [run.name for run in report.runs]) == (expected, ["report.html"])


def test_the_runs_are_one_history_that_leads_with_the_latest(tmp_path):
    first = [task("INDEX", "x", -9000), failed(-8000, stderr="KeyError: 'old'\n")]
    report = cs.summarize(write_launch(tmp_path / "rna", first, [], BROKEN))
    assert [(run.workflow, run.name) for run in report.runs] == [
        ("rna", ".nextflow.log.2"),
        ("rna", ".nextflow.log"),
    ]
    text = prose(report.render())
    assert "Latest run failed: .nextflow.log" in text
    assert "Ended by COUNT (s0): a file was not found" in text
    assert text.index(NO_FILE) < text.index("KeyError: 'old'")


def test_a_resumed_run_that_had_nothing_left_to_do_is_still_the_latest(tmp_path):
    write_launch(tmp_path, BROKEN, [each | {"status": "CACHED"} for each in GOOD])
    report = cs.summarize(tmp_path)
    assert [(run.outcome, run.reused) for run in report.runs] == [("failed", 0), ("succeeded", 3)]
    assert report.workflow.cpu_seconds == 3 * 900


def test_runs_are_ordered_by_one_clock_though_a_log_has_local_times(tmp_path):
    def west(tasks):
        return [each | {"submit": each["submit"] - 8 * 3_600_000} for each in tasks]

    write_launch(tmp_path, west(GOOD), west([failed(3600)]))
    written(tmp_path / "report.html", report_text(GOOD).encode())
    assert [run.name for run in cs.summarize(tmp_path).runs] == ["report.html", ".nextflow.log"]


@pytest.mark.parametrize("month", ["3월", "März", "mars"])
def test_a_log_may_be_in_any_language_and_go_past_midnight(tmp_path, month):
    tasks = [task("A", "x", seconds=30 * 3600)]
    log = write_launch(tmp_path, tasks) / ".nextflow.log"
    expected = cs.summarize(tmp_path).containers[0].finished_at
    log.write_text(log_text(tasks, "calm_otter0").replace("Mar-", f"{month}-"), encoding="utf-8")
    (container,) = cs.summarize(tmp_path).containers
    assert (container.finished_at, container.wait_seconds) == (expected, 20)


def test_results_are_no_sources_but_recordings_and_inner_launch_folders_are(command, tmp_path):
    write_launch(tmp_path, GOOD)
    written(tmp_path / "results" / "qc.zip", b"PK\3\4 cut short")
    (tmp_path / "results" / "counts.txt").symlink_to("cleaned away")
    write_launch(tmp_path / "inner", [task("DNA:CALL", "x")])
    shutil.copytree(CONTAINER, tmp_path / "recorded")
    assert len(cs.summarize(tmp_path).containers) == len(GOOD) + 2
    assert command(tmp_path, "--strict").status == 0


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_what_its_folder_does(tmp_path, kind):
    launch = write_launch(tmp_path / "rna", [failed(-8000, job_output=OOM)], BROKEN)
    written(launch / "results" / "trace.txt", trace_text(BROKEN, DEFAULT_COLUMNS).encode())
    written(launch / "work" / whole_hash(GOOD[0]) / "x.txt", trace_text([task("X", "x")]).encode())
    expected = cs.summarize(launch)
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "rna")
    shutil.rmtree(launch)
    report = cs.summarize(archive)
    assert (figures(report), report.errors) == (figures(expected), [])


def test_a_cut_archive_says_so(tmp_path):
    written(tmp_path / "rna" / ".nextflow.log", log_text(BROKEN).encode())
    written(tmp_path / "rna" / "reads.bam", bytes(100_000))
    archive = shutil.make_archive(tmp_path / "packed", "tar", tmp_path, "rna")
    os.truncate(archive, 50_000)
    report = cs.summarize(archive)
    assert (len(report.containers), report.partial) == (len(BROKEN), True)


def test_no_report_overwrites_a_record_or_a_tasks_file(command, tmp_path):
    write_launch(tmp_path, BROKEN)
    written(tmp_path / "results" / "trace.txt", trace_text(BROKEN).encode())
    stderr = f"work/{whole_hash(BROKEN[-1])}/.command.err"
    for name in (".nextflow.log", ".nextflow/history", "results/trace.txt", stderr):
        assert command(tmp_path, "-o", tmp_path / name).status == 2
    assert [command(tmp_path, "-o", tmp_path / "ours.html").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "store",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\ufeff" + text.rstrip()).encode(),
        lambda text: text.replace("\n", "  \r").encode(),
    ],
    ids=["gzip", "PowerShell", "Notepad", "padded"],
)
def test_a_log_however_it_was_saved(tmp_path, store):
    log = write_launch(tmp_path, BROKEN, work=None) / ".nextflow.log"
    expected = figures(cs.summarize(tmp_path))
    log.write_bytes(store(log.read_text()))
    assert figures(cs.summarize(tmp_path)) == expected


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_any_damage_to_a_log_or_a_tasks_file_still_gives_a_report(tmp_path_factory, seed):
    rng, junk = random.Random(seed), [b"", b"\n", b"9" * 30, b"-", b":", b"\xff", b"\0"]
    folder = write_launch(tmp_path_factory.mktemp("launch"), BROKEN)
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        data = bytearray(path.read_bytes())
        for _ in range(3):
            at = rng.randint(0, len(data))
            data[at : at + rng.choice([0, 1, 30])] = rng.choice(junk)
        path.write_bytes(data)
    report = cs.summarize(folder)
    assert len({job.name for job in report.containers} & {each["name"] for each in BROKEN}) >= 3
    assert all(map(report.render, ("table", "json")))


@pytest.mark.parametrize("pipeline", ["RNA", "DNA"])
def test_a_run_in_which_nothing_began_has_its_place_in_time(tmp_path, pipeline):
    write_launch(tmp_path, [], [task("RNA:TRIM", "s0", 9000)])
    log = log_text([], "calm_otter1", ending=[unprepared(f"{pipeline}:TRIM (s0)", "Not a path")])
    written(tmp_path / ".nextflow.log.1", log.encode())
    assert [run.outcome for run in cs.summarize(tmp_path).runs] == ["failed", "succeeded"]


def test_a_log_that_the_history_lacks_is_older_than_the_next_one(tmp_path):
    history = write_launch(tmp_path, [failed(-8000)], GOOD) / ".nextflow" / "history"
    history.write_text(history.read_text().splitlines(keepends=True)[0])
    copied_at = (START + timedelta(days=800)).timestamp()
    os.utime(tmp_path / ".nextflow.log.1", (copied_at, copied_at))
    runs = cs.summarize(tmp_path).runs
    assert [run.outcome for run in runs] == ["failed", "succeeded"]
    assert runs[0].started_at.year == START.year


def test_a_hash_that_recurs_after_its_folder_was_deleted_joins_no_runs(tmp_path):
    earlier = task("RNA:COUNT", "s0", -8000, hash=BROKEN[-1]["hash"])
    write_work(write_launch(tmp_path, [earlier], BROKEN) / "work", BROKEN)
    runs = cs.summarize(tmp_path).runs
    assert [(run.outcome, run.containers) for run in runs] == [("succeeded", 1), ("failed", 4)]
    assert failure_in(tmp_path).error_line == NO_FILE


def test_a_launch_in_the_wrong_subfolder_is_told_only_if_that_is_named(command, tmp_path):
    stray = log_text([], ending=[("ERROR", "Cannot find script file: main.nf")])
    written(write_launch(tmp_path, BROKEN) / "modules" / ".nextflow.log", stray.encode())
    status, out, err = command(tmp_path)
    assert (status, err, "main.nf" in out) == (0, "", False)
    assert "Cannot find script file" in prose(command(tmp_path / "modules").out)


def test_a_task_that_missed_another_output_in_each_run_shows_both(tmp_path):
    runs = (
        [failed(at, exit=0, complaint=f"Missing output file(s) `{name}` expected")]
        for at, name in ((-8000, "old.tsv"), (0, "new.tsv"))
    )
    text = prose(cs.summarize(write_launch(tmp_path, *runs)).render())
    assert "The same happened" not in text
    assert text.rindex("new.tsv") < text.index("old.tsv")
