"""Survival bands over Kaplan-Meier steps, with the numbers at risk beneath."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.groups import Labels, Roster
from bnpfast.data.risk_sets import RiskSet
from bnpfast.plots.labels import as_text, band_label, group_title
from bnpfast.plots.panels import checked_axes, choose_groups, new_axes, new_grid
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, Band, draw_band, line_style

_MOST_OVERLAID = 4
_MOST_STEPS, _MOST_CENSORING_MARKS = 2000, 100
_LONGEST_ROW_NAME = 24
_FIRST_ROW, _ROW_HEIGHT, _MARGIN = 20, 12, 24  # in points, from the axis


@dataclass(frozen=True)
class SurvivalFit:
    roster: Roster
    time_name: str | None
    risk_sets: Sequence[RiskSet] | None  # None if the posterior has no data
    times: FloatArray  # rising
    band: Band  # of survival at those times


def plot_survival(fit: SurvivalFit, groups: Labels, ax: AxesOption) -> AnyArray:
    """Draw what `SurvivalPosterior.plot` describes, and return a flat array of the axes."""
    chosen = choose_groups(groups, fit.roster.labels)
    given = None if ax is None else checked_axes(ax, 1, len(chosen))
    if len(fit.times) < 2:
        raise ValueError("t has too few times to draw a curve; give two or more different ones")
    axes = _new_axes(len(chosen)) if given is None else given
    if len(axes) == 1:
        _draw_overlay(axes[0], fit, chosen)
        return axes
    for panel, group in zip(axes, chosen, strict=True):
        _draw_panel(panel, fit, group)
    key = {"handles": _key(fit, MEAN_COLOUR), "frameon": False}
    if given is None:
        axes[0].figure.supxlabel(_time_label(fit), fontsize="medium")
        axes[0].figure.supylabel("survival", fontsize="medium")
        axes[0].figure.legend(**key, loc="outside upper center", ncols=3)
        return axes
    axes[0].legend(**key, fontsize="small")
    for panel in axes:
        _label_axes(panel, fit, n_rows=1)
    return axes


def _new_axes(n_curves: int) -> AnyArray:
    if n_curves <= _MOST_OVERLAID:
        return new_axes(1, 1, (7, 4.4 + 0.17 * n_curves))
    axes = new_grid(n_curves)
    axes[0].figure.set_figheight(1.15 * axes[0].figure.get_figheight())
    return axes


def _time_label(fit: SurvivalFit) -> str:
    return as_text(fit.time_name or "time")


def _label_axes(ax: Axes, fit: SurvivalFit, n_rows: int) -> None:
    room_for_counts = 4 + _ROW_HEIGHT * n_rows if fit.risk_sets else 0
    ax.set_xlabel(_time_label(fit), labelpad=4 + room_for_counts)
    ax.set_ylabel("survival")


def _key(fit: SurvivalFit, colour: str) -> list[Any]:
    key = [
        Line2D([], [], color=colour, linewidth=1.8, label="posterior mean"),
        Patch(color=colour, alpha=0.22, linewidth=0, label=band_label(fit.band.level)),
    ]
    steps = Line2D([], [], color=NOTE_COLOUR, linewidth=0.8, marker="|", label="Kaplan-Meier")
    return [*key, steps] if fit.risk_sets else key


def _draw_overlay(ax: Axes, fit: SurvivalFit, groups: list[int]) -> None:
    ticks, lines = _set_limits(ax, fit.times, 6), []
    is_alone = len(fit.roster) == 1
    for row, group in enumerate(groups):
        style = {"color": MEAN_COLOUR} if is_alone else line_style(row)
        step_colour = NOTE_COLOUR if is_alone else style["color"]
        lines.append(_draw_curve(ax, fit, group, style, step_colour))
        name = "" if is_alone else f": {as_text(fit.roster.labels[group], _LONGEST_ROW_NAME)}"
        _write_at_risk(ax, fit, group, ticks, row, f"at risk{name}", style["color"])
    key = _key(fit, MEAN_COLOUR if is_alone else NOTE_COLOUR)
    names = [group_title(fit.roster.name, fit.roster.labels[group]) for group in groups]
    lines, names = ([], []) if is_alone else (lines, names)
    labels = [*names, *(handle.get_label() for handle in key)]
    ax.legend([*lines, *key], labels, frameon=False, fontsize="small")
    _label_axes(ax, fit, len(groups))


def _draw_panel(ax: Axes, fit: SurvivalFit, group: int) -> None:
    ticks = _set_limits(ax, fit.times, 4)
    ax.tick_params(labelbottom=True)
    _draw_curve(ax, fit, group, {"color": MEAN_COLOUR}, NOTE_COLOUR)
    place = ax.get_subplotspec()
    name = "at risk" if place is None or place.is_first_col() else ""
    _write_at_risk(ax, fit, group, ticks, 0, name, MEAN_COLOUR)
    title = group_title(fit.roster.name, fit.roster.labels[group])
    ax.set_title(title, loc="left", fontsize="medium")


def _set_limits(ax: Axes, times: FloatArray, most_gaps: int) -> FloatArray:
    """Return the ticks, which are fixed so that the numbers at risk stay under them."""
    locator = MaxNLocator(most_gaps, steps=[1, 2, 2.5, 5, 10])
    ticks = np.asarray(locator.tick_values(times[0], times[-1]))
    ticks = ticks[(ticks >= times[0]) & (ticks <= times[-1])]
    ax.set(xticks=ticks, xlim=(times[0], times[-1]), ylim=(0, 1.02))
    return np.asarray(ticks)


def _draw_curve(
    ax: Axes, fit: SurvivalFit, group: int, style: dict[str, Any], step_colour: str
) -> Line2D:
    draw_band(ax, fit.band, group, style["color"])
    if fit.risk_sets is not None:
        _draw_steps(ax, fit.risk_sets[group], step_colour)
    return ax.plot(fit.times, fit.band.mean[group], linewidth=1.8, **style)[0]


def _draw_steps(ax: Axes, risk_set: RiskSet, colour: str) -> None:
    event_times, estimates = risk_set.kaplan_meier()
    times = np.concatenate([[0], event_times, [risk_set.last_time]])
    heights = np.concatenate([[1], estimates])
    heights = np.append(heights, heights[-1])
    kept = np.unique(np.linspace(0, len(times) - 1, _MOST_STEPS).round().astype(np.intp))
    ax.step(times[kept], heights[kept], where="post", color=colour, linewidth=0.8)
    if len(marks := np.unique(risk_set.censorings)) <= _MOST_CENSORING_MARKS:
        levels = heights[np.searchsorted(event_times, marks, "right")]
        ax.plot(marks, levels, "|", color=colour, markersize=5, markeredgewidth=0.8)


def _write_at_risk(
    ax: Axes, fit: SurvivalFit, group: int, ticks: FloatArray, row: int, name: str, colour: str
) -> None:
    if fit.risk_sets is None:
        return
    drop = -_FIRST_ROW - _ROW_HEIGHT * row
    look: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", "color": colour}
    look |= {"va": "top", "annotation_clip": False}
    for tick, count in zip(ticks, fit.risk_sets[group].at_risk(ticks), strict=True):
        ax.annotate(
            f"{count:,}", (tick, 0), (0, drop), ax.get_xaxis_transform(), ha="center", **look
        )
    ax.annotate(name, (0, 0), (-_MARGIN, drop), "axes fraction", ha="right", **look)
