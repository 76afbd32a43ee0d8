"""Finds the ends that values crowd or pile up at, and whether they are counts."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.data.input.table import Table, distinct, values_at_ranks
from bnpfast.data.recording.links import best_link
from bnpfast.model.mixture import MixtureModel
from bnpfast.model.support import COUNTS, Mass, Support, read_support

_FEWEST_ROWS = 10  # fewer have one sign too easily by chance
_WHOLES = (1.0, 100.0)  # of which the values may be shares or percentages
_CROWD = 12  # rows
_LARGEST_COUNT = 1e12  # beyond which floats blur the logarithms of neighbours
_LARGEST_USUAL_COUNT = 200  # beyond it, whole numbers are taken as rounded, as prices are
_PILE_NEIGHBOURS = 3
_FEWEST_IN_PILE, _LEAST_PILE = 6, 0.01  # of the rows


@dataclass(frozen=True)
class Latitude:
    """What may be inferred, beyond the support that the user gave."""

    masses: bool = False  # piles, point masses and counts, all of which keep the scale as it is
    link: bool = False  # which would change the meaning of priors in the data's units
    combs: bool = False  # which are judged by the values alone, so not beside other columns

    @classmethod
    def of(cls, model: MixtureModel) -> Self:
        given = read_support(model.support)
        if model.support is not None and not given.is_bounded:
            return cls(combs=True)
        shift = model.sharing and model.sharing.shift
        link = model.kernel.mean is None and model.kernel.scale is None and not shift
        return cls(masses=True, link=link, combs=not given.is_discrete)


def infer_support(table: Table, given: Support, latitude: Latitude, width: float | None) -> Support:
    """Its masses are as yet only those at the ends, and do not allow for rounding."""
    anchors = table.anchors()
    known = np.isfinite(anchors)
    values, counts = distinct(anchors[known], table.counts[known])
    support = given
    if latitude.masses and len(values) > 1 and counts.sum() >= _FEWEST_ROWS:
        low, high = given.low, given.high
        if not given.is_bounded:
            low, high = _natural_ends(table, values, counts)
            if low == 0 and _are_counts(table, values, counts, width):
                support, high = COUNTS, math.inf if high == 1 else high
            elif not latitude.link:  # a bound that holds no mass takes a link
                low, high = (e if _holds(table, e) else s * math.inf for s, e in _sides(low, high))
        low, high = (e if math.isfinite(e) else _pile(table, s) for s, e in _sides(low, high))
        support = replace(support, low=low, high=high)
    if not support.is_bounded:
        return support
    bends = latitude.link and len(values) > 1
    support = _with_piles(support, table, keeps_link=not bends)
    if bends:
        return replace(support, link=best_link(support, values, counts))
    return support


def require_counts(table: Table, width: float | None) -> None:
    if width not in (None, 1):
        raise ValueError(f'resolution is {width:g}, but support is "counts"; leave it out')
    ends = _finite_ends(table)
    if len(wrong := ends[(ends % 1 != 0) | (ends > _LARGEST_COUNT)]) > 0:
        raise ValueError(
            f'y holds {wrong[0]}, but support="counts" is for whole numbers up to '
            f'{_LARGEST_COUNT:g}; correct that value, or give support="positive"'
        )


def _sides(low: float, high: float) -> tuple[tuple[int, float], ...]:
    return (-1, low), (1, high)


def _finite_ends(table: Table) -> FloatArray:
    ends = table.lower if table.upper is table.lower else np.append(table.lower, table.upper)
    return ends[np.isfinite(ends)]


def _natural_ends(table: Table, values: FloatArray, counts: FloatArray) -> tuple[float, float]:
    """Zero, if values of one sign come within a spread of it, and a whole that many are near."""
    ends, spread = _finite_ends(table), robust_centre_and_spread(values, counts)[1]
    least, most = float(ends.min()), float(ends.max())
    is_open = np.isinf(table.lower) | np.isinf(table.upper)
    if least < 0 < most or (table.anchors()[is_open] == 0).any():
        return -math.inf, math.inf
    if least < 0:
        return -math.inf, 0.0 if -most < spread else math.inf
    # A tail would thin out before a whole, and pass it as readily as stop short.
    crowd = values_at_ranks(values, counts, (counts.sum(keepdims=True) - _CROWD).clip(0))[0]
    for whole in () if counts.sum() < 2 * _CROWD or np.isinf(table.upper).any() else _WHOLES:
        if 0 <= whole - most <= (most - crowd) / 2 and whole - crowd < spread / 2:
            return 0.0, whole
    return 0.0 if least < spread else -math.inf, math.inf


def _are_counts(table: Table, values: FloatArray, counts: FloatArray, width: float | None) -> bool:
    if not (table.is_observed.all() and values[-1] < _LARGEST_COUNT and (values % 1 == 0).all()):
        return False
    if np.median(values) > _LARGEST_USUAL_COUNT:
        return False
    return width == 1 or (
        width is None and counts.max() > 1 and np.gcd.reduce(np.diff(values).astype(np.int64)) == 1
    )


def _holds(table: Table, value: float) -> bool:
    return bool(((table.lower == value) & (table.upper == value)).any())


def _pile(table: Table, side: int) -> float:
    """The extreme value on one side if it is clearly commoner than the next few, or else infinity.

    Only the groups that have it count, as others may have been rounded more finely.
    """
    outer = side * (table.upper if side > 0 else table.lower)
    at_end = outer == outer.max()
    if not table.is_observed[at_end].all() or table.counts[at_end].sum() == 1:
        return side * math.inf
    own = np.isin(table.codes, table.codes[at_end])
    *nearby, pile = distinct(outer[own], table.counts[own])[1][-1 - _PILE_NEIGHBOURS :]
    usual = max(nearby, default=math.inf)
    least = max(_FEWEST_IN_PILE, _LEAST_PILE * table.counts[own].sum())
    is_pile = pile >= least and pile > usual + 3 * math.sqrt(usual)
    return side * (float(outer.max()) if is_pile else math.inf)


def _with_piles(support: Support, table: Table, *, keeps_link: bool) -> Support:
    """An end has a mass if a value is on it. So does every end of counts.

    Where the link ends too, the mass takes the values up to halfway to the nearest one inside.
    """
    ends, masses = _finite_ends(table), []
    inside = ends[(ends > support.low) & (ends < support.high)]
    for side, end in _sides(support.low, support.high):
        if math.isfinite(end) and (support.is_discrete or _holds(table, end)):
            inner = end - side * support.step / 2
            if keeps_link and end in (support.link.low, support.link.high) and len(inside) > 0:
                inner = end / 2 + side * float((side * inside).max()) / 2
                inner = math.nextafter(end, -side * math.inf) if inner == end else inner
            masses.append(Mass(end, *sorted((inner, side * math.inf))))
    return replace(support, masses=tuple(masses))
