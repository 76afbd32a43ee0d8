"""From a column's values to the core's units, in which the default priors are stated too.

A bounded range is mapped onto the whole line, and then given a robust centre and spread.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.model.support import Support

_COARSE = 0.3  # of a spread


@dataclass(frozen=True)
class Scaling:
    """The core works on ``(support.to_line(y) - centre) / spread``."""

    support: Support
    centre: float
    spread: float

    def standardise(self, y: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return (self.support.to_line(y) - self.centre) / self.spread

    def cut(self, y: FloatArray, *, after: bool) -> FloatArray:
        with np.errstate(over="ignore"):
            return (self.support.cut(y, after=after) - self.centre) / self.spread

    def restore(self, standardised: FloatArray) -> FloatArray:
        return self.support.from_line(self.centre + self.spread * standardised)

    def record(self, standardised: FloatArray) -> FloatArray:
        return self.support.record(self.centre + self.spread * standardised)

    def widths(self, lower: FloatArray, upper: FloatArray) -> FloatArray:
        """Of standardised intervals, in the user's units."""
        if self.support.is_bounded or self.support.masses:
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
    tied_detail: float  # the narrowest real feature, if a cluster could collapse onto exact ties
    peak_sd: float = 0.0  # of a narrow cluster that the way of recording has given away

    @property
    def has_fitted_link(self) -> bool:
        """One that matters, as coarse rounding blurs the tails more than a link shapes them."""
        return self.scaling.support.link.bend < np.inf and self.finest_detail < _COARSE


def centres_and_spreads(scalings: Iterable[Scaling]) -> FloatArray:
    """With shape (2, column)."""
    return np.array([(scaling.centre, scaling.spread) for scaling in scalings], np.float64).T
