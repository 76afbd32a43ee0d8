"""The picture of a posterior predictive check."""

import numpy as np
from matplotlib.axes import Axes

from bnpfast._base.arrays import FloatArray
from bnpfast.normal.checking import PredictiveCheck
from bnpfast.plots.panels import MEAN_COLOUR, SHARED_COLOUR, given_or_new

_BINS = 50


def plot_predictive_check(check: PredictiveCheck, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of the statistic in the replicates, and a line at its observed value.

    Replicates so remote that they would squeeze the rest into one bar are left off the axis,
    and the legend counts them.
    """
    ax = given_or_new(ax, (7, 4))
    shown = _within_view(check)
    hidden = len(check.replicated) - len(shown)
    label = f"replicates ({hidden:,} off the axis)" if hidden else "replicates"
    ax.hist(shown, bins=_BINS, color=MEAN_COLOUR, alpha=0.5, label=label)
    ax.axvline(
        check.observed, color=SHARED_COLOUR, linewidth=2, label=f"observed: {check.observed:.6g}"
    )
    title = f"{check.p_lower:.1%} of replicates are as low, {check.p_upper:.1%} as high"
    ax.set(xlabel=check.name, ylabel="replicate data sets", title=title)
    ax.legend(frameon=False)
    return ax


def _within_view(check: PredictiveCheck) -> FloatArray:
    values = check.replicated
    low, high = np.quantile(values, [0.05, 0.95])
    margin = 2 * (high - low) or np.inf
    low, high = min(low, check.observed) - margin, max(high, check.observed) + margin
    return values[(values >= low) & (values <= high)]
