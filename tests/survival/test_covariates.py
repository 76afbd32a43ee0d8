"""Covariates and causes as users hold them, and what becomes of them in files."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.storage.files import read_members
from tests.storage.cases import assert_same_run, reloaded
from tests.survival.fits import cohort, short_fit

DATA = cohort()
TIME, EVENT, GROUPS = DATA["time"], DATA["event"], DATA["groups"]
AGE, DOSE = 60 + 10 * DATA["covariates"][:, 0], DATA["covariates"][:, 1]
STAGES = ["low", "mid", "high"]
FRAME = pd.DataFrame({"age": AGE, "stage": pd.Categorical(np.resize(STAGES, 60), STAGES)})
FRAME["smokes"] = DOSE > 0
ROW = {"stage": "high", "age": 71, "smokes": True}


def fit(covariates=FRAME, **options):
    return short_fit(TIME, EVENT, GROUPS, covariates=covariates, **{"draws": 5} | options)


def test_a_frame_gives_the_fit_of_its_terms():
    post = fit()
    assert post.coefficients().terms == ["age", "stage[mid]", "stage[high]", "smokes"]
    plain = fit(np.column_stack([AGE, FRAME.stage == "mid", FRAME.stage == "high", DOSE > 0]))
    assert_same_run_apart_from_names(post, plain)
    expected = plain.at([71, 0, 1, 1]).survival(1).draws
    for row in ROW, pd.Series(ROW), pd.DataFrame([ROW | {"id": 3}]), [71, "high", True]:
        assert_array_equal(post.at(row).survival(1).draws, expected)


def assert_same_run_apart_from_names(first, second):
    assert_array_equal(first.draws["coefficient"], second.draws["coefficient"])
    assert_array_equal(first.survival(1).draws, second.survival(1).draws)


def test_other_frames_give_the_same_fit():
    polars = pytest.importorskip("polars")
    columns = {name: column.tolist() for name, column in FRAME.items()}
    frame = polars.DataFrame(columns).with_columns(polars.col("stage").cast(polars.Enum(STAGES)))
    assert_same_run(post := fit(frame), fit())
    assert post.at(frame[2]).survival(1).mean[0] == fit().at(FRAME.iloc[2]).survival(1).mean[0]
    assert_same_run(fit(FRAME.convert_dtypes()), fit())
    assert_same_run(fit(dict(FRAME.items())), fit())
    as_text = fit(FRAME.astype({"stage": str}))
    assert as_text.coefficients().terms[1:3] == ["stage[low]", "stage[mid]"]
    assert_same_run(fit(columns), as_text)
    assert_same_run(fit(polars.DataFrame(columns).cast({"stage": polars.Categorical})), as_text)


def test_a_shuffled_dask_frame_keeps_its_rows_together():
    dd = pytest.importorskip("dask.dataframe")
    rows = dd.from_pandas(FRAME.assign(t=TIME, e=EVENT, g=GROUPS), npartitions=3)
    rows = rows.shuffle("age", ignore_index=True)
    post = short_fit(rows.t, rows.e, rows.g, covariates=rows[list(FRAME)], draws=5)
    assert_allclose(post.draws["coefficient"], fit().draws["coefficient"], rtol=1e-6)


@pytest.mark.parametrize(("unit", "origin"), [(1e-100, 0), (1e100, 0), (365.25, 2e9)])
def test_units_do_not_matter(unit, origin):
    post, scaled = fit(), fit(FRAME.assign(age=AGE * unit + origin))
    assert_allclose(scaled.coefficients().mean * [unit, 1, 1, 1], post.coefficients().mean, 1e-6)
    row = ROW | {"age": 71 * unit + origin}
    assert_allclose(scaled.at(row).median().draws, post.at(ROW).median().draws, 1e-6)


def test_order_and_sign_do_not_matter():
    """With over 400 effective draws each, a quarter of an sd is 3.5 standard errors or more."""
    first, second = (
        fit(columns, draws=1000) for columns in ({"a": AGE, "d": DOSE}, {"d": -DOSE, "a": AGE})
    )
    for a, b in [
        (first.coefficients().draws, second.coefficients().draws[..., ::-1] * [1, -1]),
        (first.survival(1).draws, second.survival(1).draws),
    ]:
        assert np.all(np.abs((a - b).mean(axis=(0, 1))) < 0.25 * a.std(axis=(0, 1)))


@pytest.mark.parametrize("column", [EVENT, -TIME], ids=["who fails", "the order of failing"])
def test_a_covariate_that_separates_gives_a_finite_fit(column):
    post = bnp.HazardMixture().fit(TIME, EVENT, covariates={"x": column}, rng=0)
    assert post.converged
    assert 0 < post.coefficients().lower[0] < post.coefficients().upper[0] < 100
    assert np.isfinite(post.restricted_mean(2).draws).all()
    assert "nan" not in str(post.summary())


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (FRAME.assign(one=1), "covariates['one'] is the same in every row"),
        (FRAME.assign(site="x"), "covariates['site'] is the same in every row"),
        ({"id": 2**60 + np.arange(60)}, "covariates['id'] holds integers"),
        (FRAME.assign(months=12 * AGE + 3), "covariates['months'] is collinear"),
        (FRAME.assign(late=FRAME.stage != "low"), "covariates['late'] is collinear"),
        (FRAME.assign(arm=GROUPS), "'arm[b]' follows from the groups"),
        (FRAME.assign(age=FRAME.age.mask(FRAME.index == 7)), "covariates['age'][7] is NaN"),
        (
            FRAME.assign(stage=FRAME.stage.mask(FRAME.index == 7)),
            "covariates['stage'][7] is missing",
        ),
        ({"age": [*AGE[:59], "n/a"]}, "covariates['age'][59] is 'n/a'"),
        ({"age": [*AGE[:59], 1e200]}, "covariates['age'][59] is 1e+200"),
        ({"age": AGE[1:]}, "covariates['age'] has 59 values for 60 rows"),
        ({"age": 60}, "covariates['age'] has shape ()"),
        ({"born": pd.date_range("1950", periods=60)}, "covariates['born']"),
        (FRAME[["age", "age"]], "two columns named 'age'"),
        (FRAME[[]], "covariates has no columns"),
        (np.zeros((60, 2, 2)), "covariates has shape (60, 2, 2)"),
        ({"age": FRAME.age, "stage": FRAME.stage[::-1]}, "different pandas indexes"),
    ],
)
def test_bad_covariates_are_named(covariates, message):
    with pytest.raises((ValueError, TypeError), match=re.escape(message)):
        fit(covariates)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda post: post.at({"age": 50}), "row has no 'stage'"),
        (lambda post: post.at(ROW | {"stage": "top"}), "row['stage'] is 'top'; give one of"),
        (lambda post: post.at(ROW | {"age": np.nan}), "row['age'] is NaN"),
        (lambda post: post.at(ROW | {"age": [50, 60]}), "row['age'] has 2 values"),
        (lambda post: post.at(FRAME), "row has 60 rows"),
        (lambda post: post.at(50), "row has 1 values"),
        (lambda post: post.incidence(1), "cause is None; give one of ['death', 'relapse']"),
        (lambda post: post.coefficients("cure"), "cause is 'cure'"),
        (lambda post: post.compare("a", "b").hazard_ratio(), "cause is None"),
        (lambda post: post.summary(1e9), "until"),
        (lambda _: fit(None).at(ROW), "at needs covariates"),
        (lambda _: fit(None).incidence(1, "death"), "the fit had none"),
        (lambda _: fit(cause=[None] * 60), f"cause[{EVENT.argmax()}] is missing"),
        (lambda _: fit(cause="death"), "cause has shape ()"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        ask(fit(cause=DATA["cause"], warmup=1))


def test_a_row_far_from_the_data_gives_curves_at_their_limits():
    post = fit()
    ends = [post.at(ROW | {"age": age}).survival(1).draws for age in (-1e308, 1e308)]
    assert_allclose(np.sum(ends, axis=0), 1)


def test_causes_keep_their_labels_and_order():
    codes = pd.Series(np.where(DATA["cause"] == "death", 2, 1)).where(EVENT)
    whole = fit(None, cause=codes.astype("Int64"))
    assert repr(whole.causes) == "[1, 2]"
    named = pd.Series(pd.Categorical(DATA["cause"], ["none", "relapse", "death"]))
    post = fit(None, cause=named.where(EVENT, "none"))
    assert post.causes == ["relapse", "death"]
    assert_array_equal(post.incidence(1, "death").draws, whole.incidence(1, 2).draws)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_exports_name_each_cause_and_term():
    post = fit(cause=DATA["cause"])
    expected = post.coefficients("relapse").draws[..., 2]
    found = post.to_arviz().posterior["coefficient"].sel(cause="relapse", term="stage[high]")
    assert_array_equal(found, expected)
    assert_array_equal(post.to_pandas()["coefficient[relapse, stage[high]]"], expected.ravel())


def test_nothing_loses_the_row(tmp_path):
    post = fit(cause=DATA["cause"]).at(ROW)
    expected = post.incidence(1, "death").draws
    copies = [reloaded(post, tmp_path, data=data) for data in (True, False)]
    for copy in *copies, pickle.loads(pickle.dumps(post)), post.resume(draws=2):
        assert_allclose(copy.incidence(1, "death").draws[:, :5], expected, rtol=1e-12)
        assert "Curves are at age = 71, stage = high, smokes = 1." in str(copy.summary())
    for answer in post.incidence(1, "death"), post.coefficients("death").hazard_ratios:
        assert_array_equal(pickle.loads(pickle.dumps(answer)).upper, answer.upper)


def test_a_file_without_data_holds_no_subjects_time_or_covariates(tmp_path):
    lower, columns = TIME * 0.75, {"age": AGE, "dose": DOSE}
    time = bnp.Interval(lower, np.where(EVENT, TIME, np.inf))
    post = short_fit(time, groups=GROUPS, covariates=columns, cause=DATA["cause"], horizon=50)
    bare = reloaded(post, tmp_path, data=False)
    _, encoded = read_members(tmp_path / "fit.npz")
    written = list(map(float, re.findall(r"-?\d+\.\d+(?:e-?\d+)?", str(encoded.tree))))
    stored = np.concatenate([written, *(array.ravel() for array in encoded.arrays.values())])
    times = np.concatenate([lower, TIME])
    readings = [cause.readings(times / 50) for cause in post._problem.causes]
    secrets = [times, times / 50, *readings, AGE, DOSE, *post._problem.subjects.terms]
    assert not np.isclose(stored[:, None], np.concatenate(secrets), rtol=1e-11, atol=0).any()
    assert_array_equal(bare.at([50, 0]).median().draws, post.at([50, 0]).median().draws)
    with pytest.raises(ValueError, match=r"data=False leaves out; .* at\(row\)"):
        _ = bare.survival(1).mean


@pytest.mark.parametrize(
    "change",
    [
        {"covariates": FRAME.assign(age=AGE + 1)},
        {"covariates": FRAME.rename(columns={"age": "years"})},
        {"covariates": FRAME[::-1].reset_index(drop=True)},
        {"covariates": None},
        {"cause": np.roll(DATA["cause"], 1)},
        {"cause": np.char.upper(DATA["cause"])},
        {"rounding": "down"},
    ],
)
def test_a_checkpoint_knows_its_covariates_and_causes(change, tmp_path):
    options = {"cause": DATA["cause"], "checkpoint": tmp_path / "run.npz", "warmup": 1}
    assert_same_run(fit(**options), fit(**options | {"rng": None}))
    with pytest.raises(ValueError, match="other data"):
        fit(**options | change)


def test_a_batch_takes_the_new_inputs_and_reuses_their_fits(tmp_path):
    model, options = bnp.HazardMixture(), {"chains": 1, "warmup": 5, "draws": 5}
    intervals = bnp.Interval(TIME / 2, TIME)
    datasets = [DATA | {"covariates": FRAME}, intervals, {"time": intervals, "groups": GROUPS}]
    for is_reused in False, True:
        batch = bnp.fit_many(model, datasets, directory=tmp_path, workers=1, rng=0, **options)
        assert batch.to_pandas()["reused"].tolist() == [is_reused] * 3
    assert_same_run(batch[0], model.fit(**datasets[0], rng=batch.seed(0), **options))
    assert_same_run(batch[1], model.fit(intervals, rng=batch.seed(1), **options))
