"""What a fitted mixture reports."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import trapezoid

import bnpfast as bnp
from bnpfast.results import estimate
from tests.shared_files import read_data
from tests.unit.fits import PAPER, assert_same_draws, short_fit, two_groups

X = np.linspace(-12, 12, 25)
PROCESSES = [bnp.Stable(), bnp.Dirichlet(), bnp.GeneralizedGamma(), bnp.PitmanYor()]
UNMOVED = bnp.Mixture(sharing=bnp.Hierarchical(shift=0, stretch=0))


@pytest.fixture(scope="module")
def posterior():
    return short_fit(*two_groups(), warmup=500, draws=500)


@pytest.mark.parametrize(
    "sharing",
    [
        {"z": 0},
        {"z": 0.5},
        {"z": 1},
        {"sharing": bnp.Hierarchical(shift=2, stretch=0.1, drift=0.5)},
    ],
    ids=str,
)
@pytest.mark.parametrize("process", PROCESSES, ids=lambda process: type(process).__name__)
@pytest.mark.usefixtures("one_law")
def test_every_draw_of_the_density_integrates_to_one(process, sharing):
    """This kernel keeps components wide enough, and near enough, for the grid to see them all."""
    kernel = bnp.Gaussian(mean=0, kappa=0.1, shape=10, scale=10)
    fit = short_fit(*two_groups(4), bnp.Mixture(process=process, kernel=kernel, **sharing))
    x = np.linspace(-100, 100, 2001)
    assert_allclose(trapezoid(fit.density(x).draws, x), 1, rtol=1e-6)


def test_the_default_density_integrates_to_one(posterior):
    x = np.sinh(np.linspace(-9, 9, 3001))
    assert_allclose(trapezoid(posterior.density(x).mean, x), 1, atol=2e-3)


def test_the_parts_add_up(posterior):
    whole, shared, own = (posterior.density(X, part=p).draws for p in ("all", "shared", "own"))
    assert_allclose(shared + own, whole, rtol=1e-9)
    assert min(shared.min(), own.min()) >= 0


@pytest.mark.parametrize("model", [PAPER, UNMOVED], ids=["urns", "hierarchy"])
def test_the_shared_part_is_where_the_groups_meet(model):
    """With a shift, the default finds that one group is the other moved by 8, and shares all."""
    posterior, x = short_fit(*two_groups(), model, warmup=500, draws=500), [-8, 0, 8]
    fraction = posterior.density(x, part="shared").mean / posterior.density(x).mean
    assert (fraction[:, 1] > 0.5).all()
    assert max(fraction[0, 0], fraction[1, 2]) < 0.5


def test_separate_groups_share_nothing():
    fit = short_fit(*two_groups(), bnp.Mixture(z=1))
    assert not fit.draws["n_shared"].any()
    assert not fit.density(X, part="shared").draws.any()


def test_pooled_groups_have_one_density():
    draws = short_fit(*two_groups(), bnp.Mixture(z=0)).density(X).draws
    assert_allclose(draws[:, :, 0], draws[:, :, 1], rtol=1e-9)


def test_counts_of_two_groups_add_up(posterior):
    draws = posterior.draws
    assert_array_equal(draws["n_clusters"].sum(-1), draws["n_clusters_total"] + draws["n_shared"])


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_bands_are_quantiles_of_the_draws(posterior, level):
    density = posterior.density(X, level=level)
    assert density.draws.shape == (2, 500, 2, len(X))
    assert_allclose(density.mean, density.draws.mean(axis=(0, 1)))
    ends = np.quantile(density.draws, [(1 - level) / 2, (1 + level) / 2], axis=(0, 1))
    assert_allclose([density.lower, density.upper], ends)


def test_blocks_do_not_change_the_result(posterior, monkeypatch):
    def evaluate():
        density = posterior.density(X)
        return density.draws, density.mean, density.lower, density.upper

    at_once = evaluate()
    monkeypatch.setattr(estimate, "_BLOCK_VALUES", 1)
    for in_blocks, expected in zip(evaluate(), at_once, strict=True):
        assert_allclose(in_blocks, expected, rtol=1e-12)


def test_a_points_draws_do_not_depend_on_the_other_points(posterior):
    assert_allclose(posterior.density(X[::-7]).draws, posterior.density(X).draws[..., ::-7])


@pytest.mark.parametrize(("x", "n_points"), [([], 0), (1.5, 1), ([-1e308, 1e308], 2)])
def test_the_group_axis_is_there_for_one_group_and_any_points(x, n_points):
    mean = short_fit().density(x).mean
    assert mean.shape == (1, n_points)
    assert np.isfinite(mean).all()


def test_fixed_parameters_come_back_as_given():
    kernel = {"mean": 20, "kappa": 0.5, "scale": 30}
    process = bnp.GeneralizedGamma(sigma=0.25, mass=3)
    draws = short_fit(
        model=bnp.Mixture(process=process, z=0.3, kernel=bnp.Gaussian(**kernel))
    ).draws
    for name, value in (kernel | {"sigma": 0.25, "mass": 3, "z": 0.3}).items():
        assert_allclose(draws[name], value, err_msg=name)


def test_draws_are_read_only(posterior):
    assert not any(values.flags.writeable for values in posterior.draws.values())


def test_pickling(posterior):
    copy, density = pickle.loads(pickle.dumps((posterior, posterior.density(X))))
    assert_same_draws(copy, posterior)
    assert (copy.model, copy.groups) == (posterior.model, posterior.groups)
    assert str(copy.summary()) == str(posterior.summary())
    assert_array_equal(density.upper, posterior.density(X).upper)


def test_nothing_is_stored_per_draw_and_row():
    y, groups = two_groups(2000)
    n_draws = 400
    stored = len(pickle.dumps(short_fit(y, groups, chains=1, draws=n_draws)))
    assert stored < n_draws * len(y)  # under one byte for each


@pytest.mark.filterwarnings("ignore::bnpfast.ConvergenceWarning")  # the summary says more
@pytest.mark.parametrize(
    ("name", "value", "group"),
    [("faithful", "eruptions", None), ("faithful", "waiting", None), ("cpp", "dde", "hosp")],
)
def test_real_data_converge_with_defaults(name, value, group):
    table = read_data(name)
    posterior = bnp.Mixture().fit(table[value], table.get(group), rng=0)
    assert posterior.converged, str(posterior.summary())
