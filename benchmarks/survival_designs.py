"""Trials with known survival curves, and how a fit of one is scored."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats
from scipy.integrate import cumulative_trapezoid

from tests.survival.fits import kaplan_meier

_GRID = np.append(0, np.geomspace(1e-9, 200, 30_000))


def weibull(ratio=1, shape=1.5):
    return lambda t: ratio * t**shape


def changing(before, after, at):
    """The hazard ratio to `weibull()` changes at once."""
    return lambda t: after * t**1.5 + (before - after) * np.minimum(t, at) ** 1.5


def cured(share):
    return lambda t: -np.log(share + (1 - share) * np.exp(-((3 * t) ** 1.2)))


def lognormal(mean):
    return lambda t: -stats.norm.logsf(np.log(t + 1e-300), mean - 0.7, 1.5)


def bathtub(early):
    return lambda t: early * t**0.5 + (t / 1.2) ** 4


@dataclass(frozen=True)
class Trial:
    time: np.ndarray
    event: np.ndarray
    groups: np.ndarray
    entry: np.ndarray | None
    survival: np.ndarray  # each group's true curve on the grid

    @property
    def data(self):
        return self.time, self.event, self.groups


@dataclass(frozen=True)
class Design:
    """Subjects drop out at the rate 0.15, and the trial ends between 1 and 2 after each enters."""

    arms: tuple  # cumulative hazards
    per_arm: int
    frailty: float = 0  # the sd of each arm's own log factor
    times: tuple = (0.2, 0.4, 0.6, 0.9, 1.2)

    def simulate(self, rng):
        factors = np.exp(self.frailty * rng.standard_normal((len(self.arms), 1)))
        hazards = factors * [arm(_GRID) for arm in self.arms]
        groups = np.repeat(np.arange(len(self.arms)), self.per_arm)
        entry, end = self.follow_up(len(groups), rng)
        lifetime = np.concatenate(
            [
                np.interp(
                    np.interp(own, _GRID, hazard) + rng.exponential(size=len(own)), hazard, _GRID
                )
                for own, hazard in zip(np.split(entry, len(self.arms)), hazards, strict=True)
            ]
        )
        survival = np.exp(
            -(hazards - [[np.interp(entry.min(), _GRID, h)] for h in hazards]).clip(0)
        )
        late = entry if entry.any() else None
        return Trial(np.minimum(lifetime, end), lifetime <= end, groups, late, survival)

    def follow_up(self, n, rng):
        return np.zeros(n), np.minimum(rng.exponential(1 / 0.15, n), rng.uniform(1, 2, n))

    def truth(self, trial):
        """Survival and restricted means, each with shape (group, time)."""
        areas = cumulative_trapezoid(trial.survival, _GRID, initial=0)
        return np.array(
            [[np.interp(self.times, _GRID, row) for row in it] for it in (trial.survival, areas)]
        )


class AgeAsTime(Design):
    def follow_up(self, n, rng):
        entry = rng.normal(55, 10, n).clip(1)
        return entry, entry + rng.uniform(3, 12, n)


def _lives(ratio):
    return lambda t: ratio * (t / 80) ** 6


_AGES = (50, 60, 65, 70, 75)
_SHAPES = {
    "crossing": (weibull(1, 0.8), weibull(1, 2)),
    "mild crossing": (weibull(1, 1.2), weibull(1, 1.6)),
    "delayed": (weibull(), changing(1, 0.5, 0.5)),
    "waning": (weibull(), changing(0.5, 1, 0.5)),
    "cure": (cured(0.3), cured(0.42)),
    "lognormal": (lognormal(0), lognormal(0.5)),
    "bathtub": (bathtub(0.5), bathtub(0.3)),
}
DESIGNS = {
    **{
        f"ratio {ratio}, {n}": Design((weibull(), weibull(ratio)), n)
        for ratio, n in [
            (1, 50),
            (1, 1000),
            (1.15, 1000),
            (1.3, 300),
            (1.5, 50),
            (2, 100),
            (3, 50),
            (3, 300),
        ]
    },
    **{
        f"{name}, {n}": Design(_SHAPES[name], n)
        for name, sizes in {
            "crossing": (100, 1000),
            "mild crossing": (300,),
            "delayed": (100, 300, 1000),
            "waning": (100, 300, 1000),
            "cure": (200, 1000),
            "lognormal": (100,),
            "bathtub": (100,),
        }.items()
        for n in sizes
    },
    "three arms, 150": Design((weibull(), weibull(0.95), weibull(0.65)), 150),
    **{f"frailty {sd}, 20 of 30": Design((weibull(),) * 20, 30, sd) for sd in (0.3, 0.5)},
    "late entry, 400": AgeAsTime((_lives(1), _lives(1.5)), 400, times=_AGES),
}
ONE_COHORT = AgeAsTime((_lives(1),), 400, times=(60,))


def simulate(name, per_arm, rng):
    """Times, events and arms, with the dtypes that a CSV file would give."""
    design = next(design for key, design in DESIGNS.items() if key.startswith(name))
    time, event, groups = replace(design, per_arm=per_arm).simulate(rng).data
    return time, event.astype(np.int64), groups


def score(design, trial, posterior):
    """Whether each interval covers, and squared errors summed over the groups and times.

    Differences are between each group and the one before it.
    """
    times, (survival, areas) = np.array(design.times), design.truth(trial)
    curves, means = posterior.survival(times), posterior.restricted_mean(times)

    def covers(draws, truth):
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=(0, 1))
        return (lower <= truth) & (truth <= upper)

    entry = np.full(len(trial.time), -np.inf) if trial.entry is None else trial.entry
    steps = [
        kaplan_meier(trial.time[own], trial.event[own], times, entry[own])
        for own in (trial.groups == group for group in posterior.groups)
    ]
    errors = np.array([curves.mean, steps]) - survival
    return {
        "survival": covers(curves.draws, survival).mean(axis=0),
        "difference": covers(np.diff(curves.draws, axis=2), np.diff(survival, axis=0)).mean(axis=0),
        "mean difference": covers(np.diff(means.draws, axis=2), np.diff(areas, axis=0)).mean(
            axis=0
        ),
        "errors": (errors**2).sum(axis=(1, 2)),
        "errors of differences": (np.diff(errors, axis=1) ** 2).sum(axis=(1, 2)),
    }
