"""Each part of the package imports only the parts before it, and no files import each other.

Every import counts, including those inside functions and those for annotations.
"""

import ast
from graphlib import CycleError, TopologicalSorter

import pytest

from tests.unit.fits import CHECKOUT

LAYERS = [
    ["_core"],
    ["_base"],
    ["storage", "hazards"],
    ["model"],
    ["data"],
    ["plots"],
    ["results"],
    ["interop"],
    ["normal"],
    ["running"],
    ["mixture", "survival"],
    ["prior", "sklearn"],
    ["__init__"],
    ["cli"],
    ["__main__"],
]
HEIGHTS = {part: height for height, parts in enumerate(LAYERS) for part in parts}


def import_graph(root):
    """Maps each of the package's modules to those of them that it imports."""
    paths = [path for suffix in ("py", "pyx") for path in (root / "bnpfast").rglob(f"*.{suffix}")]
    modules = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in paths
    }
    return {
        module: set(imported_by(path, modules)) if path.suffix == ".py" else set()
        for module, path in modules.items()
    }


def imported_by(path, modules):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in modules)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            if node.module in modules:
                yield from (name if name in modules else node.module for name in names)


def part_of(module):
    return f"{module}.__init__".split(".")[1]


def upward_imports(graph):
    return sorted(
        f"{module} imports {other}"
        for module, others in graph.items()
        for other in others
        if part_of(other) != part_of(module) and HEIGHTS[part_of(other)] >= HEIGHTS[part_of(module)]
    )


def test_the_layers_list_every_part():
    assert set(map(part_of, import_graph(CHECKOUT))) == set(HEIGHTS)


def test_imports_point_downwards():
    assert upward_imports(import_graph(CHECKOUT)) == []


def test_no_files_import_each_other():
    TopologicalSorter(import_graph(CHECKOUT)).prepare()  # a CycleError lists the files


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    import bnpfast.mixture",
        "if TYPE_CHECKING:\n    from bnpfast.mixture import Mixture",
        "from bnpfast import mixture",
    ],
)
def test_every_kind_of_import_is_seen(source, tmp_path):
    (tmp_path / "bnpfast").mkdir()
    files = {"__init__": "", "plots": source, "mixture": "import bnpfast.plots"}
    for name, text in files.items():
        (tmp_path / "bnpfast" / f"{name}.py").write_text(text)
    graph = import_graph(tmp_path)
    assert upward_imports(graph) == ["bnpfast.plots imports bnpfast.mixture"]
    with pytest.raises(CycleError):
        TopologicalSorter(graph).prepare()
