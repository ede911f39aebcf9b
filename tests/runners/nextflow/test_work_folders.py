"""The tasks' own files: where they are found, what they add, and what is never opened."""

import os
import sys

import pytest

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, GiB
from testdata.generator.launch import log_text, whole_hash, write_launch, write_work
from testdata.generator.nextflow import (
    DEFAULT_COLUMNS,
    WITH_REQUESTS,
    task,
    trace_text,
)
from tests.support.launches import BROKEN, GOOD, NO_FILE, failed, failure_in
from tests.support.packing import written
from tests.support.runs import REPORT_FORMATS, prose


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
