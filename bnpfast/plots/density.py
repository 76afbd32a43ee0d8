"""Pictures of a mixture's densities: one panel for each group, or all of them overlaid."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import FloatArray, finite_array
from bnpfast.data.sample import Sample
from bnpfast.data.support import Support
from bnpfast.plots.observations import FOOT, Bars, Rows, draw_rows, rows_by_group

if TYPE_CHECKING:
    from bnpfast.mixture.posterior import MixturePosterior

AxesOption: TypeAlias = Axes | Sequence[Axes] | NDArray[Any] | None

_MOST_GROUPS = 36
_SPIKE_SHARE = 0.05  # of a group's rows
_BOUNDARY_ZONE = 0.03  # of the axis
_TALLEST_SPIKE = 2  # times the height of the rest of the picture
_COMPARABLE_HEIGHTS = 3  # panels share their y axis if their heights are within this factor
_MEAN_COLOUR, _SHARED_COLOUR = "#0b5394", "#d55e00"
_LINE_STYLES = ("-", "--", ":", "-.")
_N_COLOURS = 10


@dataclass(frozen=True)
class _Panel:
    """What is drawn of one group."""

    name: str
    rows: Rows
    limits: tuple[float, float]
    x: FloatArray
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    shared: FloatArray | None


def plot_densities(
    posterior: "MixturePosterior",
    sample: Sample,
    points: ArrayLike,
    groups: Iterable[Hashable] | None,
    level: float,
    ax: AxesOption,
) -> NDArray[Any]:
    """Draw what `MixturePosterior.plot` describes, and return a flat array of the axes."""
    chosen = _choose_groups(groups, sample.labels)
    given = None if ax is None else _checked_axes(ax, len(chosen))
    rows = rows_by_group(sample, chosen)
    x = _with_spikes(_checked_points(points, sample.scaling.support), rows)
    panels = _panels(posterior, sample, x, list(zip(chosen, rows, strict=True)), level)
    if given is None:
        return _draw_figure(panels, sample, level)
    if len(given) < len(panels):
        _draw_overlay(given[0], panels, sample)
    else:
        _draw_panels(given, panels, sample, level)
        given[0].legend(*_legend_entries(given), frameon=False, fontsize="small")
    for axes in given:
        axes.set(xlabel=_value_label(sample), ylabel="density")
    return given


def _choose_groups(groups: Iterable[Hashable] | None, labels: Sequence[Hashable]) -> list[int]:
    if isinstance(groups, str | bytes) or not isinstance(groups, Iterable | None):
        raise TypeError(f"groups is {groups!r:.60}; pass a list of labels")
    positions = {label: position for position, label in enumerate(labels)}
    wanted = list(labels if groups is None else groups)
    for row, label in enumerate(wanted):
        if not isinstance(label, Hashable) or label not in positions:
            raise ValueError(f"groups[{row}] is {label!r:.60}; choose from the posterior's .groups")
    if not 1 <= len(wanted) <= _MOST_GROUPS:
        raise ValueError(
            f"there are {len(wanted):,} groups to draw; choose 1 to {_MOST_GROUPS} with groups="
        )
    return [positions[label] for label in wanted]


def _checked_axes(ax: AxesOption, n_groups: int) -> NDArray[Any]:
    axes = np.asarray(ax, dtype=object).reshape(-1)
    if not all(isinstance(item, Axes) for item in axes):
        raise TypeError(f"ax is {ax!r:.60}; give matplotlib Axes")
    if len(axes) not in (1, n_groups):
        raise ValueError(f"ax has {len(axes)} Axes; give one, or one for each of {n_groups} groups")
    return axes


def _checked_points(points: ArrayLike, support: Support) -> FloatArray:
    x = np.unique(finite_array(points, "x", "give finite points").clip(support.low, support.high))
    if len(x) < 2:
        raise ValueError(
            "x has too few points to draw a curve; give two or more different ones in the support"
        )
    return x


def _with_spikes(x: FloatArray, groups: Iterable[Rows]) -> FloatArray:
    """A heavily tied value can have a peak so narrow that it would fall between the points."""
    spikes = [
        rows.lower[rows.is_observed & (rows.counts > max(1, _SPIKE_SHARE * rows.total))]
        for rows in groups
    ]
    return np.union1d(x, np.concatenate(spikes).clip(x[0], x[-1]))


def _just_inside(x: FloatArray, support: Support) -> FloatArray:
    """The density is 0 on the boundary itself, and a curve should not plunge to meet that."""
    inside = x.copy()
    for end, neighbour in ((0, 1), (-1, -2)):
        if x[end] in (support.low, support.high):
            inside[end] += (x[neighbour] - x[end]) / 4
    return inside


def _panels(
    posterior: "MixturePosterior",
    sample: Sample,
    x: FloatArray,
    chosen: list[tuple[int, Rows]],
    level: float,
) -> list[_Panel]:
    limits, x = (float(x[0]), float(x[-1])), _just_inside(x, sample.scaling.support)
    density = posterior.density(x, level=level)
    shared = posterior.density(x, part="shared").mean if len(sample.labels) > 1 else None
    return [
        _Panel(
            name=_as_text(sample.labels[group]),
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


def _as_text(label: object) -> str:
    """Matplotlib would read dollar signs as mathematics, and has no glyphs for control codes."""
    if isinstance(label, np.datetime64):
        label = np.datetime_as_string(label, unit="auto")  # without a trail of zeros
    text = str(label)
    return (text if text.isprintable() else repr(text)).replace("$", r"\$")


def _value_label(sample: Sample) -> str:
    return _as_text(sample.value_name or "value")


def _draw_figure(panels: list[_Panel], sample: Sample, level: float) -> NDArray[Any]:
    axes = _new_grid(len(panels))
    heights = _draw_panels(axes, panels, sample, level)
    if max(heights) <= _COMPARABLE_HEIGHTS * min(heights):
        _share_height(axes, panels, max(heights))
    figure = axes[0].figure
    figure.supxlabel(_value_label(sample), fontsize="medium")
    figure.supylabel("density", fontsize="medium")
    figure.legend(*_legend_entries(axes), loc="outside upper center", ncols=5, frameon=False)
    return axes


def _new_grid(n_panels: int) -> NDArray[Any]:
    n_columns = math.isqrt(n_panels)
    n_rows = math.ceil(n_panels / n_columns)
    size = (max(7, 3.2 * n_columns), max(4, 1 + 1.8 * n_rows))
    figure = plt.figure(figsize=size, layout="constrained")
    axes = figure.subplots(n_rows, n_columns, sharex=True, squeeze=False).reshape(-1)
    for unused in axes[n_panels:]:
        unused.remove()
    for lowest in axes[n_panels - n_columns : n_panels]:
        lowest.tick_params(labelbottom=True)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return axes[:n_panels]


def _share_height(axes: NDArray[Any], panels: list[_Panel], height: float) -> None:
    for panel in axes[1:]:
        panel.sharey(axes[0])
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())
    _set_height(axes[0], panels, height)


def _set_height(ax: Axes, panels: list[_Panel], height: float) -> None:
    """Censored rows are drawn under the zero line, where there is no density to mark."""
    if all(panel.rows.is_observed.all() or panel.rows.is_binned for panel in panels):
        ax.set_ylim(0, height)
        return
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, height))
    ax.set_yticks(ticks[ticks <= height])
    ax.set_ylim(-height * FOOT / (1 - FOOT), height)


def _legend_entries(axes: NDArray[Any]) -> tuple[list[Any], list[str]]:
    """One entry for each label, though a rug or a histogram may be in only some panels."""
    entries: dict[str, Any] = {}
    for panel in axes:
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    return list(entries.values()), list(entries)


def _draw_panels(
    axes: NDArray[Any], panels: list[_Panel], sample: Sample, level: float
) -> list[float]:
    """Return the height of each panel."""
    support = sample.scaling.support
    for ax, panel in zip(axes, panels, strict=True):
        is_inner = _away_from_boundary(panel.x, panel, support)
        peak = float(panel.mean.max(where=is_inner, initial=0))
        bars = draw_rows(ax, panel.rows, panel.limits, peak)
        _draw_curves(ax, panel, level)
        ax.set_xlim(panel.limits)
        _set_height(ax, panels, 1.05 * _height(panel, bars, support) or 1)
        _write_title(ax, panel, sample)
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


def _write_title(ax: Axes, panel: _Panel, sample: Sample) -> None:
    if len(sample.labels) > 1:
        prefix = f"{_as_text(sample.group_name)} " if sample.group_name else ""
        ax.set_title(prefix + panel.name, loc="left", fontsize="medium")
    size = panel.rows.describe(panel.limits)
    ax.set_title(size, loc="right", fontsize="small", color="0.35")


def _draw_curves(ax: Axes, panel: _Panel, level: float) -> None:
    ax.plot(panel.x, panel.mean, color=_MEAN_COLOUR, linewidth=1.5, label="posterior mean")
    _draw_band(ax, panel, _MEAN_COLOUR, f"{100 * level:g}% band")
    if panel.shared is not None:
        ax.plot(panel.x, panel.shared, "--", color=_SHARED_COLOUR, linewidth=1, label="shared part")


def _draw_band(ax: Axes, panel: _Panel, colour: str, label: str | None = None) -> None:
    ax.fill_between(
        panel.x, panel.lower, panel.upper, color=colour, alpha=0.22, linewidth=0, label=label
    )


def _draw_overlay(ax: Axes, panels: list[_Panel], sample: Sample) -> None:
    lines = []
    for index, panel in enumerate(panels):
        cycle, colour = divmod(index, _N_COLOURS)
        lines += ax.plot(panel.x, panel.mean, _LINE_STYLES[cycle], color=f"C{colour}")
        _draw_band(ax, panel, f"C{colour}")
    height = max(_height(panel, None, sample.scaling.support) for panel in panels)
    ax.set(xlim=panels[0].limits, ylim=(0, 1.05 * height or 1))
    names = [panel.name for panel in panels]
    ax.legend(lines, names, title=_as_text(sample.group_name or ""), frameon=False)
