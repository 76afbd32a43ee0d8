"""Geweke's (2004) test of the learnt base measures.

A chain that alternates sweeps with fresh rows from its own atoms has the prior as its stationary
law, under which each quantity here is uniform. Each test's false-alarm rate is at most 1e-4.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from bnpfast.model.priors import core_parameter
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import keep_draws
from tests.exactness.test_joint_distribution import law_of
from tests.multivariate.chains import start_chain

GROUPS, WARMUP, N_STEPS = [0, 0, 0, 1], 500, 15_000
MEANS = (bnp.Normal(mean=0.5, sd=0.7), bnp.Normal(mean=-1, sd=0.4), bnp.Normal(mean=0, sd=1))
KAPPA = bnp.Gamma(shape=6, rate=4)


@dataclass(frozen=True)
class Case:
    means: tuple = MEANS
    excess: object = bnp.Gamma(shape=5, rate=1.2)  # of df over d - 1
    shape: float | None = 3.5  # None fixes the scale
    rates: tuple = (3.0, 6.0, 2.0)
    floors: tuple = (0, 0, 0)
    kappa_floor: float = 0
    excess_floor: float = 0

    def core_base(self):
        d = len(self.means)
        df = self.excess if isinstance(self.excess, bnp.Gamma) else self.excess + d - 1
        base = [*map(core_parameter, self.means), core_parameter(KAPPA, floor=self.kappa_floor)]
        base.append(core_parameter(df, floor=self.excess_floor))
        for row in range(d):
            rate, floor = self.rates[row], self.floors[row]
            diagonal = rate if self.shape is None else bnp.Gamma(shape=self.shape, rate=rate)
            base += [core_parameter(0 if self.shape else 0.8)] * row
            base.append(core_parameter(diagonal, floor=floor))
        return base


CASES = {
    "all learnt": Case(),
    "binding floors": Case(floors=(1.2, 0.3, 1.5), kappa_floor=1.4, excess_floor=3.5),
    "fixed scale": Case(means=MEANS[:2], shape=None),
    "fixed df and one mean": Case(means=(MEANS[0], 0.3, MEANS[2]), excess=2.5),
}


def lower_triangles(packed, d):
    matrices = np.zeros((len(packed), d, d))
    matrices[:, *np.tril_indices(d)] = packed
    return matrices


def alternate(family, base, d, draw_rows):
    """The base measure at each step, and the atom of the first row."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((WARMUP + N_STEPS, len(GROUPS), d))
    chain = start_chain(bnp.Dirichlet(mass=1.5), 0.5, family, base, GROUPS, noise[-1])
    steps = []
    for normals in noise:
        records = keep_draws(chain, 1, 2)
        atoms = records.parameters("atoms")[chain.labels()]
        chain.set_values(draw_rows(atoms, normals).T.ravel())
        steps.append((records.parameters("draws")[0], atoms[0]))
    return map(np.array, zip(*steps[WARMUP:], strict=True))


@cache
def wishart_draws(case):
    d = len(case.means)
    triangle, factors = np.tril_indices(d), np.zeros((len(GROUPS), d, d))

    def draw_rows(atoms, normals):
        factors[:, *triangle] = atoms[:, d:-1]
        return atoms[:, :d] + np.linalg.solve(factors, normals[..., None])[..., 0]

    return tuple(alternate("multivariate", case.core_base(), d, draw_rows))


def above(floor, law, values):
    return 1 - law.sf(values) / law.sf(floor)


def bartlett_uniforms(name, matrices, shape, rates, floors):
    """For a Wishart law whose diagonal has Gamma(shape, rates) marginals, before any floors."""
    roots, uniforms = np.linalg.cholesky(matrices), {}
    for row, column in zip(*np.tril_indices(matrices.shape[-1]), strict=True):
        entry, law = roots[:, row, column], stats.gamma(shape - row / 2, scale=1 / rates[row])
        uniforms[f"{name} {row}{column}"] = (
            above(floors[row], law, entry**2)
            if row == column
            else stats.norm.cdf(entry * np.sqrt(2 * rates[row]))
        )
    return uniforms


def wishart_uniforms(case, bases, atoms):
    d = len(case.means)
    mean, kappa, df = bases[:, :d], bases[:, d], bases[:, d + 1]
    scale, factor = lower_triangles(bases[:, d + 2 :], d), lower_triangles(atoms[:, d:-1], d)
    uniforms = {"kappa": above(case.kappa_floor, law_of(KAPPA), kappa)}
    whitened = (factor @ (atoms[:, :d] - mean)[..., None])[..., 0] * np.sqrt(kappa)[:, None]
    for c, prior in enumerate(case.means):
        uniforms[f"centre {c}"] = stats.norm.cdf(whitened[:, c])
        if isinstance(prior, bnp.Normal):
            uniforms[f"mean {c}"] = law_of(prior).cdf(mean[:, c])
    if isinstance(case.excess, bnp.Gamma):
        uniforms["df"] = above(case.excess_floor, law_of(case.excess), df - d + 1)
    if case.shape is not None:
        typical = scale / df[:, None, None]
        uniforms |= bartlett_uniforms("scale", typical, case.shape, case.rates, case.floors)
    standard = factor @ np.linalg.cholesky(scale)
    precision = standard.swapaxes(1, 2) @ standard
    return uniforms | bartlett_uniforms("precision", precision, df / 2, [0.5] * d, [0] * d)


def assert_uniform(uniforms):
    traces = {name: np.column_stack([u, (u - 0.5) ** 2]) for name, u in uniforms.items()}
    assert_agrees(traces, dict.fromkeys(traces, (1 / 2, 1 / 12)), max_relative_error=0.06)


@pytest.mark.parametrize("name", CASES)
def test_the_wishart_base_keeps_its_prior(name):
    assert_uniform(wishart_uniforms(CASES[name], *wishart_draws(CASES[name])))


@pytest.mark.parametrize(
    "change",
    [
        {"shape": 4.0},
        {"floors": (1.2, 0, 1.5)},
        {"excess": bnp.Gamma(shape=4, rate=1.2)},
        {"means": (bnp.Normal(mean=0.75, sd=0.7), *MEANS[1:])},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_mismatched_prior_is_caught(change):
    case = CASES["binding floors"]
    with pytest.raises(AssertionError, match="disagrees"):
        assert_uniform(wishart_uniforms(replace(case, **change), *wishart_draws(case)))


def test_each_column_of_the_diagonal_base_keeps_its_prior():
    scales, floors = (bnp.Gamma(shape=8, rate=4), bnp.Gamma(shape=5, rate=9)), (2.2, 0)
    base = []
    for mean, shape, scale, floor in zip(MEANS[:2], (3, 2), scales, floors, strict=True):
        base += [*map(core_parameter, (mean, KAPPA, shape)), core_parameter(scale, floor=floor)]

    def draw_rows(atoms, normals):
        return atoms[:, ::3] + normals / np.sqrt(atoms[:, 1::3])

    bases, _ = alternate("diagonal", base, 2, draw_rows)
    uniforms = {}
    for c, (mean, kappa, _, scale) in enumerate(bases.T.reshape(2, 4, -1)):
        uniforms[f"mean {c}"] = law_of(MEANS[c]).cdf(mean)
        uniforms[f"kappa {c}"] = law_of(KAPPA).cdf(kappa)
        uniforms[f"scale {c}"] = above(floors[c], law_of(scales[c]), scale)
    assert_uniform(uniforms)
