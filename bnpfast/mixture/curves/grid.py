"""Points at which a density can be drawn or tabulated without missing a narrow peak."""

from collections.abc import Iterable

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.curves.draws import CurveName, curves
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Run

_N_DRAWS = 64  # enough to show where the peaks are
_TOLERANCE = 5e-4  # the probability that a straight line between two points may gain or lose
_MOST_HALVINGS = 30


def resolving_points(
    problem: MixtureProblem, run: Run, groups: Iterable[int], n_even: int
) -> FloatArray:
    """Even points over the data's span, and further ones wherever one of `groups` needs them."""
    even = problem.columns[0].even_points(n_even)
    if problem.scaling.support.is_discrete:
        return even
    few = Run(run.records.spread_over(_N_DRAWS), 1, run.thin, run.ending)
    return np.unique(np.concatenate([_refined(problem, few, group, even) for group in groups]))


@np.errstate(over="ignore", invalid="ignore")
def _refined(problem: MixtureProblem, run: Run, group: int, x: FloatArray) -> FloatArray:
    """Halves each step over which the trapezoid rule disagrees with the distribution function."""

    def mean(curve: CurveName) -> FloatArray:
        draws = curves(problem, run, curve, x).evaluate(slice(group, group + 1), slice(None))
        return np.asarray(draws[0].mean(axis=-1))

    for _ in range(_MOST_HALVINGS):
        density = mean("density")
        errors = np.diff(x) * (density[:-1] + density[1:]) / 2 - np.diff(mean("cdf"))
        for mass in problem.scaling.support.masses:
            errors[(x[:-1] <= mass.high) & (x[1:] >= mass.low)] = 0
        if not (is_coarse := np.abs(errors) > _TOLERANCE).any():
            break
        x = np.union1d(x, (x[:-1] / 2 + x[1:] / 2)[is_coarse])
    return x
