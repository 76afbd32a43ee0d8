"""Chooses the scale on which bounded values look most normal, so that few components fit them."""

import math
from itertools import product
from statistics import NormalDist

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.model.link import Link
from bnpfast.model.support import LARGEST, Support

_N_CUTS = 40
_COST_OF_PARAMETER = 1.5  # in log likelihood
_WILD_SHARE = 1e-3  # of a row in every bin, so that a wild value does not decide
_N_BENDS, _N_MARGINS = 10, 6
_OUTER_CUTS = 0.2  # of the cuts on each side, which take in a tenth of the rows
_WIDEST_RATIO = 1e9  # of the farthest value to a bend, which keeps all within the core's range


def best_link(support: Support, values: FloatArray, counts: FloatArray) -> Link:
    """By the likelihood of one normal component, on coarse bins. `values` are sorted and distinct.

    The link straightens within about the range of the data, or else the exponential of the tails
    would decide every mean. At an end with a mass, it reaches on by a margin that may be infinite.
    """
    cuts, below = _cuts(values, counts)
    links = _candidates(support, values, counts, cuts)
    lines = np.array([link.to_line(cuts) for link in links])
    rows = np.diff(below, prepend=0, append=counts.sum())
    # A pile is either the tail of the other values, cut off, or a population apart from them.
    choices = ((0, 1) if is_pile else (0,) for is_pile in support.is_mass(values[[0, -1]]))
    scores = np.full(len(links), -np.inf)
    for first, last in product(*choices):
        if len(rest := rows[first : len(rows) - last]) > 2:
            apart = np.array([*rows[:first], rest.sum(), *rows[len(rows) - last :]])
            of_piles = apart @ np.log(apart / rows.sum()) - _COST_OF_PARAMETER * (first + last)
            of_rest = _normal_log_likelihoods(lines[:, first : len(cuts) - last], rest)
            scores = np.fmax(scores, of_piles + of_rest)
    n_ends = np.isfinite([(link.low, link.high) for link in links]).sum(axis=1)
    return links[int(np.argmax((scores - _COST_OF_PARAMETER * n_ends).round(6)))]


def _normal_log_likelihoods(lines: FloatArray, rows: FloatArray) -> FloatArray:
    """Of the rows in the bins between each line's cuts, under a weighted probit regression."""
    shares = np.cumsum(rows[:-1]) / rows.sum()
    scores = _normal_scores(shares)
    weights = np.exp(-(scores**2)) / (shares * (1 - shares))
    weights /= weights.sum()
    with np.errstate(all="ignore"):
        x = (lines - (lines @ weights)[:, None]) / np.ptp(lines, axis=1, keepdims=True)
        fitted = scores @ weights + x * ((x * scores) @ weights / (x**2 @ weights))[:, None]
        below = np.vectorize(math.erfc)(-fitted / math.sqrt(2)) / 2
        masses = np.diff(below, axis=1, prepend=0, append=1)
        return np.asarray(np.log(masses + _WILD_SHARE / rows.sum()) @ rows)


def latent_centre_and_spread(x: FloatArray, counts: FloatArray) -> tuple[float, float]:
    """Of sorted values with a pile at an end, which hides how far its rows' latent values reach.

    They are those of the normal law through two far quantiles of the rest, if that is wider.
    """
    robust = robust_centre_and_spread(x, counts)
    if len(x) < 3:
        return robust
    cuts, below = _cuts(x, counts)
    ends = [trimmed := int(_OUTER_CUTS * len(cuts)), -1 - trimmed]
    (low, high), (first, last) = cuts[ends], _normal_scores(below[ends] / counts.sum())
    spread = float((high - low) / (last - first))
    return (float(low - spread * first), spread) if spread > robust[1] else robust


def _cuts(values: FloatArray, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Points between the values, closer together in the tails, and the rows below each."""
    below, levels = np.cumsum(counts[:-1]), (1 - np.cos(np.linspace(0, np.pi, _N_CUTS))) / 2
    places = np.unique(np.searchsorted(below, np.interp(levels, [0, 1], below[[0, -1]])))
    return values[places] / 2 + values[places + 1] / 2, below[places]


def _normal_scores(shares: FloatArray) -> FloatArray:
    return np.array(list(map(NormalDist().inv_cdf, shares)))


def _candidates(
    support: Support, values: FloatArray, counts: FloatArray, cuts: FloatArray
) -> list[Link]:
    def distances(y: FloatArray) -> FloatArray:
        return np.minimum(y - support.low, support.high - y)

    unit, near = robust_centre_and_spread(values, counts)[1], np.sort(distances(cuts))
    farthest = max(near[-1], distances(values).max())
    # A bend nearer to the end than the outer rows would crowd the mass against it.
    least = max(near[int(_OUTER_CUTS * len(near))] / 2, farthest / _WIDEST_RATIO)
    bends = _doublings(unit, 2 * farthest, least, _N_BENDS)
    margins = [*_doublings(unit, near[0] / 2, near[-1], _N_MARGINS), math.inf]
    piles = [mass.value for mass in support.masses]
    lows, highs = (margins if end in piles else [0.0] for end in (support.low, support.high))
    links = (
        Link(support.low - below, support.high + above, bend)
        for below, above, bend in product(lows, highs[::-1], bends)
    )
    return list(dict.fromkeys(link if link.is_bounded else Link() for link in links))


def _doublings(unit: float, first: float, last: float, count: int) -> list[float]:
    """From about `first` to `last`. As multiples of the spread, they give away no row."""
    with np.errstate(all="ignore"):
        ends = np.log2(np.clip([first, last], 1 / LARGEST, LARGEST)) - np.log2(unit)
    powers = dict.fromkeys(np.rint(np.linspace(ends[0], ends[1], count)).astype(int).tolist())
    return [math.ldexp(unit, power) for power in powers]
