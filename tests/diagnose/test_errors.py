"""The error that ended a program is found in its output, named, quoted once, and given a remedy."""

import random
import subprocess
import sys

import pytest

import crunchstat_summary as cs
from testdata.failures import Failure, failures_of, report_on_failure, score
from testdata.generator import GiB, workflow
from testdata.generator.slurm import Job
from tests.support.runs import CONTAINER, LEAN, codes, message, prose, report_on
from tests.support.slurm import report_on_jobs

KNOWN = failures_of("known")
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n'


def container_of(folder, stderr, exit=1, stdout=""):
    failure = Failure(stderr=stderr, exit=exit, stdout=stdout)
    return report_on_failure(folder / "step", failure).containers[0]


@pytest.mark.parametrize("failure", KNOWN, ids=lambda failure: failure.name)
def test_a_known_failure(tmp_path, failure):
    report = report_on_failure(tmp_path / "step", failure)
    (container,) = report.containers
    assert score(failure, container).is_perfect, (container.cause_kind, container.error_line)
    assert container.error_line in (*container.error_lines, None)
    assert len(container.error_lines) <= 12
    assert failure.stated_bytes in (None, container.stated_need_bytes)
    if failure.needs:
        unbroken = ("".join(text.split()) for text in (report.render(), container.error_line))
        assert str.count(*unbroken) == 1


def test_the_failures_that_it_was_tuned_on_stay_right(tmp_path):
    scores = [
        score(failure, report_on_failure(tmp_path / failure.name, failure).containers[0])
        for failure in failures_of("tuning")
    ]
    assert sum(result.cause_is_right for result in scores) >= 474
    assert sum(result.cause_is_wrong for result in scores) <= 11
    assert sum(result.line_is_quoted is True for result in scores) >= 462
    assert sum(result.excerpt_holds_it is True for result in scores) >= 484


def test_harmless_errors_before_the_real_one_change_nothing(tmp_path):
    harmless = [
        "rm: cannot remove 'old.lock': No such file or directory\n",
        "run.sh: line 2: module: command not found\n",
        "curl: (28) Operation timed out\nretrying in 5 seconds\n",
        "+ cat old.log\ncat: old.log: No such file or directory\n+ true\n",
        "WARNING: cannot allocate memory for a cache\n",
        "Picked up JAVA_TOOL_OPTIONS: -XX:+ExitOnOutOfMemoryError\n",
        "Large genomes may run out of memory with these settings\n",
        "[GC (Allocation Failure)  9K->2K(30K), 0.01 secs]\n",
        "Reading unsorted input\n",
        "reads truncated to 50 bases: 12\n",
    ]
    chance = random.Random(0)
    for number, failure in enumerate(chance.choices(KNOWN, k=40)):
        noise = "".join(chance.sample(harmless, 4)) + "[10:00:00] starting the main step\n"
        plain = container_of(tmp_path / f"a{number}", failure.stderr, failure.exit, failure.stdout)
        noisy = container_of(
            tmp_path / f"b{number}", noise + failure.stderr, failure.exit, failure.stdout
        )
        assert noisy.cause_kind == plain.cause_kind, noise + failure.stderr
        assert not failure.needs or noisy.error_line == plain.error_line, noise + failure.stderr


@pytest.mark.parametrize(
    ("stderr", "kind", "line"),
    [
        (
            f"rm: cannot remove 'x': No such file or directory\n{TRACEBACK}ValueError: no way\n",
            "other",
            "ValueError: no way",
        ),
        (
            f"{TRACEBACK}TypeError: f() got an unexpected keyword argument 'k'\n",
            "other",
            "TypeError: f() got an unexpected keyword argument 'k'",
        ),
        ("Error in f(x) : \n  it is odd\nExecution halted\n", "other", "Error in f(x) : it is odd"),
        (
            '  File "a.py", line 3\nSyntaxError: invalid syntax\n',
            "other",
            "SyntaxError: invalid syntax",
        ),
        ("Status: Downloaded newer image for otter:1\nUsage:\n", "bad_option", "Usage:"),
        ("docker: unexpected EOF.\n", "image", "docker: unexpected EOF."),
        ("Options in effect:\n", "other", None),
        ("Validation: 0 errors found\n", "other", None),
        ("no problems in 12 files\n", "other", None),
        ("ls: cannot access 'x': No such file or directory\nstarting\n", "other", None),
        (
            "Usage: tool [options]\n  -f  fail if the input is truncated\n",
            "bad_option",
            "Usage: tool [options]",
        ),
    ],
)
def test_the_shapes_of_errors(tmp_path, stderr, kind, line):
    container = container_of(tmp_path, stderr)
    assert (container.cause_kind, container.error_line) == (kind, line)


def test_stdout_tells_where_stderr_has_only_noise(tmp_path):
    stderr = "rm: cannot remove 'x': No such file or directory\nmake: *** [all] Error 1\n"
    container = container_of(tmp_path, stderr, 2, "ERROR: ref.fa: Permission denied\n")
    assert (container.cause_kind, container.error_line) == (
        "permission",
        "ERROR: ref.fa: Permission denied",
    )


def test_the_excerpt_holds_the_reason_and_the_last_error(tmp_path):
    later = "".join(f"cp: cannot stat 'part{n}': No such file or directory\n" for n in range(30))
    container = container_of(tmp_path, f"sort: write failed: No space left on device\n{later}")
    assert (
        container.error_line
        == container.error_lines[0]
        == "sort: write failed: No space left on device"
    )
    assert "part29" in container.error_lines[-1]


def test_a_vast_line_keeps_both_its_ends(tmp_path):
    line = container_of(tmp_path, f"Error: {'a.bam ' * 9000}: Too many open files\n").error_line
    assert (line[:12], line[-19:], len(line) <= 300) == (
        "Error: a.bam",
        "Too many open files",
        True,
    )


NO_MEMORY, NO_TIME = ("out_of_memory", "memory_kill"), ("timed_out", "time_limit")
CANCELLED = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-03T09:00:00"


@pytest.mark.parametrize(
    ("line", "outcome", "kind"),
    [
        ("slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.batch.", *NO_MEMORY),
        ("slurmstepd: error: Detected 2 oom_kill events in StepId=7.batch.", *NO_MEMORY),
        ("slurmstepd-n1: error: Exceeded job memory limit", *NO_MEMORY),
        ("TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.", *NO_MEMORY),
        ("=>> PBS: job killed: mem 9000kb exceeded limit 8000kb", *NO_MEMORY),
        ('job 7 exceeds job hard limit "h_vmem" of queue "a"', *NO_MEMORY),
        (f"{CANCELLED} DUE TO TIME LIMIT ***", *NO_TIME),
        ("TERM_RUNLIMIT: job killed after reaching LSF run time limit.", *NO_TIME),
        ("=>> PBS: job killed: walltime 65 exceeded limit 60", *NO_TIME),
        (f"{CANCELLED} DUE TO PREEMPTION ***", "preempted", None),
        (f"{CANCELLED} DUE TO NODE FAILURE ***", "failed", "other"),
    ],
)
def test_a_schedulers_verdict_is_believed_at_either_end(tmp_path, line, outcome, kind):
    rest = "working\n" * 200 + "gzip: stdin: unexpected end of file\n"
    for place, stderr in {"top": f"{line}\n{rest}", "end": f"{rest}{line}\nUsed: 3 GB\n"}.items():
        container = container_of(tmp_path / place, stderr, 255)
        assert (container.outcome, container.cause_kind, container.error_line) == (
            outcome,
            kind,
            line,
        )


def test_a_schedulers_summary_is_not_work_that_followed_the_error(tmp_path):
    summary = "Sender: LSF System <lsf@n1>\n" + "Started at noon\n" * 20
    container = container_of(tmp_path, f"tool: ref.fa: No such file or directory\n{summary}")
    assert container.cause_kind == "missing_file"


@pytest.mark.parametrize(
    "line",
    [
        "docker: Error response from daemon: pull access denied for otter",
        "docker: Error response from daemon: manifest for otter:9 not found: manifest unknown.",
        "FATAL:   could not open image /images/otter.sif: failed to retrieve path",
    ],
)
def test_an_image_that_cannot_be_had(tmp_path, line):
    stderr = f"Unable to find image 'otter:9' locally\n{line}\nSee 'docker run --help'.\n"
    container = container_of(tmp_path, stderr, 125)
    assert (container.cause_kind, container.error_line) == ("image", line)


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("MemoryError: Unable to allocate 74.5 GiB for an array with shape (100000,)", 74.5 * GiB),
        ("Could not reserve enough space for 8388608KB object heap", 8 * GiB),
        ("# Native memory allocation (mmap) failed to map 4096000 bytes for committing", 4096000),
        ("tool: malloc(5000000) failed", 5000000),
        ("memory allocation of 18446744073709551615 bytes failed", 2**62),
        ("slurmstepd: error: StepId=1.batch exceeded memory limit (9000000 > 5000000)", 9000000),
        ("fatal ERROR: not enough memory for BAM sorting:\nSOLUTION: re-run STAR with at least "
         "--limitBAMsortRAM 3000000000", 3000000000),
        ("thread 12 of 32: out of memory", None),
        ("RuntimeError: CUDA out of memory. Tried to allocate 20.00 GiB", None),
    ],
)  # fmt: skip
def test_the_size_that_an_error_states(tmp_path, line, size):
    assert container_of(tmp_path, line).stated_need_bytes == size


@pytest.mark.parametrize(
    ("line", "setting"),
    [
        ("FATAL ERROR: not enough memory for BAM sorting", "give it --limitBAMsortRAM "),
        (
            "FATAL ERROR: Allocation failed - JavaScript heap out of memory",
            "give it --max-old-space-size=",
        ),
        ("Error: vector memory exhausted (limit reached?)", "give it R_MAX_VSIZE="),
    ],
)
def test_a_programs_own_limit_is_named_as_the_heap_is(tmp_path, line, setting):
    report = report_on(tmp_path, LEAN.but(exit_code=1, last_words=(line,)))
    assert setting in report.findings[0].message
    for format in ("table", "cwl"):
        assert not [word for word in ("Java heap", "-Xmx") if word in prose(report.render(format))]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("RuntimeError: CUDA out of memory. Tried to allocate 20.00 GiB", "smaller batches"),
        ("OSError: cannot write /dev/shm/psm_1: No space left on device", "--shm-size"),
    ],
)
def test_other_memory_gets_no_more_ram_or_temp_space(tmp_path, line, remedy):
    report = report_on(tmp_path, LEAN.but(exit_code=1, last_words=(line,)))
    assert codes(report) == ["failed"]
    assert remedy in report.findings[0].message
    assert not [name for name in ("ramMin", "tmpdirMin") if name in report.findings[0].message]


def test_a_disk_that_was_filling_explains_a_failed_write_and_nothing_else(tmp_path):
    def kind_after(name, line, last_share):
        folder = tmp_path / name / "step"
        report_on_failure(folder, Failure(stderr=line))
        log = folder / "crunchstat.txt"
        lines = log.read_text().splitlines()
        disks = [number for number, text in enumerate(lines) if " statfs " in text]
        for number, used in zip(disks[-2:], (50, last_share), strict=True):
            time = lines[number].split()[0]
            lines[number] = (
                f"{time} statfs {(100 - used) * GiB} available {used * GiB} used {100 * GiB} total"
            )
        log.write_text("\n".join(lines) + "\n")
        return cs.summarize(folder).containers[0].cause_kind

    assert kind_after("a", "Error: cannot write to out.bcf", 90) == "disk_full"
    assert kind_after("b", "Error: cannot write to out.bcf", 51) == "other"
    assert kind_after("c", "Error: the model did not converge", 90) == "other"


@pytest.mark.parametrize("format", ["table", "markdown"])
@pytest.mark.parametrize(
    "line", ["tool: bad luck", "tool: std::bad_alloc", "tool: No space left on device"]
)
def test_the_error_is_shown_once_alone_or_in_a_workflow(tmp_path, format, line):
    failed = LEAN.but(name="call", exit_code=1, last_words=("reading the input", line))
    for report in report_on(tmp_path / "a", failed), report_on(tmp_path / "b", failed, LEAN):
        assert prose(report.render(format)).count(line) == 1


def test_a_step_that_failed_in_two_ways_shows_both(tmp_path):
    lines = ["tool: s1.bam has no luck", "tool: s2.bam has no luck", "tool: the sky is not blue"]
    names = ("call", "call_2", "call_3")
    failed = (
        LEAN.but(name=name, exit_code=1, last_words=(line,))
        for name, line in zip(names, lines, strict=True)
    )
    run = workflow(*failed, exit_code=1)
    table = prose(report_on(tmp_path, run.last, *run.children).render())
    assert (table.count("has no luck"), table.count("is not blue")) == (1, 1)


def test_no_excerpts_leaves_no_error_line(tmp_path):
    failure = Failure(stderr="MemoryError: Unable to allocate 9 GiB for patient-4711")
    report = report_on_failure(tmp_path / "step", failure, no_excerpts=True)
    (container,) = report.containers
    assert (container.error_line, container.stated_need_bytes) == (None, 9 * GiB)
    assert "patient-4711" not in report.render("json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_that_was_saved_on_windows_reads_the_same(tmp_path, encoding):
    stderr = "Error in f(x) : \n  cannot allocate vector of size 2 Gb\nExecution halted\n"
    clean = container_of(tmp_path, stderr)
    (tmp_path / "step/stderr.txt").write_bytes(stderr.replace("\n", "\r\n").encode(encoding))
    (saved,) = cs.summarize(tmp_path / "step").containers
    assert (saved.error_lines, saved.stated_need_bytes) == (clean.error_lines, 2 * GiB)


def test_a_healthy_log_loads_no_pattern():
    code = "import sys, crunchstat_summary as cs; cs.summarize(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, CONTAINER], text=True).split()
    assert "crunchstat_summary.diagnose" in loaded
    assert not [name for name in loaded if name.endswith(("diagnose.causes", "diagnose.phrases"))]


def test_an_unknown_peak_does_not_show_that_an_allocation_was_sudden(tmp_path):
    (tmp_path / "slurm-100.out").write_text("MemoryError\n")
    job = Job(state="FAILED", peak=0, folder=str(tmp_path), user="made-up")
    said = message(report_on_jobs(tmp_path, job), "out-of-memory")
    assert "failed to allocate memory" in said
    assert "at once" not in said
