"""Hamiltonian trajectories: their energy is the posterior's, and their forces are its gradient.

Rejection hides a wrong force from enumeration, and an energy that is wrong along with its force is
conserved all the same. So it takes both kinds of test.
"""

import numpy as np
import pytest

import bnpfast as bnp
from tests.exactness.cases import CENSORED, ONE_OF_EACH, ROUNDED, STABLE, describe
from tests.exactness.chains import (
    GROUPS,
    KERNEL,
    NO_MOVES,
    Table,
    Y,
    assert_chain_is_exact,
    build_process,
    start_chain,
)
from tests.long import crossed

HAMILTONIAN = NO_MOVES | {
    "trajectories": 1,
    "trajectory_persistence": 2,
    "trajectory_length": 2,
    "trajectory_step": 1,
}


@pytest.mark.parametrize(("process", "n_groups"), crossed(ONE_OF_EACH, [3, 1, 2]), ids=describe)
def test_by_rows_against_enumeration(process, n_groups):
    chain = assert_chain_is_exact(n_groups, z=0.6, schedule=HAMILTONIAN, **process)
    assert chain.trajectory_acceptance > 0.7


@pytest.mark.parametrize(
    ("process", "n_groups", "then_all"),
    crossed(list(zip(ONE_OF_EACH, [2, 3, 3, 2], strict=True)), [0, 1]),
    ids=describe,
)
def test_shared_atoms_alone_against_enumeration(then_all, process, n_groups):
    schedule = HAMILTONIAN | {"shared_trajectory_length": 3, "trajectory_length": then_all}
    chain = assert_chain_is_exact(n_groups, z=0.3, schedule=schedule, thin=3, **process)
    assert chain.trajectory_acceptance > 0.7


@pytest.mark.parametrize(
    ("process", "rows", "n_groups"),
    crossed(ONE_OF_EACH, [(CENSORED, 2), (ROUNDED, 1), (ROUNDED, 3)]),
    ids=describe,
)
def test_by_cells_against_enumeration(process, rows, n_groups):
    chain = assert_chain_is_exact(
        n_groups, z=0.5, rows=rows, by_cells=True, schedule=HAMILTONIAN, thin=8, **process
    )
    assert chain.trajectory_acceptance > 0.7


@pytest.mark.parametrize(
    ("persistence", "sigma", "z"),
    [
        pytest.param(0.5, 0.3, 0.3, id="shared rows in transient clusters"),
        pytest.param(40, 0.5, 0.7, id="many empty atoms"),
    ],
)
def test_each_term_of_the_groups_shares(persistence, sigma, z):
    """These reach the partition only through the shares, so each needs a case it dominates."""
    schedule = HAMILTONIAN | {"trajectory_persistence": persistence, "trajectory_length": 3}
    chain = assert_chain_is_exact(
        3, z=z, process="stable", sigma=sigma, schedule=schedule, n_draws=30_000, thin=2
    )
    assert chain.trajectory_acceptance > 0.7


def test_rejection_corrects_steps_that_are_too_long():
    chain = assert_chain_is_exact(
        3, z=0.3, schedule=HAMILTONIAN | {"trajectory_step": 4}, n_draws=40_000, thin=2, **STABLE
    )
    assert 0.1 < chain.trajectory_acceptance < 0.7


def acceptance_of_small_steps(process, table, **layout):
    schedule = HAMILTONIAN | {"trajectory_step": 0.03}
    chain = start_chain(process, bnp.Beta(2, 2), KERNEL, table, schedule=schedule, **layout)
    chain.advance(1000, np.inf, 0)
    return chain.trajectory_acceptance


@pytest.mark.parametrize("by_cells", [False, True], ids=["rows", "cells"])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_small_steps_conserve_the_energy(process, by_cells):
    """The error of the integrator falls as the square of the step; that of a wrong force stays."""
    table = Table.of_rows(GROUPS[3], *(CENSORED if by_cells else (Y, Y)))
    edges = table.edges() if by_cells else np.linspace(-2, 2.5, 300)
    layout = {"edges": edges, "by_cells": by_cells}
    assert acceptance_of_small_steps(build_process(**process), table, **layout) > 0.99
