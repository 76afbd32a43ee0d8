"""Each group's centile curves against one covariate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.covariates import Covariate
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.plots.labels import as_text, band_label, group_title, value_label
from bnpfast.plots.panels import checked_axes, choose_groups, new_grid
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, Band, line_style

_MOST_DOTS = 2000  # in a panel
_OPACITY = 0.22


@dataclass(frozen=True)
class CentileFit:
    roster: Roster
    value_name: str | None
    covariate: Covariate
    points: FloatArray  # a category is at its position
    centiles: Callable[[int], Sequence[Band]]  # of a group, at each point
    rows: FloatArray  # (3, row): their groups, points and values. Each group's are shuffled.


def plot_centiles(fit: CentileFit, groups: Labels, ax: AxesOption) -> AnyArray:
    """Draw what `RegressionPosterior.plot` describes, and return a flat array of the axes."""
    chosen, levels = choose_groups(groups, fit.roster.labels), fit.covariate.levels
    axes = new_grid(len(chosen)) if ax is None else checked_axes(ax, 1, len(chosen))
    is_overlaid = len(axes) < len(chosen)
    for index, group in enumerate(chosen):
        panel, bands = axes[0 if is_overlaid else index], fit.centiles(group)
        title = group_title(fit.roster.name, fit.roster.labels[group])
        style = line_style(index) if is_overlaid else {"color": MEAN_COLOUR}
        dots = fit.rows[1:, fit.rows[0] == group][:, :_MOST_DOTS]
        panel.scatter(*dots, 6, style["color"] if is_overlaid else NOTE_COLOUR, alpha=0.35, lw=0)
        curves = np.array([(it.median[0], it.lower[0], it.upper[0]) for it in bands]).T
        for middle, *ends in curves:
            if levels is None:
                panel.fill_between(fit.points, *ends, color=style["color"], alpha=_OPACITY, lw=0)
            else:
                panel.vlines(fit.points, *ends, style["color"], alpha=_OPACITY, lw=12)
                style |= {"linestyle": "", "marker": "_", "markersize": 24}
            (line,) = panel.plot(fit.points, middle, **style)
        if levels is not None:
            panel.set_xticks(fit.points, list(map(as_text, levels)))
            panel.set_xlim(-0.5, len(levels) - 0.5)
        panel.set(xlabel=as_text(fit.covariate.name), ylabel=value_label(fit.value_name))
        if is_overlaid:
            line.set_label(f" {title}")  # a legend would leave out one that starts with "_"
            panel.legend(frameon=False)
        elif len(fit.roster) > 1:
            panel.set_title(title, loc="left", fontsize="medium")
            if ax is None and index > 0:
                panel.sharey(axes[0])
                panel.autoscale(axis="y")
    assert bands[0].points is not None
    centiles = ", ".join(f"{100 * p:g}" for p in bands[0].points)
    key = f"centiles {centiles}; {band_label(bands[0].level)}s"
    axes[0].set_title(key, loc="right", fontsize="small", color=NOTE_COLOUR)
    return axes
