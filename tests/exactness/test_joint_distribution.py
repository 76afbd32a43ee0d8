"""Geweke's (2004) test of the whole sweep, and exact second moments of the random density.

A chain that alternates a sweep with fresh data from its own atoms has the prior as its stationary
law. So each learnt parameter must keep its prior, and the clusters must match a forward simulation,
at sizes that enumeration cannot reach. Each comparison has a false-alarm rate of at most 1e-4.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from bnpfast.results.records import Records
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import (
    BASE_PARAMETERS,
    KERNEL,
    STEERING_EDGES,
    Table,
    build_process,
    keep_draws,
    start_chain,
)
from tests.exactness.enumeration import exact_posterior
from tests.exactness.urns import draw_urn

N_JUMPS = 40  # of each urn, in the forward simulation
WARMUP = 1000
ALWAYS_HAMILTONIAN = {
    "trajectories": 1,
    "trajectory_persistence": 1,
    "trajectory_length": 2,
    "trajectory_step": 1,
}


@dataclass(frozen=True)
class Case:
    process: object
    sizes: tuple
    z: object = bnp.Beta(2, 2)
    mean: object = bnp.Normal(mean=0.5, sd=0.7)
    kappa: object = bnp.Gamma(shape=6, rate=4)
    shape: float = 3.0
    scale: object = bnp.Gamma(shape=8, rate=4)
    floor: float = 0.0  # of the scale
    n_steps: int = 20_000
    sweeps_per_step: int = 2
    trajectories: bool = False

    def priors(self):
        parameters = vars(self.process) | vars(self)
        kinds = bnp.Beta | bnp.Gamma | bnp.Normal
        return {name: prior for name, prior in parameters.items() if isinstance(prior, kinds)}


SIGMA, MASS = bnp.Beta(6, 14), bnp.Gamma(shape=5, rate=3)
PROCESSES = {
    "stable": bnp.Stable(sigma=SIGMA),
    "dirichlet": bnp.Dirichlet(mass=MASS),
    "generalized gamma": bnp.GeneralizedGamma(sigma=SIGMA, mass=MASS, tilt=1.5),
    "pitman-yor": bnp.PitmanYor(sigma=SIGMA, strength=bnp.Gamma(shape=5, rate=5)),
}
CASES = {
    **{f"{name}, two groups": Case(process, (3, 2)) for name, process in PROCESSES.items()},
    **{
        f"{name}, six groups": Case(process, (4, 1, 2, 3, 1, 2), n_steps=30_000)
        for name, process in PROCESSES.items()
    },
    **{
        f"{name}, trajectories": Case(
            PROCESSES[name], (4, 1, 2, 3), n_steps=30_000, trajectories=True
        )
        for name in ("stable", "generalized gamma")
    },
    "binding floor": Case(PROCESSES["stable"], (4,), floor=2.2),
    # Many rows pin their atoms down, so the atoms are kept alike to let the clusters move.
    "several tiles of rows": Case(
        bnp.PitmanYor(sigma=bnp.Beta(10, 30), strength=2.0),
        (270, 20),
        z=bnp.Beta(8, 8),
        mean=0.0,
        kappa=10.0,
        shape=20.0,
        scale=20.0,
        n_steps=60_000,
        sweeps_per_step=1,
        trajectories=True,
    ),
}
# Each process and each kind of case comes once.
QUICK = {
    "stable, six groups",
    "pitman-yor, six groups",
    "dirichlet, two groups",
    "generalized gamma, trajectories",
    "binding floor",
    "several tiles of rows",
}
NAMES = [pytest.param(name, marks=() if name in QUICK else pytest.mark.long) for name in CASES]


def law_of(prior):
    match prior:
        case bnp.Beta(a=a, b=b):
            return stats.beta(a, b)
        case bnp.Gamma(shape=shape, rate=rate):
            return stats.gamma(shape, scale=1 / rate)
    return stats.norm(prior.mean, prior.sd)


def start_case(case, values):
    groups = np.repeat(np.arange(len(case.sizes)), case.sizes)
    return start_chain(
        case.process,
        case.z,
        vars(case),
        Table.of_rows(groups, values, values),
        floor=case.floor,
        **({"edges": STEERING_EDGES, "schedule": ALWAYS_HAMILTONIAN} if case.trajectories else {}),
    )


@cache
def successive_conditional_draws(case):
    rng = np.random.default_rng(0)
    chain = start_case(case, rng.normal(size=sum(case.sizes)))
    steps = []
    for _ in range(WARMUP + case.n_steps):
        steps.append(keep_draws(chain, 1, case.sweeps_per_step))
        atoms = steps[-1].parameters("atoms").take(chain.labels(), axis=0)
        noise = rng.standard_normal(len(atoms))
        chain.set_values(atoms[:, 0] + noise / np.sqrt(atoms[:, 1]))
    assert not case.trajectories or chain.trajectory_acceptance > 0.5
    return read_draws(Records.join(steps[WARMUP:]))


def read_draws(records):
    return {
        **{name: records.draw(name) for name in records.columns["draws"]},
        **dict(zip(BASE_PARAMETERS, records.parameters("draws").T, strict=True)),
        "n_clusters_by_group": records.group("n_clusters"),
    }


def assert_keeps_priors(draws, priors, floor=0.0):
    """Under its prior, a parameter's probability transform is uniform: compare two moments."""
    traces = {}
    for name, prior in priors.items():
        law = law_of(prior)
        cut = law.cdf(floor) if name == "scale" else 0
        uniform = (law.cdf(draws[name]) - cut) / (1 - cut)
        traces[name] = np.column_stack([uniform, (uniform - 0.5) ** 2])
    assert_agrees(traces, dict.fromkeys(traces, (1 / 2, 1 / 12)), max_relative_error=0.06)


def draw_process_parameters(case, rng):
    """Columns of sigma, z and mass, from their priors."""

    def draw(parameter):
        if isinstance(parameter, bnp.Beta | bnp.Gamma):
            return law_of(parameter).rvs((case.n_steps, 1), random_state=rng)
        return np.full((case.n_steps, 1), parameter)

    sigma, z = draw(getattr(case.process, "sigma", 0.0)), draw(case.z)
    if isinstance(case.process, bnp.PitmanYor):
        return sigma, z, rng.gamma(draw(case.process.strength) / sigma, sigma)
    return sigma, z, draw(getattr(case.process, "mass", 1.0))


def forward_cluster_counts(case):
    """Draw the random measures and then the rows, with no urn scheme and no latent variables."""
    rng = np.random.default_rng(1)
    sigma, z, mass = draw_process_parameters(case, rng)
    tilt = 0 if isinstance(case.process, bnp.Stable) else getattr(case.process, "tilt", 1)
    shared_jumps, shared_rest = draw_urn((1 - z) * mass, sigma, tilt, N_JUMPS, rng)
    groups_at_shared_jump, n_private, by_group = 0, 0, []
    for size in case.sizes:
        own_jumps, own_rest = draw_urn(z * mass, sigma, tilt, N_JUMPS, rng)
        weights = np.hstack([shared_jumps, own_jumps, shared_rest + own_rest])
        rows = rng.multinomial(size, weights / weights.sum(axis=1, keepdims=True))
        at_shared_jump = rows[:, :N_JUMPS] > 0
        # The remaining jumps are so small that each row among them is a cluster of its own.
        private = np.count_nonzero(rows[:, N_JUMPS:-1], axis=1) + rows[:, -1]
        groups_at_shared_jump += at_shared_jump
        n_private += private
        by_group.append(at_shared_jump.sum(axis=1) + private)
    return {
        "n_clusters": (groups_at_shared_jump > 0).sum(axis=1) + n_private,
        "n_shared": (groups_at_shared_jump > 1).sum(axis=1),
        "n_clusters_by_group": np.column_stack(by_group),
    }


def assert_same_cluster_counts(draws, forward):
    """Differences from independent forward draws carry the Monte Carlo error of both sides."""
    differences = {name: draws[name] - counts for name, counts in forward.items()}
    zeros = {name: np.zeros(values.shape[1:]) for name, values in differences.items()}
    assert_agrees(differences, zeros, max_relative_error=0.06)


@pytest.mark.parametrize("name", NAMES)
def test_learnt_parameters_keep_their_priors(name):
    case = CASES[name]
    assert_keeps_priors(successive_conditional_draws(case), case.priors(), case.floor)


@pytest.mark.parametrize("name", NAMES)
def test_cluster_counts_match_a_forward_simulation(name):
    case = CASES[name]
    assert_same_cluster_counts(successive_conditional_draws(case), forward_cluster_counts(case))


def off_by_one(prior):
    """The prior that a sampler would keep if it forgot a Jacobian, or a slightly shifted one."""
    match prior:
        case bnp.Beta():
            return replace(prior, a=prior.a - 1)
        case bnp.Gamma():
            return replace(prior, shape=prior.shape - 1)
    return replace(prior, mean=prior.mean + prior.sd / 3)


@pytest.mark.parametrize("name", NAMES)
def test_each_mismatched_prior_is_caught(name):
    case = CASES[name]
    draws = successive_conditional_draws(case)
    for parameter, prior in case.priors().items():
        with pytest.raises(AssertionError, match="disagrees"):
            assert_keeps_priors(draws, {parameter: off_by_one(prior)}, case.floor)


def test_an_ignored_floor_is_caught():
    case = CASES["binding floor"]
    with pytest.raises(AssertionError, match=r"scale.* disagrees"):
        assert_keeps_priors(successive_conditional_draws(case), case.priors())


@pytest.mark.parametrize("name", [it for it in NAMES if "six groups" in it.values[0]])
def test_mismatched_sharing_is_caught(name):
    case = CASES[name]
    forward = forward_cluster_counts(replace(case, z=bnp.Beta(2.3, 1.7)))
    with pytest.raises(AssertionError, match="disagrees"):
        assert_same_cluster_counts(successive_conditional_draws(case), forward)


Y, GROUPS, X = [-1.2, 1.9, -1.4], [0, 0, 1], [-1.3, 0.4, 3.0]
GROUP_PAIRS = [(0, 0), (1, 1), (0, 1)]


def exact_second_moments(process):
    """E[f_a(x) f_b(x)] is the density of two more rows at x, with shape (pair, point)."""

    def log_evidence(y, groups):
        return exact_posterior(y, groups, z=0.4, kernel=KERNEL, **process)["log_evidence"]

    extended = [[log_evidence([*Y, x, x], [*GROUPS, *pair]) for x in X] for pair in GROUP_PAIRS]
    return np.exp(np.array(extended) - log_evidence(Y, GROUPS))


def assert_second_moments(densities, exact):
    products = np.stack([densities[:, a] * densities[:, b] for a, b in GROUP_PAIRS], axis=1)
    assert_agrees({"second moment": products}, {"second moment": exact})


@pytest.mark.parametrize(
    "process",
    [
        {"process": "stable", "sigma": 0.7},
        {"process": "dirichlet", "mass": 3.0},
        {"process": "generalized_gamma", "sigma": 0.4, "mass": 0.7, "tilt": 2.5},
        {"process": "pitman_yor", "sigma": 0.25, "strength": 0.8},
    ],
    ids=lambda process: process["process"],
)
def test_random_density_has_the_exact_spread(process):
    """With so few rows, much of the spread comes from atoms that no row occupies."""
    model = bnp.Mixture(process=build_process(**process), z=0.4, kernel=bnp.Gaussian(**KERNEL))
    posterior = model.fit(Y, GROUPS, resolution=0, chains=1, draws=20_000, rng=0)
    density, exact = posterior.density(X), exact_second_moments(process)
    assert_second_moments(density.draws[0], exact)
    narrower = density.mean + 0.85 * (density.draws[0] - density.mean)
    with pytest.raises(AssertionError, match="disagrees"):
        assert_second_moments(narrower, exact)
