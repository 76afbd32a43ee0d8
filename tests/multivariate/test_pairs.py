"""What a pair plot puts on its axes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.multivariate.fits import FRAME, GROUPS, NAMES, Y, blobs, each_kernel, fit


def legend_texts(axes):
    return [text.get_text() for text in axes[0, -1].get_legend().get_texts()]


def test_panels_show_the_marginals_and_the_rows():
    posterior = fit(FRAME, GROUPS)
    axes = posterior.plot(columns=["age", "height"], groups=["b"])
    x, curve = axes[0, 0].lines[0].get_data()
    assert_allclose(curve, posterior.marginal("age").density(x).mean[1])
    dots = np.array(axes[1, 0].collections[0].get_offsets())
    assert_allclose(np.unique(dots, axis=0), np.unique(Y[GROUPS == "b"][:, [2, 0]], axis=0))
    assert (axes[1, 0].get_xlabel(), axes[1, 0].get_ylabel()) == ("age", "height")
    assert legend_texts(axes) == ["b"]


@each_kernel
def test_contours_hold_their_shares_of_new_rows(kernel):
    y = np.random.default_rng(0).normal(size=(300, 3)) @ [[1, 0, 70], [0, 1, 0], [0, 0, 100]]
    posterior = fit(y, kernel=kernel, warmup=200, draws=100)
    contours = posterior.plot(columns=[0, 2])[1, 0].collections[1].get_paths()
    rows = posterior.sample(4000, rng=0)[:, [0, 2]]
    assert_allclose([path.contains_points(rows).mean() for path in contours], [0.9, 0.5], atol=0.04)


@pytest.mark.parametrize(("n_groups", "d", "shown"), [(1, 2, 2), (12, 1, 1), (12, 2, 2), (2, 8, 5)])
def test_the_legend_covers_no_panel(n_groups, d, shown):
    groups = np.arange(len(Y)) % n_groups
    axes = fit(blobs(d=d)[0], groups, bnp.MultivariateGaussian(), draws=5).plot()
    assert axes.shape == (shown, shown)
    assert legend_texts(axes) == (
        ["posterior mean"] if n_groups == 1 else list(map(str, range(n_groups)))
    )
    axes[0, 0].figure.draw_without_rendering()
    box = axes[0, -1].get_legend().get_window_extent()
    assert not any(box.overlaps(ax.bbox) for ax in axes.flat if ax.axison)
    assert all(axes[0, 0].figure.bbox.contains(*corner) for corner in box.corners())


def test_a_fit_without_its_data_has_contours_alone(tmp_path):
    fit(FRAME[NAMES[:2]]).save(tmp_path / "fit.npz", data=False)
    (contours,) = bnp.load(tmp_path / "fit.npz").plot()[1, 0].collections
    assert len(contours.levels) == 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"columns": range(9)}, ValueError, "choose 1 to 8"),
        ({"columns": []}, ValueError, "choose 1 to 8"),
        ({"columns": ["size"]}, ValueError, "column is 'size'"),
        ({"columns": "size"}, TypeError, "pass a list"),
        ({"x": [0.0]}, TypeError, "takes no x"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        fit(blobs(d=9)[0]).plot(**options)
