"""The differences between two groups' densities, distribution functions and quantiles."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from bnpfast._base.arrays import FloatArray
from bnpfast.data.landmarks import Measurement
from bnpfast.plots.labels import band_label, group_title, value_label
from bnpfast.plots.panels import MEAN_COLOUR, AxesOption, checked_axes, draw_band, new_axes
from bnpfast.plots.points import just_inside, points_in_support
from bnpfast.results.estimate import Estimate

_N_POINTS = 200
_PROBABILITIES = np.linspace(0.05, 0.95, 37)


class Differences(Protocol):
    """Group `a` minus group `b`."""

    a: Hashable
    b: Hashable

    def density(self, x: ArrayLike, *, simultaneous: bool) -> Estimate: ...
    def cdf(self, x: ArrayLike, *, simultaneous: bool) -> Estimate: ...
    def quantile(self, p: ArrayLike, *, simultaneous: bool) -> Estimate: ...


def plot_comparison(
    comparison: Differences,
    column: Measurement,
    group_name: str | None,
    x: ArrayLike | None,
    simultaneous: bool,
    ax: AxesOption,
) -> NDArray[Any]:
    given = None if ax is None else checked_axes(ax, 3)
    points = just_inside(points_in_support(x, column, _N_POINTS), column.scaling.support)
    density = comparison.density(points, simultaneous=simultaneous)
    cdf = comparison.cdf(points, simultaneous=simultaneous)
    shift = comparison.quantile(_PROBABILITIES, simultaneous=simultaneous)
    axes = new_axes(1, 3, (10.5, 3.4)) if given is None else given
    band = band_label(density.level) + (" (simultaneous)" if simultaneous else "")
    _draw(axes[0], points, density.mean, density.lower, density.upper, band)
    _draw(axes[1], points, cdf.mean, cdf.lower, cdf.upper, band)
    # Heavy tails can leave a quantile without a useful mean.
    _draw(axes[2], _PROBABILITIES, shift.median, shift.lower, shift.upper, band)
    axes[0].set(xlabel=value_label(column.name), ylabel="difference in density")
    axes[1].set(xlabel=value_label(column.name), ylabel="difference in CDF")
    axes[2].set(xlabel="probability", ylabel="difference in quantile")
    a, b = (group_title(group_name, g, 40) for g in (comparison.a, comparison.b))
    if given is None:
        axes[0].figure.suptitle(f"{a} minus {b}: {band}", fontsize="medium")
    else:
        axes[0].set_title(f"{a} minus {b}", loc="left", fontsize="medium")
        axes[0].legend(frameon=False, fontsize="small")
    return axes


def _draw(
    ax: Axes, x: FloatArray, centre: FloatArray, lower: FloatArray, upper: FloatArray, band: str
) -> None:
    ax.plot(x, centre, color=MEAN_COLOUR, linewidth=1.5)
    draw_band(ax, x, lower, upper, label=band)
    ax.axhline(0, color="0.25", linewidth=0.7)
    ax.set_xlim(x[0], x[-1])
    ax.locator_params(axis="x", nbins=4)
