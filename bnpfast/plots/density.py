"""Pictures of a mixture's densities: one panel for each group, or all of them overlaid."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.data.input.groups import Roster
from bnpfast.data.landmarks import Measurement
from bnpfast.data.sample import Sample
from bnpfast.model.support import Support
from bnpfast.plots.labels import as_text, band_label, group_title, value_label
from bnpfast.plots.observations import FOOT, Bars, Rows, draw_rows, rows_by_group
from bnpfast.plots.panels import (
    MEAN_COLOUR,
    NOTE_COLOUR,
    SHARED_COLOUR,
    AxesOption,
    checked_axes,
    choose_groups,
    draw_band,
    legend_entries,
    line_style,
    new_grid,
)
from bnpfast.plots.points import just_inside, points_in_support
from bnpfast.results.estimate import Estimate

_N_POINTS = 400
_SPIKE_SHARE = 0.05  # of a group's rows
_BOUNDARY_ZONE = 0.03  # of the axis
_TALLEST_SPIKE = 2  # times the height of the rest of the picture
_COMPARABLE_HEIGHTS = 3  # panels share their y axis if their heights are within this factor


@dataclass(frozen=True)
class DensityFit:
    roster: Roster
    column: Measurement
    sample: Sample | None  # None if the posterior has no data
    density: Callable[..., Estimate]  # takes the points, and `level` or `part`


@dataclass(frozen=True)
class _Panel:
    """What is drawn of one group."""

    label: Hashable
    size: float
    rows: Rows | None  # if the posterior has its data
    limits: tuple[float, float]
    x: FloatArray
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    shared: FloatArray | None


def plot_densities(
    fit: DensityFit,
    points: ArrayLike | None,
    groups: Iterable[Hashable] | None,
    level: float,
    ax: AxesOption,
) -> NDArray[Any]:
    """Draw what `MixturePosterior.plot` describes, and return a flat array of the axes."""
    chosen = choose_groups(groups, fit.roster.labels)
    given = None if ax is None else checked_axes(ax, 1, len(chosen))
    rows = [] if fit.sample is None else rows_by_group(fit.sample, chosen)
    x = _with_spikes(points_in_support(points, fit.column, _N_POINTS), rows)
    panels = _panels(fit, x, list(zip_longest(chosen, rows)), level)
    if given is None:
        return _draw_figure(panels, fit, level)
    if len(given) < len(panels):
        _draw_overlay(given[0], panels, fit)
    else:
        _draw_panels(given, panels, fit, level)
        given[0].legend(*legend_entries(given), frameon=False, fontsize="small")
    for axes in given:
        axes.set(xlabel=value_label(fit.column.name), ylabel="density")
    return given


def _with_spikes(x: FloatArray, groups: Iterable[Rows]) -> FloatArray:
    """A heavily tied value can have a peak so narrow that it would fall between the points."""
    spikes = [
        rows.lower[rows.is_observed & (rows.counts > max(1, _SPIKE_SHARE * rows.total))]
        for rows in groups
    ]
    return np.unique(np.concatenate([x, *spikes]).clip(x[0], x[-1]))


def _panels(
    fit: DensityFit, x: FloatArray, chosen: list[tuple[int, Rows | None]], level: float
) -> list[_Panel]:
    limits, x = (float(x[0]), float(x[-1])), just_inside(x, fit.column.scaling.support)
    density = fit.density(x, level=level)
    shared = fit.density(x, part="shared").mean if len(fit.roster) > 1 else None
    return [
        _Panel(
            label=fit.roster.labels[group],
            size=fit.roster.sizes[group],
            rows=rows,
            limits=limits,
            x=x,
            mean=density.mean[group],
            lower=density.lower[group],
            upper=density.upper[group],
            shared=None if shared is None else shared[group],
        )
        for group, rows in chosen
    ]


def _draw_figure(panels: list[_Panel], fit: DensityFit, level: float) -> NDArray[Any]:
    axes = new_grid(len(panels))
    heights = _draw_panels(axes, panels, fit, level)
    if max(heights) <= _COMPARABLE_HEIGHTS * min(heights):
        _share_height(axes, panels, max(heights))
    figure = axes[0].figure
    figure.supxlabel(value_label(fit.column.name), fontsize="medium")
    figure.supylabel("density", fontsize="medium")
    figure.legend(*legend_entries(axes), loc="outside upper center", ncols=5, frameon=False)
    return axes


def _share_height(axes: NDArray[Any], panels: list[_Panel], height: float) -> None:
    for panel in axes[1:]:
        panel.sharey(axes[0])
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())
    _set_height(axes[0], panels, height)


def _set_height(ax: Axes, panels: list[_Panel], height: float) -> None:
    """Censored rows are drawn under the zero line, where there is no density to mark."""
    drawn = [panel.rows for panel in panels if panel.rows]
    if all(rows.is_observed.all() or rows.is_binned for rows in drawn):
        ax.set_ylim(0, height)
        return
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, height))
    ax.set_yticks(ticks[ticks <= height])
    ax.set_ylim(-height * FOOT / (1 - FOOT), height)


def _draw_panels(
    axes: NDArray[Any], panels: list[_Panel], fit: DensityFit, level: float
) -> list[float]:
    """Return the height of each panel."""
    support = fit.column.scaling.support
    for ax, panel in zip(axes, panels, strict=True):
        is_inner = _away_from_boundary(panel.x, panel, support)
        peak = float(panel.mean.max(where=is_inner, initial=0))
        bars = draw_rows(ax, panel.rows, panel.limits, peak) if panel.rows else None
        _draw_curves(ax, panel, level)
        ax.set_xlim(panel.limits)
        _set_height(ax, panels, 1.05 * _height(panel, bars, support) or 1)
        _write_title(ax, panel, fit)
    return [ax.get_ylim()[1] for ax in axes]


def _away_from_boundary(x: FloatArray, panel: _Panel, support: Support) -> NDArray[np.bool_]:
    zone = _BOUNDARY_ZONE * (panel.limits[1] - panel.limits[0])
    return (x > support.low + zone) & (x < support.high - zone)


def _height(panel: _Panel, bars: Bars | None, support: Support) -> float:
    """Enough for everything, but for spikes that would flatten the rest. They run off the top."""
    curve = np.minimum(panel.upper, 3 * panel.mean.max())  # a tiny group has a very tall band
    x, heights = panel.x, curve
    if bars is not None and bars.heights.any():
        x = np.concatenate([x, bars.middles])
        heights = np.concatenate(
            [curve.clip(max=_TALLEST_SPIKE * bars.heights.max()), bars.heights]
        )
    inner = heights.max(where=_away_from_boundary(x, panel, support), initial=0)
    return float(min(heights.max(), _TALLEST_SPIKE * inner))


def _write_title(ax: Axes, panel: _Panel, fit: DensityFit) -> None:
    if len(fit.roster) > 1:
        ax.set_title(group_title(fit.roster.name, panel.label), loc="left", fontsize="medium")
    size = panel.rows.describe(panel.limits) if panel.rows else f"n = {panel.size:,.0f}"
    ax.set_title(size, loc="right", fontsize="small", color=NOTE_COLOUR)


def _draw_curves(ax: Axes, panel: _Panel, level: float) -> None:
    ax.plot(panel.x, panel.mean, color=MEAN_COLOUR, linewidth=1.5, label="posterior mean")
    draw_band(ax, panel.x, panel.lower, panel.upper, label=band_label(level))
    if panel.shared is not None:
        ax.plot(panel.x, panel.shared, "--", color=SHARED_COLOUR, linewidth=1, label="shared part")


def _draw_overlay(ax: Axes, panels: list[_Panel], fit: DensityFit) -> None:
    lines = []
    for index, panel in enumerate(panels):
        style = line_style(index)
        lines += ax.plot(panel.x, panel.mean, **style)
        draw_band(ax, panel.x, panel.lower, panel.upper, style["color"])
    height = max(_height(panel, None, fit.column.scaling.support) for panel in panels)
    ax.set(xlim=panels[0].limits, ylim=(0, 1.05 * height or 1))
    names = [as_text(panel.label) for panel in panels]
    ax.legend(lines, names, title=as_text(fit.roster.name or ""), frameon=False)
