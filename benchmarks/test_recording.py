"""Bounds, piles and counts under the defaults. recording_study.py has the method."""

import numpy as np

import bnpfast as bnp
from benchmarks.measuring import report
from benchmarks.recording_study import REPLICATES, study
from benchmarks.studies import WORKERS

LEAST = 0.9 - 2 * np.sqrt(0.9 * 0.1 / REPLICATES)  # 90%, less two standard errors


def test_tails_and_means_are_covered(benchmark):
    found = benchmark.pedantic(study, ("coverage", bnp.Mixture(), WORKERS), rounds=1)
    shares = [share for figures in found.values() for share in figures.values()]
    report(benchmark, lowest=min(shares), average=np.mean(shares))
    assert min(shares) >= LEAST
    assert np.mean(shares) >= 0.93


def test_counts_are_predicted_as_well_as_by_the_best_parametric_fit(benchmark):
    found = benchmark.pedantic(study, ("scores", bnp.Mixture(), WORKERS), rounds=1)
    report(benchmark, gain=np.mean([it["gain"] for it in found.values()]))
    assert [name for name, it in found.items() if it["gain"] < -2 * it["se"]] == []
