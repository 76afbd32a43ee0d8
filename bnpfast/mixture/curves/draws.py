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

# The smallest atoms of a draw stay spread out only where the others give this many times as much.
ATOM_RATIO = 10


def curves(
    problem: MixtureProblem,
    run: Run,
    curve: CurveName,
    points: FloatArray,
    part: Part = "all",
    *,
    spread: bool = False,
) -> Curves:
    """With `spread`, the smallest atoms stay spread out everywhere."""
    if not isinstance(part, str) or part not in PARTS:
        raise ValueError(f'part is {part!r:.60}; give "all", "shared" or "own"')
    evaluate = partial(_evaluate, problem, run, curve, points, part, 0 if spread else ATOM_RATIO)
    support = problem.scaling.support
    bounds = {"density": (0, np.inf), "cdf": (0, 1), "quantile": (support.low, support.high)}
    roster, point_name = problem.roster, "p" if curve == "quantile" else "x"
    name: str = "CDF" if curve == "cdf" else curve
    if problem.dimension == 1:
        name += f" of {problem.columns[0].name or 'value'}"
    return Curves(
        evaluate, *run.shape, roster.labels, points, point_name, bounds[curve], name, roster.name
    )


def _evaluate(
    problem: MixtureProblem,
    run: Run,
    curve: CurveName,
    all_points: FloatArray,
    part: Part,
    atom_ratio: float,
    groups: slice,
    chosen: slice,
) -> FloatArray:
    if (
        part == "own" and atom_ratio > 0
    ):  # by itself it would draw further atoms than the whole does
        whole, shared = (
            _evaluate(problem, run, curve, all_points, other, atom_ratio, groups, chosen)
            for other in ("all", "shared")
        )
        return np.asarray((whole - shared).clip(0))
    points = all_points[chosen].reshape(-1, problem.dimension)
    standard = points.T if curve == "quantile" else problem.standardise(points)
    values = problem.measures(run.records).curves(
        CURVES[curve],
        np.ascontiguousarray(standard),
        first_group=groups.start,
        n_groups=groups.stop - groups.start,
        part=PARTS[part],
        atom_ratio=atom_ratio,
    )
    if curve == "quantile":
        return problem.scaling.restore(values)
    if curve == "density":
        values *= np.exp(problem.log_slope(points))[:, None]
        return values
    values[:, standard[0] == -np.inf] = 0
    return np.minimum(values, 1, out=values)
