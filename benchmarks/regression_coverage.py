"""Intervals of fits with covariates against fixed truths, beside those of least squares.

Run it as `python -m benchmarks.regression_coverage`.
"""

from functools import partial

import numpy as np
from scipy import stats

from benchmarks.studies import chosen, in_parallel, study_parser

_SLOPES, _DIFFERENCE = np.array([1.0, -0.5, 0.0]), 0.4
_ERRORS = {
    "normal": stats.norm(),
    "t3": stats.t(3),
    "gamma 2": stats.gamma(2, loc=-2),
    "lognormal": stats.lognorm(0.7, loc=-np.exp(0.245)),
}
_POINTS, _CENTILES = np.array([-1.5, 0, 1.5]), np.array([0.1, 0.5, 0.9])
# The mean and the sd at x in group g. The mild ones are about as large as can go unnoticed.
_DEPARTURES = {
    "mild curve": (lambda x, g: x + 0.12 * x**2, lambda x, g: 1),
    "mild spread": (lambda x, g: x, lambda x, g: np.exp(0.1 * x)),
    "mild interaction": (lambda x, g: x + 0.25 * g * x, lambda x, g: 1),
    "wave and spread": (lambda x, g: 2 * np.sin(2 * x) + g, lambda x, g: 1 + 0.35 * x),
}


def straight(errors, n_rows, fit, rng):
    """The second group is older by 1 sd, so the raw difference is 1.4 where the true one is 0.4."""
    groups, x = np.arange(n_rows) % 2, rng.normal(size=(n_rows, 3))
    x[:, 0] += groups
    x[:, 1] += 0.5 * x[:, 0]
    x[:, 2] = x[:, 2] > 0.5
    y = x @ _SLOPES + _DIFFERENCE * groups + _ERRORS[errors].rvs(n_rows, random_state=rng)
    post, terms = fit(y, groups, covariates=x, rng=rng), np.column_stack([x, groups, y * 0 + 1])
    found = post.coefficients(), post.compare(1, 0).mean_difference
    mean, lower, upper = (
        np.hstack([getattr(it, name) for it in found]) - [*_SLOPES, _DIFFERENCE]
        for name in ("mean", "lower", "upper")
    )
    best, squares = np.linalg.lstsq(terms, y)[:2]
    sds = np.sqrt(squares / (n_rows - 5) * np.linalg.inv(terms.T @ terms).diagonal()[:4])
    halves = stats.t.ppf(0.975, n_rows - 5) * sds
    return {
        "covered": (lower < 0) & (upper > 0),
        "OLS covered": abs(best[:4] - [*_SLOPES, _DIFFERENCE]) < halves,
        "width over OLS": (upper - lower) / (2 * halves),
        "error": mean**2,
        "error of OLS": (best[:4] - [*_SLOPES, _DIFFERENCE]) ** 2,
        "regimes": post.regimes,
    }


def departing(name, n_rows, fit, rng):
    """Three centiles of the second group, at three points."""
    (mean, sd), groups = _DEPARTURES[name], np.arange(n_rows) % 2
    x = rng.uniform(-1.75, 1.75, n_rows)
    post = fit(rng.normal(mean(x, groups), sd(x, groups)), groups, covariates=x, rng=rng)
    bands = [
        (post.at([x]).quantile(_CENTILES), stats.norm.ppf(_CENTILES, mean(x, 1), sd(x, 1)))
        for x in _POINTS
    ]
    covered = [(it.lower[1] < truth) & (truth < it.upper[1]) for it, truth in bands]
    return {"covered": np.ravel(covered), "regimes": post.regimes}


DESIGNS = {
    "normal, 60 rows": partial(straight, "normal", 60),
    **{f"{name}, 300 rows": partial(straight, name, 300) for name in _ERRORS},
    **{f"{name}, 300 rows": partial(departing, name, 300) for name in _DEPARTURES},
}


def study(name, seed, model, replicates):
    fit = partial(model.fit, chains=2, warmup=150, draws=300, threads=1)
    streams = np.random.default_rng(seed).spawn(replicates)
    found = [DESIGNS[name](fit, rng) for rng in streams]
    means = {key: np.mean([it[key] for it in found], axis=0) for key in found[0]}
    if "error" in means:
        means["error over OLS"] = means.pop("error") / means.pop("error of OLS")
    return means


def main():
    parser = study_parser(__doc__)
    parser.add_argument("--replicates", type=int, default=200)
    options = parser.parse_args()
    run = partial(study, seed=options.seed, model=options.model, replicates=options.replicates)
    for name, means in in_parallel(run, chosen(DESIGNS, options.only), options.workers):
        print(
            f"{name}:", "; ".join(f"{key} {it.round(2)}" for key, it in means.items()), flush=True
        )


if __name__ == "__main__":
    main()
