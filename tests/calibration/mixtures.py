"""Trials of `Mixture.fit`."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
from scipy import stats

import bnpfast as bnp
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.model.priors import draw_parameter
from bnpfast.prior import simulate
from bnpfast.prior.gaussian import GaussianAtoms, draw_base
from tests.calibration.measures import draw_measures, learnt
from tests.calibration.ranks import run_options

_FAR_OUT = 6  # a few of the base measure's atoms in 100 reach it
_OWN_ROWS = [0, -1], [0, -1]  # the first group at the first point, and the last at the last

# ---- Atoms ----


@dataclass(frozen=True)
class Atoms:
    learnt: dict
    means: np.ndarray  # (atom, column)
    roots: np.ndarray  # lower triangular, with root @ root.T the precision

    def draw_values(self, labels, rng):
        noise = rng.standard_normal((len(labels), self.means.shape[1]))
        return self.means[labels] + _coloured(self.roots[labels], noise)

    def densities(self, points):
        """With shape (atom, point)."""
        white = (points - self.means[:, None]) @ self.roots
        peaks = np.prod(self.roots.diagonal(axis1=1, axis2=2) / np.sqrt(2 * np.pi), axis=1)
        return peaks[:, None] * np.exp(-0.5 * (white**2).sum(axis=2))


def _coloured(roots, noise):
    return np.linalg.solve(roots.swapaxes(1, 2), noise[..., None])[..., 0]


def draw_independent_columns(kernel, d, count, rng):
    bases = [draw_base(kernel, rng) for _ in range(d)]
    columns = [GaussianAtoms.draw(base, count, rng) for base in bases]
    means, sds = np.transpose([(column.mean, column.sd) for column in columns], (1, 2, 0))
    drawn = {name: np.squeeze([base[name] for base in bases]) for name in bases[0]}
    return Atoms(learnt(vars(kernel), drawn), means, np.eye(d) / sds[:, None])


def draw_correlated_columns(kernel, d, count, rng):
    """A scale that is left out has the default prior of docs/multivariate.md, in units of 1."""
    mean = np.array([draw_parameter(kernel.mean, rng) for _ in range(d)])
    kappa, df = draw_parameter(kernel.kappa, rng), d - 1 + draw_parameter(kernel.df, rng)
    truth, scale = {"mean": mean, "kappa": kappa, "df": df}, kernel.scale
    if scale is None:
        usual = stats.wishart.rvs(d + 1, np.eye(d) * (1 - 0.75 / d) / (d + 1), random_state=rng)
        scale = truth["scale"] = df * usual
    # Bartlett's factors, as SciPy would draw the precisions one by one.
    factors = np.tril(rng.standard_normal((count, d, d)), -1)
    factors += np.eye(d) * np.sqrt(rng.chisquare(df - np.arange(d), (count, 1, d)))
    roots = np.linalg.cholesky(np.linalg.inv(scale)) @ factors
    means = mean + _coloured(roots, rng.standard_normal((count, d))) / np.sqrt(kappa)
    return Atoms(truth, means, roots)


# ---- Ways to record values, each of which returns arguments of `fit` ----


def exactly(y, groups):
    return {"y": y, "groups": groups, "resolution": 0}


def raw(y, groups):
    """Lets a large sample be reduced to fine cells."""
    return {"y": y, "groups": groups}


def rounded(y, groups):
    return {"y": np.round(y), "groups": groups, "resolution": 1}


def censored(y, groups):
    """Exact values between a detection limit and a ceiling."""
    lower, upper = np.minimum(y, 1), np.maximum(y, -1)
    ends = np.where(y < -1, -np.inf, lower), np.where(y > 1, np.inf, upper)
    return exactly(bnp.Interval(*ends), groups)


def tabulated(y, groups):
    """A histogram for each group, with open ends."""
    ends = np.array([-np.inf, *np.linspace(-4, 4, 21), np.inf])
    (groups, cells), counts = np.unique([groups, ends.searchsorted(y)], axis=1, return_counts=True)
    return exactly(bnp.Interval(ends[cells - 1], ends[cells]), groups) | {"counts": counts}


# ---- Trials ----


def count_clusters(labels, groups):
    is_present = np.zeros((groups.max() + 1, labels.max() + 1), bool)
    is_present[groups, labels] = True
    return {
        "n_clusters": is_present.sum(axis=1),
        "n_clusters_total": is_present.any(axis=0).sum(),
        "n_shared": (is_present.sum(axis=0) > 1).sum(),
    }


def with_densities(truth, true_densities, posterior, points):
    draws = {**posterior.draws, "density": posterior.density(points.squeeze()).draws}
    return truth | {"density": true_densities}, draws


@dataclass(frozen=True, kw_only=True)
class MixtureDesign:
    model: bnp.Mixture
    sizes: tuple
    thin: int
    n_columns: int = 1
    record: Callable = exactly
    by_cells: bool = False  # however few the rows
    fitted_model: bnp.Mixture | None = None  # a wrong one, to show that the check has power

    def trial(self, rng):
        measures = draw_measures(self.model, self.sizes, rng)
        weights = measures.jumps / measures.jumps.sum(axis=1, keepdims=True)
        atoms = self._draw_atoms(len(measures.urns), rng)
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        labels = np.concatenate(
            [rng.choice(len(p), size, p=p) for p, size in zip(weights, self.sizes, strict=True)]
        )
        y = atoms.draw_values(labels, rng)
        data = self.record(y.squeeze(), groups)
        posterior, points = self._fit(data, rng), self._points(data)
        truth = measures.learnt | atoms.learnt | count_clusters(labels, groups)
        return with_densities(truth, weights @ atoms.densities(points), posterior, points)

    def _draw_atoms(self, count, rng):
        is_full = isinstance(self.model.kernel, bnp.MultivariateGaussian)
        draw = draw_correlated_columns if is_full else draw_independent_columns
        return draw(self.model.kernel, self.n_columns, count, rng)

    def _fit(self, data, rng):
        model = self.fitted_model or self.model
        fewest_rows = patch.multiple(
            "bnpfast.data.layout",
            _FEWEST_ROWS_FOR_TRAJECTORIES=0,
            _CELLS_FIXED_COST=0,
            _COST_PER_CELL=0,
        )
        units = patch("bnpfast.data.recording.inference.robust_centre_and_spread", self._units)
        with fewest_rows if self.by_cells else nullcontext(), units:
            posterior = model.fit(**data, **run_options(self.thin, rng))
        assert not self.by_cells or posterior._problem.data.layout.by_cells
        return posterior

    def _units(self, *sample):
        """The centre and the spread, held fixed where the prior would follow them.

        A learnt covariance has no prior but the default, and stretches are about the centre.
        """
        if self.model.kernel.scale is None:
            return 0.0, 1.0
        centre, spread = robust_centre_and_spread(*sample)
        return centre if self.model.sharing is None else 0.0, spread

    def _points(self, data):
        """The origin, and a row of the first group and of the last, as they were recorded.

        A point far out needs the smallest atoms, whose law is exact only for a Dirichlet process.
        """
        y = data["y"]
        rows = np.clip(y.lower, -4, 4) if isinstance(y, bnp.Interval) else y
        is_exact = isinstance(self.model.process, bnp.Dirichlet) and self.n_columns == 1
        return np.vstack([np.zeros(self.n_columns), rows[0], rows[-1], *[_FAR_OUT] * is_exact])


@dataclass(frozen=True, kw_only=True)
class DefaultPriorsDesign:
    """They reach both ends of sigma, where only the exact urns of `simulate` can follow.

    Its densities lack the atoms that 10,000 rows miss, so each group's is taken at its own row.
    """

    sizes: tuple
    thin: int

    def trial(self, rng):
        model, seed = bnp.Mixture(z=bnp.Beta(1, 1)), int(rng.integers(2**63))
        points = simulate(model, self.sizes, rng=seed).y[[0, -1]]
        data = simulate(model, self.sizes, x=points, rng=seed)
        posterior = data.model.fit(**exactly(data.y, data.groups), **run_options(self.thin, rng))
        draws = {**posterior.draws, "density": posterior.density(points).draws[..., *_OWN_ROWS]}
        return data.truth | {"density": data.density[_OWN_ROWS]}, draws
