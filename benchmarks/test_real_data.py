"""The default on real groups, beside the paper's prior, a linear mixed model and a bootstrap."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM

import bnpfast as bnp
from benchmarks.measuring import report
from benchmarks.real_data_study import DATA_SETS, RUN, load, split, study
from benchmarks.studies import WORKERS

SCHOOL_SPLITS = 10


def test_held_out_scores_and_convergence(benchmark):
    figures = benchmark.pedantic(study, (bnp.Mixture(), DATA_SETS, WORKERS), rounds=1)
    report(benchmark, **figures)
    assert figures["mean_gain"] >= 0.01
    assert figures["worst_gain"] >= -0.005
    assert figures["unconverged"] == 0


def school_errors(y, schools, seed):
    """Mean squared errors of our means, the mixed model's and the raw ones, from 20 pupils each."""
    labels, codes = np.unique(schools, return_inverse=True)
    each = range(len(labels))
    training, held_out = split(codes, each, 20, np.random.default_rng(seed))
    values, groups = y[training], codes[training]
    mixed = MixedLM(values, np.ones(len(values)), groups).fit()
    means = [
        bnp.Mixture().fit(values, groups, rng=seed, **RUN).mean().mean,
        mixed.fe_params[0] + np.array([mixed.random_effects[code].item() for code in each]),
        np.bincount(groups, values) / np.bincount(groups),
    ]
    return [np.mean((mean[codes[held_out]] - y[held_out]) ** 2) for mean in means]


def test_schools_against_a_linear_mixed_model(benchmark):
    data = load("mlmRev::Hsb82", "mAch", "school")
    errors = benchmark.pedantic(
        lambda: [school_errors(*data, seed) for seed in range(SCHOOL_SPLITS)], rounds=1
    )
    ours, mixed, raw = np.transpose(errors)
    report(
        benchmark,
        ours=ours.mean(),
        mixed_model=mixed.mean(),
        raw_means=raw.mean(),
        excess=np.mean(ours - mixed),
        standard_error=stats.sem(ours - mixed),
    )
    assert ours.mean() <= mixed.mean()


@pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")
def test_a_trials_difference_of_medians_against_a_bootstrap(benchmark):
    """A smooth model may narrow the interval: a normal one would to 0.8 of the width."""
    y, arms = load("medicaldata::opt", "Birthweight", "Group")
    posterior = benchmark.pedantic(bnp.Mixture().fit, (y, arms), {"rng": 0}, rounds=1)
    ours = posterior.compare("T", "C").quantile([0.5])
    lower, upper, rng = ours.lower.item(), ours.upper.item(), np.random.default_rng(0)
    treated, control = (
        np.median(rng.choice(rows, (10_000, len(rows))), axis=1)
        for rows in (y[arms == "T"], y[arms == "C"])
    )
    low, middle, high = np.quantile(treated - control, [0.025, 0.5, 0.975])
    report(
        benchmark,
        converged=posterior.converged,
        lower=lower,
        upper=upper,
        bootstrap_lower=low,
        bootstrap_upper=high,
    )
    assert lower < middle < upper
    assert upper - lower >= (high - low) / 2
