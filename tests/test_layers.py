import ast
from importlib.util import resolve_name

from tests.support.runs import ROOT

PACKAGE = ROOT / "crunchstat_summary"
# A module may import from its own layer and those above it here.
LAYERS = [
    {"errors", "log", "units", "untrusted", "version", "processes"},
    {"model"},
    {"sources"},
    {"parsing"},
    {"analysis"},
    {"advice"},
    {"pipeline", "workers", "loading", "summary", "messages"},
    {"reports"},
    {"api"},
    {"cli", "command", "reader", "summarizer", "__init__", "__main__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{name.name}".split(".")[1] for name in node.names)


def test_imports_run_one_way():
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in PACKAGE.rglob("*.py")
        for imported in imports(path)
        if DEPTH[imported] > DEPTH[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert backwards == []
