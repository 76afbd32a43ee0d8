"""Pictures of a mixture's densities: one panel for each group, or all of them overlaid."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import FloatArray, finite_array
from bnpfast.data.sample import Sample

if TYPE_CHECKING:
    from bnpfast.mixture.posterior import MixturePosterior

AxesOption: TypeAlias = Axes | Sequence[Axes] | NDArray[Any] | None

_MOST_GROUPS = 36
_SPIKE_SHARE = 0.05  # of a group's rows
_FEWEST_HISTOGRAM_ROWS = 15  # a smaller group gets a rug, as does a constant one
_BIN_COUNTS = (12, 120)  # the fewest and the most across the axis
_BINS_PER_PEAK = 1.5
_COMPARABLE_HEIGHTS = 3  # panels share their y axis if their heights are within this factor
_DATA_COLOUR, _MEAN_COLOUR, _SHARED_COLOUR = "#d4d4d4", "#0b5394", "#d55e00"
_LINE_STYLES = ("-", "--", ":", "-.")
_N_COLOURS = 10


@dataclass(frozen=True)
class _Panel:
    """What is drawn of one group."""

    name: str
    values: FloatArray
    x: FloatArray
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    shared: FloatArray | None

    @property
    def visible_values(self) -> FloatArray:
        return self.values.compress((self.values >= self.x[0]) & (self.values <= self.x[-1]))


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
    x = _with_spikes(_checked_points(points), sample, chosen)
    panels = _panels(posterior, sample, x, chosen, level)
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


def _checked_points(points: ArrayLike) -> FloatArray:
    x = np.unique(finite_array(points, "x", "give finite points"))
    if len(x) < 2:
        raise ValueError("x has too few points to draw a curve; give at least two different ones")
    return x


def _with_spikes(x: FloatArray, sample: Sample, chosen: list[int]) -> FloatArray:
    """A heavily tied value can have a peak so narrow that it would fall between the points."""
    values, spikes = sample.by_group(), []
    for group in chosen:
        distinct, counts = np.unique(values[group], return_counts=True)
        spikes += distinct[counts > max(1, _SPIKE_SHARE * counts.sum())].tolist()
    return np.union1d(x, np.clip(spikes, x[0], x[-1]))


def _panels(
    posterior: "MixturePosterior", sample: Sample, x: FloatArray, chosen: list[int], level: float
) -> list[_Panel]:
    density, values = posterior.density(x, level=level), sample.by_group()
    shared = posterior.density(x, part="shared").mean if len(sample.labels) > 1 else None
    return [
        _Panel(
            name=_as_text(sample.labels[group]),
            values=values[group],
            x=x,
            mean=density.mean[group],
            lower=density.lower[group],
            upper=density.upper[group],
            shared=None if shared is None else shared[group],
        )
        for group in chosen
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
        _share_height(axes, max(heights))
    figure = axes[0].figure
    figure.supxlabel(_value_label(sample), fontsize="medium")
    figure.supylabel("density", fontsize="medium")
    figure.legend(*_legend_entries(axes), loc="outside upper center", ncols=4, frameon=False)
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


def _share_height(axes: NDArray[Any], height: float) -> None:
    for panel in axes[1:]:
        panel.sharey(axes[0])
        panel.tick_params(labelleft=panel.get_subplotspec().is_first_col())
    axes[0].set_ylim(0, height)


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
    distinct = np.unique(sample.values)
    for ax, panel in zip(axes, panels, strict=True):
        tallest_bar = _draw_data(ax, panel, sample, distinct)
        _draw_curves(ax, panel, level)
        # The band of a tiny group can be so tall that it would flatten everything else.
        tallest_curve = min(panel.upper.max(), 3 * panel.mean.max())
        ax.set_xlim(panel.x[0], panel.x[-1])
        ax.set_ylim(0, 1.05 * max(tallest_bar, tallest_curve) or 1)
        _write_title(ax, panel, sample)
    return [ax.get_ylim()[1] for ax in axes]


def _write_title(ax: Axes, panel: _Panel, sample: Sample) -> None:
    if len(sample.labels) > 1:
        prefix = f"{_as_text(sample.group_name)} " if sample.group_name else ""
        ax.set_title(prefix + panel.name, loc="left", fontsize="medium")
    hidden = len(panel.values) - len(panel.visible_values)
    size = f"n = {len(panel.values):,}" + (f" ({hidden:,} off the axis)" if hidden else "")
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
    ax.set(xlim=panels[0].x[[0, -1]], ylim=(0, None))
    names = [panel.name for panel in panels]
    ax.legend(lines, names, title=_as_text(sample.group_name or ""), frameon=False)


def _draw_data(ax: Axes, panel: _Panel, sample: Sample, distinct: FloatArray) -> float:
    """Draw a histogram or a rug, and return the height that it needs."""
    if len(panel.values) < _FEWEST_HISTOGRAM_ROWS or np.ptp(panel.values) == 0:
        marks, foot = np.unique(panel.visible_values), ax.get_xaxis_transform()
        ax.vlines(marks, 0, 0.08, transform=foot, color="0.25", linewidth=0.8, zorder=3)
        return 0.0
    edges = _bin_edges(panel, sample, distinct)
    # Dividing by the whole group's size keeps the bars on the scale of the curve.
    heights = np.histogram(panel.values, edges)[0] / (len(panel.values) * np.diff(edges))
    ax.stairs(heights, edges, fill=True, color=_DATA_COLOUR, linewidth=0, label="data")
    return float(heights.max())


def _bin_edges(panel: _Panel, sample: Sample, distinct: FloatArray) -> FloatArray:
    """Edges between the values that rounding allows, so that no bar gets more than its share."""
    low, high = panel.x[[0, -1]]
    width, origin = _bin_width(panel), low
    if sample.resolution:
        width = sample.resolution * max(1, round(width / sample.resolution))
        origin = distinct[len(distinct) // 2] - sample.resolution / 2
    first, last = math.floor((low - origin) / width), math.ceil((high - origin) / width)
    edges = origin + width * np.arange(first, last + 1)
    if sample.has_ties and not sample.resolution:
        edges = _centre_in_gaps(edges, distinct, longest=3 * width)
    return np.unique(edges)


def _bin_width(panel: _Panel) -> float:
    """Freedman and Diaconis's rule, with the spread read from the fitted peak.

    Quartiles would span separate modes, and give bars too wide to show any of them.
    """
    span = float(panel.x[-1] - panel.x[0])
    n_bins = _BINS_PER_PEAK * span * panel.mean.max() * len(panel.values) ** (1 / 3)
    return span / float(np.clip(n_bins, *_BIN_COUNTS))


def _centre_in_gaps(edges: FloatArray, distinct: FloatArray, longest: float) -> FloatArray:
    """Move each edge to the middle of its gap between values, unless that gap is a real one."""
    bounds = np.concatenate([[-np.inf], distinct, [np.inf]])
    gap = np.searchsorted(distinct, edges)
    below, above = bounds[gap], bounds[gap + 1]
    return np.where(above - below <= longest, (below + above) / 2, edges)
