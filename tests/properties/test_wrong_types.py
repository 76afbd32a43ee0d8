"""Every argument of every public call, replaced in turn by every kind of wrong thing."""

import datetime as dt
import itertools
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast import hazards, prior
from bnpfast.sklearn import BayesianMixture
from tests.properties.outcomes import attempt

WRONG = [
    *(None, True, "text", b"bytes", object(), len, 2j, dt.date(2020, 1, 1), Ellipsis),
    *(0, -1, 0.5, np.nan, np.inf, 10**30, 10**400, Decimal("0.5"), Fraction(1, 2)),
    *(
        np.float32(0.5),
        np.uint8(2),
        np.timedelta64(1, "s"),
        np.array(2),
        np.array("a"),
        np.ma.masked,
    ),
    *([], [[]], [None], ["a", "b"], [np.nan], [[1, 2], [3]], (1, 2), {"a": 1}, {1, 2}),
    *(np.ones((2, 2)), np.ones((4, 1, 1)), np.ones((4, 0)), np.zeros(4, "i4,i4")),
]
Y, GROUPS, X = [0.3, 1.1, 0.7, 5.2], list("aabb"), [[0.3, 1], [1.1, 0], [0.7, 4], [5.2, 2]]
BRIEF = {"chains": 1, "draws": 4, "warmup": 1, "threads": 1}
RUN = BRIEF | {"thin": 1, "budget": 1e6, "rng": 0, "progress": False, "executor": None}
CURVE = {"level": 0.9, "simultaneous": False}
VARIANCE = {"shape": 2, "scale": 2}
NORMAL = bnp.NormalInverseGamma(mean=0, kappa=1, **VARIANCE)
SEMICONJUGATE = bnp.SemiConjugateNormal(mean=0, sd=1, **VARIANCE)
LAW, MODEL, PROCESS = NORMAL.predictive(), bnp.Mixture(), bnp.Dirichlet(mass=1)


def fitted(kind):
    """A model's arguments may be refused only when they meet the data."""

    def fit(**given):
        if hasattr(hazards, kind.__name__):
            return bnp.HazardMixture(kernel=kind(**given)).fit(Y, [1] * 4, **BRIEF)
        role = "kernel" if kind.__name__.endswith("Gaussian") else "process"
        y = X if kind in (bnp.DiagonalGaussian, bnp.MultivariateGaussian) else Y
        return bnp.Mixture(**{role: kind(**given)}).fit(y, **BRIEF)

    return fit


def estimator(**given):
    return BayesianMixture(chains=1, draws=4, warmup=1, **given)


@cache
def subjects():
    line, matrix = (MODEL.fit(y, GROUPS, **BRIEF) for y in (Y, X))
    survival = bnp.HazardMixture().fit(Y, [1] * 4, GROUPS, **BRIEF)
    return {
        "line": line,
        "matrix": matrix,
        "versus": line.compare("a", "b"),
        "partition": line.partition(),
        "survival": survival,
        "causes": bnp.HazardMixture().fit(Y, [1] * 4, cause=GROUPS, covariates=Y, **BRIEF),
        "arms": survival.compare("a", "b"),
        "sampler": MODEL.sampler(Y),
        "matrix_sampler": MODEL.sampler(X),
        "estimator": estimator().fit(X, groups=GROUPS),
    }


def method(path):
    subject, name = path.split(".")
    return lambda **given: getattr(subjects()[subject], name)(**given)


def hierarchical(**given):
    return bnp.Mixture(sharing=bnp.Hierarchical(**given)).fit(Y, GROUPS, **BRIEF)


CALLS = {
    "Beta": (lambda **given: bnp.Mixture(z=bnp.Beta(**given)).fit(Y, **BRIEF), {"a": 1, "b": 1}),
    "Gamma": (
        lambda **given: fitted(bnp.Dirichlet)(mass=bnp.Gamma(**given)),
        {"shape": 1, "rate": 1},
    ),
    "Normal": (
        lambda **given: fitted(bnp.Gaussian)(mean=bnp.Normal(**given)),
        {"mean": 0, "sd": 1},
    ),
    "LogLogistic": (
        lambda **given: hierarchical(shift=bnp.LogLogistic(**given)),
        {"median": 1, "shape": 2},
    ),
    "Hierarchical": (hierarchical, {"concentration": 1, "shift": 1, "stretch": 1, "drift": 1}),
    "Stable": (fitted(bnp.Stable), {"sigma": 0.5}),
    "Dirichlet": (fitted(bnp.Dirichlet), {"mass": 1}),
    "GeneralizedGamma": (fitted(bnp.GeneralizedGamma), {"sigma": 0.5, "mass": 1, "tilt": 1}),
    "PitmanYor": (fitted(bnp.PitmanYor), {"sigma": 0.5, "strength": 1}),
    "Gaussian": (fitted(bnp.Gaussian), {"mean": 0, "kappa": 1, **VARIANCE}),
    "Diagonal": (fitted(bnp.DiagonalGaussian), {"mean": 0, "kappa": 1, **VARIANCE}),
    "Multivariate": (
        fitted(bnp.MultivariateGaussian),
        {"mean": 0, "kappa": 1, "df": 3, "scale": 1},
    ),
    "Box": (fitted(hazards.Box), {"width": 1, "locations": (0, 6)}),
    "OrnsteinUhlenbeck": (fitted(hazards.OrnsteinUhlenbeck), {"rate": 1, "locations": (0, 6)}),
    "Mixture": (
        lambda **given: bnp.Mixture(**given).fit(Y, **BRIEF),
        {"process": PROCESS, "z": 0.5, "sharing": None, "kernel": bnp.Gaussian(), "support": None},
    ),
    "HazardMixture": (
        lambda **given: bnp.HazardMixture(**given).fit(Y, [1] * 4, GROUPS, **BRIEF),
        {"process": PROCESS, "z": 0.5, "kernel": hazards.Box()},
    ),
    "from_paper": (bnp.Mixture.from_paper, {"y": Y, "z": 0.5}),
    "fit": (
        lambda **given: MODEL.fit(
            **given | {"draws": 4 if given["draws"] is None else given["draws"]}
        ),
        {"y": Y, "groups": GROUPS, "counts": None, "resolution": 0, **RUN},
    ),
    "fit of several": (
        lambda **given: MODEL.fit(**given, **BRIEF),
        {"y": X, "groups": GROUPS, "counts": None, "resolution": 0},
    ),
    "Interval": (
        lambda **given: MODEL.fit(bnp.Interval(**given), **BRIEF),
        {"lower": Y, "upper": Y},
    ),
    "survival fit": (
        lambda **given: bnp.HazardMixture().fit(**given, **BRIEF),
        {"time": Y, "event": [1] * 4, "groups": None, "entry": None, "resolution": 0, "horizon": 9},
    ),
    "survival fit of more": (
        lambda **given: bnp.HazardMixture().fit(Y, [1] * 4, **given, **BRIEF),
        {"covariates": Y, "cause": GROUPS, "rounding": "up"},
    ),
    "a covariate": (
        lambda **given: bnp.HazardMixture().fit(Y, [1] * 4, covariates=given, **BRIEF),
        {"age": Y},
    ),
    "sampler": (MODEL.sampler, {"y": Y, "groups": GROUPS, "rng": 0}),
    "fit_many": (
        lambda **given: bnp.fit_many(**given, **BRIEF),
        {"model": MODEL, "datasets": [Y], "keys": None, "rng": 0, "workers": 1, "progress": False},
    ),
    "simulate": (prior.simulate, {"model": MODEL, "sizes": 3, "like": None, "x": None, "rng": 0}),
    "simulate_counts": (prior.simulate_counts, {"model": MODEL, "sizes": 3, "draws": 2, "rng": 0}),
    "n_clusters": (prior.n_clusters, {"process": PROCESS, "n": 3}),
    "correlation": (prior.correlation, {"process": PROCESS, "z": 0.5, "n": 3}),
    "calibrate": (prior.calibrate, {"family": bnp.Dirichlet, "n": 3, "clusters": 2}),
    "NormalInverseGamma": (bnp.NormalInverseGamma, {"mean": 0, "kappa": 1, **VARIANCE}),
    "from_prior_variance": (
        NORMAL.from_prior_variance,
        {"mean": 0, "kappa": 1, "df": 1, "variance": 1},
    ),
    "SemiConjugateNormal": (bnp.SemiConjugateNormal, {"mean": 0, "sd": 1, **VARIANCE}),
    "SampleSummary": (bnp.SampleSummary, {"n": 2, "mean": 0, "variance": 1}),
    "log_evidence": (NORMAL.log_evidence, {"y": Y, "counts": None}),
    "update": (SEMICONJUGATE.update, {"y": Y, "counts": None}),
    "joint pdf": (NORMAL.pdf, {"mean": 0, "variance": 1}),
    "conditional_mean": (NORMAL.conditional_mean, {"variance": 1}),
    "conditional_variance": (NORMAL.conditional_variance, {"mean": 1}),
    "future_mean": (NORMAL.future_mean, {"m": 2}),
    "future_variance": (NORMAL.future_variance, {"m": 2}),
    "sample_future": (NORMAL.sample_future, {"m": 2, "size": 2, "rng": 0}),
    "sample_future_summary": (NORMAL.sample_future_summary, {"m": 2, "size": 2, "rng": 0}),
    "average_models": (bnp.average_models, {"priors": [NORMAL], "y": Y, "weights": None}),
    "log_bayes_factor": (bnp.log_bayes_factor, {"first": NORMAL, "second": NORMAL, "y": Y}),
    "predictive_check": (
        lambda **given: bnp.predictive_check(NORMAL, **given),
        {"y": Y, "statistic": np.min, "size": 2, "rng": 0},
    ),
    "cdf": (LAW.cdf, {"x": 0}),
    "ppf": (LAW.ppf, {"q": 0.5}),
    "interval": (LAW.interval, {"confidence": 0.5}),
    "highest_density": (LAW.highest_density, {"level": 0.5}),
    "rvs": (LAW.rvs, {"size": 2, "random_state": 0}),
    "moment": (LAW.moment, {"order": 1}),
    "stats": (LAW.stats, {"moments": "m"}),
    "BayesianMixture": (
        lambda **given: estimator(**given).fit(X),
        dict.fromkeys(["process", "z", "kernel", "support"]) | {"reg_covar": 1, "resolution": 0},
    ),
    "BayesianMixture.fit": (
        lambda groups: estimator().fit_predict(X, groups=groups),
        {"groups": None},
    ),
}
_METHODS = {
    "line.density": {"x": Y, "part": "all", **CURVE},
    "line.quantile": {"p": 0.5},
    "line.mean": {"level": 0.9},
    "line.compare": {"a": "a", "b": "b", "level": 0.9},
    "line.log_predictive": {"y": Y, "groups": GROUPS},
    "line.membership": {"y": Y, "groups": GROUPS},
    "line.sample_future": {"m": 1, "size": 1, "group": "a", "rng": 0},
    "line.partition": {"loss": "vi"},
    "line.coclustering": {"rows": None},
    "line.predictive_check": {"statistic": np.min, "group": "a", "column": 0, "size": 2},
    "matrix.density": {"x": X},
    "matrix.marginal": {"column": 0},
    "matrix.predict": {"y": X, "groups": GROUPS},
    "versus.density": {"x": Y, "simultaneous": False},
    "partition.credible_ball": {"level": 0.9},
    "survival.survival": {"t": Y, "given": 0, **CURVE},
    "survival.median": {"level": 0.9},
    "survival.compare": {"a": "a", "b": "b", "t": None, "level": 0.9},
    "survival.summary": {"until": 1},
    "causes.at": {"row": [1]},
    "causes.incidence": {"t": Y, "cause": "a"},
    "causes.coefficients": {"cause": "a", "level": 0.9},
    "arms.hazard_ratio": {"t": Y, "simultaneous": False},
    "sampler.step": {"y": Y, "keep": False},
    "matrix_sampler.step": {"y": X},
    "estimator.sample": {"n_samples": 1, "group": "a"},
}
CALLS |= {path: (method(path), valid) for path, valid in _METHODS.items()}
CALLS["score"] = (
    lambda **given: subjects()["estimator"].score(X, **given),
    {"groups": GROUPS, "sample_weight": None},
)


@pytest.mark.filterwarnings("ignore:.* data sets failed")
@pytest.mark.parametrize(("call", "valid"), CALLS.values(), ids=CALLS)
def test_a_wrong_argument_is_understood_or_refused_clearly(call, valid):
    call(**valid)
    unclear = []
    for name, (place, wrong) in itertools.product(valid, enumerate(WRONG)):
        try:
            found = attempt(call, **valid | {name: wrong})
            if isinstance(found, bnp.Estimate):
                assert not np.isnan(found.mean).any()
        except Exception as error:
            unclear.append(f"{name}=WRONG[{place}]: {error!r:.200}")
    assert not unclear, "\n".join(unclear)
