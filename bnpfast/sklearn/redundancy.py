"""Sets aside the columns that the others determine, on which a mixture would collapse."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import BoolArray, FloatArray
from bnpfast._core.native import robust_centre_and_spread
from bnpfast.data.shuffling import first_dependent

LARGEST_VALUE = 1e150  # sums of squares of larger ones would overflow


@dataclass(frozen=True, eq=False)
class Redundancy:
    """Each column that is not `kept` is a linear function of those that are, plus normal noise.

    That gives whole rows a proper density, which is low where a new row breaks the relation.
    """

    kept: BoolArray  # (column,)
    centre: FloatArray  # (column,)
    slopes: FloatArray  # (kept, other)
    variances: FloatArray  # (other,)

    @classmethod
    def of(cls, rows: FloatArray, kept: BoolArray, least_variance: float) -> Self:
        centre = rows.mean(axis=0)
        given, others = rows[:, kept] - centre[kept], rows[:, ~kept] - centre[~kept]
        slopes = np.zeros((given.shape[1], others.shape[1]))
        if slopes.size > 0 and (lengths := np.linalg.norm(given, axis=0)).all():
            slopes = np.linalg.lstsq(given / lengths, others, rcond=None)[0] / lengths[:, None]
        return cls(kept, centre, slopes, least_variance + np.var(others - given @ slopes, axis=0))

    def _expected(self, given: FloatArray) -> FloatArray:
        return self.centre[~self.kept] + (given - self.centre[self.kept]) @ self.slopes

    def log_density(self, rows: FloatArray) -> FloatArray:
        """Of the other columns, given those that are kept."""
        with np.errstate(over="ignore", invalid="ignore"):  # a row far enough away has no density
            misses = rows[:, ~self.kept] - self._expected(rows[:, self.kept])
            terms = misses**2 / self.variances + np.log(self.variances) + np.log(2 * np.pi)
            return np.asarray(np.fmax(-terms.sum(axis=1) / 2, -np.inf))

    def complete(self, given: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Draw the other columns."""
        rows = np.empty((len(given), len(self.kept)))
        rows[:, self.kept] = given
        rows[:, ~self.kept] = rng.normal(self._expected(given), np.sqrt(self.variances))
        return rows


def varying_columns(rows: FloatArray) -> BoolArray:
    """A mask, which keeps the first column if all are constant."""
    kept: BoolArray = rows.min(axis=0) < rows.max(axis=0)
    kept[0] |= not kept.any()
    return kept


def independent_columns(rows: FloatArray) -> BoolArray:
    """Also leaves out linear combinations of earlier columns, if there are rows enough to tell."""
    kept = varying_columns(rows)
    centres, spreads = np.array([robust_centre_and_spread(np.sort(c)) for c in rows.T]).T
    values = ((rows - centres) / spreads.clip(1 / LARGEST_VALUE)).T
    while 1 < kept.sum() < len(rows) / 2:
        # If one more than the limit are independent, the fit is refused whatever the rest are.
        first = np.flatnonzero(kept)[: limits.COLUMNS.most + 1]
        if (column := first_dependent(values[first])) is None:
            break
        kept[first[column]] = False
    return kept
