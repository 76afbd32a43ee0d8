"""The right values at the edges that the other tests here have reached."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.sklearn import BayesianMixture
from tests.unit.fits import Y, short_fit

LARGEST = np.finfo(float).max


def normal(**given):
    return bnp.NormalInverseGamma(**{"mean": 0, "kappa": 1, "shape": 1, "scale": 1} | given)


def estimator():
    return BayesianMixture(chains=1, warmup=5, draws=5, random_state=0)


def test_a_chain_with_a_tiny_fixed_mean_goes_on_as_with_a_mean_of_zero():
    tiny, zero = (
        short_fit([-1.0, 0.0, 1.0], model=bnp.Mixture(kernel=bnp.Gaussian(mean=mean))).resume(5)
        for mean in (1e-308, 0)
    )
    assert_array_equal(tiny.draws["scale"], zero.draws["scale"])


def test_the_mean_of_draws_whose_sum_overflows():
    estimate = bnp.Estimate.of_number(np.array([[LARGEST, LARGEST, LARGEST / 4, LARGEST / 4]]), 0.9)
    assert_allclose(estimate.mean, 0.625 * LARGEST)


def test_replicates_are_left_alone_by_rounding_finer_than_floats():
    post = short_fit(resolution=5e-324)
    check = post.predictive_check(np.min, size=5, rng=0)
    assert np.isfinite(check.replicated).all()
    assert len(set(check.replicated)) == 5


@pytest.mark.parametrize("label", [frozenset("ab"), range(2), (1, 2)])
def test_a_label_that_can_be_iterated_names_one_group(label):
    post = short_fit(Y, [label, label, "other", "other"])
    assert_array_equal(post.log_predictive(Y, label), post.log_predictive(Y, [label] * 4))


def test_a_row_far_from_a_constant_column_has_no_density():
    fitted = estimator().fit(np.column_stack([Y, np.ones(4)]))
    assert fitted.score_samples([[3.0, 1e300]])[0] == -np.inf


def test_normal_laws_whose_parts_underflow():
    assert normal(kappa=1e3, scale=5e-324).marginal_mean().var() == np.inf
    assert normal(shape=1.5, scale=1e-300).marginal_variance().var() == np.inf
    lower, upper = normal(shape=1e100, scale=1e-300).marginal_mean().interval(0.95)
    assert_allclose([-lower, upper], 1.959963984540054e-200)


def test_a_model_with_no_weight_adds_no_variance():
    near, far = normal(), bnp.SemiConjugateNormal(mean=1e160, sd=1e6, shape=60, scale=1)
    average = bnp.average_models([near, far], Y)
    assert_allclose(average.marginal_mean().var(), near.update(Y).marginal_mean().var())


def test_the_semiconjugate_predictive_at_the_end_of_the_floats():
    assert bnp.SemiConjugateNormal(mean=0, sd=1, shape=1e-6, scale=1).predictive().pdf(LARGEST) >= 0


def test_an_event_within_float_noise_of_its_entry_is_at_its_entry():
    near, equal = (
        bnp.HazardMixture().fit([time, 1, 2.9], [1, 1, 1], entry=[0.3, 0, 0], draws=5, rng=0)
        for time in (0.1 + 0.2, 0.3)
    )
    assert_allclose(near.survival([1, 2]).mean, equal.survival([1, 2]).mean)


def test_counted_rows_of_several_measurements_are_loaded(tmp_path):
    post = short_fit([[0.1, 1], [2, 0.3], [5, 4.2]], counts=[2, 1, 3])
    post.save(tmp_path / "fit.npz")
    assert_array_equal(bnp.load(tmp_path / "fit.npz").partition().labels, post.partition().labels)


@pytest.mark.parametrize("unit", [1e-140, 1e140])
def test_the_summary_of_a_scale_whose_square_is_no_float(unit):
    post = short_fit(unit * np.array(Y))
    expected = (post.draws["scale"] / unit**2).std() * unit**2
    assert_allclose(post.summary().to_pandas().loc["scale", "sd"], expected)


def test_tied_events_are_spread_after_entries_just_before_them():
    time = np.resize([0, 1e9], 30)
    post = bnp.HazardMixture().fit(
        time, [1] * 30, range(30), entry=time * (1 - 2e-15), chains=1, warmup=1, draws=1, rng=0
    )
    assert post._problem.n_events.sum() == 30


def test_a_probability_near_zero_is_not_negative():
    assert 0 <= normal(shape=1e-30, scale=1e-30).future_variance(3).cdf(1e160) < 1e-14


def test_an_interval_of_almost_no_probability_holds_the_median():
    law = bnp.SemiConjugateNormal(mean=-35, sd=63, shape=1e-12, scale=1.7e308).future_mean(10**9)
    lower, upper = law.interval(2e-16)
    assert lower <= law.median() <= upper


def test_rounding_far_finer_than_the_spread_of_censored_rows():
    y = 1e9 * np.sin(np.arange(30))
    rows = bnp.Interval(y - np.resize([1e55, 0, 0], 30), y + np.resize([1e34, 1e34, 0], 30))
    assert np.isfinite(short_fit(rows, resolution=1 / 3).draws["kappa"]).all()


def test_a_batch_of_no_data_sets_is_empty():
    batch = bnp.fit_many(bnp.Mixture(), {}, workers=1)
    assert len(batch) == len(batch.errors) == len(batch.to_pandas()) == 0


def too_wide_a_cluster():
    sampler = bnp.Mixture().sampler(1e148 * np.array(Y), rng=0)
    sampler.step(1e180 * np.array(Y))
    return sampler.variances


REFUSED = {
    "level is 1e-17": lambda: short_fit().density(Y, level=1e-17, simultaneous=True),
    "an end of support is -1e\\+308; give None": lambda: bnp.Mixture(support=(-1e308, 0)),
    r"y\[1\] is 1e\+308; rescale": lambda: bnp.Mixture(support="positive").fit([1, 1e308]),
    r"time\[0\] is 5e-324; that is too near 0": lambda: bnp.HazardMixture().fit(
        [5e-324, 7], [1, 1]
    ),
    r"X\[3, 0\] is 1e\+189; rescale": lambda: estimator().fit([[0], [1e149], [2e149], [1e189]]),
    "variance is too large for a float": too_wide_a_cluster,
    "shape is 5e-324; give from 1e-100": lambda: normal(shape=5e-324),
    "sd is 1e\\+300; give": lambda: bnp.SemiConjugateNormal(mean=0, sd=1e300, shape=1, scale=1),
    "too far from y for floats": lambda: bnp.SemiConjugateNormal(
        mean=1e308, sd=1, shape=1, scale=1
    ).log_evidence(Y),
    "atoms overflow": lambda: bnp.prior.simulate(
        bnp.Mixture(kernel=bnp.Gaussian(kappa=5e-324, scale=1e300)), 5, rng=0
    ),
    "scale is out of all proportion": lambda: bnp.Mixture(
        kernel=bnp.MultivariateGaussian(scale=1e308 * np.eye(2))
    ).fit([[0, 0], [0.1, 0.2], [0.3, 0.1]]),
}


@pytest.mark.parametrize(("message", "call"), REFUSED.items(), ids=list(REFUSED))
def test_refusal(message, call):
    with pytest.raises(ValueError, match=message):
        call()
