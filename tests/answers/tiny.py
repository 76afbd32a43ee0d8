"""Tiny samples, fitted through the public interface and enumerated."""

import numpy as np
from numpy.testing import assert_array_less
from scipy.special import ndtri

import bnpfast as bnp
from tests.exactness.agreement import FALSE_ALARM_RATE
from tests.exactness.chains import KERNEL, as_prior, build_process


def model_of(process, z=0.5, kernel=KERNEL):
    return bnp.Mixture(
        process=build_process(**process), z=as_prior("z", z), kernel=bnp.Gaussian(**kernel)
    )


def long_fit(model, y, groups):
    return model.fit(y, groups, resolution=0, chains=1, draws=20_000, thin=4, rng=0)


def allowed_error(posterior, variances):
    """For means of functions of the labels, which are taken to mix no better than their count."""
    effective_draws = posterior.summary().to_pandas().loc["n_clusters_total", "ess"]
    assert effective_draws > 5000
    limit = -ndtri(FALSE_ALARM_RATE / (2 * np.size(variances)))
    return limit * np.sqrt(np.maximum(variances, 0) / effective_draws)


def assert_coclustering_is(posterior, exact):
    allowed = allowed_error(posterior, exact * (1 - exact))
    assert_array_less(np.abs(posterior.coclustering() - exact), allowed + 1e-6)
