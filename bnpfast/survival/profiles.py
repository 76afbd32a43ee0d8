"""Stands in for all the fitted subjects' covariates with a few weighted profiles.

Subjects with like risks form clusters. In each draw, a cluster is replaced by profiles whose log
risks have its exact mean and covariance.
"""

from collections.abc import Sequence

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray

_N_CLUSTERS = 24


def stand_ins(terms: FloatArray, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The profiles' shares, and their x'beta with shape (profile, cause, draw).

    `terms` has shape (term, subject), and `coefficients` (cause, term, draw).
    """
    n_causes = len(coefficients)
    shares, profiles = [], []
    for members in _clusters(terms, coefficients):
        own = terms[:, members]
        centre = own.mean(axis=1) @ coefficients
        spread = np.atleast_2d(np.cov(own, bias=True)) @ coefficients
        variances, axes = np.linalg.eigh(np.einsum("atd,btd->dab", coefficients, spread))
        offsets = (axes * np.sqrt(n_causes * variances.clip(0))[:, None]).T
        found = [centre] if variances.max() < 1e-18 else [*(centre + offsets), *(centre - offsets)]
        profiles += found
        shares += [len(members) / terms.shape[1] / len(found)] * len(found)
    return np.array(shares), np.array(profiles)


def _clusters(terms: FloatArray, coefficients: FloatArray) -> Sequence[IndexArray]:
    """Halves the cluster that would add most to the error, along its longest axis."""
    moments = np.einsum("cad,cbd->ab", coefficients, coefficients) / coefficients.shape[2]
    sizes, axes = np.linalg.eigh(moments)
    places = (axes * np.sqrt(sizes.clip(0))).T @ terms  # as far apart as their log risks are
    clusters = [_halves(places, np.arange(terms.shape[1]))]
    while len(clusters) < _N_CLUSTERS:
        clusters.sort(key=lambda cluster: cluster[0])
        if clusters[-1][0] == 0:
            break
        clusters += [_halves(places, half) for half in clusters.pop()[1:]]
    return [np.concatenate(halves) for _, *halves in clusters]


def _halves(places: FloatArray, members: IndexArray) -> tuple[float, IndexArray, IndexArray]:
    """First, a measure of the cluster's error, which is 0 if it cannot be split."""
    offsets = places[:, members]
    offsets -= offsets.mean(axis=1, keepdims=True)
    is_high = np.linalg.eigh(offsets @ offsets.T)[1][:, -1] @ offsets > 0
    error = float(((offsets**2).sum(axis=0) ** 1.5).sum()) * (0 < is_high.sum() < len(members))
    return error, members[is_high], members[~is_high]
