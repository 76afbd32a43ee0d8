"""Draws point masses, which have no place on the scale of a density."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bnpfast.plots.style import Band


def draw_masses(
    ax: Axes, masses: Band, group: int, limits: tuple[float, float], colour: str, with_text: bool
) -> None:
    """A stem for each, on which the whole panel's height is 1. One off the axis is at its end."""
    assert masses.points is not None
    x, mean, foot = masses.points.clip(*limits), masses.mean[group], ax.get_xaxis_transform()
    look: dict[str, Any] = {"color": colour, "transform": foot, "clip_on": False, "zorder": 4}
    ax.vlines(x, 0, mean, linewidth=2.5, **look)
    ax.plot(x, mean, "D", markersize=5, label="point mass" if with_text else None, **look)
    for i in range(len(x)) if with_text else ():
        band = f"{masses.lower[group][i]:.2f} to {masses.upper[group][i]:.2f}"
        side = 1 if x[i] < np.mean(limits) else -1
        ax.annotate(
            f"P({masses.points[i]:g}) = {mean[i]:.2f}\n{band}",
            (x[i], 1),
            (6 * side, -2),
            xycoords=foot,
            textcoords="offset points",
            horizontalalignment="left" if side > 0 else "right",
            verticalalignment="top",
            fontsize="small",
        )
