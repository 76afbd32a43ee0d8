"""What any call may do: give sound numbers, or refuse in our own words. Warnings are errors."""

import os
import traceback
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings

import bnpfast as bnp

PACKAGE = Path(bnp.__file__).parent
SLACK = 1e-9  # for rounding


def examples(count):
    """BNPFAST_EXAMPLES=50 runs fifty times as many."""
    return settings(
        max_examples=count * int(os.environ.get("BNPFAST_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def is_clear(error):
    """Our Python raised it on purpose, with a remedy. The core's statuses name no argument."""
    origin = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = PACKAGE in Path(origin.filename).parents and origin.line.startswith("raise")
    return is_ours and ("; " in str(error) or ", so " in str(error))


def attempt(call, /, *arguments, **keywords):
    """The result, or None after a clear refusal."""
    try:
        return call(*arguments, **keywords)
    except (ValueError, TypeError) as error:
        if not is_clear(error):
            raise
        return None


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
    assert_within(draws["z"], 0, 1)
    assert posterior.converged in (True, False)
    assert "nan" not in str(posterior.summary()).split()
