"""Each chain's path through the draws of any model."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.frames import AxesOption, DrawAxes, Draws, scalar_draws
from bnpfast.plots.labels import as_text
from bnpfast.plots.panels import MOST_PANELS, checked_axes, new_grid
from bnpfast.plots.style import NOTE_COLOUR, legend_entries

Trace: TypeAlias = tuple[str, AnyArray]

_USUAL_PANELS = 12
_MOST_POINTS = 2000  # of a chain
_MOST_NAMED_CHAINS = 10  # after which the colours repeat
_WIDEST_LINEAR_RATIO = 100


def plot_traces(
    draws: Draws,
    axes: DrawAxes,
    names: str | Iterable[str] | None,
    diagnose: Callable[[FloatArray], FloatArray],
    ax: AxesOption,
) -> AnyArray:
    entries = {name: list(scalar_draws({name: values}, axes)) for name, values in draws.items()}
    traces = _usual_traces(entries) if names is None else _named_traces(entries, names)
    panels = new_grid(len(traces)) if ax is None else checked_axes(ax, len(traces))
    for panel, (name, values) in zip(panels, traces, strict=True):
        ((rhat, _),) = diagnose(values[None].astype(float))
        _draw_trace(panel, name, values, rhat)
    if ax is None:
        _label_figure(panels)
    else:
        for panel in panels:
            panel.set_xlabel("draw")
    return panels


def _label_figure(panels: AnyArray) -> None:
    figure = panels[0].figure
    figure.supxlabel("draw", fontsize="medium")
    if 1 < len(panels[0].lines) <= _MOST_NAMED_CHAINS:
        entries = legend_entries(panels)
        legend = figure.legend(*entries, loc="outside upper center", ncols=5, frameon=False)
        for line in legend.get_lines():
            line.set_linewidth(2)


def _usual_traces(entries: Mapping[str, list[Trace]]) -> list[Trace]:
    """Whatever moves: the single numbers, and then whole arrays while there is room."""
    moving = [traces for traces in entries.values() if any(np.ptp(v) > 0 for _, v in traces)]
    chosen: list[Trace] = []
    for traces in sorted(moving, key=len):
        if len(chosen) + len(traces) <= _USUAL_PANELS:
            chosen += traces
    return chosen or next(iter(entries.values()))[:_USUAL_PANELS]


def _named_traces(entries: Mapping[str, list[Trace]], names: str | Iterable[str]) -> list[Trace]:
    known = {trace[0]: [trace] for traces in entries.values() for trace in traces} | dict(entries)
    chosen: list[Trace] = []
    for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
        if not isinstance(name, str) or name not in known:
            raise ValueError(f"names has {name!r:.60}; choose from {', '.join(entries)}")
        chosen += known[name]
    if not 1 <= len(chosen) <= MOST_PANELS:
        raise ValueError(
            f"names asks for {len(chosen):,} traces; choose 1 to {MOST_PANELS}, naming one group's "
            'as in "n_clusters[north]"'
        )
    return chosen


def _draw_trace(ax: Axes, name: str, values: AnyArray, rhat: float) -> None:
    n_draws = values.shape[1]
    shown = np.arange(0, n_draws, -(-n_draws // _MOST_POINTS))
    for chain, path in enumerate(values[:, shown]):
        ax.plot(shown, path, color=f"C{chain}", linewidth=0.5, alpha=0.75, label=f"chain {chain}")
    if values.dtype.kind == "i":
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    elif values.max() > max(1, _WIDEST_LINEAR_RATIO * values.min()) and values.min() > 0:
        ax.set_yscale("log")
    ax.margins(x=0)
    ax.set_title(as_text(name, 24), loc="left", fontsize="medium")
    if not np.isnan(rhat):
        ax.set_title(f"R-hat {rhat:.2f}", loc="right", fontsize="small", color=NOTE_COLOUR)
