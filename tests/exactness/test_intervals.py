"""Rounded, censored and counted rows against enumeration, by rows and by cells.

Each test has a false-alarm rate of at most 1e-4.
"""

import numpy as np
import pytest

from tests.exactness.cases import (
    CENSORED,
    LEARNT,
    MIXED,
    ONE_OF_EACH,
    ROUNDED,
    STABLE,
    describe,
    with_groups_in_turn,
)
from tests.exactness.chains import KERNEL, assert_chain_is_exact

# By cells, a row changes cluster only if the old and the new one are both persistent.
BY_CELLS = {"by_cells": True, "schedule": {"persistence": 5}, "thin": 10}
METHODS = [pytest.param({}, id="rows"), pytest.param(BY_CELLS, id="cells")]


@pytest.mark.parametrize(
    ("process", "n_groups"), with_groups_in_turn(ONE_OF_EACH, first=2), ids=describe
)
def test_censored_rows_among_exact_ones(process, n_groups):
    assert_chain_is_exact(n_groups, z=0.5, rows=MIXED, **process)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("z", [0, 0.5, 1])
def test_censored_rows_in_pooled_related_and_separate_groups(z, method):
    assert_chain_is_exact(2, z=z, rows=CENSORED, **method, **STABLE)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", LEARNT, ids=describe)
def test_learnt_process_parameters(model, method):
    assert_chain_is_exact(2, rows=CENSORED, **method, **model)


@pytest.mark.parametrize("method", METHODS)
def test_clusters_narrower_than_a_cell(method):
    kernel = KERNEL | {"scale": 0.02, "kappa": 0.01}
    rows = np.add.outer([-1, 1], [-2, -2, 2, -2, 2, 0])
    assert_chain_is_exact(2, z=0.5, rows=rows, kernel=kernel, **method | {"thin": 20}, **STABLE)


@pytest.mark.parametrize(
    ("process", "n_groups"), with_groups_in_turn(ONE_OF_EACH, first=2), ids=describe
)
def test_cells_without_trajectories(process, n_groups):
    sweeps = {
        "by_cells": True,
        "schedule": {"glides": 0, "births": 0},
        "n_draws": 10_000,
        "thin": 60,
    }
    assert_chain_is_exact(n_groups, z=0.5, rows=ROUNDED, **sweeps, **process)


@pytest.mark.parametrize(
    ("process", "n_groups"), with_groups_in_turn(ONE_OF_EACH, first=1), ids=describe
)
@pytest.mark.parametrize("rows", [ROUNDED, CENSORED], ids=["rounded", "censored"])
def test_births_and_deaths(rows, process, n_groups):
    schedule = {"glides": 0, "births": 50, "persistence": 3}
    sweeps = {"by_cells": True, "schedule": schedule, "n_draws": 10_000, "thin": 5}
    assert_chain_is_exact(n_groups, z=0.5, rows=rows, **sweeps, **process)
