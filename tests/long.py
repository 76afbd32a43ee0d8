"""Cases that vary what others already test. `make test` leaves them to `make test-long`."""

from itertools import product

import pytest


def long(cases):
    return [pytest.param(*_values(case), marks=pytest.mark.long) for case in cases]


def crossed(first, second):
    """Every pair. `make test` takes just enough of them to use each member of both lists."""
    in_turn = {(k % len(first), k % len(second)) for k in range(max(len(first), len(second)))}
    return [
        pytest.param(*_values(a), *_values(b), marks=() if (i, j) in in_turn else pytest.mark.long)
        for (i, a), (j, b) in product(enumerate(first), enumerate(second))
    ]


def _values(case):
    """A plain tuple holds several arguments."""
    return case if type(case) is tuple else (case,)
