"""Evaluates a function of each row in bounded memory and, on the line, in bounded time.

A posterior mean costs draws times atoms for each value. But it is smooth in the value, so beyond a
few thousand values it is evaluated at some of them, and a spline fills in the rest. A gap between
knots is split until the spline is seen to be within a tolerance in its middle.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._core import native
from bnpfast.data.entries import Entries
from bnpfast.data.input.table import rows_by_code
from bnpfast.model.kernels.family import Family
from bnpfast.results.records import Records

if TYPE_CHECKING:
    from scipy.interpolate import PPoly

Blocks: TypeAlias = Iterator[tuple[IndexArray, FloatArray]]
# From values at knots, the quantities that are worth interpolating between them.
_Choice: TypeAlias = Callable[[FloatArray], IndexArray]
_Pieces: TypeAlias = Iterator[tuple[IndexArray, IndexArray, FloatArray]]

_BLOCK_VALUES = 1 << 21
_LEAST_SPLINE_WIDTH = 128  # a narrow spline's blocks then stay in the cache
_MOST_DIRECT_ROWS = 2000  # in a group
_FIRST_KNOTS = 65  # by rank, and as many by value
_PEAK_DRAWS = 8
_WIDEST_POINT = 2e-3  # a wider interval is not a function of its middle alone
_SLIGHT_WIDTH = 0.01  # in standard deviations; it moves a log density at the peak by 4e-6


def block_slices(n_rows: int, values_per_row: int) -> list[slice]:
    step = max(8, _BLOCK_VALUES // values_per_row)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def owners_of_atoms(records: Records) -> IndexArray:
    """0 for an atom that any group may use, and else 1 more than its only group's position."""
    has_urns = "urn" in records.columns["atoms"]
    return (records.atom("urn") if has_urns else np.zeros(len(records.atoms))).astype(np.intp)


class Leaders(NamedTuple):
    """For each of some entries, which quantity but the last is largest, and its value."""

    rows: IndexArray
    quantities: IndexArray
    values: FloatArray
    last_values: FloatArray


@dataclass(frozen=True)
class RowFunction:
    """A posterior mean over some draws, as a function of a row."""

    # Returns an array of shape (quantity, entry). An interval's are per unit of its width.
    compute: Callable[[Entries], FloatArray]
    kernel: Family
    records: Records
    width: int  # the numbers that `compute` holds for each row
    tolerance: float

    def evaluate(self, entries: Entries) -> Blocks:
        """Yield some entries' positions, and their values."""
        return ((rows, values) for rows, _, values in self._pieces(entries, _every_quantity))

    def leaders(self, entries: Entries) -> Iterator[Leaders]:
        """For probabilities: of thousands, only the few that may be largest are interpolated."""
        for rows, kept, values in self._pieces(entries, _rivals):
            best = values[:-1].argmax(axis=0)
            yield Leaders(rows, kept[best], values[:-1].max(axis=0), values[-1])

    def _pieces(self, entries: Entries, choose: _Choice) -> _Pieces:
        """Yield some entries' positions, some quantities' numbers, and their values there."""

        def directly(chosen: IndexArray) -> Blocks:
            for block in block_slices(len(chosen), self.width):
                yield chosen[block], self.compute(entries[chosen[block]])

        def at(chosen: IndexArray) -> FloatArray:
            return np.hstack([values for _, values in directly(chosen)])

        is_direct = np.ones(len(entries), bool)
        for rows, x, centres in _crowded_groups(entries, self.kernel, self.records):
            is_direct[rows] = False
            kept, spline = _fit_spline(at, rows, x, centres, self.tolerance, choose)
            for block in block_slices(len(rows), max(len(kept), _LEAST_SPLINE_WIDTH)):
                near, values = _interpolate(spline, x[block], choose)
                yield rows[block], kept[near], values
        for rows, values in directly(np.flatnonzero(is_direct)):
            yield rows, _every_quantity(values), values


def _every_quantity(values: FloatArray) -> IndexArray:
    return np.arange(len(values))


def _rivals(values: FloatArray) -> IndexArray:
    """The first, the last, and those that have over half of the leader's value somewhere."""
    is_kept = (values > values[:-1].max(axis=0) / 2).any(axis=1)
    is_kept[[0, -1]] = True
    return np.flatnonzero(is_kept)


def _interpolate(spline: "PPoly", x: FloatArray, choose: _Choice) -> tuple[IndexArray, FloatArray]:
    """The quantities that are chosen at the knots around some increasing `x`, and their values."""
    first, last = np.searchsorted(spline.x[1:-1], x[[0, -1]], side="right")
    knots = spline.x[first : last + 2]
    near = choose(spline(knots))
    terms = spline.c[:, first : last + 1].take(near, axis=-1)
    return near, np.ascontiguousarray(spline.construct_fast(terms, knots)(x).T)


def _peaks(kernel: Family, records: Records) -> tuple[list[FloatArray], float]:
    """Some components' means, and their least variance. A narrow one could hide between knots.

    The means are listed by `owners_of_atoms`.
    """
    records = records.spread_over(_PEAK_DRAWS)
    parameters = np.vstack([records.parameters("atoms"), records.parameters("parts")])
    means, variances = kernel.moments(parameters)[..., 0]
    owners = np.append(owners_of_atoms(records), records.part("group").astype(np.intp) + 1)
    return [means[it] for it in rows_by_code(owners, records.groups.shape[1] + 1)], variances.min()


def _crowded_groups(
    entries: Entries, kernel: Family, records: Records
) -> Iterator[tuple[IndexArray, FloatArray, FloatArray]]:
    """The points of each group that has many, their values in increasing order, and its peaks."""
    has_boxes = entries.upper is not None and entries.upper.ndim > 1
    sizes = np.bincount(entries.groups.astype(np.intp))
    if len(entries.lower) > 1 or has_boxes or not (sizes > _MOST_DIRECT_ROWS).any():
        return
    lower = entries.lower[0]
    upper = lower if entries.upper is None else entries.upper
    with np.errstate(invalid="ignore"):
        middles, widths = lower / 2 + upper / 2, upper - lower
        is_point = (widths <= _WIDEST_POINT) & (np.abs(lower) < native.LARGEST_VALUE)
    peaks, least_variance = _peaks(kernel, records)
    slight = _SLIGHT_WIDTH**2 * least_variance
    for group, rows in enumerate(rows_by_code(entries.groups, len(sizes))):
        rows = rows[is_point[rows]]
        rows = rows[np.argsort(middles[rows])]
        # A width acts through its square. If that jumps between neighbours, so does the function.
        if (np.abs(np.diff(widths[rows] ** 2)) > slight).any():
            rows = rows[widths[rows] ** 2 <= slight]
        if len(rows) > _MOST_DIRECT_ROWS:
            yield rows, middles[rows], np.append(peaks[0], peaks[group + 1])


def _fit_spline(
    at: Callable[[IndexArray], FloatArray],
    rows: IndexArray,
    x: FloatArray,
    centres: FloatArray,
    tolerance: float,
    choose: _Choice,
) -> tuple[IndexArray, "PPoly"]:
    from scipy.interpolate import CubicSpline

    is_first = np.append(True, x[1:] > x[:-1])
    rows, x = rows[is_first], x[is_first]
    by_value = np.searchsorted(x, np.append(np.linspace(x[0], x[-1], _FIRST_KNOTS), centres))
    by_rank = np.linspace(0, len(x) - 1, _FIRST_KNOTS).astype(np.intp)
    knots = np.union1d(by_value.clip(max=len(x) - 1), by_rank)
    values, is_open = at(rows[knots]), np.ones(len(knots), bool)
    if len(knots) == 1:
        return _every_quantity(values), CubicSpline([0, 1], values.repeat(2, axis=1), axis=1)
    while True:
        kept = choose(values)
        spline = CubicSpline(x[knots], values[kept], axis=1)
        gaps = np.flatnonzero(is_open[:-1] & (np.diff(knots) > 1))
        if len(gaps) == 0:
            return kept, spline
        left, right = knots[gaps], knots[gaps + 1]
        middles = np.searchsorted(x, x[left] / 2 + x[right] / 2).clip(left + 1, right - 1)
        found = at(rows[middles])
        missed = ~(np.abs(spline(x[middles]) - found[kept]).max(axis=0) <= tolerance)
        is_open[gaps] = missed
        knots, is_open = np.insert(knots, gaps + 1, middles), np.insert(is_open, gaps + 1, missed)
        values = np.insert(values, gaps + 1, found, axis=1)
