"""Runs BNPmix, the closest rival, if R has it. Benchmarks that need it skip otherwise."""

from functools import cache

import numpy as np

import bnpfast as bnp
from benchmarks.peers import run_peer
from examples.paper_design import simulate

SAME_MODEL = bnp.Mixture(
    process=bnp.Dirichlet(mass=1), z=0.5, kernel=bnp.Gaussian(mean=0, kappa=0.01, shape=1, scale=1)
)


def run_bnpmix(y, groups, grid, **run):
    return run_peer("BNPmix", y, groups, grid, **run)


def seconds_per_sweep(y, groups):
    """The difference of two runs, which leaves out the cost of starting and of returning draws."""
    grid = np.quantile(y, [0.25, 0.75])
    short, long = (
        run_bnpmix(y, groups, grid, chains=1, warmup=warmup, draws=2).seconds for warmup in (2, 22)
    )
    return (long - short) / 20


@cache
def seconds_per_sweep_of_a_million():
    return seconds_per_sweep(*simulate(10**6, rng=0))
