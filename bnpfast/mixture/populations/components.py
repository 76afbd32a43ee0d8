"""The components of some draws, as normal laws in coordinates that all of the draws share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast._base.caching import cached_property
from bnpfast.mixture.hierarchy.maps import group_maps
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.row_functions import block_slices
from bnpfast.results.records import Records


@dataclass(frozen=True, eq=False)
class Components:
    sizes: FloatArray  # in rows
    means: FloatArray  # (component, column)
    covariances: FloatArray  # each one flattened, or only its diagonal

    @classmethod
    def of(cls, problem: MixtureProblem, records: Records, atoms: IndexArray) -> Self:
        kernel, parameters = problem.kernel, records.parameters("atoms")[atoms]
        means, covariances = kernel.moments(parameters)
        if kernel.has_correlations:
            covariances = kernel.covariances(parameters).reshape(len(atoms), -1)
        found = cls(records.atom("size")[atoms], means, covariances)
        return found.mapped(*usual_maps(problem, records)[:, records.draw_of_atoms[atoms]])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, kept: BoolArray | IndexArray) -> Self:
        return type(self)(self.sizes[kept], self.means[kept], self.covariances[kept])

    def mapped(self, shifts: FloatArray, stretches: FloatArray) -> Self:
        means = shifts + stretches * self.means
        return type(self)(self.sizes, means, self.covariances * self.outer(stretches))

    @property
    def _is_diagonal(self) -> bool:
        return self.covariances.shape == self.means.shape

    def outer(self, x: FloatArray) -> FloatArray:
        """Each vector's products with itself, laid out as a covariance is."""
        if self._is_diagonal:
            return x * x
        return (x[..., None] * x[..., None, :]).reshape(*x.shape[:-1], -1)

    def variances_along(self, directions: FloatArray) -> FloatArray:
        """With shape (direction, component)."""
        return self.outer(directions) @ self.covariances.T

    def times(self, x: FloatArray) -> FloatArray:
        """Each covariance times its own vector."""
        if self._is_diagonal:
            return self.covariances * x
        return np.asarray((self.covariances.reshape(*x.shape, -1) @ x[..., None])[..., 0])

    def solve(self, covariances: FloatArray, x: FloatArray) -> FloatArray:
        if self._is_diagonal:
            return x / covariances
        solved = np.linalg.solve(covariances.reshape(*x.shape, -1), x[..., None])
        return np.asarray(solved[..., 0], float)

    def log_terms(self, x: FloatArray) -> FloatArray:
        """Each size times its density, up to a factor, with shape (point, component)."""
        constants, slopes, precisions = self._polynomials
        return np.asarray(constants + x @ slopes.T - self.outer(x) @ (precisions.T / 2))

    def chances(self, x: FloatArray) -> FloatArray:
        """That each point is in each component."""
        terms = self.log_terms(x)
        terms = np.exp(np.maximum(terms - terms.max(axis=1, keepdims=True), -100))
        return np.asarray(terms / terms.sum(axis=1, keepdims=True))

    def likeliest(self, x: FloatArray) -> IndexArray:
        blocks = block_slices(len(x), 4 * (len(self) + self.covariances.shape[1]))
        return np.concatenate([self.log_terms(x[block]).argmax(axis=1) for block in blocks])

    @cached_property
    def _polynomials(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        if self._is_diagonal:
            precisions, log_volumes = 1 / self.covariances, np.log(self.covariances).sum(axis=1)
        else:
            matrices = self.covariances.reshape(*self.means.shape, -1)
            precisions = np.asarray(np.linalg.inv(matrices), float).reshape(len(self), -1)
            log_volumes = np.linalg.slogdet(matrices)[1]
        slopes = self.solve(self.covariances, self.means)
        constants = np.log(self.sizes) - (log_volumes + (slopes * self.means).sum(axis=1)) / 2
        return constants, slopes, precisions


def usual_maps(problem: MixtureProblem, records: Records) -> FloatArray:
    """The groups' mean shift and stretch, with shape (2, draw, column).

    A hierarchy's atoms trade against these, so only the mapped atoms compare across draws.
    """
    if problem.sharing == "urns":
        return np.stack([np.full((len(records), problem.dimension), x) for x in (0.0, 1.0)])
    return np.asarray(group_maps(records).mean(axis=1).swapaxes(0, 1))


def aligning_maps(problem: MixtureProblem, records: Records) -> FloatArray:
    """From each group's values to those of the usual group, with shape (2, group, column)."""
    shifts, stretches = usual_maps(problem, records)[:, :, None]
    if problem.sharing == "urns":
        return np.repeat([shifts[0], stretches[0]], len(problem.roster), axis=1)
    own_shifts, own_stretches = np.moveaxis(group_maps(records), 2, 0)
    factors = stretches / own_stretches
    return np.asarray(np.mean([shifts - factors * own_shifts, factors], axis=1))


def rows_of_group(problem: MixtureProblem, records: Records, group: int) -> FloatArray:
    """In each atom. The urns record only a shared atom's total, so they give expected rows."""
    if problem.sharing == "hierarchy":
        is_own = records.part("group") == group
        draws, places, sizes = (records.part(name)[is_own] for name in ("draw", "atom", "size"))
        atoms = records.first_atoms[draws.astype(np.intp)] + places.astype(np.intp)
        return np.asarray(np.bincount(atoms, sizes, len(records.atoms)), float)
    draws = records.draw_of_atoms
    own, shared = (records.atom("size") * (records.atom("urn") == urn) for urn in (group + 1, 0))
    others = problem.roster.sizes[group] - np.bincount(draws, own)
    return np.asarray(own + shared * (others / np.bincount(draws, shared).clip(1))[draws])
