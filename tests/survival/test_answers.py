"""The curves must agree with each other draw by draw, and the pictures with the data."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import bnpfast as bnp
from bnpfast import hazards
from bnpfast._core import hazard
from bnpfast._core.columns import hazard_columns
from tests.survival.fits import default_fit, kaplan_meier, short_fit, trial


@pytest.mark.parametrize("kernel", [hazards.Box(), hazards.OrnsteinUhlenbeck()])
def test_each_curve_is_the_integral_of_the_last(kernel):
    posterior = short_fit(*trial(), model=bnp.HazardMixture(kernel=kernel), draws=10)
    t = np.linspace(0, posterior.horizon, 20_001)
    cumulative, survival = posterior.cumulative_hazard(t).draws, posterior.survival(t).draws
    np.testing.assert_allclose(survival, np.exp(-cumulative))
    rates = posterior.hazard(t).draws
    trapezoids_error = t[1] / 2 * np.abs(np.diff(rates)).sum(axis=-1, keepdims=True)
    assert np.all(np.abs(cumulative - cumulative_trapezoid(rates, t, initial=0)) < trapezoids_error)
    area = cumulative_trapezoid(survival, t, initial=0)[..., ::1000]
    np.testing.assert_allclose(posterior.restricted_mean(t[::1000]).draws, area, rtol=1e-4)
    halfway = t[(survival > 0.5).sum(axis=-1)]
    np.testing.assert_allclose(posterior.median().draws, halfway, atol=t[1])


def test_survival_given_a_landmark():
    ends = default_fit().survival([5, 12]).draws
    given = default_fit().survival([5, 12], given=5).draws
    np.testing.assert_allclose(given, ends / ends[..., :1])


def test_a_median_beyond_the_horizon_is_not_reached():
    time, event, groups = trial(200, scales=(5, 40))
    posterior = short_fit(time.clip(max=10), event & (time < 10), groups)
    medians = posterior.median()
    ends = medians.lower[0], medians.upper[0]
    before, after = kaplan_meier(time[:200], event[:200], ends)
    assert before > 0.5 > after
    assert medians.mean[1] == medians.lower[1] == np.inf
    assert medians.probability_reached.tolist() == [1, 0]
    assert "not reached" in str(medians).splitlines()[2]
    assert medians.to_pandas()["median"].tolist() == medians.median.tolist()


def test_comparisons_go_draw_by_draw():
    posterior, t = default_fit(), [0, 4, 15]
    versus = posterior.compare("b", "a", level=0.9)
    for name in ("survival", "restricted_mean"):
        a, b = np.moveaxis(getattr(posterior, name)(t).draws, 2, 0)
        np.testing.assert_allclose(getattr(versus, name)(t).draws, b - a)
    survival = versus.survival(t)
    np.testing.assert_allclose(survival.lower, np.quantile(survival.draws, 0.05, axis=(0, 1)))
    greater = ((survival.draws > 0) + (survival.draws == 0) / 2).mean(axis=(0, 1))
    np.testing.assert_allclose(versus.probability_greater(t), greater)
    a, b = np.moveaxis(posterior.hazard([4, 15]).draws, 2, 0)
    ratio = versus.hazard_ratio([4, 15])
    np.testing.assert_allclose(ratio.draws[a > 0], b[a > 0] / a[a > 0])
    np.testing.assert_array_equal(ratio.mean, ratio.median)
    assert np.all((ratio.lower < 2**-1.3) & (ratio.upper > 2**-1.3))
    assert "hazard ratio" in str(versus)
    assert versus.to_pandas([4, 15]).shape == (9, 4)
    assert (
        posterior.compare("b", "a", t=[4, 15], level=0.9)
        .to_pandas()
        .equals(versus.to_pandas([4, 15]))
    )


def test_a_ratio_of_two_empty_hazards_is_one():
    model = bnp.HazardMixture(kernel=hazards.Increasing(locations=(0.1, 80)))
    ratio = short_fit([1, 2, 3], [1, 1, 1], list("aba"), model=model).compare("a", "b")
    assert ratio.hazard_ratio(0).upper == 1


def test_the_summary_shows_the_counts_and_the_verdict():
    _, event, groups = trial()
    text = str(default_fit().summary())
    row = next(line for line in text.splitlines() if line.startswith("b "))
    assert row.split()[1:3] == ["40", str(event[groups == "b"].sum())]
    assert "Converged." in text
    assert [check.name for check in default_fit().checks] == ["survival"]


def test_the_plot_has_kaplan_meier_steps_and_numbers_at_risk():
    time, event, groups = trial()
    (ax,) = default_fit().plot()
    steps = [line for line in ax.lines if line.get_drawstyle() == "steps-post"]
    texts = [text.get_text() for text in ax.texts]
    for label, line in zip("ab", steps, strict=True):
        own = groups == label
        x, y = line.get_data()
        np.testing.assert_allclose(y, kaplan_meier(time[own], event[own], x))
        row = [str(np.sum(time[own] >= tick)) for tick in ax.get_xticks()]
        end = texts.index(f"at risk: {label}")
        assert texts[end - len(row) : end] == row


@pytest.mark.parametrize(("n_groups", "n_axes"), [(1, 1), (5, 5)])
def test_the_layout_follows_the_groups(n_groups, n_axes):
    time, event, groups = trial(8, scales=[10] * n_groups)
    axes = short_fit(time, event, [f"${label}^{{$" for label in groups]).plot()
    assert len(axes) == n_axes
    axes[0].figure.canvas.draw()  # fails if a label is read as mathematics


def test_plots_on_given_axes():
    _, axes = plt.subplots(2)
    drawn = default_fit().plot([2, 10], groups=["b", "a"], ax=axes)
    assert [ax.get_title("left") for ax in drawn] == ["b", "a"]
    assert axes[0].get_xlim() == (2, 10)


def test_a_simultaneous_band_of_survival_stays_below_1():
    posterior = default_fit()
    times = np.linspace(0.01, posterior.horizon, 60)
    assert posterior.survival(times, level=0.999, simultaneous=True).upper.max() == 1


def test_a_summary_of_many_groups_lists_the_first_with_their_own_medians():
    time = np.random.default_rng(0).exponential(size=450)
    posterior = bnp.HazardMixture().fit(
        time, np.ones(450), np.arange(450) % 45, chains=1, warmup=10, draws=20, rng=0
    )
    table = posterior.summary().sections[1]
    assert [row[3:5] for row in table.rows[1:]] == list(map(posterior.median().in_words, range(40)))
    assert "5 more" in table.footnote


@pytest.mark.parametrize("rate", [0, 3])
def test_quantiles_invert_the_cumulative_hazard_of_very_unequal_atoms(rate):
    """Levels of 1e12 come and go among levels of 1e-3, which a running sum would lose."""
    rng, n_atoms = np.random.default_rng(0), 3000
    starts = rng.uniform(-0.1, 1, n_atoms).clip(0)
    lengths = 10 ** rng.uniform(-15, 0, n_atoms)
    atoms = np.column_stack([starts, starts + lengths, 1e-3 / lengths])
    columns = hazard_columns("urns", 1, 0)
    draws = np.zeros((1, len(columns["draws"])))  # the count of atoms comes first
    groups = np.zeros((1, 1, len(columns["groups"])))
    draws[0, 0], groups[0, 0, 0] = n_atoms, n_atoms // 2

    def evaluate(curve, points):
        options = {"curve": hazard.CURVES[curve], "rate": rate, "first_group": 0, "n_groups": 1}
        return hazard.curves(
            (draws, groups, atoms, np.empty((0, 0))), points[None], **options
        ).ravel()

    times = np.linspace(0.01, 0.99, 50)
    np.testing.assert_allclose(evaluate("inverse", evaluate("cumulative", times)), times, rtol=1e-9)
