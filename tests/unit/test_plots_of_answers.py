"""What the plots of counts, partitions, comparisons and traces put on their axes."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bnpfast.mixture.clusters.tables import ClusterTable
from bnpfast.plots.sharing import plot_sharing
from tests.unit.fits import Y, short_fit, two_groups

TABLE = ClusterTable(
    groups=["a", "b"],
    columns=None,
    location=np.array([5.0, -1.0, 2.0]),
    spread=np.ones(3),
    rows=np.array([[600.0, 999], [400, 0], [0, 1]]),
    probability_shared=np.array([0.9, 0.25, 0]),
)


@pytest.fixture(scope="module")
def posterior():
    y, groups = two_groups()
    return short_fit(pd.Series(y, name="height"), pd.Series(groups, name="site"))


def texts(artists):
    return [artist.get_text() for artist in artists]


def sharing(table, groups=None):
    return plot_sharing(table, groups, None, group_name=None, value_name=None)


def overlap(artists):
    boxes = [artist.get_window_extent() for artist in artists]
    return any(box.count_overlaps(boxes[:k]) for k, box in enumerate(boxes) if k)


def test_each_row_of_bars_is_a_law_of_the_number_of_clusters(posterior):
    counts = posterior.n_clusters()
    ax = counts.plot()
    assert texts(ax.get_yticklabels()) == ["total", "shared", "site a", "site b"]
    laws = [counts.total, counts.shared, *counts.by_group]
    for law, bars, note in zip(laws, ax.patches, ax.texts, strict=True):
        tops, edges, floor = bars.get_data()
        heights, k = tops[::2] - floor, np.rint(edges[::2]).astype(int)
        assert_allclose(heights / heights.sum(), law[k], atol=1e-12)
        assert note.get_text() == f"P({law.argmax()}) = {law.max():.2f}"


def test_one_group_has_nothing_shared():
    one = short_fit()
    assert texts(one.n_clusters().plot().get_yticklabels()) == ["total"]
    assert texts(one.partition().plot().get_xticklabels()) == ["all rows"]


def test_the_map_has_the_tables_numbers_in_order_of_location():
    ax = sharing(TABLE)
    weights, shared = (mesh.get_array() for mesh in ax.collections)
    assert_allclose(weights.filled(np.nan), [[0.4, np.nan], [np.nan, 0.001], [0.6, 0.999]])
    assert_allclose(shared[:, 0], [0.25, 0, 0.9])
    assert texts(ax.texts) == ["40%", "<1%", "60%", ">99%", "25%", "0%", "90%"]
    rows = ["#1 at -1 (n = 400)", "#2 at 2 (n = 1)", "#0 at 5 (n = 1,599)"]
    assert texts(ax.get_yticklabels()) == rows


def test_the_map_names_the_columns(posterior):
    ax = posterior.partition().plot(groups=["b", "a"])
    assert texts(ax.get_xticklabels()) == ["b", "a", "P(shared)"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("site", "cluster, by\nheight")


def test_the_map_leaves_out_clusters_that_the_chosen_groups_lack():
    assert [name[:2] for name in texts(sharing(TABLE, ["a"]).get_yticklabels())] == ["#1", "#0"]


def test_clusters_in_several_dimensions_keep_their_order():
    ax = sharing(replace(TABLE, location=np.ones((3, 2))))
    assert texts(ax.get_yticklabels()) == ["#0 (n = 1,599)", "#1 (n = 400)", "#2 (n = 1)"]


def test_far_off_locations_are_told_apart():
    ax = sharing(replace(TABLE, location=1e9 + np.array([0.25, 0.5, np.nan])))
    names = [name.split(" (")[0] for name in texts(ax.get_yticklabels())]
    assert names == ["#0 at 1000000000.25", "#1 at 1000000000.5", "#2"]


def test_dozens_of_clusters_in_twelve_groups_stay_readable_and_add_up():
    rows = np.random.default_rng(0).integers(0, 50, (60, 12)) * (np.arange(12) < 11.0)
    rows[-1] = np.arange(12) == 11  # the smallest cluster is all of the last group
    groups = [f"site {g}" for g in range(12)]
    by_cluster = {"location": np.arange(60.0), "probability_shared": np.ones(60)}
    ax = sharing(replace(TABLE, groups=groups, rows=rows, **by_cluster))
    ax.figure.draw_without_rendering()
    assert_allclose(ax.collections[0].get_array().sum(axis=0), 1)
    assert texts(ax.get_yticklabels())[-2:] == ["#59 at 59 (n = 1)", "20 more"]
    assert not overlap(ax.get_yticklabels())
    assert not overlap(ax.texts[:36])


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_comparison_draws_its_differences_and_bands(posterior, simultaneous):
    comparison = posterior.compare("b", "a", level=0.8)
    axes = comparison.plot(np.linspace(-12, 12, 30), simultaneous=simultaneous)
    curves = {comparison.density: "mean", comparison.cdf: "mean", comparison.quantile: "median"}
    for ax, (curve, centre) in zip(axes, curves.items(), strict=True):
        x, drawn = ax.lines[0].get_data()
        estimate = curve(x, simultaneous=simultaneous)
        assert_allclose(drawn, getattr(estimate, centre))
        outline = ax.collections[0].get_paths()[0].vertices[:, 1]
        assert set(outline) == {*estimate.lower, *estimate.upper}
    assert axes[0].get_xlabel() == "height"
    assert axes[0].figure.get_suptitle().startswith("site b minus site a: 80% band")


def test_traces_are_the_draws_of_each_chain(posterior):
    axes = posterior.plot_traces(["kappa", "n_clusters", "shared_weight[b]"])
    draws = posterior.draws
    expected = {
        "kappa": draws["kappa"],
        "n_clusters[a]": draws["n_clusters"][..., 0],
        "n_clusters[b]": draws["n_clusters"][..., 1],
        "shared_weight[b]": draws["shared_weight"][..., 1],
    }
    assert [ax.get_title("left") for ax in axes] == list(expected)
    for ax, values in zip(axes, expected.values(), strict=True):
        assert_array_equal([line.get_ydata() for line in ax.lines], values)


def test_usual_traces_leave_out_constants_and_long_arrays():
    twelve = short_fit(two_groups()[0], np.arange(120) % 12)
    names = {ax.get_title("left") for ax in twelve.plot_traces()}
    assert {"kappa", "shift", "n_clusters_total"} <= names
    assert not {"sigma", "drift", "n_clusters[0]"} & names


def test_a_long_trace_is_thinned_and_keeps_its_draw_numbers():
    long = short_fit(chains=1, draws=4001)
    numbers, values = long.plot_traces("sigma")[0].lines[0].get_data()
    assert len(numbers) <= 2000
    assert_array_equal(values, long.draws["sigma"][0, numbers])


def plots(posterior):
    """Each plot, and how many axes it takes."""
    return {
        posterior.n_clusters().plot: 1,
        posterior.partition().plot: 1,
        posterior.compare(*posterior.groups).plot: 3,
        lambda ax=None: posterior.plot_traces("n_clusters", ax=ax): 2,
    }


def test_given_axes_are_used(posterior):
    for plot, n_axes in plots(posterior).items():
        figure, given = plt.subplots(n_axes)
        assert_array_equal(plot(ax=given), given)
        assert plt.gcf() is figure
        assert all(ax.has_data() for ax in figure.axes)
        with pytest.raises(ValueError, match=f"ax has 4 Axes; give {n_axes}"):
            plot(ax=[figure.axes[0]] * 4)


def test_users_text_is_not_mathematics():
    text = r"$\no{$"
    named = short_fit(pd.Series(Y, name=text), pd.Series([text, text, "a\nb", "a\nb"], name=text))
    for plot in plots(named):
        plot()
        plt.gcf().draw_without_rendering()  # would raise on that text as mathematics
        assert any(r"\$\no{\$" in found for found in texts(plt.gcf().findobj(plt.Text)))


@pytest.mark.parametrize(
    ("names", "message"),
    [("sigm", "names has 'sigm'; choose from .*sigma"), (3, "names has 3"), ([], "0 traces")],
)
def test_bad_names_leave_no_figure_behind(posterior, names, message):
    with pytest.raises(ValueError, match=message):
        posterior.plot_traces(names)
    assert not plt.get_fignums()
