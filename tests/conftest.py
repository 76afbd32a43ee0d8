import gc
import os
import sys

import pytest

# These build and install the package, so they run only when named: `make test-install`.
collect_ignore = ["packaging"]

# Plots must not open windows, here or in subprocesses.
os.environ["MPLBACKEND"] = "Agg"


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk through all the imported libraries


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def spread(monkeypatch):
    """Curves leave the smallest atoms spread out everywhere, as all other answers do."""
    monkeypatch.setattr("bnpfast.mixture.curves.draws.ATOM_RATIO", 0)


@pytest.fixture(params=[0, 1e300], ids=["spread", "broken"])
def one_law(request, monkeypatch):
    """All points take the same atoms. tests/answers/test_far_out.py ties the default to these."""
    monkeypatch.setattr("bnpfast.mixture.curves.draws.ATOM_RATIO", request.param)
