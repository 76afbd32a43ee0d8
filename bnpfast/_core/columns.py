"""The names of the columns of the core's tables, in the order of `draws.h` and `hazard.h`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Table: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = Mapping[str, Sequence[str]]  # by table
# What a chain returns: its draws, groups, atoms and parts, and the names of their columns.
Tables: TypeAlias = tuple[_Table, _Table, _Table, _Table, Columns]

KERNEL_PREFIX = "kernel."
HAZARD_COLUMNS: Columns = {
    "draws": ("n_atoms", "sigma", "z", "mass", "tilt", "n_shared_atoms"),
    "groups": ("n_atoms", "n_own_atoms"),
    "atoms": ("start", "end", "level"),
    "parts": (),
}
_COMMON = {
    "draws": ("n_clusters", "n_shared", "seed", "sigma", "mass", "strength"),
    "groups": ("n_clusters",),
    "atoms": ("size", "n_groups", "lone_entry", "weight"),
    "parts": ("draw", "group", "atom", "size", "weight"),
}
_BY_SHARING = {
    "urns": {"draws": ("z", "shared_rate"), "groups": ("share", "own_rate"), "atoms": ("urn",)}
}


@cache
def mixture_columns(family: str, dimension: int, sharing: str = "urns") -> Columns:
    base, atom = ([KERNEL_PREFIX + n for n in names] for names in _parameters(family, dimension))
    own, of_kernel = _BY_SHARING[sharing], {"draws": base, "atoms": atom, "parts": atom}
    return {t: (*names, *own.get(t, ()), *of_kernel.get(t, ())) for t, names in _COMMON.items()}


def _parameters(family: str, d: int) -> tuple[list[str], list[str]]:
    """Those of the base measure, and those of an atom."""
    if family == "multivariate":
        means = [f"mean[{c}]" for c in range(d)]
        triangle = [f"[{row},{c}]" for row in range(d) for c in range(row + 1)]
        base = [*means, "kappa", "df", *(f"scale{entry}" for entry in triangle)]
        return base, [*means, *(f"factor{entry}" for entry in triangle), "log_peak"]
    suffixes = {"gaussian": [""], "diagonal": [f"[{c}]" for c in range(d)]}[family]
    base = [name + c for c in suffixes for name in ("mean", "kappa", "shape", "scale")]
    return base, [name + c for c in suffixes for name in ("mean", "precision", "log_peak")]
