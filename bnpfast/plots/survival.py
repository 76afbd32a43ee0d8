"""Bands of survival or incidence over classical steps, with the numbers at risk beneath."""

import math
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

MOST_OVERLAID = 4
_MOST_STEPS, _MOST_CENSORING_MARKS = 2000, 100
_LONGEST_ROW_NAME, _LONGEST_NOTE = 24, 90
_FIRST_ROW, _ROW_HEIGHT, _MARGIN = 20, 12, 24  # in points, from the axis


@dataclass(frozen=True)
class Steps:
    name: str
    first_height: float
    by_group: Sequence[tuple[FloatArray, FloatArray]]  # the event times, and the height at each


@dataclass(frozen=True)
class SurvivalFit:
    roster: Roster
    time_name: str | None
    name: str  # of the curves
    note: str
    risk_sets: Sequence[RiskSet] | None
    steps: Steps | None  # only with risk sets
    times: FloatArray  # rising
    band: Band  # at those times
    is_rising: bool


def plot_side_by_side(fits: Sequence[SurvivalFit], groups: Labels, ax: AxesOption) -> AnyArray:
    """A panel for each of several causes."""
    labels = fits[0].roster.labels
    chosen = [labels[group] for group in choose_groups(groups, labels, math.inf)]
    if len(chosen) > MOST_OVERLAID:
        raise ValueError(
            f"there are {len(chosen):,} groups to draw for each cause; name one cause, or choose "
            f"up to {MOST_OVERLAID} with groups="
        )
    if ax is None:
        n_rows = math.ceil(len(fits) / 2)
        axes = new_axes(n_rows, 2, (12, n_rows * (4.2 + 0.17 * len(chosen))))
        for unused in axes[len(fits) :]:
            unused.remove()
        ax = axes[: len(fits)]
    panels = zip(fits, checked_axes(ax, len(fits)), strict=True)
    return np.concatenate([plot_survival(fit, chosen, panel) for fit, panel in panels])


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
        _draw_panel(panel, fit, group, _top(fit, chosen))
    key = {"handles": _key(fit, MEAN_COLOUR), "frameon": False, "title": _note(fit)}
    if given is None:
        axes[0].figure.supxlabel(_time_label(fit), fontsize="medium")
        axes[0].figure.supylabel(as_text(fit.name), fontsize="medium")
        axes[0].figure.legend(**key, loc="outside upper center", ncols=3)
        return axes
    axes[0].legend(**key, fontsize="small")
    for panel in axes:
        _label_axes(panel, fit, n_rows=1)
    return axes


def _new_axes(n_curves: int) -> AnyArray:
    if n_curves <= MOST_OVERLAID:
        return new_axes(1, 1, (7, 4.4 + 0.17 * n_curves))
    axes = new_grid(n_curves)
    axes[0].figure.set_figheight(1.15 * axes[0].figure.get_figheight())
    return axes


def _time_label(fit: SurvivalFit) -> str:
    return as_text(fit.time_name or "time")


def _note(fit: SurvivalFit) -> str:
    return as_text(fit.note, _LONGEST_NOTE)


def _top(fit: SurvivalFit, groups: list[int]) -> float:
    """A rare cause would be lost on a scale up to 1."""
    if not fit.is_rising:
        return 1.02
    steps = [fit.steps.by_group[group] for group in groups] if fit.steps else []
    highest = [heights[times <= fit.times[-1]].max(initial=0) for times, heights in steps]
    return float(np.clip(1.15 * max([fit.band.upper[groups].max(), *highest]), 1e-9, 1.02))


def _label_axes(ax: Axes, fit: SurvivalFit, n_rows: int) -> None:
    room_for_counts = 4 + _ROW_HEIGHT * n_rows if fit.risk_sets else 0
    ax.set_xlabel(_time_label(fit), labelpad=4 + room_for_counts)
    ax.set_ylabel(as_text(fit.name))


def _key(fit: SurvivalFit, colour: str) -> list[Any]:
    key = [
        Line2D([], [], color=colour, linewidth=1.8, label="posterior mean"),
        Patch(color=colour, alpha=0.22, linewidth=0, label=band_label(fit.band.level)),
    ]
    look: dict[str, Any] = {"color": NOTE_COLOUR, "linewidth": 0.8, "marker": "|"}
    return [*key, Line2D([], [], label=fit.steps.name, **look)] if fit.steps else key


def _draw_overlay(ax: Axes, fit: SurvivalFit, groups: list[int]) -> None:
    ticks, lines = _set_limits(ax, fit.times, 6, _top(fit, groups)), []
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
    ax.set_title(_note(fit), loc="right", fontsize="small", color=NOTE_COLOUR)
    _label_axes(ax, fit, len(groups))


def _draw_panel(ax: Axes, fit: SurvivalFit, group: int, top: float) -> None:
    ticks = _set_limits(ax, fit.times, 4, top)
    ax.tick_params(labelbottom=True)
    _draw_curve(ax, fit, group, {"color": MEAN_COLOUR}, NOTE_COLOUR)
    place = ax.get_subplotspec()
    name = "at risk" if place is None or place.is_first_col() else ""
    _write_at_risk(ax, fit, group, ticks, 0, name, MEAN_COLOUR)
    title = group_title(fit.roster.name, fit.roster.labels[group])
    ax.set_title(title, loc="left", fontsize="medium")


def _set_limits(ax: Axes, times: FloatArray, most_gaps: int, top: float) -> FloatArray:
    """Return the ticks, which are fixed so that the numbers at risk stay under them."""
    locator = MaxNLocator(most_gaps, steps=[1, 2, 2.5, 5, 10])
    ticks = np.asarray(locator.tick_values(times[0], times[-1]))
    ticks = ticks[(ticks >= times[0]) & (ticks <= times[-1])]
    ax.set(xticks=ticks, xlim=(times[0], times[-1]), ylim=(0, top))
    return np.asarray(ticks)


def _draw_curve(
    ax: Axes, fit: SurvivalFit, group: int, style: dict[str, Any], step_colour: str
) -> Line2D:
    draw_band(ax, fit.band, group, style["color"])
    if fit.risk_sets and fit.steps:
        _draw_steps(ax, fit.steps, group, fit.risk_sets[group], step_colour)
    return ax.plot(fit.times, fit.band.mean[group], linewidth=1.8, **style)[0]


def _draw_steps(ax: Axes, steps: Steps, group: int, risk_set: RiskSet, colour: str) -> None:
    event_times, estimates = steps.by_group[group]
    times = np.concatenate([[0], event_times, [risk_set.last_time]])
    heights = np.concatenate([[steps.first_height], estimates])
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
