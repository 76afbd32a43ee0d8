"""Completely random measures drawn jump by jump, with no urn scheme and no latent variables."""

import numpy as np
from scipy import special


def draw_urn(mass, sigma, tilt, n_jumps, rng):
    """The leading jumps and the sum of the rest, with a row for each of a column of masses."""
    if np.any(sigma):
        return _draw_tilted_stable_urn(mass, sigma, tilt, n_jumps, rng)
    jumps, rest = _draw_gamma_urn(mass, n_jumps, rng)
    return jumps / tilt, rest / tilt


def _draw_gamma_urn(mass, n_jumps, rng):
    """Stick-breaking of a Gamma total: the leading jumps, and the sum of the rest."""
    log_fractions_kept = -rng.standard_exponential((len(mass), n_jumps)) / mass
    total = rng.gamma(mass)
    left = total * np.exp(log_fractions_kept.cumsum(axis=1))
    return -np.diff(left, prepend=total), left[:, -1:]


def _draw_tilted_stable_urn(mass, sigma, tilt, n_jumps, rng):
    """Stable jumps in decreasing order, thinned by the tilt, and the mean sum of the rest."""
    arrivals = rng.standard_exponential((len(mass), n_jumps)).cumsum(axis=1)
    intensity = mass / special.gamma(1 - sigma)
    jumps = (intensity / (sigma * arrivals)) ** (1 / sigma)
    last = jumps[:, -1:]
    rest = intensity * last ** (1 - sigma) / (1 - sigma)
    rest *= special.hyp1f1(1 - sigma, 2 - sigma, -tilt * last)
    return jumps * (tilt * jumps < rng.standard_exponential(jumps.shape)), rest
