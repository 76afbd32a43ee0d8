"""Draws of each group's density, distribution function and quantiles, in the user's units."""

from dataclasses import replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast._core.summaries import CURVES, PARTS
from bnpfast.mixture.curves.hidden import extremes
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.estimate import Curves, Evaluate
from bnpfast.results.records import Run

CurveName: TypeAlias = Literal["density", "probability", "cdf", "quantile"]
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

    def at(points: FloatArray) -> Evaluate:
        return partial(_evaluate, problem, run, curve, points, part, 0 if spread else ATOM_RATIO)

    support = problem.scaling.support
    bounds = {"density": (0, np.inf), "quantile": (support.low, support.high)}.get(curve, (0, 1))
    roster, point_name = problem.roster, "p" if curve == "quantile" else "x"
    name: str = "CDF" if curve == "cdf" else curve
    if problem.dimension == 1:
        name += f" of {problem.columns[0].name or 'value'}"
    of_groups = Curves(
        at(points), *run.shape, roster.labels, points, point_name, bounds, name, roster.name
    )
    return replace(
        of_groups,
        extremes=extremes(problem.columns[0], curve, points, at) if part == "all" else None,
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
    points, scaling = all_points[chosen].reshape(-1, problem.dimension), problem.scaling
    support, y = scaling.support, points[:, 0]

    def in_core(curve: CurveName, standard: FloatArray) -> FloatArray:
        return problem.measures(run.records).curves(
            CURVES[curve],
            np.ascontiguousarray(standard),
            first_group=groups.start,
            n_groups=groups.stop - groups.start,
            part=PARTS[part],
            atom_ratio=atom_ratio,
        )

    def below(cuts: FloatArray) -> FloatArray:
        values = in_core("cdf", cuts[None])
        values[:, cuts == -np.inf] = 0
        return np.minimum(values, 1, out=values)

    def mass_at(y: FloatArray) -> FloatArray:
        ends = np.append(scaling.cut(y, after=False), scaling.cut(y, after=True))
        cuts, places = np.unique(ends, return_inverse=True)  # neighbours on a grid share one
        values, (first, last) = below(cuts), places.reshape(2, -1)
        return np.asarray((values[:, last] - values[:, first]).clip(0))

    if curve == "quantile":
        return scaling.record(in_core(curve, points.T))
    if curve == "cdf":
        return below(scaling.cut(y, after=True))
    if curve == "probability":
        return mass_at(y)
    if support.is_discrete:
        return mass_at(support.nearest_on_grid(y)) / support.step
    slopes = np.exp(problem.log_slope(points))
    for mass in support.masses:
        slopes[(mass.low < y) & (y < mass.high)] = 0
    values = in_core(curve, problem.standardise(points))
    values *= slopes[:, None]
    return values
