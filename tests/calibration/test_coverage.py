"""Intervals for differences between groups hold fixed truths: benchmarks/test_coverage.py in brief.

Each figure counts hits in independent replicates. If every interval covers at least 90% of the
time, the chance that a fresh seed fails any of them is at most 1%, by the union bound.
"""

import numpy as np
import pytest
from scipy import stats

import bnpfast as bnp
from benchmarks.coverage_designs import COMPARED, Design
from benchmarks.coverage_study import DIFFERENCES, coverage
from benchmarks.designs import Moved, normals
from benchmarks.studies import PAPERS_PRIOR

DESIGNS = (
    "shift 2 se, normal, 2 x 200",
    "effects 0.3, normal, 25 x 20",
    "proportions Dirichlet(10), 12 x 50",
)
REPLICATES = 40
N_FIGURES = len(DESIGNS) * (len(DIFFERENCES) - 1 + len(COMPARED))
FEWEST_HITS = stats.binom.ppf(0.01 / N_FIGURES, REPLICATES, 0.9)


def fewest_hits(figures):
    return round(REPLICATES * min(figures[key].min() for key in DIFFERENCES))


@pytest.mark.parametrize("design", DESIGNS)
def test_the_default_covers(design):
    assert fewest_hits(coverage(design, bnp.Mixture(), REPLICATES)) >= FEWEST_HITS


def test_the_papers_prior_fails_on_a_small_shift():
    assert fewest_hits(coverage(DESIGNS[0], PAPERS_PRIOR, REPLICATES)) < FEWEST_HITS


def test_the_truths_match_closed_forms():
    design = Design([Moved(normals(1, [1], 1), shift=0.5, stretch=2), stats.expon()], [1, 1])
    assert design.means == pytest.approx([2.5, 1])
    assert design.medians == pytest.approx([2.5, np.log(2)])
    assert design.cdfs[0] == pytest.approx(stats.norm.cdf(design.points, 2.5, 2))
    greater = stats.exponnorm.cdf(2.5, K=1 / 2, scale=2)
    assert design.probability_greater[0, 1] == pytest.approx(greater, abs=1e-6)
