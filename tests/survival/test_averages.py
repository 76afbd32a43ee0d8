"""Curves with covariates and causes, against sums over every subject and a fine grid of times."""

from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import cumulative_trapezoid

import bnpfast as bnp
from bnpfast import hazards
from bnpfast.survival import integrals
from tests.survival.fits import cohort, kaplan_meier, short_fit, trial
from tests.survival.oracle import trend_steps

DATA = cohort()
TRENDS = bnp.Hierarchical(stretch=1)
MODELS = {
    "hierarchy": bnp.HazardMixture(sharing=TRENDS),
    "urns": bnp.HazardMixture(z=0.5, kernel=hazards.Increasing()),
    "decaying": bnp.HazardMixture(kernel=hazards.OrnsteinUhlenbeck()),
}
STEP = 1000  # of the grid's times, between those that are compared


@cache
def fit(name="hierarchy", leave_out=None):
    return short_fit(model=MODELS[name], draws=3, **{k: DATA[k] for k in DATA if k != leave_out})


@pytest.mark.parametrize("kernel", [hazards.Box(), hazards.Increasing()], ids=repr)
def test_curves_with_trends_follow_from_the_atoms(kernel):
    time, event, arms = trial()
    time = np.where(arms == "a", time, 10 * (time / 10) ** 0.4)  # so that the slopes differ
    post = short_fit(time, event, arms, model=bnp.HazardMixture(sharing=TRENDS, kernel=kernel))
    cause, records = post._drawn.causes[0]
    t = np.linspace(0, post.horizon, 200 * STEP + 1)
    readings = cause.readings(t / post.horizon)
    middles, (knots, scores) = (readings[:-1] + readings[1:]) / 2, trend_steps(cause.pivot)
    rises = np.exp(np.outer(post.draws["slope"][0, 0], scores[np.digitize(middles, knots) - 1]))
    rises *= np.diff(readings) * sum(
        np.outer(levels, (start <= middles) & (middles < end))
        for start, end, _, *levels in records[:1].atoms
    )
    assert np.ptp(post.draws["slope"][0, 0]) > 0.1
    cumulative = np.pad(rises.cumsum(axis=1), [(0, 0), (1, 0)])
    areas = cumulative_trapezoid(np.exp(-cumulative), t, initial=0)
    some = np.arange(3 * STEP + 1, len(t), 7 * STEP)
    for curve, expected in [
        (post.hazard, rises / t[1]),
        (post.cumulative_hazard, cumulative),
        (post.restricted_mean, areas),
    ]:
        assert_allclose(curve(t[some]).draws[0, 0], expected[:, some], rtol=1e-3, atol=1e-6)
    assert_allclose(post.median().draws[0, 0], t[(cumulative < np.log(2)).sum(axis=1)], rtol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_averages_over_subjects(name):
    """Only one subject's hazards come from the library. The rest follows from proportionality."""
    post, rows = fit(name), DATA["covariates"]
    t = np.linspace(0, 2, 4 * STEP + 1)
    first, terms = post.at(rows[0]), rows - rows[0]
    # Subjects come first, then causes, chains, draws, groups and times.
    risks = np.exp([post.coefficients(cause).draws @ terms.T for cause in post.causes])
    rates = np.array([first.hazard(t, cause=cause).draws for cause in post.causes])
    rates = np.moveaxis(risks, -1, 0)[..., None, None] * rates
    alive = np.exp(-cumulative_trapezoid(rates.sum(axis=1), t, initial=0))
    survival, densities = alive.mean(axis=0), (rates * alive[:, None]).mean(axis=0)

    def assert_close(curve, expected, **tolerance):
        assert_allclose(
            curve(t[::STEP]).draws, expected[..., ::STEP], **tolerance or {"atol": 3e-3}
        )

    assert_close(post.survival, survival)
    assert_close(post.restricted_mean, cumulative_trapezoid(survival, t, initial=0))
    assert_close(post.hazard, densities.sum(axis=0) / survival, rtol=0.02)
    for cause, density in zip(post.causes, densities, strict=True):
        incidence = cumulative_trapezoid(density, t, initial=0)
        assert_close(lambda t, cause=cause: post.incidence(t, cause), incidence)
    assert_allclose(post.median().draws, t[(survival > 0.5).sum(axis=-1)], rtol=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_the_integrals_of_the_averaged_curves(name):
    post, versus = fit(name), fit(name).compare("b", "a")
    until = versus.to_pandas().loc["average hazard ratio, death"].index[0]
    t = np.linspace(0, until, 20 * STEP + 1)
    survival = post.survival(t).draws
    area = cumulative_trapezoid(survival, t)[..., -1:]
    assert_allclose(post.restricted_mean(until).draws, area, rtol=1e-4)
    rates = post.at(DATA["covariates"][0]).hazard(t, cause="death").draws
    weighted = cumulative_trapezoid(survival.prod(axis=2, keepdims=True) * rates, t)[..., -1]
    ratios = weighted[..., 1] / weighted[..., 0]
    assert_allclose(versus.hazard_ratio(cause="death").draws, ratios, rtol=2e-3)
    medians = post.median().draws[0, 0]
    assert_allclose(post.survival(medians).draws[0, 0].diagonal(), 0.5, atol=1e-4)


@pytest.mark.parametrize("leave_out", [None, "covariates", "cause"])
@pytest.mark.parametrize("name", MODELS)
def test_incidences_and_survival_sum_to_one(name, leave_out):
    post = fit(name, leave_out)
    t = post.horizon * np.array([1, 0, 0.3, 1e-9, 0.3])
    incidences = sum(post.incidence(t, cause).draws for cause in post.causes or [None])
    assert_allclose(incidences + post.survival(t).draws, 1, atol=1e-12)


def test_pieces_change_nothing(monkeypatch):
    def answers():
        post = fit()
        return [
            it.draws
            for it in (post.restricted_mean([1, 2]), post.incidence(1, "death"), post.median())
        ]

    whole = answers()
    monkeypatch.setattr(integrals, "_PIECE_VALUES", 1)
    for found, expected in zip(answers(), whole, strict=True):
        assert_allclose(found, expected, rtol=1e-10)


def test_a_few_distinct_rows_are_averaged_exactly():
    stage = np.resize(list("xyzz"), len(DATA["time"]))
    post = short_fit(**DATA | {"covariates": {"stage": stage}}, draws=3)
    each = [post.at({"stage": level}).incidence([0.5, 2], "death").draws for level in "xyzz"]
    assert_allclose(post.incidence([0.5, 2], "death").draws, np.mean(each, axis=0), rtol=1e-10)


def steps_of(ax):
    return [line.get_data() for line in ax.lines if line.get_drawstyle() == "steps-post"]


def test_the_plot_of_incidence_has_aalen_johansen_steps():
    time, entry = np.ceil(DATA["time"] * 8) / 8, DATA["time"] / 4
    post = short_fit(time, DATA["event"], DATA["groups"], cause=DATA["cause"], entry=entry, draws=3)
    for cause, ax in zip(post.causes, post.plot_incidence(), strict=True):
        for group, (x, y) in zip("ab", steps_of(ax), strict=True):
            own = DATA["groups"] == group
            t, e, start = time[own], DATA["event"][own], entry[own]
            failed = t[e & (DATA["cause"][own] == cause)]
            at_risk = [np.sum((start < s) & (s <= t)) for s in failed]
            jumps = kaplan_meier(t, e, failed - 1e-9, start) / at_risk
            assert_allclose(y, [jumps[failed <= s].sum() for s in x], atol=1e-12)
            assert y.max() < ax.get_ylim()[1]


def test_steps_are_left_out_where_they_would_estimate_something_else():
    _, axes = plt.subplots(4)
    time = DATA["time"]
    fit().plot(ax=axes[0])
    fit().plot_incidence("death", ax=axes[1])
    fit().at([1, 0]).plot(ax=axes[2])
    short_fit(bnp.Interval(time / 2, time), draws=3).plot(ax=axes[3])
    assert not any(map(steps_of, axes))
    assert [bool(ax.texts) for ax in axes] == [True, True, False, False]  # the numbers at risk
    assert axes[2].get_title("right") == "at x0 = 1, x1 = 0"


def test_hazard_ratios_are_drawn_on_a_log_scale_against_1():
    ratios = fit().coefficients("death").hazard_ratios
    (ax,) = ratios.plot_forest(sort=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x0", "x1"]
    assert ax.get_xscale() == "log"
    assert ax.get_xlim()[0] < min(1, *ratios.lower) < max(1, *ratios.upper) < ax.get_xlim()[1]
