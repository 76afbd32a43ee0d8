"""The oracle against reference values, closed forms and direct integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from tests.exactness.enumeration import exact_posterior
from tests.exactness.marginal_likelihood import log_interval_marginals, log_marginals
from tests.exactness.partition_prior import Model, list_partitions, partition_prior
from tests.shared_files import ENUMERATED_CASES, read_reference

KERNEL = {"mean": 0.5, "kappa": 0.3, "shape": 1.5, "scale": 0.7}
Y = [-1.4, 0.2, 2.6, -1.1, 2.3]
GROUPS = [0, 0, 0, 1, 1]


def pitman_yor_law(labels, sigma, strength):
    """Pitman's sampling formula, which is Ewens's at sigma = 0."""
    sizes = np.bincount(labels)
    opening = np.prod(strength + sigma * np.arange(1, len(sizes)))
    joining = np.prod(special.poch(1 - sigma, sizes - 1))
    return opening * joining / special.poch(strength + 1, len(labels) - 1)


@pytest.mark.parametrize("name", ENUMERATED_CASES)
def test_matches_the_reference(name):
    case = read_reference("mixture")[name]
    reference = case.pop("exact")
    posterior = exact_posterior(**case)
    for key, value in reference.items():
        assert_allclose(posterior[key], value, rtol=0, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("groups", [(0,) * 7, (0, 0, 0, 0, 1, 1, 1), (0, 0, 1, 1, 2)], ids=str)
@pytest.mark.parametrize(
    "model",
    [
        Model("dirichlet", z=0.4, mass=0.3),
        *(Model("stable", z=0.4, sigma=sigma) for sigma in (0.01, 0.9)),
        *(Model("generalized_gamma", z=0.4, sigma=sigma, mass=0.8) for sigma in (0.01, 0.9)),
        *(Model("pitman_yor", z=0.4, sigma=sigma, strength=1.5) for sigma in (0.01, 0.9)),
    ],
    ids=lambda model: f"{model.process}-{model.sigma}",
)
def test_prior_sums_to_one(model, groups):
    prior, _ = partition_prior(model, groups)
    assert prior.sum() == pytest.approx(1, abs=1e-6)


CLOSED_FORMS = [
    ("dirichlet", {"mass": 1.7}),
    *(("stable", {"sigma": sigma}) for sigma in (0.01, 0.9)),
    *(("pitman_yor", {"sigma": sigma, "strength": 0.6}) for sigma in (0.01, 0.9)),
]


@pytest.mark.parametrize(("process", "parameters"), CLOSED_FORMS, ids=str)
@pytest.mark.parametrize(
    ("groups", "z"),
    [((0,) * 7, 0.3), ((0,) * 7, 1.0), ((0, 1, 0, 1, 1, 0), 0.0), ((0, 1, 2, 0), 0.0)],
    ids=str,
)
def test_one_group_or_pooled_groups_follow_the_sampling_formula(process, parameters, groups, z):
    prior, _ = partition_prior(Model(process, z, **parameters), groups)
    sigma = parameters.get("sigma", 0.0)
    strength = parameters.get("strength", parameters.get("mass", 0.0))
    law = [pitman_yor_law(labels, sigma, strength) for labels in list_partitions(len(groups))]
    assert_allclose(prior, law, rtol=1e-5)


@pytest.mark.parametrize("prior", [(2.0, 1.5), (0.5, 0.2), (30.0, 10.0)], ids=str)
@pytest.mark.parametrize(
    ("process", "name", "sigma"), [("dirichlet", "mass", 0.0), ("pitman_yor", "strength", 0.3)]
)
def test_gamma_prior_matches_direct_integration(process, name, sigma, prior):
    model = Model(process, z=0.5, sigma=sigma, **{name: prior})
    probabilities, means = partition_prior(model, (0,) * 4)
    density = stats.gamma(prior[0], scale=1 / prior[1]).pdf

    def integrand(root):  # The square root removes the prior's singularity at zero.
        law = [pitman_yor_law(labels, sigma, root**2) for labels in list_partitions(4)]
        return 2 * root * density(root**2) * np.outer([1, root**2], law)

    law, moment = integrate.quad_vec(integrand, 0, 15)[0]
    assert_allclose(probabilities, law, rtol=1e-4)
    assert_allclose(means[name], moment / law, rtol=1e-4)


def test_one_group_puts_clusters_in_the_shared_urn_by_its_weight():
    posterior = exact_posterior(Y, [0] * 5, process="stable", kernel=KERNEL, z=0.3, sigma=0.5)
    assert posterior["mean_n_in_shared_urn"] == pytest.approx(0.7 * posterior["mean_n_clusters"][0])


@pytest.mark.parametrize("tilt", [0.0, 1e-9])
def test_vanishing_tilt_gives_the_stable_process(tilt):
    common = {"kernel": KERNEL, "z": 0.6, "sigma": 0.7}
    tilted = exact_posterior(Y, GROUPS, process="generalized_gamma", mass=2.0, tilt=tilt, **common)
    stable = exact_posterior(Y, GROUPS, process="stable", **common)
    assert tilted["partitions"] == pytest.approx(stable["partitions"], abs=1e-5)


@pytest.mark.parametrize(
    "ends", [(1.95, 2.05), (0.5, 3.5), (-np.inf, -4), (9, np.inf), (-np.inf, np.inf)], ids=str
)
def test_one_interval_has_a_student_probability(ends):
    spread = np.sqrt(KERNEL["scale"] / KERNEL["shape"] * (1 + 1 / KERNEL["kappa"]))
    below = stats.t(2 * KERNEL["shape"], KERNEL["mean"], spread).cdf(ends)
    assert log_interval_marginals(ends[:1], ends[1:], **KERNEL)[1] == pytest.approx(
        np.log(below[1] - below[0]), abs=1e-8
    )


def joint_density(*values):
    return np.exp(log_marginals(values, **KERNEL)[-1])


@pytest.mark.parametrize(
    "ends", [((0.5, 1.5), (0.5, 1.5)), ((-2.5, -1.5), (0, 3)), ((-np.inf, 0), (2, np.inf))], ids=str
)
def test_two_intervals_integrate_their_joint_density(ends):
    probability, _ = integrate.nquad(joint_density, ends, opts={"epsrel": 1e-6})
    marginals = log_interval_marginals(*zip(*ends, strict=True), **KERNEL)
    assert marginals[-1] == pytest.approx(np.log(probability))


def test_a_censored_value_among_exact_ones_integrates_their_joint_density():
    density, _ = integrate.quad(joint_density, 1, np.inf, args=(-0.4, 2.0))
    marginals = log_interval_marginals([-0.4, 2.0, 1], [-0.4, 2.0, np.inf], **KERNEL)
    assert_allclose(marginals[:4], log_marginals([-0.4, 2.0], **KERNEL), atol=1e-8)
    assert marginals[-1] == pytest.approx(np.log(density))


def test_fine_rounding_leaves_the_posterior_unchanged():
    model = {"process": "dirichlet", "kernel": KERNEL, "z": 0.5, "mass": 1.0, "x": [0.3]}
    rounded = exact_posterior(np.subtract(Y, 5e-4), GROUPS, upper=np.add(Y, 5e-4), **model)
    unrounded = exact_posterior(Y, GROUPS, **model)
    assert rounded["partitions"] == pytest.approx(unrounded["partitions"], abs=1e-6)
    assert_allclose(rounded["density"], unrounded["density"], rtol=1e-6)
    assert rounded["log_evidence"] == pytest.approx(unrounded["log_evidence"] + 5 * np.log(1e-3))
