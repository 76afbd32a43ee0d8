"""Where populations lie: as a heatmap by column, and as coloured rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray
from bnpfast._base.frames import AxesOption
from bnpfast._base.text import MOST_LISTED
from bnpfast.data.landmarks import Measurement
from bnpfast.plots.labels import as_text
from bnpfast.plots.pairs import label_panel, square_of_axes
from bnpfast.plots.panels import given_or_new

_MOST_NAMED_COLUMNS = 60
_N_BINS = 60
_COLOURS = colormaps["tab20"](np.r_[0:20:2, 1:20:2])  # the strong ones first


def plot_locations(
    locations: FloatArray, shares: FloatArray, columns: Sequence[Measurement], ax: Axes | None
) -> Axes:
    """Each column is shaded over the range of its rows, so one that parts nothing looks even."""
    low, high = np.transpose([column.plot_range for column in columns])
    shades = (locations[:MOST_LISTED] - low) / (high - low)
    named = range(0, len(columns), -(-len(columns) // _MOST_NAMED_COLUMNS))
    ax = given_or_new(ax, (3.5 + 0.3 * max(len(named), 6), max(3, 1.5 + 0.28 * len(shades))))
    image = ax.imshow(shades, cmap="RdYlBu_r", vmin=0, vmax=1, aspect="auto")
    bar = ax.figure.colorbar(image, ax=ax, label="mean, within the column's range")
    bar.set_ticks([0, 1], labels=["low", "high"])
    names = [as_text(columns[c].name or f"column {c}", 22) for c in named]
    ax.set_xticks(named, names, rotation=60, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(shades)), [f"#{k} ({shares[k]:.2%})" for k in range(len(shades))])
    ax.set_ylabel("population")
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set_visible(False)
    return ax


def plot_rows(
    values: FloatArray,
    counts: FloatArray,
    labels: IndexArray,
    columns: Sequence[Measurement],
    shown: list[int],
    ax: AxesOption,
) -> AnyArray:
    """Return a square array of axes, as a pair plot does. The last colour is for all the rest."""
    axes, inks = square_of_axes(len(shown), ax), labels.clip(max=len(_COLOURS) - 1)
    kinds = np.unique(inks)
    for (row, col), panel in np.ndenumerate(axes):
        x, y = values[:, shown[col]], values[:, shown[row]]
        if row == col:
            bins = np.linspace(*columns[shown[col]].plot_range, _N_BINS)
            parts, weights = ([it[inks == k] for k in kinds] for it in (x, counts))
            style = {"color": _COLOURS[kinds], "histtype": "stepfilled", "stacked": True}
            panel.hist(parts, bins, weights=weights, **style)
        elif row > col:
            panel.scatter(x, y, 2, _COLOURS[inks], linewidths=0, rasterized=True)
            panel.set_ylim(columns[shown[row]].plot_range)
        label_panel(panel, columns, shown, row, col)
    names = [f"#{k} and up" if labels.max() > k == len(_COLOURS) - 1 else f"#{k}" for k in kinds]
    patches = [Patch(color=_COLOURS[k], label=name) for k, name in zip(kinds, names, strict=True)]
    style = {"ncols": -(-len(kinds) // 7), "frameon": False, "fontsize": "small"}
    legend = axes[0, -1].legend(handles=patches, title="population", loc="upper right", **style)
    legend.set_in_layout(False)
    return axes
