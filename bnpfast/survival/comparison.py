"""How the survival of two groups differs."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import credible_level
from bnpfast._base.extras import require
from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import Readable, TextTable, interval_heading, printable
from bnpfast.results.estimate import Combine, Estimate, UnboundedEstimate, ratio
from bnpfast.survival.curves import Curve, DrawnCurves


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
        self, drawn: DrawnCurves, a: Hashable, b: Hashable, level: float, times: FloatArray | None
    ) -> None:
        self._problem = problem = drawn.problem
        self._drawn, self._times = drawn, times
        self.level = credible_level(level)
        self._pair = problem.roster.pair(a, b)
        self.a, self.b = (problem.roster.labels[group] for group in self._pair)

    def survival(self, t: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The probability of surviving past each time in `a`, minus that in `b`."""
        return self._estimate(Estimate, self._drawn.survival, np.subtract, t, simultaneous)

    def restricted_mean(self, t: ArrayLike, *, simultaneous: bool = False) -> Estimate:
        """The mean time survived up to each time in `a`, minus that in `b`."""
        return self._estimate(Estimate, self._drawn.restricted_mean, np.subtract, t, simultaneous)

    def incidence(
        self, t: ArrayLike, cause: Hashable = None, *, simultaneous: bool = False
    ) -> Estimate:
        """The probability of an event of that cause by each time in `a`, minus that in `b`."""
        curve = partial(self._drawn.incidence, cause=self._problem.position_of_cause(cause))
        return self._estimate(Estimate, curve, np.subtract, t, simultaneous)

    def hazard_ratio(
        self, t: ArrayLike | None = None, *, cause: Hashable = None, simultaneous: bool = False
    ) -> Estimate:
        """The hazard of `a` over that of `b`, at equal covariates. `mean` is the posterior median.

        Without `t` it is one number, the average hazard ratio (Kalbfleisch and Prentice, 1981), up
        to the last round time that both groups reach. With competing risks, name the `cause`.

        A drawn hazard can be 0. The ratio is then 0 or infinite, or 1 if both are.
        """
        position = self._problem.position_of_cause(cause)
        if t is None:
            ratios = self._drawn.average_hazard_ratio(self._pair, self._last_time, position)
            return UnboundedEstimate.of_number(ratios, self.level)
        curve = partial(self._drawn.baseline_hazard, cause=position)
        return self._estimate(UnboundedEstimate, curve, ratio, t, simultaneous)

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

    def to_pandas(self, t: ArrayLike | None = None) -> DataFrame:
        """The table that is printed, with a row for each quantity and time, at `t` if it is given.

        An average hazard ratio has the time up to which it is taken.
        """
        times = self._shown_times() if t is None else self._problem.window.read_times(t)
        tables = {name: found.to_pandas() for name, found in self._estimates(times).items()}
        tables["probability greater"] = frame(
            {"time": times, "mean": self.probability_greater(times)}
        )
        for name, found in self._averages().items():
            tables[name] = found.to_pandas().assign(time=self._last_time)
        indexed = {name: table.set_index("time") for name, table in tables.items()}
        table: DataFrame = require("pandas", extra="pandas").concat(indexed, names=["quantity"])
        return table

    @property
    def _last_time(self) -> float:
        return self._problem.window.round_down(self._problem.last_times[list(self._pair)].min())

    def _shown_times(self) -> FloatArray:
        window = self._problem.window
        return window.round_times(self._last_time) if self._times is None else self._times

    def _estimates(self, times: FloatArray) -> dict[str, Estimate]:
        found = {
            "survival difference": self.survival(times),
            "restricted mean difference": self.restricted_mean(times),
        }
        for cause, suffix in self._problem.named_causes().items():
            if suffix:
                found[f"incidence difference{suffix}"] = self.incidence(times, cause)
            found[f"hazard ratio{suffix}"] = self.hazard_ratio(times, cause=cause)
        return found

    def _averages(self) -> dict[str, Estimate]:
        causes = self._problem.named_causes().items()
        return {f"average hazard ratio{name}": self.hazard_ratio(cause=it) for it, name in causes}

    def _sections(self) -> Sequence[str | TextTable]:
        times = self._shown_times()
        title = f"{printable(self.a)} against {printable(self.b)}"
        rows = [[title, *(f"at {time:.6g}" for time in times)]]
        for name, found in self._estimates(times).items():
            ends = zip(found.lower, found.upper, strict=True)
            rows.append([name, *(f"{value:.3g}" for value in found.mean)])
            rows.append(
                [f"  {interval_heading(self.level)}", *(f"{a:.3g} to {b:.3g}" for a, b in ends)]
            )
        chances = (f"{chance:.3f}" for chance in self.probability_greater(times))
        averages = [
            f"{name}, to {self._last_time:.6g}: {found!r}"
            for name, found in self._averages().items()
        ]
        return [
            TextTable([*rows, ["probability of greater survival", *chances]]),
            "\n".join(averages),
        ]

    def _estimate(
        self, kind: type[Estimate], curve: Curve, combine: Combine, t: ArrayLike, simultaneous: bool
    ) -> Estimate:
        each = self._drawn.at(curve, self._problem.window.read_times(t))
        return kind(each.combined(combine, self._pair), self.level, simultaneous)
