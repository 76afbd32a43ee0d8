"""Runs a sampler from an R package, if R has it. Benchmarks that need it skip otherwise."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest


@dataclass(frozen=True)
class Run:
    seconds: float  # of CPU time
    n_clusters: np.ndarray  # (chain, draw)
    density: np.ndarray  # (chain, draw, group, point)


@cache
def _is_installed(package):
    command = ["Rscript", "-e", f"library({package})"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def run_peer(package, y, groups, grid, *arguments, chains, warmup, draws, script=None):
    """Only the sampler's own call is timed, not R's start or the counting of clusters.

    The `script`, which by default is named after the package, takes any further `arguments`.
    """
    if not _is_installed(package):
        pytest.skip(f"R's {package} is not installed")
    script = Path(__file__).with_name(script or f"{package.lower()}.R")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"y": y, "groups": groups, "grid": grid}.items():
            np.asarray(values, dtype=float).tofile(folder / file)
        command = ["Rscript", script, folder, chains, warmup, draws, *arguments]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return Run(
            seconds=np.fromfile(folder / "seconds").item(),
            n_clusters=np.fromfile(folder / "clusters").reshape(chains, draws),
            density=np.fromfile(folder / "density").reshape(chains, draws, -1, len(grid)),
        )
