"""The C sampler against enumeration. Each test has a false-alarm rate of at most 1e-4."""

from itertools import product

import pytest

from bnpfast._core import native
from tests.exactness.cases import (
    EXTREMES,
    LEARNT,
    ONE_OF_EACH,
    STABLE,
    describe,
    with_groups_in_turn,
)
from tests.exactness.chains import NO_MOVES, Y, assert_chain_is_exact
from tests.long import crossed, long

CLUSTER_MOVES = ["urn_flips", "urn_changes", "attachments", "shares", "splits"]
MOVES_AND_GROUPS = [("urn_flips", 1), ("splits", 1), *product(CLUSTER_MOVES, (2, 3))]


@pytest.mark.parametrize(("process", "n_groups"), crossed(ONE_OF_EACH, [3, 1, 2]), ids=describe)
def test_whole_sweep(process, n_groups):
    assert_chain_is_exact(n_groups, z=0.4, **process)


@pytest.mark.parametrize(
    ("process", "n_groups"),
    with_groups_in_turn(EXTREMES, first=2) + long(with_groups_in_turn(EXTREMES, first=3)),
    ids=describe,
)
def test_extreme_parameters(process, n_groups):
    assert_chain_is_exact(n_groups, z=0.4, **process)


@pytest.mark.parametrize(("process", "z"), crossed(ONE_OF_EACH, [0, 1]), ids=describe)
def test_pooled_and_separate_groups(process, z):
    assert_chain_is_exact(2, z=z, **process)


@pytest.mark.parametrize(("model", "n_groups"), crossed(LEARNT, [2, 1]), ids=describe)
def test_learnt_process_parameters(model, n_groups):
    assert_chain_is_exact(n_groups, **model)


@pytest.mark.parametrize(
    ("process", "n_groups", "persistence"),
    crossed(with_groups_in_turn(ONE_OF_EACH, first=2), [1, 20, 0]),
    ids=describe,
)
def test_reallocation_alone(process, n_groups, persistence):
    schedule = NO_MOVES | {"persistence": persistence}
    assert_chain_is_exact(n_groups, z=0.6, schedule=schedule, thin=10, **process)


@pytest.mark.parametrize(
    ("process", "move", "n_groups"), crossed(ONE_OF_EACH, MOVES_AND_GROUPS), ids=describe
)
def test_each_move(process, move, n_groups):
    """Run 30 times between reallocations, a wrong move would impose its own law on the draws."""
    thin = 4 if move.startswith("urn") else 2  # these leave the partition to the reallocations
    assert_chain_is_exact(n_groups, z=0.6, schedule=NO_MOVES | {move: 30}, thin=thin, **process)


@pytest.mark.parametrize(
    ("process", "n_groups", "move"),
    crossed(list(zip(ONE_OF_EACH, [2, 3, 2, 3], strict=True)), ["even_splits", "blind_splits"]),
    ids=describe,
)
def test_other_kinds_of_split(process, n_groups, move):
    schedule = NO_MOVES | {move: 60}
    assert_chain_is_exact(n_groups, z=0.6, schedule=schedule, thin=2, **process)


@pytest.mark.parametrize("instruction_set", native.instruction_sets())
def test_each_instruction_set(instruction_set):
    assert_chain_is_exact(2, z=0.5, instruction_set=instruction_set.encode(), **STABLE)


def test_rows_whose_weights_underflow():
    kernel = {"mean": 0, "kappa": 1.0, "shape": 3000, "scale": 3000}
    y = Y / 20 + [90, 90, -90, 90, -90, 0]
    assert_chain_is_exact(2, z=0.5, rows=(y, y), kernel=kernel, **STABLE)
