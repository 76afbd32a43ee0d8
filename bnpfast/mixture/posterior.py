"""What a fitted mixture knows."""

from collections.abc import Hashable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bnpfast._arrays import FloatArray, finite_array
from bnpfast._checks import Seed, generator, whole_number
from bnpfast._core import native
from bnpfast.data.landmarks import checked_points, plot_range
from bnpfast.data.sample import Sample
from bnpfast.diagnostics import COUNT_TARGET, CURVE_TARGET, Check, diagnose, judge
from bnpfast.estimate import Curves, Estimate
from bnpfast.mixture.named_draws import cluster_counts, named_draws
from bnpfast.mixture.summary import Summary, summarise
from bnpfast.records import Records
from bnpfast.sampling import Ending

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bnpfast.mixture.model import Mixture

_MOST_SIMULATED = 10**9


class MixturePosterior:
    """The result of `Mixture.fit`.

    Attributes
    ----------
    model : Mixture
        The model that was fitted.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> post = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], ["a", "a", "b", "b"], rng=0)
    >>> post.density([0, 1, 2]).mean.shape
    (2, 3)
    """

    def __init__(
        self, model: "Mixture", sample: Sample, chains: list[Records], ending: Ending
    ) -> None:
        self.model = model
        self._sample = sample
        self._records = Records.join(chains)
        self._shape = (len(chains), len(chains[0]))
        self._ending = ending

    def __repr__(self) -> str:
        n_chains, n_draws = self._shape
        return (
            f"<MixturePosterior: {self._sample.recorded.counts.sum():,.0f} rows in "
            f"{len(self.groups):,} groups, "
            f"{n_chains} chains of {n_draws:,} draws>"
        )

    @property
    def groups(self) -> list[Hashable]:
        """The labels, in the order of every group axis: sorted, or a categorical's own order."""
        return list(self._sample.labels)

    @cached_property
    def draws(self) -> Mapping[str, NDArray[Any]]:
        """Read-only arrays of shape (chain, draw), with a last axis if there is one per group.

        ``sigma``, ``z``, ``mass`` (1 for the stable process) and, for Pitman-Yor, ``strength``
            The process's parameters.
        ``mean``, ``kappa``, ``scale``
            The base measure's, in the units of the data.
        ``n_clusters`` (per group), ``n_clusters_total``, ``n_shared``
            Numbers of clusters. A shared one has members from two or more groups.
        ``shared_weight`` (per group)
            The shared clusters' part of the weight that the group gives to occupied clusters.
        """
        return named_draws(self._records, self._shape, self.model.process, self._sample.scaling)

    def density(
        self, x: ArrayLike, *, level: float = 0.95, part: Literal["all", "shared", "own"] = "all"
    ) -> Estimate:
        """Each group's density, with bands from draws of the whole random density.

        Parameters
        ----------
        x : array_like of shape (point,)
            Where to evaluate it.
        level : float
            The probability of each pointwise band.
        part : "all", "shared" or "own"
            "shared" keeps only clusters with members from two or more groups, and "own" the rest.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> band = bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).density([1.0], level=0.9)
        >>> bool(band.lower[0, 0] < band.mean[0, 0] < band.upper[0, 0])
        True
        """
        points = np.atleast_1d(finite_array(x, "x", "give finite points"))
        if points.ndim != 1:
            raise ValueError(f"x has shape {points.shape}; pass a flat list of points")
        if part not in native.PARTS:
            raise ValueError(f'part is {part!r:.60}; give "all", "shared" or "own"')
        return Estimate(self._density_curves(points, part), level)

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
        m = whole_number(m, "m", least=1, most=_MOST_SIMULATED)
        size = whole_number(size, "size", least=0, most=_MOST_SIMULATED // m)
        position, rng, records = self._position_of(group), generator(rng), self._records
        sets = rng.multinomial(size, np.full(len(records), 1 / len(records)))
        counts, seed = (m * sets).astype(np.uintp), int(rng.integers(2**63))
        values = native.sample(*records.tables, counts, group=position, seed=seed)
        return self._sample.scaling.restore(values.reshape(size, m)[rng.permutation(size)])

    @property
    def converged(self) -> bool:
        """Whether every one of the `checks` passed, in a run that was not interrupted."""
        return (
            self._ending != "interrupt" and self._count_check.passed and self._density_check.passed
        )

    @property
    def checks(self) -> list[Check]:
        """The worst R-hat and effective sample size of the density and of the cluster counts."""
        return [self._density_check, self._count_check]

    def summary(self) -> Summary:
        """A readable account of the clusters, the parameters and convergence.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> print(bnp.Mixture().fit([0.3, 1.1, 0.7, 5.2], rng=0).summary())  # doctest: +ELLIPSIS
        Mixture of 4 rows in 1 group...
        """
        return summarise(self.model, self._sample, self.draws, self.checks, self._ending)

    def plot(
        self,
        x: ArrayLike | None = None,
        *,
        groups: list[Hashable] | None = None,
        level: float = 0.95,
        ax: "Axes | list[Axes] | NDArray[Any] | None" = None,
    ) -> "NDArray[Any]":
        """Draw each group's density, band and shared part over its histogram. Needs matplotlib.

        Parameters
        ----------
        x : array_like, optional
            The points to draw. By default they span the data, less any wild values.
        groups : list of labels, optional
            The groups to draw, at most 36. By default, all of them.
        level : float
            The probability of the band.
        ax : Axes or one Axes per group, optional
            Where to draw. A single Axes for several groups overlays them, without histograms.

        Returns
        -------
        ndarray of Axes
        """
        from bnpfast.plots.density import plot_densities

        points = np.linspace(*plot_range(self._sample), 400) if x is None else x
        return plot_densities(self, self._sample, points, groups, level, ax)

    def _position_of(self, group: Hashable) -> int:
        labels = self._sample.labels
        if group is None and len(labels) == 1:
            return 0
        if group not in labels:
            raise ValueError(f"group is {group!r:.60}; give one of {list(labels)!r:.200}")
        return labels.index(group)

    def _density_curves(self, x: FloatArray, part: str) -> Curves:
        scaling = self._sample.scaling
        evaluate = partial(
            _densities, self._records, scaling.standardise(x), scaling.slope(x), part
        )
        return Curves(evaluate, *self._shape, len(self._sample.labels), len(x))

    @cached_property
    def _count_check(self) -> Check:
        counts = cluster_counts(self._records, self._shape)
        per_group = np.moveaxis(counts["n_clusters"], -1, 0)
        totals = np.stack([counts["n_clusters_total"], counts["n_shared"]])
        names = [
            "the total number of clusters",
            "the number of shared clusters",
            *(f"the number of clusters in group {label!r}" for label in self._sample.labels),
        ]
        figures = diagnose(np.concatenate([totals, per_group]))
        return judge("cluster counts", figures, COUNT_TARGET, names.__getitem__)

    @cached_property
    def _density_check(self) -> Check:
        x, labels = checked_points(self._sample), self._sample.labels
        figures = np.empty((len(labels), len(x), 2))
        for place, block in self._density_curves(x, "all").blocks():
            figures[place] = diagnose(block.reshape(*block.shape[:2], *self._shape))

        def describe(group: int, point: int) -> str:
            return f"the density of group {labels[group]!r} at {x[point]:.6g}"

        return judge("density", figures, CURVE_TARGET, describe)


def _densities(
    records: Records, x: FloatArray, slopes: FloatArray, part: str, groups: slice, points: slice
) -> FloatArray:
    values = native.density(
        *records.tables,
        x[points],
        first_group=groups.start,
        n_groups=groups.stop - groups.start,
        part=native.PARTS[part],
    )
    values *= slopes[points, None]
    return values
