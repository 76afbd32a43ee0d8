"""The methods of `MixturePosterior` that give curves and moments."""

from collections.abc import Hashable

from numpy.typing import ArrayLike

from bnpfast._base.arrays import FloatArray, read_points, read_probabilities
from bnpfast.mixture.curves.comparison import Comparison
from bnpfast.mixture.curves.draws import CurveName, Part, curves
from bnpfast.mixture.curves.moments import MomentName, estimate_of_moments, moments
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.queries import points_for
from bnpfast.results.estimate import Estimate
from bnpfast.running.posterior import Posterior


class CurveAnswers(Posterior[MixtureProblem]):
    def density(
        self, x: ArrayLike, *, level: float = 0.95, simultaneous: bool = False, part: Part = "all"
    ) -> Estimate:
        """Each group's density, with bands from draws of the whole random density.

        It leaves out point masses. For counts it is the probability of the nearest whole number.

        Parameters
        ----------
        x : array_like of shape (point,), or (point, column) for several measurements
            Where to evaluate it.
        level : float
            The probability of the band at each point.
        simultaneous : bool
            Make `level` the probability that a group's band holds at all of the points at once.
        part : "all", "shared" or "own"
            "shared" keeps only clusters with members from two or more groups, and "own" the rest.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> band = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).density([1.0], level=0.9)
        >>> bool(band.lower[0, 0] < band.mean[0, 0] < band.upper[0, 0])
        True
        """
        return self._estimate("density", points_for(self._problem, x), level, simultaneous, part)

    def probability(
        self, x: ArrayLike, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """Each group's probability of recording exactly `x`: a count, a mass or a rounded value.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0, 1, 2, 3], counts=[740, 222, 33, 5], rng=0)
        >>> post.probability([0, 0.5, 1]).mean.round(1)
        array([[0.7, 0. , 0.2]])
        """
        self._require_line("probability")
        problem = self._problem
        if problem.scaling.support.step or problem.scaling.support.is_continuous:
            problem = problem.as_recorded()
        each = curves(problem, self._run, "probability", read_points(x))
        return Estimate(each, level, simultaneous)

    def cdf(
        self, x: ArrayLike, *, level: float = 0.95, simultaneous: bool = False, part: Part = "all"
    ) -> Estimate:
        """Each group's distribution function. The options are those of `density`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.cdf([5.0]).mean.shape
        (2, 1)
        """
        self._require_line("cdf")
        return self._estimate("cdf", read_points(x), level, simultaneous, part)

    def quantile(
        self, p: ArrayLike, *, level: float = 0.95, simultaneous: bool = False
    ) -> Estimate:
        """Each group's quantiles, for probabilities strictly between 0 and 1.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.quantile([0.25, 0.5, 0.75]).upper.shape
        (2, 3)
        """
        self._require_line("quantile")
        return self._estimate("quantile", read_probabilities(p), level, simultaneous, "all")

    def mean(self, *, level: float = 0.95) -> Estimate:
        """The mean of each group's distribution, with shape (group,).

        With bounds or masses, values beyond two far quantiles of the group count as at them, as the
        mean could otherwise be infinite. A sample of its size passes each one time in 20.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> post.mean().lower.shape
        (2,)
        """
        return self._moment("mean", level)

    def sd(self, *, level: float = 0.95) -> Estimate:
        """The standard deviation of each group's distribution, with the same limits as `mean`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> bool(post.sd().median[1] > 1)
        True
        """
        return self._moment("sd", level)

    def _moment(self, moment: MomentName, level: float) -> Estimate:
        self._require_line(moment)
        each = moments(self._problem, self._run, moment)
        return estimate_of_moments(self._problem, self._run, each, level)

    def _estimate(
        self, curve: CurveName, points: FloatArray, level: float, simultaneous: bool, part: Part
    ) -> Estimate:
        return Estimate(curves(self._problem, self._run, curve, points, part), level, simultaneous)

    def compare(self, a: Hashable, b: Hashable, *, level: float = 0.95) -> Comparison:
        """How group `a` differs from group `b`, with credible intervals of probability `level`.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 9.2, 9.0, 0.9], list("aaabbb"), rng=0)
        >>> bool(post.compare("b", "a").probability_greater.mean > 0.5)
        True
        """
        self._require_line("compare")
        return Comparison(self._problem, self._run, a, b, level)

    def _require_line(self, call: str) -> None:
        if not self._problem.kernel.has_cdf:
            raise ValueError(f"{call} is for one measurement; use marginal(column).{call}(...)")
