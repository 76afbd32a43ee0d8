"""A thousand small fits, and a Dask array of a billion rows.

BNPFAST_BENCH_SCALE=0.1 runs them at a tenth of the size.
"""

import os
import resource
import time

import dask.array as da
import numpy as np

import bnpfast as bnp
from benchmarks.measuring import report, timed
from bnpfast.mixture.problem import MixtureProblem
from examples.paper_design import simulate
from tests.batch.cluster import local_cluster

SCALE = float(os.environ.get("BNPFAST_BENCH_SCALE", 1))
N_FITS, N_ROWS = round(1000 * SCALE), round(1e9 * SCALE)


class TimedChain:
    """Adds the CPU seconds of each call into the core's sweeps to a list."""

    def __init__(self, chain, seconds):
        self._chain, self._seconds = chain, seconds

    def __getattr__(self, name):
        return getattr(self._chain, name)

    def advance(self, *arguments):
        start = time.thread_time()
        tables = self._chain.advance(*arguments)
        self._seconds.append(time.thread_time() - start)
        return tables


def test_a_thousand_small_fits(benchmark, monkeypatch):
    datasets = [simulate(300, rng=seed) for seed in range(N_FITS)]
    in_sweeps, start_chain = [], MixtureProblem.start_chain
    monkeypatch.setattr(
        MixtureProblem, "start_chain", lambda *given: TimedChain(start_chain(*given), in_sweeps)
    )

    def run(workers):
        in_sweeps.clear()
        start = time.perf_counter()
        batch, seconds = timed(bnp.fit_many, bnp.Mixture(), datasets, rng=0, workers=workers)
        assert list(batch.converged.values()) == [True] * N_FITS
        return time.perf_counter() - start, seconds, sum(in_sweeps)

    wall, seconds, sweeping = benchmark.pedantic(run, (1,), rounds=1)
    wall_on_two, seconds_on_two, _ = run(2)
    report(
        benchmark,
        seconds_per_fit=seconds / N_FITS,
        times_the_sweeps=seconds / sweeping,
        speed_up_on_two=wall / wall_on_two,
        cpu_ratio_on_two=seconds_on_two / seconds,
    )
    assert seconds <= 1.3 * sweeping
    assert wall >= 1.8 * wall_on_two


def peak_gigabytes():
    """Linux counts in kilobytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def test_a_dask_array_of_a_billion_rows(benchmark, tmp_path):
    """Half of each of two groups is in a cluster at 0, and the rest at 6 or at -6."""
    rng, shape = da.random.default_rng(0), {"size": N_ROWS, "chunks": 10**7}
    kind = rng.integers(4, dtype=np.int8, **shape)
    groups = kind % 2
    y = rng.normal(**shape) + (kind // 2) * (6 - 12 * groups)
    with local_cluster(tmp_path, memory_limit="2GB") as client:
        workers, start = set(client.nthreads()), time.perf_counter()
        posterior = benchmark.pedantic(bnp.Mixture().fit, (y, groups), {"rng": 0}, rounds=1)
        seconds, peak = time.perf_counter() - start, max(client.run(peak_gigabytes).values())
        assert set(client.nthreads()) == workers  # none was restarted for its memory
    error = np.abs(posterior.cdf([-6, 0, 6]).mean - [[0, 0.25, 0.75], [0.25, 0.75, 1]]).max()
    report(benchmark, wall_seconds=seconds, gigabytes_a_worker=peak, cdf_error=error)
    assert posterior.converged
    assert error < 5 / np.sqrt(N_ROWS)
    assert peak < 2
