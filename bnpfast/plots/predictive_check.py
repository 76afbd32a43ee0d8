"""The picture of a posterior predictive check."""

import numpy as np
from matplotlib.axes import Axes

from bnpfast._base.arrays import FloatArray
from bnpfast.plots.panels import given_or_new
from bnpfast.plots.style import MEAN_COLOUR, SHARED_COLOUR

_BINS = 50


def plot_predictive_check(
    name: str, observed: float, replicated: FloatArray, title: str, ax: Axes | None
) -> Axes:
    """Draw a histogram of the statistic in the replicates, and a line at its observed value.

    Replicates so remote that they would squeeze the rest into one bar are left off the axis,
    and the legend counts them.
    """
    ax = given_or_new(ax, (7, 4))
    shown = _within_view(replicated, observed)
    hidden = len(replicated) - len(shown)
    label = f"replicates ({hidden:,} off the axis)" if hidden else "replicates"
    ax.hist(shown, bins=_BINS, color=MEAN_COLOUR, alpha=0.5, label=label)
    ax.axvline(observed, color=SHARED_COLOUR, linewidth=2, label=f"observed: {observed:.6g}")
    ax.set(xlabel=name, ylabel="replicate data sets", title=title)
    ax.legend(frameon=False)
    return ax


def _within_view(values: FloatArray, observed: float) -> FloatArray:
    low, high = np.quantile(values, [0.05, 0.95])
    margin = 2 * (high - low) or np.inf
    low, high = min(low, observed) - margin, max(high, observed) + margin
    return values[(values >= low) & (values <= high)]
