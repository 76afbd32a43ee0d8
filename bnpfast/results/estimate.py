"""A curve for each group, with credible bands."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np

from bnpfast._base import limits
from bnpfast._base.arrays import AnyArray, FloatArray
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import credible_level, true_or_false
from bnpfast._base.frames import AxesOption, DataFrame, frame
from bnpfast._base.text import interval_heading, interval_words
from bnpfast.data.input.groups import Labels
from bnpfast.results.bands import Envelope, sorted_quantile
from bnpfast.results.diagnostics import diagnose

Evaluate: TypeAlias = Callable[[slice, slice], FloatArray]
Combine: TypeAlias = Callable[[FloatArray, FloatArray], FloatArray]

_BLOCK_VALUES = 1 << 21  # 16 MB, which the allocator reuses; larger blocks get new pages each time
_STATISTICS = ("mean", "median", "lower", "upper")


@dataclass(frozen=True)
class Curves:
    """Draws of curves that are computed block by block, because all of them may not fit in memory.

    ``evaluate(groups, points)`` takes two slices, and returns a new array of shape
    (group, point, chain * draw).
    """

    evaluate: Evaluate
    n_chains: int
    n_draws: int
    groups: Sequence[Hashable] | None = None  # None for a single curve
    points: FloatArray | None = None  # None for a single number
    point_name: str = "x"
    bounds: tuple[float, float] = (-np.inf, np.inf)  # that no curve can pass
    name: str = "estimate"  # this and the next are for plots
    group_name: str | None = None
    # The lowest and the highest curves that fit the data as well as each draw. They give the bands.
    extremes: tuple[Evaluate, Evaluate] | None = None

    @classmethod
    def of_number(cls, draws: FloatArray) -> Self:
        return cls(partial(_copy_of, draws.reshape(1, 1, -1)), *draws.shape)

    @classmethod
    def of_numbers(cls, draws: FloatArray, labels: Sequence[Hashable]) -> Self:
        """From draws of shape (label, chain, draw)."""
        n_chains, n_draws = draws.shape[1:]
        return cls(partial(_copy_of, draws.reshape(len(draws), 1, -1)), n_chains, n_draws, labels)

    @property
    def n_groups(self) -> int:
        return 1 if self.groups is None else len(self.groups)

    @property
    def n_points(self) -> int:
        return 1 if self.points is None else len(self.points)

    def blocks(self) -> Iterator[tuple[tuple[slice, slice], FloatArray]]:
        """Yield each block's place among (group, point), and its values."""
        n_entries = max(1, _BLOCK_VALUES // (self.n_chains * self.n_draws))
        # Points go first, as every block of them rebuilds its groups' random measures.
        point_step = max(1, min(self.n_points, max(n_entries, 8)))
        group_step = max(1, n_entries // point_step)
        for group in range(0, self.n_groups, group_step):
            groups = slice(group, min(group + group_step, self.n_groups))
            for point in range(0, self.n_points, point_step):
                points = slice(point, point + point_step)
                yield (groups, points), self.evaluate(groups, points)

    def of_group(self, group: int) -> "Curves":
        assert self.groups is not None
        own = slice(group, group + 1)

        def alone(evaluate: Evaluate) -> Evaluate:
            return lambda _, points: evaluate(own, points)

        extremes = self.extremes and (alone(self.extremes[0]), alone(self.extremes[1]))
        return replace(
            self, evaluate=alone(self.evaluate), groups=self.groups[own], extremes=extremes
        )

    def combined(self, combine: Combine, pair: tuple[int, int]) -> "Curves":
        """One curve from those of two groups, draw by draw. It must fall as the second rises."""
        of = partial(partial, _combine_pair, combine, pair)
        extremes = self.extremes and (of(*self.extremes), of(*self.extremes[::-1]))
        evaluate = of(self.evaluate, self.evaluate)
        return Curves(
            evaluate,
            self.n_chains,
            self.n_draws,
            None,
            self.points,
            self.point_name,
            extremes=extremes,
        )

    def diagnose(self) -> FloatArray:
        """R-hat and effective sample size, with shape (group, point, 2)."""
        figures = np.empty((self.n_groups, self.n_points, 2))
        for place, block in self.blocks():
            figures[place] = diagnose(block.reshape(*block.shape[:2], self.n_chains, self.n_draws))
        return figures


def _combine_pair(
    combine: Combine,
    pair: tuple[int, int],
    first: Evaluate,
    second: Evaluate,
    _: slice,
    points: slice,
) -> FloatArray:
    a, b = (slice(group, group + 1) for group in pair)
    return combine(first(a, points), second(b, points))


class Estimate:
    """The posterior of one curve per group, at the points that were asked for.

    A comparison of two groups has no group axis, and a single number has no point axis.

    Attributes
    ----------
    mean, median, lower, upper : ndarray of shape (group, point)
        The posterior mean and median, and the ends of the equal-tailed credible intervals.
    level : float
        The probability of each interval or, if `simultaneous`, of a group's whole band.
    simultaneous : bool
        Whether the band holds at all of the points at once.
    draws : ndarray of shape (chain, draw, group, point)
        The curves in each draw, which are computed only when asked for.
    groups, points
        What the axes stand for, or None for an axis that is absent.
    """

    _is_ratio = False  # which is drawn on a log scale, against 1

    def __init__(self, curves: Curves, level: float, simultaneous: bool = False) -> None:
        self.simultaneous = true_or_false(simultaneous, "simultaneous")
        limits.NUMBERS.require(
            len(_STATISTICS) * curves.n_groups * curves.n_points,
            f"{curves.point_name} has {curves.n_points:,} points, so the groups' bands would hold",
            "ask for them in several calls",
        )
        self._curves, self.level = curves, credible_level(level)
        groups, points = curves.groups, curves.points
        self.groups, self.points = None if groups is None else list(groups), points
        self._shape = tuple(len(axis) for axis in (groups, points) if axis is not None)

    @classmethod
    def of_number(cls, draws: FloatArray, level: float) -> Self:
        """From draws of shape (chain, draw)."""
        return cls(Curves.of_number(draws), level)

    def _of_first_groups(self, most: int) -> Self:
        """For a table that lists only so many, and need not pay for the others."""
        assert self.groups is not None
        return type(self)(replace(self._curves, groups=self.groups[:most]), self.level)

    def __repr__(self) -> str:
        if not self._shape:
            mean, interval = interval_words(self.mean, self.lower, self.upper)
            return f"{mean} ({interval_heading(self.level)} {interval})"
        axes = (("groups", self.groups), ("points", self.points))
        sizes = "".join(f"{len(axis)} {name}, " for name, axis in axes if axis is not None)
        return f"<Estimate: {sizes}level {self.level}>"

    @cached_property
    def _statistics(self) -> FloatArray:
        result = np.empty((4, self._curves.n_groups, self._curves.n_points))
        tail = (1 - self.level) / 2
        envelope = self._envelope() if self.simultaneous else None
        for (groups, points), block in self._curves.blocks():
            mean = _mean(block)
            block.sort(axis=-1)
            if envelope is None:
                band = np.stack([sorted_quantile(block, tail), sorted_quantile(block, 1 - tail)])
            else:
                band = envelope.band(groups, block).clip(*self._curves.bounds)
            result[:, groups, points] = mean, sorted_quantile(block, 0.5), *band
        result = result.reshape(4, *self._shape)
        for end, evaluate in enumerate(self._curves.extremes or (), start=2):
            extreme = replace(self._curves, evaluate=evaluate, extremes=None)
            result[end] = Estimate(extreme, self.level, self.simultaneous)._statistics[end]
        return result

    def _envelope(self) -> Envelope:
        curves = self._curves
        blocks = ((groups, block) for (groups, _), block in curves.blocks())
        return Envelope.of(blocks, curves.n_groups, curves.n_chains * curves.n_draws, self.level)

    @property
    def mean(self) -> Any:
        return self._statistics[0]

    @property
    def median(self) -> Any:
        return self._statistics[1]

    @property
    def lower(self) -> Any:
        return self._statistics[2]

    @property
    def upper(self) -> Any:
        return self._statistics[3]

    @cached_property
    def draws(self) -> FloatArray:
        curves = self._curves
        count = curves.n_chains * curves.n_draws
        remedy = "ask for fewer points, or use .mean, .lower and .upper, which never hold them all"
        size = count * curves.n_groups * curves.n_points
        limits.NUMBERS.require(size, "the draws would hold", remedy)
        values = np.empty((curves.n_groups, curves.n_points, count))
        for place, block in curves.blocks():
            values[place] = block
        values = values.reshape(*self._shape, curves.n_chains, curves.n_draws)
        return np.moveaxis(values, (-2, -1), (0, 1))

    def to_pandas(self) -> DataFrame:
        """A row for each group and point."""
        group, point = np.indices((self._curves.n_groups, self._curves.n_points)).reshape(2, -1)
        columns, name = dict[str, Any](), self._curves.point_name
        if self.groups is not None:
            columns["group"] = [self.groups[position] for position in group.tolist()]
        if self.points is not None and self.points.ndim == 1:
            columns[name] = self.points[point]
        elif self.points is not None:
            columns |= {f"{name}{i}": x[point] for i, x in enumerate(self.points.T)}
        return frame(columns | {key: np.ravel(getattr(self, key)) for key in _STATISTICS})

    def plot_forest(
        self, *, groups: Labels = None, sort: bool = True, ax: AxesOption = None
    ) -> AnyArray:
        """Draw each group's median and interval in a row, with a panel for each of up to 6 points.

        Parameters
        ----------
        groups : list of labels, optional
            The groups to draw. By default, all of them.
        sort : bool
            Put the highest at the first point on top, and not the first of the groups.
        ax : Axes, or one for each point, optional
            Where to draw.

        Returns
        -------
        ndarray of Axes

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.mean().plot_forest()[0].get_xlabel()
        'mean of value'
        """
        from bnpfast.plots.forest import plot_forest

        names = self._curves.name, self._curves.group_name, self._curves.point_name
        return plot_forest(self, names, groups, true_or_false(sort, "sort"), ax, self._is_ratio)


class UnboundedEstimate(Estimate):
    """An estimate whose draws are infinite or too wild to average, so `mean` holds their median."""

    @property
    def mean(self) -> Any:
        return self.median


def ratio(a: FloatArray, b: FloatArray) -> FloatArray:
    """A `Combine` that gives 1 where the two are equal, even if they are 0."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(np.divide(a, b, out=np.ones_like(a), where=a != b))


def _mean(block: FloatArray) -> FloatArray:
    """Quantiles on a log scale can be so large that their sum overflows."""
    with np.errstate(over="ignore"):
        mean: FloatArray = block.mean(axis=-1)
        if np.isinf(mean).any():
            mean = (block / block.shape[-1]).sum(axis=-1).clip(block.min(-1), block.max(-1))
    return mean


def _copy_of(values: FloatArray, groups: slice, points: slice) -> FloatArray:
    return values[groups, points].copy()
