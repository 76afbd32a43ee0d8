"""Each part of the package imports only the parts before it."""

import ast

from tests.unit.fits import CHECKOUT

PACKAGE = CHECKOUT / "bnpfast"

# What a function or an annotation imports does not count: a result may call on its own plot.
LAYERS = [
    ["_core"],
    ["_base"],
    ["storage", "normal", "hazards"],
    ["model"],
    ["data"],
    ["results"],
    ["running"],
    ["mixture", "survival"],
    ["prior", "interop", "plots", "sklearn"],
    ["cli"],
    ["__init__", "__main__"],
]
HEIGHTS = {part: height for height, parts in enumerate(LAYERS) for part in parts}


def parts_imported_by(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module == "bnpfast":
            yield from (alias.name for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("bnpfast."):
            yield node.module.split(".")[1]


def test_imports_point_downwards():
    upwards = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        others = set(parts_imported_by(path)) - {own}
        upwards += [(path.name, other) for other in others if HEIGHTS[other] >= HEIGHTS[own]]
    assert upwards == []
