"""Whether a mixture's chains have converged."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from bnpfast._base.frames import Draws
from bnpfast.data.entries import Entries
from bnpfast.data.input.groups import Roster
from bnpfast.data.landmarks import checked_points
from bnpfast.mixture.curves.draws import curves
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.diagnostics import COUNT_TARGET, CURVE_TARGET, Check, diagnose, judge
from bnpfast.results.estimate import Curves, Evaluate
from bnpfast.results.records import Records, Run

_MOST_JOINT_VALUES, _MOST_JOINT_POINTS = 400, 48
_SMALLEST_CHECKED_CLUSTER = 10
_SIZEABLE = 0.01  # of a group's rows
_MOST_NAMED = 6  # coordinates
_NEGLIGIBLE = 1e-3  # of the densest group's density at the same point


def _judge_counts(
    name: str, kind: str, roster: Roster, total: AnyArray, shared: AnyArray, by_group: AnyArray
) -> Check:
    """Each has shape (chain, draw, ...)."""
    names = [
        f"the total number of {kind}",
        f"the number of shared {kind}",
        *(f"the number of {kind} in group {label!r}" for label in roster.labels),
    ]
    figures = diagnose(np.concatenate([[total, shared], np.moveaxis(by_group, -1, 0)]))
    return judge(name, figures, COUNT_TARGET, names.__getitem__)


def check_all_counts(roster: Roster, draws: Draws) -> Check:
    """Tiny clusters come and go slowly, but no other answer depends on them. So this is no part
    of the verdict."""
    counts = draws["n_clusters_total"], draws["n_shared"], draws["n_clusters"]
    return _judge_counts("counts of all clusters", "clusters", roster, *counts)


def _sizeable_parts(records: Records, sizes: FloatArray) -> Iterator[tuple[IndexArray, IndexArray]]:
    """The atoms that hold a sizeable share of a group, and those groups."""
    if len(records.parts):
        groups = records.part("group").astype(np.intp)
        chosen = np.flatnonzero(records.part("size") >= _SIZEABLE * sizes[groups])
        draws, atoms = (records.part(name)[chosen].astype(np.intp) for name in ("draw", "atom"))
        yield records.first_atoms[draws] + atoms, groups[chosen]
        return
    # The urns record no parts, but a group's shared rows are expected to fall as all groups' do.
    draws, urns, rows = (
        records.draw_of_atoms,
        records.atom("urn").astype(np.intp),
        records.atom("size"),
    )
    own = np.flatnonzero((urns > 0) & (rows >= _SIZEABLE * sizes[urns - 1]))
    yield own, urns[own] - 1
    by_urn = np.bincount(draws * (len(sizes) + 1) + urns, rows, len(records) * (len(sizes) + 1))
    by_urn, shared = by_urn.reshape(len(records), -1), np.flatnonzero(urns == 0)
    draws = draws[shared]
    shares = rows[shared] / by_urn[draws, 0]
    for group, size in enumerate(sizes):
        found = shared[shares * (size - by_urn[:, group + 1])[draws] >= _SIZEABLE * size]
        yield found, np.full(len(found), group)


def check_counts(problem: MixtureProblem, run: Run) -> Check:
    """Of the clusters that hold 1% or more of some group."""
    records, n_groups = run.records, len(problem.roster)
    draws, is_sizeable = records.draw_of_atoms, np.zeros(len(records.atoms), bool)
    by_group = np.zeros(len(records) * n_groups, np.intp)
    for atoms, groups in _sizeable_parts(records, np.asarray(problem.roster.sizes, float)):
        is_sizeable[atoms] = True
        np.add.at(by_group, draws[atoms] * n_groups + groups, 1)
    total, shared = (
        np.bincount(draws[chosen], minlength=len(records)).reshape(run.shape)
        for chosen in (is_sizeable, is_sizeable & (records.atom("n_groups") > 1))
    )
    counts = total, shared, by_group.reshape(*run.shape, -1)
    return _judge_counts("cluster counts", "clusters of 1% or more", problem.roster, *counts)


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
