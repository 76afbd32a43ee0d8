"""Why the samplers depart from the urn weights that Lijoi, Nipoti and Prünster print.

The paper is "A Bayesian nonparametric model for combining data from different experiments". One
small sampler for the two-group stable process runs here with either set of weights, which also
shows that `assert_agrees` catches a wrong move.
"""

import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

from tests.exactness.agreement import assert_agrees, partition_traces
from tests.exactness.enumeration import exact_posterior
from tests.exactness.marginal_likelihood import log_marginals

Y = [-1.5, -1.2, 1.8, -1.3, 2.1, 0.4]
GROUPS = [0, 0, 0, 1, 1, 1]
KERNEL = {"mean": 0.0, "kappa": 0.25, "shape": 2.0, "scale": 0.6}
SIGMA, Z = 0.45, 0.55
SHARED = 2  # The own urns are numbered like their groups.
GROUP_MASKS = [sum(1 << i for i, g in enumerate(GROUPS) if g == group) for group in (0, 1)]
MARGINALS = np.exp(log_marginals(Y, **KERNEL)).tolist()


def normaliser(w):
    return 1 - Z + Z * (w[0] ** SIGMA + w[1] ** SIGMA)


def exact_weights(clusters, group, w):
    """Weights of a new cluster in the group's own urn and in the shared urn."""
    common = len(clusters) * SIGMA / normaliser(w)
    return common * Z * w[group] ** SIGMA, common * (1 - Z) * w[group]


def printed_weights(clusters, group, w):
    """The printed k_urn sigma z and k_urn sigma (1 - z), where k_urn counts one urn's clusters.

    The shared urn keeps its factor w, which makes these exact at z = 0 as well as at z = 1.
    """
    urns = [cluster.urn for cluster in clusters]
    return urns.count(group) * SIGMA * Z, urns.count(SHARED) * SIGMA * (1 - Z) * w[group]


@dataclass
class Cluster:
    urn: int
    members: int = 0  # A bit mask.


class UrnSampler:
    """Collapsed Gibbs sampling of clusters, their urns, and the latent proportions w."""

    def __init__(self, new_cluster_weights, rng):
        self.new_cluster_weights, self.rng = new_cluster_weights, rng
        self.clusters = [Cluster(SHARED, 1 << i) for i in range(len(Y))]
        self.w = (0.5, 0.5)

    def sweep(self):
        for i, group in enumerate(GROUPS):
            self.reallocate(1 << i, group)
        self.update_urns()
        self.update_w()
        return [next(c.members for c in self.clusters if c.members >> i & 1) for i in range(len(Y))]

    def reallocate(self, point, group):
        for cluster in self.clusters:
            cluster.members &= ~point
        self.clusters = [cluster for cluster in self.clusters if cluster.members]
        reach = {group: 1.0, 1 - group: 0.0, SHARED: self.w[group]}
        priors = [reach[c.urn] * (c.members.bit_count() - SIGMA) for c in self.clusters]
        priors += self.new_cluster_weights(self.clusters, group, self.w)
        options = [*self.clusters, Cluster(group), Cluster(SHARED)]
        weights = [
            prior * MARGINALS[option.members | point] / MARGINALS[option.members]
            for prior, option in zip(priors, options, strict=True)
        ]
        (chosen,) = self.rng.choices(options, weights)
        if not chosen.members:
            self.clusters.append(chosen)
        chosen.members |= point

    def update_urns(self):
        """An exact move, without which the printed weights could never refill an empty urn."""
        for cluster in self.clusters:
            for group, mask in enumerate(GROUP_MASKS):
                if not cluster.members & ~mask:
                    own = Z * self.w[group] ** SIGMA
                    shared = (1 - Z) * self.w[group] ** cluster.members.bit_count()
                    cluster.urn = group if self.rng.random() * (own + shared) < own else SHARED

    def update_w(self):
        """Metropolis-Hastings, from the Dirichlet that matches all but the normaliser."""
        gammas = [self.rng.gammavariate(self.exponent(group), 1) for group in (0, 1)]
        proposal = [gamma / math.fsum(gammas) for gamma in gammas]
        if self.rng.random() < (normaliser(self.w) / normaliser(proposal)) ** len(self.clusters):
            self.w = proposal

    def exponent(self, group):
        return sum(
            SIGMA if cluster.urn == group else (cluster.members & GROUP_MASKS[group]).bit_count()
            for cluster in self.clusters
        )


def check_against_enumeration(new_cluster_weights):
    sampler = UrnSampler(new_cluster_weights, random.Random(0))
    labels = [sampler.sweep() for _ in range(15_200)][200:]
    traces = partition_traces(labels, GROUPS)
    exact = exact_posterior(Y, GROUPS, process="stable", kernel=KERNEL, z=Z, sigma=SIGMA)
    assert_agrees(traces, {name: exact[name] for name in traces})


def test_exact_weights_agree_with_enumeration():
    check_against_enumeration(exact_weights)


def test_printed_weights_do_not():
    with pytest.raises(AssertionError, match="disagrees"):
        check_against_enumeration(printed_weights)
