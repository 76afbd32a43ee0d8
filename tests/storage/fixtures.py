"""The fits whose files every release must open, and the answers that are stored beside them.

Only public names are used, so that the script in each format's directory can run this at the commit
that wrote that format. A case may be added, but never changed.
"""

import datetime as dt
import uuid
from decimal import Decimal
from fractions import Fraction

import numpy as np

import bnpfast as bnp
from bnpfast import hazards

SHORT = {"chains": 2, "warmup": 20, "draws": 6, "rng": 0, "threads": 1}
N_NEXT_DRAWS = 3
TIMES = [0.25, 0.5, 1.0]


def _stream(seed):
    """NumPy promises never to change this one."""
    return np.random.RandomState(seed)


def _rows(n, seed=0):
    """The groups are interleaved, so that no two orders of the rows coincide."""
    rng = _stream(seed)
    is_b, is_own = rng.rand(2, n) < 0.5
    y = rng.normal(np.where(is_own, np.where(is_b, 8, -8), 0)).round(6)
    return y, np.where(is_b, "b", "a")


def _matrix(n):
    y, groups = _rows(n)
    return np.column_stack([y, _rows(n, 1)[0], (y / 2 + _rows(n, 2)[0]).round(6)]), groups


def _lifetimes(n):
    rng = _stream(3)
    time = rng.exponential(size=n).round(6)
    entry = (time * rng.rand(n) * (rng.rand(n) < 0.6)).round(6)
    return time, rng.rand(n) < 0.7, np.where(rng.rand(n) < 0.5, "b", "a"), entry


Y, GROUPS = _rows(40)
MATRIX, _ = _matrix(40)
COUNTS = _stream(4).randint(0, 4, 40)
TIME, EVENT, ARMS, ENTRY = _lifetimes(60)
_ROWS = {"y": Y, "groups": GROUPS}
_COLUMNS = {"y": MATRIX, "groups": GROUPS}
_SUBJECTS = {"time": TIME, "event": EVENT, "groups": ARMS}
COVARIATES = {"age": (60 + _rows(60, 5)[0]).round(6), "stage": np.resize(["II", "I", "III"], 60)}
CAUSES = np.where(_stream(6).rand(60) < 0.4, "death", "relapse")
_VISITS = bnp.Interval(np.where(EVENT, TIME * 0.75, TIME), np.where(EVENT, TIME, np.inf))
_ALL_KINDS = {"time": _VISITS, "groups": ARMS, "covariates": COVARIATES, "cause": CAUSES}
_CELLS = {
    "y": np.concatenate([np.arange(-3.0, 4), np.arange(6.0, 13)]),
    "groups": np.repeat(["a", "b"], 7),
    "counts": np.tile([31, 303, 1209, 1915, 1209, 303, 31], 2),
}
_GAMMA = bnp.Gamma(shape=2, rate=3)
_LABELS = [
    *(b"\0raw", 2**80, -0.5, "naïve 語", ("x", (1, b"y")), Fraction(1, 3), Decimal("0.10"), 1 + 2j),
    *(dt.date(2020, 2, 29), dt.timedelta(-1, 2, 3), uuid.UUID(int=7), frozenset({1, 2})),
    dt.datetime(2021, 7, 1, tzinfo=dt.UTC),
]


def _mixture(arguments, **model):
    """Under the paper's prior, which was the default when these were first written."""
    return bnp.Mixture(**{"z": bnp.Beta(1, 1)} | model), arguments


def _hierarchy(arguments, sharing=None, **model):
    return bnp.Mixture(sharing=bnp.Hierarchical(**sharing or {}), **model), arguments


def _hazards(arguments, **model):
    """Under the paper's prior, with the z that was the default when these were first written."""
    return bnp.HazardMixture(**{"z": bnp.Beta(1.7, 1)} | model), arguments


def _hazard_hierarchy(arguments, **sharing):
    return bnp.HazardMixture(sharing=bnp.Hierarchical(**sharing)), arguments


def _named(y, groups):
    return {"y": y, "groups": groups}


def _heaped():
    y, groups = _rows(300)
    return _named(np.where(np.arange(300) % 3 == 0, y.round(), y), groups)


def _frames():
    import pandas as pd

    frame = pd.DataFrame(MATRIX[:, :2], columns=["height", "weight"])
    return _named(frame, pd.Series(pd.cut(Y, [-20, 0, 20]), name="band"))


def _dask():
    import dask.array as da

    return _named(da.from_array(Y.round(1), chunks=15), GROUPS)


def _coarsened():
    y, groups = _rows(10_000)
    return _named(y.astype(np.float32), groups)


# Each gives a model and the arguments of its fit.
_SPELT_OUT = bnp.Mixture(process=bnp.Dirichlet(), sharing=bnp.Hierarchical())
_REGRESSION = {"y": TIME, "groups": ARMS, "covariates": COVARIATES, "regimes": 1}
FITS = {
    "stable": lambda: _mixture(_ROWS, process=bnp.Stable(sigma=bnp.Beta(2, 5)), z=0.25),
    "dirichlet": lambda: _mixture(_ROWS, process=bnp.Dirichlet(mass=_GAMMA), z=bnp.Beta(1, 2)),
    "generalized_gamma": lambda: _mixture(
        _ROWS,
        process=bnp.GeneralizedGamma(sigma=0.3, tilt=2),
        kernel=bnp.Gaussian(mean=bnp.Normal(mean=1, sd=9), kappa=0.05, shape=2, scale=_GAMMA),
    ),
    "pitman_yor": lambda: _mixture({"y": Y}, process=bnp.PitmanYor(strength=_GAMMA)),
    "trajectories": lambda: _mixture(_named(*_rows(420))),
    "many_rows": lambda: _mixture(_named(*_rows(2400)) | {"resolution": 0.01}),
    "many_columns": lambda: _mixture(_named(_matrix(2400)[0][:, :2], _rows(2400)[1])),
    "multivariate": lambda: _mixture(
        _COLUMNS,
        kernel=bnp.MultivariateGaussian(
            mean=[0, bnp.Normal(mean=0, sd=5), 1], df=6, scale=np.eye(3) + 0.25
        ),
    ),
    "diagonal": lambda: _mixture(_COLUMNS, kernel=bnp.DiagonalGaussian(scale=[1, _GAMMA, 2])),
    "multivariate_of_one": lambda: _mixture(_ROWS, kernel=bnp.MultivariateGaussian()),
    "multivariate_rounded": lambda: _mixture(
        _named(np.column_stack([Y.round(), MATRIX[:, 1]]), GROUPS) | {"resolution": [1, 0]}
    ),
    "multivariate_counted": lambda: _mixture(_COLUMNS | {"counts": COUNTS}),
    "frames": lambda: _mixture(_frames()),
    "heaped": lambda: _mixture(_heaped()),
    "logarithms": lambda: _mixture(_named(np.log(np.abs(_rows(200)[0]).round() + 1), None)),
    "coarsened": lambda: _mixture(_coarsened()),
    "counted": lambda: _mixture(_named(Y.round().astype(np.int16), GROUPS) | {"counts": COUNTS}),
    "counted_cells": lambda: _mixture(_CELLS),
    "positive": lambda: _mixture(_named(np.abs(Y).round(), GROUPS), support="positive"),
    "bounded": lambda: _mixture(_named(Y.clip(-8, 8), GROUPS), support=(-8, 8)),
    "intervals": lambda: _mixture(
        _named(bnp.Interval(np.where(Y < -8, -np.inf, np.floor(Y)), np.ceil(Y) + COUNTS), GROUPS)
    ),
    "dask": lambda: _mixture(_dask()),
    "labels": lambda: _mixture(_named(Y[:26], _LABELS * 2)),
    "hierarchy": lambda: _hierarchy(_ROWS),
    "hierarchy_cells": lambda: _hierarchy(_CELLS, process=bnp.Stable()),
    "hierarchy_columns": lambda: _hierarchy(
        _COLUMNS,
        {"concentration": _GAMMA, "shift": bnp.LogLogistic(median=2, shape=3), "stretch": 0.1},
    ),
    "regression": lambda: (_SPELT_OUT, _REGRESSION),
    "regression_regimes": lambda: (
        _SPELT_OUT,
        _REGRESSION | {"regimes": 2, "linear": "age", "resolution": 0.5},
    ),
    "hazard_adaptive": lambda: _hazards(_SUBJECTS | {"horizon": 10}),
    "hazard_box": lambda: _hazards(
        _SUBJECTS, process=bnp.Stable(), kernel=hazards.Box(width=2, locations=(-1, 8))
    ),
    "hazard_increasing": lambda: _hazards(
        _SUBJECTS, process=bnp.GeneralizedGamma(tilt=_GAMMA), kernel=hazards.Increasing(), z=0.5
    ),
    "hazard_decreasing": lambda: _hazards(
        {"time": TIME, "event": EVENT}, kernel=hazards.Decreasing()
    ),
    "hazard_decaying": lambda: _hazards(_SUBJECTS, kernel=hazards.OrnsteinUhlenbeck(rate=0.5)),
    "late_entry": lambda: _hazards(_SUBJECTS | {"time": TIME + 0.125, "entry": ENTRY + 0.125}),
    "rounded_times": lambda: _hazards(_SUBJECTS | {"time": np.ceil(TIME * 4) / 4}),
    "rounded_late_entry": lambda: _hazards(
        _SUBJECTS | {"time": np.ceil(TIME * 4) / 4, "entry": np.ceil(ENTRY * 4) / 4}
    ),
    "hazard_hierarchy": lambda: _hazard_hierarchy(_SUBJECTS, concentration=_GAMMA),
    "hazard_intervals": lambda: _hazard_hierarchy({"time": _VISITS, "groups": ARMS}),
    "hazard_rounded_down": lambda: _hazard_hierarchy(
        _SUBJECTS | {"time": np.floor(TIME * 4) / 4, "rounding": "down"}
    ),
    "hazard_covariates": lambda: _hazard_hierarchy(_SUBJECTS | {"covariates": COVARIATES}),
    "hazard_causes": lambda: _hazard_hierarchy(_SUBJECTS | {"cause": CAUSES}),
    "hazard_all_kinds": lambda: _hazards(_ALL_KINDS),
}
WITHOUT_DATA = ["positive", "multivariate", "diagonal", "hazard_decaying", "late_entry"]
WITHOUT_DATA += [
    "hierarchy_columns",
    "regression",
    "hazard_hierarchy",
    "hazard_intervals",
    "hazard_covariates",
    "hazard_causes",
]

# Its budget runs out with the chains at different draws.
UNEVEN = _mixture(_ROWS | {"draws": None, "thin": 3, "budget": 5e6})

# Each is named for where its run was when the file was last written.
CHECKPOINTS = {
    "finished": lambda: _mixture(_ROWS),
    "finished_survival": lambda: _hazards(FITS["rounded_late_entry"]()[1] | {"warmup": None}),
    "unstarted": lambda: _mixture(_ROWS),
    "sampling": lambda: _mixture(_ROWS | {"draws": 30, "thin": 7}),
    "sampling_survival": lambda: _hazards(FITS["late_entry"]()[1] | {"draws": 30}),
    "sampling_hierarchy": lambda: _hierarchy(_ROWS | {"draws": 30, "thin": 7}),
    "sampling_all_kinds": lambda: _hazard_hierarchy(_ALL_KINDS | {"draws": 30}),
    "growing_rows": FITS["many_rows"],
    "growing_cells": lambda: _mixture(_CELLS),
    "growing_columns": FITS["many_columns"],
}


def fit(case, **options):
    model, arguments = case
    return model.fit(**SHORT | arguments | options)


def fit_batches(directory, **options):
    """Two batches, which share one directory."""
    options = SHORT | {"directory": directory, "workers": 1} | options
    mixtures = {"gene 1": (Y, GROUPS), "gene-1": (-Y, GROUPS), (b"raw", 2): (MATRIX, GROUPS)}
    trials = {dt.date(2020, 2, 29): _SUBJECTS | {"entry": ENTRY}}
    return [
        bnp.fit_many(bnp.Mixture(z=bnp.Beta(1, 1)), mixtures, **options),
        bnp.fit_many(bnp.HazardMixture(z=bnp.Beta(1.7, 1)), trials, **options),
    ]


def last_draws(posterior, count=N_NEXT_DRAWS):
    return {name: values[:, -count:].tolist() for name, values in posterior.draws.items()}


def _before_aside(answer):
    """The stored text ends before the diagnostic of the raw counts."""
    return str(answer).partition("The counts of all clusters")[0].rstrip("\n")


def _mixture_answers(post):
    points = np.outer([0.5, 3, 7], np.ones(len(post.columns)))
    points = points[:, 0] if post.marginal(0) is post else points
    group = post.groups[0]
    return {
        "density": lambda: post.density(points).mean,
        "cdf": lambda: post.marginal(0).cdf([0.5, 3, 7]).mean,
        "quantile": lambda: post.marginal(0).quantile([0.1, 0.9]).mean,
        "log_predictive": lambda: post.log_predictive(points, [group] * 3),
        "n_clusters": lambda: _before_aside(post.n_clusters()),
        "partition": lambda: post.partition().labels[:60],
        "loo": lambda: post.loo().elpd,
        "loo_by_row": lambda: post.loo().pointwise[:60],
    }


def _regression_answers(post):
    rows = {"age": [40, 62], "stage": ["I", "II"]}
    return {
        "cdf": lambda: post.cdf(TIMES).mean,
        "at": lambda: post.at({"age": 62, "stage": "II"}).quantile([0.1, 0.9]).mean,
        "log_predictive": lambda: post.log_predictive([1, 2], post.groups[0], covariates=rows),
        "loo_by_row": lambda: post.loo().pointwise[:60],
    }


def _survival_answers(post):
    later = {}
    if causes := getattr(post, "causes", None):
        later["incidence"] = lambda: post.incidence(TIMES, causes[0]).mean
    if "coefficient" in post.draws:
        later["at"] = lambda: post.at({"age": 62, "stage": "II"}).survival(TIMES).mean
    return later | {
        "survival": lambda: post.survival(TIMES).mean,
        "hazard": lambda: post.hazard(TIMES).mean,
        "restricted_mean": lambda: post.restricted_mean(1).mean,
        "window": lambda: [post.start, post.horizon],
    }


def answers(post):
    """None stands for a refusal."""
    kinds = {"MixturePosterior": _mixture_answers, "RegressionPosterior": _regression_answers}
    questions = kinds.get(type(post).__name__, _survival_answers)(post) | {
        "summary": lambda: _before_aside(post.summary()),
        "groups": lambda: repr(post.groups),
        "checks": lambda: [[check.rhat, check.ess] for check in post.checks],
    }
    found = {f"mean of {name}": it.mean(axis=(0, 1)).tolist() for name, it in post.draws.items()}
    for name, ask in questions.items():
        try:
            found[name] = np.asarray(ask()).tolist()
        except ValueError:
            found[name] = None
    return found
