"""`BayesianMixtureRegressor`, with the methods and conventions of scikit-learn."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_consistent_length, validate_data

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray, SizeArray, read_probabilities
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.input.table import rows_by_code
from bnpfast.data.recording.inference import Resolution
from bnpfast.mixture.regression.posterior import RegressionPosterior
from bnpfast.mixture.regression.scores import predictive_means, quantiles
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.priors import Beta
from bnpfast.model.processes import Process
from bnpfast.model.sharing import Hierarchical
from bnpfast.model.support import SupportOption
from bnpfast.sklearn.base import MixtureEstimator, reusable

_QUANTILE_DRAWS = 200
_LEAST_OWN_LENGTH = 1e-4  # the share of a column's that the earlier ones must leave unexplained


class BayesianMixtureRegressor(RegressorMixin, MixtureEstimator):  # type: ignore[misc]
    """The whole distribution of `y` given `X`, for one group of rows or several related ones.

    Parameters
    ----------
    linear : bool, or list of names or positions
        The columns of `X` whose effects are held straight. Positions skip any `group_column`.
    regimes
        As in `bnpfast.Mixture.fit`.
    group_column, process, sharing, z, kernel, support, resolution, chains, draws, warmup, thin
        As in `BayesianMixture`.
    budget, n_jobs, random_state
        Likewise.

    Attributes
    ----------
    posterior_ : RegressionPosterior
        The posterior given the `fitted_columns_`.
    fitted_columns_ : ndarray of bool
        False for each column that is constant, or a linear combination of earlier ones.
    groups_ : list or None
        The groups' labels, if it was fitted with groups.
    converged_ : bool
        Whether the chains converged.

    Examples
    --------
    >>> X = np.linspace(0, 10, 200)[:, None]
    >>> y = np.random.default_rng(0).normal(3 * X[:, 0], 1)
    >>> model = BayesianMixtureRegressor(random_state=0).fit(X, y)
    >>> model.predict([[4]]).round(), model.predict_quantiles([[4]], [0.025, 0.975]).round()
    (array([12.]), array([[10., 14.]]))
    """

    posterior_: RegressionPosterior

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__predict: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        linear: Any = False,
        regimes: int | None = None,
        group_column: str | int | None = None,
        process: Process | None = None,
        sharing: Hierarchical | None = None,
        z: float | Beta | None = None,
        kernel: Gaussian | None = None,
        support: SupportOption = None,
        resolution: Resolution = "auto",
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        thin: int | None = None,
        budget: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.linear, self.regimes, self.group_column = linear, regimes, group_column
        self.process, self.sharing, self.z = process, sharing, z
        self.kernel, self.support, self.resolution = kernel, support, resolution
        self.chains, self.draws, self.warmup = chains, draws, warmup
        self.thin, self.budget = thin, budget
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: Labels = None) -> Self:
        """Draw from the posterior, given each row's label in `groups`."""
        X, y, groups = in_memory(X=X, y=y, groups=groups)
        y = validate_data(self, y=y, y_numeric=True)
        rows, groups = self._rows_and_groups(X, groups, reset=True)
        check_consistent_length(rows, y)
        limits.MIXTURE_COVARIATES.require(rows.shape[1], "X has", "select some of its columns")
        self.fitted_columns_ = _independent(rows)
        covariates = dict(zip(self._names(), rows.T, strict=True))
        linear = self.linear
        if isinstance(linear, list | tuple):
            linear = [it if isinstance(it, str) else self._names()[it] for it in linear]
        for name in np.array(self._names())[~self.fitted_columns_]:
            del covariates[name]
            linear = [it for it in linear if it != name] if isinstance(linear, list) else linear
        self.posterior_ = self._model().fit(
            y,
            groups := reusable(groups, len(rows)),
            covariates=covariates,
            linear=linear,
            regimes=self.regimes,
            resolution=self.resolution,
            **self._run(),
        )
        self.converged_ = self.posterior_.converged
        self.groups_ = None if groups is None else self.posterior_.groups
        return self

    def _names(self) -> list[str]:
        if (names := getattr(self, "feature_names_in_", None)) is None:
            return [f"x{i}" for i in range(len(self.fitted_columns_))]
        column = self.group_column
        return [
            name for name in names if name != (names[column] if isinstance(column, int) else column)
        ]

    def _terms_and_groups(self, X: ArrayLike, groups: Labels) -> tuple[FloatArray, SizeArray]:
        (rows, groups), problem = self._read(X, groups), self.posterior_._problem
        table = dict(zip(self._names(), rows.T, strict=True))
        terms = problem.design.standardise_rows(table, len(rows))
        return terms, problem.roster.positions(groups, len(rows))

    def predict(self, X: ArrayLike, *, groups: Labels = None) -> FloatArray:
        """Each row's predictive mean. `groups` has a label for each row, or is one for all."""
        terms, codes = self._terms_and_groups(X, groups)
        problem, records = self.posterior_._problem, self.posterior_._run.records
        order, means = problem.roster.order_of(codes), np.empty(len(codes))
        means[order] = predictive_means(problem, records, terms[:, order], codes[order])
        return means

    def predict_quantiles(self, X: ArrayLike, p: ArrayLike, *, groups: Labels = None) -> FloatArray:
        """The posterior medians of each row's quantiles, with shape (row, len(p))."""
        (terms, codes), p = self._terms_and_groups(X, groups), read_probabilities(p)
        problem, records = self.posterior_._problem, self.posterior_._run.records
        records, found = records.spread_over(_QUANTILE_DRAWS), np.empty((len(codes), len(p)))
        for group, rows in enumerate(rows_by_code(codes, len(problem.roster))):
            if len(rows) > 0:
                blocks = quantiles(problem, records, terms[:, rows], group, p)
                found[rows] = np.vstack([np.median(block, axis=-1) for block in blocks])
        return found

    def log_density(self, X: ArrayLike, y: ArrayLike, *, groups: Labels = None) -> FloatArray:
        """The log predictive density of each `y`, or its log probability if it is a count."""
        X, y, groups = in_memory(X=X, y=y, groups=groups)
        rows, groups = self._read(X, groups)
        table = dict(zip(self._names(), rows.T, strict=True))
        return self.posterior_.log_predictive(y, groups, covariates=table)

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Labels = None,
    ) -> float:
        """The share of the variance of `y` that `predict` explains."""
        return float(r2_score(y, self.predict(X, groups=groups), sample_weight=sample_weight))


def _independent(rows: FloatArray) -> Any:
    """A mask of the columns that add to a constant and the earlier ones."""
    kept, axes = np.zeros(rows.shape[1], bool), np.full((1, len(rows)), len(rows) ** -0.5)
    for i, column in enumerate(rows.T):
        if np.ptp(column) > 0:
            centred = (column - column.mean()) / np.ptp(column)
            rest = centred - axes.T @ (axes @ centred)
            if (length := np.linalg.norm(rest)) > _LEAST_OWN_LENGTH * np.linalg.norm(centred):
                kept[i], axes = True, np.vstack([axes, rest / length])
    return kept
