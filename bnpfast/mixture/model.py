"""The dependent mixture model."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self, Unpack, overload

from numpy.typing import ArrayLike

from bnpfast._base.checks import Seed
from bnpfast.data.input.columns import Interval, Values, has_dask_values, measurements
from bnpfast.data.input.groups import Labels
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.recording.inference import Resolutions
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.regression.posterior import RegressionPosterior
from bnpfast.mixture.regression.reading import regression_job
from bnpfast.mixture.stepper import MixtureSampler
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.mixture import MixtureModel
from bnpfast.model.priors import Beta, Gamma, Normal
from bnpfast.model.processes import Stable
from bnpfast.model.sharing import DEFAULT_Z
from bnpfast.running.identity import digest_of_inputs, twice
from bnpfast.running.options import RunKeywords, read_options
from bnpfast.running.plan import DEFAULT_WARMUP
from bnpfast.running.runner import Job, run_job

# So many shuffled rows have settled on their subsamples, and need only a short warm-up.
_MANY_ROWS, _SHORT_WARMUP = 50_000, 100


@dataclass(frozen=True, kw_only=True)
class Mixture(MixtureModel):
    """A mixture for each of several groups, which borrow from each other as far as they are alike.

    A number fixes a parameter and a prior learns it. The defaults need no tuning, in any units.

    Parameters
    ----------
    process : Stable, Dirichlet, GeneralizedGamma or PitmanYor, optional
        The random measures. By default `Dirichlet` for a hierarchy, and otherwise `Stable`.
    sharing : Hierarchical, optional
        How the groups differ; ``Hierarchical()`` by default. One group has nothing to share, so
        unless this is given it is fitted with a single random measure.
    z : float or Beta, optional
        Selects the paper's prior instead, in which groups draw on one shared measure and their
        own. It is the weight of their own: 0 pools the groups, and 1 separates them.
    kernel : Gaussian, MultivariateGaussian or DiagonalGaussian
        The components and their base measure. A `Gaussian` with nothing set, the default, stands
        for `MultivariateGaussian` when the rows have several measurements.
    support : "positive", "counts" or (low, high), optional
        The possible values; either end may be None. By default a bound, a pile at a limit or counts
        are inferred from one measurement, and ``(None, None)`` turns that off. Within bounds, the
        components are normal on a transformed scale, and answers come in the values' own units.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> y = rng.normal(np.repeat([0, 10, 0, 20], 50))
    >>> post = Mixture().fit(y, np.repeat(["a", "b"], 100), rng=0)
    >>> post.groups, post.converged
    (['a', 'b'], True)
    >>> int(np.median(post.draws["n_shared"]))
    1
    """

    @classmethod
    def from_paper(cls, y: ArrayLike, *, z: float | Beta = DEFAULT_Z) -> Self:
        """The priors of Lijoi, Nipoti and Prünster's simulation study.

        They are centred on the mean of `y` but not scaled to it, and suit clusters whose variances
        are near 1.

        Examples
        --------
        >>> Mixture.from_paper([1.0, 2.0, 6.0], z=1).kernel.mean.mean
        3.0
        """
        kernel = Gaussian(
            mean=Normal(mean=float(measurements(y).mean(dtype=float)), sd=2**0.5),
            kappa=Gamma(shape=0.5, rate=50),
            shape=1,
            scale=1,
        )
        return cls(process=Stable(sigma=Beta(1, 1)), z=z, kernel=kernel)

    @overload
    def fit(
        self,
        y: Values,
        groups: Labels = None,
        *,
        counts: ArrayLike | None = None,
        resolution: Resolutions = "auto",
        **run: Unpack[RunKeywords],
    ) -> MixturePosterior: ...
    @overload
    def fit(
        self,
        y: Values,
        groups: Labels = None,
        *,
        covariates: Any,
        linear: Any = False,
        regimes: int | None = None,
        counts: ArrayLike | None = None,
        resolution: Resolutions = "auto",
        **run: Unpack[RunKeywords],
    ) -> RegressionPosterior: ...
    def fit(
        self,
        y: Values,
        groups: Labels = None,
        *,
        covariates: Any = None,
        linear: Any = False,
        regimes: int | None = None,
        counts: ArrayLike | None = None,
        resolution: Resolutions = "auto",
        **run: Unpack[RunKeywords],
    ) -> MixturePosterior | RegressionPosterior:
        """Draw from the posterior.

        Parameters
        ----------
        y : array_like of shape (n,) or (n, d), data frame, or Interval
            Finite measurements, or for one per row the range that it is known to lie in. A Dask
            array or column of one measurement need not fit in memory.
        groups : iterable of n labels, optional
            Each row's group. Without it, all rows form one group.
        covariates : data frame, mapping of columns or array_like of shape (n, p), optional
            What one measurement's distribution may depend on. Text and categoricals are categories.
        linear : bool, or list of names
            The covariates whose effects are held straight. True holds them all.
        regimes : int, optional
            The number of regressions to mix. By default, short trial runs choose 1, 2 or 3.
        counts : array_like of shape (n,), optional
            The number of times that each row was seen.
        resolution : "auto" or float
            The width to which `y` was rounded, or 0 for exact values. "auto" reads it from ties.
            Unless it is 0, a large sample of one measurement is reduced to fine cells.
            Several measurements may each have their own.
        chains : int
            Independent chains, from dispersed starts; 4 by default.
        draws : int, optional
            Draws to keep in each chain. By default, the chains run until they have converged.
        warmup : int, optional
            Sweeps to discard at the start of each chain; 500 by default, or 100 for over 50,000
            rows of several measurements, which have by then settled on their subsamples.
        thin : int, optional
            Sweeps per kept draw. With `draws` it is 1 by default; without, it grows with the run.
        budget : float, optional
            Without `draws`, the work that each chain may spend, counted in kernel evaluations.
            By default 1e11, or 3e8 per group if that is more.
        rng : int or numpy.random.Generator, optional
            The same seed gives the same draws, at any number of threads.
        threads : int, optional
            By default, the number of cores. Only a large multivariate fit uses more than one per
            chain.
        progress : bool or "auto"
            "auto" shows a bar in a terminal or notebook once a run has taken a second.
        checkpoint : str or path, optional
            A file in which the run is kept as it goes. The same call carries on from it.
        executor : concurrent.futures.Executor, optional
            Where the chains make their sweeps, with the same draws as in this process.

        Returns
        -------
        MixturePosterior, or with covariates RegressionPosterior

        Raises
        ------
        Interrupted
            On Ctrl-C, holding the finished draws.

        Warns
        -----
        ConvergenceWarning
            If the budget runs out first.

        Examples
        --------
        >>> post = Mixture().fit([0.3, 1.1, 0.7, 5.2], ["a", "a", "b", "b"], draws=100, rng=0)
        >>> post.draws["n_clusters"].shape
        (4, 100, 2)
        """
        given: dict[str, Any] = {"covariates": covariates, "linear": linear, "regimes": regimes}
        job = self._prepare(y, groups, **given, counts=counts, resolution=resolution, **run)
        posterior: MixturePosterior | RegressionPosterior = run_job(job)
        return posterior

    def _prepare(
        self,
        y: Values,
        groups: Labels = None,
        *,
        covariates: Any = None,
        linear: Any = False,
        regimes: int | None = None,
        counts: ArrayLike | None = None,
        resolution: Resolutions = "auto",
        **run: Unpack[RunKeywords],
    ) -> Job[Any]:
        if covariates is not None:
            given = {"y": y, "groups": groups, "counts": counts, "covariates": covariates}
            return regression_job(self, given, resolution, linear, regimes, read_options(run))
        if linear is not False or regimes is not None:
            raise TypeError("linear and regimes are for a fit with covariates; give covariates=")
        if not has_dask_values(y):
            y, groups, counts = in_memory(y=y, groups=groups, counts=counts)
        options, (groups, same_groups) = read_options(run), twice(groups)
        problem = MixtureProblem.of(self, y, groups, counts, resolution)
        options.require_room(problem.n_swept_rows)
        has_settled = not problem.kernel.takes_table and problem.roster.n_rows > _MANY_ROWS
        # Sweeps by cells go far, and an open-ended run forgets its start until its checks pass.
        has_settled |= problem.data.layout.by_cells and options.draws is None
        warmup = _SHORT_WARMUP if has_settled else DEFAULT_WARMUP
        columns: dict[str, Any] = {"y": y, "counts": counts}
        if problem.data.rows is None and (table := problem.data.recorded):
            # Dask input is known by its table of values, which spares another pass over it.
            ends = Interval(table.lower, table.upper)
            columns, same_groups = {"table": ends, "counts": table.counts}, table.codes
        settings = {"resolution": resolution, "names": [it.name for it in problem.columns]}
        inputs = partial(digest_of_inputs, problem, columns, same_groups, settings)
        return Job(problem, MixturePosterior, options, warmup, inputs)

    def sampler(self, y: ArrayLike, groups: Labels = None, *, rng: Seed = None) -> MixtureSampler:
        """One chain that advances a sweep at a time, and takes new values between sweeps.

        Parameters
        ----------
        y : array_like of shape (n,) or (n, d), or data frame
            The first values, taken as exact. Default priors are scaled to these and then stay as
            they are, so they should have about the centre and spread of the later ones.
        groups, rng
            As in `fit`.

        Examples
        --------
        >>> sampler = Mixture().sampler([0.3, 1.1, 0.7, 5.2], rng=0)
        >>> sampler.step([0.2, 1.0, 0.9, 5.5])
        >>> sampler.variances.shape
        (4,)
        """
        if isinstance(y, Interval):
            raise TypeError("y is an Interval; give a sampler exact values, or use fit()")
        y, groups = in_memory(y=y, groups=groups)
        if self.support == "counts":
            raise ValueError('support is "counts", but a sampler takes exact values; use fit()')
        return MixtureSampler(MixtureProblem.of(self, y, groups, None, 0, may_change=True), y, rng)
