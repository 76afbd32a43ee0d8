"""A robust centre and spread, which give the core and the default priors their units."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.model.support import Support
from bnpfast.storage.codec import saved

_NORMAL_DECILE_RANGE = 2.5631


@saved
@dataclass(frozen=True)
class Scaling:
    """The core works on ``(support.to_line(y) - centre) / spread``."""

    support: Support
    centre: float
    spread: float

    def standardise(self, y: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return (self.support.to_line(y) - self.centre) / self.spread

    def restore(self, standardised: FloatArray) -> FloatArray:
        return self.support.from_line(self.centre + self.spread * standardised)

    def widths(self, lower: FloatArray, upper: FloatArray) -> FloatArray:
        """Of standardised intervals, in the user's units."""
        if self.support.is_bounded:
            return self.restore(upper) - self.restore(lower)
        return self.spread * (upper - lower)

    def slope(self, y: FloatArray) -> FloatArray:
        """Turns a density in the core's units into one in the user's."""
        return self.support.slope(y) / self.spread


@dataclass(frozen=True)
class ColumnScale:
    """All that the default priors take from a column of the data."""

    scaling: Scaling
    finest_detail: float  # the narrowest cluster to expect, in the core's units
    has_exact_ties: bool  # onto which a cluster could collapse


def centres_and_spreads(scalings: Iterable[Scaling]) -> FloatArray:
    """With shape (2, column)."""
    return np.array([(scaling.centre, scaling.spread) for scaling in scalings], np.float64).T


def values_at_ranks(ordered: FloatArray, counts: FloatArray, ranks: FloatArray) -> FloatArray:
    """Index sorted values as if each were repeated `counts` times."""
    return ordered[np.searchsorted(np.cumsum(counts), ranks, side="right")]


def robust_centre_and_spread(ordered: FloatArray, counts: FloatArray) -> tuple[float, float]:
    """The median of sorted values, and a spread that is the standard deviation for normal data.

    The spread spans the middle 80%, so it sees separate modes, which a median deviation would not,
    yet ignores wild values: at least one at each end, however few rows there are.
    """
    n = counts.sum()
    trimmed = min(max(1, n // 10), (n - 1) // 2)
    ranks = np.array([trimmed, (n - 1) // 2, n // 2, n - 1 - trimmed])
    low, below, above, high = values_at_ranks(ordered, counts, ranks).tolist()
    if low < high:
        return below / 2 + above / 2, high / _NORMAL_DECILE_RANGE - low / _NORMAL_DECILE_RANGE
    with np.errstate(over="ignore"):
        distances = np.sort(np.abs(ordered[ordered != low] - low))
    if len(distances) > 0:
        return low, float(distances[(len(distances) - 1) // 2])
    return low, abs(low) or 1.0  # one distinct value says nothing else about its units
