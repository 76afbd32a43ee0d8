"""The public `fit` against numbers from other programs. Each test's false-alarm rate is 1e-4."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_less
from scipy.special import stdtrit

import bnpfast as bnp
from examples.paper_study import MODELS, PUBLISHED, fit_sample, table_row
from tests.answers.tiny import assert_coclustering_is
from tests.exactness.agreement import FALSE_ALARM_RATE, N_BATCHES, assert_agrees
from tests.exactness.chains import as_prior, build_process
from tests.shared_files import ENUMERATED_CASES, read_data, read_reference

# Medians over 20 samples of the paper's design, from a separate exact sampler, to two decimals.
INDEPENDENT_STUDY = {
    "dependent": (7.58, 3.16, 0.59, 0.86, 0.66, 0.16),
    "z = 1": (8.19, 3.11, 0.34, 0.90, 1.77, 0.11),
}
THEIR_SAMPLES, OUR_SAMPLES = 20, 40


def fit_case(case, y, groups=None, draws=40_000, thin=2):
    parameters = {name: case[name] for name in ("sigma", "mass", "strength") if name in case}
    model = bnp.Mixture(
        process=build_process(case["process"], **parameters),
        z=as_prior("z", case["z"]),
        kernel=bnp.Gaussian(**case["kernel"]),
    )
    return model.fit(y, groups, resolution=0, chains=1, draws=draws, thin=thin, rng=0)


def error_limit(degrees_of_freedom, n_comparisons):
    return -stdtrit(degrees_of_freedom, FALSE_ALARM_RATE / (2 * n_comparisons))


def test_no_univariate_reference_case_is_left_out():
    cases = read_reference("mixture")
    assert {name for name in cases if np.ndim(cases[name]["y"]) == 1} == set(ENUMERATED_CASES)


@pytest.mark.parametrize("name", ENUMERATED_CASES)
def test_enumerated_reference(name):
    case = read_reference("mixture")[name]
    posterior = fit_case(case, case["y"], case["groups"], draws=20_000, thin=4)
    draws = {key: values[0] for key, values in posterior.draws.items()}
    traces = {
        "p_n_clusters_total": draws["n_clusters_total"][:, None] == np.arange(len(case["y"])) + 1,
        "density": posterior.density(case["x"]).draws[0],
        **{f"mean_{key}": draws[key] for key in ("sigma", "z", "n_clusters", "n_shared")},
    }
    assert_agrees(traces, {key: case["exact"][key] for key in traces})
    assert_coclustering_is(posterior, np.array(case["exact"]["coclustering"]))


def test_galaxy_velocities():
    case = read_reference("galaxy")
    posterior = fit_case(case, read_data("galaxy")["velocity"] / 1000)
    traces = np.column_stack(
        [posterior.draws["n_clusters_total"][0], posterior.density(case["x"]).draws[0, :, 0]]
    )
    batch_means = traces.reshape(N_BATCHES, -1, traces.shape[1]).mean(axis=1)
    our_errors = batch_means.std(axis=0, ddof=1) / np.sqrt(N_BATCHES)
    # The reference states an error only for the count, which mixes more slowly than the density.
    their_errors = case["mcse"] * traces.std(axis=0) / traces[:, 0].std()
    allowed = error_limit(N_BATCHES - 1, traces.shape[1]) * np.hypot(our_errors, their_errors)
    differences = traces.mean(axis=0) - [case["mean_n_clusters"], *case["density"]]
    assert_array_less(np.abs(differences), allowed + 5e-6)  # it is written to five decimals


@cache
def study_rows(model):
    return np.array([table_row(fit_sample(model, seed, draws=600)) for seed in range(OUR_SAMPLES)])


def assert_study_gives(model, medians):
    """The spread of our rows holds both the error between samples and the Monte Carlo error."""
    rows = study_rows(model)
    variance_of_difference = np.pi / 2 * rows.var(axis=0, ddof=1)  # of normal samples' medians
    variance_of_difference *= 1 / OUR_SAMPLES + 1 / THEIR_SAMPLES
    allowed = error_limit(OUR_SAMPLES - 1, len(medians)) * np.sqrt(variance_of_difference)
    assert_array_less(np.abs(np.median(rows, axis=0) - medians), allowed + 0.005)


@pytest.mark.parametrize("model", MODELS)
def test_simulation_study(model):
    assert_study_gives(model, INDEPENDENT_STUDY[model])


def test_the_study_can_tell_the_papers_inexact_weights_from_exact_ones():
    with pytest.raises(AssertionError, match=r"not (strictly |less-)ordered"):
        assert_study_gives("dependent", PUBLISHED["dependent"])
