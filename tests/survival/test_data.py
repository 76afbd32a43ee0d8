"""Rounded times, late entry, odd data, and what a fit must not depend on."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bnpfast as bnp
from bnpfast import hazards
from tests.survival.fits import kaplan_meier, short_fit, trial

KERNELS = [hazards.Box(), hazards.Increasing(), hazards.Decreasing(), hazards.OrnsteinUhlenbeck()]
VISITS = np.array([1, 2, 3, 6, 12, 24, 48, 1000])
RECORDINGS = {
    "up to five values": lambda time: 5 * np.ceil(time / 5),
    "down, with many at 0": lambda time: 5 * np.floor(time / 5),
    "nearest, in years": lambda time: np.rint(time) * 7 / 365.25,
    "at uneven visits": lambda time: VISITS[np.searchsorted(VISITS, time)],
}


def longer_fit(*data, **options):
    return short_fit(*data, **{"chains": 1, "warmup": 400, "draws": 400, "thin": 2} | options)


def assert_near_kaplan_meier(posterior, time, event, groups, at, within, entry=None):
    for label, mean in zip(posterior.groups, posterior.survival(at).mean, strict=True):
        own = groups == label
        steps = kaplan_meier(time[own], event[own], at, -np.inf if entry is None else entry[own])
        np.testing.assert_allclose(mean, steps, atol=within)


@pytest.mark.parametrize("recording", RECORDINGS)
def test_rounded_times_agree_with_kaplan_meier(recording):
    """Kaplan-Meier's own standard error is about 0.011 here."""
    time, event, groups = trial(2000)
    time, event = RECORDINGS[recording](time.clip(max=24)), event & (time < 24)
    posterior = longer_fit(time, event, groups)
    assert "rounded" in str(posterior.summary())
    assert_near_kaplan_meier(posterior, time, event, groups, np.unique(time[time > 0]), 0.015)


@pytest.mark.parametrize("shape", [0.7, 1, 1.5, 3])
def test_bands_hold_the_curve_between_coarsely_recorded_times(shape):
    """Quantiles have no sampling error, but say nothing of the shape inside an interval."""
    time = 0.4 * np.ceil(stats.weibull_min.ppf((np.arange(2000) + 0.5) / 2000, shape) / 0.4)
    at = np.array([0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4])
    band, truth = longer_fit(time.clip(max=2.4), time < 2.5).survival(at), np.exp(-(at**shape))
    assert np.all((band.lower[0] < truth) & (truth < band.upper[0]))
    np.testing.assert_allclose(band.mean[0, 1:], truth[1:], atol=0.02)


@pytest.mark.parametrize(("record", "scale"), [(np.ceil, 0.4), (np.floor, 0.8)])
def test_an_interval_that_takes_nearly_everyone(record, scale):
    time = record(np.random.default_rng(0).exponential(scale, 400))
    band = longer_fit(time, time >= 0).survival(1)
    assert band.mean[0, 0] == pytest.approx(np.mean(time > 1), abs=0.013)  # a standard error


def test_one_who_enters_and_fails_within_an_interval_was_at_risk():
    """Entry and exit are both rounded up, so some coincide. The hazard is 1/3 throughout."""
    rng = np.random.default_rng(0)
    time, entry = rng.exponential(3, 4000), rng.uniform(-1.5, 6, 4000).clip(0)
    time, entry = np.ceil(time[entry < time]), np.ceil(entry[entry < time])
    posterior, at = longer_fit(time, time > 0, entry=entry), np.array([1, 2, 4, 6])
    np.testing.assert_allclose(posterior.survival(at).mean[0], np.exp(-at / 3), atol=0.03)
    assert np.any(entry == time)
    assert posterior._problem.n_events.sum() == len(time)


def test_many_events_on_one_day_stay_on_it():
    rng = np.random.default_rng(0)
    time = np.concatenate([rng.uniform(0, 5, 10), [28] * 40, rng.uniform(55, 60, 50)])
    for recorded in time, np.ceil(time):
        band = longer_fit(recorded, time < 50).survival([27, 28])
        np.testing.assert_allclose(band.mean[0], [0.9, 0.5], atol=0.02)


def test_age_as_time():
    """Few are at risk at the first ages, and a prior that set the hazard there gave 0.69."""
    means = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        entry = rng.normal(55, 10, 400)
        life = 80 * ((entry / 80) ** 6 + rng.exponential(size=400)) ** (1 / 6)
        end = entry + rng.uniform(3, 12, 400)
        means.append(short_fit(np.minimum(life, end), life < end, entry=entry).survival(60).mean)
    assert np.mean(means) == pytest.approx(np.exp(-(0.75**6)), abs=0.035)  # 3 standard errors


def test_an_extreme_centre_keeps_its_own_curve():
    time, event, groups = trial(30, scales=[10] * 19 + [4])
    band = longer_fit(time, event, groups).survival(5)
    assert band.lower[-1, 0] < np.exp(-(1.25**1.3)) < band.upper[-1, 0] < np.exp(-(0.5**1.3))


PEAKS = {
    "a window, then cure": lambda rng: np.append(rng.normal(30, 3, 200), [365] * 200),
    "two waves": lambda rng: rng.normal(np.repeat([10, 30], 200)),
    "many on one day": lambda rng: np.append(np.ceil(rng.exponential(100, 280)), [90] * 120),
    "a sudden start": lambda rng: 1 + rng.pareto(0.7, 400),
}


@pytest.mark.parametrize("name", PEAKS)
def test_sharp_peaks_agree_with_kaplan_meier(name):
    """Its standard error is up to 0.025."""
    time = PEAKS[name](np.random.default_rng(0)).clip(max=365)
    event, groups, at = time < 365, np.zeros(400), np.unique(time)[::5]
    assert_near_kaplan_meier(longer_fit(time, event, groups), time, event, groups, at, 0.05)


def test_scheduled_scans_do_not_hide_a_difference():
    """Progression is found within three days of every eighth week."""
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], 200)
    time = 8 * np.ceil(rng.exponential(32 + 16 * groups) / 8) + rng.integers(-3, 4, 400) / 7
    data = time.clip(max=60), time < 60, groups
    assert_near_kaplan_meier(longer_fit(*data), *data, np.arange(12, 60, 8), 0.03)


def test_a_peak_in_one_group_is_found_among_many_without():
    time, event, groups = trial(60, scales=[10] * 12)
    time = np.where((groups == "a") & (time < 10), 5 + time / 50, time)
    band, at = longer_fit(time, event, groups).survival([4.9, 5.3]), [4.9, 5.3]
    steps = kaplan_meier(time[:60], event[:60], at)
    assert -np.diff(band.mean[0]) > -np.diff(steps) / 2
    assert np.all(-np.diff(band.mean[1:]) < 0.1)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n_events", [0, 1, 3])
def test_few_events_rule_out_no_more_than_a_binomial_does(kernel, n_events):
    time = np.append([5, 2, 8][:n_events], np.full(200 - n_events, 10))
    band = longer_fit(time, time < 10, model=bnp.HazardMixture(kernel=kernel)).survival(10)
    jeffreys = stats.beta.ppf(0.975, n_events + 0.5, 200.5 - n_events)
    assert 0.75 < (1 - band.lower[0, 0]) / jeffreys < 2


def test_each_study_may_have_its_own_rounding():
    time, event, groups = trial(2000)
    time = np.where(groups == "a", np.ceil(time * 10) / 10, 10 * np.ceil(time / 10))
    assert_near_kaplan_meier(
        longer_fit(time, event, groups), time, event, groups, [10, 20, 30], 0.015
    )


def test_a_given_resolution_is_the_one_that_auto_finds():
    time, event, groups = trial()
    fits = [short_fit(np.ceil(time), event, groups, resolution=r) for r in ("auto", 1, 0)]
    auto, given, exact = (fit.survival(10).mean for fit in fits)
    assert given == pytest.approx(auto, abs=1e-9)
    assert exact != pytest.approx(auto, abs=1e-9)


@pytest.mark.parametrize("record", [np.asarray, np.ceil])
def test_late_entry_is_conditional_on_the_first_entry(record):
    """The posterior smooths Kaplan-Meier by up to its standard error, which is 0.006 here."""
    time, event, groups = trial(12_000)
    entry = np.random.default_rng(1).choice([3, 3, 3, 5, 8, 12], len(time))
    seen = entry < time
    time, entry, event, groups = (
        record(60 + time[seen]),
        60 + entry[seen],
        event[seen],
        groups[seen],
    )
    posterior = longer_fit(time, event, groups, entry=entry)
    assert posterior.start == 63
    assert_near_kaplan_meier(posterior, time, event, groups, [10, 63, 65, 70, 80], 0.015, entry)
    assert posterior.hazard(10).upper.max() == 0
    assert posterior.restricted_mean([10, 63]).mean == pytest.approx(np.array([[10, 63]] * 2))
    assert np.all(posterior.median().lower > 63)


def test_a_large_cohort_is_near_its_posterior_without_warming_up():
    """Quantiles have no sampling error. From an arbitrary start, the error would be about 0.07."""
    shares = (np.arange(20_000) + 0.5) / 20_000
    time = np.concatenate([(-np.log(shares)) ** power for power in (1, 0.5)])
    posterior = short_fit(time, time > 0, np.repeat([0, 1], 20_000), warmup=0, draws=4)
    at = np.array([0.3, 0.6, 1, 1.5])
    np.testing.assert_allclose(posterior.survival(at).mean, np.exp([-at, -(at**2)]), atol=0.015)


@pytest.mark.parametrize("record", [np.asarray, np.floor])
def test_the_order_of_the_rows_changes_nothing(record):
    time, event, groups = trial()
    entry = record(time * np.random.default_rng(1).random(len(time)))
    order = np.random.default_rng(2).permutation(len(time))
    first, second = (
        short_fit(record(time)[rows], event[rows], groups[rows], entry=entry[rows])
        for rows in (slice(None), order)
    )
    np.testing.assert_array_equal(first.survival([5, 15]).draws, second.survival([5, 15]).draws)


@pytest.mark.parametrize(
    "model",
    [
        *(bnp.HazardMixture(kernel=kernel) for kernel in KERNELS),
        bnp.HazardMixture(process=bnp.Stable()),
        bnp.HazardMixture(process=bnp.GeneralizedGamma()),
    ],
)
@pytest.mark.parametrize("record", [np.asarray, np.ceil])
def test_the_unit_of_time_changes_nothing(model, record):
    time, event, groups = trial()
    units = (1, 1 / 365.25, 86400e9)
    fits = [short_fit(record(time) * unit, event, groups, model=model, draws=20) for unit in units]
    for fit, unit in zip(fits, units, strict=True):
        np.testing.assert_allclose(fit.survival(9 * unit).draws, fits[0].survival(9).draws, 1e-6)
        np.testing.assert_allclose(fit.hazard(9 * unit).mean * unit, fits[0].hazard(9).mean, 1e-6)
        np.testing.assert_allclose(fit.median().median / unit, fits[0].median().median, 1e-6)


def test_default_priors_follow_the_unit_of_given_locations():
    time, event, groups = trial()
    curves = [
        short_fit(
            *(time * unit, event, groups),
            model=bnp.HazardMixture(kernel=hazards.Increasing(locations=(-5 * unit, 60 * unit))),
        ).survival(9 * unit)
        for unit in (1, 1000)
    ]
    np.testing.assert_allclose(curves[0].draws, curves[1].draws, 1e-6)


@pytest.mark.parametrize("kernel", [*KERNELS, hazards.Box(width=15)])
def test_every_kernel_finds_a_constant_hazard(kernel):
    time = np.random.default_rng(0).exponential(10, 1000)
    posterior = longer_fit(time.clip(max=30), time < 30, model=bnp.HazardMixture(kernel=kernel))
    at = np.array([2, 5, 10, 20])
    np.testing.assert_allclose(posterior.survival(at).mean[0], np.exp(-at / 10), atol=0.04)


@pytest.mark.parametrize(
    ("kernel", "sign"), [(hazards.Increasing(), 1), (hazards.Decreasing(), -1)]
)
def test_monotone_kernels_give_monotone_hazards(kernel, sign):
    posterior = short_fit(*trial(), model=bnp.HazardMixture(kernel=kernel))
    steps = np.diff(posterior.hazard(np.linspace(0, posterior.horizon, 50)).draws)
    assert (sign * steps).min() >= -1e-12 < 0 < (sign * steps).max()


def test_a_group_without_events_survives_longer():
    time, event, groups = trial()
    posterior = bnp.HazardMixture().fit(time, event & (groups == "a"), groups, rng=0)
    assert posterior.converged
    assert posterior.survival(20).mean[1, 0] > 0.9
    assert "not reached" in str(posterior.summary())


ODD_DATA = {
    "one subject": ([2.0], [1], None),
    "no events": ([1, 2, 3], [0, 0, 0], None),
    "one time": ([5] * 20, [1] * 20, None),
    "a lone event at 0": ([0, 0.37, 1.94, 2.6], [1, 1, 0, 1], None),
    "only events at 0": ([0, 0, 0, 4], [1, 1, 0, 0], None),
    "negative zero": ([-0.0, 1.3, 2.9], [0, 1, 1], [-0.0, -0.0, 1]),
    "no time at risk": ([1, 1, 2, 3, 3, 4], [1, 0, 1, 1, 0, 1], [1, 1, 2, 1, 3, 2]),
    "a gap in the risk set": ([1.1, 2.3, 8.2, 9.7], [1, 1, 1, 1], [0, 0, 7, 7]),
    "a tie at the end": ([0.31, 1.77, 2.9, 2.9], [1, 1, 1, 1], None),
    "thirty decades": (10.0 ** np.arange(-15, 15), [1] * 30, None),
}


@pytest.mark.parametrize("name", ODD_DATA)
@pytest.mark.parametrize("process", [bnp.Dirichlet(), bnp.Stable()])
def test_odd_data_fit(name, process):
    time, event, entry = ODD_DATA[name]
    for kernel in KERNELS:
        model = bnp.HazardMixture(process=process, kernel=kernel)
        posterior = short_fit(time, event, entry=entry, model=model, draws=20)
        curve = posterior.survival(np.linspace(0, posterior.horizon, 9)).mean[0]
        assert curve[0] == 1 >= curve[-1] >= 0
        assert np.all(np.diff(curve) <= 0)
        assert "nan" not in str(posterior.summary())


def test_columns_of_any_kind():
    time, event, groups = trial()
    time = np.ceil(time)
    frame = pd.DataFrame({"days": time.astype("uint8"), "died": event, "arm": groups})
    frame = frame.astype({"died": "Int64", "arm": pd.CategoricalDtype(["a", "b"])})
    posterior = short_fit(frame["days"], frame["died"], frame["arm"])
    plain = short_fit(list(time), event.astype(float), list(groups))
    np.testing.assert_array_equal(posterior.survival(9).draws, plain.survival(9).draws)
