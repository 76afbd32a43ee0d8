"""Reference values and real data kept beside the checkout. Tests skip without them."""

import json
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
ENUMERATED_CASES = [
    "stable",
    "stable_learnt",
    "stable_independent",
    "stable_three_groups",
    "dirichlet",
    "generalized_gamma",
    "pitman_yor",
]


def _existing(path):
    if not path.exists():
        pytest.skip(f"{path.name} is not beside the checkout")
    return path


def read_reference(name):
    return json.loads(_existing(SHARED / "reference" / f"{name}.json").read_text())


def read_data(name):
    return pd.read_csv(_existing(SHARED / "data" / f"{name}.csv"))


def faulty_file(name):
    return _existing(SHARED / "faults" / name)
