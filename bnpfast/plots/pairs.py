"""A pair plot: each column's density, and contours of each pair's over the rows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.landmarks import Measurement
from bnpfast.data.sample import Sample
from bnpfast.plots.labels import as_text, band_label
from bnpfast.plots.panels import checked_axes, choose_groups, new_axes
from bnpfast.plots.style import Band, draw_band, line_style

# From two columns and a standardised grid on each, to probabilities of shape (group, y, x).
GridMasses: TypeAlias = Callable[[int, int, FloatArray, FloatArray], FloatArray]

_USUAL_COLUMNS, _MOST_COLUMNS = 5, 8
_CONTOUR_MASSES = (0.9, 0.5)
_CONTOUR_GRID, _CURVE_GRID = 70, 200
_MOST_DOTS = 3000
_MOST_BANDS = 4


@dataclass(frozen=True)
class PairsFit:
    roster: Roster
    columns: Sequence[Measurement]
    sample: Sample | None  # None if the posterior has no data
    position_of_column: Callable[[Hashable], int]
    marginal_density: Callable[[int, FloatArray], Band]  # of the column at that position
    grid_masses: Callable[[list[int]], GridMasses]  # of those groups


def plot_pairs(
    fit: PairsFit,
    groups: Labels,
    columns: Labels,
    level: float,
    ax: AxesOption,
) -> AnyArray:
    """Return a square array of axes, of which those above the diagonal are hidden."""
    chosen = choose_groups(groups, fit.roster.labels)
    shown = choose_columns(columns, len(fit.columns), fit.position_of_column)
    axes = square_of_axes(len(shown), ax)
    density = fit.grid_masses(chosen)
    for (row, col), panel in np.ndenumerate(axes):
        if row == col:
            _draw_marginal(panel, fit, chosen, shown[col])
        elif row > col:
            _draw_pair(panel, fit, density, chosen, shown[col], shown[row])
        label_panel(panel, fit.columns, shown, row, col)
    _add_legend(axes, fit, chosen, level)
    return axes


def square_of_axes(d: int, ax: AxesOption) -> AnyArray:
    side = max(5.5, 1 + 1.9 * d)
    return (new_axes(d, d, (side, side)) if ax is None else checked_axes(ax, d * d)).reshape(d, d)


def choose_columns(columns: Labels, count: int, position: Callable[[Hashable], int]) -> list[int]:
    if columns is None:
        return list(range(min(count, _USUAL_COLUMNS)))
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        raise TypeError(f"columns is {columns!r:.60}; pass a list of names or numbers")
    shown = list(dict.fromkeys(map(position, columns)))
    if not 1 <= len(shown) <= _MOST_COLUMNS:
        raise ValueError(f"columns has {len(shown)} entries; choose 1 to {_MOST_COLUMNS}")
    return shown


def _draw_marginal(ax: Axes, fit: PairsFit, groups: list[int], c: int) -> None:
    x = np.linspace(*fit.columns[c].plot_range, _CURVE_GRID)
    estimate = fit.marginal_density(c, x)
    for index, group in enumerate(groups):
        style = line_style(index)
        ax.plot(x, estimate.mean[group], linewidth=1.3, **style)
        if len(groups) <= _MOST_BANDS:
            draw_band(ax, estimate, group, style["color"])
    ax.set_ylim(bottom=0)


def _draw_pair(
    ax: Axes, fit: PairsFit, density: GridMasses, groups: list[int], i: int, j: int
) -> None:
    across, up = fit.columns[i], fit.columns[j]
    x, y = (np.linspace(*column.plot_range, _CONTOUR_GRID) for column in (across, up))
    masses = density(i, j, across.scaling.standardise(x), up.scaling.standardise(y))
    for index, group in enumerate(groups):
        style = line_style(index)
        if fit.sample is not None:
            most = _MOST_DOTS // len(groups)
            dot_x, dot_y = (fit.sample.values_of(group, column, most) for column in (i, j))
            ax.scatter(dot_x, dot_y, s=4, color=style["color"], alpha=0.35, linewidths=0)
        levels = _contour_levels(masses[index])
        ax.contour(
            x, y, masses[index], levels, colors=style["color"], linestyles=style["linestyle"],
            linewidths=0.9,
        )  # fmt: skip
    ax.set_ylim(up.plot_range)


def _contour_levels(masses: FloatArray) -> FloatArray:
    ordered = np.sort(masses, axis=None)[::-1]
    places = np.searchsorted(np.cumsum(ordered), _CONTOUR_MASSES)
    return np.unique(ordered[places.clip(max=len(ordered) - 1)])


def label_panel(
    ax: Axes, columns: Sequence[Measurement], shown: list[int], row: int, col: int
) -> None:
    if row < col:
        ax.set_axis_off()
        return
    names = [as_text(columns[c].name or f"column {c}", 22) for c in shown]
    is_lowest, is_first = row == len(shown) - 1, col == 0 and row > 0
    ax.set(xlim=columns[shown[col]].plot_range)
    ax.set(xlabel=names[col] if is_lowest else "", ylabel=names[row] if is_first else "")
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.yaxis.set_major_locator(MaxNLocator(4))
    ax.tick_params(labelbottom=is_lowest, labelleft=is_first, left=row != col, labelsize="small")


def _add_legend(axes: AnyArray, fit: PairsFit, groups: list[int], level: float) -> None:
    names, notes = ["posterior mean"], []
    if len(fit.roster) > 1:
        names = [as_text(fit.roster.labels[group], 24) for group in groups]
        notes = [as_text(fit.roster.name or "group", 24)]
    if len(axes) > 1:
        notes.insert(0, "contours hold " + " and ".join(f"{m:.0%}" for m in _CONTOUR_MASSES[::-1]))
    if len(groups) <= _MOST_BANDS:
        notes.insert(0, f"shading: {band_label(level)}")
    is_alone = len(axes) == 1  # so there is no empty corner, and the legend goes beside it
    per_column = 18 if is_alone else 9
    legend = axes[0, -1].legend(
        axes[0, 0].lines, names, title="\n".join(notes), ncols=-(-len(groups) // per_column),
        loc="upper left" if is_alone else "upper right", bbox_to_anchor=(1, 1), alignment="left",
        frameon=False, fontsize="small", title_fontsize="small",
    )  # fmt: skip
    legend.set_in_layout(is_alone)
