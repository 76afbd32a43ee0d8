"""Integrals and inverses of the curves, which have closed forms between a draw's breaks."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.results.estimate import ratio
from bnpfast.survival.breaks import Breaks
from bnpfast.survival.population import Population, total

# From some draws, their breaks and the baselines there, to an array of shape (group, point, draw).
Integral: TypeAlias = Callable[[Population, Breaks, list[FloatArray]], FloatArray]

_PIECE_VALUES = 1 << 16  # so that a piece's arrays stay in the cache
_HALVINGS = 44  # of a range of breaks
_TINY = 1e-200


def by_group(
    integral: Integral, population: Population, points: FloatArray, groups: slice
) -> FloatArray:
    """A hierarchy's groups have the same breaks, and the urns' have their own."""
    model, records = population.causes[0]
    wanted = range(records.groups.shape[1])[groups]
    width = len(wanted) if model.sharing == "hierarchy" else 1
    batches = ([slice(first, first + width)] for first in wanted[::width])
    return np.concatenate([together(integral, population, points, it) for it in batches])


def together(
    integral: Integral, population: Population, points: FloatArray, groups: list[slice]
) -> FloatArray:
    """Some ranges of groups at common breaks, a few draws at a time."""
    members = np.r_[tuple(groups)]
    n_breaks = Breaks.usual_count(population.causes, len(points))
    found = []
    for piece in population.in_pieces(1 + int(_PIECE_VALUES / n_breaks / len(members))):
        breaks = Breaks.of(piece.causes, members, points)
        ranges = (piece.baselines(breaks.times, each) for each in groups)
        found.append(integral(piece, breaks, list(map(np.concatenate, zip(*ranges, strict=True)))))
    return np.concatenate(found, axis=-1)


def area(population: Population, breaks: Breaks, baselines: list[FloatArray]) -> FloatArray:
    rises = list(map(_rises, baselines))
    heights = np.zeros_like(rises[0])
    for alive, risks in population.survivors(baselines):
        heights += alive[:, :-1] * _mean_survival(total(risks, rises))
    return breaks.sums(heights * np.diff(breaks.times).T)


def incidences(population: Population, breaks: Breaks, baselines: list[FloatArray]) -> FloatArray:
    """The points of one cause after another."""
    rises = list(map(_rises, baselines))
    failing = np.zeros_like(rises)
    for alive, risks in population.survivors(baselines):
        failing += alive[:, :-1] * _mean_survival(total(risks, rises)) * risks[:, None, None]
    return np.concatenate([breaks.sums(it) for it in failing * rises], axis=1).clip(0, 1)


def average_hazard_ratios(
    population: Population, breaks: Breaks, baselines: list[FloatArray]
) -> FloatArray:
    """Of two groups, for each cause, weighted by the chance that a subject of each is at risk."""
    both = population.cumulative(baselines).sum(axis=0, keepdims=True)
    weights = np.exp(-both[:, :-1]) * _mean_survival(_rises(both))
    return np.array([ratio(*breaks.sums(weights * _rises(it))) for it in baselines])


def median(population: Population, breaks: Breaks, baselines: list[FloatArray]) -> FloatArray:
    """Halves a range of places among the breaks. Infinite where it lies beyond the last."""
    stacked, n_gaps = np.array(baselines), breaks.times.shape[1] - 1
    groups, draws = np.ogrid[: stacked.shape[1], : stacked.shape[3]]

    def at(places: FloatArray, values: FloatArray) -> FloatArray:
        gaps = places.astype(np.intp).clip(max=n_gaps - 1)
        low, high = (values[..., groups, gaps + end, draws] for end in (0, 1))
        return np.asarray(low + (places - gaps) * (high - low))

    def is_reached(places: FloatArray) -> FloatArray:
        cumulative = np.einsum("pcd,cgd->gdp", population.risks, at(places, stacked))
        return np.asarray(np.exp(-cumulative) @ population.shares <= 0.5)

    places = np.full((groups.size, draws.size), float(n_gaps))
    is_finite = is_reached(places)
    for step in n_gaps / 2 ** np.arange(1, _HALVINGS + 1):
        places -= step * is_reached(places - step)
    times = at(places, np.broadcast_to(breaks.times.T, stacked.shape[1:]))
    return np.where(is_finite, times, np.inf)[:, None]


def _rises(cumulative: FloatArray) -> FloatArray:
    return np.diff(cumulative, axis=1).clip(0)


def _mean_survival(rises: FloatArray) -> FloatArray:
    """Over a gap, of those alive at its start, at a constant hazard."""
    falls = -_TINY - rises
    return np.asarray(np.expm1(falls) / falls)
