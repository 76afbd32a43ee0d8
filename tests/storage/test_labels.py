"""Every kind of group label comes back from a file, or the loss is announced."""

import datetime as dt
import enum
import uuid
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from tests.storage.cases import reloaded
from tests.unit.fits import Y, short_fit

PARIS = ZoneInfo("Europe/Paris")
DAYS = pd.date_range("2021-10-30", periods=4)
NANOSECONDS = pd.to_timedelta([1, 2, 3, 4], unit="ns")
COLUMNS = {
    "text": ["", "naïve 語\n\0", "\ud800", '{"array": "x"}'],
    "numbers": [2**80, -0.5, np.inf, True],
    "alike": [1, "1", b"1", (1,)],
    "exact numbers": [Fraction(1, 3), Decimal("0.10"), 1 + 2j, 0.1],
    "float32": np.float32([0.1, 0.2, 0.3, 0.4]),
    "tuples": [("a", 1), ("a", (2.5, b"x")), (), (dt.date(2020, 2, 29), "b")],
    "others": [frozenset({1, 2}), range(3), uuid.UUID(int=7), Path("a/b")],
    "clock": [dt.time(1, 2), dt.time(1, tzinfo=dt.UTC), dt.timedelta(-1, 2, 3), dt.datetime.max],
    "zones": [
        dt.datetime(2021, 10, 31, 2, 30, tzinfo=PARIS, fold=1),
        dt.datetime(2021, 7, 1, tzinfo=PARIS),
        dt.datetime(2021, 7, 1, tzinfo=dt.UTC),
        dt.datetime(2021, 7, 1, tzinfo=dt.timezone(dt.timedelta(hours=5.5))),
    ],
    "numpy months": np.arange("2020-01", "2020-05", dtype="datetime64[M]"),
    "numpy durations": np.array([1, 2, 3, 4], "timedelta64[15m]"),
    "date column": pd.Series(DAYS),
    "timestamps": list(DAYS[0] + NANOSECONDS),
    "zoned column": pd.Series((DAYS + NANOSECONDS).tz_localize(PARIS)),
    "timedeltas": list(NANOSECONDS),
    "periods": pd.Series(pd.period_range("2020Q1", periods=4, freq="Q-MAR")),
    "cut": pd.cut([1.5, 2.5, 7.25, 9.0], 3),
    "cut integers": pd.cut([1, 2, 7, 9], [0, 5, 10], right=False),
    "cut dates": pd.cut(DAYS, 2),
    "categories": pd.Categorical(list("abca"), categories=list("cab")),
    "multi-index": pd.MultiIndex.from_arrays([list("aabb"), DAYS]),
}


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("name", COLUMNS)
def test_labels_come_back_as_they_were(name, data, tmp_path):
    posterior = short_fit(Y, COLUMNS[name], draws=2)
    loaded = reloaded(posterior, tmp_path, data=data)
    assert loaded.groups == posterior.groups
    assert list(map(type, loaded.groups)) == list(map(type, posterior.groups))
    assert list(map(str, loaded.groups)) == list(map(str, posterior.groups))
    assert all(loaded.sample(1, label).shape == (1,) for label in posterior.groups)


def test_special_numbers_and_tuples_come_back_as_equal_plain_ones(tmp_path):
    level, site = enum.IntEnum("Level", ["LOW"]), namedtuple("Site", ["town", "ward"])
    labels = [level.LOW, site("a", 2), (np.int8(3), np.float32(0.1)), (np.True_, np.str_("b"))]
    posterior = short_fit(Y, labels, draws=2)
    assert reloaded(posterior, tmp_path).groups == posterior.groups


Colour = enum.Enum("Colour", ["RED", "BLUE"])


def test_other_labels_become_text_with_one_warning(tmp_path):
    posterior = short_fit(Y, [Colour.RED, Colour.BLUE] * 2, draws=2)
    with pytest.warns(UserWarning, match="type Colour are saved as their text") as caught:
        assert reloaded(posterior, tmp_path).groups == ["Colour.BLUE", "Colour.RED"]
    assert len(caught) == 1


def test_labels_that_would_merge_are_refused(tmp_path):
    posterior = short_fit(Y, [Colour.RED, "Colour.RED"] * 2, draws=2)
    with pytest.raises(ValueError, match="two different labels"):
        posterior.save(tmp_path / "fit.npz")
    assert not list(tmp_path.iterdir())
