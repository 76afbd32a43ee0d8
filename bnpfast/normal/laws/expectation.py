"""Expectations as integrals over normal scores, so that no mass is missed wherever it lies."""

import warnings
from collections.abc import Callable

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.floats import Floats
from bnpfast.normal.laws.standard import StandardNormal

_FARTHEST_SCORE = 37.0  # a tail of 6e-300; beyond it, probabilities lose digits
_TOLERANCE = 1e-9
_ALARMING_ERROR = 1e-5  # leaves room for points that are rounded at a large offset
_MOST_PANELS = 60
_SURVEY = np.linspace(0, 1, 33)


def normal_expectation(
    function: Callable[[FloatArray], Floats], low: Floats, high: Floats
) -> FloatArray:
    """Integrate ``function(z)`` times the standard normal density from `low` to `high`."""
    from scipy.integrate import IntegrationWarning, quad_vec

    start, end = (np.clip(score, -_FARTHEST_SCORE, _FARTHEST_SCORE) for score in (low, high))

    def integrand(fraction: float) -> FloatArray:
        z = np.asarray(start + (end - start) * fraction)
        return np.asarray(function(z) * np.exp(StandardNormal().logpdf(z)) * (end - start))

    # Each member of a batch gets its own unit, so that one tolerance suits them all.
    heights = np.abs([integrand(fraction) for fraction in _SURVEY])
    unit = np.where(heights.any(axis=0), heights.mean(axis=0), 1.0)

    def in_units(fraction: float, /) -> FloatArray:
        return np.asarray(integrand(fraction) / unit)

    total, error = quad_vec(
        in_units, 0, 1, epsabs=_TOLERANCE, epsrel=_TOLERANCE, norm="max", limit=_MOST_PANELS
    )
    cut_off = np.where(low < start, heights[0], 0) + np.where(high > end, heights[-1], 0)
    if not np.all(error + cut_off / unit < _ALARMING_ERROR * np.maximum(np.abs(total), 1)):
        message = "the integral did not converge; the expectation may not exist"
        warnings.warn(message, IntegrationWarning, stacklevel=2)
    return np.asarray(total * unit)
