"""Draws a group's rows beneath its density: as a histogram, a rug or a stack of ranges."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray
from bnpfast.data.cells.placing import between_cells
from bnpfast.data.input.table import values_at_ranks
from bnpfast.data.recording.rounding import widen
from bnpfast.data.sample import Sample
from bnpfast.model.support import Support

Limits: TypeAlias = tuple[float, float]

FOOT = 0.28  # the share of a panel's height that a stack of ranges takes
_MOST_RANGES = 36
_MOST_CENSORED_SHARE = 0.02  # with more, the observed rows alone would give a false shape
_FEWEST_HISTOGRAM_ROWS = 15  # a smaller group gets a rug, as does a constant one
_BIN_COUNTS = (12, 120)  # the fewest and the most across the axis
_BINS_PER_PEAK = 1.5
_BAR_COLOUR, _RANGE_COLOUR, _MARK_COLOUR = "#d4d4d4", "0.55", "0.25"


@dataclass(frozen=True, eq=False)
class Rows:
    """One group's entries in order, as recorded and as the intervals that rounding leaves."""

    lower: FloatArray
    upper: FloatArray
    interval_lower: FloatArray
    interval_upper: FloatArray
    counts: FloatArray
    step: float | None  # of the rounding, if it is even
    support: Support

    @property
    def total(self) -> float:
        return float(self.counts.sum())

    @property
    def is_observed(self) -> BoolArray:
        return np.equal(self.lower, self.upper)

    @property
    def is_binned(self) -> bool:
        """Whether the rows are a frequency table, which is a histogram already."""
        is_bin = np.isfinite(self.upper - self.lower) & ~self.is_observed
        return bool(is_bin.all() and (self.lower[1:] >= self.upper[:-1]).all())

    def describe(self, limits: Limits) -> str:
        """The number of rows, and of those that the picture cannot show as they are."""
        support, is_off = self.support, (self.upper < limits[0]) | (self.lower > limits[1])
        masses = (
            []
            if support.is_discrete
            else sorted({support.low, support.high, *(it.value for it in support.masses)})
        )
        kinds = {
            "censored": ~self.is_observed & (not self.is_binned),
            **{f"at {it:g}": self.is_observed & (self.lower == it) for it in masses},
            "off the axis": is_off & ~(self.is_observed & np.isin(self.lower, masses)),
        }
        notes = [f"{self.counts[of].sum():,.0f} {kind}" for kind, of in kinds.items() if of.any()]
        return f"n = {self.total:,.0f}" + (f" ({', '.join(notes)})" if notes else "")


@dataclass(frozen=True, eq=False)
class Bars:
    edges: FloatArray
    heights: FloatArray

    @property
    def middles(self) -> FloatArray:
        return self.edges[:-1] / 2 + self.edges[1:] / 2


def rows_by_group(sample: Sample, groups: Iterable[int]) -> dict[int, Rows]:
    """Bars must respect the recording grid even if the fit was told to take values as exact."""
    table, support, step = sample.recorded, sample.scalings[0].support, sample.step_of(0, 0)
    assert table is not None
    widened = widen(table, step if step and (sample.steps == step).all() else None)
    intervals, bounds = widened.intervals, np.append(0, np.cumsum(table.group_sizes, dtype=np.intp))

    def rows_of(group: int) -> Rows:
        own = slice(bounds[group], bounds[group + 1])
        return Rows(
            lower=table.lower[own],
            upper=table.upper[own],
            interval_lower=intervals.lower[own].clip(min=support.low),
            interval_upper=intervals.upper[own].clip(max=support.high),
            counts=table.counts[own],
            step=widened.roundings[group].resolution,
            support=support,
        )

    return {group: rows_of(group) for group in groups}


def draw_rows(ax: Axes, rows: Rows, limits: Limits, peak: float) -> Bars | None:
    """Return the histogram, if there is one. `peak` is the height of the fitted density."""
    if rows.is_binned:
        edges = np.union1d(rows.lower, rows.upper)
        return _draw_bars(ax, _bars(ax, rows, edges, rows.lower / 2 + rows.upper / 2, rows.counts))
    censored, is_log = rows.counts[~rows.is_observed].sum(), ax.get_xscale() == "log"
    if censored > _MOST_CENSORED_SHARE * rows.total:
        _draw_ranges(ax, rows, np.arange(len(rows.counts)), limits)
        return None
    if censored > 0:
        _draw_ranges(ax, rows, np.flatnonzero(~rows.is_observed), limits)
    in_bars = rows.is_observed & (rows.support.is_discrete | ~rows.support.is_mass(rows.lower))
    values, counts = rows.lower[in_bars], rows.counts[in_bars]
    if rows.total < _FEWEST_HISTOGRAM_ROWS or (len(values) <= 1 and not rows.support.is_discrete):
        foot = ax.get_xaxis_transform()
        ax.vlines(values, 0, 0.08, transform=foot, color=_MARK_COLOUR, linewidth=0.8, zorder=3)
        return None
    edges = (_log_bin_edges if is_log else _bin_edges)(rows, limits, peak)
    return _draw_bars(ax, _bars(ax, rows, edges, values, counts))


def _bars(ax: Axes, rows: Rows, edges: FloatArray, values: FloatArray, counts: FloatArray) -> Bars:
    """Dividing by the whole group's size keeps the bars on the scale of the curve."""
    totals = np.histogram(values, edges, weights=counts)[0]
    widths = np.diff(ax.xaxis.get_transform().transform(edges))
    return Bars(edges, totals / (rows.total * widths))


def _draw_bars(ax: Axes, bars: Bars) -> Bars:
    ax.stairs(bars.heights, bars.edges, fill=True, color=_BAR_COLOUR, linewidth=0, label="data")
    return bars


def _bin_edges(rows: Rows, limits: Limits, peak: float) -> FloatArray:
    """Edges between the values that rounding allows, so that no bar gets more than its share."""
    low, high = limits
    lower, upper = rows.interval_lower[rows.is_observed], rows.interval_upper[rows.is_observed]
    width = _bin_width(high - low, peak, rows.total)
    if not rows.step:
        edges = np.linspace(low, high, round((high - low) / width) + 1)
        return np.unique(between_cells(edges, lower, upper))
    width = rows.step * (
        1 if has_few_values(rows.support, limits) else max(1, round(width / rows.step))
    )
    origin = (
        rows.support.origin - rows.step / 2
        if rows.support.is_discrete
        else upper[(len(upper) - 1) // 2]
    )
    first, last = math.floor((low - origin) / width), math.ceil((high - origin) / width)
    edges = origin + width * np.arange(first, last + 1)
    return (
        edges
        if rows.support.is_discrete
        else np.unique(edges.clip(rows.support.low, rows.support.high))
    )


def has_few_values(support: Support, limits: Limits) -> bool:
    """Whether each value on the axis can have a bar of its own."""
    return support.is_discrete and limits[1] - limits[0] <= _BIN_COUNTS[1] * support.step


def _log_bin_edges(rows: Rows, limits: Limits, peak: float) -> FloatArray:
    span = math.log10(limits[1]) - math.log10(limits[0])
    edges = np.geomspace(*limits, round(span / _bin_width(span, peak, rows.total)) + 1)
    ends = rows.interval_lower[rows.is_observed], rows.interval_upper[rows.is_observed]
    edges = np.unique(between_cells(edges, *ends))
    return edges[edges > 0]


def _bin_width(span: float, peak: float, n_rows: float) -> float:
    """Freedman and Diaconis's rule, with the spread read from the fitted peak.

    Quartiles would span separate modes, and give bars too wide to show any of them.
    """
    return span / float(np.clip(_BINS_PER_PEAK * span * peak * n_rows ** (1 / 3), *_BIN_COUNTS))


def _draw_ranges(ax: Axes, rows: Rows, entries: IndexArray, limits: Limits) -> None:
    """Stack the rows under the zero line. Evenly spaced ones stand for a large number."""
    counts = rows.counts[entries]
    n_shown = int(min(counts.sum(), _MOST_RANGES))
    places = (np.arange(n_shown) + 0.5) / n_shown
    lower, upper = (
        values_at_ranks(ends[entries], counts, places * counts.sum())
        for ends in (rows.lower, rows.upper)
    )
    levels, foot = FOOT * (0.93 - 0.9 * places), ax.get_xaxis_transform()
    seen = lower == upper
    starts, ends = lower[~seen].clip(*limits), upper[~seen].clip(*limits)
    ax.axhline(0, color="0.25", linewidth=0.5)
    label = "censored rows" + (" (a sample)" if n_shown < counts.sum() else "")
    ax.hlines(levels[~seen], starts, ends, _RANGE_COLOUR, transform=foot, lw=0.7, label=label)
    if seen.any():
        ax.scatter(lower[seen], levels[seen], 4, _MARK_COLOUR, transform=foot, label="observed")
