"""`BayesianMixture`, with the methods and conventions of scikit-learn."""

from collections.abc import Hashable
from dataclasses import replace
from operator import length_hint
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from bnpfast._base.arrays import BoolArray, FloatArray, IndexArray, finite_array, require_all
from bnpfast._base.checks import positive_number, whole_number
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.recording.inference import Resolutions
from bnpfast.mixture.model import Mixture
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.model.kernels import Kernel, family_of
from bnpfast.model.priors import Beta
from bnpfast.model.processes import Process
from bnpfast.model.sharing import Hierarchical
from bnpfast.model.support import SupportOption
from bnpfast.sklearn import redundancy
from bnpfast.sklearn.base import MixtureEstimator, reusable
from bnpfast.sklearn.components import Components
from bnpfast.sklearn.redundancy import Redundancy


class BayesianMixture(DensityMixin, MixtureEstimator):  # type: ignore[misc]
    """A density and its clusters, for one group of rows or several related ones.

    It has the methods of scikit-learn's ``BayesianGaussianMixture``, and learns the number of
    components. Scores average over the posterior, and components are the clusters of its
    `partition`.

    Name the groups with `group_column`, so that they go wherever the rows do. They may also be
    passed to every method as `groups`, but scikit-learn's searches hand that argument to the
    splitter alone unless metadata routing is on.

    Parameters
    ----------
    group_column : str or int, optional
        The name or position of the column of `X` that holds each row's group. The other columns
        are the measurements, and the attributes and samples are of those alone.
    process, sharing, z, kernel, support
        As in `bnpfast.Mixture`. None is that class's default, so the groups share by
        `Hierarchical()` unless `z` selects the paper's prior.
    reg_covar : float
        A column that is constant, or a linear combination of earlier ones, stays out of the
        mixture. It is normal around that combination, with this added to its variance.
    resolution, chains, draws, warmup, thin, budget
        As in `bnpfast.Mixture.fit`. By default, the chains run until they have converged.
    n_jobs : int, optional
        The number of threads, as scikit-learn reads it. The fit does not depend on it.
    random_state : int or numpy.random.RandomState, optional

    Attributes
    ----------
    posterior_ : MixturePosterior
        The posterior of the `fitted_columns_`.
    fitted_columns_ : ndarray of bool
        False for each column that is constant or collinear, and so stays out of the mixture.
    groups_ : list or None
        The groups' labels, if it was fitted with groups.
    converged_ : bool
        Whether the chains converged.
    n_components_ : int
        The number of clusters in the posterior's `partition`.
    weights_, means_, covariances_ : ndarray
        The moments of the fitted rows under `predict_proba`, with a first axis for the components.
        They and the components are worked out on first use.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(np.repeat([[0, 0], [9, 9]], [60, 40], axis=0))
    >>> model = BayesianMixture(random_state=0).fit(X)
    >>> model.predict([[0, 0], [9, 9]])
    array([0, 1])
    >>> model.weights_.round(1)
    array([0.6, 0.4])
    >>> sites = np.arange(100) % 2
    >>> BayesianMixture(group_column=-1, draws=50).fit(np.column_stack([X, sites])).groups_
    [0.0, 1.0]
    """

    posterior_: MixturePosterior

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__predict: ClassVar = {"groups": True}
    __metadata_request__predict_proba: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        group_column: str | int | None = None,
        process: Process | None = None,
        sharing: Hierarchical | None = None,
        z: float | Beta | None = None,
        kernel: Kernel | None = None,
        support: SupportOption = None,
        reg_covar: float = 1e-6,
        resolution: Resolutions = "auto",
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        thin: int | None = None,
        budget: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.group_column = group_column
        self.process, self.sharing, self.z = process, sharing, z
        self.kernel, self.support = kernel, support
        self.reg_covar, self.resolution = reg_covar, resolution
        self.chains, self.draws, self.warmup = chains, draws, warmup
        self.thin, self.budget = thin, budget
        self.n_jobs, self.random_state = n_jobs, random_state

    # ---- Fitting ----

    def fit(self, X: ArrayLike, y: object = None, *, groups: Labels = None) -> Self:
        """Draw from the posterior, given each row's label in `groups`. `y` is ignored."""
        model, least_variance = self._model(), positive_number(self.reg_covar, "reg_covar")
        rows, groups = self._rows_and_groups(X, groups, reset=True)
        groups, kept = reusable(groups, len(rows)), _columns_to_fit(rows, model)
        self.posterior_ = replace(model, kernel=_kernel_of_columns(model.kernel, kept)).fit(
            rows[:, kept],
            groups,
            resolution=_of_columns(self.resolution, kept),
            **self._run(),
        )
        self._redundancy = Redundancy.of(rows, kept, least_variance)
        self.fitted_columns_, self.converged_ = kept, self.posterior_.converged
        self.groups_ = None if groups is None else self.posterior_.groups
        self._components = Components(self.posterior_, rows, kept, groups)
        return self

    def fit_predict(self, X: ArrayLike, y: object = None, *, groups: Labels = None) -> IndexArray:
        """Fit, and return each row's likeliest component."""
        groups = reusable(groups, len(np.asarray(X)))
        return self.fit(X, groups=groups).predict(X, groups=groups)

    # ---- Components ----

    @property
    def n_components_(self) -> int:
        check_is_fitted(self)
        return self.posterior_.partition().n_clusters

    @property
    def weights_(self) -> FloatArray:
        check_is_fitted(self)
        return self._components.moments.weights

    @property
    def means_(self) -> FloatArray:
        check_is_fitted(self)
        return self._components.moments.means

    @property
    def covariances_(self) -> FloatArray:
        check_is_fitted(self)
        covariances = self._components.moments.covariances
        return covariances + self.reg_covar * np.eye(covariances.shape[-1])

    # ---- New rows ----

    def predict(self, X: ArrayLike, *, groups: Labels = None) -> IndexArray:
        """Each row's likeliest component. `groups` has a label for each row, or is one for all."""
        rows, groups = self._read(X, groups)
        return self._components.likeliest(rows, groups)

    def predict_proba(self, X: ArrayLike, *, groups: Labels = None) -> FloatArray:
        """The probability of each component, given that the row is in one and not in a new one."""
        rows, groups = self._read(X, groups)
        return self._components.probabilities(rows, groups)

    def score_samples(self, X: ArrayLike, *, groups: Labels = None) -> FloatArray:
        """Each row's log predictive density."""
        rows, groups = self._read(X, groups)
        fitted = self.posterior_.log_predictive(rows[:, self.fitted_columns_], groups)
        return fitted + self._redundancy.log_density(rows)

    def score(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        groups: Labels = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The mean log predictive density, weighted if there are weights. `y` is ignored."""
        X, groups, sample_weight = in_memory(X=X, groups=groups, sample_weight=sample_weight)
        scores = self.score_samples(X, groups=groups)
        if sample_weight is None:
            return float(scores.mean())
        weights = finite_array(sample_weight, "sample_weight")
        if weights.shape != scores.shape or weights.min() < 0 or not weights.any():
            raise ValueError(
                f"sample_weight is {weights!r:.60}; give a weight from 0 up for each of the "
                f"{len(scores):,} rows, and not all 0"
            )
        return float(np.average(scores, weights=weights))

    def sample(
        self, n_samples: int = 1, *, group: Hashable = None
    ) -> tuple[FloatArray, IndexArray]:
        """Rows from a group's predictive density, and a draw of each one's component."""
        check_is_fitted(self)
        self._check_groups(group, "group")
        size, rng = whole_number(n_samples, "n_samples", least=1), self._generator()
        fitted = self.posterior_.sample(size, group, rng=rng).reshape(size, -1)
        rows = self._redundancy.complete(fitted, rng)
        chances = self._components.probabilities(rows, group).cumsum(axis=1)[:, :-1]
        return rows, np.sum(chances < rng.random((size, 1)), axis=1)


def _columns_to_fit(rows: FloatArray, model: Mixture) -> BoolArray:
    """A learnt scale would shrink to 0 along a redundant column. A given one cannot."""
    require_all(np.abs(rows) <= redundancy.LARGEST_VALUE, rows, "X", "rescale that column")
    if model.kernel.scale is not None:
        return np.ones(rows.shape[1], bool)
    family = family_of(model.kernel)
    is_diagonal = family.has_column_axis and not family.has_correlations
    return redundancy.varying_columns(rows) if is_diagonal else redundancy.independent_columns(rows)


def _of_columns(option: Any, kept: BoolArray) -> Any:
    """An option may have a value for each column, or one for all."""
    if not isinstance(option, tuple | list | np.ndarray) or length_hint(option) != len(kept):
        return option
    chosen = [option[column] for column in np.flatnonzero(kept)]
    return chosen if len(chosen) > 1 else chosen[0]


def _kernel_of_columns(kernel: Any, kept: BoolArray) -> Any:
    if kept.all():
        return kernel
    return replace(kernel, **{name: _of_columns(v, kept) for name, v in vars(kernel).items()})
