"""Fixed truths for the study of coverage, with their exact quantiles and comparisons."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import integrate, optimize, stats

from benchmarks.designs import SHAPES, Blend, Moved, normals
from examples import paper_design

# CDFs are scored at these quantiles of the groups' average law, and their differences at four.
LEVELS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
COMPARED = [0, 3, 7, 10]
_LINE = np.linspace(-60, 60, 24_001)  # leaves out under 1e-6 of any law here


def quantile(law, p):
    return optimize.brentq(lambda x: law.cdf(x) - p, _LINE[0], _LINE[-1])


@dataclass
class Design:
    laws: list
    sizes: list
    pair: tuple | None = None  # the groups to compare; by default a random two in each replicate

    @cached_property
    def points(self):
        average = Blend((1 / len(self.laws),) * len(self.laws), tuple(self.laws))
        return np.array([quantile(average, p) for p in LEVELS])

    @cached_property
    def cdfs(self):
        return np.array([law.cdf(self.points) for law in self.laws])

    @cached_property
    def medians(self):
        return np.array([quantile(law, 0.5) for law in self.laws])

    @cached_property
    def means(self):
        return np.array([law.mean() for law in self.laws])

    @cached_property
    def probability_greater(self):
        """The chance that a value of the row's group exceeds one of the column's, by quadrature."""
        below = np.array([law.cdf(_LINE) for law in self.laws])
        return np.array([integrate.simpson(law.pdf(_LINE) * below, x=_LINE) for law in self.laws])


def _shifted(shape, sizes, errors):
    """Two groups whose means are so many standard errors of their difference apart."""
    law = SHAPES[shape]
    return Design(
        [law, Moved(law, errors * law.std() * np.sqrt(np.sum(1 / np.array(sizes))))], sizes
    )


def _stretched(shape, sizes, stretch):
    return Design([SHAPES[shape], Moved(SHAPES[shape], stretch=stretch)], sizes)


def _with_bump(shape, weight, mean, sd):
    return Blend((1 - weight, weight), (SHAPES[shape], stats.norm(mean, sd)))


def _random_effects(shape, n_groups, size, shift, stretch=0):
    """The effects are evenly spaced quantiles of a normal law, scaled to have exactly these sds."""
    effects = stats.zscore(stats.norm.ppf((np.arange(n_groups) + 0.5) / n_groups))
    stretches = np.exp(stretch * np.random.default_rng(0).permutation(effects))
    laws = [Moved(SHAPES[shape], *pair) for pair in zip(shift * effects, stretches, strict=True)]
    return Design(laws, [size] * n_groups)


def _proportions(n_groups, size, concentration):
    weights = np.random.default_rng(0).dirichlet([concentration] * 3, n_groups)
    return Design([normals(w, [-5, 0, 5], 1) for w in weights], [size] * n_groups)


@cache
def designs():
    paper = [normals(w, paper_design.MEANS, paper_design.SDS) for w in paper_design.WEIGHTS]
    return {
        "shift 0 se, skewed, 2 x 400": _shifted("skewed", [400, 400], 0),
        "shift 1 se, gamma, 2 x 100": _shifted("gamma", [100, 100], 1),
        "shift 2 se, normal, 2 x 200": _shifted("normal", [200, 200], 2),
        "shift 2 se, normal, 2 x 50": _shifted("normal", [50, 50], 2),
        "shift 2 se, separated, 2 x 100": _shifted("separated", [100, 100], 2),
        "shift 3 se, skewed, 2 x 400": _shifted("skewed", [400, 400], 3),
        "shift 4 se, trimodal, 2 x 150": _shifted("trimodal", [150, 150], 4),
        "shift 5 se, student, 2 x 100": _shifted("student", [100, 100], 5),
        "spread 1.18, normal, 2 x 200": _stretched("normal", [200, 200], 1.18),
        "spread 1.4, gamma, 2 x 80": _stretched("gamma", [80, 80], 1.4),
        "tail 3% and 7%, skewed, 2 x 400": Design(
            [_with_bump("skewed", weight, -2.5, 0.8) for weight in (0.03, 0.07)], [400, 400]
        ),
        "tail student and normal, 2 x 200": Design(
            [SHAPES["student"], stats.norm(0, 0.8)], [200, 200]
        ),
        "bump in one, normal, 4 x 100": Design(
            [*[SHAPES["normal"]] * 3, _with_bump("normal", 0.12, 2.5, 0.4)], [100] * 4, pair=(3, 0)
        ),
        "proportions 50% and 60%, 2 x 150": Design(
            [normals([w, 1 - w], [-1.5, 1.5], 0.7) for w in (0.5, 0.6)], [150, 150]
        ),
        "proportions Dirichlet(4), 8 x 80": _proportions(8, 80, 4),
        "proportions Dirichlet(10), 12 x 50": _proportions(12, 50, 10),
        "the paper's design, 200 and 100": Design(paper, [200, 100]),
        "effects 0.3, normal, 25 x 20": _random_effects("normal", 25, 20, 0.3),
        "effects and spreads, bimodal, 8 x 40": _random_effects("bimodal", 8, 40, 0.25, 0.15),
        "effects 0.4, gamma, 50 x 10": _random_effects("gamma", 50, 10, 0.4),
        "small 2.7 se, normal, 15 and 1000": _shifted("normal", [15, 1000], 2.7),
        "small 1.5 se, skewed, 30 and 600": _shifted("skewed", [30, 600], 1.5),
    }
