"""A spreadsheet's rows of totals, which would pass for wild measurements."""

import numpy as np

from bnpfast._base.arrays import BoolArray, FloatArray

_TOLERANCE = 1e-3  # since the rows may be rounded, and their sum not
_FEWEST_FOR_A_BARE_TOTAL = 20  # rows; among fewer, one may be the sum of the rest by chance


@np.errstate(over="ignore", invalid="ignore")
def ends_in_a_total(values: FloatArray, says_total: bool) -> bool:
    others, last = np.nan_to_num(values[:-1]), values[-1]
    if len(others) < 2 or last == 0 or not np.isclose(others.sum(), last, _TOLERANCE, 0):
        return False
    is_wild = len(others) >= _FEWEST_FOR_A_BARE_TOTAL and abs(last) > np.abs(others).max()
    return says_total or bool(is_wild)


@np.errstate(over="ignore", invalid="ignore")
def are_totals(values: FloatArray, says_total: BoolArray) -> bool:
    """Whether most rows that say so are sums: of the run of rows above or below, or of all."""
    totals = values[says_total]
    parts = np.where(says_total, 0, np.nan_to_num(values))
    runs = np.bincount(np.cumsum(says_total), parts)
    is_sum = [np.isclose(sums, totals, _TOLERANCE, 0) for sums in (runs[:-1], runs[1:], runs.sum())]
    return bool((np.any(is_sum, axis=0) & (totals != 0)).mean() >= 0.5)
