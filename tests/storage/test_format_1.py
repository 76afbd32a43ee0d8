"""The first files of format 1 keep opening, with the same answers. test_fixtures.py has more."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from tests.storage.cases import LAYOUTS, PROCESSES
from tests.unit.fits import PAPER

FIXTURES = Path(__file__).with_name("format_1")
FITS = {
    "rows": {"model": PAPER, **LAYOUTS["rows"]},
    "censored": {
        "model": replace(PAPER, process=PROCESSES["pitman-yor"], support=(-30, None)),
        **LAYOUTS["censored"],
    },
    "columns": {"model": PAPER, **LAYOUTS["two columns"]},
    "cells": {"model": replace(PAPER, process=PROCESSES["dirichlet"]), **LAYOUTS["cells"]},
}
WITH_DATA = [*FITS, "checkpoint"]
SURVIVAL = ["survival", "survival_rounded", "survival_no_data"]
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


@pytest.mark.parametrize("name", SURVIVAL)
def test_survival(name):
    posterior = bnp.load(FIXTURES / f"{name}.npz")
    stored = json.loads((FIXTURES / "answers.json").read_text())[name]
    assert_allclose(posterior.survival(TIMES).mean, stored, rtol=1e-5)
    assert posterior.model == bnp.HazardMixture(z=bnp.Beta(1.6, 1.8))
    assert ("Times are rounded" in str(posterior.summary())) == (name != "survival")
    if name != "survival_no_data":
        assert_allclose(posterior.resume(draws=30).survival(TIMES).mean, stored, atol=0.15)
