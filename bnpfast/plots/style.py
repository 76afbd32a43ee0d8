"""The look that all of the plots share."""

from collections.abc import Hashable, Iterable
from typing import Any, Protocol

from matplotlib.axes import Axes

from bnpfast._base.arrays import FloatArray

MEAN_COLOUR, SHARED_COLOUR, NOTE_COLOUR = "#0b5394", "#d55e00", "0.35"
_LINE_STYLES = ("-", "--", ":", "-.")
_N_COLOURS = 10


class Band(Protocol):
    """What plots read of an `Estimate`, which calls on them and so cannot be imported."""

    level: float
    simultaneous: bool
    groups: list[Hashable] | None
    points: FloatArray | None

    @property
    def mean(self) -> Any: ...
    @property
    def median(self) -> Any: ...
    @property
    def lower(self) -> Any: ...
    @property
    def upper(self) -> Any: ...


def line_style(index: int) -> dict[str, Any]:
    """Tells up to 40 overlaid curves apart."""
    cycle, colour = divmod(index, _N_COLOURS)
    return {"color": f"C{colour}", "linestyle": _LINE_STYLES[cycle % len(_LINE_STYLES)]}


def draw_band(
    ax: Axes, band: Band, group: int | slice, colour: str, label: str | None = None
) -> None:
    assert band.points is not None
    lower, upper = band.lower[group], band.upper[group]
    ax.fill_between(band.points, lower, upper, color=colour, alpha=0.22, linewidth=0, label=label)


def legend_entries(axes: Iterable[Axes]) -> tuple[list[Any], list[str]]:
    """One entry for each label, though it may be in only some of the panels."""
    entries: dict[str, Any] = {}
    for panel in axes:
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True):
            entries.setdefault(label, handle)
    return list(entries.values()), list(entries)
