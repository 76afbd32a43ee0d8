"""One estimate across groups: a row for each, with its median and interval."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray
from bnpfast._base.frames import AxesOption
from bnpfast._base.text import interval_heading
from bnpfast.data.input.groups import Labels
from bnpfast.plots.labels import as_text
from bnpfast.plots.panels import checked_axes, choose_groups, new_axes
from bnpfast.plots.style import MEAN_COLOUR, NOTE_COLOUR, Band

_MOST_POINTS = 6
_LONGEST_LABEL = 30
_ROOMY_ROW, _TIGHT_ROW = 22, 9  # in points
_USUAL_HEIGHT, _GREATEST_HEIGHT, _MARGINS = 500, 1800, 80
_LABEL_SIZES = (6.5, 10)
_LINE_SPACING = 1.25
_MARGIN = 0.06  # of the range
_LARGEST_RATIO = 1e6
_MANY_ROWS = 40  # get a grid, and the scale at the top too


def plot_forest(
    estimate: Band,
    names: tuple[str, str | None, str],
    groups: Labels,
    sort: bool,
    ax: AxesOption,
    is_ratio: bool,
) -> AnyArray:
    """Draw what `Estimate.plot_forest` describes. `names` are its own, its groups' and points'."""
    name, group_name, point_name = names
    if estimate.groups is None:
        raise ValueError("a comparison has no groups to draw; plot an estimate of the posterior")
    titles = _titles(estimate.points, point_name)
    rows = np.array(choose_groups(groups, estimate.groups, math.inf))
    given = None if ax is None else checked_axes(ax, len(titles))
    figures = np.reshape([estimate.lower, estimate.median, estimate.upper], (3, -1, len(titles)))
    rows = rows[np.argsort(-figures[1, rows, 0], kind="stable")] if sort else rows
    axes = _new_axes(len(rows), len(titles)) if given is None else given
    for point, (panel, title) in enumerate(zip(axes, titles, strict=True)):
        (_set_ratio_scale if is_ratio else _set_scale)(panel, figures[:, rows, point])
        _draw_intervals(panel, figures[:, rows, point])
        panel.set_title(title, loc="left", fontsize="medium")
        panel.set_xlabel(as_text(name))
    for panel in axes[:1] if given is None else axes:
        room = _height(len(rows)) if given is None else panel.bbox.height * 72 / panel.figure.dpi
        _label_rows(panel, estimate.groups, rows, room)
        panel.set_ylabel(as_text(group_name or ""))
    for panel in axes[1:] if given is None else ():
        panel.tick_params(left=False)
    note = f"median, {interval_heading(estimate.level)}"
    axes[-1].set_title(note, loc="right", fontsize="small", color=NOTE_COLOUR)
    return axes


def _titles(points: FloatArray | None, name: str) -> list[str]:
    if points is None:
        return [""]
    if not 1 <= len(points) <= _MOST_POINTS:
        raise ValueError(f"the estimate has {len(points):,} points; ask for 1 to {_MOST_POINTS}")
    places = (", ".join(f"{x:g}" for x in np.ravel(point)) for point in points)
    return [as_text(f"{name} = {place}", _LONGEST_LABEL) for place in places]


def _height(n_rows: int) -> float:
    """Rows close up as they multiply, and then the figure grows to keep their labels."""
    return min(max(_USUAL_HEIGHT, _TIGHT_ROW * n_rows), _ROOMY_ROW * n_rows, _GREATEST_HEIGHT)


def _new_axes(n_rows: int, n_panels: int) -> AnyArray:
    size = (3.5 + 3 * n_panels, (_height(n_rows) + _MARGINS) / 72)
    return new_axes(1, n_panels, size, sharey=True)


def _set_scale(ax: Axes, figures: FloatArray) -> None:
    finite = figures[np.isfinite(figures)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    margin = _MARGIN * ((high - low) or abs(high) or 1)
    ax.set_xlim(low - margin, high + margin)
    ax.locator_params(axis="x", nbins=5)


def _set_ratio_scale(ax: Axes, figures: FloatArray) -> None:
    """Logarithmic, with a line at 1."""
    shown = np.append(figures, 1).clip(1 / _LARGEST_RATIO, _LARGEST_RATIO)
    spread = max(shown.max() / shown.min(), 1 + 1e-9)
    ax.set(xscale="log", xlim=(shown.min() / spread**_MARGIN, shown.max() * spread**_MARGIN))
    steps = (1, 2, 5) if spread < 1000 else (1,)
    even = MaxNLocator(6, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_locator(even if spread < 6 else LogLocator(subs=steps))
    ax.xaxis.set_major_formatter("{x:.10g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.axvline(1, color=NOTE_COLOUR, linewidth=0.8)


def _draw_intervals(ax: Axes, figures: FloatArray) -> None:
    """An infinite end runs to the edge, where it has an arrow."""
    places = np.arange(figures.shape[1])
    ax.set_ylim(len(places) - 0.4, -0.6)
    lower, _, upper = figures.clip(*ax.get_xlim())
    is_crowded = len(places) > _MANY_ROWS
    size = 3 if is_crowded else 5
    ax.hlines(places, lower, upper, color=MEAN_COLOUR, linewidth=1 if is_crowded else 1.5)
    ax.plot(figures[1], places, "o", color=MEAN_COLOUR, markersize=size)
    if (is_open := np.isinf(figures[2])).any():
        ax.plot(
            upper[is_open], places[is_open], ">", color=MEAN_COLOUR, markersize=size, clip_on=False
        )
    ax.grid(axis="both" if is_crowded else "x", color="0.92", linewidth=0.6)
    ax.tick_params(labeltop=is_crowded)
    ax.set_axisbelow(True)


def _label_rows(ax: Axes, labels: Sequence[Hashable], rows: IndexArray, height: float) -> None:
    """As many as have room."""
    size = height / len(rows) / _LINE_SPACING
    places = range(0, len(rows), math.ceil(_LABEL_SIZES[0] / size))
    texts = [as_text(labels[rows[place]], _LONGEST_LABEL) for place in places]
    ax.set_yticks(places, texts, fontsize=np.clip(size, *_LABEL_SIZES))
