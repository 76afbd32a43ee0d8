"""The default's 95% intervals hold fixed truths. coverage_study.py has the method."""

import numpy as np

import bnpfast as bnp
from benchmarks.coverage_designs import designs
from benchmarks.coverage_study import REPLICATES, study
from benchmarks.measuring import report
from benchmarks.studies import WORKERS

LEAST = 0.9 - 2 * np.sqrt(0.9 * 0.1 / REPLICATES)  # 90%, less two standard errors


def test_intervals_hold_fixed_truths(benchmark):
    worst, averages = benchmark.pedantic(study, (bnp.Mixture(), designs(), WORKERS), rounds=1)
    errors = {name: figures.pop("error") for name, figures in worst.items()}
    lowest = {name: min(figures.values()) for name, figures in worst.items()}
    report(benchmark, **averages, lowest=min(lowest.values()), error=max(errors.values()))
    assert [name for name in worst if lowest[name] < LEAST] == []
    assert min(averages.values()) >= 0.93
    assert [name for name in worst if errors[name] > 1] == []
