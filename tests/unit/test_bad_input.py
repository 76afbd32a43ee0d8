"""Bad input raises an error that names the argument, the row and the remedy."""

import itertools
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bnpfast as bnp
from tests.unit.fits import Y, short_fit

MASK = [False, False, True, False]


def assert_refused(call, opening):
    """Messages read "<what is wrong>; <what to do>"."""
    with pytest.raises((ValueError, TypeError), match=r"; \w+ \S") as caught:
        call()
    assert str(caught.value).startswith(opening)


def openings(cases):
    return [opening for opening, _ in cases]


BAD_VALUES = [
    ("y[2] is NaN", [1, 2, np.nan, np.nan]),
    ("y[1] is inf", np.array([1, np.inf], np.float16)),
    ("y[0] is -inf", [-np.inf]),
    ("y[1] is missing", [1, None]),
    ("y[1] is missing", [1, pd.NA]),
    ("y[1] is", pd.Series([1, None], dtype="Int64")),
    ("y[1] is", pd.Series([True, None], dtype="boolean")),
    ("y[1] is", pd.Series([1, None], dtype="category")),
    ("y[1] is", pl.Series([1, None])),
    ("y[2] is masked", np.ma.array(Y, mask=MASK)),
    ("y[2] is masked", list(np.ma.array(Y, mask=MASK))),
    ("y[2] is masked", list(np.ma.array(Y, mask=MASK)[:, None])),
    ("y is empty", []),
    ("y is empty", pd.Series([], dtype=object)),
    ("y is empty", pl.Series([])),
    ("y has shape ()", 3.0),
    ("y has shape (2, 2, 2)", np.ones((2, 2, 2))),
    ("y is ragged", [[1, 2], [3]]),
    ("y[1] is '2', not a real number", [1, "2"]),
    ("y[0] is '1.5', not a real number", pd.Series(["1.5"])),
    ("y[1] is 2j, not a real number", [1, 2j]),
    ("y holds dates", np.array(["2020-01-01"], "datetime64[D]")),
    ("y holds dates", pl.Series([date(2020, 1, 1)])),
    ("y[1] is", [2.5, np.timedelta64(1, "D")]),
    ("y is None, not a real number", None),
    ("y is 'height', not a real number", "height"),
    ("y is <Expr", pl.col("height")),
    ("y is {1.0}", {1.0}),
    ("y is <generator", (value for value in Y)),
    ("y holds a number too large", [1, 10**400]),
    ("y holds integers near", 2**62 + np.arange(4)),
    ("y[4] is 1e+300", [*Y, 1e300]),
    ("y has a spread", [-1e308, 1e308]),
    ("y has a spread", [0, 5e-324]),
]


@pytest.mark.parametrize(("opening", "y"), BAD_VALUES, ids=openings(BAD_VALUES))
def test_bad_values(opening, y):
    assert_refused(lambda: short_fit(y), opening)


MISSING_THIRD_LABEL = [
    ["a", "b", None, "a"],
    ["a", "b", np.nan, "a"],
    ["a", "b", pd.NA, "a"],
    [("a", 1), ("a", 1), ("a", np.nan), ("a", float("nan"))],
    np.array([1, 2, np.nan, 1]),
    np.array(["2020", "2021", "NaT", "2020"], "datetime64[Y]"),
    *(pd.Series(["a", "b", None, "a"], dtype=dtype) for dtype in (None, "string", "category")),
    *(pd.Series([1, 0, None, 1], dtype=dtype) for dtype in ("Int64", "boolean", "category")),
    pd.Series(pd.to_datetime(["2020", "2021", None, "2020"], utc=True)),
    *(pl.Series(["a", "b", None, "a"], dtype=dtype) for dtype in (None, pl.Enum(["a", "b"]))),
    pl.Series([1, 2, None, 1]),
]
BAD_LABELS = [
    *(("groups[2] is missing", groups) for groups in MISSING_THIRD_LABEL),
    ("groups[2] is masked", np.ma.array([1, 2, 1, 2], mask=MASK)),
    ("groups[2] is masked", np.ma.array(np.zeros(4, "i4,i4"), mask=MASK)),
    ("groups[2] is masked", [1, 2, np.ma.masked, 2]),
    ("groups has 3 labels for 4", [1, 2, 1]),
    ("groups has 5 labels for 4", np.arange(5)),
    ("groups has 0 labels for 4", []),
    ("groups has over 4 labels for 4", itertools.cycle("ab")),
    ("groups has shape (4, 2)", np.ones((4, 2))),
    ("groups[1] is [2], which cannot be a label", [1, [2], 1, 1]),
    ("groups is 'site'", "site"),  # as long as y, so it could pass for four labels
    ("groups is 2", 2),
    ("groups is {1, 2, 3, 4}", {1, 2, 3, 4}),
    ("groups is {0: ", dict(enumerate("abab"))),
]


@pytest.mark.parametrize(("opening", "groups"), BAD_LABELS, ids=openings(BAD_LABELS))
def test_bad_labels(opening, groups):
    assert_refused(lambda: short_fit(Y, groups), opening)


def interval(lower, upper):
    return {"y": bnp.Interval(lower, upper)}


def within(support, y):
    return {"y": y, "model": bnp.Mixture(support=support)}


BAD_RECORDS = [
    ("counts[1] is -1", {"counts": [1, -1, 1, 1]}),
    ("counts[2] is 0.5", {"counts": [1, 1, 0.5, 1]}),
    ("counts[3] is NaN", {"counts": [1, 1, 1, np.nan]}),
    ("counts[3] is inf", {"counts": [1, 1, 1, np.inf]}),
    ("counts[0] is missing", {"counts": [None, 1, 1, 1]}),
    ("counts[1] is 1e+308", {"counts": [1, 1e308, 1e308, 1]}),
    ("counts[1] is 4611686018427387904", {"counts": [1, 2**62, 2**62, 1]}),
    ("counts[2] is 400000000000", {"counts": [4 * 10**11] * 4}),
    ("counts has 2 values but y has 4", {"counts": [1, 1]}),
    ("y has no row with a positive count", {"counts": [0] * 4}),
    ("counts are 0 in every row of group 'b'", {"counts": [1, 1, 0, 0], "groups": list("aabb")}),
    ("y.upper[1] is 1", interval([0, 2], [1, 1])),
    ("y.lower[1] is NaN", interval([0, np.nan], [1, 1])),
    ("y.upper[0] is NaN", interval([0, 0], [np.nan, 1])),
    ("y.lower[1] is inf", interval([0, np.inf], [1, np.inf])),
    ("y.upper[1] is -inf", interval([0, -np.inf], [1, -np.inf])),
    ("y.upper has 1 values but y.lower has 2", interval([0, 0], [1])),
    ("y.upper[4] is 1e+300", interval([*Y, 0], [*Y, 1e300])),
    ("y has no row", interval([-np.inf], [np.inf])),
    ("y[1] is -1", within("positive", [1, -1])),
    ("y[1] is -1", within("counts", [1, -1])),
    ("y holds 0.5", within("counts", [1, 0.5])),
    ("resolution is 2", within("counts", [1, 3]) | {"resolution": 2}),
    ("y[2] is 1.5", within((0, 1), [0, 1, 1.5])),
    ("y.lower[1] is -1", within("positive", bnp.Interval([-np.inf, -1], [1, 2]))),
    ("y.upper[0] is 2", within((0, 1), bnp.Interval([0.5, 0.5], [2, np.inf]))),
    ("y has no row", within((0, 1), [0, 0])),
]


@pytest.mark.parametrize(("opening", "arguments"), BAD_RECORDS, ids=openings(BAD_RECORDS))
def test_bad_counts_intervals_and_values_outside_the_support(opening, arguments):
    assert_refused(lambda: short_fit(**arguments), opening)


def test_bad_supports():
    assert_each_refused(bnp.Mixture, "support", ["negative", 0, (1, 0), (1, 1), (0, 1, 2)])
    for end in (np.nan, np.inf, "0", np.zeros(2)):
        assert_refused(lambda end=end: bnp.Mixture(support=(end, 1)), "an end of support is")


def assert_each_refused(call, name, values, opening="{} is"):
    for value in values:
        assert_refused(lambda value=value: call(**{name: value}), opening.format(name))


NOT_NUMBERS = [np.nan, np.inf, 10**400, "1", [1], 1j, True]
BAD_OPTIONS = {
    "chains": [0, 2.5, 10**9, None],
    "draws": [0, -1, 1e3, 10**12],
    "warmup": [-1, 10**30],
    "thin": [0, True, 10**30],
    "threads": [0, -1, "all"],
    "budget": [0, *NOT_NUMBERS],
    "rng": [-1, 1.5, "seed"],
    "progress": ["yes", None],
    "resolution": [-1, 1e300, None, *NOT_NUMBERS],
}


@pytest.mark.parametrize("name", BAD_OPTIONS)
def test_bad_options(name):
    assert_each_refused(short_fit, name, BAD_OPTIONS[name])


def test_a_misspelt_option():
    with pytest.raises(TypeError, match="seed"):
        short_fit(seed=0)


GAMMA, BETA = bnp.Gamma(shape=1, rate=1), bnp.Beta(1, 1)


@pytest.mark.parametrize(
    ("part", "name", "values"),
    [
        (bnp.Mixture, "z", [-0.1, 1.1, GAMMA]),
        (bnp.Mixture, "process", [bnp.Stable, "stable"]),
        (bnp.Mixture, "kernel", [bnp.Gaussian, bnp.Stable()]),
        (bnp.Stable, "sigma", [0, 1, 1e-300, GAMMA]),
        (bnp.Dirichlet, "mass", [0, -1, 1e300, BETA, bnp.Gamma(shape=1, rate=1e300)]),
        (bnp.GeneralizedGamma, "sigma", [-0.1, 1]),
        (bnp.GeneralizedGamma, "mass", [0]),
        (bnp.GeneralizedGamma, "tilt", [-1, BETA]),
        (bnp.PitmanYor, "sigma", [0, 1]),
        (bnp.PitmanYor, "strength", [0, -0.1, BETA]),
        (bnp.Gaussian, "mean", [GAMMA]),
        (bnp.Gaussian, "kappa", [0, BETA]),
        (bnp.Gaussian, "shape", [0, GAMMA]),
        (bnp.Gaussian, "scale", [0, -1, BETA]),
    ],
)
def test_bad_parameters(part, name, values):
    assert_each_refused(part, name, values + NOT_NUMBERS)


def test_no_tilt_needs_a_positive_sigma():
    assert_refused(lambda: bnp.GeneralizedGamma(sigma=0, tilt=0), "sigma is 0")


@pytest.mark.parametrize(
    ("prior", "name", "values"),
    [
        (BETA, "a", [0, 1e-300]),
        (BETA, "b", [-1, 1e300]),
        (GAMMA, "shape", [0, 1e300]),
        (GAMMA, "rate", [0]),
        (bnp.Normal(mean=0, sd=1), "mean", [None]),
        (bnp.Normal(mean=0, sd=1), "sd", [0]),
    ],
)
def test_bad_priors(prior, name, values):
    def rebuild(**change):
        return type(prior)(**vars(prior) | change)

    assert_each_refused(rebuild, name, values + NOT_NUMBERS, type(prior).__name__ + "'s {} is")


@pytest.mark.parametrize(
    ("name", "value"),
    [("mean", 1e100), ("kappa", 1e-300), ("scale", bnp.Gamma(shape=1, rate=5e-324))],
)
def test_kernel_parameters_too_extreme_to_compute_with(name, value):
    def fit():
        short_fit(np.divide(Y, 100), model=bnp.Mixture(kernel=bnp.Gaussian(**{name: value})))

    assert_refused(fit, name)


@pytest.mark.parametrize(
    ("opening", "arguments"),
    [
        ("x[1] is NaN", {"x": [0, np.nan]}),
        ("x has shape (2, 2)", {"x": np.ones((2, 2))}),
        ("level is 95", {"x": Y, "level": 95}),
        ("level is 0", {"x": Y, "level": 0}),
        ("part is 'both'", {"x": Y, "part": "both"}),
    ],
)
def test_bad_density_arguments(opening, arguments):
    assert_refused(lambda: short_fit().density(**arguments), opening)
