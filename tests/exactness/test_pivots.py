"""Pivots between the urns, with no other move but the reassignment of rows.

Each test has a false-alarm rate of at most 1e-4.
"""

import numpy as np
import pytest

import bnpfast as bnp
from tests.exactness.agreement import assert_agrees
from tests.exactness.cases import ONE_OF_EACH, ROUNDED, describe
from tests.exactness.chains import (
    NO_MOVES,
    WARMUP,
    Table,
    assert_chain_is_exact,
    densities,
    keep_draws,
    start_chain,
)
from tests.long import crossed

PIVOTING = NO_MOVES | {
    "pivoting": 1,
    "walk_length": 15,
    "persistence": 3,
    "lightest_duplicate": 0.2,
}
KINDS = [pytest.param(0, id="handovers"), pytest.param(1, id="shifts")]
ALIKE_ATOMS = {"mean": 0.3, "kappa": 2.0, "shape": 4.0, "scale": 8.0}


@pytest.mark.parametrize(
    ("process", "n_groups", "shifts"),
    crossed(list(zip(ONE_OF_EACH, [2, 2, 3, 3], strict=True)), [0, 1]),
    ids=describe,
)
def test_by_rows_against_enumeration(process, n_groups, shifts):
    schedule = PIVOTING | {"shifts": shifts}
    assert_chain_is_exact(n_groups, z=0.4, kernel=ALIKE_ATOMS, schedule=schedule, thin=6, **process)


@pytest.mark.parametrize("shifts", KINDS)
def test_by_cells_against_enumeration(shifts):
    sweeps = {
        "by_cells": True,
        "schedule": PIVOTING | {"shifts": shifts, "persistence": 5},
        "thin": 10,
    }
    assert_chain_is_exact(2, z=0.4, rows=ROUNDED, kernel=ALIKE_ATOMS, **sweeps, **ONE_OF_EACH[0])


def stacked_traces(schedule, thin, seed):
    """A narrow and a wide cluster, in proportions that no single measure could give both groups."""
    counts = np.array([[40, 8], [6, 9]])
    centres = np.repeat([-4.0, 4, -4, 4], counts.ravel())
    y = np.random.default_rng(0).normal(centres, np.where(centres < 0, 0.6, 1.3))
    table = Table.of_rows(np.repeat([0, 1], counts.sum(axis=1)), y, y)
    kernel = {"mean": 0.0, "kappa": 0.05, "shape": 3.0, "scale": 2.0}
    chain = start_chain(bnp.Dirichlet(mass=0.4), 0.5, kernel, table, schedule=schedule, seed=seed)
    chain.advance(WARMUP, np.inf, 0)
    records = keep_draws(chain, 10_000, thin)
    urns = records.atom("urn")[:, None] == np.arange(3)
    return {
        "clusters by urn": np.add.reduceat(urns, records.first_atoms, dtype=float),
        "shares": records.group("share"),
        "density": densities(records, np.array([-5.0, -4, 2, 4])).transpose(2, 0, 1),
    }


def test_stacked_clusters_against_a_chain_without_pivots():
    """Shifts seldom act in a sample small enough to enumerate. C tests check their Jacobians."""
    without = stacked_traces({"pivoting": 0}, thin=60, seed=2)
    pivoting = {"pivoting": 1, "walk_length": 30, "lightest_duplicate": 2}
    pivoted = stacked_traces(pivoting, thin=10, seed=3)
    differences = {name: pivoted[name] - without[name] for name in without}
    assert_agrees(differences, {name: 0 * values[0] for name, values in differences.items()})
