"""Models and data that grow along one axis. None of them is one that the samplers were tuned on."""

from dataclasses import dataclass, field, replace

import numpy as np

import bnpfast as bnp
from benchmarks.designs import populations


@dataclass(frozen=True)
class Sample:
    y: np.ndarray
    groups: np.ndarray
    model: bnp.Mixture | bnp.HazardMixture = field(default_factory=bnp.Mixture)
    event: np.ndarray | None = None
    more: dict = field(default_factory=dict)  # arguments of the fit

    def fit(self, **run):
        data = (self.y,) if self.event is None else (self.y, self.event)
        return self.model.fit(
            *data, self.groups, rng=0, threads=1, progress=False, **self.more, **run
        )


def bumps(n, n_groups=2, n_bumps=3, gap=5):
    """Normal clusters in a row. Each group lacks one of them."""
    rng, groups = np.random.default_rng(1), np.arange(n) % n_groups
    bump = (groups + rng.integers(1, n_bumps, n)) % n_bumps
    return Sample(rng.normal(gap * bump, 1 - bump % 2 / 2), groups)


def with_urns(sample):
    """Under the paper's prior, the atoms grow with the groups."""
    return replace(sample, model=bnp.Mixture(z=bnp.Beta(1, 1)))


def skewed(n):
    groups = np.arange(n) % 2
    return Sample(np.random.default_rng(1).gamma(2 + 2 * groups), groups)


def heavy_tailed(n):
    groups = np.arange(n) % 2
    return Sample(np.random.default_rng(1).standard_cauchy(n) + groups, groups)


def tied(n):
    """Whole numbers, of which there are about twenty."""
    sample = bumps(n)
    return Sample(sample.y.round(), sample.groups)


def zero_inflated(n):
    sample = skewed(n)
    return replace(sample, y=sample.y * (np.arange(n) % 5 > 1))


def counted(n):
    sample = skewed(n)
    return replace(sample, y=np.random.default_rng(2).poisson(sample.y))


def fragmented(n):
    """With sigma at 0.9, the clusters are nearly as many as the rows."""
    sample = bumps(n)
    return Sample(sample.y, sample.groups, bnp.Mixture(process=bnp.Stable(sigma=0.9)))


def cloud(n, d=3, n_groups=2):
    found = populations(n, d, n_groups, np.random.default_rng(1), n_shared=3, n_own=1)
    return Sample(found.y, found.groups)


def lifetimes(n, n_groups=2, step=None):
    """Weibull times, a third of them censored, and rounded up to any `step`."""
    rng, groups = np.random.default_rng(1), np.arange(n) % n_groups
    death, dropout = rng.weibull(1 + groups % 3 / 2), rng.exponential(2, n)
    time = np.minimum(death, dropout)
    time = time if step is None else step * np.ceil(time / step)
    return Sample(time, groups, bnp.HazardMixture(), death <= dropout)


def adjusted_lifetimes(n, n_terms=5):
    return replace(
        lifetimes(n), more={"covariates": np.random.default_rng(2).normal(size=(n, n_terms))}
    )


def competing_lifetimes(n):
    return replace(lifetimes(n), more={"cause": np.arange(n) % 3})
