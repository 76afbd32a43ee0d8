"""Bad questions are refused at the call, and say what to do."""

import numpy as np
import pytest

from tests.unit.fits import short_fit, two_groups

CALLS = {
    r"x\[1\] is NaN": lambda post: post.cdf([0, np.nan]),
    r"x has shape \(2, 2\)": lambda post: post.cdf(np.eye(2)),
    r"p\[0\] is 1.0": lambda post: post.quantile(1),
    "level is 95": lambda post: post.quantile(0.5, level=95),
    "part is 'mine'": lambda post: post.cdf(0, part="mine"),
    "simultaneous is 'yes'": lambda post: post.cdf(0, simultaneous="yes"),
    "both 'a'": lambda post: post.compare("a", "a"),
    "b is 'c'": lambda post: post.compare("a", "c"),
    "level is 0": lambda post: post.compare("a", "b", level=0),
    "loss is 'VI'": lambda post: post.partition("VI"),
    r"rows\[1\] is 120": lambda post: post.coclustering([0, 120]),
    "give row numbers": lambda post: post.coclustering([0.5]),
    "a mask of all the rows": lambda post: post.coclustering([True, False]),
    r"rows is slice\(0.5": lambda post: post.coclustering(slice(0.5, 3)),
    r"rows is \[\[0\], \[1, 2": lambda post: post.coclustering([[0], [1, 2]]),
    "which is empty": lambda post: post.coclustering([]),
    r"y\[0\] is NaN": lambda post: post.log_predictive([np.nan], "a"),
    "'c'": lambda post: post.log_predictive([0, 1], ["a", "c"]),
    "groups": lambda post: post.log_predictive([0, 1]),
    "size is -1": lambda post: post.sample(-1, "a"),
    "draw it in several calls": lambda post: post.sample(10**12, "a"),
    "group is None": lambda post: post.sample(1),
    "takes no checkpoint": lambda post: post.borrowing(checkpoint="unused.npz"),
}


@pytest.mark.parametrize("message", CALLS)
def test_refused_before_any_work(message, monkeypatch):
    posterior = short_fit(*two_groups())
    monkeypatch.setattr(type(posterior._problem), "measures", None)
    with pytest.raises((ValueError, TypeError), match=message):
        CALLS[message](posterior)


def test_one_group_has_nothing_to_borrow():
    with pytest.raises(ValueError, match="only one group"):
        short_fit().borrowing()
