"""Arrays are held to their annotations, which NumPy's releases represent differently."""

from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from bnpfast.storage.declared_types import conforms


@pytest.mark.parametrize(
    ("hint", "right", "wrong"),
    [
        (NDArray[np.float64], np.zeros(1), "text"),
        (NDArray[np.float64] | None, None, 3),
        (NDArray[np.uintp], np.zeros(1, np.uintp), np.zeros(1)),
        (NDArray[np.unsignedinteger[Any]], np.zeros(1, np.uint8), np.zeros(1)),
        (NDArray[Any], np.zeros(1, np.float32), np.array(["text"])),
    ],
)
def test_arrays(hint, right, wrong):
    assert conforms(right, hint)
    assert not conforms(wrong, hint)
