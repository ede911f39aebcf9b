"""The package as users install it: away from the checkout, and without the extras."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.runs import REPORT_FORMATS, ROOT, WORKFLOW


def run(*args, **options):
    return subprocess.run(list(map(str, args)), capture_output=True, text=True, **options)


def test_from_a_git_url_through_a_wheel(tmp_path):
    repository, environment = tmp_path / "repository", tmp_path / "environment"
    shutil.copytree(ROOT / "crunchstat_summary", repository / "crunchstat_summary")
    for name in ("setup.cfg", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=test"]):
        run(*git, *step, check=True)
    run(sys.executable, "-m", "venv", "--without-pip", environment, check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    installed = run(*pip, "install", "--no-compile", f"git+{repository.as_uri()}")
    if "No matching distribution" in installed.stderr and not os.environ.get("CI"):
        pytest.skip("pip can't reach a package index")
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(repository)

    command = environment / "bin" / "crunchstat-summary"
    for format in REPORT_FORMATS:
        done = run(command, WORKFLOW, "--format", format, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
    for extra, args in {
        "arvados": ["zzzzz-xvhdp-0123456789abcde"],
        "dask": [WORKFLOW, "--scheduler", "tcp://127.0.0.1:1"],
    }.items():
        done = run(command, *args, cwd=tmp_path)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert f"[{extra}]" in done.stderr
    done = run(command.with_name("crunchstat-cwltool"), "workflow.cwl", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[cwl]" in done.stderr
