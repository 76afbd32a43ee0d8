"""A resumed, reloaded or unpickled run equals an uninterrupted one, draw for draw."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bnpfast as bnp
from bnpfast.running import chains
from bnpfast.running.progress import Progress
from tests.storage.cases import (
    GROUPS,
    LAYOUTS,
    PROCESSES,
    Y,
    assert_same_run,
    reloaded,
    short_survival_fit,
)
from tests.unit.fits import assert_same_draws, short_fit


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("process", PROCESSES)
def test_a_reloaded_run_goes_on_as_if_unbroken(process, layout, tmp_path):
    options = {"model": bnp.Mixture(process=PROCESSES[process]), "thin": 2, **LAYOUTS[layout]}
    start, whole = short_fit(draws=7, **options), short_fit(draws=20, **options)
    assert whole._problem.data.layout.core_data().get("by_cells", False) == (layout == "cells")
    assert_same_run(reloaded(start, tmp_path).resume(draws=4).resume(draws=9), whole)
    assert_same_run(start.resume(draws=13), whole)
    assert start.draws["sigma"].shape == (2, 7)


def test_a_survival_fit_goes_on_as_if_unbroken(tmp_path):
    start, whole = short_survival_fit(draws=7), short_survival_fit(draws=20)
    assert_same_run(reloaded(start, tmp_path).resume(draws=13), whole)
    assert_same_run(pickle.loads(pickle.dumps(start)).resume(draws=13), whole)
    for _ in range(2):
        assert_same_run(short_survival_fit(draws=20, checkpoint=tmp_path / "job"), whole)


def test_a_loaded_posterior_gives_the_same_answers(tmp_path):
    model = bnp.Mixture(z=0.25, kernel=bnp.Gaussian(shape=np.float32(3)), support=(-20, None))
    posterior = short_fit(Y, GROUPS, model)
    loaded = reloaded(posterior, tmp_path)
    assert loaded.model == model
    assert str(loaded.summary()) == str(posterior.summary())
    assert_same_draws(loaded, posterior)
    assert_array_equal(loaded.loo().pointwise, posterior.loo().pointwise)
    assert_array_equal(loaded.partition().labels, posterior.partition().labels)


def test_a_subclass_of_a_model_is_saved_as_that_model(tmp_path):
    class Ours(bnp.Mixture):
        pass

    assert reloaded(short_fit(model=Ours(z=1)), tmp_path).model == bnp.Mixture(z=1)


def test_resuming_with_no_number_runs_until_converged(tmp_path):
    start = short_fit(Y, GROUPS, chains=4)
    longer = start.resume()
    assert longer.converged
    assert not start.converged
    assert_same_run(reloaded(start, tmp_path).resume(threads=1), longer)


@pytest.mark.parametrize("more", [1, 60])
def test_an_interrupted_run_goes_on_as_if_unbroken(more, tmp_path, monkeypatch):
    """The chains stop between two draws, and with different numbers of them."""

    def interrupt(self, stage, done, total):
        if done > 1500:
            raise KeyboardInterrupt

    monkeypatch.setattr(chains, "_WORK_PER_PIECE", 1e6)
    options = {"y": Y, "groups": GROUPS, "chains": 3, "thin": 7, "threads": 1}
    with monkeypatch.context() as patch, pytest.raises(bnp.Interrupted) as stopped:  # noqa: PT012
        patch.setattr(Progress, "show", interrupt)
        short_fit(draws=10**5, **options)
    posterior = stopped.value.posterior
    resumed = reloaded(posterior, tmp_path).resume(draws=more)
    assert_same_draws(resumed, short_fit(draws=posterior._run.shape[1] + more, **options))


def test_a_run_that_spent_its_budget_loses_no_draw_when_resumed():
    options = {"y": Y, "groups": GROUPS, "thin": 3}
    with pytest.warns(bnp.ConvergenceWarning):
        posterior = short_fit(draws=None, budget=1.5e7, **options)
    assert any(posterior._run.ahead)
    whole = short_fit(draws=posterior._run.shape[1] + 50, **options)
    assert_same_run(posterior.resume(draws=50), whole)


@pytest.mark.parametrize(
    "duplicate", [lambda item: pickle.loads(pickle.dumps(item)), copy.deepcopy]
)
@pytest.mark.parametrize("process", PROCESSES)
def test_models_and_posteriors_pickle(process, duplicate):
    model = bnp.Mixture(process=PROCESSES[process])
    posterior = short_fit(Y, GROUPS, model)
    posterior.partition()  # a cached answer must not get in the way
    assert duplicate(model) == model
    assert_same_run(duplicate(posterior).resume(draws=5), posterior.resume(draws=5))
