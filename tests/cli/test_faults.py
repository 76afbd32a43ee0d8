"""Files that the command once misread, which are kept beside the checkout."""

import numpy as np
import pytest

from bnpfast.cli.arguments import parse
from bnpfast.cli.mixture import MixtureAnalysis
from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.rows import read_rows
from tests.shared_files import faulty_file


def read(name, options):
    parsed = parse(["fit", str(faulty_file(name)), "--out=unused", *options.split()])
    return read_rows(parsed, MixtureAnalysis(parsed).wanted())


@pytest.mark.parametrize(
    ("name", "mark"),
    [("one_column", "comma"), ("semicolon", "point"), ("tab", "comma")],
)
def test_a_mark_between_thousands_is_asked_about(name, mark):
    with pytest.raises(InputError, match=r"line 5: '1.012'.* decimals or thousands"):
        read(f"thousands_{name}.csv", "--value y")
    rows = read(f"thousands_{name}.csv", f"--value y --decimal {mark}")
    assert rows.get("value").median() == (1012 + 1105) / 2


@pytest.mark.parametrize(
    ("name", "column", "median"), [("tab", "y", 50), ("spaces", "y", 50), ("one_column", "x", 170)]
)
def test_row_names_are_passed_over(name, column, median):
    rows = read(f"row_names_{name}.txt", f"--value {column}")
    assert rows.get("value").median() == pytest.approx(median, rel=0.02)


def test_subtotals_are_asked_about():
    with pytest.raises(InputError, match="totals on lines 22, 43 and 44"):
        read("subtotals.csv", "--value y")
    values = read("subtotals.csv", "--value y --totals drop").get("value")
    assert (len(values), values.sum()) == (40, pytest.approx(1988.1))


def test_groups_are_those_that_were_meant():
    with pytest.raises(InputError, match="--missing 'NA'"):
        read("missing_group.csv", "--value y --group g --drop-missing")
    for name in ("padded.csv", "missing_group.csv"):
        rows = read(name, "--value y --group g --drop-missing --missing NA")
        assert set(rows.get("group")) == {"a", "b"}


def test_values_below_a_limit_are_censored():
    y = read("detection_limit.csv", "--value y").interval("value")
    below = y.upper[np.isinf(y.lower)]
    assert below.tolist() == [0.5] * faulty_file("detection_limit.csv").read_text().count("<")
