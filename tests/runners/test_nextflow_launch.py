"""Nextflow's launch folders: their logs, their tasks' own files, and the history that they form."""

import gzip
import html
import os
import random
import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, GiB
from testdata.generator.launch import error_text, log_text, whole_hash, write_launch, write_work
from testdata.generator.nextflow import (
    DEFAULT_COLUMNS,
    WITH_REQUESTS,
    report_text,
    task,
    trace_text,
)
from tests.support.packing import written
from tests.support.runs import CONTAINER, REPORT_FORMATS, prose

NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: 'genes.gtf'"
GOOD = [task("RNA:TRIM", f"s{number}") for number in range(3)]


def failed(at=700, tag="s0", **fields):
    unmeasured = {"status": "FAILED", "exit": 1, "%cpu": None, "peak_rss": None}
    return task("RNA:COUNT", tag, at, **unmeasured | fields)


BROKEN = [*GOOD, failed(stderr=f"reading\n{NO_FILE}\n")]


def failure_in(*sources, **options):
    (failure,) = [
        container for container in cs.summarize(*sources, **options).containers if container.cause
    ]
    return failure


def figures(report):
    return sorted(
        (
            *(
                container.name,
                container.attempt,
                container.outcome,
                container.error_line,
                container.started_at,
                container.run_seconds,
            ),
            *(container.memory_peak_bytes, container.cpu_mean_cores),
            *(
                container.vcpus_requested,
                container.ram_requested_bytes,
                container.time_limit_seconds,
            ),
        )
        for container in report.containers
    )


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


@pytest.mark.parametrize(
    ("header", "request_"),
    [
        ("#SBATCH --mem-per-cpu 2048M\n#SBATCH -c 4\n#SBATCH -t 30:00:00", (4, 8, 30)),
        ("#SBATCH --mem 1024M\n#SBATCH -t 01:00:00\n#SBATCH --mem=6G --time=1-12", (1, 6, 36)),
        ('#BSUB -n 2\n#BSUB -W 04:00\n#BSUB -M 3072\n#BSUB -R "select[mem>=6144]"', (2, 6, 4)),
        ('#BSUB -R "select[mem>=6] rusage[mem=6]"', (1, None, None)),
        ("#$ -pe smp 3\n#$ -l h_rt=02:00:00\n#$ -l h_rss=4096M,mem_free=4096M", (3, 4, 2)),
        ("#PBS -l nodes=1:ppn=5\n#PBS -l walltime=10:00:00\n#PBS -l mem=1.5gb", (5, 1.5, 10)),
        ("#PBS -l select=1:ncpus=8:mem=16384mb", (8, 16, None)),
        ("  docker run -i --cpu-shares 6144 --memory 12288m image", (6, 12, None)),
        ("  podman run -i --cpus 2.0 --memory 1g image", (2, 1, None)),
        ("set -e", (None, None, None)),
    ],
)
def test_the_request_comes_from_the_wrapper(tmp_path, header, request_):
    (found,) = cs.summarize(write_launch(tmp_path, [task("A", "x", header=header)])).containers
    cpus, gibibytes, hours = request_
    assert found.vcpus_requested == cpus
    assert found.ram_requested_bytes == (gibibytes and gibibytes * GiB)
    assert found.time_limit_seconds == (hours and hours * 3600)


CHATTER = "aligned another million reads\n" * 20_000
OOM = "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n"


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
    assert [container.outcome for container in report.containers] == [
        "failed",
        "preempted",
        "succeeded",
    ]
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


def test_the_script_gives_its_heap_and_stays_out_of_reports(tmp_path):
    fields = {
        "script": f"# java -Xmx1g\nMARK=1 java \\\n -Xmx3g -jar t.jar --password {FAKE_SECRET}",
        "header": '#BSUB -n 2\nexport SITE_KEY="otters-own-key"',
        "stderr": f"as otters-own-key, {FAKE_SECRET}\n"
        "/w/.command.sh: line 3:    77 Killed        MARK=1 java -jar t.jar\n",
        "exit": 137,
    }
    report = cs.summarize(write_launch(tmp_path, [failed(**fields)]))
    assert [option.size_bytes for option in report.containers[0].memory_options] == [3 * GiB]
    for text in map(report.render, REPORT_FORMATS):
        assert not [word for word in (FAKE_SECRET, "otters-own-key", "t.jar") if word in text]


@pytest.mark.parametrize(
    ("work", "told"), [("/scratch/w", "gone from /scratch/w"), ("s3://otters/w", "in a bucket")]
)
def test_a_work_folder_that_is_out_of_reach_costs_one_line(command, tmp_path, work, told):
    written(tmp_path / ".nextflow.log", log_text(BROKEN, work=work).encode())
    status, out, err = command(tmp_path, "--strict")
    assert (status, err.count("\n"), told in err) == (0, 1, True)
    assert NO_FILE in prose(out)


def test_a_lone_trace_finds_its_work_folder_or_is_told(command, tmp_path):
    text = trace_text(BROKEN, DEFAULT_COLUMNS).encode()
    trace = written(tmp_path / "rna" / "results" / "pipeline_info" / "trace.txt", text)
    work = write_work(tmp_path / "rna" / "work", BROKEN)
    assert (failure_in(trace).error_line, failure_in(trace).vcpus_requested) == (NO_FILE, 8)
    moved = work.rename(tmp_path / "moved")
    assert failure_in(trace).error_line is None
    assert failure_in(trace, work_dir=moved).error_line == NO_FILE
    assert NO_FILE in prose(command(trace, "--work-dir", moved).out)
    assert command(trace, "--work-dir", work).status == 2
    placed = [each | {"workdir": moved / whole_hash(each)} for each in BROKEN]
    trace.write_text(trace_text(placed, [*DEFAULT_COLUMNS, "workdir"]))
    assert failure_in(trace).error_line == NO_FILE


def test_another_tasks_folder_with_the_same_eight_digits_is_not_read(tmp_path):
    other = task("OTHER", "x", hash=BROKEN[-1]["hash"], stderr="KeyError: 'other'\n")
    write_work(tmp_path / "work", [other])
    trace = written(tmp_path / "trace.txt", trace_text(BROKEN).encode())
    assert failure_in(trace).error_lines == []
    write_work(tmp_path / "work", BROKEN)
    assert failure_in(trace).error_line == NO_FILE


_watchers = []
sys.addaudithook(lambda event, arguments: _watchers and _watchers[0](event, arguments))


def touched_by(read):
    """The paths that are opened or listed."""
    paths = []
    events = ("open", "os.scandir", "os.listdir")
    _watchers.append(lambda event, arguments: event in events and paths.append(str(arguments[0])))
    try:
        read()
    finally:
        _watchers.clear()
    return paths


@pytest.mark.parametrize("has_log", [True, False])
def test_no_data_is_walked_and_a_healthy_full_trace_opens_no_task_folder(tmp_path, has_log):
    write_launch(tmp_path, GOOD)
    if not has_log:
        (tmp_path / ".nextflow.log").unlink()
    folder = tmp_path / "work" / whole_hash(GOOD[0])
    written(folder / "out" / "data.txt", trace_text([task("DATA", "x")]).encode())
    (tmp_path / "published").symlink_to(folder / "out")

    def opened(columns):
        written(tmp_path / "trace.txt", trace_text(GOOD, columns).encode())
        paths = touched_by(lambda: cs.summarize(tmp_path, threads=1))
        return {os.path.basename(path) for path in paths if folder.name in os.path.realpath(path)}

    assert opened(WITH_REQUESTS) == set()
    assert opened(DEFAULT_COLUMNS) == {".command.run", ".command.sh"}


def test_a_link_or_a_pipe_in_a_tasks_folder_is_not_read(tmp_path):
    bare = failed()
    folder = write_launch(tmp_path / "rna", [bare]) / "work" / whole_hash(bare)
    for name in (".command.err", ".command.log"):
        (folder / name).unlink()
    (folder / ".command.err").symlink_to(written(tmp_path / "private", b"Error: private\n"))
    os.mkfifo(folder / ".command.log")
    assert failure_in(tmp_path / "rna").error_lines == []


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
    assert (
        len({container.name for container in report.containers} & {each["name"] for each in BROKEN})
        >= 3
    )
    assert all(map(report.render, ("table", "json")))
