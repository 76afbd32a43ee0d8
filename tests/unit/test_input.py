"""Every way to hand over the same data gives the same fit."""

import array
import enum
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bnpfast as bnp
from bnpfast.plots.panels import choose_groups
from bnpfast.running.runner import Job
from tests.unit.fits import Y, assert_same_draws, short_fit, two_groups

WHOLE = [int(value) for value in Y]
REAL_DTYPES = [*np.typecodes["AllInteger"], *np.typecodes["Float"], ">f8", ">i2", "object"]
VALUES = {
    "tuple": tuple(Y),
    "mixed numbers": [3, Decimal(11), Fraction(7), np.float32(52)],
    "array.array": array.array("f", Y),
    **{f"dtype {dtype}": np.array(WHOLE, dtype) for dtype in REAL_DTYPES},
    "every third": np.repeat(Y, 3)[::3],
    "reversed": np.array(Y[::-1])[::-1],
    "unaligned and read-only": np.frombuffer(b"\0" + np.array(Y).tobytes(), offset=1),
    "one column": np.array(Y)[:, None],
    "nothing masked": np.ma.array(Y, mask=False),
    **{
        f"pandas {dtype}": pd.Series(WHOLE, dtype=dtype)
        for dtype in ("float64", "Int64", "UInt8", "Float32", "category", "Sparse[float]")
    },
    "pandas index": pd.Index(Y),
    "pandas frame": pd.DataFrame({"y": Y}),
    **{
        f"polars {dtype}": pl.Series(WHOLE).cast(dtype)
        for dtype in (pl.Float64, pl.Float32, pl.UInt8, pl.Decimal(5, 1))
    },
    "polars frame": pl.DataFrame({"y": Y}),
}


@pytest.mark.parametrize("name", VALUES)
def test_values_in_any_container(name):
    assert_same_draws(short_fit(VALUES[name]), short_fit(Y))


def test_booleans_are_zeros_and_ones():
    assert_same_draws(short_fit([True, False, True]), short_fit([1, 0, 1]))


class Site(enum.Enum):
    NORTH = 1
    SOUTH = 2


PAIRS = {
    "text": ("a", "b"),
    "empty text": ("", "nan"),
    "bytes": (b"a", b"b"),
    "numbers, not as text": (9, 10),
    "huge integers": (2**70, 2**70 + 1),
    "floats": (0.5, np.inf),
    "booleans": (False, True),
    "dates": (date(2019, 12, 31), date(2020, 1, 1)),
    "durations": (np.timedelta64(1, "ns"), np.timedelta64(2, "ns")),
    "tuples": (("a", 2), ("b", 1)),
    "tuples of unequal length": ((1,), (1, 2)),
    "a number and its text": (1, "1"),
    "sets": (frozenset("a"), frozenset("b")),
    "enum": (Site.NORTH, Site.SOUTH),
}


def assert_read_as(groups, first, second):
    """The second row alone is in the first group."""
    posterior = short_fit(Y, groups)
    assert posterior.groups == [first, second]
    assert_same_draws(posterior, short_fit(Y, [1, 0, 1, 1]))
    assert str(second) in str(posterior.summary())
    return posterior


@pytest.mark.parametrize("name", PAIRS)
def test_labels_of_any_type_are_sorted_and_keep_their_type(name):
    first, second = PAIRS[name]
    posterior = assert_read_as([second, first, second, second], first, second)
    assert list(map(type, posterior.groups)) == [type(first), type(second)]


COLUMNS = {
    "generator": iter,
    "numpy": np.array,
    "numpy column": lambda labels: np.array(labels)[:, None],
    "pandas": pd.Series,
    "pandas nullable": pd.array,
    "pandas categorical": pd.Categorical,
    "polars": pl.Series,
}


@pytest.mark.parametrize("pair", ["text", "numbers, not as text", "booleans", "dates"])
@pytest.mark.parametrize("container", COLUMNS)
def test_labels_in_any_container(container, pair):
    first, second = PAIRS[pair]
    assert_read_as(COLUMNS[container]([second, first, second, second]), first, second)


def test_a_multi_index_gives_tuples():
    index = pd.MultiIndex.from_arrays([list("babb"), [1, 2, 1, 1]])
    assert_read_as(index, ("a", 2), ("b", 1))


DOSES, DOSE_ORDER = ["high", "low", "high", "high"], ["none", "low", "high"]


@pytest.mark.parametrize(
    "groups",
    [
        pd.Categorical(DOSES, DOSE_ORDER),
        pd.Series(pd.Categorical(DOSES, DOSE_ORDER, ordered=True)),
        pd.DataFrame({"dose": pd.Categorical(DOSES, DOSE_ORDER)}),
        pl.Series(DOSES, dtype=pl.Enum(DOSE_ORDER)),
        pl.DataFrame({"dose": pl.Series(DOSES, dtype=pl.Enum(DOSE_ORDER))}),
    ],
    ids=["pandas array", "pandas series", "pandas frame", "polars series", "polars frame"],
)
def test_categories_keep_their_order_without_the_unused_ones(groups):
    assert_read_as(groups, "low", "high")


def test_polars_categoricals_have_no_order_and_are_sorted():
    assert_read_as(pl.Series(list("babb"), dtype=pl.Categorical), "a", "b")


# In London, the clocks show 01:30 at both of these times.
AUTUMN = [datetime(2020, 10, 25, hour, 30, tzinfo=UTC) for hour in (1, 0, 1, 1)]
DAYS = [date(2020, 1, day) for day in (2, 1, 2, 2)]
TIMES = {
    "dates": pl.Series(DAYS),
    "datetimes": pl.Series(DAYS).cast(pl.Datetime("ms")),
    "nanoseconds": pl.Series(DAYS).cast(pl.Datetime("ns")),
    "zoned": pl.Series(AUTUMN).dt.convert_time_zone("Europe/London"),
    "durations": pl.Series([timedelta(day.day) for day in DAYS]).cast(pl.Duration("ns")),
}


@pytest.mark.parametrize("library", ["polars", "pandas"])
@pytest.mark.parametrize("name", TIMES)
def test_times_are_found_by_their_own_values(name, library, tmp_path):
    column = TIMES[name] if library == "polars" else TIMES[name].to_pandas()
    short_fit(Y, column).save(tmp_path / "fit.npz")
    posterior, numbered = bnp.load(tmp_path / "fit.npz"), short_fit(Y, [1, 0, 1, 1])
    expected = numbered.log_predictive(Y, [1, 0, 1, 1])
    for groups in (column, TIMES[name].to_frame(), TIMES[name].to_pandas()):
        assert_array_equal(posterior.log_predictive(Y, groups), expected)
    assert_array_equal(posterior.sample(3, column[1], rng=0), numbered.sample(3, 0, rng=0))
    assert choose_groups([column[0], column[1]], posterior.groups) == [1, 0]


def test_zoned_labels_keep_their_zone_and_differ_from_naive_ones():
    posterior = short_fit(Y, TIMES["zoned"])
    assert [label.isoformat()[11:] for label in posterior.groups] == [
        "01:30:00+01:00",
        "01:30:00+00:00",
    ]
    with pytest.raises(ValueError, match="give one of"):
        posterior.sample(1, datetime(2020, 10, 25, 1, 30))


def test_a_date_and_its_midnight_may_be_different_groups():
    labels = [date(2020, 1, 1), datetime(2020, 1, 1)]
    assert choose_groups(labels, labels) == [0, 1]


@pytest.mark.parametrize(
    "fit",
    [
        bnp.Mixture().fit,
        lambda time, groups: bnp.HazardMixture().fit(time, time > 0, groups),
        lambda y, groups: bnp.fit_many(bnp.Mixture(), [y], groups=groups),
    ],
)
def test_ids_as_groups_are_noticed_before_the_run(fit, monkeypatch):
    def run(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Job, "run", run)
    y = np.random.default_rng(0).exponential(size=60)
    with pytest.warns(UserWarning, match="60 labels for 60 rows.*IDs"), suppress(KeyboardInterrupt):
        fit(y, np.arange(60))
    with pytest.raises(KeyboardInterrupt):  # and no warning, which the tests take for an error
        fit(y, np.arange(60) // 2)


def test_too_many_counted_rows_are_past_a_limit():
    with pytest.raises(bnp.LimitError, match=r"counts\[1\] is .* limit of 1,000,000,000,000"):
        short_fit(Y, counts=[10**12] * 4)


BULK = np.random.default_rng(0).normal(50, 10, 200)


@pytest.mark.parametrize(
    ("y", "named"),
    [
        ([*BULK, -999, -999], ["-999"]),
        ([*BULK.round(), -999, -999, -998, -998, 99999, 99999], ["-999", "-998", "99999"]),
        ([*BULK, -999, -999, -9999], ["-999"]),
        ([1, 2, 3, 4, 5, 99] * 9, ["99"]),
        (np.column_stack([[*BULK, 50, 51], [*BULK[::-1], -999, -999]]), ["-999"]),
        ([*BULK, -999], []),
        (BULK.clip(30, 70), []),
        ([*BULK, *BULK + 1000] * 2, []),
        ([1, 2, 3, 4, 5, 7] * 9, []),
    ],
)
def test_a_repeated_far_value_gets_a_note(y, named):
    summary = str(short_fit(y, warmup=1, draws=4).summary())
    assert re.findall(r"The value (\S+) is repeated far outside", summary) == named


def test_a_column_called_name_is_not_taken_for_its_frames_name():
    summary = str(short_fit(Y, pd.DataFrame({"name": list("babb")})).summary())
    assert "dtype" not in summary


def test_input_is_neither_changed_nor_kept():
    y, groups = two_groups()
    posterior = short_fit(y, groups)
    assert_array_equal(y, two_groups()[0])
    y[:], groups[:] = 0, "c"
    assert str(posterior.summary()) == str(short_fit(*two_groups()).summary())


SPREAD = two_groups()[0].tolist()
AWKWARD = {
    "one row": ([4.2], None),
    "one zero": ([0], None),
    "two rows": ([1, 2], None),
    "all equal": ([7.5] * 25, None),
    "two distinct values": ([0] * 20 + [1] * 5, None),
    "a group of one": ([*SPREAD, 1.0], [0] * len(SPREAD) + [1]),
    "a constant group": (SPREAD + [1.0] * 25, [0] * len(SPREAD) + [1] * 25),
    "only constant groups": ([1] * 25 + [2] * 25, [0] * 25 + [1] * 25),
    "only groups of one": (SPREAD[:30], range(30)),
    "neighbouring floats": ([1, 1, 1 + 2**-52, 1 + 2**-51], None),
    "a subnormal gap": ([0, 0, 5e-324, 1, 2, 3], None),
    "a remote value": ([1e50, *SPREAD], None),
}


@pytest.mark.parametrize("resolution", ["auto", 0])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_samples_give_finite_answers(name, resolution):
    y, groups = AWKWARD[name]
    posterior = short_fit(y, groups, draws=300, resolution=resolution)
    assert all(np.isfinite(values).all() for values in posterior.draws.values())
    assert np.isfinite(posterior.density(y).draws).all()
    assert (posterior.density(y).mean.max(axis=0) > 0).all()
    assert "nan" not in str(posterior.summary())


EXTREME_MODELS = [
    *({"z": z} for z in (0, 1, 5e-324, 1 - 1e-16, bnp.Beta(1e-12, 1e-12), bnp.Beta(1e12, 1))),
    *({"process": bnp.Stable(sigma=sigma)} for sigma in (1e-6, 1 - 1e-16, bnp.Beta(1e-3, 1e-3))),
    *({"process": bnp.Dirichlet(mass=m)} for m in (1e-12, 1e12, bnp.Gamma(shape=1e-9, rate=1e-9))),
    {"process": bnp.GeneralizedGamma(sigma=0.999, mass=1e12, tilt=1e12)},
    {"process": bnp.GeneralizedGamma(sigma=1e-6, mass=1e-12, tilt=0)},
    {"process": bnp.PitmanYor(sigma=1e-6, strength=1e12)},
    {"process": bnp.PitmanYor(sigma=0.999999, strength=1e-12)},
    {"kernel": bnp.Gaussian(mean=1e30, kappa=1e30, shape=1e-12, scale=1e-30)},
    {"kernel": bnp.Gaussian(kappa=1e-30, shape=1e12, scale=bnp.Gamma(shape=1e-3, rate=1e-3))},
]


@pytest.mark.parametrize("parts", EXTREME_MODELS, ids=str)
def test_the_ends_of_each_range_give_finite_answers(parts):
    posterior = short_fit(Y, [0, 0, 1, 1], bnp.Mixture(**parts), draws=200)
    assert all(np.isfinite(values).all() for values in posterior.draws.values())
    assert np.isfinite(posterior.density(Y).draws).all()
