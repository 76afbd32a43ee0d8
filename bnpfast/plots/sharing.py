"""A map of which groups have rows in which clusters."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from bnpfast._base.arrays import FloatArray, IndexArray
from bnpfast._base.text import digits_to_resolve
from bnpfast.data.input.groups import Labels
from bnpfast.plots.labels import as_text
from bnpfast.plots.panels import choose_groups, given_or_new
from bnpfast.plots.style import NOTE_COLOUR

_MOST_CLUSTERS = 40
_GAP = 0.4  # of a tile, before the column of probabilities
_DARK = 0.62  # the shade past which a tile's text is white
_INCHES_PER_CHARACTER = 0.09
_EMPTY_COLOUR = "0.96"


class Clusters(Protocol):
    """The first axis of each array is for the clusters."""

    @property
    def groups(self) -> list[Hashable]: ...
    @property
    def location(self) -> FloatArray: ...
    @property
    def rows(self) -> FloatArray: ...
    @property
    def weights(self) -> FloatArray: ...
    @property
    def probability_shared(self) -> FloatArray: ...


def plot_sharing(
    table: Clusters,
    groups: Labels,
    ax: Axes | None,
    *,
    group_name: str | None,
    value_name: str | None,
) -> Axes:
    chosen = choose_groups(groups, table.groups)
    weights = table.weights[:, chosen]
    has_places = table.location.ndim == 1
    clusters = _heaviest(weights)
    if has_places:
        clusters = clusters[np.argsort(table.location[clusters], kind="stable")]
    shares, names = weights[clusters], _cluster_names(table, clusters, has_places)
    if n_others := np.count_nonzero(weights.any(axis=1)) - len(clusters):
        shares = np.vstack([shares, np.delete(weights, clusters, axis=0).sum(axis=0)])
        names.append(f"{n_others:,} more")
    ax = given_or_new(ax, (max(5.5, 3.4 + 0.55 * len(chosen)), max(2.5, 1.7 + 0.25 * len(names))))
    _draw_tiles(ax, np.ma.masked_equal(shares, 0), 0, PowerNorm(0.5, 0, 1), "Blues")
    columns = {k + 0.5: as_text(table.groups[group], 24) for k, group in enumerate(chosen)}
    if len(table.groups) == 1:
        columns[0.5] = "all rows"
    else:
        shared = np.ma.array(table.probability_shared[clusters, None])
        _draw_tiles(ax, shared, len(chosen) + _GAP, PowerNorm(1, 0, 1.3), "Oranges")
        columns[len(chosen) + _GAP + 0.5] = "P(shared)"
    _name_tiles(ax, columns, names)
    ax.set_xlabel(as_text(group_name or "group") if len(table.groups) > 1 else "")
    ax.set_ylabel(f"cluster, by\n{as_text(value_name or 'value', 24)}" if has_places else "cluster")
    return ax


def _heaviest(weights: FloatArray) -> IndexArray:
    """By their largest share of a group, so that a small group's main cluster is kept."""
    peaks = weights.max(axis=1)
    return np.sort(
        np.argsort(-peaks, kind="stable")[: min(_MOST_CLUSTERS, np.count_nonzero(peaks))]
    )


def _cluster_names(table: Clusters, clusters: IndexArray, has_places: bool) -> list[str]:
    places = _places(table.location[clusters]) if has_places else [""] * len(clusters)
    return [
        f"#{k}{place} (n = {table.rows[k].sum():,.0f})"
        for k, place in zip(clusters, places, strict=True)
    ]


def _places(locations: FloatArray) -> list[str]:
    """With enough digits to tell them apart, whatever their offset."""
    known = locations[np.isfinite(locations)]
    digits = 1 + digits_to_resolve(np.abs(known).max(), np.ptp(known)) if len(known) else 0
    return [f" at {x:.{digits}g}" if np.isfinite(x) else "" for x in locations]


def _draw_tiles(
    ax: Axes, shares: np.ma.MaskedArray, left: float, shade: PowerNorm, colours: str
) -> None:
    n_rows, n_columns = shares.shape
    x, y = left + np.arange(n_columns + 1), np.arange(n_rows + 1)
    palette = colormaps[colours].with_extremes(bad=_EMPTY_COLOUR)
    ax.pcolormesh(x, y, shares, norm=shade, cmap=palette, edgecolors="white", linewidth=1)
    for row, column in np.argwhere(~np.ma.getmaskarray(shares)):
        share = shares[row, column]
        colour = "white" if shade(share) > _DARK else "black"
        middle = (left + column + 0.5, row + 0.5)
        ax.text(*middle, _percentage(share), ha="center", va="center", size="small", color=colour)


def _percentage(share: float) -> str:
    """Rounding must not turn a few rows into none, or most into all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _name_tiles(ax: Axes, columns: dict[float, str], rows: list[str]) -> None:
    inches = 0.55 * ax.get_window_extent().width / ax.figure.dpi / len(columns) + 0.25
    longest = max((len(name) for name in columns.values() if name != "P(shared)"), default=0)
    ax.set_xticks(list(columns), list(columns.values()))
    if _INCHES_PER_CHARACTER * longest > inches:
        ax.set_xticks(list(columns), list(columns.values()), rotation=40, ha="right")
    ax.set_yticks(np.arange(len(rows)) + 0.5, rows)
    ax.set(xlim=(0, max(columns) + 0.5), ylim=(len(rows), 0))
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set_visible(False)
    ax.set_title("share of each group's rows", loc="left", fontsize="small", color=NOTE_COLOUR)
