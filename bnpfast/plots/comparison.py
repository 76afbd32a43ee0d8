"""The differences between two groups' densities, distribution functions and quantiles."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray
from bnpfast._base.frames import AxesOption
from bnpfast.data.landmarks import Measurement
from bnpfast.plots.labels import band_label, group_title, height_label, value_label
from bnpfast.plots.panels import checked_axes, new_axes
from bnpfast.plots.points import axis_scale, just_inside, points_in_support
from bnpfast.plots.style import MEAN_COLOUR, Band, draw_band

N_POINTS = 200
_PROBABILITIES = np.linspace(0.05, 0.95, 37)


class Differences(Protocol):
    """Group `a` minus group `b`."""

    a: Hashable
    b: Hashable

    def density(self, x: ArrayLike, *, simultaneous: bool) -> Band: ...
    def cdf(self, x: ArrayLike, *, simultaneous: bool) -> Band: ...
    def quantile(self, p: ArrayLike, *, simultaneous: bool) -> Band: ...


def plot_comparison(
    comparison: Differences,
    column: Measurement,
    group_name: str | None,
    x: ArrayLike | None,
    simultaneous: bool,
    ax: AxesOption,
) -> AnyArray:
    given = None if ax is None else checked_axes(ax, 3)
    points, support = points_in_support(x, column, N_POINTS), column.scaling.support
    scale, points = axis_scale(points, column), just_inside(points, support)
    density = comparison.density(points, simultaneous=simultaneous)
    cdf = comparison.cdf(points, simultaneous=simultaneous)
    shift = comparison.quantile(_PROBABILITIES, simultaneous=simultaneous)
    axes = new_axes(1, 3, (10.5, 3.4)) if given is None else given
    band = band_label(density.level) + (" (simultaneous)" if simultaneous else "")
    # Heavy tails can leave a quantile without a useful mean.
    curves = (density, density.mean), (cdf, cdf.mean), (shift, shift.median)
    for panel, (estimate, centre) in zip(axes, curves, strict=True):
        panel.plot(estimate.points, centre, color=MEAN_COLOUR, linewidth=1.5)
        draw_band(panel, estimate, slice(None), MEAN_COLOUR, band)
        panel.axhline(0, color="0.25", linewidth=0.7)
        panel.locator_params(axis="x", nbins=4)
    across = {"xscale": scale, "xlabel": value_label(column.name), "xlim": points[[0, -1]]}
    axes[0].set(**across, ylabel=f"difference in {height_label(support)}")
    axes[1].set(**across, ylabel="difference in CDF")
    axes[2].set(xlabel="probability", xlim=_PROBABILITIES[[0, -1]], ylabel="difference in quantile")
    a, b = (group_title(group_name, g, 40) for g in (comparison.a, comparison.b))
    if given is None:
        axes[0].figure.suptitle(f"{a} minus {b}: {band}", fontsize="medium")
    else:
        axes[0].set_title(f"{a} minus {b}", loc="left", fontsize="medium")
        axes[0].legend(frameon=False, fontsize="small")
    return axes
