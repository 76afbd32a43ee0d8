"""Draws of each group's mean and standard deviation, in the user's units."""

import math
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import CURVES, PARTS
from bnpfast.mixture.curves.bins import BLOCK_DRAWS, between_values, latent_curves, latent_edges
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.support import LARGEST, Support
from bnpfast.results.estimate import Curves, Estimate, UnboundedEstimate
from bnpfast.results.records import Records, Run

MomentName: TypeAlias = Literal["mean", "sd"]

_RARITY = 20  # a limit is passed once in this many samples of the group's size
_SMALLEST_TAIL = 1e-12  # whose quantile the core still resolves
_LIMIT_DRAWS = 200
_ROWS_OF_UNSEEN_GROUP = 100
_TAIL_BINS = 64
_INSET = 1e-4  # of a bin, so that its end is not recorded as its neighbour's value


def moments(problem: MixtureProblem, run: Run, moment: MomentName) -> Curves:
    evaluate = partial(_evaluate, problem, run.records, moment)
    name = f"{moment} of {problem.columns[0].name or 'value'}"
    return Curves(
        evaluate, *run.shape, problem.roster.labels, name=name, group_name=problem.roster.name
    )


def estimate_of_moments(
    problem: MixtureProblem, run: Run, curves: Curves, level: float
) -> Estimate:
    """With a shape below 1, a few draws would decide the average, which at 1/2 ceases to exist."""
    is_wild = run.records.draw("kernel.shape").min() < 1 and _is_plain(problem.scaling.support)
    return (UnboundedEstimate if is_wild else Estimate)(curves, level)


def _is_plain(support: Support) -> bool:
    return support.is_continuous and not support.is_bounded


def _evaluate(
    problem: MixtureProblem, records: Records, moment: MomentName, groups: slice, _: slice
) -> FloatArray:
    scaling, chosen = problem.scaling, range(groups.start, groups.stop)
    if not (scaling.support.is_continuous and scaling.support.link.bend == math.inf):
        return np.array([_on_bins(problem, records, group, moment) for group in chosen])[:, None]
    rows, maps = np.array([[scaling.centre, scaling.spread]]), None
    if scaling.support.is_bounded:
        rows = np.array([_value_map(problem, records, group) for group in chosen])
        maps = rows[:, 2:].ravel()
    found = problem.measures(records).moments(maps, first_group=groups.start, n_groups=len(chosen))
    origin, unit = rows.T[:2, :, None, None]
    mean, sd = found[:, :1], found[:, 1:]
    return np.asarray(origin + unit * mean if moment == "mean" else abs(unit) * sd)


def _on_bins(
    problem: MixtureProblem, records: Records, group: int, moment: MomentName
) -> FloatArray:
    """Each bin's probability is spread evenly over its values, which is exact for a lone one."""
    scaling, (low, high) = problem.scaling, limits(problem, records, group)
    edges = latent_edges(problem, records, [group]).clip(low, high)
    edges = between_values(scaling, np.union1d(edges, np.linspace(low, high, _TAIL_BINS)))
    starts, ends = (
        np.append(edges.min(initial=low), edges),
        np.append(edges, edges.max(initial=high)),
    )
    inset = _INSET * (ends - starts)
    first, last = scaling.record(np.clip([starts + inset, ends - inset], low, high))
    origin, unit = first[len(first) // 2], last[-1] - first[0] or 1.0
    values, variances = (first / 2 + last / 2 - origin) / unit, ((last - first) / unit) ** 2 / 12
    found = []
    for block in records.in_pieces(BLOCK_DRAWS):
        below = latent_curves(problem, block, [group], "cdf", edges)[0]
        masses = np.diff(below, axis=0, prepend=0, append=1).clip(0)
        mean = values @ masses
        squares = ((values[:, None] - mean) ** 2 + variances[:, None]) * masses
        found.append(origin + unit * mean if moment == "mean" else unit * squares.sum(0) ** 0.5)
    return np.concatenate(found)


def limits(problem: MixtureProblem, records: Records, group: int) -> FloatArray:
    """Two far quantiles in the core's units, beyond which a group's values count as at them.

    The exponential of an inverse gamma variance is so heavy-tailed that under a support, atoms that
    no row has would otherwise decide the mean, or make it infinite.
    """
    n_rows = problem.roster.sizes[group]
    tail = max(1 / (_RARITY * (n_rows or _ROWS_OF_UNSEEN_GROUP)), _SMALLEST_TAIL)
    quantiles = problem.measures(records.spread_over(_LIMIT_DRAWS)).curves(
        CURVES["quantile"],
        np.array([[tail, 0.5, 1 - tail]]),
        first_group=group,
        n_groups=1,
        part=PARTS["all"],
    )
    low, middle, high = np.median(quantiles[0], axis=-1)
    # An unseen group lies elsewhere in each draw, so its limits take in nearly all of those places.
    moves = 0 if n_rows else np.quantile(quantiles[0, 1], [0.005, 0.995]) - middle
    return np.asarray(np.array([low, high]) + moves)


def _value_map(problem: MixtureProblem, records: Records, group: int) -> list[float]:
    """The origin and unit of the mapped values, and then the core's `bnp_value_map`.

    The values are distances from the nearer end of the support, as floats hold those best.
    """
    scaling, support = problem.scaling, problem.scaling.support
    ends = limits(problem, records, group)
    on_line, width = scaling.centre + scaling.spread * ends, support.high - support.low
    has_two_ends = math.isfinite(width)
    from_low = on_line.sum() < 0 if has_two_ends else math.isfinite(support.low)
    sign, origin = (1, support.low) if from_low else (-1, support.high)
    top = float((sign * on_line).max())
    log_unit = -np.logaddexp(0, -top) if has_two_ends else min(top, math.log(LARGEST))
    unit = math.exp(log_unit)
    offset, length = (unit, width * unit) if has_two_ends else (0, unit)
    if not has_two_ends:  # a limit past the largest value moves in
        largest = (sign * math.log(LARGEST) - scaling.centre) / scaling.spread
        ends = sign * np.minimum(sign * ends, sign * largest)
    intercept, slope = log_unit - sign * scaling.centre, -sign * scaling.spread
    return [origin, sign * length, *ends, offset, intercept, slope]
