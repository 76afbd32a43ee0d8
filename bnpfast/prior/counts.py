"""The prior law of the number of clusters in one group."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnpfast._base import limits
from bnpfast._base.arrays import FloatArray
from bnpfast._base.checks import credible_level, whole_number
from bnpfast._core import prior as core
from bnpfast.model import processes
from bnpfast.model.processes import GeneralizedGamma, Process
from bnpfast.model.sharing import Hierarchical, check_sharing
from bnpfast.prior.hierarchy import chances_of_tables, concentration_of

Counts: TypeAlias = NDArray[np.int64]

_FIRST_NODES = 17
_MOST_NODES = 400
_NEGLIGIBLE_DROP = 40  # in log probability, from the likeliest count
_SPLINE_DEGREE = 7
_LAST_CHANGE = 1e-6  # halving the gaps once more divides the spline's error by about 2 ** 8
_LARGEST_TOTAL_ERROR = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class ClusterLaw:
    """The law of a number of clusters.

    Attributes
    ----------
    counts : ndarray
        Consecutive whole numbers. Any other has a probability below 1e-17.
    probabilities : ndarray
        The probability of each of `counts`.
    """

    counts: Counts
    probabilities: FloatArray

    def __repr__(self) -> str:
        return f"ClusterLaw(mean={self.mean:.6g}, sd={self.sd:.3g})"

    @property
    def mean(self) -> float:
        """The expected number of clusters."""
        return float(self.probabilities @ self.counts)

    @property
    def sd(self) -> float:
        """The standard deviation of the number of clusters."""
        return float(np.sqrt(self.probabilities @ (self.counts - self.mean) ** 2))

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """The least and greatest counts of an equal-tailed interval that holds at least `level`.

        Examples
        --------
        >>> from bnpfast import Dirichlet
        >>> n_clusters(Dirichlet(mass=1), 100).interval(0.9)
        (2, 8)
        """
        tail = (1 - credible_level(level)) / 2
        low = np.searchsorted(self.probabilities.cumsum(), tail)
        high = np.searchsorted(self.probabilities[::-1].cumsum(), tail)
        return int(self.counts[low]), int(self.counts[-1 - high])


def n_clusters(process: Process, n: int, *, sharing: Hierarchical | None = None) -> ClusterLaw:
    """The prior law of the number of clusters among `n` rows of one group.

    It is found by quadrature, which also averages over any priors, to a total error below 1e-6.

    Parameters
    ----------
    process : Stable, Dirichlet, GeneralizedGamma or PitmanYor
        A parameter that is left out gets the default prior of a fit to `n` rows.
    n : int
        At most 1e7, or 1e4 with `sharing`.
    sharing : Hierarchical, optional
        For a group of a hierarchy, which has fewer clusters. With a prior for `sigma`, that takes
        tens of seconds. Without it, the law is that of a lone group, or of one under any `z`.

    Returns
    -------
    ClusterLaw

    Examples
    --------
    >>> from bnpfast import Dirichlet, Hierarchical
    >>> n_clusters(Dirichlet(mass=1), 1_000_000)
    ClusterLaw(mean=14.3927, sd=3.57)
    >>> n_clusters(Dirichlet(mass=1), 2, sharing=Hierarchical(concentration=3)).probabilities
    array([0.625, 0.375])
    """
    processes.check_process(process)
    check_sharing(sharing, None)
    n = whole_number(n, "n", least=1)
    if sharing is not None:
        limits.HIERARCHY_LAW_ROWS.require(n, "n is", "use simulate_counts()")
        process = processes.with_mixture_defaults(process, n, urns=False)
        return _mixed_over_tables(process, chances_of_tables(concentration_of(sharing), n))
    limits.PRIOR_LAW_ROWS.require(n, "n is", "use simulate_counts()")
    nodes, heights = _choose_nodes(_log_chances(process, n), n)
    counts = np.arange(nodes[0], nodes[-1] + 1)
    is_complete = len(nodes) == len(counts)
    probabilities = np.exp(heights if is_complete else _interpolate(nodes, heights, counts, n))
    total = probabilities.sum()
    if not abs(total - 1) < _LARGEST_TOTAL_ERROR:
        raise _too_extreme(process)
    return ClusterLaw(counts, probabilities / total)


def _mixed_over_tables(process: Process, chances: FloatArray) -> ClusterLaw:
    """The tables are the process's rows, and `chances` are those of 1, 2, ... of them.

    The law is smooth in the logarithm of their number, so a spline through a few of them gives the
    weights of a quadrature rule. Its nodes are doubled until the result settles.
    """
    from scipy.interpolate import make_interp_spline

    tables = 1 + np.flatnonzero(chances > np.exp(-_NEGLIGIBLE_DROP) / len(chances))
    tables = np.arange(tables[0], tables[-1] + 1)
    law_of, n_nodes = cache(partial(n_clusters, process)), _FIRST_NODES
    before = np.zeros(len(chances) + 1)
    while True:
        nodes = np.unique(np.geomspace(tables[0], tables[-1], n_nodes).round().astype(int))
        weights = chances[tables - 1]
        if is_complete := len(tables) <= n_nodes or n_nodes > _MOST_NODES:
            nodes = tables
        else:
            spline = make_interp_spline(np.log(nodes), np.eye(len(nodes)), k=_SPLINE_DEGREE)
            weights = weights @ spline(np.log(tables))
        mixed = np.zeros_like(before)
        for weight, law in zip(weights, map(law_of, nodes.tolist()), strict=True):
            mixed[law.counts] += weight * law.probabilities
        if is_complete or np.abs(mixed - before).sum() < _LAST_CHANGE:
            break
        n_nodes, before = 2 * n_nodes - 1, mixed
    first, last = np.flatnonzero(mixed)[[0, -1]]
    kept = mixed[first : last + 1].clip(min=0)
    return ClusterLaw(np.arange(first, last + 1), kept / kept.sum())


def valley_sigma(process: Process, n: int, sharing: Hierarchical | None = None) -> float:
    """The sigma that gives the fewest clusters, or 0 if they rise with it from the start.

    A tilt below 1 shrinks the mass as sigma grows, so their mean can dip.
    """
    if not (isinstance(process, GeneralizedGamma) and 0 < processes.mixture_tilt(process) < 1):
        return 0.0
    from scipy.optimize import minimize_scalar

    def mean_at(sigma: float) -> float:
        return n_clusters(replace(process, sigma=sigma), n, sharing=sharing).mean

    least = minimize_scalar(mean_at, bounds=(1e-3, 1 - 1e-3), method="bounded")
    return float(least.x) if least.fun < mean_at(0) else 0.0


def _too_extreme(process: Process) -> ValueError:
    return ValueError(f"process is {process}, too extreme for quadrature; use simulate_counts")


def _log_chances(process: Process, n: int) -> Callable[[Counts], FloatArray]:
    valley = 0.0 if isinstance(getattr(process, "sigma", 0), Real) else valley_sigma(process, n)
    log_chance = cache(
        partial(core.log_count_chance, processes.core_process(process, 0, n), n, valley=valley)
    )

    def log_chances(counts: Counts) -> FloatArray:
        heights = np.array([log_chance(count) for count in counts.tolist()])
        if not np.isfinite(heights).all() or len(counts) > _MOST_NODES:
            raise _too_extreme(process)
        return heights

    return log_chances


def _choose_nodes(log_chance: Callable[[Counts], FloatArray], n: int) -> tuple[Counts, FloatArray]:
    """Close in on the likely counts, and halve each gap until a spline predicts its middle.

    The log probability is smooth in the logit of the count, so a few dozen nodes can do.
    """
    nodes = np.unique(_count_at(np.linspace(-np.log(n), np.log(n), _FIRST_NODES), n))
    while True:
        heights = log_chance(nodes)
        likely = np.flatnonzero(heights >= heights.max() - _NEGLIGIBLE_DROP)
        window = slice(max(likely[0] - 1, 0), likely[-1] + 2)
        nodes, heights = nodes[window], heights[window]
        middles, gaps = _middles(nodes, n)
        is_cliff = np.abs(np.diff(heights))[np.diff(nodes) > 1] > _NEGLIGIBLE_DROP
        if len(likely) < _FIRST_NODES:
            errors = np.ones(len(middles))
        elif is_cliff.any():  # it would make the spline ring
            errors = is_cliff.astype(float)
        else:
            predicted = _interpolate(nodes, heights, middles, n)
            errors = gaps * np.abs(np.exp(predicted) - np.exp(log_chance(middles)))
        if errors.sum() < _LAST_CHANGE:
            nodes = np.union1d(nodes, middles)
            return nodes, log_chance(nodes)
        nodes = np.union1d(nodes, middles[errors >= _LAST_CHANGE / (2 * len(errors))])


def _middles(nodes: Counts, n: int) -> tuple[Counts, Counts]:
    """A count inside each gap, and the gap's length."""
    has_gap = np.diff(nodes) > 1
    low, high = nodes[:-1][has_gap], nodes[1:][has_gap]
    return _count_at((_logit(low, n) + _logit(high, n)) / 2, n).clip(low + 1, high - 1), high - low


def _interpolate(nodes: Counts, heights: FloatArray, counts: Counts, n: int) -> FloatArray:
    from scipy.interpolate import make_interp_spline

    spline = make_interp_spline(_logit(nodes, n), heights, k=_SPLINE_DEGREE)
    return np.asarray(spline(_logit(counts, n))).clip(max=0)


def _logit(counts: Counts, n: int) -> FloatArray:
    return np.log(counts / (n + 1 - counts))


def _count_at(logits: FloatArray, n: int) -> Counts:
    return np.asarray(np.rint((n + 1) / (1 + np.exp(-logits))), np.int64)
