"""How two groups differ."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, FloatArray, read_points, read_probabilities
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import credible_level
from bnpfast._base.frames import AxesOption, DataFrame, frame
from bnpfast._base.text import Readable, TextTable, interval_heading, interval_words, printable
from bnpfast.mixture.curves.bins import BLOCK_DRAWS, between_values, latent_curves, latent_edges
from bnpfast.mixture.curves.draws import CurveName, curves
from bnpfast.mixture.curves.grid import resolving_points
from bnpfast.mixture.curves.moments import estimate_of_moments, moments
from bnpfast.mixture.hierarchy import versions
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.urns import dependence
from bnpfast.results.estimate import Curves, Estimate, UnboundedEstimate, ratio
from bnpfast.results.records import Run


class Comparison(Readable):
    """Group `a` against group `b`. Every difference is `a` minus `b`, taken draw by draw.

    Attributes
    ----------
    mean_difference : Estimate
        The mean of `a` minus that of `b`.
    mean_ratio : Estimate
        The mean of `a` over that of `b`. Its `mean` holds the posterior median. It warns if the
        interval for the mean of `b` holds 0.
    probability_greater : Estimate
        The chance that a value from `a` exceeds one from `b`, plus half the chance of a tie.
    distance : Estimate
        Total variation: the most that the two can differ on the probability of any set of values.
    shared_mass : Estimate
        The probability mass that both groups give to the same components. In a hierarchy it is the
        overlap of their weights for the clusters, wherever each group has moved those.
    a, b, level
        The two groups' labels, and the probability of each interval.
    """

    def __init__(
        self, problem: MixtureProblem, run: Run, a: Hashable, b: Hashable, level: float
    ) -> None:
        self._problem, self._run, self.level = problem, run, credible_level(level)
        self._pair = problem.roster.pair(a, b)
        self.a, self.b = (problem.roster.labels[group] for group in self._pair)

    def density(self, x: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The difference of the densities, with shape (point,)."""
        return self._difference("density", read_points(x), simultaneous)

    def cdf(self, x: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The difference of the distribution functions, with shape (point,)."""
        return self._difference("cdf", read_points(x), simultaneous)

    def quantile(self, p: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The difference of the quantiles, or shift function, with shape (point,)."""
        return self._difference("quantile", read_probabilities(p), simultaneous)

    @cached_property
    def mean_difference(self) -> Estimate:
        difference = Curves.of_number(np.subtract(*self._means))
        return estimate_of_moments(self._problem, self._run, difference, self.level)

    @cached_property
    def mean_ratio(self) -> Estimate:
        divisor = Estimate.of_number(self._means[1], self.level)
        if divisor.lower <= 0 <= divisor.upper:
            warnings.warn(
                f"the mean of {self.b!r:.60} may be 0, so a ratio says little; use mean_difference",
                stacklevel=3,
            )
        return UnboundedEstimate.of_number(ratio(*self._means), self.level)

    @cached_property
    def probability_greater(self) -> Estimate:
        return self._number(self._on_bins[0])

    @cached_property
    def distance(self) -> Estimate:
        return self._number(self._on_bins[1])

    @cached_property
    def shared_mass(self) -> Estimate:
        find = dependence.shared_mass if self._problem.sharing == "urns" else versions.shared_mass
        return self._number(find(self._problem, self._run.records, self._pair))

    def plot(
        self, x: ArrayLike | None = None, *, simultaneous: bool = False, ax: AxesOption = None
    ) -> AnyArray:
        """Draw the differences of density and CDF at `x`, and of the quantiles, on three axes.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.compare("a", "b").plot()[2].get_ylabel()
        'difference in quantile'
        """
        from bnpfast.plots.comparison import N_POINTS, plot_comparison

        column, group_name = self._problem.columns[0], self._problem.roster.name
        if x is None:
            x = resolving_points(self._problem, self._run, self._pair, N_POINTS)
        return plot_comparison(self, column, group_name, x, simultaneous, ax)

    def to_pandas(self) -> DataFrame:
        """The single numbers, a row each."""
        numbers = self._numbers()
        columns: dict[str, Any] = {
            name: [getattr(number, name) for number in numbers.values()]
            for name in ("mean", "median", "lower", "upper")
        }
        return frame({"quantity": list(numbers), **columns}).set_index("quantity")

    def _numbers(self) -> dict[str, Estimate]:
        medians = replace(self.quantile(0.5)._curves, points=None)
        return {
            "mean difference": self.mean_difference,
            "median difference": Estimate(medians, self.level),
            "probability greater": self.probability_greater,
            "distance": self.distance,
            "shared mass": self.shared_mass,
        }

    def _sections(self) -> Sequence[str | TextTable]:
        rows = []
        for name, number in self._numbers().items():
            figures = np.array([number.mean, number.lower, number.upper])
            is_probability = not name.endswith("difference")  # for which 1e-49 says no more than 0
            rows.append([name, *interval_words(*(figures.round(4) if is_probability else figures))])
        title = f"{printable(self.a)} against {printable(self.b)}"
        return [TextTable([[title, "mean", interval_heading(self.level)], *rows])]

    def _number(self, draws: FloatArray) -> Estimate:
        return Estimate.of_number(draws.reshape(self._run.shape), self.level)

    def _difference(self, curve: CurveName, points: FloatArray, simultaneous: bool) -> Estimate:
        each = curves(self._problem, self._run, curve, points)
        return Estimate(each.combined(np.subtract, self._pair), self.level, simultaneous)

    @cached_property
    def _means(self) -> list[FloatArray]:
        evaluate = moments(self._problem, self._run, "mean").evaluate
        return [evaluate(slice(g, g + 1), slice(1)).reshape(self._run.shape) for g in self._pair]

    @cached_property
    def _on_bins(self) -> FloatArray:
        """P(a > b) and the distance in each draw, from the two laws' masses on fine bins."""
        problem, found = self._problem, []
        edges = between_values(
            problem.scaling, latent_edges(problem, self._run.records, self._pair)
        )
        for records in self._run.records.in_pieces(BLOCK_DRAWS):
            below = latent_curves(problem, records, self._pair, "cdf", edges)
            a, b = np.diff(below, axis=1, prepend=0, append=1)
            greater = (a[:-1] * below[1]).sum(axis=0) + a[-1] - (a * b).sum(axis=0) / 2
            found.append([greater, np.abs(a - b).sum(axis=0) / 2])
        return np.hstack(found).clip(0, 1)
