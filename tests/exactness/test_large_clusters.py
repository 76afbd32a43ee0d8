"""Clusters too large to enumerate, whose atoms move only along trajectories when by cells.

Each test has a false-alarm rate of at most 1e-4.
"""

import numpy as np
import pytest
from scipy import optimize, special

import bnpfast as bnp
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import (
    BASE_PARAMETERS,
    WARMUP,
    Table,
    densities,
    keep_draws,
    start_chain,
)
from tests.exactness.marginal_likelihood import log_normal_likelihood

# At a thousand rows, each of these moves the posterior by about a standard deviation.
FIRM_KERNEL = {"mean": -0.5, "kappa": 50.0, "shape": 30.0, "scale": 50.0}
ONE_CLUSTER = bnp.Stable(sigma=1e-6)
HAMILTONIAN = {"trajectories": 1, "trajectory_length": 2, "trajectory_step": 1.5}


def coarse_normal_table(n_rows):
    """One group in cells as wide as the spread, and one that is mostly censored."""
    cuts = [(-np.inf, -1, 0, 1, 2, np.inf), (-np.inf, -1, 0.5, np.inf)]
    rng = np.random.default_rng(0)
    counts = [
        rng.multinomial(n_rows // 2, np.diff(special.ndtr(np.subtract(c, 0.3)))) for c in cuts
    ]
    return Table(
        groups=np.repeat([0, 1], list(map(len, counts))),
        lower=np.concatenate([c[:-1] for c in cuts]),
        upper=np.concatenate([c[1:] for c in cuts]),
        counts=np.concatenate(counts).astype(float),
    )


def log_posterior(atoms, table, *, mean, kappa, shape, scale):
    """Up to a constant, for atoms whose last axis holds the centre and the log precision."""
    centre, log_precision = np.moveaxis(atoms, -1, 0)
    deviation = np.exp(-log_precision / 2)
    cells = log_normal_likelihood(table.lower, table.upper, centre[..., None], deviation[..., None])
    rate = scale + kappa * (centre - mean) ** 2 / 2
    return cells @ table.counts + (shape + 1 / 2) * log_precision - rate / deviation**2


def posterior_nodes(table):
    """Atoms on an even grid around the mode, and their probabilities."""
    n_rows = table.counts.sum()
    mode = optimize.minimize(
        lambda atom: -log_posterior(atom, table, **FIRM_KERNEL) / n_rows, [0.0, 0.0], tol=1e-9
    ).x
    steps = np.linspace(-20, 20, 101) / np.sqrt(n_rows)
    atoms = mode + np.stack(np.meshgrid(steps, steps), axis=-1)
    weights = special.softmax(log_posterior(atoms, table, **FIRM_KERNEL))
    assert weights[1:-1, 1:-1].sum() == pytest.approx(1, abs=1e-9)
    return atoms.reshape(-1, 2), weights.ravel()


def low_moments(offsets):
    return np.column_stack([offsets, offsets**2, offsets.prod(axis=1)])


@pytest.mark.parametrize("n_rows", [10**3, 10**8])
def test_one_cluster_against_quadrature(n_rows):
    table = coarse_normal_table(n_rows)
    layout = {"edges": table.edges(), "by_cells": True}
    chain = start_chain(ONE_CLUSTER, 0.0, FIRM_KERNEL, table, schedule=HAMILTONIAN, **layout)
    chain.advance(WARMUP, np.inf, 0)
    records = keep_draws(chain, 50_000, 2)
    is_alone = records.atom("size") == n_rows
    assert is_alone.sum() > 0.99 * len(records)
    centres, precisions = records.parameters("atoms")[is_alone].T[:2]
    atoms, weights = posterior_nodes(table)
    middle = weights @ atoms
    assert_agrees(
        {"moments": low_moments(np.column_stack([centres, np.log(precisions)]) - middle)},
        {"moments": weights @ low_moments(atoms - middle)},
        max_relative_error=0.01,
    )


LEARNT_PROCESS = bnp.GeneralizedGamma(sigma=bnp.Beta(2, 6), mass=bnp.Gamma(shape=4, rate=4))
LEARNT_KERNEL = {
    "mean": bnp.Normal(mean=0, sd=1),
    "kappa": bnp.Gamma(shape=4, rate=8),
    "shape": 3.0,
    "scale": bnp.Gamma(shape=4, rate=3),
}


def overlapping_groups():
    """Two groups of 120 rows that share a cluster, rounded to halves."""
    rng = np.random.default_rng(0)
    values = rng.normal(np.repeat([0, -1.5, 0, 2], 60), 0.7)
    lower = np.floor(2 * values) / 2
    return Table.of_rows(np.repeat([0, 1], 120), lower, lower + 0.5)


def summaries(table, *, thin, **layout):
    chain = start_chain(LEARNT_PROCESS, bnp.Beta(2, 2), LEARNT_KERNEL, table, **layout)
    chain.advance(WARMUP, np.inf, 0)
    records = keep_draws(chain, 10_000, thin)
    density = densities(records, np.arange(-3.0, 4))
    base = dict(zip(BASE_PARAMETERS, records.parameters("draws").T, strict=True))
    return base | {
        "density": density.transpose(2, 0, 1),
        **{name: records.draw(name) for name in ("sigma", "z", "mass", "n_clusters", "n_shared")},
    }


def test_cells_agree_with_rows_when_everything_is_learnt():
    """Without edges, the chain by rows makes no trajectories, so the two share little code."""
    table = overlapping_groups()
    by_rows = summaries(table, thin=20, seed=2)
    hamiltonian = HAMILTONIAN | {"trajectory_persistence": 1, "trajectory_length": 5}
    by_cells = summaries(table, thin=20, edges=table.edges(), by_cells=True, schedule=hamiltonian)
    differences = {name: by_cells[name] - by_rows[name] for name in by_rows}
    zeros = {name: np.zeros(values.shape[1:]) for name, values in differences.items()}
    assert_agrees(differences, zeros)
