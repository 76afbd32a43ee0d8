"""Finds peaks in a hazard that are too sharp for the usual boxes.

A box that covers the middle of a stretch no longer than itself also covers one end. So a sum of
such boxes is at most as high in the middle as at the two ends together. Where the data clearly say
otherwise, only narrower boxes can fit them.
"""

from collections.abc import Iterable

import numpy as np

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast.data.risk_sets import RiskSet

_N_BINS, _SHORTEST_STRETCH = 2048, 7  # the second is in bins
_N_STRETCHES = 12
_PARTS = (3, 7)  # of a stretch, of which the first, middle and last are compared
_STANDARD_ERRORS = 3
_LEAST_EXPOSURE = 1e-30


def narrowest_width(risk_sets: Iterable[RiskSet], bend: float, usual: float) -> float:
    """`usual`, or a third of the shortest stretch with a peak, on the scale log(1 + t / bend)."""
    edges = bend * np.expm1(np.linspace(0, np.log1p(1 / bend), _N_BINS + 1))
    stretches = np.geomspace(_SHORTEST_STRETCH, usual * _N_BINS, _N_STRETCHES).astype(np.intp)
    peaked = []
    for risk_set in risk_sets:
        if len(risk_set.events) > _STANDARD_ERRORS**2:  # fewer cannot show a peak
            totals = np.searchsorted(risk_set.events, edges), risk_set.exposure_until(edges)
            peaked += [n for n in stretches if any(_has_peak(*totals, n, p) for p in _PARTS)]
    return float(min(peaked) / _N_BINS / 3) if peaked else usual


def _has_peak(events: IndexArray, exposure: FloatArray, stretch: int, n_parts: int) -> bool:
    """Tries the stretch at every place. `events` and `exposure` are totals up to each bin."""
    part = stretch // n_parts
    gap = (stretch - part) // 2
    counts = events[part:] - events[:-part]
    exposures = (exposure[part:] - exposure[:-part]).clip(_LEAST_EXPOSURE)
    rates, variances = counts / exposures, (counts + 1) / exposures**2
    before, middle, after = slice(-2 * gap), slice(gap, -gap), slice(2 * gap, None)
    excess = rates[middle] - rates[before] - rates[after]
    error = np.sqrt(variances[before] + variances[middle] + variances[after])
    return bool((excess > _STANDARD_ERRORS * error).any())
