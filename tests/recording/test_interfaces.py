"""Masses and counts are the same by every way of fitting."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast.cli.main import main
from bnpfast.sklearn import BayesianMixture
from tests.unit.fits import assert_same_draws, short_fit

RNG, GROUPS = np.random.default_rng(2), np.arange(100) % 2
IS_KEPT, RUN = RNG.random(100) > 0.4, {"chains": 2, "warmup": 20, "draws": 20}
VALUES = {
    "zeros": RNG.lognormal(size=100) * IS_KEPT,
    "inside": RNG.normal(size=100) * IS_KEPT,
    "counts": RNG.poisson(1, 100),
}
each_kind = pytest.mark.parametrize("y", VALUES.values(), ids=VALUES)


@each_kind
def test_a_saved_fit_resumes(y, tmp_path):
    (posterior := short_fit(y, GROUPS)).save(tmp_path / "fit.npz")
    assert_same_draws(bnp.load(tmp_path / "fit.npz").resume(draws=10), posterior.resume(draws=10))


def test_a_batch_reads_each_data_set_by_itself():
    batch = bnp.fit_many(bnp.Mixture(), {k: (y, GROUPS) for k, y in VALUES.items()}, rng=0, **RUN)
    for name, y in VALUES.items():
        assert batch[name].probability(0).mean.mean() == pytest.approx(np.mean(y == 0), abs=0.1)


@each_kind
def test_the_estimator_samples_and_scores_the_mass(y):
    estimator = BayesianMixture(random_state=0, **RUN).fit(y[:, None])
    shares = np.mean(estimator.sample(4000)[0] == 0), np.exp(estimator.score([[0]]))
    assert_allclose(shares, np.mean(y == 0), atol=0.1)


@each_kind
def test_the_command_writes_the_masses_unless_told_not_to(y, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"y": y, "g": GROUPS}).to_csv("data.csv")
    fit = "fit data.csv --value y --group g --no-plots --chains 2 --warmup 20 --draws 20 --seed 0"
    main(f"{fit} --out inferred".split())
    expected = bnp.load("inferred/posterior.npz").probability(0).mean[:, 0]
    assert_allclose(pd.read_csv("inferred/masses.csv")["mean"], expected)
    main(f"{fit} --out plain --support ,".split())
    assert not (tmp_path / "plain/masses.csv").exists()


def test_a_sampler_infers_nothing_from_its_first_values():
    models = bnp.Mixture(), bnp.Mixture(support=(None, None))
    samplers = [model.sampler(VALUES["zeros"], rng=0) for model in models]
    for sampler in samplers:
        sampler.step(VALUES["inside"])
    assert_array_equal(samplers[0].means, samplers[1].means)
    with pytest.raises(ValueError, match="a sampler takes exact values"):
        bnp.Mixture(support="counts").sampler(VALUES["counts"])
