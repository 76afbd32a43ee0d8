"""The exact posterior of a tiny sample, found by listing every partition.

This is the oracle for the samplers, so it shares no code with them.
"""

from functools import cache

import numpy as np
from scipy.special import logsumexp

from tests.exactness.marginal_likelihood import log_box_marginals, log_column_marginals
from tests.exactness.partition_prior import Model, list_partitions, partition_prior


def exact_posterior(
    y,
    groups,
    *,
    process,
    kernel,
    z,
    sigma=0.0,
    mass=None,
    strength=None,
    tilt=1.0,
    x=(),
    upper=None,
):
    """Posterior summaries of up to seven observations in up to three groups.

    Parameters
    ----------
    y, groups : sequence
        The observations and their groups, numbered from zero with none empty. An observation may
        be a row of several values, and then so is each point of `x`.
    process : {"stable", "dirichlet", "generalized_gamma", "pitman_yor"}
    kernel : dict
        `mean`, `kappa`, `shape` and `scale` of the Normal-Inverse-Gamma base measure. For rows,
        they have an entry for each column, or `df` replaces `shape` in a Normal-Inverse-Wishart.
    z, sigma : float or pair
        A fixed value, or (a, b) for a Beta prior.
    mass, strength : float or pair
        A fixed value, or (shape, rate) for a Gamma prior.
    tilt : float
        The exponential tilt of the generalized gamma process.
    x : sequence
        Where to evaluate the predictive density.
    upper : sequence, optional
        If given, observation i is only known to lie from y[i] to upper[i]. Either may be infinite.

    Returns
    -------
    dict
        `log_evidence`; `p_n_clusters_total[k - 1]`; `mean_n_clusters[group]`; `coclustering`;
        `mean_n_shared`, of clusters that span groups; `mean_n_in_shared_urn`; `mean_sigma`,
        `mean_z` and, where the process has one, `mean_mass` or `mean_strength`; `partitions`, from
        labels numbered by first appearance to probability; and `density[group, i]` at `x[i]`.
    """
    intervals = tuple(zip(_hashable(y), _hashable(y if upper is None else upper), strict=True))
    kernel = {name: _hashable(value) for name, value in kernel.items()}
    groups = tuple(map(int, groups))
    if len(y) != len(groups) or set(groups) not in ({0}, {0, 1}, {0, 1, 2}):
        raise ValueError(f"groups is {groups}; give each y one of up to three groups, from zero")
    model = Model(process, *map(_hashable, (z, sigma, mass, strength)), tilt)
    log_evidence, posterior = _weigh_partitions(model, kernel, intervals, groups)
    _, means_given_partition = partition_prior(model, groups)
    result = {"log_evidence": log_evidence, **_summarise(posterior, np.array(groups))}
    result |= {f"mean_{name}": posterior @ means for name, means in means_given_partition.items()}
    extended = _log_evidence_with(_hashable(x), model, kernel, intervals, groups)
    result["density"] = np.exp(extended - log_evidence)
    return result


def _hashable(parameter):
    return tuple(map(_hashable, parameter)) if np.ndim(parameter) else parameter


@cache
def _log_marginals_by_subset(intervals, **kernel):
    lower, upper = np.array(intervals, dtype=float).swapaxes(0, 1)
    if lower.ndim == 2:
        return log_box_marginals(lower, upper, **kernel)
    return log_column_marginals(lower, upper, kernel)


def _weigh_partitions(model, kernel, intervals, groups):
    """The log evidence, and the posterior probability of each partition."""
    prior, _ = partition_prior(model, groups)
    by_subset = _log_marginals_by_subset(intervals, **kernel)
    subsets = _cluster_members(len(groups)) @ 2 ** np.arange(len(groups))
    with np.errstate(divide="ignore"):  # z = 1 rules some partitions out.
        log_joint = np.log(prior) + by_subset[subsets].sum(axis=1)
    log_evidence = logsumexp(log_joint)
    return log_evidence, np.exp(log_joint - log_evidence)


def _log_evidence_with(x, model, kernel, intervals, groups):
    """The log evidence once one more observation, x[i], has joined a group: (group, i)."""
    extended = [(*intervals, (point, point)) for point in x]
    return np.array(
        [
            [_weigh_partitions(model, kernel, rows, (*groups, group))[0] for rows in extended]
            for group in range(max(groups) + 1)
        ]
    )


def _cluster_members(n):
    """A Boolean (partition, cluster, observation) array, padded with empty clusters."""
    return list_partitions(n)[:, None, :] == np.arange(n)[:, None]


def _summarise(posterior, groups):
    labels, members = list_partitions(len(groups)), _cluster_members(len(groups))
    holds_group = members @ (groups[:, None] == np.unique(groups))
    return {
        "p_n_clusters_total": np.bincount(labels.max(axis=1), posterior),
        "mean_n_clusters": posterior @ holds_group.sum(axis=1),
        "mean_n_shared": posterior @ (holds_group.sum(axis=2) > 1).sum(axis=1),
        "coclustering": np.tensordot(posterior, labels[:, :, None] == labels[:, None, :], 1),
        "partitions": dict(zip(map(tuple, labels.tolist()), posterior.tolist(), strict=True)),
    }
