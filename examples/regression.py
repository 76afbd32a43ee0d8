"""A linear regression whose errors follow a dependent mixture, with a law for each group.

Run it with ``python -m examples.regression``.
"""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

import bnpfast as bnp

Array = NDArray[np.float64]


def draw_slopes(
    x: Array, y: Array, variances: Array, prior_sd: float, rng: np.random.Generator
) -> Array:
    """From their exact law when ``y ~ N(x @ slopes, variances)``."""
    weighted = x.T / variances
    precision = weighted @ x + np.eye(x.shape[1]) / prior_sd**2
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(x.shape[1])
    return np.linalg.solve(precision, weighted @ y + noise)


def fit_regression(
    x: Array,
    y: Array,
    groups: Iterable[Hashable],
    model: bnp.Mixture,
    *,
    prior_sd: float = 100.0,
    warmup: int = 500,
    draws: int = 2000,
    rng: int | None = None,
) -> tuple[Array, bnp.MixturePosterior]:
    """Return draws of the slopes, and the posterior of the errors' laws.

    `x` has no constant column, as the errors' locations are the intercepts. Centred columns mix
    fastest.
    """
    generator = np.random.default_rng(rng)
    # The default priors take their units from the first values, so start from a rough fit.
    slopes = np.linalg.lstsq(x - x.mean(axis=0), y, rcond=None)[0]
    errors = model.sampler(y - x @ slopes, groups, rng=generator)
    kept = []
    for sweep in range(warmup + draws):
        slopes = draw_slopes(x, y - errors.means, errors.variances, prior_sd, generator)
        errors.step(y - x @ slopes, keep=sweep >= warmup)
        kept.append(slopes)
    return np.array(kept[warmup:]), errors.posterior()


def main() -> None:
    """Two labs measure alike, except that a third of one's readings are 8 too high."""
    rng = np.random.default_rng(0)
    lab = np.repeat(["careful", "hasty"], 150)
    x, truth = rng.normal(size=(300, 2)), np.array([2.0, -1.0])
    y = x @ truth + rng.normal(8 * ((lab == "hasty") & (rng.random(300) < 1 / 3)), 0.5)

    slopes, errors = fit_regression(x, y, lab, bnp.Mixture(), rng=0)
    least_squares = np.linalg.lstsq(x - x.mean(axis=0), y, rcond=None)[0]
    for true, draws, rough in zip(truth, slopes.T, least_squares, strict=True):
        print(f"slope {true:4}: {draws.mean():.3f} +- {draws.std():.3f}; least squares {rough:.3f}")
    for name, below in zip(errors.groups, errors.cdf([4.0]).mean[:, 0], strict=True):
        print(f"{name} lab: P(error > 4) = {1 - below:.2f}")


if __name__ == "__main__":
    main()
