"""Files of format 1 keep opening, with the same answers.

They were made from simulated data, by the line below. Once a release has written format 1, they
must never be made again.

    python -c "from tests.storage.test_format_1 import write_fixtures; write_fixtures()"
"""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.storage.files import FORMAT_VERSION
from tests.storage.cases import LAYOUTS, PROCESSES, short_survival_fit
from tests.unit.fits import short_fit

FIXTURES = Path(__file__).with_name("format_1")
FITS = {
    "rows": {"model": bnp.Mixture(), **LAYOUTS["rows"]},
    "censored": {
        "model": bnp.Mixture(process=PROCESSES["pitman-yor"], support=(-30, None)),
        **LAYOUTS["censored"],
    },
    "columns": {"model": bnp.Mixture(), **LAYOUTS["two columns"]},
    "cells": {"model": bnp.Mixture(process=PROCESSES["dirichlet"]), **LAYOUTS["cells"]},
}
WITH_DATA = [*FITS, "checkpoint"]
TIMES = [0.25, 0.5, 1.0]


def answers(posterior):
    """None of these draws a random number, so any platform gives them to within rounding."""
    return {
        "sigma": posterior.draws["sigma"].mean(),
        "mean": posterior.draws["mean"].mean(),
        "scale": posterior.draws["scale"].mean(),
        "n_clusters": posterior.draws["n_clusters"].mean(axis=(0, 1)).tolist(),
        "shared_weight": posterior.draws["shared_weight"].mean(axis=(0, 1)).tolist(),
        "loo": posterior.loo().pointwise.sum() if posterior._problem.has_data else 0,
    }


def write_fixtures():
    assert FORMAT_VERSION == 1
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir()
    fits = {name: short_fit(draws=10, **options) for name, options in FITS.items()}
    for name, posterior in fits.items():
        posterior.save(FIXTURES / f"{name}.npz")
    fits["rows"].save(FIXTURES / "no_data.npz", data=False)
    fits["no_data"] = bnp.load(FIXTURES / "no_data.npz")
    fits["checkpoint"] = short_fit(
        draws=10, checkpoint=FIXTURES / "checkpoint.npz", **LAYOUTS["rounded"]
    )
    stored = {name: answers(posterior) for name, posterior in fits.items()}
    survival = short_survival_fit(draws=10)
    survival.save(FIXTURES / "survival.npz")
    stored["survival"] = survival.survival(TIMES).mean.tolist()
    (FIXTURES / "answers.json").write_text(json.dumps(stored, indent=1) + "\n")


@pytest.mark.parametrize("name", [*WITH_DATA, "no_data"])
def test_stored_answers(name):
    posterior = bnp.load(FIXTURES / f"{name}.npz")
    found = answers(posterior)
    assert posterior.groups == ["a", "b"]
    assert str(posterior.summary()).startswith("Mixture of")
    for answer, value in json.loads((FIXTURES / "answers.json").read_text())[name].items():
        assert_allclose(found[answer], value, rtol=1e-5, atol=1e-9, err_msg=answer)


@pytest.mark.parametrize("name", FITS)
def test_the_model_comes_back(name):
    assert bnp.load(FIXTURES / f"{name}.npz").model == FITS[name]["model"]


@pytest.mark.parametrize("name", WITH_DATA)
def test_resuming(name):
    """The new draws depend on the platform and the release, so they need only be sound."""
    posterior = bnp.load(FIXTURES / f"{name}.npz")
    longer = posterior.resume(draws=30)
    assert longer.draws["z"].shape == (2, 40)
    assert_array_equal(longer.draws["z"][:, :10], posterior.draws["z"])
    assert_allclose(longer.loo().pointwise.mean(), posterior.loo().pointwise.mean(), atol=0.5)


def test_survival():
    posterior = bnp.load(FIXTURES / "survival.npz")
    stored = json.loads((FIXTURES / "answers.json").read_text())["survival"]
    assert_allclose(posterior.survival(TIMES).mean, stored, rtol=1e-5)
    assert_allclose(posterior.resume(draws=30).survival(TIMES).mean, stored, atol=0.15)
