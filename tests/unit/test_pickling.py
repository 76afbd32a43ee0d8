"""Every answer pickles, before and after it is used, so that it can come back from a process."""

import pickle
from functools import cache

import numpy as np
import pytest

import bnpfast as bnp
from tests.unit.fits import PAPER, short_fit, two_groups

Y, GROUPS = two_groups(20)
ROWS = np.column_stack([Y, np.random.default_rng(1).normal(size=len(Y))])
BRIEF = {"chains": 1, "warmup": 10, "draws": 20, "rng": 0}
CONJUGATE = bnp.NormalInverseGamma(mean=0, kappa=1, shape=3, scale=2)
SEMICONJUGATE = bnp.SemiConjugateNormal(mean=0, sd=1, shape=3, scale=2)

FITS = {
    "hierarchy": lambda: short_fit(Y, GROUPS),
    "urns": lambda: short_fit(Y, GROUPS, PAPER),
    "columns": lambda: short_fit(ROWS, GROUPS),
    "survival": lambda: bnp.HazardMixture().fit(np.abs(Y), Y < 8, GROUPS, **BRIEF),
    "causes": lambda: bnp.HazardMixture().fit(
        np.abs(Y), Y < 8, GROUPS, cause=Y > 0, covariates=np.cos(Y), **BRIEF
    ),
    "conjugate": lambda: CONJUGATE.update(Y),
    "semiconjugate": lambda: SEMICONJUGATE.update(Y),
    "average": lambda: bnp.average_models([CONJUGATE, SEMICONJUGATE], Y),
    "prior": lambda: bnp.prior,
}
OF_MIXTURES = "summary() n_clusters() partition() partition().credible_ball() loo() waic() checks"
OF_ONE_COLUMN = (
    "density([0,1]) cdf([0],simultaneous=True) quantile(0.5) mean() sd() compare('a','b') "
    "compare('a','b').density([0]) compare('a','b').mean_difference "
    "predictive_check(np.std,'a',size=9,rng=0)"
)
OF_NORMALS = "marginal_mean() marginal_variance() predictive() future_mean(3) future_variance(3)"
CALLS = {
    "hierarchy": f"{OF_MIXTURES} {OF_ONE_COLUMN} new_group() borrowing(**BRIEF)",
    "urns": f"{OF_MIXTURES} {OF_ONE_COLUMN} density([0],part='own')",
    "columns": f"{OF_MIXTURES} density(ROWS[:2]) marginal(0) marginal_density([0],1)",
    "survival": "summary() survival([1]) hazard([1]) cumulative_hazard([1]) restricted_mean([1]) "
    "median() compare('a','b') compare('a','b').hazard_ratio([1])",
    "causes": "at([0]) incidence([1],True) coefficients(True) coefficients(True).hazard_ratios "
    "compare('a','b',t=[1]) compare('a','b').hazard_ratio(cause=True)",
    "conjugate": OF_NORMALS,
    "semiconjugate": OF_NORMALS,
    "average": OF_NORMALS,
    "prior": "n_clusters(bnp.Dirichlet(mass=1),9) simulate(bnp.Mixture(),[3,3],rng=0)",
}


@cache
def fitted(name):
    return FITS[name]()


def contents(answer):
    """Reading them also fills whatever the answer caches."""
    if isinstance(answer, bnp.Distribution):
        return answer.ppf([0.1, 0.9]).tolist()
    return repr(answer), answer.to_pandas().to_csv() if hasattr(answer, "to_pandas") else None


@pytest.mark.parametrize(
    ("fit", "call"), [(fit, call) for fit, calls in CALLS.items() for call in calls.split()]
)
def test_an_answer_pickles(fit, call):
    answer = eval(f"fitted(fit).{call}")
    unused = pickle.dumps(answer)
    expected = contents(answer)
    assert contents(pickle.loads(unused)) == expected
    assert contents(pickle.loads(pickle.dumps(answer))) == expected


@pytest.mark.parametrize("fit", ["hierarchy", "urns"])
def test_a_pickled_partition_places_new_rows(fit):
    partition = fitted(fit).partition()
    copy = pickle.loads(pickle.dumps(partition))
    assert (copy.membership(Y, GROUPS) == partition.membership(Y, GROUPS)).all()
