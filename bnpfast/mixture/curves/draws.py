"""Draws of each group's density, distribution function and quantiles, in the user's units."""

from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import CURVES, PARTS
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.estimate import Curves
from bnpfast.results.records import Run

CurveName: TypeAlias = Literal["density", "cdf", "quantile"]
Part: TypeAlias = Literal["all", "shared", "own"]


def curves(
    problem: MixtureProblem, run: Run, curve: CurveName, points: FloatArray, part: Part = "all"
) -> Curves:
    if not isinstance(part, str) or part not in PARTS:
        raise ValueError(f'part is {part!r:.60}; give "all", "shared" or "own"')
    evaluate = partial(_evaluate, problem, run, curve, points, part)
    support = problem.scaling.support
    bounds = {"density": (0, np.inf), "cdf": (0, 1), "quantile": (support.low, support.high)}
    name = "p" if curve == "quantile" else "x"
    return Curves(evaluate, *run.shape, problem.roster.labels, points, name, bounds[curve])


def _evaluate(
    problem: MixtureProblem,
    run: Run,
    curve: CurveName,
    all_points: FloatArray,
    part: Part,
    groups: slice,
    chosen: slice,
) -> FloatArray:
    points = all_points[chosen].reshape(-1, problem.dimension)
    standard = points.T if curve == "quantile" else problem.standardise(points)
    values = problem.measures(run.records).curves(
        CURVES[curve],
        np.ascontiguousarray(standard),
        first_group=groups.start,
        n_groups=groups.stop - groups.start,
        part=PARTS[part],
    )
    if curve == "quantile":
        return problem.scaling.restore(values)
    if curve == "density":
        values *= np.exp(problem.log_slope(points))[:, None]
        return values
    values[:, standard[0] == -np.inf] = 0
    return np.minimum(values, 1, out=values)
