"""Fine bins of the line, for answers that are sums over all of a group's recorded values."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import CURVES, PARTS
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.scaling import Scaling
from bnpfast.results.records import Records

BLOCK_DRAWS = 40  # whose bins stay in the cache

_BINS_PER_GROUP = 192
_GRID_DRAWS = 16
_TAIL_STEPS = np.geomspace(1 / 64, 2, 8)


def latent_curves(
    problem: MixtureProblem,
    records: Records,
    groups: Sequence[int],
    curve: Literal["cdf", "quantile"],
    points: FloatArray,
) -> FloatArray:
    """Of one group or two, in the core's units, with shape (group, point, draw)."""
    measures = problem.measures(records)
    evaluate = partial(measures.curves, CURVES[curve], points[None], part=PARTS["all"])
    if abs(step := groups[-1] - groups[0]) == 1:  # one call evaluates the common atoms for both
        return evaluate(first_group=min(groups), n_groups=2)[::step]
    return np.vstack([evaluate(first_group=group, n_groups=1) for group in groups])


def latent_edges(problem: MixtureProblem, records: Records, groups: Sequence[int]) -> FloatArray:
    """By probability, with more of them in the tails, and by value, for gaps between peaks."""
    levels = (1 - np.cos(np.pi * np.arange(1, _BINS_PER_GROUP) / _BINS_PER_GROUP)) / 2
    draws = latent_curves(problem, records.spread_over(_GRID_DRAWS), groups, "quantile", levels)
    if problem.sharing == "hierarchy":  # a small group's draws move, so cover them all
        draws = np.sort(draws.reshape(len(groups), -1)).reshape(draws.shape)
    quantiles = np.median(draws, axis=-1)
    bulk = quantiles[:, np.abs(levels - 0.5) < 0.495]
    edges = np.union1d(quantiles, np.linspace(bulk.min(), bulk.max(), _BINS_PER_GROUP))
    beyond = np.ptp(edges) * _TAIL_STEPS  # a wide component may put a draw's weight there
    return np.hstack([edges[0] - beyond[::-1], edges, edges[-1] + beyond])


def between_values(scaling: Scaling, edges: FloatArray) -> FloatArray:
    """Move edges so that none divides a recorded value, and each mass has a bin to itself."""
    if scaling.support.is_continuous:
        return edges
    masses = np.array([mass.value for mass in scaling.support.masses])
    values = np.union1d(scaling.record(edges), masses)
    whole = values if scaling.support.is_discrete else masses
    edges = np.union1d(scaling.cut(whole, after=False), scaling.cut(values, after=True))
    return edges[np.isfinite(edges)]
