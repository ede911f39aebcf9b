"""Data flows one way, and so do the imports."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from crunchstat_summary.engines.registry import ENGINES
from crunchstat_summary.runners.registry import RUNNERS
from tests.support.runs import CONTAINER, FORMAT_1, ROOT, TRACE

NAME = "crunchstat_summary"
BASICS = {"errors", "log", "units", "untrusted", "version", "workers"}
# A module may import from its own layer, and from those above it here.
LAYERS = [
    BASICS,
    {"model"},
    {"engines"},
    {"wording", "pricing", "sources"},
    {"diagnose"},
    {"runners"},
    {"reading", "parallel", "load"},
    {"assemble"},
    {"rollup", "advice"},
    {"reports"},
    {"report", "api"},
    {"cli", "record", "command", "reader", "summarizer", "__main__", "__init__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
# What each stage may use beside the model and the basics. None of them knows any runner.
MAY_USE = {
    "sources": set(),
    "diagnose": {"sources"},
    "assemble": {"sources"},
    "engines": set(),
    "pricing": {"engines"},
    "wording": {"engines"},
    "rollup": set(),
    "advice": {"engines", "pricing", "wording"},
    "reports": {"engines", "wording"},
}

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / NAME).rglob("*.py")
}


def imports_of(path):
    """Every module of ours that a file imports, also in a function or only for its types."""
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for name in node.names:
                yield f"{module}.{name.name}" if f"{module}.{name.name}" in MODULES else module
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


IMPORTS = {module: set(imports_of(path)) & MODULES.keys() for module, path in MODULES.items()}
EDGES = [(module, imported) for module in IMPORTS for imported in IMPORTS[module]]


def part_of(module):
    return f"{module}.__init__".split(".")[1]


def test_imports_run_one_way():
    assert [edge for edge in EDGES if DEPTH[part_of(edge[1])] > DEPTH[part_of(edge[0])]] == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()  # or a CycleError


@pytest.mark.parametrize("part", MAY_USE)
def test_a_stage_uses_no_runner_and_no_other_stage(part):
    used = {part_of(imported) for module, imported in EDGES if part_of(module) == part}
    assert used <= {part, "model", *MAY_USE[part], *BASICS}


@pytest.mark.parametrize("part", ["diagnose", "assemble", "pricing", "rollup", "advice", "reports"])
def test_no_later_stage_asks_which_runner_or_engine_it_has(part):
    keys = {engine.key for engine in ENGINES} | {runner.name for runner in RUNNERS}
    particular = {type(each).__module__ for each in ENGINES}
    modules = [module for module in MODULES if part_of(module) == part]
    assert [module for module in modules if IMPORTS[module] & particular] == []
    comparisons = [
        (module, ast.unparse(node))
        for module in modules
        for node in ast.walk(ast.parse(MODULES[module].read_bytes()))
        if isinstance(node, ast.Compare)
        and any(
            getattr(inner, "value", None) in keys
            for inner in ast.walk(node)
            if isinstance(inner, ast.Constant)
        )
    ]
    assert comparisons == []


@pytest.mark.parametrize(
    ("source", "runner"),
    [
        (CONTAINER, "arvados"),
        (CONTAINER / "crunchstat.txt", "arvados"),
        (TRACE, "nextflow"),
        (FORMAT_1, "saved"),
    ],
)
def test_only_the_runner_whose_files_are_met_has_its_readers_imported(source, runner):
    script = "import sys, crunchstat_summary as cs; cs.summarize(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script, source], text=True, cwd=ROOT)
    assert re.findall(rf"{NAME}\.runners\.(\w+)\.reader\b", imported) == [runner]


def test_a_log_that_counts_renames_imports_no_parser_of_nextflows(tmp_path):
    line = "2026-03-02T08:00:00.000000000Z crunchstat: fuseop:rename 0 count 0.0 time\n"
    (log := tmp_path / "log.txt").write_text(line + (CONTAINER / "crunchstat.txt").read_text())
    script = "import sys, crunchstat_summary as cs; cs.summarize(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script, log], text=True, cwd=ROOT)
    assert re.findall(r"runners\.nextflow\.(\w+)", imported) == ["names"]


def test_only_one_module_starts_processes_and_threads():
    starters = {"multiprocessing", "ProcessPoolExecutor", "ThreadPoolExecutor", "Thread"}
    nodes = {module: ast.walk(ast.parse(path.read_bytes())) for module, path in MODULES.items()}
    starting = {
        module
        for module in nodes
        for node in nodes[module]
        if isinstance(node, ast.Name | ast.Attribute)
        and ast.unparse(node).rpartition(".")[2] in starters
    }
    assert starting == {f"{NAME}.workers"}
