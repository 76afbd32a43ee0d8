"""Finds a value such as -999, which may be a code for a missing one. The fit takes it as given."""

from collections.abc import Iterator

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import distinct, values_at_ranks

_MOST_STRAYS = 3  # different values on one side, as surveys code -7, -8 and -9
_FEWEST_OTHERS = 3
_LEAST_GAP = 4  # in interquartile ranges, which is over five standard deviations


def notes_on_strays(values: FloatArray, counts: FloatArray, where: str = "") -> Iterator[str]:
    """Each of `values` was seen `counts` times. `where` names their column, if there are more."""
    values, counts = distinct(values, counts)
    for value in (*_far_below(values, counts), *-_far_below(-values[::-1], counts[::-1])):
        if counts[values == value].sum() > 1:
            yield (
                f"The value {value:.10g} is repeated far outside all the rest{where}. It is fitted "
                "as given; if it stands for a missing value, drop those rows."
            )


def _far_below(values: FloatArray, counts: FloatArray) -> FloatArray:
    """The lowest few, if they are farther from the others than a long tail of those reaches."""
    for count in range(min(_MOST_STRAYS, len(values) - _FEWEST_OTHERS), 0, -1):
        others, rows = values[count:], counts[count:]
        low, middle, high = (others[len(others) * quarter // 4] for quarter in (1, 2, 3))
        # A narrow peak of unrounded values may hold most of the distinct ones, but few rows.
        of_rows = np.ptp(values_at_ranks(others, rows, rows.sum() * np.array([1, 3]) // 4))
        reach = max(_LEAST_GAP * max(high - low, of_rows), middle - others[0])
        if others[0] - values[count - 1] > reach:
            return values[:count]
    return values[:0]
