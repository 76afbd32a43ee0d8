"""Small data and short fits that the unit tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import bnpfast as bnp

CHECKOUT = Path(__file__).resolve().parents[2]
Y = [3.0, 11.0, 7.0, 52.0]
UNBOUNDED = bnp.Mixture(support=(None, None))
PAPER = bnp.Mixture(z=bnp.Beta(1, 1))


def two_groups(n=60):
    """Each has n rows, half of them in a cluster at 0 that both share."""
    y = np.random.default_rng(0).normal(np.repeat([0, -8, 0, 8], n // 2))
    return y, np.repeat(["a", "b"], n)


def short_fit(y=Y, groups=None, model=None, **options):
    options = {"chains": 2, "warmup": 20, "draws": 20, "rng": 0} | options
    return (model or bnp.Mixture()).fit(y, groups, **options)


def assert_same_draws(first, second):
    assert first.draws.keys() == second.draws.keys()
    for name, values in first.draws.items():
        assert_array_equal(values, second.draws[name], err_msg=name)
    assert_array_equal(first.density(Y).draws, second.density(Y).draws)


def run_python(*arguments):
    """The output of a fresh interpreter. The time limit only turns a hang into a failure."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout
