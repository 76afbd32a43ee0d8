"""What `MixturePosterior.plot` puts on its axes."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.unit.fits import UNBOUNDED, Y, short_fit, two_groups


@pytest.fixture(scope="module")
def posterior():
    y, groups = two_groups()
    return short_fit(pd.Series(y, name="height"), pd.Series(groups, name="site"))


def curves(ax):
    return {line.get_label(): line.get_ydata() for line in ax.lines}


def histogram(ax):
    (bars,) = ax.patches
    heights, edges, _ = bars.get_data()
    return heights, edges


def legend_texts(legend):
    return [text.get_text() for text in legend.get_texts()]


def test_panels_show_the_posterior(posterior):
    x = np.linspace(-12, 12, 50)
    density, shared = posterior.density(x, level=0.8), posterior.density(x, part="shared")
    for group, ax in enumerate(posterior.plot(x, level=0.8)):
        assert_allclose(curves(ax)["posterior mean"], density.mean[group])
        assert_allclose(curves(ax)["shared part"], shared.mean[group])
        outline = ax.collections[0].get_paths()[0].vertices[:, 1]
        assert set(outline) == {*density.lower[group], *density.upper[group]}
    assert "80% band" in legend_texts(ax.figure.legends[0])


def test_columns_and_groups_name_the_axes(posterior):
    axes = posterior.plot(groups=["b", "a"])
    assert [ax.get_title("left") for ax in axes] == ["site b", "site a"]
    assert axes[0].figure.get_supxlabel() == "height"


def test_one_group_has_no_shared_part():
    (ax,) = short_fit().plot()
    assert list(curves(ax)) == ["posterior mean"]


@pytest.mark.parametrize("n_groups", [1, 2, 5, 12])
def test_each_group_has_a_panel_on_one_x_axis(n_groups):
    axes = short_fit(two_groups()[0], np.arange(120) % n_groups).plot()
    axes[0].figure.canvas.draw()
    assert axes.shape == (n_groups,)
    assert axes[0].figure.axes == list(axes)
    assert set(axes[0].get_shared_x_axes().get_siblings(axes[0])) == set(axes)


@pytest.mark.parametrize("overlaid", [False, True])
def test_users_text_is_not_mathematics(overlaid):
    text = r"$\nonsense{$"
    labels = pd.Series([text, text, "_private", "tab\there"], name=text)
    axes = short_fit(pd.Series(Y, name=text), labels).plot(ax=plt.gca() if overlaid else None)
    axes[0].figure.canvas.draw()  # would raise on that text as mathematics
    titles = [ax.get_title("left") for ax in axes]
    names = legend_texts(axes[0].get_legend()) if overlaid else titles
    assert sum("nonsense" in name or "_private" in name for name in names) >= 2


def test_dates_are_written_briefly():
    days = pd.to_datetime(["2020-01-01", "2020-01-01", "2021-06-30", "2021-06-30"])
    assert short_fit(Y, days).plot()[1].get_title("left") == "2021-06-30"


def test_a_wild_value_is_off_the_axis_but_still_counted():
    y = np.append(two_groups()[0], -9999)
    (ax,) = short_fit(y).plot()
    heights, edges = histogram(ax)
    assert ax.get_xlim()[0] > -100
    assert heights @ np.diff(edges) == pytest.approx(120 / 121)
    assert ax.get_title("right") == "n = 121 (1 off the axis)"


@pytest.mark.parametrize("resolution", ["auto", 0])
@pytest.mark.parametrize(("step", "n_values"), [(1, 9), (0.1, 47), (1 / 7, 101)])
def test_evenly_filled_cells_give_level_bars(step, n_values, resolution):
    y = 3.3 + step * np.repeat(np.arange(n_values), 10)
    (ax,) = short_fit(y, resolution=resolution).plot()
    heights, edges = histogram(ax)
    inside = heights[(edges[:-1] > y.min()) & (edges[1:] < y.max())]
    assert len(inside) > 3
    assert_allclose(inside, 1 / (step * n_values))


def test_tiny_and_constant_groups_get_a_rug():
    y = [*two_groups()[0], *Y, *[0.5] * 30]
    large, tiny, constant = short_fit(y, [0] * 120 + [1] * 4 + [2] * 30).plot([-20, 0, 60])
    assert [len(ax.patches) for ax in (large, tiny, constant)] == [1, 0, 0]
    assert [mark[0, 0] for mark in tiny.collections[0].get_segments()] == sorted(Y)
    assert 0.5 in constant.lines[0].get_xdata()  # or the curve would miss its peak


def test_counts_weigh_the_bars_without_being_expanded():
    counts = 10**8 * np.array([1, 4, 6, 4, 1])
    (ax,) = short_fit(np.arange(5), counts=counts, chains=1).plot()
    heights, _ = histogram(ax)
    assert_allclose(heights[heights > 0], counts / counts.sum())
    assert ax.get_title("right") == "n = 1,600,000,000"


def test_bars_leave_no_gaps_between_logarithms_of_counts():
    y = np.log(np.repeat([1, 2, 3, 4, 5], 200))
    heights, edges = histogram(short_fit(y, model=UNBOUNDED).plot()[0])
    assert heights[(edges[1:] > y.min()) & (edges[:-1] < y.max())].all()
    assert heights @ np.diff(edges) == pytest.approx(1)


def test_each_groups_bars_follow_its_own_rounding():
    y = np.concatenate([np.repeat(np.arange(9), 50), np.repeat(np.arange(900) / 100, 2)])
    coarse, fine = short_fit(y, [0] * 450 + [1] * 1800, UNBOUNDED).plot()
    assert_allclose(histogram(coarse)[1] % 1, 0.5)
    assert np.diff(histogram(fine)[1]).max() < 1


def test_censored_rows_are_ranges_under_the_axis_and_not_bars():
    lower = np.arange(20.0)
    upper = np.where(lower < 10, lower, np.inf)
    (ax,) = short_fit(bnp.Interval(lower, upper), model=UNBOUNDED).plot()
    ranges, observed = ax.collections[:2]
    assert not ax.patches
    assert_allclose(ranges.get_segments()[0][:, 0], [10, ax.get_xlim()[1]])
    assert_allclose(observed.get_offsets()[:, 0], lower[:10])
    assert ax.get_ylim()[0] < 0 == min(ax.get_yticks())
    assert ax.get_title("right") == "n = 20 (10 censored)"


def test_a_rare_censored_row_is_left_out_of_the_bars():
    y = two_groups()[0]
    (ax,) = short_fit(bnp.Interval([*y, 0], [*y, np.inf])).plot()
    heights, edges = histogram(ax)
    assert heights @ np.diff(edges) == pytest.approx(120 / 121)
    assert len(ax.collections[0].get_segments()) == 1


def test_a_frequency_table_is_its_own_histogram():
    (ax,) = short_fit(bnp.Interval([0, 1, 4], [1, 3, 8]), counts=[20, 40, 40]).plot()
    heights, edges = histogram(ax)
    assert_allclose(edges, [0, 1, 3, 4, 8])
    assert_allclose(heights, [0.2, 0.2, 0, 0.1])


@pytest.mark.parametrize("decimals", [2, 15])
def test_piles_are_stems_and_do_not_flatten_the_picture(decimals):
    y = [*np.random.default_rng(0).beta(3, 3, 200).round(decimals), *[0] * 100, 1]
    (ax,) = short_fit(y, model=bnp.Mixture(support=(0, 1)), warmup=300, draws=300).plot()
    heights, edges = histogram(ax)
    assert ax.get_xlim() == (edges[0], edges[-1]) == (0, 1)
    assert heights @ np.diff(edges) == pytest.approx(200 / 301)
    stems, curve = ax.lines
    assert_allclose(stems.get_xydata(), [[0, 1 / 3], [1, 0]], atol=0.02)
    assert ax.get_ylim()[1] < 6 * np.interp(0.5, *curve.get_data())
    assert ax.get_title("right") == "n = 301 (100 at 0, 1 at 1)"


def test_a_posterior_without_its_data_has_the_same_curves_and_no_bars(posterior, tmp_path):
    posterior.save(tmp_path / "fit.npz", data=False)
    loaded = bnp.load(tmp_path / "fit.npz").plot()
    for bare, full in zip(loaded, posterior.plot(loaded[0].lines[0].get_xdata()), strict=True):
        assert_allclose(bare.lines[0].get_xydata(), full.lines[0].get_xydata())
        assert not bare.patches
        assert (bare.get_title("left"), bare.get_title("right")) == (
            full.get_title("left"),
            "n = 60",
        )


def test_long_labels_keep_both_ends():
    first, _ = short_fit(Y, [f"start {'-' * 500} end {k}" for k in (1, 1, 2, 2)]).plot()
    title = first.get_title("left")
    assert (title[:5], title[-5:], len(title)) == ("start", "end 1", 60)


def test_given_axes_are_used(posterior):
    figure, given = plt.subplots(1, 2)
    assert list(posterior.plot(ax=list(given))) == list(given)
    assert plt.get_fignums() == [figure.number]
    assert all(ax.lines and ax.patches for ax in given)


def test_one_axes_overlays_the_groups(posterior):
    (ax,) = posterior.plot(ax=plt.gca())
    assert (len(ax.lines), len(ax.patches)) == (2, 0)
    assert legend_texts(ax.get_legend()) == ["a", "b"]


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        (r"groups\[1\] is 'c'", {"groups": ["a", "c"]}),
        ("groups is 'a'", {"groups": "a"}),
        ("0 groups to draw", {"groups": []}),
        ("x has too few points", {"x": [1, 1]}),
        (r"x\[0\] is NaN", {"x": [np.nan, 1]}),
        ("level is 95", {"level": 95}),
        ("ax is 'left'", {"ax": "left"}),
        ("ax has 0 Axes", {"ax": []}),
    ],
)
def test_bad_arguments_leave_no_figure_behind(posterior, message, arguments):
    with pytest.raises((ValueError, TypeError), match=message):
        posterior.plot(**arguments)
    assert not plt.get_fignums()


def test_too_many_groups_ask_for_a_choice():
    many = short_fit(np.arange(37), range(37))
    with pytest.raises(ValueError, match="choose 1 to 36 with groups="):
        many.plot()
    assert len(many.plot(groups=[36])) == 1


@pytest.mark.parametrize("support", [None, "positive"])
def test_a_group_far_narrower_than_the_others_has_its_own_axis(support):
    y = np.random.default_rng(0).normal([5, 900], [0.2, 90], (100, 2)).ravel()
    post = short_fit(y, [*"ab"] * 100, model=bnp.Mixture(support=support))
    narrow, wide = post.plot()
    (low, high), peak = narrow.get_xlim(), narrow.lines[0].get_ydata().max()
    assert 3 < low < 4.6 < 5.4 < high < 7
    assert 1.5 < peak < narrow.get_ylim()[1]  # the truth is 2
    assert wide.get_xlim()[1] > y.max()
    assert post.compare("a", "b").plot()[0].lines[0].get_ydata().max() > 1.5
    assert post.plot([0, 1000])[0].get_xlim() == (0, 1000)
