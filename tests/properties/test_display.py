"""Any fit can be drawn, and turned into tables."""

import matplotlib.pyplot as plt
import numpy as np
from hypothesis import strategies as st

import bnpfast as bnp
from tests.properties import inputs
from tests.properties.outcomes import assert_finite, attempt, examples
from tests.properties.test_mixture import fit_within, intervals, supports


def check_plots(*plots):
    try:
        for axes in filter(lambda drawn: drawn is not None, map(attempt, plots)):
            for ax in np.ravel(axes):
                assert_finite(ax.get_xlim(), ax.get_ylim())
    finally:
        plt.close("all")


def check_tables(*answers):
    for answer in answers:
        assert len(answer.to_pandas()) > 0


@examples(8, st.data(), inputs.SIZES, inputs.RUNS)
def test_a_mixture(data, n, run):
    y = data.draw(inputs.columns(n))
    recorded = data.draw(st.one_of(st.just(y), intervals(y)))
    post = attempt(
        fit_within, bnp.Mixture(), data.draw(supports(y)), recorded, np.arange(n) % 2, **run
    )
    if post is not None:
        answers = [post, post.partition(), post.n_clusters()]
        answers += [post.compare(0, 1)] if n > 1 else []
        check_tables(*answers, post.summary(), post.cdf(y))
        check_plots(*(answer.plot for answer in answers), lambda: post.plot_traces("scale"))


@examples(5, st.data(), inputs.SIZES, inputs.RUNS)
def test_several_measurements(data, n, run):
    y = np.column_stack([data.draw(inputs.columns(n)), np.sin(np.arange(n))])
    if (post := attempt(bnp.Mixture().fit, y, **run)) is not None:
        check_tables(post, post.partition(), post.summary(), post.density(y))
        check_plots(post.plot)


@examples(6, st.data(), inputs.SIZES, inputs.RUNS)
def test_a_hazard_mixture(data, n, run):
    time, event = np.abs(data.draw(inputs.columns(n))), np.arange(n) % 3 < 2
    if (post := attempt(bnp.HazardMixture().fit, time, event, np.arange(n) % 2, **run)) is not None:
        check_tables(post, post.summary(), post.median(), post.survival(time))
        check_plots(post.plot)
