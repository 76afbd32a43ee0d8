"""Runs BNPmix, the closest rival, if R has it. Benchmarks that need it skip otherwise."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import bnpfast as bnp
from examples.paper_design import simulate

SAME_MODEL = bnp.Mixture(
    process=bnp.Dirichlet(mass=1), z=0.5, kernel=bnp.Gaussian(mean=0, kappa=0.01, shape=1, scale=1)
)


@dataclass(frozen=True)
class Run:
    seconds: float  # of CPU time
    n_clusters: np.ndarray  # (chain, draw)
    density: np.ndarray  # (chain, draw, group, point)


@cache
def _is_installed():
    command = ["Rscript", "-e", "library(BNPmix)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def run_bnpmix(y, groups, grid, *, chains, warmup, draws):
    """Only the sampler's own call is timed, not R's start or the counting of clusters."""
    if not _is_installed():
        pytest.skip("R's BNPmix is not installed")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"y": y, "groups": groups, "grid": grid}.items():
            np.asarray(values, dtype=float).tofile(folder / file)
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder, chains, warmup, draws]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return Run(
            seconds=np.fromfile(folder / "seconds").item(),
            n_clusters=np.fromfile(folder / "clusters").reshape(chains, draws),
            density=np.fromfile(folder / "density").reshape(chains, draws, -1, len(grid)),
        )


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
