"""Any hazard mixture of any data is refused clearly, or gives sound curves."""

import numpy as np
from hypothesis import strategies as st

import bnpfast as bnp
from bnpfast import hazards
from tests.properties import inputs
from tests.properties.inputs import among, built, either, optional
from tests.properties.outcomes import (
    SLACK,
    assert_estimate,
    assert_rising,
    assert_sound_run,
    assert_within,
    attempt,
    examples,
)
from tests.properties.test_mixture import check_going_on

_ANY_ENDS = st.tuples(st.sampled_from([0, -1, 0.5, -1e5]), st.sampled_from([3, 1, 1e5]))
_ENDS = inputs.widened(st.none(), _ANY_ENDS)
KERNELS = st.one_of(
    built(hazards.Box, width=optional(inputs.SHAPES), locations=_ENDS),
    built(hazards.Increasing, locations=_ENDS),
    built(hazards.Decreasing, locations=_ENDS),
    built(
        hazards.OrnsteinUhlenbeck,
        rate=optional(either(st.floats(0.5, 1), inputs.SHAPES)),
        locations=_ENDS,
    ),
)
MODELS = built(bnp.HazardMixture, process=inputs.MEASURES, z=optional(inputs.ZS), kernel=KERNELS)


def repeated(values, n):
    return st.lists(values, min_size=1, max_size=4).map(lambda it: np.resize(it, n))


def events(n):
    return either(st.just(np.arange(n) % 3 < 2), repeated(st.sampled_from([1, 0]), n))


def check(post, level):
    t = post.horizon * np.array([0, 1e-300, 1e-9, 0.3, 0.7, 1])
    assert_sound_run(post)
    assert_estimate(survival := post.survival(t, level=level, simultaneous=True), 0, 1)
    assert_rising(2 - survival.draws)
    assert_estimate(post.survival(t[3:], given=t[3]), 0, 1)
    assert_estimate(post.hazard(t, level=level), 0)
    assert_estimate(cumulative := post.cumulative_hazard(t), 0)
    assert_rising(cumulative.draws + 1)
    assert_estimate(means := post.restricted_mean(t), 0, t * (1 + SLACK))
    assert_rising(means.draws + post.horizon)
    assert_estimate(post.median(level=level), 0, finite=False)
    cause = (post.causes or [None])[-1]
    shares = [post.incidence(t, label).draws for label in post.causes or [None]]
    assert_within(sum(shares) + survival.draws, 1 - 1e-3, 1 + 1e-3)
    if len(post.groups) > 1:
        versus = post.compare(*post.groups[:2])
        assert_estimate(versus.survival(t), -1, 1)
        assert_estimate(versus.hazard_ratio(t, cause=cause), 0, finite=False)
        assert_estimate(versus.hazard_ratio(cause=cause), 0, finite=False)
        assert_within(versus.probability_greater(t), 0, 1)
        assert "nan" not in str(versus).split()
    check_going_on(post)


@examples(60, st.data(), inputs.SIZES, inputs.RUNS, inputs.LEVELS)
def test_any_data(data, n, run, level):
    time = np.abs(data.draw(inputs.columns(n)))
    kernels = [hazards.Box, hazards.Increasing, hazards.Decreasing, hazards.OrnsteinUhlenbeck]
    post = attempt(
        bnp.HazardMixture(kernel=data.draw(st.sampled_from(kernels))()).fit,
        time,
        data.draw(events(n)),
        data.draw(inputs.groups(n)),
        entry=data.draw(optional(repeated(among([0, 0.5], [1, 1 - 1e-15]), n).map(time.__mul__))),
        resolution=data.draw(inputs.resolutions(time)),
        horizon=data.draw(optional(among([1.0, 10.0], [1e6]).map(float(time.max()).__mul__))),
        **run,
    )
    if post is not None:
        check(post, level)


@examples(50, st.data(), inputs.SIZES, MODELS, inputs.RUNS)
def test_any_model(data, n, model, run):
    time = np.abs(data.draw(st.one_of(st.just(np.cos(np.arange(n))), inputs.columns(n))))
    event = data.draw(events(n))
    if (post := attempt(model.fit, time, event, np.arange(n) % 2, **run)) is not None:
        check(post, 0.9)


@examples(25, st.data(), inputs.SIZES, inputs.RUNS)
def test_any_intervals_causes_and_covariates(data, n, run):
    lower = np.abs(data.draw(inputs.columns(n)))
    widths = data.draw(repeated(among([1.0, 0.0, np.inf], [1e-15, 1e100]), n))
    widths[:1] = 1
    post = attempt(
        bnp.HazardMixture().fit,
        bnp.Interval(lower, lower + widths),
        groups=np.arange(n) % 2,
        entry=data.draw(optional(repeated(among([0, 0.5], [1]), n).map(lower.__mul__))),
        cause=data.draw(optional(repeated(st.sampled_from("xyz"), n))),
        covariates=data.draw(optional(inputs.columns(n).map(np.flip))),
        rounding=data.draw(st.sampled_from(["up", "down", "nearest"])),
        **run,
    )
    if post is not None:
        check(post, 0.9)
