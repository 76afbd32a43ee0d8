"""The C sampler against enumeration. Each test has a false-alarm rate of at most 1e-4."""

import pytest

from bnpfast._core import native
from tests.exactness.chains import KERNEL, NO_MOVES, Y, assert_chain_is_exact

STABLE = {"process": "stable", "sigma": 0.3}
ONE_OF_EACH = [
    STABLE,
    {"process": "dirichlet", "mass": 1.3},
    {"process": "generalized_gamma", "sigma": 0.4, "mass": 0.7, "tilt": 2.5},
    {"process": "pitman_yor", "sigma": 0.25, "strength": 0.8},
]
EXTREMES = [
    *({"process": "stable", "sigma": sigma} for sigma in (0.01, 0.9)),
    *({"process": "dirichlet", "mass": mass} for mass in (0.1, 8)),
    *({"process": "generalized_gamma", "sigma": sigma, "mass": 1.0} for sigma in (0.01, 0.9)),
    {"process": "generalized_gamma", "sigma": 0.3, "mass": 2.0, "tilt": 0},
    *({"process": "pitman_yor", "sigma": sigma, "strength": 1.5} for sigma in (0.01, 0.9)),
]
LEARNT = [
    {"process": "stable", "sigma": (1, 2), "z": (2, 1)},
    {"process": "dirichlet", "mass": (2, 1.5), "z": (1, 1)},
    {"process": "generalized_gamma", "sigma": (2, 3), "mass": (3, 2), "tilt": 0.5, "z": 0.4},
    {"process": "pitman_yor", "sigma": (2, 2), "strength": 1.0, "z": (1, 1)},
    {"process": "pitman_yor", "sigma": 0.3, "strength": (3, 2), "z": 0.6},
]
CLUSTER_MOVES = ["urn_flips", "urn_changes", "attachments", "shares", "splits"]


def describe(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else None


@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("process", ONE_OF_EACH + EXTREMES, ids=describe)
def test_whole_sweep(process, n_groups):
    assert_chain_is_exact(n_groups, z=0.4, **process)


@pytest.mark.parametrize("z", [0, 1])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_pooled_and_separate_groups(process, z):
    assert_chain_is_exact(2, z=z, **process)


@pytest.mark.parametrize("n_groups", [1, 2])
@pytest.mark.parametrize("model", LEARNT, ids=describe)
def test_learnt_process_parameters(model, n_groups):
    assert_chain_is_exact(n_groups, **model)


@pytest.mark.parametrize("persistence", [0, 1, 20])
@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_reallocation_alone(process, n_groups, persistence):
    schedule = NO_MOVES | {"persistence": persistence}
    assert_chain_is_exact(n_groups, z=0.6, schedule=schedule, thin=10, **process)


@pytest.mark.parametrize(
    ("move", "n_groups"),
    [("urn_flips", 1), ("splits", 1), *((move, n) for move in CLUSTER_MOVES for n in (2, 3))],
)
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_each_move(process, move, n_groups):
    """Run 30 times between reallocations, a wrong move would impose its own law on the draws."""
    assert_chain_is_exact(n_groups, z=0.6, schedule=NO_MOVES | {move: 30}, thin=2, **process)


@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_hamiltonian_trajectories(process, n_groups):
    schedule = NO_MOVES | {"glides": 1, "glide_persistence": 2, "glide_length": 3}
    assert_chain_is_exact(n_groups, z=0.6, schedule=schedule, **process)


@pytest.mark.parametrize("instruction_set", native.instruction_sets())
def test_each_instruction_set(instruction_set):
    assert_chain_is_exact(2, z=0.5, instruction_set=instruction_set.encode(), **STABLE)


@pytest.mark.parametrize("scale", [0.6, 0.02])
def test_rounded_values(scale):
    """With the small scale, clusters are often narrower than a cell."""
    kernel = KERNEL | {"scale": scale, "kappa": scale / 2}
    y = [-2, -2, 2, -2, 2, 0]
    assert_chain_is_exact(2, z=0.5, y=y, kernel=kernel, resolution=2.0, thin=20, **STABLE)


@pytest.mark.parametrize("glides", [0, 1])
@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("process", ONE_OF_EACH, ids=describe)
def test_cells(process, n_groups, glides):
    schedule = {"glides": glides, "glide_persistence": 2, "glide_length": 2}
    rounded = {"y": [-2, -2, 2, -1, 2, 0], "resolution": 1.0, "by_cells": True}
    assert_chain_is_exact(
        n_groups,
        z=0.5,
        schedule=schedule,
        n_draws=10_000,
        thin=10 if glides else 60,
        **rounded,
        **process,
    )


def test_rows_whose_weights_underflow():
    kernel = {"mean": 0, "kappa": 1.0, "shape": 3000, "scale": 3000}
    assert_chain_is_exact(2, z=0.5, y=Y / 20 + [90, 90, -90, 90, -90, 0], kernel=kernel, **STABLE)
