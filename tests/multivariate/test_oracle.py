"""The oracle for rows of several values, against SciPy and against outside numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.exactness.enumeration import exact_posterior
from tests.exactness.marginal_likelihood import (
    log_box_marginals,
    log_interval_marginals,
    log_wishart_marginals,
)
from tests.multivariate.chains import KERNELS, Y
from tests.shared_files import read_reference


def test_one_row_has_a_student_law():
    kernel = KERNELS["multivariate"]
    df = kernel["df"] - 2
    shape = np.array(kernel["scale"]) * (1 + 1 / kernel["kappa"]) / df
    expected = stats.multivariate_t(kernel["mean"], shape, df).logpdf(Y)
    assert_allclose(log_wishart_marginals(Y, **kernel)[2 ** np.arange(len(Y))], expected)


def test_boxes_in_one_column_are_intervals():
    lower, upper = np.array([[-1.0, 0.4, 0.0], [1.0, 0.4, 1.5]])
    shared = {"mean": 0.3, "kappa": 0.4}
    expected = log_interval_marginals(lower, upper, shape=2.0, scale=0.8, **shared)
    wishart = shared | {"mean": [0.3], "df": 4.0, "scale": [[1.6]]}
    found = log_box_marginals(lower[:, None], upper[:, None], **wishart)
    assert_allclose(found, expected, atol=1e-5)


def test_bivariate_reference():
    case = read_reference("mixture")["stable_bivariate"]
    expected = case.pop("exact")
    found = exact_posterior(**case)
    for name, value in expected.items():
        assert found[name] == pytest.approx(np.array(value), abs=2e-6), name
