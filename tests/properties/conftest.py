import pytest
from hypothesis.internal.conjecture import providers


@pytest.fixture(autouse=True)
def examples_that_depend_on_the_test_alone(monkeypatch):
    """Hypothesis also draws constants from every module that happens to be imported."""
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
