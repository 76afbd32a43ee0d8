"""How the survival of two groups differs."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import credible_level
from bnpfast._base.extras import require
from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import Readable, TextTable, interval_heading, printable
from bnpfast.results.estimate import Combine, Estimate, UnboundedEstimate, ratio
from bnpfast.results.records import Run
from bnpfast.survival.curves import Curve, DrawnCurves
from bnpfast.survival.problem import SurvivalProblem

_SHOWN_SHARES = np.array([0.25, 0.5, 0.75, 1])  # of the time for which both groups were followed


class SurvivalComparison(Readable):
    """Group `a` against group `b`, draw by draw. Results have shape (point,).

    Attributes
    ----------
    a, b, level
        The two groups' labels, and the probability of each interval.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> time, groups = [1.2, 2.1, 2.9, 4.3, 9.4, 12.5, 14.1, 15.0], list("aaaabbbb")
    >>> versus = bnp.HazardMixture().fit(time, [1] * 8, groups, rng=0).compare("b", "a")
    >>> bool(versus.survival(4).mean[0] > 0), bool(versus.restricted_mean(10).mean[0] > 0)
    (True, True)
    >>> bool(versus.hazard_ratio(3).median[0] < 1), bool(versus.probability_greater(4)[0] > 0.5)
    (True, True)
    """

    def __init__(
        self, problem: SurvivalProblem, run: Run, a: Hashable, b: Hashable, level: float
    ) -> None:
        self._problem, self._drawn = problem, DrawnCurves(problem, run)
        self.level = credible_level(level)
        self._pair = problem.roster.pair(a, b)
        self.a, self.b = (problem.roster.labels[group] for group in self._pair)

    def survival(self, t: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The probability of surviving past each time in `a`, minus that in `b`."""
        return self._estimate(Estimate, self._drawn.survival, np.subtract, t, simultaneous)

    def restricted_mean(self, t: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The mean time survived up to each time in `a`, minus that in `b`."""
        return self._estimate(Estimate, self._drawn.restricted_mean, np.subtract, t, simultaneous)

    def hazard_ratio(self, t: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The hazard of `a` over that of `b`. Its `mean` holds the posterior median.

        A drawn hazard can be 0. The ratio is then 0 or infinite, or 1 if both are.
        """
        return self._estimate(UnboundedEstimate, self._drawn.hazard, ratio, t, simultaneous)

    def probability_greater(self, t: ArrayLike) -> FloatArray:
        """The posterior probability that survival past each time is higher in `a` than in `b`.

        A draw in which the two are equal counts as one half.
        """
        times = self._problem.window.read_times(t)
        result = np.empty((1, len(times)))
        hazards = self._drawn.at(self._drawn.cumulative_hazard, times)
        for place, block in hazards.combined(np.subtract, self._pair).blocks():
            result[place] = (1 - np.sign(block).mean(axis=-1)) / 2
        return np.asarray(result[0])

    def to_pandas(self) -> DataFrame:
        """The table that is printed, with a row for each quantity and time."""
        times = self._shown_times()
        tables = {name: found.to_pandas() for name, found in self._estimates(times).items()}
        tables["probability greater"] = frame(
            {"time": times, "mean": self.probability_greater(times)}
        )
        indexed = {name: table.set_index("time") for name, table in tables.items()}
        table: DataFrame = require("pandas", extra="pandas").concat(indexed, names=["quantity"])
        return table

    def _shown_times(self) -> FloatArray:
        start, last = self._problem.window.start, self._problem.last_times[list(self._pair)].min()
        return np.asarray(start + (last - start) * _SHOWN_SHARES)

    def _estimates(self, times: FloatArray) -> dict[str, Estimate]:
        return {
            "survival difference": self.survival(times),
            "restricted mean difference": self.restricted_mean(times),
            "hazard ratio": self.hazard_ratio(times),
        }

    def _sections(self) -> Sequence[str | TextTable]:
        times = self._shown_times()
        title = f"{printable(self.a)} against {printable(self.b)}"
        rows = [[title, *(f"at {time:.4g}" for time in times)]]
        for name, found in self._estimates(times).items():
            ends = zip(found.lower, found.upper, strict=True)
            rows.append([name, *(f"{value:.3g}" for value in found.mean)])
            rows.append(
                [f"  {interval_heading(self.level)}", *(f"{a:.3g} to {b:.3g}" for a, b in ends)]
            )
        chances = (f"{chance:.3f}" for chance in self.probability_greater(times))
        return [TextTable([*rows, ["probability of greater survival", *chances]])]

    def _estimate(
        self, kind: type[Estimate], curve: Curve, combine: Combine, t: ArrayLike, simultaneous: bool
    ) -> Estimate:
        each = self._drawn.at(curve, self._problem.window.read_times(t))
        return kind(each.combined(combine, self._pair), self.level, simultaneous)
