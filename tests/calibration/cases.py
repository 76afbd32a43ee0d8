"""The designs, and how many trials of each the quick run and the long one make."""

from dataclasses import replace
from typing import NamedTuple

import bnpfast as bnp
from bnpfast import Beta, Gamma, LogLogistic, hazards
from bnpfast.model.sharing import default_hierarchy
from tests.calibration.hazards import HazardDesign, at_visits
from tests.calibration.hazards import rounded as rounded_times
from tests.calibration.hierarchy import HierarchyDesign
from tests.calibration.mixtures import (
    DefaultPriorsDesign,
    MixtureDesign,
    censored,
    raw,
    rounded,
    tabulated,
)
from tests.calibration.normal import NormalDesign
from tests.calibration.regression import RegressionDesign
from tests.regression.oracle import BY_GROUP, CURVED, TWO_REGIMES


class Case(NamedTuple):
    quick: int
    long: int
    design: object


Z, SIGMA, MASS = Beta(2, 2), Beta(4, 9), Gamma(shape=4, rate=2)
STABLE = bnp.Stable(sigma=SIGMA)
DIRICHLET = bnp.Dirichlet(mass=MASS)
GENERALIZED = bnp.GeneralizedGamma(sigma=SIGMA, mass=Gamma(shape=4, rate=4), tilt=1.5)
PITMAN_YOR = bnp.PitmanYor(sigma=SIGMA, strength=Gamma(shape=4, rate=4))

CENTRES = {"mean": bnp.Normal(mean=0.3, sd=1), "kappa": Gamma(shape=3, rate=15)}
VARIANCES = {"shape": 3, "scale": Gamma(shape=4, rate=5)}
LINE = bnp.Gaussian(**CENTRES, **VARIANCES)
DIAGONAL = bnp.DiagonalGaussian(**CENTRES, **VARIANCES)
DF = Gamma(shape=6, rate=1)
FIXED_SCALE = bnp.MultivariateGaussian(**CENTRES, df=DF, scale=[[2, 0.8], [0.8, 1]])
LEARNT_SCALE = bnp.MultivariateGaussian(**CENTRES, df=DF)

SHARING = bnp.Hierarchical(
    concentration=LogLogistic(median=5, shape=3),
    shift=LogLogistic(median=0.6, shape=4),
    stretch=Gamma(shape=4, rate=16),
    drift=LogLogistic(median=0.5, shape=4),
)
NO_DRIFT = replace(SHARING, drift=0)

TWO, THREE, HUNDREDS, THOUSANDS = (16, 8), (12, 8, 4), (300, 150), (8000, 4000)

# These equal Dirichlet and Stable, which leave the tilt or the mass to a prior scaled to the data.
HAZARD_MASS, TILT = Gamma(shape=6, rate=2), Gamma(shape=6, rate=6)
GAMMA_HAZARD = bnp.GeneralizedGamma(sigma=0, mass=HAZARD_MASS, tilt=TILT)
GENERALIZED_HAZARD = bnp.GeneralizedGamma(sigma=SIGMA, mass=HAZARD_MASS, tilt=TILT)
STABLE_HAZARD = bnp.GeneralizedGamma(sigma=Beta(20, 20), mass=Gamma(shape=6, rate=8), tilt=0)
BOX = hazards.Box(width=0.5, locations=(-0.25, 1.25))
INCREASING = hazards.Increasing(locations=(-0.5, 1.5))
DECREASING = hazards.Decreasing(locations=(-0.2, 1.4))
FADING = hazards.OrnsteinUhlenbeck(rate=3, locations=(-0.7, 1))
# Near the defaults, which are centred on a smooth hazard.
CENTRED = bnp.GeneralizedGamma(sigma=0, mass=Gamma(shape=10, rate=2), tilt=Gamma(shape=4, rate=1))
TRENDS = replace(SHARING, stretch=LogLogistic(median=0.3, shape=4), drift=None)

CONJUGATE = bnp.NormalInverseGamma(mean=1, kappa=0.5, shape=2, scale=3)
SEMI_CONJUGATE = bnp.SemiConjugateNormal(mean=1, sd=2, shape=2, scale=3)


def mixture(process, sizes, thin, kernel=LINE, **options):
    model = bnp.Mixture(process=process, z=Z, kernel=kernel)
    return MixtureDesign(model=model, sizes=sizes, thin=thin, **options)


def hierarchy(process, sizes, thin, kernel=LINE, sharing=SHARING, **options):
    model = bnp.Mixture(process=process, sharing=sharing, kernel=kernel)
    return HierarchyDesign(model=model, sizes=sizes, thin=thin, **options)


def hazard(process, kernel, sizes, thin, **options):
    model = bnp.HazardMixture(process=process, z=Z, kernel=kernel)
    return HazardDesign(model=model, sizes=sizes, thin=thin, **options)


def trends(sizes, thin, process=CENTRED, **options):
    model = bnp.HazardMixture(process=process, sharing=TRENDS)
    return HazardDesign(model=model, sizes=sizes, thin=thin, **options)


LINES = {
    "stable": Case(100, 2000, mixture(STABLE, TWO, 30)),
    "dirichlet": Case(100, 2000, mixture(DIRICHLET, THREE, 30)),
    "generalized gamma": Case(100, 2000, mixture(GENERALIZED, THREE, 30)),
    "pitman-yor": Case(100, 2000, mixture(PITMAN_YOR, TWO, 30)),
    "default priors": Case(80, 2000, DefaultPriorsDesign(sizes=TWO, thin=50)),
    "rounded": Case(100, 2000, mixture(STABLE, THREE, 30, record=rounded)),
    "censored": Case(100, 2000, mixture(DIRICHLET, TWO, 30, record=censored)),
    "trajectories": Case(40, 800, mixture(STABLE, HUNDREDS, 60)),
    "trajectories, rounded": Case(0, 250, mixture(PITMAN_YOR, HUNDREDS, 200, record=rounded)),
    "trajectories, many groups": Case(0, 150, mixture(GENERALIZED, (20,) * 21, 150)),
    "cells": Case(40, 800, mixture(STABLE, HUNDREDS, 70, record=tabulated, by_cells=True)),
    "cells, large": Case(
        0, 160, mixture(DIRICHLET, THOUSANDS, 200, record=tabulated, by_cells=True)
    ),
    "fine cells": Case(0, 80, mixture(STABLE, THOUSANDS, 150, record=raw, by_cells=True)),
}
COLUMNS = {
    "multivariate": Case(70, 1500, mixture(STABLE, TWO, 20, LEARNT_SCALE, n_columns=3)),
    "multivariate, rounded": Case(
        70, 1500, mixture(DIRICHLET, TWO, 20, FIXED_SCALE, n_columns=2, record=rounded)
    ),
    "diagonal": Case(70, 1500, mixture(PITMAN_YOR, TWO, 20, DIAGONAL, n_columns=2)),
}
TABLES = {"record": tabulated, "by_cells": True}
HIERARCHIES = {
    "hierarchy": Case(100, 2000, hierarchy(GENERALIZED, THREE, 30)),
    "hierarchy, stable": Case(0, 1000, hierarchy(STABLE, TWO, 30, sharing=NO_DRIFT)),
    "hierarchy, defaults": Case(
        0, 1000, hierarchy(DIRICHLET, THREE, 50, sharing=default_hierarchy(1))
    ),
    "hierarchy, censored": Case(0, 1000, hierarchy(PITMAN_YOR, TWO, 40, record=censored)),
    "hierarchy, many groups": Case(0, 300, hierarchy(DIRICHLET, (5,) * 12, 60)),
    "hierarchy, trajectories": Case(0, 200, hierarchy(DIRICHLET, HUNDREDS, 100)),
    "hierarchy, cells": Case(30, 300, hierarchy(DIRICHLET, HUNDREDS, 100, **TABLES)),
    "hierarchy, few in cells": Case(0, 600, hierarchy(PITMAN_YOR, THREE, 60, **TABLES)),
    "hierarchy, large cells": Case(
        0, 80, hierarchy(DIRICHLET, THOUSANDS, 200, sharing=NO_DRIFT, **TABLES)
    ),
    "hierarchy, multivariate": Case(
        60, 1000, hierarchy(DIRICHLET, TWO, 40, LEARNT_SCALE, n_columns=3)
    ),
    "hierarchy, rounded pairs": Case(
        0, 600, hierarchy(STABLE, TWO, 40, FIXED_SCALE, n_columns=2, record=rounded)
    ),
    "hierarchy, diagonal": Case(0, 600, hierarchy(PITMAN_YOR, TWO, 40, DIAGONAL, n_columns=2)),
}
ALL_KINDS = {"record": at_visits, "n_covariates": 1, "n_causes": 2}
HAZARDS = {
    "trends": Case(60, 1500, trends(THREE, 40)),
    "trends, rounded": Case(60, 1000, trends(TWO, 40, record=rounded_times)),
    "trends, visits": Case(0, 1000, trends(TWO, 60, GENERALIZED_HAZARD, record=at_visits)),
    "trends, covariates": Case(0, 1000, trends(TWO, 100, n_covariates=2)),
    "trends, all kinds": Case(0, 500, trends(TWO, 100, **ALL_KINDS)),
    "trends, many groups": Case(0, 300, trends((8,) * 12, 80)),
    "trends, large": Case(0, 400, trends(HUNDREDS, 120)),
    "trends, large, rounded": Case(0, 300, trends(HUNDREDS, 120, record=rounded_times)),
    "default boxes": Case(0, 1500, hazard(CENTRED, hazards.Box(), TWO, 40)),
    "boxes": Case(70, 1500, hazard(GENERALIZED_HAZARD, BOX, THREE, 40, late_share=0)),
    "increasing": Case(70, 1500, hazard(GENERALIZED_HAZARD, INCREASING, TWO, 40)),
    "decreasing": Case(100, 2000, hazard(STABLE_HAZARD, DECREASING, TWO, 30)),
    "fading": Case(100, 2000, hazard(GAMMA_HAZARD, FADING, TWO, 40)),
}
NORMALS = {
    "conjugate": Case(400, 10_000, NormalDesign(model=CONJUGATE, size=4)),
    "semi-conjugate": Case(100, 2000, NormalDesign(model=SEMI_CONJUGATE, size=4)),
}
REGRESSIONS = {
    "regression": Case(50, 600, RegressionDesign(CURVED, (25, 15), 40)),
    "regression, by group": Case(0, 600, RegressionDesign(BY_GROUP, (8,) * 6, 60, is_rounded=True)),
    "regression, regimes": Case(0, 400, RegressionDesign(TWO_REGIMES, (15, 15), 200, n_regimes=2)),
    "regression, large": Case(0, 150, RegressionDesign(CURVED, (700, 500), 100)),
}
CASES = LINES | COLUMNS | HIERARCHIES | REGRESSIONS | HAZARDS | NORMALS
