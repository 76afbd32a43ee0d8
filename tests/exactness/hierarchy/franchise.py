"""Prior probability of every partition of a tiny grouped sample under hierarchical sharing.

Each group seats its rows at tables, as a Dirichlet process does. The tables of all the groups are
then one sample from the top process (Teh, Jordan, Beal and Blei, 2006).
"""

from collections import defaultdict
from functools import cache

import numpy as np
from scipy.special import gammaln

from tests.exactness.partition_prior import list_partitions, partition_prior

N_QUANTILES = 4000


def quantiles(parameter, levels):
    """A parameter is a number, or one of SciPy's frozen laws."""
    return parameter.ppf(levels) if is_learnt(parameter) else np.array([parameter], float)


def is_learnt(parameter):
    return hasattr(parameter, "ppf")


@cache
def franchise_prior(process, concentration, groups):
    """The prior of each row of `list_partitions`, and prior means given that partition.

    `process` is a `partition_prior.Model` with a z of 0.
    """
    values = quantiles(concentration, (np.arange(N_QUANTILES) + 0.5) / N_QUANTILES)
    sizes = np.bincount(groups)[:, None]
    log_normaliser = (gammaln(values + sizes) - gammaln(values)).sum(axis=0)
    sums = defaultdict(float)
    for n_tables, seatings in _seatings(groups).items():
        chances = np.exp(n_tables * np.log(values) - log_normaliser)
        top, means = partition_prior(process, (0,) * n_tables)
        means = means | {"log_concentration": np.average(np.log(values), weights=chances)}
        for name, factor in ({"prior": 1} | means).items():
            sums[name] += chances.mean() * seatings @ (top * factor)
    prior = sums.pop("prior")
    del sums["z"], sums["n_in_shared_urn"]
    return prior, {name: total / prior for name, total in sums.items()}


@cache
def _seatings(groups):
    """By number of tables, the ways to reach (partition of rows, partition of tables)."""
    partitions = list_partitions(len(groups))
    number_of = {tuple(labels): number for number, labels in enumerate(partitions)}
    ways = {}
    for tables in partitions:
        n_tables = tables.max() + 1
        if len(set(zip(tables, groups, strict=True))) == n_tables:  # no table spans groups
            choices = list_partitions(n_tables)
            counts = ways.setdefault(n_tables, np.zeros((len(partitions), len(choices))))
            reached = [number_of[tuple(labels)] for labels in choices[:, tables]]
            counts[reached, np.arange(len(choices))] += np.exp(gammaln(np.bincount(tables)).sum())
    return ways
