"""Data sets, and their numbers of clusters, drawn from a model's prior."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bnpfast._base import arrays, limits
from bnpfast._base.arrays import AnyArray, FloatArray, IndexArray, LabelArray, SizeArray
from bnpfast._base.checks import Seed, generator, whole_number
from bnpfast.data.input.columns import Values
from bnpfast.data.reading import read_data
from bnpfast.mixture.model import Mixture
from bnpfast.model.kernels.gaussian import Gaussian, with_defaults
from bnpfast.model.processes import with_mixture_defaults
from bnpfast.model.scaling import Scaling
from bnpfast.model.support import Support, read_support
from bnpfast.prior.gaussian import GaussianAtoms, draw_base
from bnpfast.prior.hierarchy import Variation, with_hierarchy_defaults
from bnpfast.prior.partitions import Partition, draw_partition

_DENSITY_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Simulation:
    """A data set drawn from the prior, and the truth behind it.

    Attributes
    ----------
    y, groups, labels : ndarray of shape (n,)
        Each row's value, group and cluster. The last two count from 0, by first appearance.
    truth : dict
        The parameters and numbers of clusters, under the names of a posterior's `draws`.
    atoms : GaussianAtoms
        The `mean` and `sd` of each cluster, before any group's shift, stretch and drift.
    density : ndarray of shape (group, point), or None
        The groups' random densities at `x`, if that was given.
    model : Mixture
        The model with its defaults spelled out, so that a fit to `y` has this same prior, except
        that its groups stretch about the median of `y`.
    """

    y: FloatArray
    groups: IndexArray
    labels: LabelArray
    truth: dict[str, Any]
    atoms: GaussianAtoms
    density: FloatArray | None
    model: Mixture


def simulate(
    model: Mixture,
    sizes: int | Iterable[int],
    *,
    like: Values | None = None,
    x: ArrayLike | None = None,
    rng: Seed = None,
) -> Simulation:
    """Draw the parameters, the clusters and the values, exactly.

    Parameters
    ----------
    model : Mixture
    sizes : int or iterable of int
        The rows of each group, at most 1e8 in all.
    like : array_like or Interval, optional
        A sample that gives the defaults their centre and spread. Without it these are 0
        and 1, on the transformed scale if the model has a `support`.
    x : array_like of shape (point,), optional
        Where to evaluate the densities that the rows came from. Each is the average over the atoms
        of 10,000 further rows: unbiased, and within a standard error of 0.005 on any probability.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Simulation

    Examples
    --------
    >>> data = simulate(Mixture(support="positive"), [30, 20], x=[0.5, 1, 2], rng=0)
    >>> data.y.shape, data.density.shape, bool(data.y.min() > 0)
    ((50,), (2, 3), True)
    """
    group_sizes, rng = _read_sizes(sizes), generator(rng)
    model = _with_process(model, group_sizes)
    if not isinstance(model.kernel, Gaussian):
        raise TypeError(
            f"the model's kernel is {model.kernel!r:.60}; only Gaussian() can be simulated"
        )
    scaling, n_groups = _scaling(read_support(model.support), like), len(group_sizes)
    kernel = with_defaults(model.kernel, scaling)
    sharing = model.sharing and with_hierarchy_defaults(model.sharing, scaling, group_sizes)
    points = None if x is None else _read_points(x, n_groups)
    partition = _draw_partition(model, group_sizes, rng, 0 if points is None else _DENSITY_ROWS)
    base = draw_base(kernel, rng)
    variation = Variation.draw(sharing, scaling, n_groups, rng) if sharing else None
    groups = np.repeat(np.arange(n_groups), group_sizes.astype(np.intp))
    components = _Components(base, variation, n_groups, rng)
    used = components.draw_for(partition.labels, groups)
    atoms, y = components.atoms, components.versions.draw_values(used, rng)
    density = None
    if points is not None:
        used = components.draw_for(partition.later_labels, np.arange(n_groups)[:, None])
        density = _densities(components.versions, used, points, scaling.support)
    truth = partition.truth | {name: base[name] for name in ("mean", "kappa", "scale")}
    truth |= variation.truth if variation else {}
    model = replace(model, sharing=sharing, kernel=kernel)
    y = scaling.support.record(y)
    return Simulation(y, groups, partition.labels, truth, atoms, density, model)


class _Components:
    """The atoms, and the groups' versions of them, which are drawn as rows come to need them."""

    def __init__(
        self,
        base: dict[str, float],
        variation: Variation | None,
        n_groups: int,
        rng: np.random.Generator,
    ) -> None:
        self._base, self._variation, self._n_groups, self._rng = base, variation, n_groups, rng
        self.atoms = self.versions = GaussianAtoms(np.empty(0), np.empty(0))
        self._parts: IndexArray = np.empty(0, np.intp)  # the one that each version is for

    def draw_for(self, labels: LabelArray, groups: IndexArray) -> AnyArray:
        """Return each row's position in `versions`."""
        n_unseen = max(0, int(labels.max()) + 1 - len(self.atoms.mean))
        self.atoms = self.atoms.followed_by(GaussianAtoms.draw(self._base, n_unseen, self._rng))
        if self._variation is None:
            self.versions = self.atoms
            return labels
        parts = labels.astype(np.intp) * self._n_groups + groups
        unseen = np.setdiff1d(parts, self._parts)
        drawn = self._variation.draw_versions(self.atoms, unseen, self._rng)
        self.versions = self.versions.followed_by(drawn)
        self._parts = np.append(self._parts, unseen)
        order = self._parts.argsort()
        return order[np.searchsorted(self._parts[order], parts)]


def simulate_counts(
    model: Mixture, sizes: int | Iterable[int], *, draws: int = 1000, rng: Seed = None
) -> dict[str, AnyArray]:
    """Independent, exact draws of the numbers of clusters in several groups.

    Parameters
    ----------
    model : Mixture
        Only its process, and its `concentration` or `z`, matter.
    sizes : int or iterable of int
        The rows of each group.
    draws : int
        At most 1e6, and at most 1e9 divided by the rows.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    dict
        `n_clusters` of shape (draw, group); `n_clusters_total`, `n_shared`, the process's
        parameters and `concentration` or `z`, of shape (draw,).

    Examples
    --------
    >>> counts = simulate_counts(Mixture(z=1), [100, 50], rng=0)
    >>> counts["n_clusters"].shape, int(counts["n_shared"].max())
    ((1000, 2), 0)
    """
    group_sizes, rng = _read_sizes(sizes), generator(rng)
    model, n_rows = _with_process(model, group_sizes), int(group_sizes.sum())
    draws, remedy = whole_number(draws, "draws", least=1), "make them in several calls"
    limits.PRIOR_DRAWS.require(draws, "draws is", remedy)
    limits.NUMBERS.require(draws * n_rows, f"draws is {draws}, so the labels would be", remedy)
    truths = [_draw_partition(model, group_sizes, rng).truth for _ in range(draws)]
    return {name: np.array([truth[name] for truth in truths]) for name in truths[0]}


def _with_process(model: Mixture, sizes: SizeArray) -> Mixture:
    """With the way of sharing and the process that a fit to such groups would have."""
    if not isinstance(model, Mixture):
        raise TypeError(f"model is {model!r:.60}; give a Mixture, such as Mixture(process=...)")
    model = model._for_groups(len(sizes))
    assert model.process is not None
    process = with_mixture_defaults(model.process, int(sizes.sum()), urns=model.sharing is None)
    return replace(model, process=process)


def _draw_partition(
    model: Mixture, sizes: SizeArray, rng: np.random.Generator, n_later: int = 0
) -> Partition:
    sharing = model.sharing or model.z
    assert sharing is not None
    assert model.process is not None
    return draw_partition(model.process, sharing, sizes, rng, n_later)


def _scaling(support: Support, like: Values | None) -> Scaling:
    if like is None:
        return Scaling(support, 0, 1)
    try:
        return read_data(like, support=support).scales[0].scaling
    except (TypeError, ValueError) as error:
        raise type(error)(f"like is read as a fit reads y, and {error}") from error


def _read_sizes(sizes: int | Iterable[int]) -> SizeArray:
    named: dict[str, object] = {"sizes": sizes}
    if np.iterable(sizes) and not isinstance(sizes, str | bytes | Mapping | Set):
        given = list(islice(sizes, limits.GROUPS.most + 1))  # they may be endless
        limits.GROUPS.require(len(given), "sizes has at least", "simulate fewer groups")
        named = {f"sizes[{index}]": size for index, size in enumerate(given)}
    checked = [whole_number(size, name, least=1) for name, size in named.items()]
    if not checked:
        raise ValueError("sizes is empty; give the rows of at least one group")
    limits.SIMULATED_ROWS.require(sum(checked), "sizes sum to", "simulate fewer")
    return np.array(checked, np.uintp)


def _read_points(x: ArrayLike, n_groups: int) -> FloatArray:
    points = arrays.read_points(x)
    subject = f"x has {len(points):,} points, so {n_groups:,} groups' densities would need"
    limits.NUMBERS.require(
        n_groups * max(len(points), _DENSITY_ROWS), subject, "ask for fewer points"
    )
    return points


def _densities(
    atoms: GaussianAtoms, labels: LabelArray, points: FloatArray, support: Support
) -> FloatArray:
    on_line = support.to_line(points)
    return np.array([atoms.mean_density(rows, on_line) for rows in labels]) * support.slope(points)
