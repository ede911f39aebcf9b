"""The docs stay in step with the code."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import crunchstat_summary as cs
from crunchstat_summary.advice import thresholds
from crunchstat_summary.advice.rules import RULES
from crunchstat_summary.model.advice import Finding, Recommendation, Trial
from crunchstat_summary.model.container import Container
from crunchstat_summary.model.figure import figures
from crunchstat_summary.model.run import Run
from crunchstat_summary.model.series import TRACE_COLUMNS
from crunchstat_summary.model.waste import Waste
from crunchstat_summary.model.workflow import PathStage, Queue, Sample, Step, Workflow
from crunchstat_summary.units import parse_size
from tests.support.runs import PRICES, ROOT, WORKFLOW

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), ROOT / "testdata" / "README.md"]


def filled(page, parts):
    """The page, with each part between `<!-- its name -->` and `<!-- end -->`."""
    between = r"(<!-- (\w+) -->\n).*?(<!-- end -->)"
    text = page.read_text(encoding="utf-8")
    return re.sub(between, lambda at: at[1] + parts.pop(at[2]) + at[3], text, flags=re.DOTALL)


def figure_table(kind):
    rows = (
        f"| `{key}` | {figure.label} | {figure.meaning} |\n"
        for key, figure in figures(kind).items()
    )
    return "| Key | Label | Meaning |\n|---|---|---|\n" + "".join(rows)


def test_every_figure_is_defined(gold):
    kinds = [Container, Step, Recommendation, Trial, Finding]
    kinds += [Workflow, PathStage, Sample, Run, Queue, Waste]
    parts = {kind.__name__: figure_table(kind) for kind in kinds}
    parts["series"] = "".join(f"- `{'`, `'.join(names)}`\n" for names in TRACE_COLUMNS.values())
    gold(DOCS / "figures.md", filled(DOCS / "figures.md", parts))
    assert not parts


def test_the_readme_shows_the_demo(gold):
    opening = cs.summarize(WORKFLOW, instance_types=PRICES).render().partition("\nFailures")[0]
    gold(ROOT / "README.md", filled(ROOT / "README.md", {"demo": f"```\n{opening}```\n"}))


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays help out differently")
def test_the_help_is_current(gold, command):
    text = command("--help").out
    gold(DOCS / "command.md", filled(DOCS / "command.md", {"help": f"```\n{text}```\n"}))
    for program, page in (("record", DOCS / "recording.md"), ("cwltool", DOCS / "cwltool.md")):
        arguments = [sys.executable, ROOT / f"bin/crunchstat-{program}", "-h"]
        text = subprocess.check_output(arguments, text=True)
        gold(page, filled(page, {"help": f"```\n{text}```\n"}))


def test_the_walk_through_runs_and_shows_what_it_prints(gold, tmp_path):
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def with_output(block):
        folder = tmp_path / "scratch" if (tmp_path / "scratch").exists() else tmp_path
        script = ["sh", "-ec", f"exec 2>&1\n{block[1]}"]
        shown = subprocess.check_output(script, cwd=folder, env=env, encoding="utf-8")
        return f"```sh\n{block[1]}```\n" + f"\n```text\n{shown}```\n" * bool(shown)

    page = DOCS / "walk-through.md"
    blocks = r"```sh\n(.*?)```\n(?:\n```text\n.*?```\n)?"
    gold(page, re.sub(blocks, with_output, page.read_text(encoding="utf-8"), flags=re.DOTALL))
    assert "ramMin: 19776" in (tmp_path / "scratch" / "main.cwl").read_text()


def test_every_threshold_and_finding_is_explained():
    page = (DOCS / "advice.md").read_text()
    documented = {
        name: parse_size(value) if name.endswith("BYTES") else float(value)
        for name, value in re.findall(r"^\| `([A-Z_]+)` \| (.+?) \|", page, re.MULTILINE)
    }
    defined = {name: value for name, value in vars(thresholds).items() if "_" in name.strip("_")}
    assert documented == defined
    assert tuple(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == tuple(RULES)


def test_every_public_name_is_listed():
    page = (DOCS / "python.md").read_text()
    keywords = list(inspect.signature(cs.summarize).parameters)[1:]
    assert [name for name in (*cs.__all__, *keywords) if f"`{name}" not in page] == []


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)[1], {})
    assert "align cpu-over-requested It used at most" in capsys.readouterr().out


def anchors(page):
    titles = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
