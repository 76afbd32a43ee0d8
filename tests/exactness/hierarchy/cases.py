"""Tiny samples, and models of them, that several sets of tests share."""

from dataclasses import replace

import numpy as np
from scipy import stats

from tests.exactness.cases import ONE_OF_EACH
from tests.exactness.chains import KERNEL
from tests.exactness.hierarchy.enumeration import Case

STABLE, DIRICHLET, GENERALIZED_GAMMA, PITMAN_YOR = ONE_OF_EACH
LEARNT_SCALES = {
    "concentration": stats.fisk(2, scale=2.0),
    "shift": stats.fisk(3, scale=0.7),
    "stretch": stats.gamma(4, scale=0.1),
    "drift": stats.fisk(3, scale=0.7),
}
LEARNT_KERNEL = {
    "mean": stats.norm(0.5, 0.7),
    "kappa": stats.gamma(4, scale=0.1),
    "shape": 2.0,
    "scale": stats.gamma(4, scale=0.2),
}


def with_rows(case, groups, lower, upper=None):
    lower, upper = (
        np.reshape(ends, (len(groups), -1)).astype(float)
        for ends in (lower, lower if upper is None else upper)
    )
    return replace(case, groups=groups, lower=lower, upper=upper)


_Y = np.c_[[-1.6, -1.1, 1.9, -0.6, 2.6]]
WEIGHTS_ONLY = Case(STABLE, KERNEL, (0, 0, 0, 1, 1), _Y, _Y, np.c_[[-1.3, 2.0]], concentration=1.5)
FIXED = replace(
    WEIGHTS_ONLY, process=PITMAN_YOR, shift=0.5, stretch=0.4, drift=0.8, shift_units=(1.6,)
)
LEARNT = replace(FIXED, process=GENERALIZED_GAMMA, **LEARNT_SCALES)
NO_DRIFT = replace(LEARNT, process=STABLE, drift=0.0)
LEARNT_BASE = replace(FIXED, process=DIRICHLET, kernel=LEARNT_KERNEL)

# Equal neighbours reach the core as one entry with a count.
_ROUNDED = (0, 0, 0, 1, 1), [-2, -2, 1.5, -1, 2], [-1, -1, 2.5, 0, 3]
_CENSORED = (0, 0, 0, 1, 1), [-2, -2, 1.5, -np.inf, 2], [-1, -1, np.inf, 0, 2.5]
ROUNDED = with_rows(LEARNT, *_ROUNDED)
ROUNDED_NO_DRIFT = with_rows(replace(NO_DRIFT, kernel=LEARNT_KERNEL), *_ROUNDED)
CENSORED = with_rows(FIXED, *_CENSORED)
TIED = with_rows(FIXED, (0, 0, 1, 1, 2), [-1.4, -1.4, 1.0, 1.0, -0.5])

_PAIRS = [[-1.2, -0.6], [0.9, 1.1], [-0.5, -0.9], [-0.2, 0.3]]
_PLANE = replace(FIXED, x=np.array([[-0.8, -0.5], [1.0, 0.2]]), shift_units=(1.4, 0.6), stretch=0.3)
DIAGONAL = with_rows(replace(_PLANE, drift=LEARNT_SCALES["drift"]), (0, 0, 1, 1), _PAIRS)
WISHART = {"mean": 0.2, "kappa": 0.4, "df": 4.0, "scale": [[1.5, 0.9], [0.9, 1.2]]}
MULTIVARIATE = replace(DIAGONAL, kernel=WISHART, shift=LEARNT_SCALES["shift"])
_WIDTHS = np.array([[1.5, 0], [0, 0], [0, 1.5], [0, 0]])
BOXES = replace(DIAGONAL, kernel=WISHART, drift=0.8, upper=DIAGONAL.lower + _WIDTHS)
