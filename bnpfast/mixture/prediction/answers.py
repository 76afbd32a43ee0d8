"""The methods of `MixturePosterior` that score rows and simulate them."""

from collections.abc import Hashable
from typing import Any

from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import Seed
from bnpfast.data.input.columns import Values
from bnpfast.mixture.prediction import likelihood, replicates
from bnpfast.mixture.prediction.scores import LeaveOneOut, Waic
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import rows_for
from bnpfast.running.posterior import Posterior


class PredictionAnswers(Posterior[MixtureProblem]):
    def log_predictive(self, y: Values, groups: Any = None) -> FloatArray:
        """The log predictive density of each new row, or its log probability if it is an interval.

        `groups` has a label for each row, or is one label for all of them.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.log_predictive([0.5, 9.1], ["a", "b"]).shape
        (2,)
        """
        new = rows_for(self._problem, y, groups)
        (values,) = likelihood.log_predictive(self._problem, self._run.records, new.entries)
        return new.in_given_order(values + new.log_units)

    def sample(self, size: int, group: Hashable = None, *, rng: Seed = None) -> FloatArray:
        """Independent values from a group's predictive density. One group need not be named.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).sample(5, rng=0).shape
        (5,)
        """
        return self.sample_future(1, size, group, rng=rng)[:, 0]

    def sample_future(
        self, m: int, size: int, group: Hashable = None, *, rng: Seed = None
    ) -> FloatArray:
        """`size` replicate data sets of `m` rows, each from one draw of a group's random density.

        The values are not rounded, even if the data were.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).sample_future(4, 100, rng=0).shape
        (100, 4)
        """
        position = self._problem.roster.position(group)
        return replicates.simulate(self._problem, self._run.records, position, m, size, rng)

    def loo(self) -> LeaveOneOut:
        """The log score of each row given all the others, with a diagnostic for each.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.loo().pointwise.shape
        (6,)
        """
        self._require_data("loo")
        found = likelihood.leave_one_out(self._problem, self._run.records)
        return LeaveOneOut(self._problem.data, *found)

    def waic(self) -> Waic:
        """The same score by the widely applicable information criterion. `loo` is more accurate.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.waic().p > 0
        True
        """
        self._require_data("waic")
        found = likelihood.widely_applicable(self._problem, self._run.records)
        return Waic(self._problem.data, *found)
