"""Strategies for models and data: ordinary ones, or ones at and past the edge of what is valid."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import bnpfast as bnp
from tests.properties.outcomes import SEARCH, unless_refused


@st.composite
def either(draw, ordinary, extreme):
    """The strategy for the search that is running."""
    return draw(ordinary if SEARCH.is_ordinary else extreme)


def among(ordinary, extremes):
    return either(st.sampled_from([*ordinary]), st.sampled_from([*ordinary, *extremes]))


def widened(ordinary, *extremes):
    return either(ordinary, st.one_of(ordinary, *extremes))


def built(kind, *arguments, **keywords):
    """Whatever the constructor does not refuse."""
    made = st.builds(unless_refused, st.just(kind), *arguments, **keywords)
    return made.filter(lambda it: it is not None)


def optional(*strategies):
    """Half are None, so that one extreme is not always hidden by the refusal of another."""
    return st.booleans().flatmap(lambda given: st.one_of(*strategies) if given else st.none())


def powers(*exponents):
    return st.sampled_from([10.0**exponent for exponent in exponents])


# ---- Numbers ----

EXTREMES = st.sampled_from([5e-324, 1e-308, 1e-300, 1e-160, 1e160, 1e300, 1.7e308])
_MODERATE = st.floats(0.01, 100)
_ANY_POSITIVE = st.one_of(
    _MODERATE, powers(0, -3, 3, -6, 6, -12, 12), powers(-30, 30, -55, 55, -140, 140), EXTREMES
)
POSITIVE = either(_MODERATE, _ANY_POSITIVE)
REAL = widened(st.floats(-10, 10), _ANY_POSITIVE, _ANY_POSITIVE.map(float.__neg__))
SHAPES = either(st.floats(0.5, 10), st.floats(0.1, 10) | powers(-2, 2, -3, 3, -6, 6, -12, 12))
INSIDE_UNIT = widened(
    st.floats(0.01, 0.99), st.sampled_from([1e-6, 0.999, 1 - 1e-9, 1 - 2**-53, 1e-17, 5e-324])
)
UNIT = st.one_of(st.sampled_from([0, 1]), INSIDE_UNIT)
LEVELS = among([0.95, 0.5], [2e-16, 1 - 2**-53])
SEEDS = st.integers(0, 999)

# ---- Models ----

BETAS = built(bnp.Beta, SHAPES, SHAPES)
GAMMAS = built(bnp.Gamma, shape=SHAPES, rate=st.one_of(SHAPES, POSITIVE))
NORMALS = built(bnp.Normal, mean=REAL, sd=POSITIVE)
FIXED_SIGMAS = either(INSIDE_UNIT, UNIT)
SIGMAS, MASSES = optional(FIXED_SIGMAS, BETAS), optional(SHAPES, GAMMAS)
_TILTS = either(optional(SHAPES), optional(st.just(0), MASSES))
MEASURES = st.one_of(
    built(bnp.Stable, sigma=SIGMAS),
    built(bnp.Dirichlet, mass=MASSES),
    built(
        bnp.GeneralizedGamma,
        sigma=SIGMAS,
        mass=MASSES,
        tilt=_TILTS,
    ),
)
PROCESSES = st.one_of(
    MEASURES, built(bnp.PitmanYor, sigma=SIGMAS, strength=st.one_of(SHAPES, GAMMAS))
)
ZS = st.one_of(st.just(bnp.Beta(1, 1)), UNIT, BETAS)
_SIZES = POSITIVE, GAMMAS, built(bnp.LogLogistic, median=POSITIVE, shape=SHAPES)
HIERARCHIES = built(
    bnp.Hierarchical,
    concentration=optional(*_SIZES),
    **dict.fromkeys(["shift", "stretch", "drift"], optional(st.just(0), *_SIZES)),
)

_LOCATION, _SCALE = optional(REAL, NORMALS), optional(POSITIVE, GAMMAS)
_COLUMN = {"mean": _LOCATION, "kappa": _SCALE, "shape": optional(SHAPES), "scale": _SCALE}
GAUSSIANS = st.one_of(st.just(bnp.Gaussian()), built(bnp.Gaussian, **_COLUMN))
MULTIVARIATE_KERNELS = st.one_of(
    st.sampled_from([bnp.Gaussian(), bnp.DiagonalGaussian()]),
    built(bnp.DiagonalGaussian, **_COLUMN),
    built(
        bnp.MultivariateGaussian,
        mean=_LOCATION,
        kappa=_SCALE,
        df=optional(SHAPES.map(lambda excess: 2 + excess), GAMMAS),
        scale=optional(POSITIVE),
    ),
)


def mixtures(kernels=GAUSSIANS, support=None):
    parts = {"process": PROCESSES, "kernel": kernels, "support": st.just(support)}
    return built(bnp.Mixture, z=ZS, **parts) | built(bnp.Mixture, sharing=HIERARCHIES, **parts)


# ---- Data ----

SIZES = among([8, 30], [1, 2, 3, 5])
_ORDINARY_PATTERNS = {"noise": lambda noise: noise, "rounded": lambda noise: np.round(2 * noise)}
_EXTREME_PATTERNS = {
    "constant": np.ones_like,
    "two values": lambda noise: 1.0 * (noise > 0),
    "heap": lambda noise: noise.clip(0),
    "outlier": lambda noise: np.append(noise[1:], 1e40),
    "far apart": lambda noise: noise + 1e12 * (noise > 0),
    "spanning decades": lambda noise: np.exp(20 * noise),
    "neighbouring floats": lambda noise: 1 + 2**-52 * np.round(noise),
}
_PATTERNS = _ORDINARY_PATTERNS | _EXTREME_PATTERNS
_UNITS = among([1.0, 1.0, 0.1, 10.0], [1e-9, 1e9, 1e-140, 1e140, 1e-149, 1e149])


@st.composite
def columns(draw, n):
    if not SEARCH.is_ordinary and n <= 8 and draw(st.integers(0, 3)) == 3:
        return np.array(draw(st.lists(REAL, min_size=n, max_size=n)))
    noise = np.random.default_rng(draw(SEEDS)).normal(size=n)
    pattern = _PATTERNS[draw(among(_ORDINARY_PATTERNS, _EXTREME_PATTERNS))]
    return draw(_UNITS) * (pattern(noise) + draw(among([0, 0, 10], [-1e9])))


def matrices(n, d):
    return SEEDS.map(lambda seed: np.random.default_rng(seed).normal(size=(n, d)))


_LABELS = [
    ["a", "b", "c"],
    [0, 1, 2],
    [True, False],
    [-1.5, np.inf, 0.0],
    [1, "1", b"1"],
    [(1, "a"), (1, 2), ()],
    ["", " ", "$\\\n<é>"],
    [2**70, -(2**70), 0],
    [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1), dt.timedelta(1)],
    [Decimal("1.5"), Fraction(1, 3), 2j],
    [frozenset("a"), frozenset("b"), range(2)],
    np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]"),
    np.array([1, 2], "timedelta64[D]"),
    np.array([2**64 - 1, 0], np.uint64),
    np.array([0.1, 0.2], np.float32),
    np.array([b"a", b"b"]),
]


def groups(n):
    def dealt(labels):
        rows = np.arange(n) % len(labels)
        return labels[rows] if isinstance(labels, np.ndarray) else [labels[row] for row in rows]

    return st.one_of(st.sampled_from(_LABELS).map(dealt), st.sampled_from([None, range(n)]))


def counts(n, largest):
    return optional(st.lists(among([1, 2, 7], [0, largest]), min_size=n, max_size=n))


def resolutions(values):
    unit = float(np.abs(values).max())
    widths = optional(either(st.just(unit / 100), SHAPES.map(unit.__mul__) | st.just(0) | POSITIVE))
    return widths.map(lambda width: "auto" if width is None else width)


def points(values):
    """Sorted, at the data and far from them."""
    return st.lists(REAL, max_size=3).map(lambda far: np.unique(np.append(values[:4], far)))


RUNS = st.fixed_dictionaries(
    {
        "chains": st.integers(1, 2),
        "draws": st.sampled_from([8, 1, 2]),
        "warmup": st.sampled_from([10, 0, 40]),
        "rng": SEEDS,
        "threads": st.just(1),
    }
)
