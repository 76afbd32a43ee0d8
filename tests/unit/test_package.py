"""What importing the package costs, and the demonstration that ships with it."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import integrate, stats

import bnpfast
from examples.paper_design import simulate, true_densities
from tests.unit.fits import run_python


@pytest.mark.parametrize("use", ["", "bnpfast.Mixture().fit([1, 2, 4]).summary()"])
def test_heavy_packages_are_not_loaded(use):
    loaded = run_python("-c", f"import sys, bnpfast\n{use}\nprint(*sys.modules)").split()
    assert "numpy" in loaded
    assert not {"scipy", "tqdm", "matplotlib", "pandas", "polars"} & set(loaded)


def test_an_uncompiled_clone_says_how_to_install_it(tmp_path):
    sources = bnpfast.__path__[0]
    shutil.copytree(sources, tmp_path / "bnpfast", ignore=shutil.ignore_patterns("*.so", "*.a"))
    command = [sys.executable, "-c", "import bnpfast"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "has not been compiled; run `pip install -e .`" in run.stderr


def test_the_demo_prints_its_table_and_saves_three_figures(tmp_path):
    output = run_python("-W", "error", "-m", "examples.paper_study", tmp_path, "--samples", 1)
    for row in ("dependent, paper", "dependent, bnpfast", "z = 1, paper", "z = 1, bnpfast"):
        assert row in output
    assert [imread(path).std() > 0 for path in tmp_path.iterdir()] == [True] * 3


@pytest.mark.parametrize(("group", "size"), [(1, 20_000), (2, 10_000)])
def test_the_design_draws_from_its_true_densities(group, size):
    y, groups = simulate(30_000, rng=0)
    x = np.linspace(-12, 12, 4801)
    cdf = integrate.cumulative_trapezoid(true_densities(x)[group - 1], x, initial=0)
    assert np.count_nonzero(groups == group) == size
    assert stats.kstest(np.interp(y[groups == group], x, cdf), "uniform").pvalue > 1e-4
