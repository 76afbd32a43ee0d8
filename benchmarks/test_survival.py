"""Hazard mixtures against lifelines' Kaplan-Meier fit: accuracy, speed and memory."""

import os
import subprocess
import sys

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

import bnpfast as bnp
from benchmarks.measuring import report, timed, timed_once, worst_ess, worst_rhat
from benchmarks.survival_designs import DESIGNS, PROPORTIONAL, SCENARIOS, simulate, truth
from tests.shared_files import read_data

REPLICATES = int(os.environ.get("REPLICATES", 300))
FIRST_SEED = 10_000  # the defaults were chosen on other trials
REAL_DATA = [
    ("gehan", "treat"),
    ("veteran", "celltype"),
    ("lung", "sex"),
    ("lung", "inst"),
    ("rotterdam", "hormon"),
    ("flchain", "sex"),
]


def fit(*data, **options):
    return bnp.HazardMixture().fit(*data, **{"rng": 0, "threads": 1} | options)


def kaplan_meier(time, event, groups):
    return [
        KaplanMeierFitter().fit(time[groups == label], event[groups == label])
        for label in np.unique(groups)
    ]


def trial(scenario, replicate, per_arm=100):
    rng = np.random.default_rng([FIRST_SEED + replicate, list(DESIGNS).index(scenario)])
    return simulate(scenario, per_arm, rng)


def score(scenario, replicate):
    """Both squared errors, both costs, and where the band covers the truth."""
    data, (times, survival) = trial(scenario, replicate), truth(scenario)
    horizon = max(times[-1], data[0].max())
    posterior, seconds = timed(fit, *data, rng=replicate, horizon=horizon)
    peers = kaplan_meier(*data)
    peer_seconds = min(timed(kaplan_meier, *data)[1] for _ in range(2))  # with warm caches
    assert posterior.converged
    band, steps = posterior.survival(times), [peer.predict(times) for peer in peers]
    errors = [np.mean((estimate - survival) ** 2) for estimate in (band.mean, np.array(steps))]
    return errors, (seconds, peer_seconds), (band.lower <= survival) & (survival <= band.upper)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_trials_of_a_hundred_per_arm(benchmark, scenario):
    scores, _ = timed_once(benchmark, lambda: [score(scenario, i) for i in range(REPLICATES)])
    errors, seconds, covered = map(np.array, zip(*scores, strict=True))
    ratio, costs = errors[:, 0].sum() / errors[:, 1].sum(), seconds[:, 0] / np.median(seconds[:, 1])
    report(
        benchmark,
        error_ratio=ratio,
        error_ratio_se=np.std(errors @ [1, -ratio]) / errors[:, 1].mean() / REPLICATES**0.5,
        coverage=covered.mean(),
        coverage_se=covered.mean(axis=(1, 2)).std() / REPLICATES**0.5,
        worst_time=covered.mean(axis=0).min(),
        median_seconds=np.median(seconds[:, 0]),
        median_cost=np.median(costs),
        mean_cost=costs.mean(),
        ninth_decile_cost=np.quantile(costs, 0.9),
    )
    assert ratio <= (0.55 if scenario == "equal" else 0.9)
    assert covered.mean() >= 0.93
    assert covered.mean(axis=0).min() > 0.8
    assert max(np.median(costs), costs.mean()) <= 50


def score_difference(scenario, replicate):
    """The estimate at the middle time, and where each interval covers. One chain is enough."""
    data, (times, survival) = trial(scenario, replicate, 200), truth(scenario)
    horizon = max(times[-1], data[0].max())
    posterior = fit(*data, rng=replicate, horizon=horizon, chains=1, draws=600, thin=4)
    band, gaps = posterior.compare(0, 1).survival(times), survival[0] - survival[1]
    return band.mean[12], gaps[12], ((band.lower <= gaps) & (gaps <= band.upper)).mean()


@pytest.mark.parametrize("scenario", PROPORTIONAL)
def test_differences_under_proportional_hazards(benchmark, scenario):
    scores, _ = timed_once(
        benchmark, lambda: [score_difference(scenario, i) for i in range(REPLICATES)]
    )
    estimate, difference, coverage = np.mean(scores, axis=0)
    coverage_se = np.std(scores, axis=0)[2] / REPLICATES**0.5
    report(
        benchmark, estimate=estimate, truth=difference, coverage=coverage, coverage_se=coverage_se
    )
    assert coverage >= 0.92


@pytest.mark.parametrize(("name", "column"), REAL_DATA)
def test_real_data(benchmark, name, column):
    frame = read_data(name).dropna(subset=column)
    time, event, groups = (frame[key].to_numpy() for key in ("time", "event", column))
    posterior, seconds = timed_once(benchmark, fit, time, event, groups)
    times = np.quantile(time[event == 1], np.linspace(0.08, 0.92, 15), method="nearest")
    band, peers = posterior.survival(times), kaplan_meier(time, event, groups)
    lower, upper = np.array([peer.confidence_interval_.asof(times) for peer in peers]).transpose(
        2, 0, 1
    )
    is_open = lower < upper  # there is no interval before a group's first event or after its last
    inside = ((lower <= band.mean) & (band.mean <= upper))[is_open].mean()
    gap = np.abs(band.mean - [peer.predict(times) for peer in peers]).mean()
    mixing = {"rhat": worst_rhat(band.draws), "ess": worst_ess(band.draws)}
    report(benchmark, seconds=seconds, mean_gap=gap, inside_peers_interval=inside, **mixing)
    assert posterior.converged
    assert inside >= 0.9


def seconds_per_sweep(data, sweeps):
    posterior = fit(*data, chains=1, draws=1, thin=sweeps)
    short, long = (timed(posterior.resume, draws=draws)[1] for draws in (1, 3))
    return (long - short) / (2 * sweeps)


@pytest.mark.parametrize("scenario", ["crossing", "bathtub"])
def test_a_sweep_of_a_million_subjects(benchmark, scenario):
    small = seconds_per_sweep(trial(scenario, 0), 5000)
    large, _ = timed_once(benchmark, seconds_per_sweep, trial(scenario, 0, 500_000), 400)
    report(benchmark, small_us=1e6 * small, large_us=1e6 * large, ratio=large / small)
    assert large / small <= 100


# The operating system's count sees the core's memory too. Only a new process starts it afresh.
MEASURE_PEAK = """
import re, sys, numpy as np, bnpfast as bnp

def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

bnp.HazardMixture().fit([1.0, 2.5], [1, 0], draws=4)
before = kilobytes("VmRSS")
data = [np.load(path) for path in sys.argv[1:]]
bnp.HazardMixture().fit(*data, rng=0, budget=4.5e9)  # long enough to thin its draws twice
print(1024 * (kilobytes("VmHWM") - before))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_with_a_million_subjects(benchmark, tmp_path):
    """The peak includes the input itself."""
    data, paths = trial("crossing", 0, 500_000), [tmp_path / f"{i}.npy" for i in range(3)]
    for path, column in zip(paths, data, strict=True):
        np.save(path, column)
    command = [sys.executable, "-Wignore", "-c", MEASURE_PEAK, *paths]
    peak = int(timed_once(benchmark, subprocess.check_output, command)[0])
    ratio = peak / sum(column.nbytes for column in data)
    report(benchmark, megabytes=peak / 1e6, times_the_input=ratio)
    assert ratio <= 5
