"""No answer at its default arguments costs more than the default fit behind it."""

import pytest

from benchmarks.surface import samples
from benchmarks.surface.answers import answers_for, costs_of
from benchmarks.surface.costs import measured, show

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")

# A fit that would take minutes is cut short at this budget, which only makes the test harder.
BUDGET = 6e9

SAMPLES = {
    "20_rows": (lambda: samples.bumps(20), None),
    "300_rows": (lambda: samples.bumps(300), None),
    "5000_rows": (lambda: samples.bumps(5000), None),
    "1e6_rows": (lambda: samples.bumps(10**6), None),
    "1e6_tied": (lambda: samples.tied(10**6), None),
    "1e6_skewed": (lambda: samples.skewed(10**6), BUDGET),
    "1000_zero_inflated": (lambda: samples.zero_inflated(1000), None),
    "1000_counts": (lambda: samples.counted(1000), None),
    "heavy_tails": (lambda: samples.heavy_tailed(1000), BUDGET),
    "sigma_0.9": (lambda: samples.fragmented(300), BUDGET),
    "30_groups": (lambda: samples.bumps(1500, n_groups=30), BUDGET),
    "300_by_3": (lambda: samples.cloud(300), None),
    "2e4_by_5": (lambda: samples.cloud(20_000, d=5), BUDGET),
    "200_subjects": (lambda: samples.lifetimes(200), None),
    "500_adjusted": (lambda: samples.adjusted_lifetimes(500), None),
    "500_with_causes": (lambda: samples.competing_lifetimes(500), None),
    "1e5_subjects": (lambda: samples.lifetimes(10**5), BUDGET),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_answers_cost_less_than_their_fit(name):
    make, budget = SAMPLES[name]
    sample = make()
    post, fit = measured(sample.fit, budget=budget)
    costs = {"fit": fit} | costs_of(answers_for(sample), post, sample)
    rows = [
        [call, f"{1000 * seconds:,.1f}", f"{seconds / fit.seconds:.2f}", f"{megabytes:,.0f}"]
        for call, (seconds, megabytes) in costs.items()
    ]
    show([[name if post.converged else f"{name}, cut short", "ms", "over the fit", "MB"], *rows])
    dearer = [call for call, cost in costs.items() if cost.seconds > fit.seconds]
    assert not dearer
