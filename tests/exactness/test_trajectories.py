"""Hamiltonian trajectories: their energy is the posterior's, and their forces are its gradient.

Rejection hides a wrong force from enumeration, and an energy that is wrong along with its force is
conserved all the same. So it takes both kinds of test.
"""

import numpy as np
import pytest

import bnpfast as bnp
from tests.exactness.cases import CENSORED, ONE_OF_EACH, ROUNDED, describe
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

GLIDING = NO_MOVES | {"glides": 1, "glide_persistence": 2, "glide_length": 2, "glide_step": 1}


@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_by_rows_against_enumeration(process, n_groups):
    chain = assert_chain_is_exact(n_groups, z=0.6, schedule=GLIDING, **process)
    assert chain.glide_acceptance > 0.7


@pytest.mark.parametrize(("rows", "n_groups"), [(ROUNDED, 1), (CENSORED, 2), (ROUNDED, 3)])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_by_cells_against_enumeration(process, rows, n_groups):
    chain = assert_chain_is_exact(
        n_groups, z=0.5, rows=rows, by_cells=True, schedule=GLIDING, **process
    )
    assert chain.glide_acceptance > 0.7


def acceptance_of_small_steps(process, table, **layout):
    schedule = GLIDING | {"glide_step": 0.03}
    chain = start_chain(process, bnp.Beta(2, 2), KERNEL, table, schedule=schedule, **layout)
    chain.advance(1000, np.inf, 0)
    return chain.glide_acceptance


@pytest.mark.parametrize("by_cells", [False, True], ids=["rows", "cells"])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_small_steps_conserve_the_energy(process, by_cells):
    """The error of the integrator falls as the square of the step; that of a wrong force stays."""
    table = Table.of_rows(GROUPS[3], *(CENSORED if by_cells else (Y, Y)))
    edges = table.edges() if by_cells else np.linspace(-2, 2.5, 300)
    layout = {"edges": edges, "by_cells": by_cells}
    assert acceptance_of_small_steps(build_process(**process), table, **layout) > 0.99
