"""The core's chains against the oracle. Each comparison has a false-alarm rate of 1e-4."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from bnpfast import Beta, Gamma
from bnpfast._core import hazard, native
from bnpfast.model.priors import core_parameter
from bnpfast.results.records import Records
from bnpfast.survival.defaults import LARGE_COHORT_SCHEDULE
from tests.exactness.agreement import assert_agrees
from tests.survival import oracle

TIME = np.array([0.12, 0.35, 0.55, 0.9, 0.2, 0.35, 0.7, 1.0])
EVENT = np.array([1, 1, 0, 1, 0, 1, 1, 0])
POINTS = np.array([0.15, 0.5, 0.95])
TWO, THREE, ONE = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 2, 0, 2, 1, 1, 1], [0] * 8
AT_ONCE, LATE = np.zeros(8), np.array([0, 0.1, 0.3, 0.6, 0.05, 0.25, 0, 0.5])

KERNELS = {
    "adaptive": {"narrowest": 0.125, "widest": 1.5, "bend": 0.4},
    "box": {"low": -0.3, "high": 1.4, "width": 0.45},
    "increasing": {"low": -0.25, "high": 1.2},
    "decreasing": {"low": -0.1, "high": 1.6},
    "decaying": {"low": -0.5, "high": 1.1, "rate": 3.0},
}
FIXED = {"sigma": 0, "tilt": 1.5, "z": 0.4, "mass": 3}
LEARNT = {"z": Beta(2, 1.5), "mass": Gamma(shape=3, rate=1), "tilt": Gamma(shape=3, rate=2)}
CASES = {
    "adaptive": ("adaptive", TWO, AT_ONCE, {"sigma": 0.3, "tilt": 0.5, "mass": 1.5, "z": 0.7}),
    "adaptive, learnt": ("adaptive", TWO, LATE, LEARNT),
    "one group": ("box", ONE, AT_ONCE, {"z": 1}),
    "three groups, one without events": ("increasing", THREE, AT_ONCE, {"tilt": 0.7}),
    "three groups, learnt": ("box", THREE, LATE, LEARNT),
    "decreasing, late entry": ("decreasing", TWO, LATE, {"sigma": 0.25}),
    "decaying, late entry": ("decaying", TWO, LATE, {}),
    "all shared": ("decaying", TWO, AT_ONCE, {"z": 0, "mass": LEARNT["mass"]}),
    "stable, learnt": ("decreasing", TWO, AT_ONCE, LEARNT | {"sigma": Beta(4, 4), "tilt": 0}),
    "sigma and tilt": ("increasing", TWO, LATE, {"sigma": Beta(2, 4), "tilt": LEARNT["tilt"]}),
}
MOVES = [name for name in hazard.DEFAULT_SCHEDULE if name != "reach"]
NO_MOVES = dict.fromkeys(MOVES, 0)


def as_scipy(parameter):
    if isinstance(parameter, Beta):
        return stats.beta(parameter.a, parameter.b)
    if isinstance(parameter, Gamma):
        return stats.gamma(parameter.shape, scale=1 / parameter.rate)
    return parameter


@cache
def exact(case):
    family, group, entry, parameters = CASES[case]
    sites = getattr(oracle, family)(np.concatenate([TIME, entry, POINTS]), **KERNELS[family])
    laws = {name: as_scipy(value) for name, value in (FIXED | parameters).items()}
    return oracle.Oracle(TIME, EVENT, group, entry, sites, **laws).moments(POINTS)


def core_target(case):
    family, group, entry, parameters = CASES[case]
    kernel = dict.fromkeys(["low", "high", "narrowest", "bend", "rate"], 0) | KERNELS[family]
    kernel |= {"family": hazard.FAMILIES[family], "height": 1}
    kernel.setdefault("widest", kernel.pop("width", 0))
    model = {name: core_parameter(value) for name, value in (FIXED | parameters).items()}
    order = np.lexsort([TIME, 1 - EVENT, group])
    columns = TIME[order], EVENT[order] == 1, entry[order]
    return hazard.Target(model | {"kernel": kernel}, np.bincount(group).astype(np.uintp), *columns)


def traces(case, sweeps, **options):
    chain = hazard.Chain(core_target(case), seed=1, start_shared=True, **options)
    chain.advance(500, np.inf, 0)
    records = Records(*chain.advance(500 + sweeps, np.inf, 3))
    cumulative = hazard.curves(
        records.tables,
        POINTS,
        curve=hazard.CURVES["cumulative"],
        rate=KERNELS[CASES[case][0]].get("rate", 0),
        first_group=0,
        n_groups=records.groups.shape[1],
    )
    survival = np.exp(-np.moveaxis(cumulative, -1, 0))
    return {
        "survival": survival,
        "square": survival**2,
        "n_own_atoms": records.group("n_own_atoms").sum(axis=1),
        **{name: records.draw(name) for name in ("sigma", "z", "mass", "tilt", "n_shared_atoms")},
    }


@pytest.mark.parametrize("case", CASES)
def test_the_default_sweep(case):
    assert_agrees(traces(case, 45_000), exact(case))


@pytest.mark.parametrize("move", MOVES)
def test_each_move_many_times_over(move):
    """A wrong move would impose its own law."""
    assert_agrees(traces("adaptive", 90_000, schedule=NO_MOVES | {move: 6}), exact("adaptive"))


@pytest.mark.parametrize("move", ["relabels", "shifts"])
def test_moves_that_change_an_atoms_height(move):
    case = "decaying, late entry" if move == "shifts" else "three groups, learnt"
    assert_agrees(traces(case, 45_000, schedule=NO_MOVES | {move: 6}), exact(case))


@pytest.mark.parametrize(("reach", "sweeps"), [(0.5, 180_000), (12, 45_000)])
def test_the_reach_changes_nothing(reach, sweeps):
    """A short one leaves most events with transient atoms."""
    assert_agrees(traces("adaptive", sweeps, schedule={"reach": reach}), exact("adaptive"))


def test_the_schedule_of_large_cohorts():
    case = "adaptive, learnt"
    assert_agrees(traces(case, 90_000, schedule=LARGE_COHORT_SCHEDULE), exact(case))


def test_the_slowest_instruction_set():
    slowest = native.instruction_sets()[-1].encode()
    case = "adaptive, learnt"
    assert_agrees(traces(case, 45_000, instruction_set=slowest), exact(case))


def test_the_check_tells_a_slightly_different_model_apart(monkeypatch):
    *data, parameters = CASES["adaptive"]
    monkeypatch.setitem(CASES, "nearby", (*data, parameters | {"sigma": 0.33}))
    with pytest.raises(AssertionError, match="disagrees"):
        assert_agrees(traces("nearby", 45_000), exact("adaptive"))
