"""The posterior of a tiny sample under hierarchical sharing, found by listing every partition.

This is the oracle for the sampler, so it shares no code with it. Atoms and drifts are integrated in
closed form. Shifts, stretches, learnt parameters and values within intervals are averaged over
Sobol's points by importance sampling, and `test_oracle.py` bounds the error of that. The stretches'
truncation is left out, so keep their spread far below it.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import gammaln, logit, ndtr, ndtri

from tests.exactness.hierarchy.franchise import franchise_prior, is_learnt, quantiles
from tests.exactness.partition_prior import Model, list_partitions

LOG2_NODES, LOG2_PILOT_NODES = 15, 11
PROPOSAL_WIDTH = 0.65  # the logistic law's scale, in the posterior's standard deviations
MOST_COORDINATES = 24
NUDGE = 1e-5
WITHIN_INTERVALS = stats.cauchy(scale=1.5)  # its tails are heavier than any posterior's
SCALES = ("shift", "stretch", "drift")


@dataclass(frozen=True, eq=False)
class Case:
    """A model and a sample. Scales and the base's scalars are numbers, or SciPy's frozen laws."""

    process: dict  # as in `tests.exactness.cases`
    kernel: dict  # of every column; or with `df` for `shape`, and a matrix as the scale
    groups: tuple
    lower: np.ndarray  # (row, column)
    upper: np.ndarray
    x: np.ndarray  # (point, column): where to evaluate densities
    concentration: object
    shift: object = 0.0
    stretch: object = 0.0
    drift: object = 0.0
    shift_units: tuple = (1.0,)

    @property
    def n_groups(self):
        return max(self.groups) + 1

    @property
    def dimension(self):
        return self.lower.shape[1]

    def prior(self, groups):
        return franchise_prior(Model(z=0.0, **self.process), self.concentration, tuple(groups))


class _Nodes:
    """Each random quantity as a function of standard normal deviates[coordinate, node].

    The last group has no rows, and takes its deviates from `unseen`.
    """

    def __init__(self, case, deviates, unseen):
        self._deviates, self.n_used, d = deviates, 0, case.dimension
        self.scales = {name: self._draw(getattr(case, name)) for name in SCALES}
        self.base = {
            name: np.array([self._draw(value) for _ in range(d if name == "mean" else 1)])
            for name, value in case.kernel.items()
        }
        self.shifts = self._maps(case, "shift", unseen[:d]) * np.c_[list(case.shift_units)]
        self.log_stretches = self._maps(case, "stretch", unseen[d : 2 * d])
        self.values = np.repeat(case.lower[..., None], deviates.shape[1], axis=-1)
        self.log_volumes = np.zeros_like(self.values[:, 0])
        for entry in zip(*np.nonzero(case.lower < case.upper), strict=True):
            low, high = WITHIN_INTERVALS.cdf([case.lower[entry], case.upper[entry]])
            values = self.values[entry] = WITHIN_INTERVALS.ppf(low + (high - low) * self._level())
            self.log_volumes[entry[0]] += np.log(high - low) - WITHIN_INTERVALS.logpdf(values)

    def _take(self, count):
        self.n_used += count
        return self._deviates[self.n_used - count : self.n_used]

    def _level(self):
        return ndtr(self._take(1)[0].clip(-6, 6))

    def _draw(self, parameter):
        return quantiles(parameter, self._level() if is_learnt(parameter) else None)

    def _maps(self, case, name, unseen):
        if not self.scales[name].any():
            return np.zeros((case.n_groups + 1, *unseen.shape))
        seen = self._take(case.n_groups * case.dimension).reshape(case.n_groups, *unseen.shape)
        return self.scales[name] * np.concatenate([seen, unseen[None]])


@cache
def _sobol(log2_nodes):
    points = stats.qmc.Sobol(MOST_COORDINATES, rng=0).random_base2(log2_nodes)
    return points.T + 2.0**-31  # off the ends


def _nodes_around(case, mean, covariance, log2_nodes):
    """Deviates with logistic tails, their nodes, and their weights under the prior."""
    levels, count = _sobol(log2_nodes), len(mean)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance))
    widths = PROPOSAL_WIDTH * np.sqrt(variances)
    deviates = mean[:, None] + (axes * widths) @ logit(levels[:count])
    log_proposal = np.log(levels[:count] * (1 - levels[:count]) / widths[:, None])
    log_weights = (stats.norm.logpdf(deviates) - log_proposal).sum(axis=0)
    nodes = _Nodes(case, deviates, ndtri(levels[count : count + 2 * case.dimension]))
    return deviates, nodes, np.exp(log_weights) / levels.shape[1]


def _posterior_nodes(case, log2_nodes):
    """Nodes, and their weights under the prior, placed where pilot runs find the posterior."""
    origin = np.zeros((MOST_COORDINATES, 1))
    count = _Nodes(case, origin, origin).n_used
    mean, covariance = np.zeros(count), np.eye(count)
    if count == 0:
        return _nodes_around(case, mean, covariance, 0)[1:]
    for _ in range(2):
        deviates, nodes, weights = _nodes_around(case, mean, covariance, LOG2_PILOT_NODES)
        weights *= _likelihood_at_nodes(case, nodes)
        mean = np.average(deviates, axis=1, weights=weights)
        covariance = np.atleast_2d(np.cov(deviates, aweights=weights))
    return _nodes_around(case, mean, covariance, log2_nodes)[1:]


def _log_predictives(residuals, covariance, df, scale, n_rows):
    """The log density of each value given each subset of the first `n_rows`, as one cluster.

    Given V ~ InverseWishart(df, scale), residuals[value, column, node] are matrix normal around 0,
    with V among columns and covariance[value, row, node] among values, whose last column holds the
    variances. So each is Student's t given the others. The result is (subset, value, node).
    """
    d = residuals.shape[1]
    result = np.empty((2**n_rows, len(residuals), residuals.shape[-1]))

    def visit(subset, residuals, covariance, df, precision, log_determinant):
        leverages = np.einsum("ab...,vb...->va...", precision, residuals)
        variances = np.maximum(covariance[:, -1], 1)  # less only for the subset's own rows
        squares = (leverages * residuals).sum(axis=1) / variances
        constant = gammaln((df + 1) / 2) - gammaln((df + 1 - d) / 2) - log_determinant / 2
        growths = np.log1p(squares)
        result[subset] = constant - d / 2 * np.log(np.pi * variances) - (df + 1) / 2 * growths
        for row in range(subset.bit_length(), n_rows):
            slopes = covariance[:, row] / variances[row]
            explained = slopes[:, None] * np.repeat(covariance[None, row], len(slopes), axis=0)
            explained[:, -1] = slopes * covariance[:, row]
            outer = leverages[row, :, None] * leverages[row] / (variances[row] * (1 + squares[row]))
            visit(
                subset | 1 << row,
                residuals - slopes[:, None] * residuals[row],
                covariance - explained,
                df + 1,
                precision - outer,
                log_determinant + growths[row],
            )

    by_node = np.moveaxis(scale, -1, 0)
    precision = np.moveaxis(np.linalg.inv(by_node), 0, -1)
    visit(0, residuals, covariance, df, precision, np.linalg.slogdet(by_node)[1])
    return result


def _log_densities(case, nodes, drift_factor=1):
    """Given each subset, of each row and then of each (group, point): (subset, value, node)."""
    n, base, every_group = len(case.groups), nodes.base, np.arange(case.n_groups + 1)
    groups = np.r_[case.groups, np.repeat(every_group, len(case.x))]
    points = np.tile(case.x[..., None], (len(every_group), 1, nodes.values.shape[-1]))
    values = np.concatenate([nodes.values, points])
    residuals = (values - nodes.shifts[groups]) / np.exp(nodes.log_stretches[groups]) - base["mean"]
    is_same = np.c_[np.eye(len(groups), n), np.ones(len(groups))]
    is_same_group = np.c_[groups[:, None] == groups[:n], np.ones(len(groups))]
    drift = drift_factor * nodes.scales["drift"]
    covariance = is_same[..., None] + is_same_group[..., None] * drift**2 + 1 / base["kappa"]
    if "df" in base:
        scale = np.asarray(case.kernel["scale"])[..., None]
        found = _log_predictives(residuals, covariance, base["df"], scale, n)
    else:
        found = sum(
            _log_predictives(column, covariance, 2 * base["shape"], 2 * base["scale"][None], n)
            for column in np.split(residuals, case.dimension, axis=1)
        )
    found -= nodes.log_stretches[groups].sum(axis=1)
    found[:, :n] += nodes.log_volumes
    return found


def _subsets(rows):
    """The bit masks of the clusters of each partition of these rows, padded with zeros."""
    labels = list_partitions(len(rows))
    return (labels[:, None, :] == np.arange(len(rows))[:, None]) @ (1 << np.asarray(rows))


def _marginals(log_densities, n):
    """The likelihood of each subset as one cluster, by the chain rule: (subset, node)."""
    logs = np.zeros((2**n, log_densities.shape[-1]))
    for subset in range(1, 2**n):
        last = subset.bit_length() - 1
        logs[subset] = logs[subset ^ 1 << last] + log_densities[subset ^ 1 << last, last]
    return np.exp(logs)


def _likelihoods(marginals, rows):
    """With shape (partition, node)."""
    return np.array([marginals[subsets].prod(axis=0) for subsets in _subsets(rows)])


def _likelihood_at_nodes(case, nodes, drift_factor=1):
    n = len(case.groups)
    log_densities = _log_densities(replace(case, x=case.x[:0]), nodes, drift_factor)
    return case.prior(case.groups)[0] @ _likelihoods(_marginals(log_densities, n), np.arange(n))


def _evidence_with_points(case, likelihoods, log_densities):
    """The evidence once one more row has joined a group at a point: (group, point)."""
    n = len(case.groups)
    densities = np.exp(log_densities[:, n:]).reshape(2**n, case.n_groups + 1, len(case.x), -1)
    joint = np.tensordot(likelihoods, densities, (1, 3))
    extended = list_partitions(n + 1)
    _, parents = np.unique(extended[:, :n], axis=0, return_inverse=True)
    companions = (extended[:, :n] == extended[:, n:]) @ (1 << np.arange(n))
    terms = joint[parents.ravel(), companions]
    return np.array([case.prior((*case.groups, g))[0] @ terms[:, g] for g in range(len(terms[0]))])


def _evidence_without(case, marginals, weights, row):
    others = np.delete(np.arange(len(case.groups)), row)
    prior, _ = case.prior(np.take(case.groups, others).tolist())
    return prior @ _likelihoods(marginals, others) @ weights


def _partition_statistics(groups):
    labels = list_partitions(len(groups))
    members = labels[:, None, :] == np.arange(len(groups))[:, None]
    sizes = members @ np.eye(max(groups) + 1)[list(groups)]  # (partition, cluster, group)
    return {
        "p_n_clusters_total": labels.max(axis=1)[:, None] == np.arange(len(groups)),
        "n_clusters": (sizes > 0).sum(axis=1),
        "n_shared": ((sizes > 0).sum(axis=2) > 1).sum(axis=1),
        "coclustering": labels[:, :, None] == labels[:, None, :],
    }


def parameter_statistics(case, scales, base, shifts, log_stretches):
    """Functions of the quantities that are random, with draws or nodes along the last axis."""
    found = {f"log_{name}": np.log(scales[name]) for name in SCALES if is_learnt(vars(case)[name])}
    found |= {f"base_{name}": base[name] for name in base if is_learnt(case.kernel[name])}
    maps = [values for values in (shifts, log_stretches) if values.any()]
    if maps:
        maps = np.concatenate(maps).reshape(-1, shifts.shape[-1])
        first, second = np.triu_indices(len(maps))
        bounded = np.tanh(maps)  # a learnt spread may leave the maps themselves no fourth moment
        found |= {"maps": maps, "products_of_maps": bounded[first] * bounded[second]}
    return found


@cache
def exact_posterior(case, log2_nodes=LOG2_NODES):
    """Posterior means, by name, and the `log_evidence`.

    `density[group, point]` ends with a group that has not been seen, and `inverse_score[row]` is
    one over the row's leave-one-out predictive. `drift_score` sums the parts' squared drifts in
    standard units, less one each, so its mean is the log evidence's slope in the log of `drift`.
    """
    rows, (nodes, weights) = np.arange(len(case.groups)), _posterior_nodes(case, log2_nodes)
    log_densities = _log_densities(case, nodes)
    marginals = _marginals(log_densities, len(rows))
    likelihoods = _likelihoods(marginals, rows) * weights
    prior, prior_means = case.prior(case.groups)
    evidence = prior @ likelihoods.sum(axis=1)
    of_partitions = prior * likelihoods.sum(axis=1) / evidence
    of_nodes = prior @ likelihoods / evidence
    by_partition = _partition_statistics(case.groups) | prior_means
    by_node = parameter_statistics(
        case, nodes.scales, nodes.base, nodes.shifts[:-1], nodes.log_stretches[:-1]
    )
    without_rows = np.array([_evidence_without(case, marginals, weights, row) for row in rows])
    nudged = _likelihood_at_nodes(case, nodes, np.exp(NUDGE)) @ weights if case.drift else evidence
    return {
        "drift_score": np.log(nudged / evidence) / NUDGE,
        **{name: np.tensordot(of_partitions, values, 1) for name, values in by_partition.items()},
        **{name: values @ of_nodes for name, values in by_node.items()},
        "log_evidence": np.log(evidence),
        "density": _evidence_with_points(case, likelihoods, log_densities) / evidence,
        "inverse_score": without_rows / evidence,
    }
