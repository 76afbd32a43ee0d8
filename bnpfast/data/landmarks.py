"""Points that stand for a sample: where to check the density, and where to plot it."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.table import Table, distinct, values_at_ranks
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
_SKEWED = 8  # times the median, which the 99% quantile of exponential values is not
_FEWEST_ROWS_FOR_LOGARITHMS = 30


@dataclass(frozen=True)
class Measurement:
    """What a fit keeps of a column even without its data."""

    name: str | None
    scaling: Scaling
    plot_range: tuple[float, float]
    inner_ends: tuple[float, float]  # see `Recording.inner_ends`
    log_range: tuple[float, float] | None = None  # for a logarithmic axis, if that suits it better
    seen: tuple[float, float] | None = None  # if censoring hides how values lie beyond either

    @classmethod
    def of(cls, name: str | None, recording: Recording) -> Self:
        ranges = _plot_range(recording), recording.inner_ends(), _log_range(recording)
        return cls(name, recording.scaling, *ranges, _seen(recording))

    def even_points(self, count: int) -> FloatArray:
        """Over the axis of a plot. For counts, they are whole numbers."""
        support = self.scaling.support
        if self.log_range and not support.is_discrete:
            return np.geomspace(*self.log_range, count)
        x = np.linspace(*self.plot_range, count)
        return np.unique(support.nearest_on_grid(x)) if support.is_discrete else x


def _seen(recording: Recording) -> tuple[float, float] | None:
    """If the lowest row is only known to lie below a limit, no row says how values lie there."""
    table, support = recording.recorded, recording.scaling.support
    first, last = float(table.upper.min()), float(table.lower.max())
    if not (table.lower[table.upper == first].min() <= support.low < first < support.high):
        first = -math.inf
    if not (table.upper[table.lower == last].max() >= support.high > last > support.low):
        last = math.inf
    return (first, last) if math.isfinite(first) or math.isfinite(last) else None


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


def _log_range(recording: Recording) -> tuple[float, float] | None:
    """For skewed positive values, the span of their logarithms with a margin."""
    table, support = recording.recorded, recording.scaling.support
    if support.low != 0 or support.is_discrete:
        return None
    anchors = np.where(table.lower > 0, table.anchors(), table.upper)
    kept = (anchors > 0) & np.isfinite(anchors)
    logs, counts, codes = np.log(anchors[kept]), table.counts[kept], table.codes[kept]
    if counts.sum() < _FEWEST_ROWS_FOR_LOGARITHMS:
        return None
    ranks = (counts.sum() - 1) * np.array([0.01, 0.5, 0.99]) - 0.5
    # Groups that lie far apart, but are not skewed, get axes of their own.
    means = np.bincount(codes, counts * logs)[codes] / np.bincount(codes, counts)[codes]
    _, middle, top = values_at_ranks(*distinct(logs - means, counts), ranks)
    if top - middle < math.log(_SKEWED):
        return None
    logs, counts = distinct(logs, counts)
    low, _, high = values_at_ranks(logs, counts, ranks)
    shown = logs[(logs >= low - (high - low) / 2) & (logs <= high + (high - low))]
    margin, is_open = 0.05 * np.ptp(shown), (table.lower[kept] <= 0).any()
    ends = np.array([shown[0] - margin * (_OPEN_MARGINS if is_open else 1), shown[-1] + margin])
    first, last = np.exp(ends.clip(-math.log(LARGEST), math.log(LARGEST))).tolist()
    return (first, min(last, support.high)) if first < last else None
