"""The joint density of two columns, as finely as a plot needs it."""

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.results.records import Records

_ATOMS, _FEWEST_DRAWS = 1500, 8


class PairDensities:
    """The posterior mean of the occupied part of each group's density, from a few of the draws."""

    def __init__(self, problem: MixtureProblem, records: Records, groups: list[int]) -> None:
        records = records.spread_over(max(_FEWEST_DRAWS, int(_ATOMS / records.atom_counts.mean())))
        self._means, _ = problem.measures(records).moments()
        parameters = records.parameters("atoms")
        self._covariances = problem.kernel.covariances(parameters)
        draw = records.draw_of_atoms
        urn, weight = (records.atom(name) for name in ("urn", "weight"))
        shares = records.group("share")[draw]
        weights = [weight * np.where(urn == 0, shares[:, g], urn == g + 1) for g in groups]
        self._weights = np.array([w / np.bincount(draw, w)[draw] / len(records) for w in weights])

    def on_grid(self, i: int, j: int, x: FloatArray, y: FloatArray) -> FloatArray:
        """Each group's probability of the cell around each point, with shape (group, y, x)."""
        steps = np.array([x[1] - x[0], y[1] - y[0]])
        blurred = self._covariances[:, [[i], [j]], [i, j]] + np.diag(steps**2 / 12)
        precisions, found = np.linalg.inv(blurred), np.empty((len(self._weights), len(y), len(x)))
        peaks = self._weights * steps.prod() / (2 * np.pi * np.sqrt(np.linalg.det(blurred)))
        across = x[:, None] - self._means[:, i]
        for row, up in enumerate(y[:, None] - self._means[:, j]):
            squares = across * (precisions[:, 0, 0] * across + 2 * precisions[:, 0, 1] * up)
            found[:, row] = peaks @ np.exp(-0.5 * (squares + precisions[:, 1, 1] * up * up)).T
        return found
