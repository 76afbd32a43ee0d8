"""Timing, effective sample sizes and reporting, shared by the benchmarks."""

import time

import numpy as np
from arviz_stats.base import array_stats


def timed(function, *arguments, **options):
    """The result, and the CPU seconds of all threads."""
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def timed_once(benchmark, function, *arguments, **options):
    return benchmark.pedantic(timed, (function, *arguments), options, rounds=1)


def worst_ess(draws):
    """ArviZ's bulk figure, so no side is judged by its own code. Draws are (chain, draw, ...)."""
    return float(np.min(array_stats.ess(np.moveaxis(draws, (0, 1), (-2, -1)), method="bulk")))


def best_chain_ess(draws):
    """A peer's chains often stick in different modes. This credits each with the best figure."""
    return len(draws) * max(worst_ess(chain[None]) for chain in draws)


def worst_rhat(draws):
    return float(np.max(array_stats.rhat(np.moveaxis(draws, (0, 1), (-2, -1)))))


def report(benchmark, **figures):
    benchmark.extra_info.update(figures)
    shown = (f"{name} {value:.4g}" for name, value in figures.items())
    print(f"\n{benchmark.name}: {', '.join(shown)}")
