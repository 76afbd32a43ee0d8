"""Rounded, censored and counted rows against enumeration, by rows and by cells.

Each test has a false-alarm rate of at most 1e-4.
"""

from itertools import product

import numpy as np
import pytest
from scipy.special import roots_genlaguerre

import bnpfast as bnp
from tests.exactness.agreement import assert_agrees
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
from tests.exactness.chains import (
    GROUPS,
    KERNEL,
    WARMUP,
    Table,
    assert_chain_is_exact,
    build_process,
    keep_draws,
    recorded_traces,
    start_chain,
)
from tests.exactness.enumeration import exact_posterior
from tests.exactness.test_joint_distribution import assert_keeps_priors, read_draws
from tests.long import crossed, long

# By cells, a row changes cluster only if the old and the new one are both persistent.
BY_CELLS = {"by_cells": True, "schedule": {"persistence": 5}, "thin": 10}
METHODS = {"cells": BY_CELLS, "rows": {}}
IN_TURN = with_groups_in_turn(ONE_OF_EACH, first=2)


@pytest.mark.parametrize(("process", "n_groups"), IN_TURN, ids=describe)
def test_censored_rows_among_exact_ones(process, n_groups):
    assert_chain_is_exact(n_groups, z=0.5, rows=MIXED, **process)


@pytest.mark.parametrize(("z", "method"), crossed([0, 0.5, 1], METHODS))
def test_censored_rows_in_pooled_related_and_separate_groups(z, method):
    assert_chain_is_exact(2, z=z, rows=CENSORED, **METHODS[method], **STABLE)


@pytest.mark.parametrize(("model", "method"), crossed(LEARNT, METHODS), ids=describe)
def test_learnt_process_parameters(model, method):
    assert_chain_is_exact(2, rows=CENSORED, **METHODS[method], **model)


@pytest.mark.parametrize("method", METHODS)
def test_clusters_narrower_than_a_cell(method):
    kernel = KERNEL | {"scale": 0.02, "kappa": 0.01}
    rows = np.add.outer([-1, 1], [-2, -2, 2, -2, 2, 0])
    assert_chain_is_exact(
        2, z=0.5, rows=rows, kernel=kernel, **METHODS[method] | {"thin": 20}, **STABLE
    )


@pytest.mark.parametrize(("process", "n_groups"), IN_TURN[:2] + long(IN_TURN[2:]), ids=describe)
def test_cells_without_trajectories(process, n_groups):
    sweeps = {
        "by_cells": True,
        "schedule": {"trajectories": 0, "births": 0},
        "n_draws": 10_000,
        "thin": 60,
    }
    assert_chain_is_exact(n_groups, z=0.5, rows=ROUNDED, **sweeps, **process)


@pytest.mark.parametrize(
    ("process", "n_groups", "rows"),
    crossed(with_groups_in_turn(ONE_OF_EACH), [ROUNDED, CENSORED]),
    ids=describe,
)
def test_births_and_deaths(rows, process, n_groups):
    schedule = {"trajectories": 0, "births": 50, "persistence": 3}
    sweeps = {"by_cells": True, "schedule": schedule, "n_draws": 10_000, "thin": 5}
    assert_chain_is_exact(n_groups, z=0.5, rows=rows, **sweeps, **process)


def exact_with_learnt_widths(kappa, scale, n_nodes=8):
    """Averages the enumerated posterior over two Gamma priors, by Gauss-Laguerre quadrature."""
    rules = [roots_genlaguerre(n_nodes, prior.shape - 1) for prior in (kappa, scale)]
    results, weights = [], []
    for (first, first_weight), (second, second_weight) in product(
        *(zip(*r, strict=True) for r in rules)
    ):
        widths = {"kappa": first / kappa.rate, "scale": second / scale.rate}
        exact = exact_posterior(
            ROUNDED[0], GROUPS[2], upper=ROUNDED[1], z=0.5, kernel=KERNEL | widths, **STABLE
        )
        results.append(exact | widths)
        weights.append(first_weight * second_weight * np.exp(exact["log_evidence"]))
    names = ["p_n_clusters_total", "mean_n_clusters", "mean_n_shared", "kappa", "scale"]
    return {name: np.average([r[name] for r in results], axis=0, weights=weights) for name in names}


def test_births_that_move_the_base_measure():
    priors = {"kappa": bnp.Gamma(shape=3, rate=12), "scale": bnp.Gamma(shape=3, rate=6)}
    table = Table.of_rows(GROUPS[2], *ROUNDED)
    layout = {"edges": table.edges(), "by_cells": True}
    schedule = {"trajectories": 0, "births": 300, "persistence": 0.7}
    chain = start_chain(
        build_process(**STABLE), 0.5, KERNEL | priors, table, schedule=schedule, **layout
    )
    chain.advance(WARMUP, np.inf, 0)
    records = keep_draws(chain, 100_000, 1)
    _, kappa, _, scale = records.parameters("draws").T
    traces = recorded_traces(records, GROUPS[2]) | {"kappa": kappa, "scale": scale}
    exact = exact_with_learnt_widths(**priors)
    assert_agrees({name: traces[name] for name in exact}, exact)


@pytest.mark.parametrize("mean_scale", [0.2, 1])
def test_births_that_move_a_vague_base_measure(mean_scale):
    """A row that could be anywhere vetoes no atom, and leaves the posterior equal to the prior.

    With few atoms and vague priors, each birth or death then moves kappa and the scale a long way.
    So holding them fixed in the ratio, or redrawing them from the wrong atoms, bends their laws.
    """
    priors = {
        "kappa": bnp.Gamma(shape=0.5, rate=0.5),
        "scale": bnp.Gamma(shape=0.5, rate=0.5 / mean_scale),
    }
    table = Table.of_rows([0], [-np.inf], [np.inf])
    layout = {"edges": np.linspace(-2, 2, 5), "by_cells": True}
    schedule = {"trajectories": 0, "births": 200, "persistence": 0.7}
    chain = start_chain(
        bnp.Dirichlet(mass=1), 0, KERNEL | priors, table, schedule=schedule, **layout
    )
    chain.advance(WARMUP, np.inf, 0)
    assert_keeps_priors(read_draws(keep_draws(chain, 100_000, 1)), priors)
