"""A mixture's distribution functions and their bands, over the empirical ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.landmarks import Measurement
from bnpfast.data.sample import Sample
from bnpfast.model.support import Support
from bnpfast.plots.labels import band_label, group_title, value_label
from bnpfast.plots.observations import Rows, rows_by_group
from bnpfast.plots.panels import checked_axes, choose_groups, new_axes, new_grid
from bnpfast.plots.points import axis_scale, points_in_support
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, Band, draw_band, line_style

_N_POINTS = 200
_MOST_OVERLAID = 4
_MOST_STEPS = 2000
_BEFORE_JUMP = 1e-5  # of the axis
_HEIGHT_LABEL = "cumulative probability"


@dataclass(frozen=True)
class CdfFit:
    roster: Roster
    column: Measurement
    sample: Sample | None  # None if the posterior has no data
    cdf: Callable[[FloatArray], Band]


def plot_cdfs(fit: CdfFit, points: ArrayLike | None, groups: Labels, ax: AxesOption) -> AnyArray:
    """Draw what `MixturePosterior.plot_cdf` describes, and return a flat array of the axes."""
    chosen = choose_groups(groups, fit.roster.labels)
    given = None if ax is None else checked_axes(ax, 1, len(chosen))
    x = points_in_support(points, fit.column, _N_POINTS)
    support, scale = fit.column.scaling.support, axis_scale(x, fit.column)
    x = _with_jumps(x, support)
    band, rows = fit.cdf(x), {} if fit.sample is None else rows_by_group(fit.sample, chosen)
    axes = _new_axes(len(chosen)) if given is None else given
    is_overlaid, lines = len(axes) < len(chosen), []
    titles = [group_title(fit.roster.name, fit.roster.labels[group]) for group in chosen]
    for index, group in enumerate(chosen):
        panel = axes[0 if is_overlaid else index]
        style = line_style(index) if is_overlaid else {"color": MEAN_COLOUR}
        draw_band(panel, band, group, style["color"])
        if rows:
            _draw_steps(panel, rows[group], x, style["color"] if is_overlaid else NOTE_COLOUR)
        lines += panel.plot(x, band.mean[group], linewidth=1.8, **style)
        panel.set(xscale=scale, xlim=x[[0, -1]], ylim=(-0.02, 1.02))
        if len(fit.roster) > 1 and not is_overlaid:
            panel.set_title(titles[index], loc="left", fontsize="medium")
    key = _key(band, list(rows.values()), NOTE_COLOUR if is_overlaid else MEAN_COLOUR)
    if is_overlaid:
        key = [*zip(lines, titles, strict=True), *key]
    _label(axes, key, value_label(fit.column.name), whole_figure=given is None and len(axes) > 1)
    return axes


def _with_jumps(x: FloatArray, support: Support) -> FloatArray:
    """With a point just before each jump, so that it is drawn upright."""
    jumps = np.array([mass.value for mass in support.masses])
    jumps = np.append(jumps, support.nearest_on_grid(x)) if support.is_discrete else jumps
    jumps = jumps[(jumps >= x[0]) & (jumps <= x[-1])]
    return np.unique(np.concatenate([x, jumps, jumps - _BEFORE_JUMP * (x[-1] - x[0])]))


def _new_axes(n_curves: int) -> AnyArray:
    return new_axes(1, 1, (7, 4.4)) if n_curves <= _MOST_OVERLAID else new_grid(n_curves)


def _draw_steps(ax: Axes, rows: Rows, x: FloatArray, colour: str) -> None:
    """Rows that are intervals only bound the empirical CDF, so they give two lines."""
    for ends in (rows.upper,) if rows.is_observed.all() else (rows.upper, rows.lower):
        order = np.argsort(ends)
        ordered, below = ends[order], np.append(0, rows.counts[order].cumsum()) / rows.total
        steps = np.unique(ordered.clip(x[0], x[-1]))
        if len(steps) > _MOST_STEPS:
            steps = steps[:: 1 + len(steps) // _MOST_STEPS]
        steps = np.union1d(steps, x[[0, -1]])
        heights = below[ordered.searchsorted(steps, "right")]
        ax.step(steps, heights, where="post", color=colour, linewidth=0.8)


def _key(band: Band, rows: list[Rows], colour: str) -> list[tuple[Any, str]]:
    shading = band_label(band.level) + (" (simultaneous)" if band.simultaneous else "")
    key: list[tuple[Any, str]] = [
        (Line2D([], [], color=colour, linewidth=1.8), "posterior mean"),
        (Patch(color=colour, alpha=0.22, linewidth=0), shading),
    ]
    is_exact = all(each.is_observed.all() for each in rows)
    steps = "empirical CDF" if is_exact else "bounds of the empirical CDF"
    return [*key, (Line2D([], [], color=NOTE_COLOUR, linewidth=0.8), steps)] if rows else key


def _label(axes: AnyArray, key: list[tuple[Any, str]], across: str, *, whole_figure: bool) -> None:
    handles, labels = zip(*key, strict=True)
    if whole_figure:
        figure = axes[0].figure
        figure.supxlabel(across, fontsize="medium")
        figure.supylabel(_HEIGHT_LABEL, fontsize="medium")
        figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)
        return
    axes[0].legend(handles, labels, frameon=False, fontsize="small")
    for panel in axes:
        panel.set(xlabel=across, ylabel=_HEIGHT_LABEL)
