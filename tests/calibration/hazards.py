"""Trials of `HazardMixture.fit`, with times from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from unittest.mock import patch

import numpy as np

import bnpfast as bnp
from bnpfast.survival.cause import Cause
from bnpfast.survival.centre import COEFFICIENT_SD
from tests.calibration.hierarchy import draw_scale
from tests.calibration.measures import draw_jumps, draw_measures, draw_process, learnt
from tests.calibration.ranks import run_options
from tests.survival.oracle import trend_steps

TIMES = np.array([0.15, 0.5, 0.9])
_STEEPEST_SLOPE = 4


@dataclass(frozen=True)
class Kernels:
    """Each atom's is `height * exp(-rate * (t - start))`, from its start to its end."""

    start: np.ndarray
    end: np.ndarray | float
    height: np.ndarray | float = 1.0
    rate: float = 0.0

    def value(self, t):
        is_within = (self.start <= t) & (t <= self.end)
        return is_within * self.height * np.exp(-self.rate * np.abs(t - self.start))

    def integral(self, t):
        first = self.start.clip(0)
        length = (np.minimum(t, self.end) - first).clip(0)
        if self.rate:
            length = -np.expm1(-self.rate * length) / self.rate
        return self.value(first) * length

    def first_events(self, jumps, entry, rng):
        """When each atom would strike each subject, or infinity."""
        first = np.maximum(self.start, entry[:, None])
        with np.errstate(divide="ignore", over="ignore"):
            wait = rng.standard_exponential(first.shape) / (jumps * self.value(first))
            if self.rate:
                wait = -np.log1p(-np.minimum(self.rate * wait, 1)) / self.rate
        return np.where(first + wait <= self.end, first + wait, np.inf)


def draw_kernels(kernel, tables, count, rng):
    if kernel.locations is None:
        width = rng.uniform(tables["narrowest"], tables["widest"], count)
        places = [-9, *np.linspace(0, 1, len(tables["times"])), 9]
        ends = rng.uniform(-width, 1) + np.outer([0, 1], width)
        times, lengths = (
            np.interp(ends, places, [-9, *tables[k], 9]) for k in ("times", "lengths")
        )
        return Kernels(*times, tables["height"] / (lengths[1] - lengths[0]))
    x = rng.uniform(*kernel.locations, count)
    match kernel:
        case bnp.hazards.Box(width=width):
            return Kernels(x - width / 2, x + width / 2)
        case bnp.hazards.Increasing():
            return Kernels(x, np.inf)
        case bnp.hazards.Decreasing():
            return Kernels(np.zeros(count), x)
    return Kernels(x, np.inf, kernel.rate, kernel.rate)


def draw_hierarchy(model, sizes, rng):
    """The true parameters, and each group's weights."""
    process, truth = draw_process(model, rng)
    jumps, is_kept = draw_jumps(process, [1], sizes, rng)
    priors, slopes = vars(model.sharing), np.inf
    while np.max(np.abs(slopes)) > _STEEPEST_SLOPE:
        scales = {name: draw_scale(prior, rng) for name, prior in priors.items()}
        factors, slopes = (rng.normal(0, scales[sd], len(sizes)) for sd in ("shift", "stretch"))
    shapes = np.tile(scales["concentration"] * jumps[is_kept], (len(sizes), 1))
    weights = np.exp(factors)[:, None] * rng.gamma(shapes) / scales["concentration"]
    return truth | learnt(priors, scales) | {"log_factor": factors, "slope": slopes}, weights


class Hazards:
    """One cause's, drawn from the prior. Each group's trend amounts to a clock of its own."""

    def __init__(self, model, held, sizes, terms, rng):
        self.held, self.urns = held, None
        if model.z is None:
            self.truth, self.weights = draw_hierarchy(model, sizes, rng)
        else:
            measures = draw_measures(model, sizes, rng)
            self.truth, self.weights, self.urns = measures.learnt, measures.jumps, measures.urns
        kernels = draw_kernels(model.kernel, held.core_model["kernel"], self.weights.shape[1], rng)
        self.knots, self.readings = np.array([-9, 9]), np.tile([-9, 9], (len(sizes), 1))
        if held.pivot:
            self.knots, scores = trend_steps(held.pivot)
            lengths = np.exp(np.outer(self.truth["slope"], scores)) * np.diff(self.knots)
            self.readings = np.pad(lengths.cumsum(axis=1), [(0, 0), (1, 0)])
        ends = (
            np.interp(np.broadcast_arrays(kernels.start, kernels.end), self.knots, it)
            for it in self.readings
        )
        self.kernels = [replace(kernels, start=start, end=end) for start, end in ends]
        self.risks = np.ones(sum(sizes))
        if terms is not None:
            coefficients = self.coefficients = rng.normal(0, COEFFICIENT_SD, terms.shape[1])
            self.risks = np.exp((terms - held.reference) @ coefficients)

    def _read(self, group, times):
        return np.interp(self.held.readings(times), self.knots, self.readings[group])

    def cumulative(self, group, times):
        return self.kernels[group].integral(self._read(group, times)[:, None]) @ self.weights[group]

    def strikes(self, group, members, entry, rng):
        """When each atom would strike each of the group's subjects."""
        weights = np.outer(self.risks[members], self.weights[group])
        found = self.kernels[group].first_events(weights, self._read(group, entry[members]), rng)
        return self.held.times_at(np.interp(found, self.readings[group], self.knots, right=np.inf))

    def count_atoms(self, struck):
        if self.urns is None:
            return {"n_atoms": len(struck)}
        n_shared, *n_own = np.bincount(self.urns[struck], minlength=len(self.weights) + 1)
        return {"n_shared_atoms": n_shared, "n_own_atoms": n_own}


# ---- Each gives the arguments of a fit, and the ends of the intervals that it sees ----


def exactly(lifetime, entry, last_seen, rng):
    time = np.minimum(lifetime, last_seen)
    return {"time": time, "event": lifetime < last_seen, "resolution": 0}, time, time


def rounded(lifetime, entry, last_seen, rng):
    """Follow-up ends on the grid."""
    last_seen = np.ceil(8 * last_seen) / 8
    time, event = np.minimum(np.ceil(8 * lifetime).clip(1) / 8, last_seen), lifetime < last_seen
    given = {"time": time, "event": event, "resolution": 1 / 8}
    return given, np.maximum(time - event / 8, entry), time


def at_visits(lifetime, entry, last_seen, rng):
    """A third of the subjects are watched all the time."""
    gaps, time = rng.uniform(0.05, 0.5, len(entry)), np.minimum(lifetime, last_seen)
    is_within = (lifetime < last_seen) & (rng.random(len(entry)) > 1 / 3)
    lower = np.where(is_within, entry + gaps * ((time - entry) // gaps), time)
    upper = np.where(is_within, np.minimum(lower + gaps, last_seen), time)
    given = bnp.Interval(lower, np.where(lifetime < last_seen, upper, np.inf))
    return {"time": given, "resolution": 0}, lower, upper


@dataclass(frozen=True, kw_only=True)
class HazardDesign:
    model: bnp.HazardMixture
    sizes: tuple
    thin: int
    record: Callable = exactly
    n_covariates: int = 0
    n_causes: int = 1
    late_share: float = 0.5  # of the subjects
    ignores_entry: bool = False  # a wrong fit, to show that the check has power

    def trial(self, rng):
        causes, given, counts = self._draw_data(rng)
        with patch.object(Cause, "of", side_effect=map(replace, self._pilot.causes)):
            posterior = self._fit(given, **run_options(self.thin, rng))
        truths = [cause.truth | count for cause, count in zip(causes, counts, strict=True)]
        if self.n_covariates:
            posterior = posterior.at(self._covariates[0])
            for truth, cause in zip(truths, causes, strict=True):
                truth["coefficient"] = cause.coefficients / self._pilot.design.units
        truth = {name: np.squeeze([it[name] for it in truths]) for name in truths[0]}
        cumulative = [
            sum(cause.risks[0] * cause.cumulative(group, TIMES) for cause in causes)
            for group in range(len(self.sizes))
        ]
        curves = {"cumulative": posterior.cumulative_hazard(TIMES).draws}
        return truth | {"cumulative": cumulative}, {**posterior.draws, **curves}

    @cached_property
    def _groups(self):
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _covariates(self):
        return np.random.default_rng(0).uniform(size=(len(self._groups), self.n_covariates))

    @cached_property
    def _pilot(self):
        """What the prior takes from the data, such as its clock, is held at that of other data."""
        n = len(self._groups)
        given = {"time": np.random.default_rng(1).beta(2, 3, n), "event": np.arange(n) % 4 > 0}
        given["cause"] = np.arange(n) % self.n_causes
        return self._fit(given, draws=4, warmup=0, rng=0, progress=False)._problem

    def _fit(self, given, **options):
        given = given | {"covariates": self._covariates if self.n_covariates else None}
        given |= {"cause": None} if self.n_causes == 1 else {}
        given |= {"entry": None} if self.ignores_entry else {}
        return self.model.fit(groups=self._groups, horizon=1, **given, **options)

    def _draw_data(self, rng):
        groups, design = self._groups, self._pilot.design
        terms = design and np.array([design.standardise(row) for row in self._covariates])
        causes = [Hazards(self.model, it, self.sizes, terms, rng) for it in self._pilot.causes]
        entry, last_seen = self._draw_follow_up(rng)
        strikes = [
            np.vstack([it.strikes(g, groups == g, entry, rng) for g in range(len(self.sizes))])
            for it in causes
        ]
        firsts = np.array([it.min(axis=1) for it in strikes])
        given, lower, upper = self.record(firsts.min(axis=0), entry, last_seen, rng)
        event, labels = firsts.min(axis=0) <= upper, firsts.argmin(axis=0)
        # The model has each cause in proportion to its cumulative hazard within an interval.
        for i in np.flatnonzero((lower < upper) & (self.n_causes > 1)):
            ends = np.array([lower[i], upper[i]])
            rises = [it.risks[i] * np.diff(it.cumulative(groups[i], ends))[0] for it in causes]
            labels[i] = rng.choice(len(causes), p=rises / np.sum(rises))
        if self.n_causes > max(len(set(labels[event])), 1):  # a choice by the data alone is fair
            return self._draw_data(rng)
        counts = [
            cause.count_atoms(np.unique(it.argmin(axis=1)[event & (labels == k)]))
            if self.record is exactly
            else {}
            for k, (cause, it) in enumerate(zip(causes, strikes, strict=True))
        ]
        return causes, given | {"entry": entry, "cause": labels}, counts

    def _draw_follow_up(self, rng):
        """The first subject enters at 0, so that the curves start there."""
        n = sum(self.sizes)
        entry = rng.uniform(0, 0.6, n) * (rng.random(n) < self.late_share)
        entry[0] = 0
        return entry, np.minimum(entry + rng.uniform(0.1, 1.5, n), 1)
