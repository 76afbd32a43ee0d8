"""Whether a mixture's chains have converged."""

from dataclasses import replace
from functools import partial

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast.data.entries import Entries
from bnpfast.data.landmarks import checked_points
from bnpfast.mixture.curves.draws import curves
from bnpfast.mixture.named_draws import cluster_counts
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.diagnostics import COUNT_TARGET, CURVE_TARGET, Check, diagnose, judge
from bnpfast.results.estimate import Curves, Evaluate
from bnpfast.results.records import Run

_MOST_JOINT_VALUES, _MOST_JOINT_POINTS = 400, 48
_SMALLEST_CHECKED_CLUSTER = 10
_MOST_NAMED = 6  # coordinates
_NEGLIGIBLE = 1e-3  # of the densest group's density at the same point


def check_counts(problem: MixtureProblem, run: Run) -> Check:
    counts = cluster_counts(run.records, run.shape)
    per_group = np.moveaxis(counts["n_clusters"], -1, 0)
    totals = np.stack([counts["n_clusters_total"], counts["n_shared"]])
    names = [
        "the total number of clusters",
        "the number of shared clusters",
        *(f"the number of clusters in group {label!r}" for label in problem.roster.labels),
    ]
    figures = diagnose(np.concatenate([totals, per_group]))
    return judge("cluster counts", figures, COUNT_TARGET, names.__getitem__)


def _without_traces(evaluate: Evaluate, groups: slice, points: slice) -> FloatArray:
    """Far from its rows, a group has traces of the others' peaks, wherever its map puts them."""
    densities = evaluate(groups, points)
    return np.asarray(np.maximum(densities, _NEGLIGIBLE * densities.mean(-1, keepdims=True).max(0)))


def _or_mass(
    is_mass: BoolArray, density: Curves, probability: Curves, groups: slice, points: slice
) -> FloatArray:
    values = density.evaluate(groups, points)
    for i, point in enumerate(range(len(is_mass))[points]):
        if is_mass[point]:
            values[:, i] = probability.evaluate(groups, slice(point, point + 1))[:, 0]
    return values


def check_density(problem: MixtureProblem, run: Run) -> Check:
    if problem.kernel.has_column_axis:
        return _check_joint_density(problem, run)
    x, labels = checked_points(problem.data), problem.roster.labels
    # The smallest atoms are independent noise, which would only hide how the chains differ.
    density = curves(problem, run, "density", x, spread=True)
    support = problem.scaling.support
    if support.masses and not support.is_discrete:
        x = np.union1d(x, [mass.value for mass in support.masses])
        masses = curves(problem, run, "probability", x, spread=True)
        density = curves(problem, run, "density", x, spread=True)
        density = replace(density, evaluate=partial(_or_mass, support.is_mass(x), density, masses))
    if problem.sharing == "hierarchy":
        density = replace(density, evaluate=partial(_without_traces, density.evaluate))
    figures = density.diagnose()

    def describe(group: int, point: int) -> str:
        return f"the density of group {labels[group]!r} at {x[point]:.6g}"

    return judge("density", figures, CURVE_TARGET, describe)


def _joint_points(problem: MixtureProblem, run: Run) -> FloatArray:
    """Some rows, and the centres of each chain's last clusters, so no rare one goes unchecked.

    With shape (column, group, point), as a group may have its own versions of the clusters.
    """
    count = int(np.clip(_MOST_JOINT_VALUES // len(problem.roster), 4, _MOST_JOINT_POINTS))
    last = run.records[run.shape[1] - 1 :: run.shape[1]]
    sizes = last.atom("size")
    by_size = np.argsort(sizes)[np.count_nonzero(sizes < _SMALLEST_CHECKED_CLUSTER) :]
    chosen = by_size[:: max(1, -(-len(by_size) // (3 * count // 4)))]
    assert problem.data.values is not None
    rows = np.unique(np.linspace(0, problem.roster.n_rows - 1, count // 4).astype(np.intp))
    points = []
    for group in range(len(problem.roster)):
        own = problem.in_group(last, group) if len(last.parts) else last
        centres = problem.kernel.means(own.parameters("atoms"))[chosen]
        points.append(np.hstack([centres.T, problem.data.values[:, rows]]))
    return np.stack(points, axis=1)


def _check_joint_density(problem: MixtureProblem, run: Run) -> Check:
    """In logarithms, as a density in many dimensions may not fit in a float."""
    points, labels = _joint_points(problem, run), problem.roster.labels
    groups = np.arange(len(labels), dtype=np.uintp).repeat(points.shape[2])
    entries, figures = Entries(groups, points.reshape(len(points), -1)), np.empty((len(groups), 2))
    for block in block_slices(len(entries), len(run.records)):
        logs = problem.measures(run.records).log_likelihood(*entries[block].query)
        figures[block] = diagnose(logs.T.reshape(-1, *run.shape))

    def describe(group: int, point: int) -> str:
        row = problem.restore(points[:, group, point])
        place = ", ".join(f"{x:.4g}" for x in row[:_MOST_NAMED])
        more = ", ..." if problem.dimension > _MOST_NAMED else ""
        return f"the density of group {labels[group]!r} at ({place}{more})"

    return judge("density", figures.reshape(len(labels), -1, 2), CURVE_TARGET, describe)
