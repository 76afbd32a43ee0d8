"""How near the default fit comes to the truth, beside other estimators and beside exact rows.

``python -m benchmarks.accuracy_study`` scores any other model.
"""

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from benchmarks.designs import Blend, draw_groups, normals
from benchmarks.measuring import report
from benchmarks.scoring import related_cases, score, similar_cases, unrelated_cases

pytestmark = pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")

SEED = 2027  # the priors were chosen on other samples
DETAILED = {
    "smooth": normals([3, 1], [0, 3], [1, 0.5]),
    "narrow peak": normals([98, 2], [0, 0.7], [1, 0.004]),
    "rare far cluster": normals([998, 2], [0, 9], [1, 0.05]),
    "heavy tails": Blend((0.5, 0.5), (stats.t(2), stats.norm(1, 0.3))),
}


@pytest.mark.parametrize(
    ("cases", "target"), [(related_cases, 0.55), (similar_cases, 0.5), (unrelated_cases, 1.3)]
)
def test_against_other_estimators(benchmark, cases, target):
    figures = benchmark.pedantic(score, (bnp.Mixture().fit, cases(SEED)), rounds=1)
    report(benchmark, **figures)
    assert figures["error_ratio"] <= target
    assert figures["coverage"] >= 0.9


@pytest.mark.parametrize("shape", DETAILED)
def test_cells_stay_within_a_third_of_a_standard_deviation(benchmark, shape):
    """The gap includes Monte Carlo error, of about 0.03 at each point."""
    truths = [DETAILED[shape], stats.norm()]
    y, groups = draw_groups(truths, [25_000, 5_000], np.random.default_rng(SEED))
    x = np.quantile(
        y[groups == 0], np.r_[1e-4, 5e-4, np.linspace(0.002, 0.998, 250), 0.9985, 0.999, 0.9995]
    )

    def density(resolution):
        run = {"draws": 1000, "thin": 8, "warmup": 1000, "rng": 0}
        return bnp.Mixture().fit(y, groups, resolution=resolution, **run).density(x)

    cells, rows = benchmark.pedantic(lambda: (density("auto"), density(0)), rounds=1)
    gap = np.abs(cells.mean - rows.mean) / rows.draws.std(axis=(0, 1))
    report(benchmark, largest_gap=gap.max(), mean_gap=gap.mean())
    assert gap.max() <= 1 / 3
