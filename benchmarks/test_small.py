"""Effective draws per CPU second on the paper's design at n = 300, against BNPmix."""

import numpy as np
import pytest

import bnpfast as bnp
from benchmarks.bnpmix import SAME_MODEL, run_bnpmix
from benchmarks.measuring import report, timed, timed_once, worst_ess
from benchmarks.studies import PAPERS_PRIOR
from bnpfast._core import native
from bnpfast.mixture.problem import MixtureProblem
from examples.paper_design import simulate

GRID = np.linspace(-7, 7, 8)
# Effective draws a sweep, in those of its chains that do not stick.
PEERS_EFFICIENCY = {"clusters": 0.129, "density": 0.60}
RUN = {"chains": 4, "warmup": 500, "draws": 5000}


def our_speed(y, groups, repeats=4):
    """Seconds and effective sample sizes of one run, on average. Drawing the densities counts."""

    def run(seed):
        posterior = SAME_MODEL.fit(y, groups, rng=seed, threads=1, **RUN)
        return posterior.draws["n_clusters_total"], posterior.density(GRID).draws

    runs = (timed(run, seed) for seed in range(repeats))
    return np.mean([[seconds, *map(worst_ess, draws)] for draws, seconds in runs], axis=0)


@pytest.mark.parametrize("sample", range(80, 90))
def test_against_bnpmix(benchmark, sample):
    y, groups = simulate(300, rng=sample)
    peer = run_bnpmix(y, groups, GRID, **RUN | {"chains": 1})
    seconds, clusters, density = benchmark.pedantic(our_speed, (y, groups), rounds=1)
    speed, n_draws = RUN["chains"] * peer.seconds / seconds, RUN["chains"] * RUN["draws"]
    ratios = {
        f"{name}_ratio": speed * ess / n_draws / PEERS_EFFICIENCY[name]
        for name, ess in {"clusters": clusters, "density": density}.items()
    }
    report(
        benchmark,
        microseconds_per_draw=1e6 * seconds / (RUN["chains"] * (RUN["warmup"] + RUN["draws"])),
        sweep_ratio=speed,
        clusters_per_second=clusters / seconds,
        density_per_second=density / seconds,
        **ratios,
    )
    assert min(ratios.values()) >= 20


@pytest.mark.parametrize("instruction_set", native.instruction_sets())
def test_sweep_on_each_instruction_set(benchmark, instruction_set):
    problem = MixtureProblem.of(SAME_MODEL, *simulate(300, rng=10))
    sweeps = 50_000
    _, seconds = timed_once(
        benchmark, problem.start_chain(0, 0, instruction_set).advance, sweeps, np.inf, 1
    )
    report(benchmark, microseconds_per_sweep=1e6 * seconds / sweeps)


def test_default_fit(benchmark):
    """The cost of a converged fit beside the paper's prior's, and of a check of convergence."""

    def fit_all(model, **options):
        samples = (simulate(300, rng=seed) for seed in range(20))
        return [model.fit(*sample, rng=0, threads=1, **options) for sample in samples]

    posteriors, seconds = timed_once(benchmark, fit_all, bnp.Mixture())
    _, papers_seconds = timed(fit_all, PAPERS_PRIOR)
    first_round = [timed(getattr, p, "converged")[1] for p in fit_all(bnp.Mixture(), draws=1000)]
    report(
        benchmark,
        seconds_per_fit=seconds / 20,
        papers_seconds_per_fit=papers_seconds / 20,
        seconds_per_check=np.max(first_round),
    )
    assert all(posterior.converged for posterior in posteriors)
    assert seconds <= papers_seconds
