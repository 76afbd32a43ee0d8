"""The posterior of the number of clusters, as a stack of small bar charts."""

from collections.abc import Hashable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.groups import Labels
from bnpfast.plots.labels import group_title
from bnpfast.plots.panels import choose_groups, given_or_new
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, SHARED_COLOUR

_TAIL = 0.002  # of each law, that may be off either end of the axis
_PEAK_HEIGHT = 0.8  # of a row
_GROUP_COLOUR = "#7f9db9"


def plot_cluster_counts(
    total: FloatArray,
    shared: FloatArray,
    by_group: dict[Hashable, FloatArray],
    group_name: str | None,
    groups: Labels,
    ax: Axes | None,
) -> Axes:
    rows, labels = [("total", total, MEAN_COLOUR)], list(by_group)
    chosen = [labels[group] for group in choose_groups(groups, labels)]
    if len(labels) > 1:
        rows.append(("shared", shared, SHARED_COLOUR))
        rows += [(group_title(group_name, g, 40), by_group[g], _GROUP_COLOUR) for g in chosen]
    ax = given_or_new(ax, (7, max(2.5, 1.6 + 0.36 * len(rows))))
    names, laws, colours = zip(*rows, strict=True)
    shown = _likely_counts(np.array(laws))
    for place, (law, colour) in enumerate(zip(laws, colours, strict=True)):
        _draw_law(ax, law, shown, -place, colour)
    ax.set_yticks(_PEAK_HEIGHT / 2 - np.arange(len(rows)), names)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set(xlabel="number of clusters", xlim=(shown[0] - 0.7, shown[-1] + 0.7))
    ax.set_title("each row is scaled to its peak", loc="right", fontsize="small", color=NOTE_COLOUR)
    return ax


def _likely_counts(laws: FloatArray) -> range:
    below = laws.cumsum(axis=1)
    first, last = (below > _TAIL).argmax(axis=1).min(), (below >= 1 - _TAIL).argmax(axis=1).max()
    return range(first, last + 1)


def _draw_law(ax: Axes, law: FloatArray, shown: range, floor: float, colour: str) -> None:
    """A common scale would let one certain count flatten the other rows."""
    heights = _PEAK_HEIGHT * law[shown] / law.max()
    # One artist for all of the bars, with a gap between each and the next.
    edges = np.add.outer(shown, [-0.42, 0.42]).ravel()
    tops = floor + np.column_stack([heights, 0 * heights]).ravel()[:-1]
    ax.stairs(tops, edges, baseline=floor, fill=True, color=colour, linewidth=0)
    ax.axhline(floor, color="0.8", linewidth=0.5)
    peak = f"P({law.argmax()}) = {law.max():.2f}"
    beside, middle = ax.get_yaxis_transform(), floor + _PEAK_HEIGHT / 2
    ax.text(1.01, middle, peak, transform=beside, va="center", size="small", color=NOTE_COLOUR)
