"""Points that stand for a sample: where to check the density, and where to plot it."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import Table, values_at_ranks
from bnpfast.data.recording.inference import Recording
from bnpfast.data.sample import Sample
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import LARGEST

_MOST_CHECKED_VALUES = 240  # groups times points
_FEWEST_CHECKED_POINTS = 3
_MOST_CHECKED_POINTS = 24
_FINER_BY_CELLS = 4  # a large sample resolves more, and its checks cost less beside its sweeps
_FAR_OUT = 3  # a plot leaves out values that are this many times the bulk's width beyond it
_OPEN_MARGINS = 4


@dataclass(frozen=True)
class Measurement:
    """What a fit keeps of a column even without its data."""

    name: str | None
    scaling: Scaling
    plot_range: tuple[float, float]
    inner_ends: tuple[float, float]  # see `Recording.inner_ends`

    @classmethod
    def of(cls, name: str | None, recording: Recording) -> Self:
        return cls(name, recording.scaling, _plot_range(recording), recording.inner_ends())


def _balanced_quantiles(table: Table, scaling: Scaling, probabilities: FloatArray) -> FloatArray:
    """Quantiles of the pooled groups, each of which weighs the same, so none is overlooked."""
    anchors, rows = table.anchors(), table.group_rows[:, None]
    anchors = np.where(np.isfinite(anchors), anchors, scaling.restore(np.zeros(1)))
    ranks = np.cumsum(rows)[:, None] - rows + np.floor(rows * np.linspace(0.005, 0.995, 100))
    pooled = values_at_ranks(anchors, table.counts, ranks)
    return np.quantile(pooled, probabilities, method="nearest")


def checked_points(sample: Sample) -> FloatArray:
    """Quantiles, which find the peaks, and evenly spaced points, which find the valleys."""
    assert sample.recorded is not None
    quantiles_at = partial(_balanced_quantiles, sample.recorded, sample.scalings[0])
    count = min(_MOST_CHECKED_VALUES // len(sample.roster), _MOST_CHECKED_POINTS)
    count = max(count * (_FINER_BY_CELLS if sample.layout.by_cells else 1), _FEWEST_CHECKED_POINTS)
    n_even = 2 * count // 5
    n_quantiles = count - n_even
    quantiles = quantiles_at((np.arange(n_quantiles) + 0.5) / n_quantiles)
    even = np.linspace(quantiles[0], quantiles[-1], n_even + 2)[1:-1]
    if not sample.layout.by_cells:
        return np.unique(np.concatenate([quantiles, even]))
    # A large sample says enough about its tails for chains to disagree there.
    tails = np.linspace(quantiles[[0, -1]], quantiles_at(np.array([0, 1])), 4)
    return np.unique(np.concatenate([quantiles, even, tails.ravel()]))


def _plot_range(recording: Recording) -> tuple[float, float]:
    """The span of the data with a margin, less any wild values, and within the support."""
    scaling, table = recording.scaling, recording.recorded
    low, high = _balanced_quantiles(table, scaling, np.array([0.1, 0.9]))
    spread = min(float(np.diff(scaling.restore(np.array([-0.5, 0.5])))[0]), LARGEST)
    reach = _FAR_OUT * max(high - low, spread)
    ends = np.concatenate([table.lower, table.upper, [low, high]])
    shown = ends[(ends >= low - reach) & (ends <= high + reach)]
    step = max(rounding.resolution or 0 for rounding in recording.roundings)
    margin = max(0.08 * float(np.ptp(shown)), 0.3 * spread, step)
    # Rows censored on one side put mass beyond the last value that was written down.
    first = float(shown.min()) - margin * (_OPEN_MARGINS if np.isinf(table.lower).any() else 1)
    last = float(shown.max()) + margin * (_OPEN_MARGINS if np.isinf(table.upper).any() else 1)
    return max(first, scaling.support.low), min(last, scaling.support.high)
