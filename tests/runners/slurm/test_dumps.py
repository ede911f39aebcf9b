"""Dumps of other sites, versions and habits. All of these are made up."""

import csv
import gzip
import io
import os
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator.slurm import COLUMNS, GiB, Job, MiB, Srun, array, write_dump
from tests.support.slurm import DUMPS, by_id, report_on_jobs


def read(text):
    return cs.summarize(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


def figures(report):
    keys = "uuid name outcome vcpus_requested ram_requested_bytes memory_peak_bytes cpu_seconds"
    return sorted([str(getattr(job, key)) for key in keys.split()] for job in report.containers)


def as_spreadsheet(text):
    saved = io.StringIO()
    rows = (line.split("|", text.partition("\n")[0].count("|")) for line in text.splitlines())
    csv.writer(saved).writerows(rows)
    return saved.getvalue()


def with_rows_sorted(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *sorted(rows, key=lambda row: "." not in row.partition("|")[0])])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"$ sacct -P -o JobID,MaxRSS\n{text}$ exit\n",
        lambda text: text + text,
        lambda text: text.replace("|", ";").replace("bwa;sort", "bwa|sort"),
        lambda text: text.replace("|", "\t").replace("bwa\tsort", "bwa|sort"),
        lambda text: text.replace("|", ",").replace("bwa,sort", "bwa|sort"),
        lambda text: text.replace("|", "^|^").replace("bwa^|^sort", "bwa|sort"),
        as_spreadsheet,
        lambda text: re.sub(r"\|(\d+)(\d{3})(\d{3})\|cpu", r"|\1,\2,\3|cpu", text),
        lambda text: re.sub(r"2026-12-(\d\d)T", r"\1 Dec 2026 ", text),
        lambda text: text.replace("JobID|", "Job ID|", 1),
    ],
)
def test_a_dump_reads_the_same_however_it_was_saved(saved):
    text = (DUMPS / "by-id.txt").read_text()
    report = read(saved(text))
    assert (figures(report), report.errors) == (figures(read(text)), [])


def test_steps_find_their_jobs_in_any_order(tmp_path):
    text = write_dump(tmp_path / "dump", array(3)).read_text()
    assert figures(read(with_rows_sorted(text))) == figures(read(text))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.permutations(["JobID", "JobName", "State", "Elapsed", "ReqTRES", "MaxRSS", "TotalCPU"]),
    st.sampled_from("|,;\t"),
    st.lists(st.sampled_from(["bwa", "sort", "a b", "é", "x'"]), min_size=1, max_size=4),
)
def test_a_name_may_hold_the_delimiter_in_any_column(columns, delimiter, words):
    name = delimiter.join(words)
    job = {"JobID": "7", "JobName": name, "ReqTRES": "cpu=4,mem=2G", "TotalCPU": "01:00.000"}
    step = {"JobID": "7.batch", "JobName": "batch", "MaxRSS": "100M"}
    rows = [{"State": "COMPLETED", "Elapsed": "00:02:00"} | row for row in (job, step)]
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    (job,) = read("\n".join(map(delimiter.join, lines))).containers
    assert job.name == name.replace("\t", " ")
    assert (job.vcpus_requested, job.memory_peak_bytes, job.cpu_mean_cores) == (4, 100 * MiB, 0.5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 2600), st.text("0123456789|:-._[]+KG\n", max_size=12))
def test_damage_never_raises_anything_but_a_source_error(place, noise):
    text = (DUMPS / "recommended.txt").read_text()[:2600]
    try:
        report = read(text[:place] + noise + text[place + 3 :])
    except cs.SourceError as error:
        message = str(error)
    else:
        message = report.render("table")
    assert message


def test_a_cut_row_costs_no_other():
    report = read((DUMPS / "recommended.txt").read_text()[:1500])
    assert [job.uuid for job in report.containers] == ["1", "2"]
    assert [job.partial for job in report.containers] == [False, True]
    assert report.errors == ["log: line 6 is cut short or damaged, and is left out"]


@pytest.mark.parametrize(
    ("request_cell", "ram_bytes", "per_core"),
    [
        ("4Gc", 32 * GiB, True),
        ("4000Mn", 8000 * MiB, False),
        ("0n", None, False),
        ("0?", None, None),
    ],
)
def test_old_versions_give_memory_by_the_core_or_node(request_cell, ram_bytes, per_core):
    text = f"JobID|State|NNodes|NCPUS|ReqMem|AllocGRES\n1|COMPLETED|2|8|{request_cell}|gpu:v100:2\n"
    (job,) = read(text).containers
    assert (job.ram_requested_bytes, job.ram_per_core) == (ram_bytes, per_core)
    assert job.gpu_requested.devices == 2


def test_ids_that_a_narrow_column_cuts_are_kept_apart():
    report = read(
        "       JobID    JobName      State     MaxRSS \n"
        "------------ ---------- ---------- ---------- \n"
        "123456789_1+      align  COMPLETED            \n"
        "123456789_1+      batch  COMPLETED      1024K \n"
        "123456789_1+      align OUT_OF_ME+            \n"
        "123456789_1+      batch OUT_OF_ME+      2048K \n"
    )
    seen = [
        (job.step, job.attempt, job.outcome, job.memory_peak_bytes) for job in report.containers
    ]
    assert seen == [("align", 1, "succeeded", MiB), ("align", 1, "out_of_memory", 2 * MiB)]


@pytest.mark.parametrize(
    "text",
    [
        '{\n "meta": {\n  "plugin": {"type": "dbv0.0.38"},\n  "Slurm": {}},\n "jobs": []}',
        '{"jobs": [{"account": "lab", "allocation_nodes": 1}]}',
    ],
)
def test_json_is_refused(text):
    with pytest.raises(cs.SourceError, match=r"it is sacct's JSON.*: use SLURM_TIME_FORMAT"):
        read(text)


@pytest.mark.parametrize("rows", ["1_[1-900000]|PENDING\n", "1|COMPLETED\n" * 500_100])
def test_too_many_jobs_are_refused(rows):
    with pytest.raises(cs.SourceError, match="over 500,000 jobs"):
        read(f"JobID|State\n{rows}")


def test_memory_adds_up_over_nodes_and_steps_that_overlap(tmp_path):
    ranks = Srun([GiB] * 8, seconds=1000)
    in_turn = Job(id="1", nodes=2, peak=MiB, sruns=[ranks, replace(ranks, after=1000)])
    together = Job(id="2", nodes=2, peak=MiB, sruns=[ranks, replace(ranks, after=999)])
    jobs = report_on_jobs(tmp_path, in_turn, together).containers
    assert [job.memory_peak_bytes for job in jobs] == [8 * GiB + MiB, 16 * GiB + MiB]


def test_peaks_at_different_times_never_add_up_to_more_than_the_limit(tmp_path):
    job = Job(ram=10 * GiB, peak=8 * GiB, sruns=[Srun([8 * GiB], after=1800)])
    assert report_on_jobs(tmp_path, job).containers[0].memory_peak_bytes == 10 * GiB


def test_the_largest_task_alone_is_only_a_floor(tmp_path):
    columns = [column for column in COLUMNS if column != "TRESUsageInTot"]
    job = Job(peak=MiB, sruns=[Srun([GiB, MiB])])
    (job,) = report_on_jobs(tmp_path, job, columns=columns).containers
    assert (job.memory_peak_bytes, job.memory_floor_bytes) == (None, GiB)


def test_readings_that_cannot_be_true_are_left_out(tmp_path):
    job = Job(peak=2**63, cells={"TotalCPU": "213503982334-14:25:51"})
    (job,) = report_on_jobs(tmp_path, job).containers
    assert (job.memory_peak_bytes, job.cpu_seconds, len(job.discarded_readings)) == (None, None, 2)


@pytest.mark.parametrize(
    ("job", "outcome", "kind"),
    [
        (Job(state="OUT_OF_MEMORY"), "out_of_memory", "memory_kill"),
        (
            Job(state="FAILED", sruns=[Srun([GiB], state="OUT_OF_MEMORY")]),
            "out_of_memory",
            "memory_kill",
        ),
        (Job(sruns=[Srun([GiB], state="OUT_OF_MEMORY")]), "succeeded", "child_kill"),
        (Job(sruns=[Srun([GiB], state="CANCELLED")]), "succeeded", None),
        (Job(state="NODE_FAIL"), "failed", "other"),
        (Job(state="PREEMPTED"), "preempted", None),
        (Job(state="CANCELLED", peak=32 * GiB), "cancelled", None),
    ],
)
def test_states_give_the_ending(tmp_path, job, outcome, kind):
    (job,) = report_on_jobs(tmp_path, job).containers
    assert (job.outcome, job.cause_kind) == (outcome, kind)


@pytest.mark.parametrize(("held", "kind"), [("0", None), ("3900M", "child_kill")])
def test_the_step_for_stray_processes_ran_out_of_memory_only_if_it_held_some(held, kind):
    rows = f"7|COMPLETED|4G|\n7.batch|COMPLETED||100M\n7.extern|OUT_OF_MEMORY||{held}\n"
    assert read(f"JobID|State|ReqMem|MaxRSS\n{rows}").containers[0].cause_kind == kind


def test_rows_a_little_out_of_line_are_read_and_those_far_out_are_not():
    report = read(
        "JobID           JobName  AllocCPUS   MaxRSS      State\n"
        "------------ ---------- ---------- -------- ----------\n"
        "7            big sort           8           COMPLETED\n"
        "7.batch           batch         8 14082672K COMPLETED\n"
        "8           a_long_name_that_shifts          8           COMPLETED\n"
    )
    (job,) = report.containers
    assert (job.name, job.vcpus_requested, job.outcome) == ("big sort", 8, "succeeded")
    assert job.memory_peak_bytes == 14082672 * 1024
    assert report.errors == ["log: line 5 is cut short or damaged, and is left out"]


def test_durations_that_pandas_saved_are_read():
    (job,) = read("JobID,State,Elapsed\n7,COMPLETED,1 days 00:00:25\n").containers
    assert job.run_seconds == 86425


def test_workflow_managers_jobs_are_grouped_by_rule_or_process(tmp_path):
    run = "3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b"
    jobs = [
        Job(id="1", name=run, cells={"Comment": "rule_map_reads_wildcards_A"}),
        Job(id="2", name=run, cells={"SubmitLine": "sbatch --comment rule_map_reads --wrap=x"}),
        Job(id="3", name=run, cells={"Comment": "rule_merge"}),
        Job(id="4", name="snakejob.sort.12.sh"),
        Job(id="5", name="nf-RNA_ALIGN_(A_1)", folder=f"/work/0a/{'1' * 30}"),
        Job(id="6", name="nf-RNA_ALIGN_(B)", folder=f"/work/1b/{'2' * 30}"),
    ]
    steps = [job.step for job in report_on_jobs(tmp_path, *jobs).containers]
    assert steps == ["map_reads", "map_reads", "merge", "sort", "RNA_ALIGN", "RNA_ALIGN"]


def test_a_name_alone_makes_no_step(tmp_path):
    jobs = [
        Job(id="1", name="wrap"),
        Job(id="2", name="wrap"),
        Job(id="3", name="wrap", folder="/projects/two"),
        Job(id="4", name="wrap", user="user2"),
    ]
    steps = [job.step for job in report_on_jobs(tmp_path, *jobs).containers]
    assert steps == ["wrap (user1, one)", "wrap (user1, one)", "wrap (user1, two)", "wrap (user2)"]


def test_dumps_that_overlap_count_each_job_once(tmp_path):
    early = write_dump(tmp_path / "early.txt", [Job(id="1"), Job(id="2", state="RUNNING")])
    late = write_dump(tmp_path / "late.txt", [Job(id="2"), Job(id="3")])
    report = cs.summarize(early, late)
    assert (report.workflow.outcomes, len(report.steps)) == ({"succeeded": 3}, 1)


def test_a_period_picks_single_jobs(tmp_path):
    jobs = Job(id="1"), Job(id="2", submitted=5 * 86400)
    assert list(by_id(report_on_jobs(tmp_path, *jobs, since="2026-03-03"))) == ["2"]


def failed_job(folder, **cells):
    job = Job(id="123456", state="FAILED", folder=str(folder), cells=cells)
    return report_on_jobs(folder, job, columns=[*COLUMNS, "StdErr"]).containers[0]


@pytest.mark.parametrize(
    ("path", "cells"),
    [
        ("slurm-123456.out", {}),
        ("logs/anything_123456.err", {}),
        ("deep/align.00123456", {"StdErr": "deep/%x.%8j"}),
        ("deep/123456.txt", {"SubmitLine": "sbatch -o deep/%j.txt job.sh"}),
    ],
)
def test_the_output_file_is_found(tmp_path, path, cells):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text("samtools: No space left on device\n")
    assert failed_job(tmp_path, **cells).cause_kind == "disk_full"


def test_a_file_that_a_later_job_overwrote_is_not_read(tmp_path):
    (tmp_path / "run.log").write_text("No space left on device\n")
    assert failed_job(tmp_path, StdErr="run.log").error_lines == []


def test_a_pipe_in_place_of_the_output_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "slurm-123456.out")
    assert failed_job(tmp_path).error_lines == []


def test_a_job_cannot_quote_another_users_file(tmp_path):
    (tmp_path / "private").write_text("error: of another user\n")
    (tmp_path / "slurm-123456.out").symlink_to(tmp_path / "private")
    assert failed_job(tmp_path, User="nobody").error_lines == []


def test_no_secret_of_a_command_reaches_the_report(tmp_path):
    (tmp_path / "slurm-123456.out").write_text("error: login with hunter2hunter2 failed\n")
    line = "sbatch --wrap tool --password hunter2hunter2"
    job = Job(id="123456", state="FAILED", folder=str(tmp_path), cells={"SubmitLine": line})
    text = report_on_jobs(tmp_path, job).render("json")
    assert "login with" in text
    assert "hunter2" not in text
