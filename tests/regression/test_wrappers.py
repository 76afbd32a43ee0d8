"""Covariates through scikit-learn, the command and a batch."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import check_estimator

import bnpfast as bnp
from bnpfast.cli.main import main
from bnpfast.sklearn import BayesianMixtureRegressor
from tests.regression.test_answers import AGE, ARM, QUICK, RATE, RECORDINGS, TABLE, U, Y


def quick(**options):
    short = {"chains": 1, "warmup": 50, "draws": 100, "regimes": 1, "random_state": 0}
    return BayesianMixtureRegressor(**short | options)


def test_the_regressor_passes_every_check():
    results = check_estimator(quick(warmup=10, draws=5), on_skip=None)
    unpassed = {result["check_name"] for result in results if result["status"] != "passed"}
    assert len(results) > 40
    assert unpassed <= {"check_array_api_input"}  # skipped unless SCIPY_ARRAY_API is set


def test_the_regressor_predicts_what_its_posterior_does():
    table = pd.DataFrame({"age": AGE, "arm": ARM, "months": 12 * AGE, "u": U})
    model, rows = quick(group_column="arm", linear=["months", "u"]).fit(table, Y), table[1:3]
    post, row = model.posterior_, rows.iloc[0]
    assert model.fitted_columns_.tolist() == [True, False, True]
    assert_allclose(model.predict(rows)[0], post.at(row).mean().mean[1])
    quantiles = model.predict_quantiles(rows, [0.1, 0.9])
    assert_allclose(quantiles[0], post.at(row).quantile([0.1, 0.9]).median[1])
    assert_allclose(model.log_density(rows, Y[1:3])[0], post.at(row).log_predictive(Y[1], ARM[1]))


def test_the_regressor_predicts_the_means_of_counts():
    model = quick(support="counts").fit(U[:, None], RECORDINGS["counts"][0])
    assert_allclose(model.predict(U[:5, None]), RATE[:5], rtol=0.12)


def test_the_command_takes_covariates(tmp_path):
    TABLE.assign(y=Y, arm=ARM, u=U).to_csv(tmp_path / "trial.csv", index=False)
    options = "--value y --group arm --covariate age --linear u --factor sex --draws 20 --warmup 50"
    more = ["--seed", "0", "--chains", "2", "--no-plots", "--quiet", "--out", str(tmp_path / "out")]
    assert main(["fit", str(tmp_path / "trial.csv"), *options.split(), *more]) == 3
    slopes = pd.read_csv(tmp_path / "out" / "coefficients.csv", index_col="term")["mean"]
    assert_allclose(slopes[["age", "u", "sex[male]"]], [0.25, 0, 1.5], atol=0.25)
    effects = pd.read_csv(tmp_path / "out" / "comparisons.csv", index_col="quantity")
    assert 0.6 < effects["mean"]["mean difference"] < 1.4
    centiles = pd.read_csv(tmp_path / "out" / "centiles.csv")
    assert set(centiles.query("covariate == 'sex'")["value"]) == {"female", "male"}
    assert bnp.load(tmp_path / "out" / "posterior.npz")._problem.basis.is_held.tolist() == [0, 1, 0]


def test_a_batch_shares_its_covariates():
    options = QUICK | {"draws": 20, "regimes": 1, "workers": 1}
    batch = bnp.fit_many(bnp.Mixture(), {"up": Y, "down": -Y}, covariates=TABLE, **options)
    assert [np.sign(post.coefficients().mean[0]) for post in batch.values()] == [1, -1]
