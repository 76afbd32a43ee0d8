"""Points that stand for a sample: where to check the density, and where to plot it."""

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.sample import Sample
from bnpfast.model.scaling import values_at_ranks
from bnpfast.model.support import LARGEST

_MOST_CHECKED_VALUES = 240  # groups times points
_FEWEST_CHECKED_POINTS = 3
_MOST_CHECKED_POINTS = 24
_FINER_BY_CELLS = (
    4  # a large sample resolves more detail, and its checks cost less beside its sweeps
)
_FAR_OUT = 3  # a plot leaves out values that are this many times the bulk's width beyond it
_OPEN_MARGINS = 4


def _anchors(sample: Sample) -> FloatArray:
    anchors = sample.recorded.anchors()
    return np.where(np.isfinite(anchors), anchors, sample.scaling.restore(np.zeros(1)))


def _balanced_quantiles(sample: Sample, probabilities: FloatArray) -> FloatArray:
    """Quantiles of the groups' pool in which each group weighs the same, so none is overlooked."""
    rows = sample.recorded.group_rows[:, None]
    ranks = np.cumsum(rows)[:, None] - rows + np.floor(rows * np.linspace(0.005, 0.995, 100))
    pool = values_at_ranks(_anchors(sample), sample.recorded.counts, ranks)
    return np.quantile(pool, probabilities, method="nearest")


def checked_points(sample: Sample) -> FloatArray:
    """Quantiles, which find the peaks, and evenly spaced points, which find the valleys."""
    count = min(_MOST_CHECKED_VALUES // len(sample.labels), _MOST_CHECKED_POINTS)
    count = max(count * (_FINER_BY_CELLS if sample.layout.by_cells else 1), _FEWEST_CHECKED_POINTS)
    n_even = 2 * count // 5
    n_quantiles = count - n_even
    quantiles = _balanced_quantiles(sample, (np.arange(n_quantiles) + 0.5) / n_quantiles)
    even = np.linspace(quantiles[0], quantiles[-1], n_even + 2)[1:-1]
    if not sample.layout.by_cells:
        return np.unique(np.concatenate([quantiles, even]))
    # A large sample says enough about its tails for chains to disagree there.
    tails = np.linspace(quantiles[[0, -1]], _balanced_quantiles(sample, np.array([0, 1])), 4)
    return np.unique(np.concatenate([quantiles, even, tails.ravel()]))


def plot_range(sample: Sample) -> tuple[float, float]:
    """The span of the data with a margin, less any wild values, and within the support."""
    scaling, table = sample.scaling, sample.recorded
    low, high = _balanced_quantiles(sample, np.array([0.1, 0.9]))
    spread = min(float(np.diff(scaling.restore(np.array([-0.5, 0.5])))[0]), LARGEST)
    reach = _FAR_OUT * max(high - low, spread)
    ends = np.concatenate([table.lower, table.upper, [low, high]])
    shown = ends[(ends >= low - reach) & (ends <= high + reach)]
    step = max(rounding.resolution or 0 for rounding in sample.roundings)
    margin = max(0.08 * float(np.ptp(shown)), 0.3 * spread, step)
    # Rows censored on one side put mass beyond the last value that was written down.
    first = float(shown.min()) - margin * (_OPEN_MARGINS if np.isinf(table.lower).any() else 1)
    last = float(shown.max()) + margin * (_OPEN_MARGINS if np.isinf(table.upper).any() else 1)
    return max(first, scaling.support.low), min(last, scaling.support.high)
