"""Why a task or a run of Nextflow failed, from its log and its tasks' own files."""

import html

import pytest

import crunchstat_summary as cs
from testdata.generator.launch import error_text, log_text, whole_hash, write_launch
from testdata.generator.nextflow import (
    report_text,
    task,
)
from tests.support.launches import GOOD, NO_FILE, OOM, failed, failure_in, unprepared
from tests.support.packing import written
from tests.support.runs import prose

CHATTER = "aligned another million reads\n" * 20_000


@pytest.mark.parametrize(
    ("fields", "outcome", "told"),
    [
        ({"job_output": CHATTER + OOM}, "out_of_memory", "oom_kill event"),
        (
            {"job_output": "=>> PBS: job killed: walltime 99 exceeded limit 60\n" + CHATTER},
            "timed_out",
            "PBS: job killed",
        ),
        ({"stdout": "ValueError: no reads\n"}, "failed", "ValueError: no reads"),
        ({"job_output": "ln: reads.bam: Permission denied\n"}, "failed", "Permission denied"),
        (
            {"exit": 0, "complaint": "Missing output file(s) `*.tsv` expected by process `COUNT`"},
            "failed",
            "it didn't write its output *.tsv",
        ),
        (
            {"complaint": "Failed to submit process to grid", "stdout": "sbatch: error: Bad QOS"},
            "failed",
            'the scheduler refused the job. It wrote: "sbatch: error: Bad QOS',
        ),
        ({"complaint": "Process exceeded running time limit (1h)"}, "timed_out", "limit of 1h"),
        (
            {"complaint": "OutOfMemoryError: Container killed due to memory usage"},
            "out_of_memory",
            "Container killed",
        ),
    ],
    ids=["Slurm", "PBS", "stdout", "staging", "no output", "refused", "local limit", "AWS"],
)
def test_the_cause_is_found_wherever_it_was_written(tmp_path, fields, outcome, told):
    write_launch(tmp_path, [*GOOD, failed(**fields)])
    assert failure_in(tmp_path).outcome == outcome
    assert told in prose(cs.summarize(tmp_path).render())


def test_an_ignored_error_and_a_lost_machine_fail_no_run(tmp_path):
    lost = failed(tag="s1", exit=None, error_action="RETRY")
    lost["complaint"] = "Host EC2 (instance i-0123) terminated."
    tasks = [failed(error_action="IGNORE"), lost, task("RNA:COUNT", "s1", 1400)]
    report = cs.summarize(write_launch(tmp_path, tasks))
    assert [job.outcome for job in report.containers] == ["failed", "preempted", "succeeded"]
    assert report.runs[0].outcome == "succeeded"


def test_a_report_alone_names_a_refused_job(tmp_path):
    refused = failed(complaint="Failed to submit process to grid", stdout="qsub: <no> such queue")
    block = html.escape(error_text(refused, f"/w/{whole_hash(refused)}"), quote=False)
    page = report_text([refused]).replace("</head>", f"</head><pre>{block}</pre>")
    failure = failure_in(written(tmp_path / "report.html", page.encode()))
    assert failure.cause == "the scheduler refused the job"
    assert failure.error_lines == ["qsub: <no> such queue"]


@pytest.mark.parametrize("tasks", [GOOD, []], ids=["after some tasks", "before any"])
def test_an_error_of_nextflows_own_fails_the_run(tmp_path, tasks):
    error = "No such variable: reads"
    ending = [("DEBUG", f"Session aborted -- Cause: {error}"), ("ERROR", f"{error}\n\tat x.y(Z)")]
    write_launch(tmp_path, [task("RNA:TRIM", "old", -9000)], tasks)
    (tmp_path / ".nextflow.log").write_text(log_text(tasks, "calm_otter0", ending=ending))
    report = cs.summarize(tmp_path)
    assert [run.outcome for run in report.runs] == ["succeeded", "failed"]
    assert (len(report.workflows), error in prose(report.render())) == (1, True)


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [([("DEBUG", "Session aborted -- Cause: SIGINT")], "cancelled"), ([], "running")],
)
def test_a_run_that_was_stopped_or_goes_on_has_no_failure(tmp_path, ending, outcome):
    tasks = [*GOOD, task("RNA:SORT", "s1", 700, status="ABORTED")]
    report = cs.summarize(written(tmp_path / "run.log", log_text(tasks, ending=ending).encode()))
    assert (report.runs[0].outcome, set(report.workflow.outcomes)) == (
        outcome,
        {"succeeded", outcome},
    )


def with_last_lines(folder, tasks, *ending):
    """A launch folder whose log ends in these levels and messages."""
    return written(folder / ".nextflow.log", log_text(tasks, ending=ending).encode()).parent


COMPILE_ERROR = """Script compilation error
- file : /rna/main.nf
- cause: Unexpected input: '{' @ line 7, column 2.
   key = { 'the script's own text'
    ^

1 error
"""


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (
            [("ERROR", COMPILE_ERROR)],
            "Script compilation error - file : /rna/main.nf - cause: Unexpected input: '{' @ line "
            "7, column 2.",
        ),
        (
            [
                (
                    "ERROR",
                    "@unknown\ngroovy.lang.Error: No such property: id\nPossible solutions: it",
                )
            ],
            "No such property: id",
        ),
        (
            [
                ("ERROR", "Validation failed!"),
                ("DEBUG", "Session aborted -- Cause: \x1b[0;31mInvalid:\n\n* --input is missing"),
            ],
            "Validation failed! Invalid: * --input is missing",
        ),
        (
            [("DEBUG", "Operation aborted\na.AbortException: Unknown profile: 'x'\n\tat a.b(C)")],
            "Unknown profile: 'x'",
        ),
        (
            [("DEBUG", "$> nextflow run rna --api_key kingfish"), ("ERROR", "kingfish is wrong")],
            "[redacted] is wrong",
        ),
    ],
    ids=["compiler", "exception", "validation", "aborted", "secret"],
)
def test_nextflows_own_reason_is_quoted_whole(tmp_path, ending, reason):
    assert failure_in(with_last_lines(tmp_path, [], *ending)).error_line == reason


def test_a_launch_that_ended_before_the_banner_is_the_latest_run(tmp_path):
    write_launch(tmp_path, [task("RNA:TRIM", "old", -9000)], [])
    log = log_text([], "calm_otter0", ending=[("ERROR", "Unable to parse config file")])
    log = log.replace("N E X T F L O W  ~  version 25.04.2", "$> nextflow -q run main.nf")
    written(tmp_path / ".nextflow.log", log.encode())
    assert [run.outcome for run in cs.summarize(tmp_path).runs] == ["succeeded", "failed"]


@pytest.mark.parametrize(
    ("caused_by", "cause", "line"),
    [
        ("Path value cannot be null", "Nextflow could not prepare it", "Path value cannot be null"),
        (
            "Failed to pull singularity image\n  command: singularity pull x\n  status : 127\n"
            "  message:\n    bash: singularity: command not found",
            "its container image could not be had",
            "bash: singularity: command not found",
        ),
        (
            "Failed to create Conda environment\n  message:\n    PackagesNotFoundError: otter",
            "its Conda environment could not be made",
            "PackagesNotFoundError: otter",
        ),
        (
            "Process requirement exceeds available memory -- req: 36 GB; avail: 15,5 GB",
            "it asks for more than the machine has: memory -- req: 36 GB; avail: 15,5 GB",
            None,
        ),
    ],
    ids=["script", "image", "Conda", "too large"],
)
def test_a_task_that_never_began(tmp_path, caused_by, cause, line):
    failure = failure_in(with_last_lines(tmp_path, [], unprepared("RNA:COUNT (1)", caused_by)))
    assert (failure.cause, failure.error_line) == (cause, line)


def test_an_error_in_taking_a_tasks_outputs_is_that_tasks(tmp_path):
    error = unprepared(GOOD[0]["name"], "No such variable: index")
    (container,) = cs.summarize(with_last_lines(tmp_path, GOOD[:1], error)).containers
    assert container.cause == "it exited 0, but Nextflow could not take its outputs"
    assert container.error_line == "No such variable: index"


@pytest.mark.parametrize(
    ("stderr", "line"), [("12 reads, and no more\n", None), (f"{NO_FILE}\n", NO_FILE)]
)
def test_only_an_error_is_quoted_for_a_missing_output(tmp_path, stderr, line):
    bare = failed(exit=0, complaint="Missing output file(s) `a.tsv` expected", stderr=stderr)
    assert failure_in(write_launch(tmp_path, [bare])).error_line == line
