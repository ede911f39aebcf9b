"""Why a container failed: on real programs' logs, and on what other programs write."""

import gzip
import json

import pytest

import crunchstat_summary as cs
from testdata.generator import FAKE_SECRET, FAKE_TOKEN, GiB, Step, phases, ramp, workflow
from tests.support.runs import (
    FIELD,
    LEAN,
    RECORDED,
    REPORT_FORMATS,
    codes,
    message,
    prose,
    report_on,
    write_steps,
)

TROUBLES = {"out-of-memory", "child-killed", "disk-full", "stalled", "paging", "failed", "killed"}


def troubles(report):
    return TROUBLES.intersection(codes(report))


def field(name):
    return cs.summarize(FIELD / name, instance_types=FIELD / "prices.json")


@pytest.mark.parametrize(
    ("name", "outcome", "kind", "code"),
    [
        ("grow", "out_of_memory", "memory_kill", "out-of-memory"),
        ("spike", "out_of_memory", "memory_kill", "out-of-memory"),
        ("child-killed-exit-1", "out_of_memory", "child_kill", "out-of-memory"),
        ("child-killed-exit-0", "succeeded", "child_kill", "child-killed"),
        ("memory-error", "out_of_memory", "allocation", "out-of-memory"),
        ("bad-alloc", "out_of_memory", "allocation", "out-of-memory"),
        ("java-heap", "out_of_memory", "heap", "out-of-memory"),
        ("disk-full", "failed", "disk_full", "disk-full"),
        ("missing-file", "failed", "missing_file", "failed"),
        ("cache-then-error", "failed", "bad_input", "failed"),
        ("lookup-128", "succeeded", None, "paging"),
        ("hung", "succeeded", None, "stalled"),
    ],
)
def test_a_real_program_in_trouble(name, outcome, kind, code):
    report = cs.summarize(RECORDED / name)
    (container,) = report.containers
    assert (container.outcome, container.cause_kind, troubles(report)) == (outcome, kind, {code})
    assert "about right" not in prose(report.render())
    assert not container.error_line or container.error_line in message(report, code)


@pytest.mark.parametrize(
    "name",
    ["stream-512", "stream-64", "hold-512", "lookup-512", "bwa-1core", "samtools-sort", "checksum"],
)
def test_a_healthy_real_program_raises_no_alarm(name):
    report = cs.summarize(RECORDED / name)
    assert (troubles(report), report.containers[0].error_lines) == (set(), [])


@pytest.mark.parametrize(
    ("name", "outcome", "code", "words"),
    [
        ("child-killed", "out_of_memory", "out-of-memory", "set ramMin to 12288"),
        ("killed-but-exit-0", "succeeded", "child-killed", "output may be incomplete"),
        ("java-heap", "out_of_memory", "out-of-memory", "-Xmx"),
        ("bad-alloc", "out_of_memory", "out-of-memory", "failed to allocate"),
        ("disk-full", "failed", "disk-full", "set tmpdirMin to"),
        ("hung-after-kill", "timed_out", "stalled", "likely killed for lack of memory"),
        ("paging-v2", "succeeded", "paging", "set ramMin to"),
    ],
)
def test_the_kinds_that_users_report(command, name, outcome, code, words):
    report = field(name)
    assert (report.containers[0].outcome, troubles(report)) == (outcome, {code})
    assert words in message(report, code)
    assert command(FIELD / name, "--fail-on", code).status == 3


def test_a_stall_says_since_when_and_what_it_cost_and_gets_no_more_time():
    report = field("hung-after-kill")
    assert 7.5 * 3600 < report.containers[0].stalled_seconds < 8 * 3600
    assert " UTC, which cost about $" in message(report, "stalled")
    assert "timelimit" not in report.render()


def test_a_runner_that_waits_is_no_stall(tmp_path):
    run = workflow(LEAN.but(seconds=7200), cpu=0, interval=60, fuse_ops=())
    assert "stalled" not in codes(report_on(tmp_path, run.last, *run.children))


def test_a_download_is_no_stall(tmp_path):
    assert troubles(report_on(tmp_path, LEAN.but(seconds=3600, cpu=0, network_rx=5e6))) == set()


@pytest.mark.parametrize(
    ("line", "exit_code", "kind"),
    [
        ("[E::bwa_idx] fail to allocate 5368709120 bytes", 1, "allocation"),
        ("sort: memory exhausted", 2, "allocation"),
        ("numpy._core._exceptions._ArrayMemoryError: Unable to allocate 74.5 GiB", 1, "allocation"),
        ("Error: cannot allocate vector of size 7.5 Gb", 1, "allocation"),
        ("fatal error: runtime: out of memory", 2, "allocation"),
        ("memory allocation of 68719476736 bytes failed", 134, "allocation"),
        ("Out of memory!", 1, "allocation"),
        ("java.lang.OutOfMemoryError: GC overhead limit exceeded", 1, "heap"),
        ("java.lang.OutOfMemoryError: unable to create native thread", 1, "threads"),
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", 1, "gpu_memory"),
        ("OSError: [Errno 122] Disk quota exceeded", 1, "disk_full"),
        ("/bin/sh: 1: bwa: not found", 127, "missing_command"),
        ("gzip: reads.fq.gz: unexpected end of file", 1, "bad_input"),
        ("Segmentation fault (core dumped)", 139, "crash"),
        ("ls: cannot open '/keep/a+1': Transport endpoint is not connected", 2, "keep"),
        ("run.sh: line 3: 77 Killed  tool", 1, "unexplained_kill"),
        ("WARNING: this may run out of memory", 1, "other"),
    ],
)
def test_what_other_programs_write(tmp_path, line, exit_code, kind):
    failed = LEAN.but(exit_code=exit_code, last_words=(line,))
    (container,) = report_on(tmp_path, failed).containers
    outcome = "out_of_memory" if kind in ("allocation", "heap") else "failed"
    assert (container.outcome, container.cause_kind) == (outcome, kind)
    assert container.error_lines[-1] == line


def test_a_success_that_only_mentions_memory_draws_nothing(tmp_path):
    chatty = LEAN.but(
        last_words=("out of memory: falling back to disk", "std::bad_alloc", "Killed")
    )
    assert report_on(tmp_path, chatty).findings == []


def test_the_cause_is_found_before_a_long_trace_and_a_shutdown(tmp_path):
    trace = [f"\tat org.example.Class{n}.method(Class{n}.java:{n})" for n in range(1000)]
    chatter = [f"INFO Executor: stopping task {n}" for n in range(500)]
    words = ("java.lang.OutOfMemoryError: Java heap space", *trace, *chatter)
    (container,) = report_on(tmp_path, LEAN.but(exit_code=1, last_words=words)).containers
    assert (container.cause_kind, container.error_lines[-1]) == ("heap", words[0])


@pytest.fixture
def failed(tmp_path):
    return write_steps(tmp_path, LEAN.but(exit_code=1)) / "step"


def test_stdout_stands_in_for_an_empty_stderr(failed):
    (failed / "stderr.txt").write_text("")
    (failed / "stdout.txt").write_text("write failed: No space left on device\n")
    assert codes(cs.summarize(failed)) == ["disk-full"]


def test_a_compressed_stderr_and_a_vast_one_are_read_from_their_ends(failed):
    with (failed / "stderr.txt").open("wb") as sparse:
        sparse.seek(50 * GiB)
        sparse.write(b"working\n" * 50_000 + b"MemoryError\n")
    assert cs.summarize(failed).containers[0].error_lines[-1] == "MemoryError"
    (failed / "stderr.txt").unlink()
    (failed / "stderr.txt.gz").write_bytes(gzip.compress(b"MemoryError\n"))
    assert cs.summarize(failed).containers[0].error_lines[-1] == "MemoryError"


@pytest.mark.parametrize("kind", ["binary", "broken link"])
def test_an_unreadable_stderr_costs_only_its_excerpt(failed, kind):
    for name in ("stderr.txt", "stdout.txt"):
        (failed / name).unlink()
    if kind == "binary":
        (failed / "stderr.txt").write_bytes(bytes([0, 1, 2, 255, 254, 3]) * 9000)
    else:
        (failed / "stderr.txt").symlink_to("gone")
    (container,) = cs.summarize(failed).containers
    assert (container.outcome, container.cpu_seconds, container.error_lines) == ("failed", 960, [])


@pytest.mark.parametrize(
    "line",
    [
        f"error: {FAKE_SECRET} was refused",  # a value of its environment
        f"error: bad token {FAKE_TOKEN}",
        "error: can't fetch https://me:hunter2hunter2@example.org/x",
        "error: + tool --api-key hunter2hunter2 --in a.bam",
        "error: Authorization: Basic hunter2hunter2",
        'error: {"password": "hunter2hunter2"}',
        "error: https://example.org/x?X-Amz-Signature=hunter2hunter2&a=1",
    ],
)
def test_no_secret_is_quoted(tmp_path, line):
    report = report_on(tmp_path, LEAN.but(exit_code=1, last_words=(line,)))
    assert "[redacted]" in report.containers[0].error_lines[-1]
    for format in REPORT_FORMATS:
        text = prose(report.render(format))
        assert not [secret for secret in (FAKE_SECRET, "madeuptoken", "hunter2") if secret in text]


def test_excerpts_are_few_and_short(tmp_path):
    words = tuple(f"error {n}: " + "long " * 5000 for n in range(50))
    (container,) = report_on(tmp_path, LEAN.but(exit_code=1, last_words=words)).containers
    assert 0 < len(container.error_lines) <= 12
    assert max(map(len, container.error_lines)) <= 300


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_no_excerpts_leaves_out_all_that_it_wrote_and_keeps_the_cause(command, tmp_path, format):
    words = ("patient-4711.bam: No such file or directory",)
    logs = write_steps(tmp_path / "logs", LEAN.but(exit_code=1, last_words=words))
    assert command(logs, "-o", tmp_path / "saved.json").status == 0
    for source in (logs, tmp_path / "saved.json"):
        out = prose(command(source, "--no-excerpts", "--format", format).out)
        assert "patient-4711" not in out
        assert format in ("ldif", "nextflow", "sbatch") or "not found" in out


def test_names_are_grouped_before_they_are_redacted(tmp_path):
    names = ("token=monday", "token=tuesday", "tokenize:sample1")
    report = report_on(tmp_path, *(LEAN.but(name=name) for name in names))
    steps = {step.name for step in report.steps}
    assert steps == {"token=[redacted]", "token=[redacted] (2)", "tokenize:sample1"}


def test_a_workflow_says_which_failure_ended_it_and_tells_of_one_cause_once(tmp_path):
    missing = LEAN.but(exit_code=1, last_words=("ref.fa.fai: No such file or directory",))
    run = workflow(missing.but(name="call", seconds=90), missing.but(name="count"), exit_code=1)
    report = report_on(tmp_path, run.last, *run.children)
    table = prose(report.render())
    assert "Ended by call: a file was not found" in table
    assert table.count("ref.fa.fai") == 1
    assert "The same happened to count." in table


def test_an_ordinary_preemption_is_no_damage(command, tmp_path):
    lost = LEAN.but(preemptible=True, ending="preempted")
    logs = write_steps(tmp_path, Step([lost, lost.retry()]))
    # Its machine went away in the middle of the log.
    log = logs / "step" / f"log for container {lost.container_uuid}" / "crunch-run.txt"
    log.write_text(log.read_text().partition("caught signal")[0].rpartition("\n")[0] + "\n")
    status, out, err = command(logs, "--strict", "--format", "json")
    assert (status, err, json.loads(out)["workflow"]["preempted_containers"]) == (0, "", 1)


def test_the_limit_proves_a_kill_only_without_file_traffic_to_explain_it(tmp_path):
    full = LEAN.but(cgroup=2, exit_code=1, last_words=(), memory=phases(GiB, 4 * GiB))
    cached = full.but(memory=GiB, page_cache=ramp(0, 9 * GiB), keep_read=16 * 2**20)
    assert report_on(tmp_path / "a", full).containers[0].outcome == "out_of_memory"
    assert report_on(tmp_path / "b", cached).containers[0].outcome == "failed"
