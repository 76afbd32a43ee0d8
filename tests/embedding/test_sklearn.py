"""The scikit-learn estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bnpfast as bnp
from bnpfast.sklearn import BayesianMixture
from tests.unit.fits import run_python

TRUTH = np.random.default_rng(0).permutation(np.repeat([0, 1], [90, 30]))
X = np.random.default_rng(1).normal(np.array([[0, 0], [12, -12]])[TRUTH])
# Each site has a few rows of the other's cluster, or one shifted cluster would explain both.
SITES = np.array(["north", "south"])[TRUTH ^ (np.arange(120) % 20 == 0)]


def quick(**options):
    return BayesianMixture(**{"chains": 1, "warmup": 60, "draws": 30, "random_state": 0} | options)


def converged(**options):
    """Lining up the groups' clusters can take longer than a quick fit."""
    return BayesianMixture(random_state=0, **options)


@pytest.fixture(scope="module")
def fitted_with_sites():
    return converged().fit(X, groups=SITES)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("sharing", [None, bnp.Hierarchical()])
def test_passes_every_check_of_an_estimator(sharing):
    results = check_estimator(quick(sharing=sharing, warmup=10, draws=5), on_skip=None)
    unpassed = {result["check_name"] for result in results if result["status"] != "passed"}
    assert len(results) > 30
    assert unpassed <= {"check_array_api_input"}  # skipped unless SCIPY_ARRAY_API is set


def test_either_way_of_sharing_can_be_chosen():
    def fitted(**options):
        return quick(**options).fit(X, groups=SITES).posterior_

    assert fitted().model.sharing == bnp.Hierarchical()
    assert (fitted(sharing=bnp.Hierarchical(concentration=7)).draws["concentration"] == 7).all()
    assert (fitted(z=0.25).draws["z"] == 0.25).all()
    with pytest.raises(ValueError, match="either z or sharing"):
        fitted(z=0.25, sharing=bnp.Hierarchical())


def test_a_search_compares_the_ways_of_sharing():
    grid = [{"z": [0]}, {"sharing": [bnp.Hierarchical()]}]
    search = GridSearchCV(quick(group_column="site"), grid, cv=3, error_score="raise")
    assert search.fit(FRAME).best_params_ == {"sharing": bnp.Hierarchical()}


def test_bnpfast_does_not_import_scikit_learn():
    assert run_python("-c", "import sys, bnpfast; print('sklearn' in sys.modules)") == "False\n"


@pytest.mark.parametrize("rows", [X, X[:, :1]], ids=["two columns", "one column"])
def test_components_are_those_of_the_data(rows):
    model = quick()
    assert_array_equal(model.fit_predict(rows), TRUTH)
    assert_allclose(model.weights_, [0.75, 0.25], atol=0.01)
    for k in range(2):
        members = rows[k == TRUTH]
        assert_allclose(model.means_[k], members.mean(axis=0), atol=0.2)
    assert model.covariances_.shape == (2, rows.shape[1], rows.shape[1])
    assert_allclose(model.covariances_[0], np.cov(rows[TRUTH == 0].T), atol=0.3)
    assert_allclose(model.predict_proba([*rows, 1e30 * rows[0]]).sum(axis=1), 1)
    assert_allclose(model.score_samples(rows), model.posterior_.log_predictive(rows))


def test_samples_come_with_their_components():
    model = converged().fit(X, groups=SITES)
    rows, labels = model.sample(500, group="south")
    assert rows.shape == (500, 2)
    assert np.mean(labels == 1) > 0.8
    assert adjusted_rand_score(labels, rows[:, 0] > 6) > 0.7


def test_scores_need_no_partition_and_later_moments_are_those_of_the_fit():
    rows = X.copy()
    model = quick().fit(rows)
    model.score(rows)
    assert not model.posterior_._partitions
    rows += 100
    assert_array_equal(model.means_, quick().fit(X).means_)
    assert not hasattr(quick(), "means_")


def test_score_takes_weights():
    model = quick().fit(X)
    assert model.score(X[:3], sample_weight=[2, 0, 1]) == pytest.approx(model.score(X[[0, 0, 2]]))
    with pytest.raises(ValueError, match="each of the 3 rows"):
        model.score(X[:3], sample_weight=[2, -1, 1])


def test_threads_do_not_change_the_fit():
    assert quick(chains=2).fit(X).score(X) == quick(chains=2, n_jobs=-1).fit(X).score(X)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "score", "score_samples"])
def test_groups_are_needed_just_when_they_were_fitted(method):
    with pytest.raises(ValueError, match="groups is missing"):
        getattr(quick().fit(X, groups=["only"] * len(X)), method)(X)
    with pytest.raises(ValueError, match="fitted without groups"):
        getattr(quick().fit(X), method)(X, groups=SITES)
    with pytest.raises(ValueError, match="'west'"):
        getattr(quick().fit(X, groups=SITES), method)(X, groups="west")


def test_groups_may_be_an_iterator():
    assert_array_equal(converged().fit_predict(X, groups=iter(SITES)), TRUTH)


def test_pipeline_routes_groups(routing):
    pipeline = make_pipeline(StandardScaler(), converged())
    frame, sites = pd.DataFrame(X, columns=["a", "b"]), pd.Series(SITES, dtype="category")
    assert_array_equal(pipeline.fit_predict(frame, groups=sites), TRUTH)
    assert pipeline[-1].groups_ == ["north", "south"]
    assert_array_equal(pipeline.predict(frame, groups=sites), TRUTH)
    assert pipeline.predict_proba(frame, groups=sites).shape == (120, 2)
    assert pipeline.score(frame, groups=sites) > pipeline.score(frame, groups=sites[::-1])
    with pytest.raises(ValueError, match="groups is missing"):
        pipeline.predict(frame)


def test_search_routes_groups_and_finds_that_they_differ(routing):
    pipeline = make_pipeline(StandardScaler(), quick())
    search = GridSearchCV(
        pipeline, {"bayesianmixture__z": [0, 1]}, cv=KFold(3), error_score="raise"
    )
    assert search.fit(X, groups=SITES).best_params_ == {"bayesianmixture__z": 1}
    scores = cross_val_score(quick(), X, cv=KFold(3), params={"groups": TRUTH}, error_score="raise")
    assert scores.mean() > cross_val_score(quick(), X, cv=KFold(3)).mean() + 0.3


FRAME = pd.DataFrame({"a": X[:, 0], "site": SITES, "b": X[:, 1]})


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (FRAME, "site"),
        (FRAME, 1),
        (pl.DataFrame(FRAME.to_dict("list")), "site"),
        (FRAME.to_numpy(), -2),
        (FRAME.to_numpy().tolist(), 1),
        (np.column_stack([SITES == "south", X]), 0),
    ],
    ids=["name", "position", "polars", "objects", "lists", "numbers"],
)
def test_a_column_of_groups_is_the_same_as_the_argument(table, column, fitted_with_sites):
    model, expected = converged(group_column=column), fitted_with_sites
    assert_array_equal(model.fit_predict(table), TRUTH)
    assert_allclose(model.score_samples(table), expected.score_samples(X, groups=SITES))
    assert (model.n_features_in_, model.means_.shape) == (3, (2, 2))


@pytest.mark.parametrize("is_routed", [False, True])
def test_a_column_of_groups_reaches_every_fold(is_routed):
    scaler = make_column_transformer(
        (StandardScaler(), ["a", "b"]), remainder="passthrough", verbose_feature_names_out=False
    )
    pipeline = make_pipeline(scaler.set_output(transform="pandas"), quick(group_column="site"))
    with sklearn.config_context(enable_metadata_routing=is_routed):
        search = GridSearchCV(pipeline, {"bayesianmixture__z": [0, 1]}, cv=3, error_score="raise")
        assert search.fit(FRAME).best_params_ == {"bayesianmixture__z": 1}
        assert search.best_estimator_[-1].groups_ == ["north", "south"]
        assert search.score_samples(FRAME).mean() == pytest.approx(search.score(FRAME))
        scores = cross_val_score(quick(group_column="site"), FRAME, cv=3, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(scores, cross_val_score(quick(), X, cv=3, params={"groups": SITES}))


def test_a_column_of_groups_reaches_calls_to_which_nothing_is_routed(routing):
    with pytest.raises(ValueError, match="routes nothing to cross_val_predict"):
        cross_val_predict(quick(), X, cv=2, params={"groups": SITES})
    first, second = np.split(np.arange(120), 2)
    fitted = quick().fit(X[second], groups=SITES[second])
    labels = cross_val_predict(quick(group_column="site"), FRAME, cv=2)
    assert_array_equal(labels[first], fitted.predict(X[first], groups=SITES[first]))
    pipeline = make_pipeline(quick(group_column="site")).fit(FRAME[60:])
    assert_array_equal(pipeline.score_samples(FRAME), fitted.score_samples(X, groups=SITES))


def test_a_splitter_may_have_other_groups_than_the_model():
    model, subjects = quick(group_column="site"), np.arange(len(X)) // 4
    options = {"cv": GroupKFold(2), "error_score": "raise"}
    unrouted = cross_val_score(model, FRAME, groups=subjects, **options)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match=r"set_fit_request\(groups=False\)"):
            cross_val_score(model, FRAME, params={"groups": subjects}, **options)
        model.set_fit_request(groups=False).set_score_request(groups=False)
        routed = cross_val_score(model, FRAME, params={"groups": subjects}, **options)
    assert_array_equal(routed, unrouted)


def test_groups_that_a_search_drops_are_noticed():
    with pytest.warns(UserWarning, match="groups parameter is ignored"):
        search = GridSearchCV(quick(), {"z": [0.5]}, cv=2).fit(X, groups=SITES)
    with pytest.raises(ValueError, match="group_column="):
        search.best_estimator_.predict(X, groups=SITES)


@pytest.mark.parametrize(
    ("table", "column", "error"),
    [(FRAME, "lab", ValueError), (X, "site", ValueError), (X, 2, ValueError), (X, 1.0, TypeError)],
)
def test_a_missing_column_of_groups_is_named(table, column, error):
    with pytest.raises(error, match=f"group_column is {column!r}"):
        quick(group_column=column).fit(table)


def with_redundant_columns(rows):
    return np.column_stack([np.full(len(rows), 7), rows, rows @ [2, -1] + 3])


def test_redundant_columns_are_normal_around_their_relation():
    wide = with_redundant_columns(X)
    model = quick(resolution=[0] * 4, kernel=bnp.MultivariateGaussian(mean=[7, 1, 2, 0])).fit(wide)
    plain = quick(resolution=0, kernel=bnp.MultivariateGaussian(mean=[1, 2])).fit(X)
    assert model.fitted_columns_.tolist() == [False, True, True, False]
    errors = [0.002, 0, 0, -0.001]
    expected = plain.score_samples(X) + stats.norm.logpdf([0.002, -0.001], scale=1e-3).sum()
    assert_allclose(model.score_samples(wide + errors), expected, rtol=1e-6)
    rows, _ = model.sample(1000)
    residuals = rows - with_redundant_columns(rows[:, 1:3])
    assert_allclose(residuals.std(axis=0), [1e-3, 0, 0, 1e-3], rtol=0.12)


@pytest.mark.parametrize("kernel", [None, bnp.DiagonalGaussian(), bnp.MultivariateGaussian()])
@pytest.mark.parametrize(
    "rows",
    [X[:, [0, 0]], np.eye(3)[np.arange(30) % 3], X[:2], np.tile(X[:5], 4)],
    ids=["twice", "one-hot", "two rows", "wide"],
)
def test_awkward_columns_fit(rows, kernel):
    assert np.isfinite(quick(kernel=kernel, warmup=10, draws=5).fit(rows).score(rows))


def test_constant_rows_fit():
    assert quick().fit(np.ones((9, 3))).means_[0] == pytest.approx(1)
