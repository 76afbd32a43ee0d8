"""Effective draws per CPU second on eight groups, against the MCMC samplers of R's sanba.

Each side fits its own default model with the same numbers of sweeps. The data suit sanba: common
normal atoms of about the width that its prior expects, and that prior is centred on them. Its
densities are computed for it free of charge, while the time to draw ours counts. Each of its chains
is credited with the effective size of its best one, and for each quantity the better sampler is
taken. The "pooled" ratios judge its chains together, as ours always are.
"""

import numpy as np
import pytest

import bnpfast as bnp
from benchmarks.designs import draw_groups, reweighted_truths
from benchmarks.measuring import best_chain_ess, report, timed, timed_once, worst_ess
from benchmarks.peers import run_peer

RUN = {"chains": 2, "warmup": 500, "draws": 3000}
N_GROUPS = 8


def our_speed(y, groups, grid, repeats=4):
    """Effective draws per second, over several runs."""
    runs = []
    for seed in range(repeats):
        posterior, fitting = timed(bnp.Mixture().fit, y, groups, rng=seed, threads=1, **RUN)
        density, drawing = timed(getattr, posterior.density(grid), "draws")
        clusters = posterior.draws["n_clusters_total"]
        runs.append([worst_ess(clusters), worst_ess(density), fitting, fitting + drawing])
    sizes, seconds = np.sum(runs, axis=0).reshape(2, 2)
    return sizes / seconds


def peer_speed(runs, ess):
    speeds = [np.array([ess(run.n_clusters), ess(run.density)]) / run.seconds for run in runs]
    return np.max(speeds, axis=0)


@pytest.mark.parametrize("sample", range(70, 73))
@pytest.mark.parametrize("size", [40, 400])
def test_against_sanba(benchmark, size, sample):
    rng = np.random.default_rng(sample)
    y, groups = draw_groups(reweighted_truths(3, N_GROUPS, rng), [size] * N_GROUPS, rng)
    grid = np.linspace(*np.quantile(y, [0.01, 0.99]), 20)
    runs = [run_peer("sanba", y, groups, grid, name, **RUN) for name in ("fit_fiSAN", "fit_CAM")]
    ours, _ = timed_once(benchmark, our_speed, y, groups, grid)
    ratios, pooled = (ours / peer_speed(runs, ess) for ess in (best_chain_ess, worst_ess))
    report(
        benchmark,
        clusters_per_second=ours[0],
        density_per_second=ours[1],
        clusters_ratio=ratios[0],
        density_ratio=ratios[1],
        pooled_clusters_ratio=pooled[0],
        pooled_density_ratio=pooled[1],
    )
    assert ratios.min() >= 100
