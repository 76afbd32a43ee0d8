import numpy as np
import pytest

import bnpfast as bnp
from bnpfast import hazards
from tests.survival.fits import default_fit, short_fit, trial

GOOD = {"time": [1.0, 2.0, 3.5], "event": [1, 0, 1]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": [1, 2, 2]}, r"event\[1\] is 2; .*event == 2"),
        ({"event": [2, 2, 2]}, r"event\[0\] is 2; .*event == 2"),
        ({"event": [1, 0, -1]}, r"event\[2\] is -1; give 1 or True"),
        ({"event": [1, 0.5, 1]}, r"event\[1\] is 0.5"),
        ({"event": [1, np.nan, 1]}, r"event\[1\] is NaN"),
        ({"event": [1, None, 1]}, r"event\[1\] is missing"),
        ({"event": ["1", "0", "1"]}, r"event\[0\] is '1'"),
        ({"event": [1, 0]}, "event has 2 values but time has 3"),
        ({"time": [1, -2, 3]}, r"time\[1\] is -2"),
        ({"time": [1, 2, np.nan]}, r"time\[2\] is NaN"),
        ({"time": [1, np.inf, 2]}, r"time\[1\] is inf"),
        ({"time": [1, 1e200, 2]}, r"time\[1\] is 1e\+200"),
        ({"time": [0, 0, 0]}, "nobody is at risk"),
        ({"time": [], "event": []}, "time is empty"),
        ({"time": [0, 1, 2], "resolution": 0}, r"time\[0\] is 0.0; .*auto"),
        ({"entry": [0, 2.5, 0]}, r"entry\[1\] is 2.5; that is after"),
        ({"entry": [0, -1, 0]}, r"entry\[1\] is -1"),
        ({"entry": [0, 0, np.nan]}, r"entry\[2\] is NaN"),
        ({"entry": [0, 0]}, "entry has 2 values"),
        ({"time": [1, 2, 0], "entry": [0, 1, 0], "resolution": 0}, r"time\[2\] is 0"),
        ({"groups": ["a", "b"]}, "groups has 2 labels for 3"),
        ({"groups": ["a", None, "b"]}, r"groups\[1\] is missing"),
        ({"resolution": -1}, "resolution is -1; give the width of the rounding"),
        ({"resolution": "weeks"}, "resolution is 'weeks'"),
        ({"horizon": 3}, "horizon is 3; give a time from the last one, 3.5"),
        ({"horizon": np.inf}, "horizon is inf"),
        ({"rounding": "floor"}, "rounding is 'floor'"),
        ({"event": None}, "event is missing"),
        ({"time": bnp.Interval([1, 2, 3], [2, 3, 4])}, "leave event out"),
        ({"time": bnp.Interval([1, -2], [2, 3]), "event": None}, r"time.lower\[1\] is -2"),
        ({"time": bnp.Interval([1, 4], [2, 3]), "event": None}, r"time.upper\[1\] is 3"),
        ({"event": [0, 0, 0], "cause": list("abc")}, "no row has an event"),
        ({"drawz": 10}, "drawz"),
    ],
)
def test_bad_data(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bnp.HazardMixture().fit(**GOOD | change)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bnp.HazardMixture(process=bnp.PitmanYor()), "process is PitmanYor"),
        (lambda: bnp.HazardMixture(process=bnp.Dirichlet(mass=1e6)), "mass is 1000000.0"),
        (lambda: bnp.HazardMixture(kernel=bnp.Gaussian()), "kernel is Gaussian"),
        (lambda: bnp.HazardMixture(kernel=hazards.Box), "kernel is <class"),
        (lambda: bnp.HazardMixture(z=2), "z is 2"),
        (lambda: bnp.HazardMixture(sharing=bnp.Hierarchical(drift=1)), "hazards have none"),
        (lambda: bnp.HazardMixture(sharing=bnp.Hierarchical(shift=1e3)), "on the log scale"),
        (lambda: hazards.Box(width=0), "width is 0"),
        (lambda: hazards.Box(locations=(0, 1)), "give both"),
        (lambda: hazards.Increasing(locations=(2, 1)), r"locations is \(2, 1\)"),
        (lambda: hazards.Increasing(locations=3), "locations is 3"),
        (lambda: hazards.Decreasing(locations=(0, np.inf)), "locations is"),
        (lambda: hazards.OrnsteinUhlenbeck(rate=-1), "rate is -1"),
    ],
)
def test_bad_models(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (hazards.Increasing(locations=(1, 4)), "no hazard at 1,"),
        (hazards.Decreasing(locations=(0, 3.5)), "no hazard at 3.5,"),
        (hazards.Box(width=1, locations=(0, 2)), "no hazard at 3.5,"),
        (hazards.Box(width=1e-9), "width is 1e-09, out of all proportion"),
        (hazards.Increasing(locations=(0, 1e12)), "out of all proportion"),
        (hazards.OrnsteinUhlenbeck(rate=1000), "rate is 1000; for times up to 3.5"),
    ],
)
def test_kernels_that_do_not_suit_the_data(kernel, message):
    with pytest.raises(ValueError, match=message):
        bnp.HazardMixture(kernel=kernel).fit(**GOOD)


def test_an_interval_too_short_for_a_decaying_kernel():
    model = bnp.HazardMixture(kernel=hazards.OrnsteinUhlenbeck())
    with pytest.raises(ValueError, match="ends at 1e-40 is too short"):
        model.fit(bnp.Interval([0, 1], [1e-40, 2]))


@pytest.mark.parametrize("groups", ["aab", "abb", "aba"])
def test_an_improper_posterior_is_refused(groups):
    model = bnp.HazardMixture(process=bnp.Stable())
    with pytest.raises(ValueError, match="events tie at 2 and leave nobody at risk"):
        short_fit([1, 2, 2], [1, 1, 1], list(groups), model=model, resolution=0)


def test_only_hazards_can_learn_a_tilt():
    process = bnp.GeneralizedGamma(tilt=bnp.Gamma(shape=2, rate=1))
    assert (
        short_fit(*GOOD.values(), model=bnp.HazardMixture(process=process)).draws["tilt"].std() > 0
    )
    with pytest.raises(TypeError, match="only a HazardMixture"):
        bnp.Mixture(process=process).fit([0.3, 1.1])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda post: post.survival([1, 1e3]), r"t\[1\] is 1000.0; that is beyond the fitted hor"),
        (lambda post: post.hazard(1e3), "beyond the fitted horizon"),
        (lambda post: post.restricted_mean(1e3), "beyond the fitted horizon"),
        (lambda post: post.compare("a", "b").probability_greater(1e3), "beyond the fitted horizon"),
        (lambda post: post.cumulative_hazard(-1), "from 0 up"),
        (lambda post: post.survival([np.nan]), "NaN"),
        (lambda post: post.survival(1, given=2), "from given=2 up"),
        (lambda post: post.median(level=95), "level is 95"),
        (lambda post: post.compare("a", "c"), "b is 'c'"),
        (lambda post: post.compare("a", "a"), "two different groups"),
    ],
)
def test_bad_questions(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(default_fit())


@pytest.mark.parametrize(
    ("late", "had_event", "is_noted"),
    [(9999, False, True), (5000, True, True), (5000, False, False)],
)
def test_a_time_that_may_be_a_code_gets_a_note(late, had_event, is_noted):
    time, event, _ = trial()
    time[:3], event[:3] = late, had_event
    summary = str(short_fit(time, event, draws=4).summary())
    assert (f"The value {late} is repeated far outside" in summary) == is_noted


def test_a_covariate_that_may_hold_a_code_gets_a_note():
    time, event, _ = trial()
    age = np.append(np.linspace(40, 80, len(time) - 2), [-999, -999])
    summary = str(short_fit(time, event, covariates={"age": age}, draws=4).summary())
    assert "The value -999 is repeated far outside all the rest of age." in summary
