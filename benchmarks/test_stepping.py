"""What one step of `MixtureSampler` costs from Python, beside the sweep that it makes."""

import time

import numpy as np
import pytest

import bnpfast as bnp

N_STEPS = 5000


def microseconds_per_step(run):
    started = time.process_time()
    run()
    return 1e6 * (time.process_time() - started) / N_STEPS


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_a_step_costs_little_more_than_its_sweep(n):
    y = np.random.default_rng(0).normal(np.resize([0, 5, 0, 10], n))
    sampler, twin = (bnp.Mixture().sampler(y, np.arange(n) % 2, rng=0) for _ in range(2))

    def step_and_read():
        for _ in range(N_STEPS):
            sampler.step(y)
            _ = sampler.means, sampler.variances

    stepping = microseconds_per_step(step_and_read)
    sweeping = microseconds_per_step(lambda: twin._chain.advance(1 + N_STEPS, np.inf, 0))
    print(f"\n{n} rows: {stepping:.0f} us a step, of which {sweeping:.0f} us is the sweep")
    assert stepping < 50 + 1.5 * sweeping
