"""Stands in for all the fitted subjects' covariates with a few weighted profiles.

Subjects with like risks form clusters. In each draw, a cluster is replaced by profiles whose log
risks have its exact mean and covariance.
"""

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.profiles import like_rows

_N_CLUSTERS = 24


def stand_ins(terms: FloatArray, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The profiles' shares, and their x'beta with shape (profile, cause, draw).

    `terms` has shape (term, subject), and `coefficients` (cause, term, draw).
    """
    n_causes = len(coefficients)
    shares, profiles = [], []
    for members in like_rows(terms, coefficients, _N_CLUSTERS):
        own = terms[:, members]
        centre = own.mean(axis=1) @ coefficients
        spread = np.atleast_2d(np.cov(own, bias=True)) @ coefficients
        variances, axes = np.linalg.eigh(np.einsum("atd,btd->dab", coefficients, spread))
        offsets = (axes * np.sqrt(n_causes * variances.clip(0))[:, None]).T
        found = [centre] if variances.max() < 1e-18 else [*(centre + offsets), *(centre - offsets)]
        profiles += found
        shares += [len(members) / terms.shape[1] / len(found)] * len(found)
    return np.array(shares), np.array(profiles)
