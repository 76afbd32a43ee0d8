"""Which groups to draw, and the axes to draw them on, whether given or new."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from bnpfast._base.arrays import AnyArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.lookup import Lookup

MOST_PANELS = 36


def choose_groups(
    groups: Labels, labels: Sequence[Hashable], most: float = MOST_PANELS
) -> list[int]:
    """The positions of the groups that a plot's `groups` argument asks for."""
    if isinstance(groups, str | bytes) or not isinstance(groups, Iterable | None):
        raise TypeError(f"groups is {groups!r:.60}; pass a list of labels")
    lookup, wanted = Lookup(labels), []
    for row, label in enumerate(labels if groups is None else groups):
        if (position := lookup.find(label)) is None:
            raise ValueError(f"groups[{row}] is {label!r:.60}; choose from the posterior's .groups")
        wanted.append(position)
    if not 1 <= len(wanted) <= most:
        allowed = f"1 to {most}" if most < math.inf else "some"
        raise ValueError(f"there are {len(wanted):,} groups to draw; choose {allowed} with groups=")
    return wanted


def checked_axes(ax: AxesOption, *counts: int) -> AnyArray:
    """The user's axes as a flat array, whose length must be one of `counts`."""
    axes = np.asarray(ax, dtype=object).reshape(-1)
    if not all(isinstance(item, Axes) for item in axes):
        raise TypeError(f"ax is {ax!r:.60}; give matplotlib Axes")
    if len(axes) not in counts:
        raise ValueError(
            f"ax has {len(axes)} Axes; give {' or '.join(map(str, sorted({*counts})))}"
        )
    return axes


def new_axes(n_rows: int, n_columns: int, size: tuple[float, float], **options: Any) -> AnyArray:
    """A flat array of axes in a new figure. The options are those of `Figure.subplots`."""
    figure = plt.figure(figsize=size, layout="constrained")
    axes: AnyArray = figure.subplots(n_rows, n_columns, squeeze=False, **options).reshape(-1)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return axes


def given_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    chosen: Axes = (new_axes(1, 1, size) if ax is None else checked_axes(ax, 1))[0]
    return chosen


def new_grid(n_panels: int, *, share_x: bool = True) -> AnyArray:
    """Wide panels in a new figure."""
    n_columns = math.isqrt(n_panels)
    n_rows = math.ceil(n_panels / n_columns)
    size = (max(7, 3.2 * n_columns), max(4, 1 + 1.8 * n_rows))
    axes = new_axes(n_rows, n_columns, size, sharex=share_x)
    for unused in axes[n_panels:]:
        unused.remove()
    for lowest in axes[n_panels - n_columns : n_panels]:
        lowest.tick_params(labelbottom=True)
    return axes[:n_panels]
