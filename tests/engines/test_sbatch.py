"""`#SBATCH` lines, and the patch of a batch script. The jobs are made up."""

import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchstat_summary as cs
from crunchstat_summary.engines.sbatch import options
from testdata.generator.slurm import GiB, Job, MiB, Srun, array
from tests.support.runs import prose
from tests.support.slurm import report_on_jobs

# Eight cores, 32 GiB and four hours, of which it uses one core, 2 GiB and one hour.
GREEDY = array(5)
KILLED = Job(state="OUT_OF_MEMORY", cores=2, busy=2, ram=4 * GiB, peak=4 * GiB)
HEAD = "#!/bin/bash\n#SBATCH -J align\n"


def directives(text):
    return [line for line in text.splitlines() if line.startswith("#SBATCH")]


@pytest.fixture
def patched(tmp_path, monkeypatch):
    """The script after `git apply` of the patch for some jobs."""
    monkeypatch.chdir(tmp_path)

    def apply(text, jobs, **keywords):
        (tmp_path / "job.sh").write_bytes(text.encode())
        diff = report_on_jobs(tmp_path, *jobs).render("patch", workflow="job.sh", **keywords)
        if diff:
            subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff.encode(), check=True)
        return (tmp_path / "job.sh").read_bytes().decode()

    return apply


def test_the_lines_of_each_step(tmp_path):
    report = report_on_jobs(tmp_path, *array(5, limit=86400))
    assert directives(report.render("sbatch")) == [
        "#SBATCH --cpus-per-task=1",
        "#SBATCH --mem=2560M",
    ]
    assert directives(report.render("sbatch", trials=True))[-1] == "#SBATCH --time=03:00:00"
    assert "Try --time 03:00:00" in prose(report.render("table"))


def test_the_extension_chooses_the_format(tmp_path, command):
    report_on_jobs(tmp_path, *GREEDY)
    assert command(tmp_path / "sacct.txt", "-o", tmp_path / "new.sbatch").status == 0
    assert directives((tmp_path / "new.sbatch").read_text())


def test_fewer_cores_come_with_the_memory_that_must_stay(tmp_path):
    report = report_on_jobs(tmp_path, *array(5, peak=24 * GiB))
    assert directives(report.render("sbatch")) == ["#SBATCH --cpus-per-task=1", "#SBATCH --mem=32G"]


@pytest.mark.parametrize(
    ("job", "line"),
    [
        (KILLED, "--mem=6G"),
        (replace(KILLED, cells={"ReqMem": "2Gc"}), "--mem-per-cpu=3G"),
        (replace(KILLED, cells={"SubmitLine": "sbatch --mem-per-cpu 2G x"}), "--mem-per-cpu=3G"),
        (replace(KILLED, nodes=2), "--mem=3G"),
        (
            replace(KILLED, gpus=2, cells={"SubmitLine": "sbatch --mem-per-gpu=2G x"}),
            "--mem-per-gpu=3G",
        ),
    ],
)
def test_memory_is_advised_in_the_terms_of_the_request(tmp_path, job, line):
    assert directives(report_on_jobs(tmp_path, job).render("sbatch")) == [f"#SBATCH {line}"]


def test_a_name_stays_a_comment(tmp_path):
    report = report_on_jobs(tmp_path, replace(KILLED, name="x\x0b#SBATCH --exclusive $(id)"))
    lines = report.render("sbatch").splitlines()
    assert [line for line in lines if line and not line.startswith("# ")] == ["#SBATCH --mem=6G"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "#SBATCH --cpus-per-task=8\n#SBATCH --mem=32G\n",
            "#SBATCH --cpus-per-task=1\n#SBATCH --mem=2560M\n",
        ),
        ("#SBATCH -c8 --mem 32768  # plenty\n", "#SBATCH -c1 --mem 2560M  # plenty\n"),
        ("#SBATCH --exclude a -c 8 --mem='32gb'\n", "#SBATCH --exclude a -c 1 --mem=2560M\n"),
        ("#SBATCH -c 8\n#SBATCH --mem-per-cpu=4G\n", "#SBATCH -c 1\n#SBATCH --mem-per-cpu=2560M\n"),
        ("#SBATCH -c 8\n\n", "#SBATCH -c 1\n#SBATCH --mem=2560M\n\n"),
        (
            "##SBATCH -c 8\n#SBATCH --mem=1G\n#SBATCH -c 8 --mem=32G\n #SBATCH -c 8\n",
            "##SBATCH -c 8\n#SBATCH --mem=1G\n#SBATCH -c 1 --mem=2560M\n #SBATCH -c 8\n",
        ),
        ("#SBATCH -n 8 --mem=32G\n", "#SBATCH -n 8 --mem=2560M\n"),
        ("#SBATCH -n 8 --mem-per-cpu=4G\n", "#SBATCH -n 8 --mem-per-cpu=320M\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_patch_changes_the_values_and_nothing_else(patched, before, after, line_end):
    body = "run --mem=32G é\n#SBATCH --mem=32G"  # below the first command, it is a comment
    old, new = ((HEAD + lines + body).replace("\n", line_end) for lines in (before, after))
    assert patched(old, GREEDY) == new


def test_fewer_cores_get_more_memory_each(patched):
    text = patched(HEAD + "#SBATCH -c 8 --mem-per-cpu=4G\n", array(5, peak=24 * GiB))
    assert text == HEAD + "#SBATCH -c 1 --mem-per-cpu=32G\n"


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ("#SBATCH -c 4 --mem=64G\n", "the jobs ran with 32768 MiB, which is not its value"),
        ("#SBATCH -c 8 --mem-per-cpu=8G\n", "fewer cores would take memory away"),
        ("#SBATCH -c $N --mem=$M\n", "not its value"),
        ("#SBATCH --exclusive --mem=0\n", "its cores follow from"),
        ("#SBATCH --cpus-per-gpu=8 --mem-per-gpu=32G\n", "--mem-per-gpu is left alone"),
        ("#SBATCH -c 8 --mem=32G\nsrun -c 8 \\\n  --mem=30G tool\n", "an srun in it asks for"),
        ("#SBATCH -c 8 --mem=32G\n#SBATCH hetjob\n", "each part of it"),
        ("#SBATCH -c 8 --mem=32G -J other\n", "none is called other"),
    ],
)
def test_what_a_patch_leaves_alone(patched, caplog, lines, why):
    assert patched(HEAD + lines, GREEDY) == HEAD + lines
    assert why in caplog.text


def test_a_script_is_not_cut_below_what_another_step_of_it_needs(patched):
    line = {"SubmitLine": "sbatch -J sample job.sh"}
    small = Job(id="1", name="small", cells=line)
    large = Job(id="2", name="large", peak=12 * GiB, cells=line)
    unexplained = Job(id="3", name="failed", state="FAILED", cells=line)
    text = "#!/bin/sh\n#SBATCH -c 8 --mem=32G\n"
    assert patched(text, [small, large]).endswith("-c 1 --mem=15G\n")
    assert patched(text, [small, large, unexplained]) == text


def test_a_time_limit_is_raised_at_once_and_cut_only_as_a_trial(patched):
    right = {"cores": 1, "ram": 3 * GiB}
    late, early = [Job(state="TIMEOUT", seconds=14400, **right)], array(5, limit=86400, **right)
    assert patched(HEAD + "#SBATCH -t 240\n", late).endswith("-t 08:00:00\n")
    assert patched(HEAD, late).endswith("#SBATCH --time=08:00:00\n")
    assert patched(HEAD + "#SBATCH -t 1-0\n", early).endswith("-t 1-0\n")
    assert patched(HEAD + "#SBATCH -t 1-0\n", early, trials=True).endswith("-t 03:00:00\n")
    assert patched(HEAD, early, trials=True) == HEAD


def test_a_patch_of_a_job_on_several_nodes_is_for_each_node(patched):
    job = replace(KILLED, nodes=2, peak=MiB, sruns=[Srun([2 * GiB, GiB], state="OUT_OF_MEMORY")])
    assert patched(HEAD + "#SBATCH -N 2 --mem=2G\n", [job]).endswith("-N 2 --mem=3G\n")


def test_a_patch_of_memory_by_the_gpu_is_for_each_gpu(patched):
    text = HEAD + "#SBATCH --gpus=2 --mem-per-gpu=2G\n"
    assert patched(text, [replace(KILLED, gpus=2)]).endswith("--gpus=2 --mem-per-gpu=3G\n")


@pytest.mark.parametrize(
    ("failed", "cure", "before", "after"),
    [
        (KILLED, {"ram": 6 * GiB}, "--mem=4G", "--mem=6G"),
        (KILLED, {"ram": 6 * GiB}, "-c 2 --mem-per-cpu=2G", "-c 2 --mem-per-cpu=3G"),
        (KILLED, {"ram": 6 * GiB}, "--mem=5G", "--mem=5G"),  # no job failed at that
        (replace(KILLED, state="TIMEOUT", peak=3 * GiB), {"limit": 28800}, "-t 240", "-t 08:00:00"),
    ],
)
def test_a_value_that_failed_is_raised_though_a_command_line_cured_it(
    patched, failed, cure, before, after
):
    again = replace(failed, id="101", state="COMPLETED", submitted=86400, **cure)
    assert patched(f"{HEAD}#SBATCH {before}\n", [failed, again]) == f"{HEAD}#SBATCH {after}\n"


def test_a_file_that_is_no_script_gets_one_line(tmp_path):
    (tmp_path / "main.cwl").write_text("class: Workflow\n")
    with pytest.raises(cs.SourceError, match=r"main\.cwl: it is no batch script"):
        report_on_jobs(tmp_path, *GREEDY).render("patch", workflow=tmp_path / "main.cwl")


@pytest.mark.parametrize(
    ("value", "minutes"),
    [("90", 90), ("10:00", 10), ("10:01", 11), ("2:00:00", 120), ("1-2", 1560), ("1-0:30", 1470)],
)
def test_time_limits_are_read_as_sbatch_reads_them(value, minutes):
    assert options.time_seconds(value) == 60 * minutes


@settings(max_examples=100, derandomize=True)
@given(st.integers(1, 10**6))
def test_what_is_written_reads_back(amount):
    assert options.time_seconds(options.write_time(amount)) == 60 * amount
    assert options.size_bytes(options.write_size(amount)) == amount * MiB
