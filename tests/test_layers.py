"""Data flows one way, and so do the imports."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support.runs import ROOT

NAME = "crunchstat_summary"
BASICS = {"errors", "log", "units", "untrusted", "version", "workers"}
# A module may import from its own layer, and from those above it here.
LAYERS = [
    BASICS,
    {"model"},
    {"engines"},
    {"sources"},
    {"diagnose"},
    {"runners"},
    {"parallel", "load"},
    {"assemble"},
    {"rollup", "advice"},
    {"reports"},
    {"report", "api"},
    {"cli", "record", "command", "reader", "summarizer", "__main__", "__init__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
# These parts work on the model alone: they read no log, and use no other stage.
ON_THE_MODEL_ALONE = ["rollup", "advice", "reports"]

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


@pytest.mark.parametrize("part", ON_THE_MODEL_ALONE)
def test_later_stages_use_only_the_model(part):
    used = {part_of(imported) for module, imported in EDGES if part_of(module) == part}
    assert used <= {part, "model", "engines", *BASICS}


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
