"""A robust centre and spread, which give the core and the default priors their units."""

from dataclasses import dataclass

import numpy as np

from bnpfast._arrays import FloatArray

_NORMAL_DECILE_RANGE = 2.5631


@dataclass(frozen=True)
class Scaling:
    """The core works on ``(y - centre) / spread``."""

    centre: float
    spread: float

    def standardise(self, values: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return (values - self.centre) / self.spread

    def restore(self, standardised: FloatArray) -> FloatArray:
        return self.centre + self.spread * standardised


def robust_scaling(ordered: FloatArray) -> Scaling:
    """The median of sorted values, and a spread that is the standard deviation for normal data.

    The spread spans the middle 80%, so it sees separate modes, which a median deviation would not,
    yet ignores wild values: at least one at each end, however few rows there are.
    """
    n = len(ordered)
    centre = float(ordered[(n - 1) // 2]) / 2 + float(ordered[n // 2]) / 2
    trimmed = min(max(1, n // 10), (n - 1) // 2)
    low, high = float(ordered[trimmed]), float(ordered[n - 1 - trimmed])
    if low < high:
        return Scaling(centre, high / _NORMAL_DECILE_RANGE - low / _NORMAL_DECILE_RANGE)
    with np.errstate(over="ignore"):
        distances = np.sort(np.abs(ordered[ordered != low] - low))
    if len(distances) > 0:
        return Scaling(low, float(distances[(len(distances) - 1) // 2]))
    return Scaling(low, abs(low) or 1.0)  # one distinct value says nothing else about its units
