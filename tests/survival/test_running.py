"""Hazard mixtures use the same runner and files as mixtures do."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast import hazards
from bnpfast.running import chains, checkpoint
from bnpfast.running.progress import Progress
from bnpfast.survival import defaults
from tests.survival.fits import short_fit, trial

TIME, EVENT, GROUPS = trial()
DATA = np.ceil(TIME), EVENT, GROUPS
MODELS = [
    bnp.HazardMixture(),
    bnp.HazardMixture(
        process=bnp.GeneralizedGamma(tilt=bnp.Gamma(shape=2, rate=1)),
        kernel=hazards.OrnsteinUhlenbeck(rate=0.1, locations=(-9, 80)),
    ),
]


def assert_same(first, second):
    np.testing.assert_array_equal(first.survival([3, 20]).draws, second.survival([3, 20]).draws)
    for name, values in first.draws.items():
        np.testing.assert_array_equal(values, second.draws[name])


@pytest.mark.parametrize("model", MODELS)
def test_a_loaded_fit_resumes_as_if_unbroken(model, tmp_path, monkeypatch):
    unbroken, first = (short_fit(*DATA, model=model, draws=draws) for draws in (60, 25))
    first.save(tmp_path / "fit.npz")
    monkeypatch.setattr(defaults, "_MASS", bnp.Gamma(shape=1, rate=100))  # as a release might
    monkeypatch.setattr(defaults, "_WIDEST", 2)
    loaded = bnp.load(tmp_path / "fit.npz")
    assert loaded.model == replace(model, sharing=bnp.Hierarchical())
    assert str(loaded.summary()) == str(first.summary())
    assert_same(loaded.resume(draws=35), unbroken)


def test_resuming_runs_until_converged():
    first = short_fit(*DATA)
    assert not first.converged
    assert first.resume().converged


def test_a_file_without_data_answers_but_holds_no_times(tmp_path):
    posterior = short_fit(TIME, EVENT, GROUPS)
    posterior.save(tmp_path / "fit.npz", data=False)
    loaded = bnp.load(tmp_path / "fit.npz")
    assert_same(loaded, posterior)
    assert loaded.summary().sections[:3] == posterior.summary().sections[:3]
    assert str(loaded.compare("a", "b")) == str(posterior.compare("a", "b"))
    assert len(loaded.plot()[0].lines) == 2
    with np.load(tmp_path / "fit.npz") as arrays:
        stored = np.concatenate([a.ravel() for a in arrays.values() if a.dtype == float])
    assert set(stored) & set(TIME) <= {posterior.horizon}
    with pytest.raises(ValueError, match="data=False"):
        loaded.resume(draws=1)


@pytest.mark.parametrize("kernel", [hazards.Box(), hazards.OrnsteinUhlenbeck()])
def test_a_file_without_data_describes_the_same_problem_when_each_row_moves(kernel):
    """Only a kernel's shape or a group's last time could tell these apart."""
    model = bnp.HazardMixture(kernel=kernel)
    first, second = (
        short_fit(TIME * unit, EVENT, GROUPS, model=model, horizon=70)._problem.without_data()
        for unit in (1, 1.0001)
    )
    assert first.causes[0].core_model == second.causes[0].core_model
    if first.causes[0].clock is not None:
        np.testing.assert_array_equal(first.causes[0].clock.times, second.causes[0].clock.times)
    np.testing.assert_array_equal(first.last_times, second.last_times)


def test_posteriors_and_their_answers_pickle():
    posterior = short_fit(*DATA)
    assert_same(pickle.loads(pickle.dumps(posterior)).resume(draws=5), posterior.resume(draws=5))
    for answer in (posterior.median(), posterior.compare("a", "b").hazard_ratio(5)):
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(answer)).upper, answer.upper)


def test_threads_and_executors_change_nothing():
    with ThreadPoolExecutor(2) as executor:
        assert_same(short_fit(*DATA, executor=executor), short_fit(*DATA, threads=2))
    assert_same(short_fit(*DATA), short_fit(*DATA, threads=2))


def test_an_interrupted_fit_keeps_its_draws_and_its_checkpoint(tmp_path, monkeypatch):
    def press_control_c(self, stage, done, total):
        if done > 500:
            raise KeyboardInterrupt

    options = {"draws": 600, "checkpoint": tmp_path / "run.npz"}
    with monkeypatch.context() as patch:
        patch.setattr(chains, "_WORK_PER_PIECE", 1e6)
        patch.setattr(checkpoint.Checkpoint, "is_due", lambda self: True)
        patch.setattr(Progress, "show", press_control_c)
        with pytest.raises(bnp.Interrupted) as caught:
            short_fit(*DATA, **options)
    partial, unbroken = caught.value.posterior, short_fit(*DATA, draws=600)
    n_draws = partial.draws["mass"].shape[1]
    assert 0 < bnp.load(options["checkpoint"]).draws["mass"].shape[1] <= n_draws < 600
    assert not partial.converged
    np.testing.assert_array_equal(partial.draws["mass"], unbroken.draws["mass"][:, :n_draws])
    assert_same(short_fit(*DATA, **options), unbroken)
    with pytest.raises(ValueError, match="other data"):
        short_fit(TIME, EVENT, GROUPS, **options)


def test_a_spent_budget_warns():
    with pytest.warns(bnp.ConvergenceWarning):
        assert not bnp.HazardMixture().fit(*DATA, budget=1e6, rng=0).converged


def test_a_chain_refuses_a_damaged_state_and_all_use_after_it():
    chain = short_fit(*DATA)._problem.start_chain(0, seed=1)
    with pytest.raises(ValueError, match="saved state is damaged"):
        chain.restore(chain.state()[:-1])
    with pytest.raises(ValueError, match="failed earlier"):
        chain.advance(1, np.inf, 1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_gets_the_draws_by_group():
    posterior = short_fit(*DATA)
    own = posterior.to_arviz().posterior["log_factor"].sel(group="b")
    np.testing.assert_array_equal(own, posterior.draws["log_factor"][..., 1])
