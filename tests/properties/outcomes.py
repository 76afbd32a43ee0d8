"""What any call may do: give sound numbers, or refuse in our own words. Warnings are errors.

Each property is tested twice. Ordinary input must never be refused. Extreme input may be, but a
share of those examples must get through, or the test would say nothing about them.
"""

import os
import traceback
from dataclasses import dataclass
from functools import wraps
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

import bnpfast as bnp

PACKAGE = Path(bnp.__file__).parent
SLACK = 1e-9  # for rounding
LEAST_ACCEPTED_SHARE = 0.15  # of the extreme examples


@dataclass
class Search:
    is_ordinary: bool = False
    n_refusals: int = 0


SEARCH = Search()  # the one that is running, which the strategies and `attempt` consult


def examples(count, *strategies):
    """Run a test on `count` extreme examples, and on a third as many ordinary ones.

    BNPFAST_EXAMPLES=50 runs fifty times as many.
    """

    def decorate(test):
        @pytest.mark.parametrize("kind", ["ordinary", "extreme"])
        def searched(kind, monkeypatch):
            monkeypatch.setattr(SEARCH, "is_ordinary", kind == "ordinary")
            n_examples = max(count // 3, 4) if SEARCH.is_ordinary else count
            accepted = _search(test, strategies, n_examples)
            assert np.mean(accepted) >= LEAST_ACCEPTED_SHARE, "too many examples were refused"

        return searched

    return decorate


def _search(test, strategies, count):
    """Return, for each example, whether none of its calls was refused."""
    accepted = []

    @settings(
        max_examples=count * int(os.environ.get("BNPFAST_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(*strategies)
    @wraps(test)
    def tallied(*arguments, **keywords):
        before = SEARCH.n_refusals
        test(*arguments, **keywords)
        accepted.append(SEARCH.n_refusals == before)

    tallied()
    return accepted


def is_clear(error):
    """Our Python raised it on purpose, with a remedy. The core's statuses name no argument."""
    origin = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = PACKAGE in Path(origin.filename).parents and origin.line.startswith("raise")
    return is_ours and ("; " in str(error) or ", so " in str(error))


def unless_refused(call, /, *arguments, **keywords):
    """The result, or None after a clear refusal of input that is not ordinary."""
    try:
        return call(*arguments, **keywords)
    except (ValueError, TypeError) as error:
        if SEARCH.is_ordinary or not is_clear(error):
            raise
        return None


def attempt(call, /, *arguments, **keywords):
    """Like `unless_refused`, but a refusal counts against the example."""
    found = unless_refused(lambda: [call(*arguments, **keywords)])
    SEARCH.n_refusals += found is None
    return found and found[0]


def assert_finite(*arrays):
    for values in arrays:
        assert np.isfinite(values).all(), values


def assert_within(values, low=-np.inf, high=np.inf):
    """NaN is within nothing."""
    assert np.all((np.asarray(values) >= low) & (np.asarray(values) <= high)), values


def assert_ordered(*arrays, slack=SLACK):
    """Each is no greater than the next."""
    values = np.stack(np.broadcast_arrays(*arrays))
    with np.errstate(all="ignore"):
        is_close = values[:-1] - values[1:] <= slack * np.abs(values[1:]) + 1e-300
    assert np.all((values[:-1] <= values[1:]) | is_close), values


def assert_rising(values, slack=SLACK):
    """Along the last axis."""
    assert_ordered(*np.moveaxis(values, -1, 0), slack=slack)


def assert_estimate(estimate, low=-np.inf, high=np.inf, *, finite=True):
    parts = estimate.draws, estimate.mean, estimate.lower, estimate.median, estimate.upper
    for values in parts:
        assert_within(values, low, high)
    if finite:
        assert_finite(*parts)
    assert_ordered(*parts[2:])


def assert_sound_run(posterior):
    draws = posterior.draws
    assert_finite(*draws.values())
    assert_within(draws["sigma"], 0, 1)
    if "z" in draws:
        assert_within(draws["z"], 0, 1)
    else:
        of_mixtures = () if "log_factor" in draws else ("stretch", "drift", "group_stretch")
        for name in ("concentration", "shift", *of_mixtures):
            assert_within(draws[name], 0)
    assert posterior.converged in (True, False)
    assert "nan" not in str(posterior.summary()).split()
