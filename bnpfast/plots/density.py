"""Pictures of a mixture's densities: one panel for each group, or all of them overlaid."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, BoolArray, FloatArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.landmarks import Measurement
from bnpfast.data.sample import Sample
from bnpfast.plots import style
from bnpfast.plots.labels import as_text, band_label, group_title, height_label, value_label
from bnpfast.plots.masses import draw_masses
from bnpfast.plots.observations import (
    FOOT,
    Bars,
    Limits,
    Rows,
    draw_rows,
    has_few_values,
    rows_by_group,
)
from bnpfast.plots.panels import checked_axes, choose_groups, new_grid
from bnpfast.plots.points import axis_scale, just_inside, points_in_support
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, SHARED_COLOUR, Band, draw_band, line_style

_N_POINTS = 400
_LEGEND_COLUMNS = 4  # that fit the narrowest figure
_SPIKE_SHARE = 0.05  # of a group's rows
_BOUNDARY_ZONE = 0.03  # of the axis
_NARROWEST = 0.05  # of the common axis
_TALLEST_SPIKE = 2  # times the height of the rest of the picture
_COMPARABLE_HEIGHTS = 3  # panels share their y axis if their heights are within this factor


@dataclass(frozen=True)
class DensityFit:
    roster: Roster
    column: Measurement
    sample: Sample | None  # None if the posterior has no data
    density: Callable[..., Band]  # takes the points, and `level` or `part`
    probability: Callable[..., Band]  # takes the points and `level`
    grid: Callable[[list[int], int], FloatArray]  # for some groups, from so many even points


def plot_densities(
    fit: DensityFit,
    points: ArrayLike | None,
    groups: Labels,
    level: float,
    ax: AxesOption,
) -> AnyArray:
    """Draw what `MixturePosterior.plot` describes, and return a flat array of the axes."""
    chosen = choose_groups(groups, fit.roster.labels)
    given = None if ax is None else checked_axes(ax, 1, len(chosen))
    x = fit.grid(chosen, _N_POINTS) if points is None else points
    picture = _Picture(fit, points_in_support(x, fit.column, _N_POINTS), chosen, level)
    if given is None:
        return picture.draw_figure(may_zoom=points is None)
    if len(given) < len(chosen):
        picture.draw_overlay(given[0])
    else:
        picture.draw_panels(given)
        given[0].legend(*style.legend_entries(given), frameon=False, fontsize="small")
    for axes in given:
        axes.set(xlabel=value_label(fit.column.name), ylabel=picture.height_label)
    return given


class _Picture:
    def __init__(self, fit: DensityFit, x: FloatArray, groups: list[int], level: float) -> None:
        self._fit, self._groups, self._support = fit, groups, fit.column.scaling.support
        self._rows = {} if fit.sample is None else rows_by_group(fit.sample, groups)
        self._scale = axis_scale(x, fit.column)
        self.height_label = height_label(self._support, self._scale)
        x = _with_spikes(x, self._rows.values())
        self._limits, self._x = (float(x[0]), float(x[-1])), just_inside(x, self._support)
        self._density = fit.density(self._x, level=level)
        self._shared = fit.density(self._x, part="shared")
        if self._scale == "log":
            self._density, self._shared = _per_decade(self._density), _per_decade(self._shared)
        self._has_bars, self._masses = has_few_values(self._support, self._limits), None
        if self._support.is_discrete:
            self._limits = (x[0] - self._support.step / 2, x[-1] + self._support.step / 2)
        elif self._support.masses:
            self._masses = fit.probability([it.value for it in self._support.masses], level=level)
        self._spans = dict.fromkeys(groups, self._limits)

    def draw_figure(self, *, may_zoom: bool) -> AnyArray:
        if may_zoom and self._scale == "linear" and self._support.is_continuous:
            self._spans = {group: self._span(group) for group in self._groups}
        axes = new_grid(len(self._groups), share_x=len(set(self._spans.values())) == 1)
        self.draw_panels(axes)
        heights = [ax.get_ylim()[1] for ax in axes]
        if max(heights) <= _COMPARABLE_HEIGHTS * min(heights):
            for ax in axes[1:]:
                ax.sharey(axes[0])
                ax.tick_params(labelleft=ax.get_subplotspec().is_first_col())
            self._set_height(axes[0], max(heights))
        figure = axes[0].figure
        figure.supxlabel(value_label(self._fit.column.name), fontsize="medium")
        figure.supylabel(self.height_label, fontsize="medium")
        handles, labels = style.legend_entries(axes)
        n_columns = len(labels) if len(labels) <= _LEGEND_COLUMNS else (len(labels) + 1) // 2
        figure.legend(handles, labels, loc="outside upper center", ncols=n_columns, frameon=False)
        return axes

    def draw_panels(self, axes: AnyArray) -> None:
        roster = self._fit.roster
        for ax, group in zip(axes, self._groups, strict=True):
            rows, mean = self._rows.get(group), self._density.mean[group]
            limits = self._spans[group]
            peak = float(mean.max(where=self._away_from_boundary(self._x, group), initial=0))
            ax.set_xscale(self._scale)
            bars = draw_rows(ax, rows, limits, peak) if rows else None
            labels = "posterior mean", band_label(self._density.level)
            self._draw_group(ax, group, {"color": MEAN_COLOUR, "linewidth": 1.5}, labels)
            if len(roster) > 1:
                shared = self._shared.mean[group]
                line = "_" if self._has_bars else "--"
                ax.plot(self._x, shared, line, color=SHARED_COLOUR, lw=1, label="shared part")
                title = group_title(roster.name, roster.labels[group])
                ax.set_title(title, loc="left", fontsize="medium")
            ax.set_xlim(limits)
            self._set_height(ax, 1.05 * self._height(group, bars) or 1)
            size = rows.describe(limits) if rows else f"n = {roster.sizes[group]:,.0f}"
            ax.set_title(size, loc="right", fontsize="small", color=NOTE_COLOUR)

    def _draw_group(
        self,
        ax: Axes,
        group: int,
        look: dict[str, Any],
        labels: tuple[str, str] = ("", ""),
    ) -> list[Line2D]:
        """Its mean and band, and a stem for each point mass, whose height is on a scale to 1."""
        band, colour = self._density, look["color"]
        if self._has_bars:
            look = look | {"linestyle": "", "marker": "o", "markersize": 3}
            ax.vlines(
                self._x,
                band.lower[group],
                band.upper[group],
                colour,
                lw=4,
                alpha=0.3,
                label=labels[1],
            )
        else:
            draw_band(ax, band, group, colour, labels[1])
        if self._masses is not None:
            draw_masses(ax, self._masses, group, self._spans[group], colour, bool(labels[0]))
        return ax.plot(self._x, band.mean[group], label=labels[0], **look)

    def draw_overlay(self, ax: Axes) -> None:
        roster, lines = self._fit.roster, []
        for index, group in enumerate(self._groups):
            lines += self._draw_group(ax, group, line_style(index))
        height = max(self._height(group, None) for group in self._groups)
        ax.set(xscale=self._scale, xlim=self._limits, ylim=(0, 1.05 * height or 1))
        names = [as_text(roster.labels[group]) for group in self._groups]
        ax.legend(lines, names, title=as_text(roster.name or ""), frameon=False)

    @np.errstate(over="ignore", invalid="ignore")
    def _span(self, group: int) -> Limits:
        """The common axis, unless the group would be a mere line on it."""
        (first, last), mean = self._limits, self._density.mean[group]
        below = np.cumsum(np.append(0, np.diff(self._x) * (mean[:-1] + mean[1:]) / 2))
        low, high = np.interp([0.1, 0.9], below, self._x).tolist()
        low, high = max(first, 2 * low - high), min(last, 2 * high - low)
        return (low, high) if 0 < high - low < _NARROWEST * (last - first) else self._limits

    def _set_height(self, ax: Axes, height: float) -> None:
        """Censored rows are drawn under the zero line, where the axis gets no ticks."""
        if all(rows.is_observed.all() or rows.is_binned for rows in self._rows.values()):
            ax.set_ylim(0, height)
            return
        ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, height))
        ax.set_yticks(ticks[ticks <= height])
        ax.set_ylim(-height * FOOT / (1 - FOOT), height)

    def _away_from_boundary(self, x: FloatArray, group: int) -> BoolArray:
        if self._scale == "log" or self._support.is_discrete:
            first, last = self._fit.column.seen or (-np.inf, np.inf)
            return (x >= first) & (x <= last)
        zone = _BOUNDARY_ZONE * (self._spans[group][1] - self._spans[group][0])
        return (x > self._support.low + zone) & (x < self._support.high - zone)

    def _height(self, group: int, bars: Bars | None) -> float:
        """Enough for everything but spikes that would flatten the rest, which run off the top."""
        tallest_band = 3 * self._density.mean[group].max()  # a tiny group's would be far taller
        x, heights = self._x, np.minimum(self._density.upper[group], tallest_band)
        if bars is not None and bars.heights.any():
            x = np.append(x, bars.middles)
            heights = np.append(heights.clip(max=_TALLEST_SPIKE * bars.heights.max()), bars.heights)
        inner = heights.max(where=self._away_from_boundary(x, group), initial=0)
        return float(min(heights.max(), _TALLEST_SPIKE * inner))


def _per_decade(band: Band) -> Band:
    """On a logarithmic axis, so that areas are still probabilities."""
    assert band.points is not None
    scaled = {
        name: getattr(band, name) * band.points * np.log(10) for name in ("mean", "lower", "upper")
    }
    return SimpleNamespace(points=band.points, level=band.level, **scaled)


def _with_spikes(x: FloatArray, groups: Iterable[Rows]) -> FloatArray:
    """A heavily tied value can have a peak so narrow that it would fall between the points."""
    spikes = [
        rows.lower[rows.is_observed & (rows.counts > max(1, _SPIKE_SHARE * rows.total))]
        for rows in groups
    ]
    return np.unique(np.concatenate([x, *spikes]).clip(x[0], x[-1]))
