"""The core's chains against the oracle. Each comparison has a false-alarm rate of 1e-4."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from bnpfast import Beta, Gamma, LogLogistic
from bnpfast._core import hazard, native
from bnpfast.survival.defaults import LARGE_COHORT_SCHEDULE
from tests.exactness.agreement import assert_agrees
from tests.long import long
from tests.survival.cases import FOUR, HIERARCHY, LATE, ONE, THREE, TIME, URNS, Case

MASS, TILT, SIGMA = Gamma(shape=3, rate=1), Gamma(shape=3, rate=2), Beta(4, 4)
LEARNT = URNS | {"z": Beta(2, 1.5), "mass": MASS, "tilt": TILT}
CONCENTRATION, SHIFT = LogLogistic(median=2, shape=2), Gamma(shape=4, rate=8)
SCALES = HIERARCHY | {"concentration": CONCENTRATION, "shift": SHIFT}
TREND = HIERARCHY | {"stretch": 0.6}

# Intervals overlap each other and events at known times. The last has one interval twice.
WITHIN = [0.12, 0.1, 0.55, 0.25, 0.2, 0.35, 0.2, 1]
LATE_WITHIN = [0, 0.1, 0.55, 0.9, 0.2, 0.3, 0.2, 1]
SHORT = [0.11, 0.1, 0.55, 0.9, 0.2, 0.35, 0.69, 1]  # two lie within one step of a trend
TWO_WITHIN = [0.12, 0.35, 0.55, 0.25, 0.2, 0.35, 0.2, 1]
TIED = [0.12, 0.05, 0.55, 0.9, 0.2, 0.05, 0.3, 1]
CAUSES = [1, 2, 2, 1, 1, 2, 2, 0]
# Nobody is at risk at first, so the stable process may have vast jumps there.
ALL_LATE = [0.1, 0.1, 0.3, 0.6, 0.15, 0.25, 0.45, 0.5]

CASES = {
    "adaptive": Case("adaptive", {"sigma": 0.3, "tilt": 0.5, "mass": 1.5, "z": 0.7}),
    "three groups, learnt": Case("box", LEARNT, THREE, LATE),
    "stable, learnt": Case("decreasing", LEARNT | {"sigma": SIGMA, "tilt": 0}),
    "decaying, intervals": Case("decaying", URNS, entry=LATE, lower=LATE_WITHIN),
    "tied intervals": Case("box", URNS | {"z": 1}, ONE, lower=TIED),
    "covariates": Case("increasing", URNS, entry=LATE, n_covariates=2),
    # Atoms that are integrated out hold much of this hazard.
    "small atoms, covariate": Case(
        "increasing", URNS | {"tilt": 10, "mass": 30}, lower=TWO_WITHIN, n_covariates=1
    ),
    "stable, covariate": Case(
        "box", URNS | {"sigma": 0.05, "tilt": 0, "mass": 1}, entry=ALL_LATE, n_covariates=1
    ),
    "causes": Case("increasing", URNS, lower=WITHIN, cause=CAUSES),
    "hierarchy": Case(
        "tabulated", HIERARCHY | {"sigma": 0.3, "tilt": 0.5, "mass": 1.5}, lower=TWO_WITHIN
    ),
    "hierarchy, scales": Case("increasing", SCALES | {"mass": MASS}, n_nodes=7),
    "hierarchy, tilt": Case("box", HIERARCHY | {"tilt": TILT, "shift": 0.7}, n_nodes=8),
    "hierarchy, stable": Case(
        "decreasing",
        HIERARCHY | {"sigma": SIGMA, "tilt": 0, "mass": 1, "concentration": Gamma(shape=2, rate=2)},
        THREE,
    ),
    "hierarchy, causes": Case("decaying", HIERARCHY, lower=WITHIN, cause=CAUSES),
    "trend": Case("box", TREND, entry=LATE, lower=LATE_WITHIN, n_nodes=9),
    "trend, learnt": Case("increasing", TREND | {"stretch": Gamma(shape=8, rate=16)}, n_nodes=7),
}
LONG_CASES = {
    "adaptive, learnt": Case("adaptive", LEARNT, entry=LATE),
    "tabulated": Case("tabulated", URNS, entry=LATE),
    "three groups, one without events": Case("increasing", URNS | {"tilt": 0.7}, THREE),
    "decreasing, late entry": Case("decreasing", URNS | {"sigma": 0.25}, entry=LATE),
    "all shared": Case("decaying", URNS | {"z": 0, "mass": MASS}),
    "sigma and tilt": Case("increasing", URNS | {"sigma": Beta(2, 4), "tilt": TILT}, entry=LATE),
    "intervals": Case("tabulated", URNS | {"sigma": 0.3}, lower=WITHIN),
    "causes, covariate": Case("box", URNS, lower=WITHIN, cause=CAUSES, n_covariates=1),
    "hierarchy, learnt": Case("increasing", SCALES | {"tilt": TILT, "mass": MASS}, n_nodes=7),
    "hierarchy, four groups": Case("increasing", HIERARCHY | {"shift": SHIFT}, FOUR, n_nodes=5),
    "hierarchy, sigma and tilt": Case("box", HIERARCHY | {"sigma": Beta(2, 4), "tilt": TILT}),
    "hierarchy, covariate": Case(
        "decaying",
        HIERARCHY | {"shift": 0.6},
        entry=LATE,
        lower=LATE_WITHIN,
        n_covariates=1,
        n_nodes=8,
    ),
    "hierarchy, causes, covariate": Case(
        "increasing", HIERARCHY, lower=WITHIN, cause=CAUSES, n_covariates=1
    ),
    "trend, tabulated": Case("tabulated", TREND | {"sigma": 0.3}, entry=LATE, n_nodes=9),
    "trend, shift": Case("decreasing", TREND | {"shift": 0.5, "stretch": 0.4}, n_nodes=7),
    "trend, short intervals": Case("box", TREND, lower=SHORT, n_nodes=9),
    "trend, covariate": Case(
        "box", TREND, entry=LATE, lower=LATE_WITHIN, n_covariates=1, n_nodes=8
    ),
    "trend, causes": Case("increasing", TREND, lower=TWO_WITHIN, cause=CAUSES, n_nodes=7),
}
ALL_CASES = CASES | LONG_CASES
MOVES = [name for name in hazard.DEFAULT_SCHEDULE if name != "reach"]
NO_MOVES = dict.fromkeys(MOVES, 0)


@cache
def exact(name):
    return ALL_CASES[name].exact()


def check(name, sweeps=45_000, *, changes=None, **options):
    """`changes` are made to the case for the chain alone."""
    traces = replace(ALL_CASES[name], **changes or {}).traces(sweeps, **options)
    assert_agrees({quantity: traces[quantity] for quantity in exact(name)}, exact(name))


@pytest.mark.parametrize("name", [*CASES, *long(LONG_CASES)])
def test_the_default_sweep(name):
    check(name)


@pytest.mark.parametrize(
    ("name", "move"),
    [
        *[("hierarchy", move) for move in MOVES if move != "relabels"],
        ("three groups, learnt", "relabels"),
        *long(("adaptive", move) for move in MOVES if not move.startswith("own")),
        *long([("decaying, intervals", "shifts"), ("decaying, intervals", "relabels")]),
        *long(("trend", move) for move in MOVES if move not in ("relabels", "slides", "stretches")),
        *long(("trend, tabulated", move) for move in ("slides", "stretches")),
        *long(("hierarchy, tilt", move) for move in ("resizes", "own_resizes", "own_transfers")),
    ],
)
def test_each_move_many_times_over(name, move):
    """A wrong move would impose its own law."""
    check(name, 60_000, schedule=NO_MOVES | {move: 3 if move.startswith("own") else 6})


@pytest.mark.parametrize(
    ("name", "reach"),
    [
        ("hierarchy", 0.01),
        *long([("hierarchy", 12), ("adaptive", 0.01), ("adaptive", 12), ("causes", 0.01)]),
        *long([("hierarchy, scales", 0.01), ("covariates", 0.01), ("trend", 0.01)]),
    ],
)
def test_the_reach_changes_nothing(name, reach):
    """A short one leaves many events with transient atoms."""
    check(name, 90_000, schedule={"reach": reach})


@pytest.mark.long
@pytest.mark.parametrize("name", ["adaptive, learnt", "hierarchy"])
def test_the_schedule_of_large_cohorts(name):
    check(name, schedule=LARGE_COHORT_SCHEDULE)


@pytest.mark.parametrize("name", ["covariates", *long(["hierarchy, covariate"])])
def test_the_slowest_instruction_set(name):
    check(name, instruction_set=native.instruction_sets()[-1].encode())


def nearby(name, **parameters):
    return name, {"parameters": ALL_CASES[name].parameters | parameters}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        nearby("hierarchy, tilt", concentration=2.5),
        *long(
            [
                nearby("adaptive", sigma=0.33),
                nearby("hierarchy, tilt", shift=0.75),
                nearby("trend", stretch=0.65),
                ("tied intervals", {"lower": np.where(TIED < TIME, np.add(TIED, 0.1), TIME)}),
                ("covariates", {"entry": np.multiply(LATE, 0.8)}),
                ("causes", {"lower": (TIME + WITHIN) / 2}),
            ]
        ),
    ],
)
def test_the_check_tells_a_slightly_different_model_apart(name, changes):
    with pytest.raises(AssertionError, match="disagrees"):
        check(name, changes=changes)


def test_the_oracles_two_forms_of_an_interval_agree():
    case = CASES["decaying, intervals"]
    forms = [case.oracle(1, is_competing=it).log_evidence() for it in (False, True)]
    assert forms[0] == pytest.approx(forms[1], abs=1e-5)
