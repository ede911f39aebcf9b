"""`crunchstat-cwltool`, with the real cwltool and real programs on made-up data."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import crunchstat_summary as cs
from testdata.generator import MiB
from tests.support import engine
from tests.support.cwl import apply
from tests.support.recording import record, wait_until
from tests.support.runs import ROOT, prose

RECORDED = [sys.executable, str(ROOT / "bin" / "crunchstat-cwltool")]
PLAIN = [str(Path(sys.executable).with_name("cwltool"))]
SAMPLES = ("NA01", "NA02")
KEPT = ("--crunchstat-dir", "logs")


def run(folder, *args, command=RECORDED, **options):
    command = [*command, "--disable-color", *map(str, args)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def jobs(folder):
    return {job.name: job for job in cs.summarize(folder / "logs").containers}


def tool(*command, **fields):
    return {
        "class": "CommandLineTool",
        "baseCommand": command,
        "inputs": {},
        "outputs": {},
    } | fields


def workflow(**tools):
    steps = {name: {"run": run, "in": {}, "out": []} for name, run in tools.items()}
    fields = {"requirements": {"SubworkflowFeatureRequirement": {}}, "inputs": {}, "outputs": {}}
    return {"class": "Workflow", "steps": steps} | fields


def save(folder, process):
    (folder / "main.cwl").write_text(json.dumps({"cwlVersion": "v1.2"} | process))
    return "main.cwl"


def pipeline(folder):
    """Sort and compress each sample's lines, and give the arguments that run that."""
    shutil.copytree(ROOT / "testdata" / "cwltool", folder, dirs_exist_ok=True)
    for sample in SAMPLES:
        lines = random.Random(sample).randbytes(4 * MiB).hex("\n", 16)
        (folder / f"{sample}.txt").write_text(lines)
    reads = [{"class": "File", "path": f"{sample}.txt"} for sample in SAMPLES]
    (folder / "job.json").write_text(json.dumps({"reads": reads}))
    return "workflow.cwl", "job.json"


def test_a_pipeline_is_recorded_patched_and_run_again(tmp_path):
    arguments = pipeline(tmp_path)
    outputs = [f"--crunchstat-output={name}" for name in ("new.patch", "report.json")]
    first = run(tmp_path, *outputs, "--parallel", "--parallel-max", 2, *arguments)
    assert first.returncode == 0, first.stderr

    report = cs.summarize(tmp_path / "report.json")
    before = {job.name: job for job in report.containers}
    assert {name: (job.step, job.sample) for name, job in before.items()} == {
        "sort": ("sort", "NA01"),
        "sort_2": ("sort", "NA02"),
        "compress": ("compress", "NA01"),
        "compress_2": ("compress", "NA02"),
        "checksum": ("checksum", None),
    }
    assert {(job.engine, job.outcome) for job in before.values()} == {("cwltool", "succeeded")}
    assert (before["sort"].vcpus_requested, before["sort"].ram_requested_bytes) == (2, 3000 * MiB)
    assert before["sort"].memory_peak_bytes > 8 * MiB > before["compress"].memory_peak_bytes
    assert before["compress_2"].depends_on == [before["sort_2"].uuid]
    path = [stage.step for stage in report.workflow.critical_path]
    assert path[-3:] == ["sort", "compress", "checksum"]

    patch = (tmp_path / "new.patch").read_text()
    assert "arv:" not in patch
    apply(patch, tmp_path)
    second = run(tmp_path, *KEPT, *arguments)
    assert (second.returncode, second.stdout) == (0, first.stdout)
    after = jobs(tmp_path)
    for step in (step for step in report.steps if step.name != "checksum"):
        advised = step.recommended.ram_bytes
        assert after[step.name].ram_requested_bytes == advised < 1000 * MiB
        assert after[step.name].memory_peak_bytes < advised
    assert "Critical path" in second.stderr.partition("Final process status")[2]


def test_cwltool_says_and_does_the_same_and_its_verdicts_are_the_reports(tmp_path):
    script = "env | sort | grep -v PWD; echo warning >&2"
    variables = {"PYTHONHOME": "/nowhere", "LC_CTYPE": "C"}
    lost = {"lost": {"type": "File", "outputBinding": {"glob": "lost"}}}
    steps = workflow(
        environment=tool("sh", "-c", script, hints={"EnvVarRequirement": {"envDef": variables}}),
        allowed=tool("false", successCodes=[1]),
        fails=tool("sh", "-c", "echo 'cat: a.fq: No such file or directory' >&2; exit 3"),
        crashes=tool("sh", "-c", "kill -SEGV $$"),
        missing=tool("no-such-program"),
        no_output=tool("true", outputs=lost),
        slow=tool("sleep", "30", requirements={"ToolTimeLimit": {"timelimit": 1}}),
    )
    arguments = "--on-error", "continue", save(tmp_path, steps)
    plain = run(tmp_path, *arguments, command=PLAIN)
    ours = run(tmp_path, *KEPT, "--crunchstat-output", "report.md", *arguments)

    def log(done):  # cwltool shuffles its steps, and its temp folders are random
        lines = re.sub(r"/tmp/\S+", "/tmp", done.stderr).splitlines()[1:]
        return sorted(line for line in lines if "Max memory" not in line)

    assert (ours.returncode, ours.stdout, log(ours)) == (1, plain.stdout, log(plain))
    endings = {name: (job.outcome, job.cause_kind) for name, job in jobs(tmp_path).items()}
    assert endings.pop("slow")[0] == "timed_out"
    assert endings == {
        "environment": ("succeeded", None),
        "allowed": ("succeeded", None),
        "fails": ("failed", "missing_file"),
        "crashes": ("failed", "crash"),
        "missing": ("failed", "missing_command"),
        "no_output": ("failed", "other"),
    }


def test_a_run_that_fails_outside_its_jobs_is_no_success(tmp_path):
    boxed = tool("true", requirements={"DockerRequirement": {"dockerImageId": "box"}})
    inputs = {"sample_id": {"type": "string", "default": "S1"}}
    first = tool("true", stdout="out", inputs=inputs, outputs={"out": "stdout"})
    main = workflow(first=first, second=boxed)
    main["steps"]["first"]["out"], main["steps"]["second"]["in"] = ["out"], {"after": "first/out"}
    done = run(tmp_path, *KEPT, "--no-container", save(tmp_path, main))
    assert done.returncode == 1
    assert re.search("step 'second'.*DockerRequirement", jobs(tmp_path)["cwltool"].cause)
    assert "stderr.txt" not in done.stderr
    outcomes = {name: job.outcome for name, job in jobs(tmp_path).items()}
    assert outcomes == {"first": "succeeded", "cwltool": "failed"}
    (sample,) = cs.summarize(tmp_path / "logs").samples
    assert (sample.name, sample.finished) == ("S1", None)


def test_steps_of_one_name_stay_apart_and_the_request_is_the_minimum(tmp_path):
    ranged = tool("true", hints={"ResourceRequirement": {"ramMin": 100, "ramMax": 200}})
    steps = workflow(qc=workflow(sort=tool("true")), align=workflow(sort=tool("true"), map=ranged))
    assert run(tmp_path, *KEPT, "--parallel", save(tmp_path, steps)).returncode == 0
    requests = {job.step: job.ram_requested_bytes // MiB for job in jobs(tmp_path).values()}
    assert requests == {"qc/sort": 256, "align/sort": 256, "map": 100}


def test_each_run_in_one_folder_is_its_own_and_cached_jobs_are_reused(tmp_path):
    arguments = *KEPT, "--cachedir", "cache", *pipeline(tmp_path)
    run(tmp_path, *arguments)
    (tmp_path / "NA02.txt").write_text("another line\n")
    run(tmp_path, *arguments, "--crunchstat-output", "second.json")
    second = cs.summarize(tmp_path / "second.json")
    # The small sample that ran says nothing of the large one that didn't.
    assert second.render("patch", workflow=tmp_path / "workflow.cwl") == ""
    assert {(job.step, job.sample) for job in second.containers if job.reused} == {
        ("sort", "NA01"),
        ("compress", "NA01"),
    }
    both = cs.summarize(tmp_path / "logs")
    assert (both.workflow.runs, len(both.containers)) == (2, 10)
    assert {(job.workflow, job.attempt) for job in both.containers} == {("workflow.cwl", 1)}


def test_a_container_is_measured_and_its_kill_is_patched(tmp_path):
    requirements = {
        "DockerRequirement": {"dockerImageId": "box"},
        "ResourceRequirement": {"ramMin": 512},
    }
    main = save(tmp_path, tool("anon=10", "anon=600", requirements=requirements))
    arguments = "--strict-memory-limit", "--crunchstat-output", "new.patch", main
    environment = engine.install(tmp_path)
    assert run(tmp_path, *arguments, env=environment).returncode == 1
    apply((tmp_path / "new.patch").read_text(), tmp_path)
    assert run(tmp_path, *KEPT, *arguments, env=environment).returncode == 0
    assert jobs(tmp_path)[main].memory_peak_bytes == 600 * MiB


def test_secrets_reach_the_tool_and_no_recording(tmp_path):
    secrets = {"http://commonwl.org/cwltool#Secrets": {"secrets": ["word"]}}
    inputs = {"word": {"type": "string", "inputBinding": {}}, "sample_id": "string"}
    main = save(tmp_path, tool("sh", "-c", 'echo "$0" >&2; exit 1', inputs=inputs, hints=secrets))
    arguments = "--crunchstat-output", "logs.json", main, "--word", "sesame", "--sample_id", "S1"
    assert "\nsesame\n" in run(tmp_path, *KEPT, *arguments).stderr
    written = [path.read_text() for path in tmp_path.glob("logs/*/*/*")]
    assert "sesame" not in "".join([*written, (tmp_path / "logs.json").read_text()])
    assert (jobs(tmp_path)[main].sample, jobs(tmp_path)[main].error_lines) == ("S1", ["[redacted]"])


def test_a_secret_of_several_lines_is_kept_out_and_an_empty_one_hides_nothing(tmp_path):
    secrets = {"http://commonwl.org/cwltool#Secrets": {"secrets": ["words", "empty"]}}
    inputs = {"words": {"type": "string", "inputBinding": {}}, "empty": "string"}
    main = save(tmp_path, tool("sh", "-c", 'echo "$0"done >&2', inputs=inputs, hints=secrets))
    values = "--words", "open\nsesame\n", "--empty", ""
    done = run(tmp_path, *KEPT, "--crunchstat-output=new.patch", main, *values)
    (kept,) = tmp_path.glob("logs/*/*/stderr.txt")
    lines = [line.split()[1] for line in kept.read_text().splitlines()]
    assert lines == ["[redacted]", "[redacted]", "done"]
    assert "sesame" not in kept.with_name("container.json").read_text()
    assert "crunchstat-summary:" not in done.stderr


def test_stopping_cwltool_ends_the_job_and_leaves_nothing(tmp_path):
    (temp := tmp_path / "temp").mkdir()
    main = save(tmp_path, tool("sh", "-c", f"echo $$ >{tmp_path}/pid; exec sleep 100"))
    command = [*RECORDED, "--quiet", "--tmpdir-prefix", "jobs/", main]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(temp)}) as ours:
        wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        job = psutil.Process(int((tmp_path / "pid").read_text()))
        ours.terminate()
    assert ours.returncode == signal.SIGTERM  # as cwltool's is
    wait_until(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE)
    assert list(temp.iterdir()) == []


@pytest.mark.parametrize("output", ["job.json", "sort.cwl", "nowhere/report.html", "-"])
def test_a_harmful_or_impossible_output_is_refused_before_the_run(tmp_path, output):
    done = run(tmp_path, "--crunchstat-output", output, *pipeline(tmp_path))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_the_workflows_own_files_are_not_overwritten(tmp_path):
    (tmp_path / "in.txt").write_text("data")
    inputs = {"file": {"type": "File", "default": {"class": "File", "location": "in.txt"}}}
    copy = tool("cat", inputs=inputs, stdin="$(inputs.file.path)", stdout="out.txt")
    main = save(tmp_path, copy | {"outputs": {"copy": "stdout"}})
    done = run(tmp_path, "--crunchstat-output=in.txt", "--crunchstat-output=out.txt", main)
    assert (done.returncode, done.stderr.count("would overwrite")) == (0, 2)
    assert (tmp_path / "in.txt").read_text() == (tmp_path / "out.txt").read_text() == "data"


def test_a_folder_that_cant_be_made_doesnt_stop_the_run(tmp_path):
    main = save(tmp_path, workflow(first=tool("true"), second=tool("true")))
    done = run(tmp_path, "--quiet", "--crunchstat-dir", f"{main}/logs", main)
    assert (done.returncode, done.stdout) == (0, "{}")
    assert "can't record" in done.stderr


def test_without_jobs_it_is_only_cwltool(tmp_path):
    done = run(tmp_path, *KEPT, "--quiet", "--validate", save(tmp_path, tool("true")))
    assert (done.returncode, done.stdout, done.stderr) == (0, "main.cwl is valid CWL.\n", "")
    assert not (tmp_path / "logs").exists()


def test_recording_cwltool_as_a_whole_points_here():
    assert "crunchstat-cwltool" in prose(record("--", *PLAIN, "--version").stderr.decode())
