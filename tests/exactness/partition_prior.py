"""Prior probability of every partition of a tiny grouped sample, summed over urn assignments."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.special import gammaln, roots_jacobi

from tests.exactness.latent_integrals import (
    GeneralizedGamma,
    PitmanYor,
    Stable,
    integrate,
    own_urn_states,
)

BETA_NODES = 12
GAMMA_NODES = 24
LATENT_NODES = {1: 96, 2: 40, 3: 28}  # Per dimension, by number of groups.
REFINEMENTS = (1, 1.5, 2.5)
TOTAL_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Model:
    """A number fixes a parameter. A pair is a Beta prior (sigma, z) or a Gamma prior."""

    process: str
    z: float | tuple
    sigma: float | tuple = 0.0
    mass: float | tuple | None = None
    strength: float | tuple | None = None
    tilt: float = 1.0

    def __post_init__(self):
        if self.process == "dirichlet" and self.sigma != 0:
            raise ValueError(f"sigma is {self.sigma}, but the Dirichlet process has sigma = 0")
        if self.sigma == 0 and (self.process in ("stable", "pitman_yor") or self.tilt == 0):
            raise ValueError(f"{self.process} with tilt {self.tilt} needs a positive sigma")

    def quadrature(self):
        """Yield (parameter values, weight) over the prior of the parameters."""
        rules = {"sigma": _beta_rule(self.sigma), "z": _beta_rule(self.z)}
        for name in ("mass", "strength"):
            if getattr(self, name) is not None:
                rules[name] = _gamma_rule(getattr(self, name))
        for node in product(*(zip(*rule, strict=True) for rule in rules.values())):
            values, weights = zip(*node, strict=True)
            yield dict(zip(rules, values, strict=True)), np.prod(weights)

    def process_at(self, sigma, z, mass=None, strength=None):
        match self.process:
            case "stable":
                return Stable(sigma, z)
            case "generalized_gamma" if self.tilt == 0:
                return Stable(sigma, z)
            case "generalized_gamma" | "dirichlet":
                # Measuring u in units of the tilt moves the tilt into the mass.
                return GeneralizedGamma(sigma, z, mass * self.tilt**sigma)
            case "pitman_yor":
                return PitmanYor(sigma, z, strength)
        raise ValueError(f"unknown process {self.process!r}")


@cache
def list_partitions(n):
    """A (partition, observation) array of labels, numbered by first appearance."""
    rows = [(0,)]
    for _ in range(n - 1):
        rows = [(*row, label) for row in rows for label in range(max(row) + 2)]
    return np.array(rows)


@cache
def partition_prior(model, groups):
    """The prior of each row of `list_partitions`, and prior means given that partition.

    The probabilities are not normalised, so their sum measures the error of the quadrature over
    the latent variables. That is refined until the sum is one, or else refused.
    """
    assignments = _urn_assignments(groups)
    for refinement in REFINEMENTS:
        order = round(refinement * LATENT_NODES[len(assignments.sizes)])
        probabilities, means = _average_over_parameters(model, assignments, order)
        if abs(probabilities.sum() - 1) < TOTAL_TOLERANCE:
            return probabilities, means
    raise ArithmeticError(f"the prior of {model} sums to {probabilities.sum()}, not to one")


def _average_over_parameters(model, assignments, order):
    total, moments = 0.0, {}
    for parameters, weight in model.quadrature():
        joint = weight * assignments.probabilities(model.process_at(**parameters), order)
        total = total + joint
        for name, value in {**parameters, "n_in_shared_urn": assignments.n_in_shared_urn}.items():
            moments[name] = moments.get(name, 0.0) + value * joint
    prior = assignments.sum_by_partition(total)
    divisor = np.where(prior > 0, prior, 1.0)  # z = 1 rules some partitions out.
    return prior, {name: assignments.sum_by_partition(m) / divisor for name, m in moments.items()}


class _UrnAssignments:
    """Every way to place the clusters of every partition in urns.

    The prior sees only a partition's profile, the number of members of each group in each cluster,
    so assignments are listed once per profile.
    """

    def __init__(self, groups):
        self.sizes = tuple(np.bincount(groups))
        profiles, self._profile_of_partition = _distinct_profiles(groups)
        rows = [
            (number, *self._table_index(profile, shared), sum(shared))
            for number, profile in enumerate(profiles)
            for shared in _choices_of_shared_urn(profile)
        ]
        self._profile, *self._states, self.n_clusters, self.n_in_shared_urn = np.array(rows).T
        self._cluster_sizes = profiles.sum(axis=2)

    def probabilities(self, process, order):
        integrals = integrate(process, self.sizes, order)[*self._states, self.n_clusters - 1]
        n_own = self.n_clusters - self.n_in_shared_urn
        urn_weights = process.z**n_own * (1 - process.z) ** self.n_in_shared_urn
        sizes = np.maximum(self._cluster_sizes, 1)  # Padding then contributes a factor of one.
        log_rising = gammaln(sizes - process.sigma) - gammaln(1 - process.sigma)
        return integrals * urn_weights * np.exp(log_rising.sum(axis=1))[self._profile]

    def sum_by_partition(self, values):
        return np.bincount(self._profile, values)[self._profile_of_partition]

    def _table_index(self, profile, shared):
        clusters = profile[: len(shared)]
        own = clusters[~np.array(shared)]
        states = zip(self.sizes, own.sum(axis=0), (own > 0).sum(axis=0), strict=True)
        return *(own_urn_states(size).index((m, k)) for size, m, k in states), len(clusters)


_urn_assignments = cache(_UrnAssignments)


def _distinct_profiles(groups):
    """Counts shaped (profile, cluster, group), empty clusters last, and each partition's index."""
    n, n_groups = len(groups), max(groups) + 1
    in_cluster = list_partitions(n)[:, None, :] == np.arange(n)[:, None]
    counts = in_cluster @ np.eye(n_groups, dtype=int)[list(groups)]
    ranking = np.lexsort(np.moveaxis(-counts, 2, 0))
    ranked = np.take_along_axis(counts, ranking[..., None], axis=1)
    profiles, index = np.unique(ranked, axis=0, return_inverse=True)
    return profiles, index.ravel()


def _choices_of_shared_urn(profile):
    """Whether each cluster is in the shared urn, as one that spans groups must be."""
    spans = np.count_nonzero(profile, axis=1)
    return product(*([True] if span > 1 else [False, True] for span in spans if span))


def _beta_rule(prior, order=BETA_NODES):
    if not isinstance(prior, tuple):
        return [prior], [1.0]
    a, b = prior
    nodes, weights = roots_jacobi(order, b - 1, a - 1)
    return (nodes + 1) / 2, weights / weights.sum()


def _gamma_rule(prior):
    """A reweighted Beta rule in value / (value + prior mean).

    Partition probabilities have poles just left of zero, which slow Gauss-Laguerre rules down.
    """
    if not isinstance(prior, tuple):
        return [prior], [1.0]
    shape, rate = prior
    fractions, weights = _beta_rule((shape, shape), GAMMA_NODES)
    odds = fractions / (1 - fractions)
    weights = weights * np.exp(shape * (2 * np.log((1 + odds) / 2) + 1 - odds))
    matters = weights > 1e-12 * weights.max()
    return odds[matters] * shape / rate, weights[matters] / weights[matters].sum()
