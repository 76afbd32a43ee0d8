"""The names of the columns of the core's tables, in the order of `draws.h` and `hazard.h`."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Table: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = Mapping[str, Sequence[str]]  # by table
# What a chain returns: its draws, groups, atoms and parts, and the names of their columns.
Tables: TypeAlias = tuple[_Table, _Table, _Table, _Table, Columns]

KERNEL_PREFIX = "kernel."
_COMMON = {
    "draws": ("n_clusters", "n_shared", "seed", "sigma", "mass", "strength"),
    "groups": ("n_clusters",),
    "atoms": ("size", "n_groups", "lone_entry", "weight"),
    "parts": ("draw", "group", "atom", "size", "weight"),
}


def _of_sharing(sharing: str, dimension: int) -> Columns:
    if sharing == "urns":
        return {"draws": ("z", "shared_rate"), "groups": ("share", "own_rate"), "atoms": ("urn",)}
    maps = [f"{name}[{c}]" for name in ("shift", "stretch") for c in range(dimension)]
    scales = ("concentration", "shift", "stretch", "drift")
    return {"draws": (*scales, "rate", *(f"new_{name}" for name in maps)), "groups": maps}


def mixture_columns(
    base: Sequence[str], atom: Sequence[str], sharing: str, dimension: int
) -> Columns:
    """Given the names of the base measure's parameters, and of an atom's."""
    own, of_kernel = _of_sharing(sharing, dimension), {"draws": base, "atoms": atom, "parts": atom}
    return {
        table: (*names, *own.get(table, ()), *(KERNEL_PREFIX + n for n in of_kernel.get(table, ())))
        for table, names in _COMMON.items()
    }


def hazard_columns(sharing: str, n_groups: int, n_terms: int) -> Columns:
    """Of one cause."""
    draws = ["n_atoms", "sigma", "z", "mass", "tilt", "n_shared_atoms"]
    groups, atoms = ["n_atoms", "n_own_atoms"], ["start", "end", "level"]
    if sharing == "hierarchy":
        draws += ["concentration", "shift", "stretch"]
        groups += ["log_factor", "slope"]
        atoms += [f"level[{group}]" for group in range(n_groups)]
    draws += [f"coefficient[{term}]" for term in range(n_terms)]
    return {"draws": tuple(draws), "groups": tuple(groups), "atoms": tuple(atoms), "parts": ()}
