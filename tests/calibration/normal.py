"""Trials of `update`, for the exact models of one normal sample."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

import bnpfast as bnp
from tests.calibration.ranks import N_DRAWS

_N_LATER = 3


@dataclass(frozen=True, kw_only=True)
class NormalDesign:
    model: bnp.NormalInverseGamma | bnp.SemiConjugateNormal
    size: int
    fitted_model: object = None  # a wrong one, to show that the check has power

    def trial(self, rng):
        """The samplers and the quantile functions are separate code, so both give draws."""
        mean, variance = self._draw_parameters(rng)
        y, later = (rng.normal(mean, np.sqrt(variance), size) for size in (self.size, _N_LATER))
        posterior = (self.fitted_model or self.model).update(y)
        truth = _quantities(y, mean, variance, later)
        futures = posterior.sample_future(_N_LATER, N_DRAWS, rng=rng)
        draws = _quantities(y, *posterior.sample(N_DRAWS, rng=rng), futures)
        laws = {"marginal_mean": mean, "marginal_variance": variance, "predictive": later[0]}
        draws |= {law: getattr(posterior, law)().ppf(rng.random(N_DRAWS)) for law in laws}
        return truth | laws, draws

    def _draw_parameters(self, rng):
        prior = self.model
        variance = prior.scale / rng.standard_gamma(prior.shape)
        is_conjugate = isinstance(prior, bnp.NormalInverseGamma)
        sd = np.sqrt(variance / prior.kappa) if is_conjugate else prior.sd
        return rng.normal(prior.mean, sd), variance


def _quantities(y, mean, variance, later):
    return {
        "mean": mean,
        "variance": variance,
        "likelihood": stats.norm.logpdf(y, np.c_[mean], np.c_[variance] ** 0.5).sum(1).squeeze(),
        "later mean": later.mean(axis=-1),
        "later variance": later.var(axis=-1),
    }
