import re

import pytest

from crunchstat_summary.advice.rules import RULES
from testdata.generator import GiB, MiB, phases, ramp, scatter
from tests.support.runs import LEAN, codes, message, prose, report_on, write_steps

SPOT = LEAN.but(preemptible=True)
# For each code, a step that draws it, and what its message must name.
CASES = {
    "out-of-memory": (LEAN.but(ending="out_of_memory", memory=4 * GiB), "ramMin to 6144"),
    "child-killed": (LEAN.but(memory=phases(GiB, 4 * GiB, GiB)), "ramMin to 6144"),
    "disk-full": (
        LEAN.but(
            exit_code=1, last_words=("write: No space left on device",), disk=ramp(0, 8 * GiB)
        ),
        "tmpdirMin to 6144 MiB and outdirMin to 6144",
    ),
    "killed": (LEAN.but(exit_code=137), "raise ramMin if this recurs"),
    "stalled": (LEAN.but(seconds=3600, cpu=phases(1.6, 0)), "idle for 30m, from 2026-03-02 08:30"),
    "timed-out": (LEAN.but(ending="timed_out"), "timelimit in ToolTimeLimit"),
    "failed": (LEAN.but(exit_code=2), 'It wrote: "error: bad input"'),
    "cpu-over-requested": (LEAN.but(vcpus=8), "coresMin to 2"),
    "single-threaded": (LEAN.but(vcpus=4, cpu=1), "threads option"),
    "ram-over-requested": (LEAN.but(ram=16 * GiB), "ramMin to 6871"),
    "tmp-over-requested": (LEAN.but(tmp=150 * GiB), "tmpdirMin to 1024"),
    "paging": (
        LEAN.but(cgroup=2, memory=GiB, page_cache=3 * GiB, major_faults=3000, disk_read=50 * MiB),
        "ramMin to 8192",
    ),
    "ram-near-limit": (LEAN.but(memory=3950 * MiB), "ramMin to 4640"),
    "heap-above-request": (LEAN.but(command=("java", "-Xmx5g")), "-Xmx5g lets"),
    "swapping": (LEAN.but(swap=2 * GiB), "ramMin to 5920"),
    "cpu-saturated": (LEAN.but(cpu=2), "more may make it finish sooner"),
    "disk-nearly-full": (LEAN.but(disk=ramp(0, 85 * GiB)), "more temp space needs a dearer"),
    "tmp-above-request": (LEAN.but(disk=ramp(0, 8 * GiB)), "tmpdirMin to 5120"),
    "keep-cache-thrashing": (LEAN.but(keep_read=10 * MiB, keep_thrash=8), "keep_cache to 8192"),
    "memory-unknown": (
        LEAN.but(cgroup=2, memory=200 * MiB, page_cache=ramp(0, 12 * GiB), keep_read=20 * MiB),
        "Try ramMin 2980 MiB on one sample, with arv:OutOfMemoryRetry",
    ),
    "spot": (SPOT, "Spot instances saved about"),
    "preempted": (SPOT.but(ending="preempted"), "lost a spot instance"),
    "too-short": (LEAN.but(vcpus=8, seconds=20, interval=10), "too little"),
    "stats-missing": (LEAN.but(vcpus=8, ending="lost"), "too little"),
}
LARGE = LEAN.but(ram=48 * GiB)
# These take several containers that differ.
SCATTERS = {
    "uneven-memory": (
        [*scatter(LARGE, 9), LARGE.but(name="step_10", memory=40 * GiB)],
        "step_10 used up to 40960 MiB, and the other 9 at most 3072 MiB. Try ramMin 6871 MiB at",
    ),
    "straggler": (
        [*scatter(LEAN, 4), LEAN.but(name="step_5", seconds=2400)],
        "step_5 took 40m, where the median is 10m",
    ),
}
CODES = [*CASES, *SCATTERS]
# The finding that comes with another, since both are true of its step.
COMPANIONS = {"single-threaded": {"cpu-over-requested"}}


def steps_for(code):
    return SCATTERS[code] if code in SCATTERS else ([CASES[code][0]], CASES[code][1])


def test_every_code_has_a_case():
    assert {*CODES, "time-over-requested", "impossible-reading"} == set(RULES)  # Nextflow's


@pytest.mark.parametrize("code", CODES)
def test_a_finding_names_its_setting_in_every_format(command, tmp_path, code):
    steps, words = steps_for(code)
    report = report_on(tmp_path, *steps)
    assert set(codes(report)) == {code, *COMPANIONS.get(code, ())}
    said = message(report, code)
    assert words in said
    assert said in [finding["message"] for finding in report.to_dict()["findings"]]
    assert (f"#!! step {said}" in report.render("text")) == (code != "too-short")
    (tmp_path / "saved.json").write_text(report.render("json"))
    table = command(tmp_path / "saved.json", "--format", "table", "--all").out
    page = report.render("html").replace("&#39;", "'").replace("&#34;", '"')
    parts = re.split(r' It wrote: "(.*)"\.', said)  # that line may stand in an excerpt instead
    for text in (prose(table), prose(report.render("markdown")), page):
        assert all(part.strip() in text for part in parts)
    assert f">{RULES[code].title}</b>" in page


@pytest.mark.parametrize("code", CASES)
def test_a_scatter_gets_a_finding_once(tmp_path, code):
    assert codes(report_on(tmp_path, *scatter(CASES[code][0], 3))).count(code) == 1


@pytest.mark.parametrize("code", CODES)
def test_the_findings_and_the_snippet_name_the_same_values(tmp_path, code):
    report = report_on(tmp_path, *steps_for(code)[0])
    told = re.findall(
        r"(\w+Min|keep_cache) to (\d+)", " ".join(finding.message for finding in report.findings)
    )
    written = re.findall(r"^ +(\w+): (\d+)$", report.render("cwl"), re.MULTILINE)
    if any("Add arv:OutOfMemoryRetry" in finding.message for finding in report.findings):
        told.append(("memoryRetryMultiplier", "2"))
    assert set(told) <= set(written)
    asked = steps_for(code)[0][0]
    asked = getattr(asked, "last", asked)
    now = {"coresMin": asked.vcpus, "ramMin": asked.ram // MiB}
    now |= {"tmpdirMin": asked.tmp // MiB, "outdirMin": asked.outdir // MiB}
    assert {pair for pair in written if now.get(pair[0]) != int(pair[1])} <= set(told)


@pytest.mark.parametrize(
    "attempt",
    [
        LEAN,
        LEAN.but(vcpus=1, cpu=1),
        LEAN.but(vcpus=4, cpu=2.9, ram=12 * GiB, memory=8 * GiB),
        LEAN.but(vcpus=16, cpu=14.8, ram=24 * GiB, memory=18 * GiB),
        LEAN.but(vcpus=1, cpu=0.1, ram=256 * MiB, memory=20 * MiB),
        LEAN.but(keep_read=100 * MiB, keep_thrash=1.5),
    ],
)
def test_a_well_sized_step_draws_nothing_and_gets_no_yaml(tmp_path, attempt):
    report = report_on(tmp_path, *scatter(attempt, 3))
    advice = report.steps[0].recommended
    assert (report.findings, advice.vcpus, advice.ram_bytes) == ([], attempt.vcpus, attempt.ram)
    assert all(line.startswith("#") for line in report.render("cwl").splitlines())


def test_a_small_cut_counts_only_if_it_changes_the_instance_type(tmp_path):
    attempt = LEAN.but(ram=3200 * MiB, memory=2 * GiB)
    assert codes(report_on(tmp_path, attempt)) == ["ram-over-requested"]
    assert codes(report_on(tmp_path, attempt, prices=None)) == []


def test_too_little_data_gets_no_advice(tmp_path):
    assert report_on(tmp_path, CASES["too-short"][0]).steps[0].recommended is None


def test_a_log_without_memory_gets_no_advice_on_memory(tmp_path):
    log = write_steps(tmp_path, LEAN.but(ram=32 * GiB)) / "step" / "crunchstat.txt"
    log.write_text(re.sub(r".* mem .*\n", "", log.read_text()))
    (log.parent / "crunch-run.txt").unlink()
    report = report_on(tmp_path)
    assert codes(report) == ["stats-missing"]
    assert report.steps[0].recommended.ram_bytes == 32 * GiB


@pytest.mark.parametrize(
    ("category", "expected"),
    [("cpu", ["stats-missing"]), ("mem", ["stats-missing"]), ("statfs", [])],
)
def test_what_was_not_measured_is_never_about_right(tmp_path, category, expected):
    log = write_steps(tmp_path, LEAN) / "step" / "crunchstat.txt"
    (log.parent / "crunch-run.txt").unlink()
    assert report_on(tmp_path).steps[0].recommended.about_right
    log.write_text(re.sub(rf".* {category} .*\n", "", log.read_text()))
    report = report_on(tmp_path)
    assert codes(report) == expected
    for format in ("table", "markdown", "html", "cwl"):
        text = " ".join(report.render(format).lower().split())
        assert "about right" not in text
        assert "least to ask for" not in text


def test_failures_come_first_then_the_largest_saving(tmp_path):
    report = report_on(
        tmp_path,
        LEAN.but(name="a-little", vcpus=4),
        LEAN.but(name="busy", cpu=2),
        LEAN.but(name="much", vcpus=32),
        CASES["timed-out"][0].but(name="slow"),
    )
    assert [finding.step for finding in report.findings] == ["slow", "much", "a-little", "busy"]
    assert report.findings[0].severity == "error"


def test_text_says_nothing_of_a_short_run_unless_it_failed(tmp_path):
    short = CASES["too-short"][0]
    assert "#!!" not in report_on(tmp_path / "a", short).render("text")
    assert "#!! step It got killed" in report_on(tmp_path / "b", short.but(exit_code=137)).render(
        "text"
    )
