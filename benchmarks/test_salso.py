"""The point partition against R's salso, on the same draws. Skips unless R has salso."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import bnpfast as bnp
from benchmarks.designs import SHAPES, draw_groups, normals
from benchmarks.measuring import report, timed_once
from bnpfast._core.clustering import LOSSES, distances, search

NARROW = bnp.Mixture(
    process=bnp.Dirichlet(mass=50), kernel=bnp.Gaussian(mean=0, kappa=1e-5, shape=20, scale=20)
)
DESIGNS = {
    "separated": (normals([3, 2, 2, 1], [-9, -3, 3, 9], 1), bnp.Mixture()),
    "overlapping": (SHAPES["trimodal"], bnp.Mixture()),
    "claw": (SHAPES["claw"], bnp.Mixture()),
    "skewed": (SHAPES["strongly skewed"], bnp.Mixture()),
    "many": (normals(1, 5 * np.arange(-100, 100), 1), NARROW),
}
QUICK_FOR_BINDER = ["separated", "overlapping", "skewed"]  # salso takes many minutes on the rest


def posterior_labels(model, y, groups):
    """Those that `partition()` searches, shaped (draw, row), with a number for each lone row."""
    labels = model.fit(y, groups, draws=250, thin=2, rng=0)._anchors.labels
    apart = np.where(labels < 0, labels.max() + 1 + np.arange(len(y)), labels)
    return np.array([np.unique(draw, return_inverse=True)[1] for draw in apart], np.int32)


@cache
def has_salso():
    command = ["Rscript", "-e", "library(salso)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def run_salso(labels, loss):
    """Its estimate, its own figure for the expected loss, and the CPU seconds of its search."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        labels.tofile(folder / "labels")
        command = ["Rscript", Path(__file__).with_name("salso.R"), folder, len(labels), loss]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        estimate, expected, seconds = (
            np.fromfile(folder / file) for file in ("estimate", "loss", "seconds")
        )
    return estimate.astype(np.int32), expected.item(), seconds.item()


@pytest.mark.parametrize(
    ("design", "loss"),
    [*((design, "vi") for design in DESIGNS), *((design, "binder") for design in QUICK_FOR_BINDER)],
)
def test_no_worse_than_salso_in_half_its_time(benchmark, design, loss):
    if not has_salso():
        pytest.skip("R's salso is not installed")
    truth, model = DESIGNS[design]
    y, groups = draw_groups([truth] * 2, [1000] * 2, np.random.default_rng(7))
    labels = posterior_labels(model, y, groups)
    ours, seconds = timed_once(benchmark, search, labels, None, loss=LOSSES[loss], seed=0)
    theirs, their_own_figure, their_seconds = run_salso(labels, loss)
    our_loss, their_loss = (
        distances(labels, None, estimate, loss=LOSSES[loss]).mean() for estimate in (ours, theirs)
    )
    report(
        benchmark,
        seconds=seconds,
        salso_seconds=their_seconds,
        loss=our_loss,
        salso_excess_loss=their_loss - our_loss,
        clusters=len(set(ours)),
        salso_clusters=len(set(theirs)),
    )
    assert their_loss == pytest.approx(their_own_figure, rel=1e-9)
    assert our_loss <= their_loss + 1e-12
    assert seconds <= their_seconds / 2
