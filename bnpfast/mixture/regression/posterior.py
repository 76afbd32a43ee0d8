"""What a mixture that was fitted with covariates knows."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base.arrays import AnyArray, FloatArray, read_probabilities
from bnpfast._base.caching import cached_property
from bnpfast._base.checks import Seed
from bnpfast._base.frames import AxesOption, DrawAxes, Draws
from bnpfast.data.input.columns import Values
from bnpfast.data.input.covariates import named_columns
from bnpfast.data.input.pairing import in_memory
from bnpfast.mixture.checks import check_counts
from bnpfast.mixture.curves.answers import CurveAnswers
from bnpfast.mixture.named_draws import named_draws
from bnpfast.mixture.prediction import replicates
from bnpfast.mixture.prediction.answers import PredictionAnswers
from bnpfast.mixture.prediction.scores import LeaveOneOut, Waic
from bnpfast.mixture.queries import rows_for
from bnpfast.mixture.redaction import blurred
from bnpfast.mixture.regression import scores
from bnpfast.mixture.regression.centiles import Centiles
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import CENTRE
from bnpfast.mixture.regression.slopes import Slopes, slopes
from bnpfast.mixture.regression.summary import departures, heading, means_table, spill
from bnpfast.normal.checking import PredictiveCheck
from bnpfast.results.diagnostics import CURVE_TARGET, Check, diagnose, judge
from bnpfast.results.records import Run
from bnpfast.results.summary import Summary, verdict

_GUIDING_DRAWS = 64
_CHECKED_ROWS, _MOST_CHECKED_ROWS, _ROWS_FOR_CHECKED_SLOPES = 40, 240, 200
_OUTLYING = 0.1  # of the checked rows. Whether an outlier has a cluster to itself changes slowly.


class RegressionPosterior(CurveAnswers, PredictionAnswers):
    """The result of `Mixture.fit` with covariates.

    Its curves, comparisons and samples are averaged over the covariates of all the fitted rows, so
    groups are compared like for like. `at` gives them at one row of covariates.

    Attributes
    ----------
    model : Mixture
        The model that was fitted, with its default process and way of sharing filled in.

    Examples
    --------
    >>> import numpy as np, bnpfast as bnp
    >>> age = np.linspace(20, 70, 40)
    >>> post = bnp.Mixture().fit(age / 2 + np.sin(age**2), covariates={"age": age}, rng=0)
    >>> post.coefficients().mean.round(1), post.at({"age": 40}).mean().mean.round()
    (array([0.5]), array([20.]))
    """

    _problem: RegressionProblem

    def __init__(self, problem: Any, run: Run, checks: list[Check] | None = None) -> None:
        guide = problem.regimes.drawn(run.records.spread_over(_GUIDING_DRAWS)).common
        super().__init__(replace(problem, guide=guide), run, checks)

    @cached_property
    def draws(self) -> Draws:
        """Read-only arrays of shape (chain, draw, ...), as in `MixturePosterior`.

        The clusters and the base measure are those of the errors, which have no units.
        ``coefficients`` has a last axis for the terms.
        """
        problem, (records, shape) = self._problem, (self._run.records, self._run.shape)
        errors = replace(self._run, records=problem.regimes.errors(records))
        found = named_draws(problem.of_errors(), errors)
        found["coefficients"] = self._slopes.T.reshape(*shape, -1)
        if problem.regimes.n_group_columns:
            drawn, spread = problem.regimes.drawn(records), problem.scaling.spread
            found["shift"] = (spread * problem.regimes.shift_unit * drawn.shift).reshape(shape)
            found["group_shift"] = spread * drawn.own[:, :, 0, CENTRE, 0].reshape(*shape, -1)
        for values in found.values():
            values.flags.writeable = False
        return found

    def _axes(self) -> DrawAxes:
        return {**super()._axes(), "coefficients": {"term": list(self._problem.design.terms)}}

    @property
    def regimes(self) -> int:
        """The number of regressions that are mixed, with chances that follow the covariates."""
        return self._problem.regimes.count

    # ---- Covariates ----

    @cached_property
    def _slopes(self) -> FloatArray:
        return slopes(self._problem, self._run.records)

    def coefficients(self, *, level: float = 0.95) -> Slopes:
        """How far the mean moves with one unit of each term, with the others fixed.

        For a curved effect it is the slope of the nearest straight line over the fitted rows. With
        a `support`, it is on the scale of the logarithm or the logit. If over 5% of the rows are
        censored or piled at an end, or a few wild values decide the mean, it is for the median.
        """
        draws = self._slopes.reshape(-1, *self._run.shape)
        return Slopes._of(draws, self._problem.design.terms, level)

    def at(self, row: Any) -> Self:
        """This posterior, with every answer at one row of covariates and not averaged over all.

        It keeps the row when it is saved or resumed.

        Parameters
        ----------
        row : mapping, Series, data frame of one row, or sequence
            A value for each column of the covariates. An array's are named x0, x1 and so on.
        """
        problem = replace(self._problem, row=self._problem.design.standardise(row))
        return type(self)(problem, self._run, self._checks)

    def as_recorded(self) -> Self:
        """The same fit of rounded values, with every answer about the values after rounding."""
        return type(self)(self._problem.as_recorded(), self._run, self._checks)

    # ---- Scores and checks ----

    def log_predictive(
        self, y: Values, groups: Any = None, *, covariates: Any = None
    ) -> FloatArray:
        """The log predictive density of each new row, or its log probability if it is an interval.

        `groups` has a label for each row, or is one label for all of them. `covariates` has a row
        for each, and may be left out after `at`.
        """
        problem = self._problem
        if covariates is None and problem.row is None:
            raise TypeError(
                "log_predictive needs each row's covariates; give covariates=, or use at(row)"
            )
        if covariates is None:
            return super().log_predictive(y, groups)
        y, groups, table = in_memory(y=y, groups=groups, covariates=named_columns(covariates))
        new = rows_for(problem, y, groups)
        terms = problem.design.standardise_rows(table, len(new.order))[:, new.order]
        values, _ = scores.log_predictive(
            problem, self._run.records, new.entries, lambda rows: problem.basis.at(terms[:, rows])
        )
        return new.in_given_order(values + new.log_units)

    def loo(self) -> LeaveOneOut:
        """The log score of each row given its covariates and all the other rows."""
        self._require_data("loo")
        return scores.leave_one_out(self._problem, self._run.records)

    def waic(self) -> Waic:
        """The same score by the widely applicable information criterion. `loo` is more accurate."""
        self._require_data("waic")
        return scores.widely_applicable(self._problem, self._run.records)

    def predictive_check(
        self,
        statistic: Callable[[FloatArray], ArrayLike],
        group: Hashable = None,
        *,
        size: int | None = None,
        rng: Seed = None,
    ) -> PredictiveCheck:
        """Compare a statistic of a group's rows with its values in replicates of them.

        The replicates have those rows' own covariates. The rest is as in `MixturePosterior`.
        """
        self._require_data("a predictive check")
        position = self._problem.roster.position(group)
        simulate = partial(scores.replicate, self._problem, self._run.records, position)
        return replicates.check_group(self._problem, simulate, (position, 0), statistic, size, rng)

    def _check_convergence(self) -> list[Check]:
        problem, run, rows = self._problem, self._run, self._problem.fitted
        chosen = rows.spread_over(min(_CHECKED_ROWS + 2 * len(problem.roster), _MOST_CHECKED_ROWS))
        logs = problem.log_likelihood(run.records, rows.entries[chosen], rows.points(chosen)).T
        usual = np.argsort(logs.mean(axis=1))[int(_OUTLYING * len(logs)) :]
        of_rows = diagnose(logs[usual].reshape(-1, *run.shape))
        draws = slopes(problem, run.records, _ROWS_FOR_CHECKED_SLOPES).reshape(-1, *run.shape)
        places, terms = rows.order[chosen[usual]], problem.design.terms
        return [
            judge("density", of_rows, CURVE_TARGET, lambda i: f"the density at row {places[i]}"),
            judge(
                "coefficients",
                diagnose(draws),
                CURVE_TARGET,
                lambda i: f"the coefficient of {terms[i]!r}",
            ),
            check_counts(problem, run),
        ]

    def _without_data(self) -> tuple[Any, Run]:
        """The origin moves from the median, which is often a row, to a rounder place."""
        old, (problem, run) = self._problem.scaling, super()._without_data()
        column = blurred(problem.columns[0])
        records = replace(
            run.records, draws=run.records.draws.copy(), atoms=run.records.atoms.copy()
        )
        centres = self._problem.regimes.drawn(records).common[:, :, CENTRE, 0]
        centres += (old.centre - column.scaling.centre) / old.spread
        records.atom("lone_entry")[:] = -1
        hidden: dict[str, Any] = {
            "process": {},
            "hierarchy": None,
            "base": (),
            "slopes": self._slopes,
        }
        return replace(problem, columns=(column,), **hidden), replace(run, records=records)

    # ---- Display ----

    def summary(self) -> Summary:
        """A readable account of the coefficients, what else the covariates do, and convergence."""
        problem, run = self._problem, self._run
        has_curves = problem.has_data or problem.row is not None
        parts = [
            heading(problem, run),
            *([means_table(problem, self.mean())] if has_curves else []),
            *self.coefficients()._sections(),
            departures(problem, run),
            *spill(problem, self.cdf),
            verdict(self.checks, run.ending),
        ]
        return Summary(parts, self.draws, self._axes())

    def plot(
        self,
        covariate: Hashable = None,
        *,
        p: ArrayLike = (0.05, 0.5, 0.95),
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        ax: AxesOption = None,
    ) -> AnyArray:
        """Draw each group's centile curves and their bands against one covariate, over its rows.

        The other covariates are at their means, or at the row that was given to `at`.

        Parameters
        ----------
        covariate : name or number, optional
            By default, the first.
        p : array_like
            The probabilities of the centiles.
        groups, level, ax
            As in `MixturePosterior.plot`.

        Returns
        -------
        ndarray of Axes
        """
        from bnpfast.plots.centiles import CentileFit, plot_centiles

        problem, along = self._problem, Centiles(self._problem, self._run, covariate)
        of_group = partial(along.of_group, p=read_probabilities(p), level=level)
        names = problem.roster, problem.columns[0].name, along.covariate
        fit = CentileFit(*names, along.points, of_group, along.fitted_rows())
        return plot_centiles(fit, groups, ax)
