"""The functions of the covariates from which centres, spreads and odds are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._core import native
from bnpfast.data.input.covariates import Design
from bnpfast.data.input.table import distinct

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_ALL_WAVES, _FEWEST_WAVES, _MOST_WAVES = 48, 4, 16  # in all curves together, and in each
_BY_RANK = 0.7  # knots are spaced by rank to this extent, and otherwise evenly
_RANGE_STEPS, _END_SHARE = (2**-40, 1 / 64), 0.05
_DOUBT = 2.0  # spreads of y by which a centre may stray, one whole range beyond a term's
_FARTHEST = 1e20


@dataclass(frozen=True, eq=False)
class Curve:
    """Natural cubic splines of one term, each uncorrelated with it over the fitted rows.

    They are sine waves along the knots, which fade as the square of their frequency. With
    independent normal coefficients, their sum is a smoothing spline's prior.
    """

    term: int
    knots: FloatArray
    heights: FloatArray  # (knot, wave)

    @classmethod
    def of(cls, term: int, x: FloatArray, most_waves: int) -> Self | None:
        values, counts = distinct(x, None)
        if (n_waves := min(most_waves, len(values) - 2)) < 1:
            return None
        ranks = np.cumsum(counts) - counts / 2
        places = _BY_RANK * _from_0_to_1(ranks) + (1 - _BY_RANK) * _from_0_to_1(values)
        even, frequencies = np.linspace(0, 1, n_waves + 2), np.arange(1, n_waves + 1)
        knots = np.interp(even, places, values)
        knots[[0, -1]] = _range_of(x)
        waves = np.sin(np.pi * np.outer(even, frequencies)) / frequencies**2
        if not (np.diff(knots) > 1e-9).all():
            return None
        lines = np.polyfit(values, cls(term, knots, waves).spline(values), 1, w=counts**0.5)
        return cls(term, knots, waves - np.vander(knots, 2) @ lines)

    @cached_property
    def spline(self) -> "CubicSpline":
        from scipy.interpolate import CubicSpline

        return CubicSpline(self.knots, self.heights, bc_type="natural")


def _from_0_to_1(rising: FloatArray) -> FloatArray:
    return np.asarray((rising - rising[0]) / (rising[-1] - rising[0]))


def _range_of(x: FloatArray) -> FloatArray:
    """Widened to round numbers, so that its ends give no row away. Where a skewed term's values
    crowd at an end, a coarse step would leave them no knot."""
    values = np.unique(x)
    inner = max(1, int(_END_SHARE * len(values)))
    gaps = np.abs(values[[inner, -1 - inner]] - values[[0, -1]]) / 2
    low, high = 2 ** np.floor(np.log2(gaps.clip(*_RANGE_STEPS)))
    return np.array([low * np.floor(values[0] / low), high * np.ceil(values[-1] / high)])


class Points(NamedTuple):
    """Rows of covariates. Beyond the fitted range only centres move on, and ever less surely."""

    columns: FloatArray  # (column, row), at the nearest point within the range
    onward: FloatArray | None = None  # what the centres add to those
    doubts: FloatArray | None = None  # (row,) standard deviations


@dataclass(frozen=True, eq=False)
class Basis:
    """Its columns are 1, the standardised terms, their curves, and centred products of pairs."""

    ranges: FloatArray  # (2, term)
    is_held: BoolArray  # linear
    curves: Sequence[Curve]
    pairs: Sequence[Sequence[int]]
    product_means: Sequence[float]

    @classmethod
    def of(cls, design: Design, terms: FloatArray, linear: Any) -> Self:
        owners = [covariate.name for covariate in design.covariates for _ in covariate.terms]
        is_held = np.isin(owners, _held_names(design, linear))
        free = np.flatnonzero(~is_held).tolist()
        curved = [j for j in free if len(np.unique(terms[j])) > 2]
        most_waves = int(np.clip(_ALL_WAVES // max(len(curved), 1), _FEWEST_WAVES, _MOST_WAVES))
        curves = filter(None, (Curve.of(j, terms[j], most_waves) for j in curved))
        pairs = [(a, b) for a, b in combinations(free, 2) if owners[a] != owners[b]]
        pairs = pairs if len(pairs) <= native.MOST_BLOCK_COLUMNS else []
        means = [float(terms[a] @ terms[b]) / terms.shape[1] for a, b in pairs]
        return cls(np.array(list(map(_range_of, terms))).T, is_held, list(curves), pairs, means)

    @property
    def n_terms(self) -> int:
        return len(self.is_held)

    @property
    def firsts(self) -> list[int]:
        """The first column of each curve, that of the products, and the number of columns."""
        sizes = [1 + self.n_terms, *(it.heights.shape[1] for it in self.curves), len(self.pairs)]
        return list(map(int, np.cumsum(sizes)))

    def columns(self, terms: FloatArray, padding: int = 0) -> FloatArray:
        """From terms of shape (term, row), which must be within the range."""
        firsts, n_rows = self.firsts, terms.shape[1]
        padded = np.zeros((firsts[-1], n_rows + padding))
        found = padded[:, :n_rows]
        found[0], found[1 : firsts[0]] = 1, terms
        for curve, first, end in zip(self.curves, firsts, firsts[1:], strict=False):
            found[first:end] = curve.spline(terms[curve.term]).T
        for row, (a, b), mean in zip(
            found[firsts[-2] :], self.pairs, self.product_means, strict=True
        ):
            row[:] = terms[a] * terms[b] - mean
        return padded

    def at(self, terms: FloatArray) -> Points:
        """Each centre goes on straight, and its doubt grows as if its slope took a random walk."""
        within = terms.clip(*self.ranges[..., None])
        columns, beyond = self.columns(within), (terms - within).clip(-_FARTHEST, _FARTHEST)
        if not beyond.any():
            return Points(columns)
        onward, firsts = np.zeros_like(columns), self.firsts
        onward[1 : firsts[0]] = beyond
        for curve, first, end in zip(self.curves, firsts, firsts[1:], strict=False):
            onward[first:end] = curve.spline(within[curve.term], 1).T * beyond[curve.term]
        reaches = (np.abs(beyond) / np.ptp(self.ranges, axis=0)[:, None])[~self.is_held]
        return Points(columns, onward, _DOUBT * (reaches**3).sum(axis=0) ** 0.5)


def _held_names(design: Design, linear: Any) -> list[str]:
    names = [covariate.name for covariate in design.covariates]
    if isinstance(linear, bool | np.bool_):
        return names if linear else []
    held = [linear] if isinstance(linear, str) or not np.iterable(linear) else list(linear)
    return [names[design.position(name, "linear holds")] for name in held]
