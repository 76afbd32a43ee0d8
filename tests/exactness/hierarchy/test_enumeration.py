"""The chain under hierarchical sharing against the oracle. Each false-alarm rate is about 1e-4."""

from dataclasses import replace

import pytest
from scipy import stats

from bnpfast._core import native
from tests.exactness.cases import EXTREMES, LEARNT, describe
from tests.exactness.chains import keep_draws
from tests.exactness.hierarchy import cases
from tests.exactness.hierarchy.chains import (
    assert_chain_is_exact,
    assert_matches_oracle,
    start_chain,
    traces_of,
)

NO_MOVES = dict.fromkeys(
    [
        "splits",
        "even_splits",
        "relocations",
        "realignments",
        "recentrings",
        "trajectories",
        "lines",
    ],
    0,
)
HAMILTONIAN = {
    "trajectories": 1,
    "trajectory_length": 1,
    "trajectory_step": 0.9,
    "trajectory_persistence": 10,
}
LINES = {"lines": 1, "lines_persistence": 1, "matched_splits": 0, "births": 0, "reweighings": 0}
FEW_MARKS = {"persistence": 1.5, "trajectory_persistence": 1.5, "part_persistence": 1.5}


@pytest.mark.parametrize(
    "process",
    [{name: value for name, value in process.items() if name != "z"} for process in LEARNT],
    ids=describe,
)
def test_learnt_processes(process):
    concentration = stats.gamma(2, scale=1.5)
    assert_chain_is_exact(replace(cases.WEIGHTS_ONLY, process=process, concentration=concentration))


@pytest.mark.parametrize(
    ("process", "concentration"),
    [(EXTREMES[1], 2.0), (EXTREMES[3], 1e4), (EXTREMES[6], 0.1)],
    ids=describe,
)
def test_extreme_weights(process, concentration):
    case = replace(cases.WEIGHTS_ONLY, process=process, concentration=concentration)
    assert_chain_is_exact(case, n_draws=5000, thin=15 if concentration > 1 else 40)


@pytest.mark.parametrize(
    "name",
    ["CENSORED", "DIAGONAL", "BOXES"],
)
def test_by_rows(name):
    assert_chain_is_exact(getattr(cases, name), thin=2)


@pytest.mark.parametrize(("name", "marks"), [("ROUNDED_NO_DRIFT", {}), ("CENSORED", FEW_MARKS)])
def test_by_cells(name, marks):
    schedule = HAMILTONIAN | marks | {"imputations": 0}
    chain = assert_chain_is_exact(
        getattr(cases, name), by_cells=True, schedule=schedule, thin=10 if marks else 4
    )
    assert chain.trajectory_acceptance > 0.5


def test_by_cells_with_imputed_values():
    schedule = {"imputations": 0.5, "realignments": 2, "trajectories": 0.3}
    assert_chain_is_exact(cases.ROUNDED, by_cells=True, schedule=schedule, thin=2)


@pytest.mark.parametrize(("name", "marks"), [("LEARNT", FEW_MARKS), ("NO_DRIFT", {})])
def test_trajectories_by_rows(name, marks):
    chain = assert_chain_is_exact(getattr(cases, name), schedule=NO_MOVES | HAMILTONIAN | marks)
    assert chain.trajectory_acceptance > 0.5


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("LEARNT", {"persistence": 100, "part_persistence": 100}),
        ("LEARNT", FEW_MARKS | {"concentration_steps": 0.5}),
        ("LEARNT", FEW_MARKS | {"splits": 6}),
        ("LEARNT", FEW_MARKS | {"even_splits": 20}),
        ("NO_DRIFT", {"relocations": 4}),
        ("TIED", FEW_MARKS | {"realignments": 3}),
        ("LEARNT", FEW_MARKS | {"realignments": 2, "realignment_tries": 5}),
        ("LEARNT_BASE", {"recentrings": 4}),
        ("MULTIVARIATE", {"relocations": 2, "recentrings": 4}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else value,
)
def test_moves_on_their_own(name, settings):
    assert_chain_is_exact(getattr(cases, name), schedule=NO_MOVES | settings)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("NO_DRIFT", {"matched_splits": 20}),
        ("NO_DRIFT", {"births": 20}),
        ("NO_DRIFT", {"reweighings": 8}),
        ("ROUNDED_NO_DRIFT", {"matched_splits": 30, "reweighings": 1}),
        ("ROUNDED_NO_DRIFT", {"births": 100, "births_from_grid": 1}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else value,
)
def test_moves_with_the_allocation_summed_out(name, settings):
    case, schedule = getattr(cases, name), NO_MOVES | LINES | settings
    assert_chain_is_exact(case, by_cells=name.startswith("ROUNDED"), schedule=schedule, thin=3)


@pytest.mark.parametrize("name", ["NO_DRIFT", "ROUNDED_NO_DRIFT"])
def test_lines_after_a_trajectory_that_left_most_parts_unmarked(name):
    settings = {"part_persistence": 0.5, "matched_splits": 5, "births": 5}
    case, schedule = getattr(cases, name), NO_MOVES | LINES | HAMILTONIAN | settings
    assert_chain_is_exact(case, by_cells=name.startswith("ROUNDED"), schedule=schedule, thin=2)


@pytest.mark.parametrize("instruction_set", native.instruction_sets())
def test_each_instruction_set(instruction_set):
    options = {"instruction_set": instruction_set.encode(), "schedule": {"trajectories": 0.3}}
    assert_chain_is_exact(cases.LEARNT, thin=2, **options)


@pytest.mark.parametrize(
    "change", [{"concentration": 2.0}, {"shift": 0.55}, {"stretch": 0.44}, {"drift": 0.75}], ids=str
)
def test_a_slightly_different_model_is_caught(change):
    wrong = replace(cases.FIXED, **change)
    traces = traces_of(cases.FIXED, keep_draws(start_chain(wrong), 10_000, 2))
    with pytest.raises(AssertionError, match="disagrees"):
        assert_matches_oracle(cases.FIXED, traces)
