"""The C sampler against enumeration. Each test has a false-alarm rate of at most 1e-4."""

import numpy as np
import pytest

from bnpfast._core import native
from tests.exactness import chains as on_line
from tests.exactness.cases import MIXED, ONE_OF_EACH, STABLE, describe
from tests.exactness.chains import NO_MOVES
from tests.exactness.test_trajectories import HAMILTONIAN
from tests.long import crossed
from tests.multivariate.chains import KERNELS, X, Y, assert_chain_is_exact

DIRICHLET, GENERALIZED_GAMMA, PITMAN_YOR = ONE_OF_EACH[1:]
BLOCKS = {"offer_odds": 2, "persistence": 1}


@pytest.mark.parametrize("family", KERNELS)
@pytest.mark.parametrize(("process", "borrowed"), crossed(ONE_OF_EACH, [False, True]), ids=describe)
def test_whole_sweep(process, family, borrowed):
    n_groups = 1 + (ONE_OF_EACH.index(process) + borrowed + 1) % 3
    assert_chain_is_exact(family, n_groups, process, x=X, borrowed=borrowed)


@pytest.mark.parametrize(
    ("family", "n_groups", "process"),
    [("multivariate", 1, PITMAN_YOR), ("multivariate", 3, STABLE), ("diagonal", 2, DIRICHLET)],
    ids=describe,
)
def test_splits(family, n_groups, process):
    """Run many times between reallocations, a wrong move would impose its own law on the draws."""
    assert_chain_is_exact(family, n_groups, process, schedule=NO_MOVES | {"splits": 20}, thin=2)


@pytest.mark.parametrize("move", ["urn_changes", "attachments", "shares"])
@pytest.mark.parametrize(
    ("family", "n_groups", "process", "chance"),
    [("multivariate", 2, STABLE, 1), ("diagonal", 3, GENERALIZED_GAMMA, 0.5)],
    ids=describe,
)
def test_moves_with_even_anchors(family, n_groups, process, chance, move):
    schedule = NO_MOVES | {move: 20, "even_anchors": chance}
    thin = 8 if move == "urn_changes" else 3  # it leaves the partition to the reallocations
    assert_chain_is_exact(family, n_groups, process, schedule=schedule, thin=thin)


@pytest.mark.parametrize(
    ("family", "n_groups", "process", "offer_odds", "persistence"),
    [
        ("multivariate", 2, STABLE, 0.3, 1),
        ("multivariate", 3, PITMAN_YOR, 3, 0.25),
        ("multivariate", 1, GENERALIZED_GAMMA, 30, 10),
        ("diagonal", 2, DIRICHLET, 0.3, 10),
        ("diagonal", 3, STABLE, 30, 1),
    ],
    ids=describe,
)
def test_blocked_sweep_alone(family, n_groups, process, offer_odds, persistence):
    schedule = NO_MOVES | {"offer_odds": offer_odds, "persistence": persistence}
    thin = 30 if offer_odds < 1 else 16
    assert_chain_is_exact(family, n_groups, process, schedule=schedule, thin=thin, borrowed=True)


@pytest.mark.parametrize(
    ("n_groups", "process", "offer_odds", "rows"),
    [
        (2, STABLE, 0.3, (on_line.Y, on_line.Y)),
        (3, PITMAN_YOR, 30, (on_line.Y, on_line.Y)),
        (2, DIRICHLET, 3, MIXED),
    ],
    ids=describe,
)
def test_blocked_sweep_on_the_line_with_trajectories(n_groups, process, offer_odds, rows):
    options = {"schedule": HAMILTONIAN | {"offer_odds": offer_odds}, "rows": rows, "n_draws": 6000}
    chain = on_line.assert_chain_is_exact(n_groups, z=0.6, **options, **process)
    assert chain.trajectory_acceptance > 0.7


@pytest.mark.parametrize("instruction_set", native.instruction_sets())
def test_each_instruction_set(instruction_set):
    options = {"schedule": BLOCKS, "instruction_set": instruction_set.encode()}
    assert_chain_is_exact("multivariate", 2, STABLE, x=X, **options)


@pytest.mark.parametrize(("unit", "schedule"), [(1e8, {}), (1e-8, BLOCKS)], ids=describe)
def test_densities_beyond_the_range_of_a_double(unit, schedule):
    """Fifty columns in such units have log densities near 900 or -900."""
    rows = unit * np.pad(Y, [(0, 0), (0, 47)], constant_values=0.5)
    kernel = {
        name: np.append(KERNELS["diagonal"][name], np.full(47, flat)) * unit**power
        for name, flat, power in [("mean", 0, 1), ("kappa", 300, 0), ("shape", 900, 0)]
    }
    kernel["scale"] = np.append(KERNELS["diagonal"]["scale"], np.full(47, 900)) * unit**2
    options = {"kernel": kernel, "rows": (rows, None), "schedule": schedule}
    assert_chain_is_exact("diagonal", 2, STABLE, n_draws=5000, **options)


@pytest.mark.parametrize(
    ("family", "borrowed", "schedule"),
    [("multivariate", False, {}), ("multivariate", True, BLOCKS), ("diagonal", True, {})],
    ids=describe,
)
def test_rounded_rows(family, borrowed, schedule):
    """The cells are wide and the columns correlated, so it matters where in its cell a row is."""
    below, above = np.zeros((2, 4, 3))
    below[0, :2], above[0, :2], above[1, 2], below[3, 0] = (0.5, 2.0), (2.5, 1.0), 2.5, 2.0
    kernel = KERNELS[family]
    if family == "multivariate":
        kernel = kernel | {"scale": [[4.0, 3.2, -2.0], [3.2, 3.5, -1.2], [-2.0, -1.2, 3.0]]}
    options = {"kernel": kernel, "borrowed": borrowed, "schedule": schedule, "n_draws": 12_000}
    assert_chain_is_exact(family, 2, STABLE, rows=(Y[:4] - below, Y[:4] + above), x=X, **options)
