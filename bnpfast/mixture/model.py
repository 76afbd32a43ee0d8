"""The dependent mixture model."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from numpy.typing import ArrayLike

from bnpfast._checks import Seed
from bnpfast._core import native
from bnpfast._progress import ProgressOption
from bnpfast.data.columns import Interval, measurements
from bnpfast.data.sample import Resolution, Sample, read_sample
from bnpfast.data.support import SupportOption, read_support
from bnpfast.kernels import Gaussian, core_base
from bnpfast.mixture.posterior import MixturePosterior
from bnpfast.priors import Beta, Gamma, Normal, fixed_value
from bnpfast.processes import Process, Stable, core_process
from bnpfast.sampling import RunOptions, run_chains

_UNIFORM = Beta(1, 1)


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A mixture for each of several groups, which draw on one shared random measure and their own.

    A number fixes a parameter and a prior learns it. The defaults need no tuning, in any units.

    Parameters
    ----------
    process : Stable, Dirichlet, GeneralizedGamma or PitmanYor
        The random measures.
    z : float or Beta
        The weight of each group's own measure: 0 pools the groups, and 1 separates them.
    kernel : Gaussian
        The components and their base measure.
    support : "positive" or (low, high), optional
        The range of possible values; either end may be None. The components are then normal in the
        logarithm or the logit of the values, and results come back in the values' own units.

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

    process: Process = field(default_factory=Stable)
    z: float | Beta = _UNIFORM
    kernel: Gaussian = field(default_factory=Gaussian)
    support: SupportOption = None

    def __post_init__(self) -> None:
        if not isinstance(self.process, Process):
            raise TypeError(
                f"process is {self.process!r:.60}; give Stable(), Dirichlet(), GeneralizedGamma() "
                "or PitmanYor()"
            )
        if not isinstance(self.kernel, Gaussian):
            raise TypeError(f"kernel is {self.kernel!r:.60}; give Gaussian()")
        read_support(self.support)
        z = fixed_value(self.z, "z", Beta)
        if z is not None and not 0 <= z <= 1:
            raise ValueError(f"z is {self.z}; give a number from 0 to 1, or a Beta prior")

    @classmethod
    def from_paper(cls, y: ArrayLike, *, z: float | Beta = _UNIFORM) -> Self:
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
        return cls(process=Stable(sigma=_UNIFORM), z=z, kernel=kernel)

    def fit(
        self,
        y: ArrayLike | Interval,
        groups: Iterable[Hashable] | None = None,
        *,
        counts: ArrayLike | None = None,
        resolution: Resolution = "auto",
        chains: int = 4,
        draws: int | None = None,
        warmup: int | None = None,
        thin: int | None = None,
        budget: float | None = None,
        rng: Seed = None,
        threads: int | None = None,
        progress: ProgressOption = "auto",
    ) -> MixturePosterior:
        """Draw from the posterior.

        Parameters
        ----------
        y : array_like of shape (n,), or Interval
            One finite measurement per row, or the range that each is known to lie in.
        groups : iterable of n labels, optional
            Each row's group. Without it, all rows form one group.
        counts : array_like of shape (n,), optional
            The number of times that each row was seen.
        resolution : "auto" or float
            The width to which `y` was rounded, or 0 for exact values. "auto" reads it from ties.
            Unless it is 0, a large sample is reduced to fine cells.
        chains : int
            Independent chains, from dispersed starts.
        draws : int, optional
            Draws to keep in each chain. By default, the chains run until they have converged.
        warmup : int, optional
            Sweeps to discard at the start of each chain; 500 by default.
        thin : int, optional
            Sweeps per kept draw. With `draws` it is 1 by default; without, it grows with the run.
        budget : float, optional
            Without `draws`, the work that each chain may spend, counted in kernel evaluations.
            By default 1e11, or 3e8 per group if that is more.
        rng : int or numpy.random.Generator, optional
            The same seed gives the same draws, at any number of threads.
        threads : int, optional
            By default, one per chain, up to the number of cores.
        progress : bool or "auto"
            "auto" shows a bar in a terminal or notebook once a run has taken a second.

        Returns
        -------
        MixturePosterior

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
        options = RunOptions(
            chains=chains,
            draws=draws,
            warmup=warmup,
            thin=thin,
            budget=budget,
            rng=rng,
            threads=threads,
            progress=progress,
        )
        sample = read_sample(y, groups, counts, resolution, read_support(self.support))
        summarise = partial(MixturePosterior, self, sample)
        return run_chains(
            chain_starter(self, sample),
            summarise,
            options,
            n_groups=len(sample.labels),
            n_rows=sample.recorded.counts.sum(),
        )


def chain_starter(
    model: Mixture, sample: Sample, instruction_set: str | None = None
) -> Callable[[int, int], native.Chain]:
    """Chains start with everything shared or nothing, and with few clusters or many, in turn."""
    process = core_process(model.process, model.z, sample.recorded.counts.sum())
    base = core_base(model.kernel, sample)
    layout, table = sample.layout, sample.layout.table
    upper = None if (table.lower == table.upper).all() else table.upper

    def start(index: int, seed: int) -> native.Chain:
        return native.Chain(
            process,
            base,
            table.group_sizes,
            table.lower,
            upper,
            table.counts,
            layout.edges,
            layout.by_cells,
            seed=seed,
            start_shared=index % 2 == 0,
            start_fragmented=index % 4 in (1, 2),
            instruction_set=instruction_set.encode() if instruction_set else None,
        )

    return start
