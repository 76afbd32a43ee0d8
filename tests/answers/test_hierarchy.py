"""The answers of a hierarchical fit, each against an exact value or an independent route to it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from scipy import stats

import bnpfast as bnp
from tests.answers.test_exact_scores import assert_loo_is, exact_scores
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import GROUPS, KERNEL, Y, build_process
from tests.shared_files import read_reference
from tests.unit.fits import short_fit

CASES = ["dirichlet", "stable_three_groups", "pitman_yor_drift", "stable_shift_drift"]
ALL_PARTS = bnp.Hierarchical(concentration=2, shift=1.5, stretch=0.4, drift=0.7)
LONG = {"resolution": 0, "chains": 1, "draws": 10_000, "thin": 4}


def reference_case(name):
    case = read_reference("hierarchical")[name]
    parameters = {key: case[key] for key in ("mass", "sigma", "strength") if key in case}
    scales = {key: case[key] for key in ("concentration", "shift", "drift")}
    return case, bnp.Mixture(
        process=build_process(case["process"], **parameters),
        sharing=bnp.Hierarchical(stretch=0, **scales),
        kernel=bnp.Gaussian(**case["kernel"]),
    )


@pytest.mark.parametrize("name", CASES)
def test_a_fit_in_the_datas_units_matches_the_reference(name):
    case, model = reference_case(name)
    post, exact = model.fit(case["y"], case["groups"], rng=0, **LONG), case["exact"]
    traces = {
        "density": post.density(case["x"]).draws[0],
        "mean_n_clusters": post.draws["n_clusters"][0],
        "mean_n_shared": post.draws["n_shared"][0],
    }
    assert_agrees(traces, {key: exact[key] for key in traces})
    assert_allclose(post.coclustering(), exact["coclustering"], atol=0.02)  # 5 standard errors


@pytest.mark.parametrize("name", ["dirichlet", "stable_shift_drift"])
def test_a_row_that_is_left_out_scores_its_exact_predictive_density(name):
    case, model = reference_case(name)
    y, groups = [*case["y"], case["x"][1]], [*case["groups"], 0]
    exact = np.log([case["exact"]["density"][0][1]])
    assert_loo_is(exact, model, y, groups, rows=[-1], draws=4000)


@pytest.mark.parametrize("process", [bnp.Dirichlet(mass=1.5), bnp.Stable(sigma=0.4)], ids=str)
def test_a_new_group_is_like_a_fitted_one_whose_row_says_nothing(process):
    model = bnp.Mixture(process=process, sharing=ALL_PARTS, kernel=bnp.Gaussian(**KERNEL))
    y, x = np.array([-2.1, -1.8, 2.2, -1.5, 2.6, 4.1]), [-3, -1, 1, 4]
    rows = bnp.Interval(np.append(y, -1e6), np.append(y, 1e6))
    fitted = model.fit(rows, [0, 0, 0, 1, 1, 1, 2], rng=0, **LONG)
    unseen = fitted.new_group().cdf(x).draws[0, :, 0]
    blank = fitted.cdf(x).draws[0, :, 2]
    traces = {"first": unseen - blank, "second": unseen**2 - blank**2}
    assert_agrees(traces, dict.fromkeys(traces, np.zeros(4)))


def random_effects(n_groups=40, n=30):
    rng = np.random.default_rng(0)
    shifts, log_stretches = rng.normal(0, [[20], [0.3]], (2, n_groups))
    groups = np.repeat(np.arange(n_groups), n)
    y = 500 + shifts[groups] + 10 * np.exp(log_stretches[groups]) * rng.normal(size=len(groups))
    return y, groups, shifts, log_stretches


@pytest.fixture(scope="module")
def many_groups():
    """The weights are held alike, or groups could also differ by taking different atoms."""
    model = bnp.Mixture(sharing=bnp.Hierarchical(concentration=100))
    return short_fit(*random_effects()[:2], model, warmup=500, draws=500)


def test_how_much_the_groups_vary_is_in_the_datas_units(many_groups):
    *_, shifts, log_stretches = random_effects()
    for name, truth in (("shift", shifts), ("stretch", log_stretches)):
        low, high = np.quantile(many_groups.draws[name], [0.001, 0.999])
        assert truth.std() / 2 < low < truth.std() < high < 2 * truth.std()
    found = many_groups.draws["group_shift"].mean(axis=(0, 1))
    assert stats.linregress(shifts, found).slope == pytest.approx(1, abs=0.15)
    assert "how groups vary" in str(many_groups.summary())


def test_a_new_groups_band_spans_the_fitted_groups(many_groups):
    new, shifts = many_groups.new_group(), random_effects()[2]
    medians = new.quantile(0.5).draws
    assert new.groups == ["new"]
    assert medians.shape[2:] == (1, 1)
    assert medians.std() == pytest.approx(shifts.std(), rel=0.2)
    assert medians.mean() == pytest.approx(500 + shifts.mean(), abs=3)
    assert new.sample(4000, rng=0).std() == pytest.approx(random_effects()[0].std(), rel=0.15)
    assert len(new.plot()) == 1
    assert "has not been seen" in str(new.summary())
    with pytest.raises(ValueError, match=r"needs the data.*a new group's"):
        new.loo()


def test_a_new_groups_weights_are_not_tied_to_the_first_groups():
    """Nothing else varies much, and both are drawn from one seed."""
    sharing = bnp.Hierarchical(concentration=30, shift=0, stretch=0, drift=0)
    y = np.append(0, np.random.default_rng(0).normal(np.tile([0, 20], 1000)))
    groups = np.append(0, 1 + np.arange(2000) // 2 % 100)
    post = short_fit(y, groups, bnp.Mixture(sharing=sharing), warmup=100, draws=400)
    new, first = (fit.cdf(10).draws[:, :, 0].ravel() for fit in (post.new_group(), post))
    assert abs(np.corrcoef(new, first)[0, 1]) < 0.2


@pytest.mark.parametrize("model", [bnp.Mixture(), bnp.Mixture(z=0.5)], ids=["one group", "paper"])
def test_only_a_hierarchy_has_a_new_group(model):
    with pytest.raises(ValueError, match=r"fit Mixture\(sharing=Hierarchical\(\)\)"):
        short_fit(model=model).new_group()


@pytest.fixture(scope="module")
def two_peaks():
    """The second group is 3 higher, and has 80% in the upper peak against the first's 30%."""
    groups, is_upper = np.repeat([0, 1], 500), np.repeat([0, 1, 0, 1], [350, 150, 100, 400])
    y = np.random.default_rng(0).normal(30 * is_upper + 3 * groups)
    return y, is_upper, short_fit(y, groups, warmup=500, draws=200)


def test_clusters_are_where_their_rows_are(two_peaks):
    y, is_upper, post = two_peaks
    partition = post.partition()
    assert_array_equal(partition.labels, 1 - is_upper)
    members = [y[is_upper == 1], y[is_upper == 0]]
    assert_allclose(partition.clusters.location, list(map(np.mean, members)), atol=0.05)
    assert_allclose(partition.clusters.spread, list(map(np.std, members)), rtol=0.05)


def test_shared_mass_is_the_overlap_of_the_weights(two_peaks):
    assert two_peaks[2].compare(0, 1).shared_mass.mean == pytest.approx(0.2 + 0.3, abs=0.03)


@pytest.mark.parametrize("kernel", [bnp.MultivariateGaussian(), bnp.DiagonalGaussian()], ids=str)
@pytest.mark.parametrize("shift", [None, bnp.Gamma(shape=2, rate=0.1)], ids=["default", "given"])
def test_a_marginal_has_its_own_columns_maps(kernel, shift):
    groups = np.arange(60) % 3
    y = np.random.default_rng(0).normal(np.outer(groups, [1, -2]), [1, 0.5]) * [1, 10]
    model = bnp.Mixture(kernel=kernel, sharing=bnp.Hierarchical(shift=shift))
    post = short_fit(y, groups, model, draws=1000)
    marginal = post.marginal(1)
    for name in ("shift", "group_shift", "group_stretch"):
        assert_allclose(marginal.draws[name], post.draws[name][..., 1])
    if shift is not None:
        assert_allclose(post.draws["shift"][..., 0], post.draws["shift"][..., 1])
    x, size = np.array([-45, -20, 0]), 20_000
    for joint, alone, group in ((post, marginal, 2), (post.new_group(), marginal.new_group(), 0)):
        below = (joint.sample(size, joint.groups[group], rng=0)[:, 1:] < x).mean(axis=0)
        # Each draw's unoccupied atoms and drifts are drawn anew, which adds to the error.
        error = np.sqrt(0.25 / size + 2 * 0.01 / 2000)
        assert_array_less(np.abs(below - alone.cdf(x).mean[group]), 4 * error)
    exported = post.to_arviz().posterior
    assert exported["shift"].dims[2:] == ("column",)
    assert exported["group_stretch"].dims[2:] == ("group", "column")


def test_borrowing_scores_single_measures_with_the_same_process():
    model = bnp.Mixture(
        process=bnp.Dirichlet(mass=1.5), sharing=ALL_PARTS, kernel=bnp.Gaussian(**KERNEL)
    )
    post = model.fit(Y, GROUPS[2], resolution=0, draws=100, rng=0)
    scores = post.borrowing(draws=10_000, rng=0).scores
    for name, z in (("pooled", 0), ("separate", 1)):
        exact = exact_scores(Y, Y, GROUPS[2], {"process": "dirichlet", "mass": 1.5}, z)
        assert_allclose(scores[name].pointwise, exact, atol=0.05)
