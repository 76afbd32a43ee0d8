"""What a fit with covariates says, against truths and against sums over its own rows."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnpfast as bnp
from bnpfast.mixture.regression.basis import Curve
from bnpfast.mixture.regression.centiles import Centiles
from tests.long import long

QUICK = {"chains": 2, "draws": 150, "warmup": 100, "rng": 0, "threads": 1}
N = 240
RNG = np.random.default_rng(0)
ARM = np.array(["control", "treated"])[np.arange(N) % 2]
AGE = RNG.normal(50, 8, N) + 8 * (ARM == "treated")
SEX = RNG.choice(["female", "male"], N)
TABLE = pd.DataFrame({"age": AGE, "sex": SEX})
NOISE, U = RNG.permutation(stats.norm.ppf((np.arange(N) + 0.5) / N)), RNG.uniform(-1, 1, N)
Y = 0.25 * AGE + 1.5 * (SEX == "male") + (ARM == "treated") + NOISE
ROW = {"age": 55, "sex": "male"}


def fit(y=Y, groups=ARM, covariates=TABLE, model=None, **options):
    return (model or bnp.Mixture()).fit(y, groups, covariates=covariates, **QUICK | options)


@cache
def trial():
    return fit(thin=12)


@cache
def crossing():
    return fit(2 * U * (-1) ** U.argsort().argsort() + 0.2 * NOISE, None, U)


def test_a_straight_truth_gives_least_squares():
    terms = np.column_stack([AGE, SEX == "male", ARM == "treated", np.ones(N)])
    best, squares = np.linalg.lstsq(terms, Y, rcond=None)[:2]
    errors = np.sqrt(squares / (N - 4) * np.linalg.inv(terms.T @ terms).diagonal())[:3]
    slopes, effect = trial().coefficients(), trial().compare("treated", "control").mean_difference
    draws = np.dstack([slopes.draws, effect.draws]).reshape(-1, 3)
    assert (slopes.terms, trial().regimes) == (["age", "sex[male]"], 1)
    assert_allclose((draws.mean(axis=0) - best[:3]) / errors, 0, atol=0.4)
    assert_allclose(draws.std(axis=0) / errors, 1, atol=0.2)


def test_units_do_not_matter():
    other = fit(1e6 * Y - 5e7, covariates=TABLE.assign(age=1e-4 * AGE + 3))
    ours = trial().coefficients()
    gaps = other.coefficients().mean / [1e10, 1e6] - ours.mean
    assert (np.abs(gaps) < 0.1 * (ours.upper - ours.lower)).all()


def test_it_follows_a_curve_and_a_spread_unless_the_column_is_held():
    y, x, p = np.sin(4 * U) + 0.2 * np.exp(U) * NOISE, [-0.8, -0.4, 0.4, 0.8], [0.1, 0.9]
    free, held = fit(y, None, {"u": U}), fit(y, None, {"u": U}, linear=["u"], regimes=1)
    for u in x:
        truth = stats.norm.ppf(p, np.sin(4 * u), 0.2 * np.exp(u))
        assert_allclose(free.at([u]).quantile(p).mean[0], truth, atol=0.17 * np.exp(u))
    means = np.array([held.at([u]).mean().median[0] for u in x])
    assert_allclose(means, np.polyval(np.polyfit(x, means, 1), x), atol=0.03)
    assert "a curve of the centre with u" in str(free.summary())


def test_it_follows_modes_that_cross():
    density = crossing().at([0.8]).density([-1.6, 0, 1.6]).mean[0]
    assert crossing().regimes == 2
    assert_allclose(density, [1, 0, 1], atol=0.25)
    assert crossing().at([0]).density(0).mean > 1.6


def test_it_follows_modes_whose_weights_change():
    is_high = stats.norm.cdf(AGE, AGE.mean(), AGE.std()) < 0.5 + 0.45 * U
    post = fit(4 * is_high + 0.5 * NOISE, None, U)
    below = [post.at([u]).cdf(2).mean.item() for u in (-0.8, 0, 0.8)]
    assert_allclose(below, [0.86, 0.5, 0.14], atol=0.1)
    assert post.coefficients().lower < 1.8 < post.coefficients().upper


@pytest.mark.parametrize("name", ["crossing", *long(["trial"])])
def test_the_average_is_that_of_the_fitted_rows(name):
    post, x = (trial(), [11, 14, 15, 18]) if name == "trial" else (crossing(), [-1.5, 0, 0.7])
    rows = TABLE.to_dict("records") if name == "trial" else U[:, None]
    each = np.mean([post.at(row).cdf(x).draws for row in rows], axis=0)
    assert_allclose(post.cdf(x).draws, each, atol=0.006)


def test_the_average_holds_for_regimes_that_follow_several_columns():
    x = np.random.default_rng(1).normal(size=(N, 5))
    y = np.where(x[:, :3].sum(axis=1) > 0, 6 + 3 * x[:, 0], 3 * x[:, 3]) + 0.5 * NOISE
    post = fit(y, None, x, regimes=2, chains=1, draws=40)
    for cut in 0, 4, 8:
        each = post.log_predictive(bnp.Interval(np.full(N, -np.inf), np.full(N, cut)), covariates=x)
        assert_allclose(post.cdf(cut).mean, np.exp(each).mean(), atol=0.004)


def test_no_spread_outgrows_all_the_values():
    regimes = trial()._problem.regimes
    assert regimes.as_laws(np.full((3, 1, 1), 30.0))[1] < 11


def test_a_skewed_column_has_knots_where_its_values_crowd():
    x = np.exp(2.5 * NOISE)
    knots = Curve.of(0, terms := (x - x.mean()) / x.std(), 16).knots
    assert 0 < terms.min() - knots[0] < knots[1] - terms.min()


@pytest.mark.parametrize("wild", [1e6, 1e9])
def test_a_wild_value_does_not_move_a_slope(wild):
    post = fit(np.append(wild, (2 * U + NOISE)[1:]), covariates=U, chains=6, draws=10, warmup=30)
    assert_allclose(np.median(post.coefficients().draws, axis=1), 2, atol=0.4)


def test_extra_zeros_leave_the_slope_of_the_rest():
    y = np.exp(2 * U + 0.5 * NOISE) * (np.arange(N) % 3 > 0)
    slope = fit(y, None, U, bnp.Mixture(support="positive"), regimes=1).coefficients()
    assert 1.5 < slope.lower < 2 < slope.upper < 2.5


def test_the_summary_says_when_positive_values_get_probability_below_zero():
    y = np.exp(2 * U + NOISE)
    assert "below 0" in str(fit(y, None, U, linear=True, regimes=1, draws=20).summary())
    assert "below 0" not in str(trial().summary())


def test_scores_of_rows_agree_with_densities_at_them():
    post, rows = trial(), [3, 0, 8]
    each = [post.at(TABLE.iloc[[i]]).density(Y[i]).mean[i % 2, 0] for i in rows]
    found = post.log_predictive(Y[rows], ARM[rows], covariates=TABLE.iloc[rows])
    assert_allclose(found, np.log(each), atol=1e-3)
    assert_allclose(post.at(TABLE.iloc[[3]]).log_predictive(Y[3], ARM[3]), found[0], rtol=1e-9)
    below = crossing().log_predictive(bnp.Interval([-np.inf], [1.4]), covariates=[0.8])
    assert_allclose(np.exp(below), crossing().at([0.8]).cdf(1.4).mean[0], atol=1e-3)


def test_left_out_scores_are_near_those_of_least_squares():
    terms = np.column_stack([AGE, SEX == "male", ARM == "treated", np.ones(N)])
    hat = terms @ np.linalg.pinv(terms)
    errors = (Y - hat @ Y) / (1 - hat.diagonal())
    for score in trial().loo(), trial().waic():
        gaps = score.pointwise - stats.norm.logpdf(errors, 0, errors.std())
        assert abs(gaps.mean()) < 0.02
        assert np.median(np.abs(gaps)) < 0.1 * score.pointwise.std()  # the models differ by 0.04


def test_samples_and_replicates_follow_the_covariates():
    at = trial().at(ROW)
    values = at.sample(4000, "treated", rng=0)
    assert_allclose(values.mean(), at.mean().mean[1], atol=0.06)
    check = trial().predictive_check(np.mean, "treated", size=300, rng=0)
    assert check.p_value > 0.3  # with the covariates of all rows, it would be 0
    assert crossing().predictive_check(np.std, size=300, rng=0).p_value > 0.1


def test_bands_widen_far_outside_the_range():
    def width(post, age):
        mean = post.at(ROW | {"age": age}).mean()
        return (mean.upper - mean.lower)[0]

    far = AGE.max() + np.ptp(AGE)
    assert width(trial(), far) > 5 * Y.std() > 20 * width(trial(), 55)
    ages = AGE[ARM == "control"]  # least squares on this arm alone, as it may have its own slope
    alone = 2 * 1.96 * (far - ages.mean()) / (ages.std() * len(ages) ** 0.5)
    assert width(fit(linear=True, regimes=1), far) < 1.2 * alone
    assert np.isfinite(trial().at(ROW | {"age": 1e300}).quantile(0.5).mean).all()


RATE = np.exp(1.5 + U)
RECORDINGS = {
    "rounded": (np.round(2 * U + NOISE), (None, None), 2),
    "censored": (
        bnp.Interval(np.minimum(z := 2 * U + NOISE, 1), np.where(z > 1, np.inf, z)),
        None,
        2,
    ),
    "piled": (np.maximum(z, 0), None, 2),
    "positive": (np.exp(z), "positive", 2),
    "shares": (1 / (1 + np.exp(-z)), (0, 1), 2),
    "counts": (stats.poisson.ppf(stats.norm.cdf(NOISE), RATE), "counts", 0.95),
}


@pytest.mark.parametrize(
    "name", ["censored", "counts", *long(["rounded", "piled", "positive", "shares"])]
)
def test_any_recording_keeps_the_slope(name):
    y, support, slope = RECORDINGS[name]
    post = fit(y, None, U, bnp.Mixture(support=support))
    assert_allclose(post.coefficients().mean, slope, rtol=0.12)
    assert np.isfinite(post.loo().elpd)
    if name == "counts":
        assert_allclose(post.at([0.5]).mean().mean, np.exp(2), rtol=0.08)
        assert_allclose(post.at([0.5]).probability(np.arange(200)).mean.sum(), 1, atol=1e-3)


def test_a_row_that_is_counted_is_repeated():
    counts = np.arange(N) % 3
    post = fit(counts=counts, regimes=1, resolution=0)
    assert post._problem.roster.n_rows == N
    assert_array_equal(np.isnan(post.loo().pointwise), counts == 0)
    assert_allclose(post.coefficients().mean, [0.25, 1.5], rtol=0.25)


@pytest.mark.parametrize("name", ["trial", "crossing"])
def test_it_is_saved_and_resumed(name, tmp_path):
    post, row = (trial(), ROW) if name == "trial" else (crossing(), [0.5])
    post.save(tmp_path / "whole.npz")
    post.save(tmp_path / "bare.npz", data=False)
    whole, bare = bnp.load(tmp_path / "whole.npz"), bnp.load(tmp_path / "bare.npz")
    assert (
        str(whole.summary())
        == str(post.summary())
        == str(pickle.loads(pickle.dumps(post)).summary())
    )
    longer = whole.resume(draws=6).draws["coefficients"]
    assert_allclose(longer, post.resume(draws=2).resume(draws=4).draws["coefficients"], rtol=1e-9)
    assert_array_equal(bare.coefficients().draws, post.coefficients().draws)
    assert_allclose(bare.at(row).quantile(0.3).draws, post.at(row).quantile(0.3).draws, rtol=1e-6)
    with pytest.raises(ValueError, match=r"at\(row\)"):
        bare.mean().mean  # noqa: B018


def test_centiles_have_the_bands_of_their_rows_where_censoring_hides_them():
    post, p = fit(RECORDINGS["censored"][0], ARM, U, regimes=1, draws=20), np.array([0.05, 0.95])
    along = Centiles(post._problem, post._run, 0)
    found, wanted = along.of_group(1, p, 0.95)[30], post.at([along.points[30]]).quantile(p)
    assert_allclose([found.lower[0], found.upper[0]], [wanted.lower[1], wanted.upper[1]], rtol=1e-6)
    assert found.upper[0, 1] == np.inf


def test_centiles_are_drawn_for_each_group():
    first, second = trial().plot(p=[0.1, 0.9])
    x, y = second.lines[1].get_data()
    row = {"age": x[20], "sex": "male"}
    by_sex = [trial().at(row | {"sex": it}).quantile(0.9).median[1, 0] for it in ("female", "male")]
    assert (first.get_xlabel(), second.get_title("left")) == ("age", "treated")
    assert by_sex[0] + 0.5 < y[20] < by_sex[1] - 0.5
    (overlaid,) = trial().plot("sex", ax=first.figure.add_subplot())
    assert [it.get_text() for it in overlaid.get_xticklabels()] == ["female", "male"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: trial().at(ROW | {"sex": "other"}), "'other'"),
        (
            lambda: trial().log_predictive([1], "treated", covariates={"age": [1], "sex": ["x"]}),
            "has 'x'",
        ),
        (lambda: trial().log_predictive([1], "treated", covariates={"age": [1]}), "has no 'sex'"),
        (lambda: trial().log_predictive(Y, ARM, covariates=TABLE[:5]), "5 values for 240 rows"),
        (lambda: trial().log_predictive(Y, ARM), "needs each row's covariates"),
        (lambda: trial().density(1, part="own").mean, "part is for"),
        (lambda: trial().plot("weight"), "covariate is 'weight'"),
        (lambda: fit(linear=["weight"]), "linear holds 'weight'"),
        (lambda: fit(regimes=0), "regimes"),
        (lambda: fit(regimes=9), "the limit is 4"),
        (lambda: fit(covariates=np.broadcast_to(U[:, None], (N, 65))), "the limit is 64"),
        (lambda: fit(np.column_stack([Y, U])), "one measurement"),
        (lambda: fit(covariates={"arm": ARM}), "collinear"),
        (lambda: fit(covariates=None, linear=True), "give covariates="),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
