"""Thin bindings to the C core."""

from importlib.util import find_spec

# In a clone, Python finds these sources before any installed copy.
if find_spec(f"{__name__}.native") is None:
    raise ImportError(
        f"{__path__[0]} has not been compiled; run `pip install -e .` in that clone, or start "
        "Python in another directory to use an installed copy"
    )
