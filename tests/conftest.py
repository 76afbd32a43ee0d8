import os
import sys

import pytest

# These build and install the package, so they run only when named: `make test-install`.
collect_ignore = ["packaging"]

# Plots must not open windows, here or in subprocesses.
os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
