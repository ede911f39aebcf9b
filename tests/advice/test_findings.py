import re

import pytest

from crunchstat_summary.advice.rules import RULES, described
from crunchstat_summary.model.advice import Finding
from testdata.generator import GiB, MiB, ramp, scatter
from tests.support.runs import LEAN, codes, report_on, write_steps

CASES = {
    "cpu-over-requested": (LEAN.but(vcpus=8), "coresMin to 2"),
    "cpu-saturated": (LEAN.but(cpu=2), "coresMin"),
    "single-threaded": (LEAN.but(vcpus=4, cpu=1), "threads option"),
    "ram-over-requested": (LEAN.but(ram=16 * GiB), "ramMin to 3680"),
    "ram-near-limit": (LEAN.but(memory=3950 * MiB), "ramMin to 4640"),
    "out-of-memory": (LEAN.but(ending="out_of_memory", memory=4 * GiB), "ramMin to 6144"),
    "killed": (LEAN.but(exit_code=137), "don't lower ramMin"),
    "swapping": (LEAN.but(swap=2 * GiB), "ramMin to 5920"),
    "tmp-over-requested": (LEAN.but(tmp=50 * GiB), "tmpdirMin"),
    "disk-nearly-full": (
        LEAN.but(disk=ramp(0, 85 * GiB)),
        "tmpdirMin to 65280 and outdirMin to 65280",
    ),
    "keep-cache-thrashing": (LEAN.but(keep_read=10 * MiB, keep_thrash=8), "keep_cache to 8192"),
    "preempted": (LEAN.but(preemptible=True, ending="preempted"), "usePreemptible"),
    "timed-out": (LEAN.but(ending="timed_out"), "ToolTimeLimit"),
    "too-short": (LEAN.but(vcpus=8, seconds=20, interval=10), "too little"),
    "stats-missing": (LEAN.but(vcpus=8, ending="lost"), "too little"),
}


def test_every_code_has_a_case():
    assert {*CASES, "straggler"} == set(RULES)


@pytest.mark.parametrize("containers", [1, 3])
@pytest.mark.parametrize("code", CASES)
def test_one_finding_of_at_most_two_sentences_that_names_the_setting(tmp_path, code, containers):
    attempt, setting = CASES[code]
    report = report_on(tmp_path, *scatter(attempt, containers))
    (finding,) = [finding for finding in report.findings if finding.code == code]
    assert (
        set(codes(report)) - {code} <= {"cpu-over-requested"}
        if code == "single-threaded"
        else codes(report) == [code]
    )
    assert (finding.step, finding.title) == ("step", RULES[code].title)
    assert 1 <= len(re.findall(r"\.(?: |$)", finding.message)) <= 2
    assert (setting if containers == 1 else setting.partition(" to ")[0]) in finding.message


@pytest.mark.parametrize(
    ("ram", "opening"),
    [
        (3200 * MiB, "Request 2048 MiB of temp space, not 52224:"),
        (4 * GiB, "Request 2048 MiB of temp space and 3680 MiB of RAM, not 52224 and 4096:"),
    ],
)
def test_an_over_request_opens_with_its_own_cut_and_never_with_a_rise(tmp_path, ram, opening):
    report = report_on(tmp_path, LEAN.but(tmp=50 * GiB, ram=ram))
    (message,) = [one.message for one in report.findings if one.code == "tmp-over-requested"]
    assert message.startswith(opening)
    assert ("Along with a rise to 3680 MiB of RAM, that" in message) == (ram < 3680 * MiB)


def test_a_straggler(tmp_path):
    report = report_on(tmp_path, *scatter(LEAN, 4), LEAN.but(name="step_5", seconds=2400))
    assert codes(report) == ["straggler"]
    assert "step_5 took 40m, where the median is 10m" in report.findings[0].message


@pytest.mark.parametrize(
    "attempt",
    [
        LEAN,
        LEAN.but(vcpus=1, cpu=1),
        LEAN.but(vcpus=4, cpu=2.9, ram=12 * GiB, memory=8 * GiB),
        LEAN.but(vcpus=1, cpu=0.1, ram=256 * MiB, memory=20 * MiB),
        LEAN.but(keep_read=100 * MiB, keep_thrash=1.5),
    ],
)
def test_a_well_sized_step_draws_nothing(tmp_path, attempt):
    assert report_on(tmp_path, *scatter(attempt, 3)).findings == []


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


def test_findings_show_in_every_format(tmp_path):
    report = report_on(tmp_path, *scatter(LEAN.but(name="align", vcpus=8), 3))
    (finding,) = report.findings
    assert report.to_dict()["findings"][0]["message"] == finding.message
    assert re.findall("#!! .*", report.render("text")) == [f"#!! align {finding.message}"]
    for format in ("table", "markdown"):
        text = " ".join(report.render(format).replace("\\", "").split())
        assert text.index("Possible saving") < text.index(finding.message) < text.index("Steps")


def test_text_says_nothing_of_a_short_run_unless_it_failed(tmp_path):
    short = CASES["too-short"][0]
    assert "#!!" not in report_on(tmp_path / "a", short).render("text")
    assert "#!! step It got killed" in report_on(tmp_path / "b", short.but(exit_code=137)).render(
        "text"
    )


def test_a_finding_of_an_earlier_release_gains_its_title_and_group():
    finding = described(Finding(code="timed-out"))
    assert (finding.title, finding.group) == ("Timed out", "failure")
    assert described(Finding(code="from-a-later-release")).title == "from-a-later-release"
