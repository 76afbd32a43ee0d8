"""One column's own posterior, and the joint density of two as finely as a plot needs it."""

from dataclasses import replace

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.hierarchy import maps
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.results.records import Records, Run

_ATOMS, _FEWEST_DRAWS = 1500, 8


def project(problem: MixtureProblem, run: Run, column: int) -> tuple[MixtureProblem, Run]:
    """Atoms and base measure both have normal marginals, so nothing is approximated."""
    records, kernel = run.records, problem.kernel
    if problem.sharing == "hierarchy":
        records = maps.of_one_column(problem, records, column)
    atoms, parts = (
        GaussianFamily.atoms_with(*kernel.moments(records.parameters(table))[..., column])
        for table in ("atoms", "parts")
    )
    base = kernel.marginal_base(records.parameters("draws"), column)
    columns = GaussianFamily(1).draw_columns(problem.sharing)
    projected = records.with_parameters(columns, draws=base, atoms=atoms, parts=parts)
    on_line = replace(
        problem,
        family=GaussianFamily.name,
        base=(),
        columns=problem.columns[column : column + 1],
        notes=(f"This is one of {problem.dimension} columns that were fitted together.",),
        sample=None,
    )
    return on_line, replace(run, records=projected, snapshots=())


class PairDensities:
    """The posterior mean of the occupied part of each group's density, from a few of the draws."""

    def __init__(self, problem: MixtureProblem, records: Records, groups: list[int]) -> None:
        records = records.spread_over(max(_FEWEST_DRAWS, int(_ATOMS / records.atom_counts.mean())))
        batches: list[tuple[FloatArray, list[FloatArray]]] = []  # of groups with the same atoms
        draws = records.draw_of_atoms
        for own in (problem.in_group(records, group) for group in groups):
            atoms, weights = own.parameters("atoms"), own.atom("weight")
            if not (batches and np.array_equal(atoms, batches[-1][0])):
                batches.append((atoms, []))
            batches[-1][1].append(weights / np.bincount(draws, weights)[draws] / len(records))
        kernel = problem.kernel
        self._mixtures = [(kernel.means(a), kernel.covariances(a), np.array(w)) for a, w in batches]

    def on_grid(self, i: int, j: int, x: FloatArray, y: FloatArray) -> FloatArray:
        """Each group's probability of the box around each point, with shape (group, y, x)."""
        return np.vstack(
            [
                _on_grid(means[:, [i, j]], covariances[:, [[i], [j]], [i, j]], weights, x, y)
                for means, covariances, weights in self._mixtures
            ]
        )


def _on_grid(
    means: FloatArray, covariances: FloatArray, weights: FloatArray, x: FloatArray, y: FloatArray
) -> FloatArray:
    steps = np.array([x[1] - x[0], y[1] - y[0]])
    blurred = covariances + np.diag(steps**2 / 12)
    precisions, found = np.linalg.inv(blurred), np.empty((len(weights), len(y), len(x)))
    peaks = weights * steps.prod() / (2 * np.pi * np.sqrt(np.linalg.det(blurred)))
    across = x[:, None] - means[:, 0]
    for row, up in enumerate(y[:, None] - means[:, 1]):
        squares = across * (precisions[:, 0, 0] * across + 2 * precisions[:, 0, 1] * up)
        found[:, row] = peaks @ np.exp(-0.5 * (squares + precisions[:, 1, 1] * up * up)).T
    return found
