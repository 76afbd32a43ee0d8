"""A user's measurements, checked and laid out as the core reads them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import FloatArray, finite_array, require_all
from bnpfast._checks import finite_number
from bnpfast._core import native
from bnpfast._groups import encode_groups
from bnpfast._scaling import Scaling, robust_scaling
from bnpfast.mixture.rounding import grid_step, local_cells

Resolution: TypeAlias = float | Literal["auto"]

_SPREAD_RANGE = (1e-150, 1e150)  # its square must be a double too


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows by group and then by value, so nothing depends on the order that they came in."""

    values: FloatArray  # in the user's units
    group_sizes: NDArray[np.uintp]
    labels: tuple[Hashable, ...]
    scaling: Scaling
    has_ties: bool
    resolution: float | None  # None if it varies along the line
    value_name: str | None
    group_name: str | None

    def by_group(self) -> list[FloatArray]:
        return np.split(self.values, np.cumsum(self.group_sizes[:-1], dtype=np.intp))


def measurements(y: ArrayLike) -> FloatArray:
    """Check `y`, and return it as one column."""
    values = finite_array(y, "y")
    if values.size == 0:
        raise ValueError("y is empty; give at least one value")
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"y has shape {values.shape}; pass one column, with one value per row")
    return values.reshape(-1)


def read_sample(y: ArrayLike, groups: Iterable[Hashable] | None, resolution: Resolution) -> Sample:
    values = measurements(y)
    encoded = encode_groups(groups, len(values))
    ordered = np.sort(values)
    scaling = _checked_scaling(values, ordered)
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    return Sample(
        values=values[np.lexsort((values, encoded.codes))],
        group_sizes=np.bincount(encoded.codes).astype(np.uintp),
        labels=encoded.labels,
        scaling=scaling,
        has_ties=not is_new.all(),
        resolution=_choose_resolution(resolution, ordered[is_new], len(values), scaling),
        value_name=_column_name(y),
        group_name=_column_name(groups),
    )


def core_rows(sample: Sample) -> tuple[FloatArray, FloatArray | None]:
    """The standardised centres and widths of the rows' cells, in a well-mixed order."""
    values = sample.values[mixing_order(sample.group_sizes)]
    centres = sample.scaling.standardise(values)
    if sample.resolution == 0:
        return centres, None
    if sample.resolution is not None:
        return centres, np.full(len(values), sample.resolution / sample.scaling.spread)
    distinct, cell, counts = np.unique(centres, return_inverse=True, return_counts=True)
    cells = local_cells(distinct, counts > 1)
    return centres + (cells.above - cells.below)[cell] / 2, (cells.above + cells.below)[cell]


def mixing_order(group_sizes: NDArray[np.uintp]) -> NDArray[np.intp]:
    """A fixed shuffle within each group, so that its first rows are a fair subsample."""
    rng = np.random.default_rng(0)
    order = np.arange(int(group_sizes.sum()))
    for rows in np.split(order, np.cumsum(group_sizes[:-1], dtype=np.intp)):
        rng.shuffle(rows)
    return order


def _checked_scaling(values: FloatArray, ordered: FloatArray) -> Scaling:
    scaling = robust_scaling(ordered)
    low, high = _SPREAD_RANGE
    if not low <= scaling.spread <= high:
        raise ValueError(
            f"y has a spread of {scaling.spread:g}; rescale it into {low:g} to {high:g}"
        )
    if np.abs(scaling.standardise(ordered[[0, -1]])).max() > native.LARGEST_VALUE / 2:
        require_all(
            np.abs(scaling.standardise(values)) <= native.LARGEST_VALUE / 2,
            values,
            "y",
            "that is too far from the rest to compute with, so drop or correct that row",
        )
    return scaling


def _choose_resolution(
    resolution: Resolution, distinct: FloatArray, n_rows: int, scaling: Scaling
) -> float | None:
    if isinstance(resolution, str):
        if resolution != "auto":
            raise ValueError(f'resolution is {resolution!r:.60}; give "auto", 0 or a width')
        return 0.0 if len(distinct) in (1, n_rows) else grid_step(distinct)
    width = finite_number(resolution, "resolution")
    if not 0 <= width <= native.LARGEST_VALUE * scaling.spread:
        raise ValueError(
            f"resolution is {resolution}; give the width that y was rounded to, or 0 if it is exact"
        )
    return width


def _column_name(column: object) -> str | None:
    name = getattr(column, "name", None)
    return None if name is None else str(name) or None
