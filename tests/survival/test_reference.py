"""The public interface and the oracle, against exact values that were worked out elsewhere."""

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast import hazards
from tests.exactness.agreement import assert_agrees
from tests.shared_files import read_data, read_reference
from tests.survival import oracle
from tests.survival.fits import kaplan_meier

NAMES = ["increasing_gamma", "increasing_stable", "box_gamma", "box_stable"]


def reference_case(name):
    return next(case for case in read_reference("survival")["cases"] if case["name"] == name)


def exact_moments(case):
    mean, sd = (np.array(case[f"posterior_{name}_survival"]) for name in ("mean", "sd"))
    return {"survival": mean, "square": mean**2 + sd**2}


def drawn_moments(model, *data, times, sweeps, **options):
    run = {"chains": 1, "draws": sweeps // 4, "thin": 4, "rng": 0}
    draws = model.fit(*data, resolution=0, **run, **options).survival(times).draws[0]
    return {"survival": draws, "square": draws**2}


@pytest.mark.parametrize("name", NAMES)
def test_the_oracle(name):
    case = reference_case(name)
    data, shape = case["data"], dict(case["kernel"])
    kinks = np.array([0, *data["time"], *case["times"]])
    sites = getattr(oracle, shape.pop("name"))(kinks, *case["base_measure"]["uniform"], **shape)
    parameters = {"sigma": case["sigma"], "tilt": case["tau"], "z": case["z"], "mass": case["c"]}
    exact = oracle.Oracle(**data, sites=sites, **parameters)
    assert exact.log_evidence() == pytest.approx(case["log_marginal_likelihood"], abs=1e-4)
    if name == "box_stable":
        moments = exact.moments(case["times"])
        for moment, values in exact_moments(case).items():
            np.testing.assert_allclose(moments[moment], values, atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_means_and_standard_deviations(name):
    case = reference_case(name)
    data, shape = case["data"], dict(case["kernel"])
    kind = {"box": hazards.Box, "increasing": hazards.Increasing}[shape.pop("name")]
    model = bnp.HazardMixture(
        process=bnp.GeneralizedGamma(sigma=case["sigma"], mass=case["c"], tilt=case["tau"]),
        z=case["z"],
        kernel=kind(locations=case["base_measure"]["uniform"], **shape),
    )
    columns = data["time"], data["event"], data["group"]
    drawn = drawn_moments(model, *columns, times=case["times"], sweeps=80_000)
    assert_agrees(drawn, exact_moments(case))


@pytest.mark.parametrize("family", ["decaying", "decreasing"])
def test_the_other_kernels_in_the_users_units(family):
    """Nobody is at risk at first, and the horizon lies past the data."""
    time, entry = np.array([3.0, 7, 11, 16, 5, 13]), np.array([1.0, 2, 1, 9, 4, 6])
    event, group, times = [1, 1, 0, 1, 1, 0], [0, 0, 0, 1, 1, 1], [2, 10, 18]
    shape = {"rate": 0.2} if family == "decaying" else {}
    tilt = 2 if shape else 25
    sites = getattr(oracle, family)(np.concatenate([[0], time, entry, times]), -5, 22, **shape)
    exact = oracle.Oracle(time, event, group, entry, sites, sigma=0, tilt=tilt, z=0.5, mass=3)
    kind = hazards.OrnsteinUhlenbeck if shape else hazards.Decreasing
    process = bnp.GeneralizedGamma(sigma=0, mass=3, tilt=tilt)
    model = bnp.HazardMixture(process=process, z=0.5, kernel=kind(locations=(-5, 22), **shape))
    options = {"entry": entry, "horizon": 20, "times": times, "sweeps": 40_000}
    drawn, moments = drawn_moments(model, time, event, group, **options), exact.moments(times)
    assert_agrees(drawn, {name: moments[name] for name in drawn})


@pytest.mark.parametrize(("name", "column"), [("gehan", "treat"), ("veteran", "trt")])
def test_real_data_converge_near_kaplan_meier(name, column):
    frame = read_data(name)
    posterior = bnp.HazardMixture().fit(frame["time"], frame["event"], frame[column], rng=0)
    times = np.quantile(
        frame["time"][frame["event"] == 1], [0.5, 0.7, 0.9]
    )  # each arm has had events
    steps = [
        kaplan_meier(rows["time"].to_numpy(), rows["event"].to_numpy(), times)
        for _, rows in frame.groupby(column)
    ]
    band = posterior.survival(times, level=0.99)
    assert posterior.converged
    assert np.all((band.lower <= steps) & (steps <= band.upper))
