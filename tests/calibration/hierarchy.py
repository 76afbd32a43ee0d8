"""Trials of `Mixture.fit` under hierarchical sharing, from the model as its manual states it."""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

import bnpfast as bnp
from bnpfast._core.native import WIDEST_LOG_STRETCH
from tests.calibration.measures import draw_jumps, draw_process, learnt
from tests.calibration.mixtures import Atoms, MixtureDesign, count_clusters, with_densities


def draw_scale(prior, rng):
    if isinstance(prior, bnp.LogLogistic):
        return stats.fisk.rvs(prior.shape, scale=prior.median, random_state=rng)
    return rng.gamma(prior.shape, 1 / prior.rate) if isinstance(prior, bnp.Gamma) else prior


def draw_dirichlet(shapes, rng):
    """Through logarithms, as a Gamma variate with a tiny shape underflows."""
    log_gammas = np.log(rng.gamma(shapes + 1)) - rng.standard_exponential(shapes.shape) / shapes
    return special.softmax(log_gammas)


def draw_versions(atoms, shift, stretch, drift, rng):
    """One group's. A drift has the covariance of a row of its atom, times `drift` squared."""
    rows = atoms.draw_values(np.arange(len(atoms.means)), rng)
    means = atoms.means + drift * (rows - atoms.means)
    return Atoms({}, shift + stretch * means, atoms.roots / stretch[:, None])


@dataclass(frozen=True, kw_only=True)
class HierarchyDesign(MixtureDesign):
    def trial(self, rng):
        process, truth = draw_process(self.model, rng)
        jumps, is_kept = draw_jumps(process, [1], self.sizes, rng)
        beta = jumps[is_kept] / jumps.sum()
        atoms = self._draw_atoms(len(beta), rng)
        priors = vars(self.model.sharing)
        scales = {name: draw_scale(prior, rng) for name, prior in priors.items()}
        shape = len(self.sizes), self.n_columns
        shifts = rng.normal(0, scales["shift"], shape)
        bound = WIDEST_LOG_STRETCH / scales["stretch"]
        stretches = np.exp(
            scales["stretch"] * stats.truncnorm.ppf(rng.random(shape), -bound, bound)
        )

        weights = [draw_dirichlet(scales["concentration"] * beta, rng) for _ in self.sizes]
        maps = zip(shifts, stretches, strict=True)
        versions = [draw_versions(atoms, *own, scales["drift"], rng) for own in maps]
        labels = [rng.choice(len(p), n, p=p) for p, n in zip(weights, self.sizes, strict=True)]
        y = np.vstack([own.draw_values(k, rng) for own, k in zip(versions, labels, strict=True)])

        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        data = self.record(y.squeeze(), groups)
        posterior, points = self._fit(data, rng), self._points(data)
        scales["shift"] = np.full(self.n_columns, scales["shift"]).squeeze()
        truth |= atoms.learnt | learnt(priors, scales)
        truth |= count_clusters(np.concatenate(labels), groups)
        truth |= {"group_shift": shifts.squeeze(), "group_stretch": stretches.squeeze()}
        densities = [p @ own.densities(points) for p, own in zip(weights, versions, strict=True)]
        return with_densities(truth, np.array(densities), posterior, points)
