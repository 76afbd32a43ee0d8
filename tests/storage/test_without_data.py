"""A file saved with data=False holds no row, and still answers what needs none."""

import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnpfast as bnp
from tests.storage.cases import reloaded
from tests.unit.fits import PAPER, short_fit

# An odd number of rows, so that the median is one of them, and one far from the rest.
Y = np.append(np.random.default_rng(3).normal(np.repeat([50, 60], 15)), 80.123456)
GROUPS = np.arange(len(Y)) % 2
MODELS = {
    "hierarchy": bnp.Mixture(),
    "positive": bnp.Mixture(support="positive"),
    "urns": PAPER,
    "positive urns": replace(PAPER, support="positive"),
}


@pytest.fixture(scope="module", params=MODELS)
def posterior(request):
    return short_fit(Y, GROUPS, MODELS[request.param], draws=50)


def test_what_the_file_holds(posterior, tmp_path):
    shared = reloaded(posterior, tmp_path, data=False)
    with np.load(tmp_path / "fit.npz") as archive:
        tree = archive["bnpfast_tree"].item().decode()
        arrays = {name for name in archive.files if not name.startswith("bnpfast_")}
    tables = {f"run.draws.{name}" for name in ("draws", "groups", "atoms")}
    tables |= {"run.draws.parts"} if posterior.model.sharing else set()
    assert arrays == {"groups.sizes", *tables}
    # A new section must be judged safe to share before it joins this list.
    held = {name for name, value in json.loads(tree).items() if value}
    of_problem = {"model", "kernel_family", "groups", "columns", "notes"}
    assert held == {"kind", *of_problem, "draw_columns", "run"}
    numbers = np.array(re.findall(r"\d+\.\d+", tree), float)
    assert not np.isclose(numbers[:, None], [*Y, *np.log(Y)], rtol=1e-5).any()
    assert all(end.is_integer() for end in shared._problem.columns[0].plot_range)
    assert (posterior._run.records.atom("lone_entry") >= 0).any()  # the rank of a row that is alone
    assert (shared._run.records.atom("lone_entry") == -1).all()


ANSWERS = {
    "density": lambda fit: fit.density([49, 55, 61]).draws,
    "cdf": lambda fit: fit.cdf([49, 55, 61], part="shared").upper,
    "quantile": lambda fit: fit.quantile([0.1, 0.9]).mean,
    "log_predictive": lambda fit: fit.log_predictive([50, 70], [0, 1]),
    "sample": lambda fit: fit.sample(9, 0, rng=0),
    "compare": lambda fit: fit.compare(0, 1).probability_greater.mean,
    "n_clusters": lambda fit: fit.n_clusters().total,
    # A group's shift is that of the centre, which has moved.
    "draws": lambda fit: fit.to_pandas().filter(regex="^(?!group_shift)").to_numpy(float),
    "checks": lambda fit: [(check.rhat, check.ess, fit.converged) for check in fit.checks],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_answers_that_need_no_rows(name, posterior, tmp_path):
    shared = reloaded(posterior, tmp_path, data=False)
    assert_allclose(ANSWERS[name](shared), ANSWERS[name](posterior), rtol=1e-6, atol=1e-12)


def test_the_maps_move_with_the_origin_and_do_not_give_it_away(tmp_path):
    posterior = short_fit(Y, GROUPS, draws=50)
    shared = reloaded(posterior, tmp_path, data=False)
    scaling = posterior._problem.scaling
    offset = (scaling.centre - shared._problem.scaling.centre) / scaling.spread
    moved = shared.draws["group_shift"] - posterior.draws["group_shift"]
    assert_allclose(moved / scaling.spread, offset * (1 - shared.draws["group_stretch"]))
    # Anyone can draw a new group's original shift again, from the draw's seed.
    old, new = (fit._run.records for fit in (posterior, shared))
    stretches = new.draw("new_stretch[0]")
    revealed = (new.draw("new_shift[0]") - old.draw("new_shift[0]")) / (1 - stretches)
    assert_allclose(revealed, round(16 * offset) / 16, atol=1e-9)
    before, after = (fit.new_group().quantile(0.5).draws.ravel() for fit in (posterior, shared))
    assert (np.abs(after - before) <= (np.abs(1 - stretches) / 32 + 1e-6) * scaling.spread).all()


def test_stretches_about_the_median_alone_are_refused(tmp_path):
    def fit(**scales):
        return short_fit(Y, GROUPS, bnp.Mixture(sharing=bnp.Hierarchical(**scales)))

    with pytest.raises(ValueError, match="draws give that row away"):
        fit(shift=0).save(tmp_path / "fit.npz", data=False)
    assert not (tmp_path / "fit.npz").exists()
    assert (reloaded(fit(shift=0, stretch=0), tmp_path, data=False).draws["group_shift"] == 0).all()


def test_a_new_group_can_be_saved(tmp_path):
    new = short_fit(Y, GROUPS).new_group()
    assert_allclose(reloaded(new, tmp_path).cdf([50, 60]).draws, new.cdf([50, 60]).draws)


def test_it_can_be_summarised_pickled_and_saved_again(posterior, tmp_path):
    shared = reloaded(posterior, tmp_path, data=False)
    again = reloaded(pickle.loads(pickle.dumps(shared)), tmp_path)
    assert str(again.summary()) == str(shared.summary())
    assert str(again.summary()).startswith("Mixture of 31 rows in 2 groups")


def test_it_is_plotted_without_histograms(posterior, tmp_path):
    axes = reloaded(posterior, tmp_path, data=False).plot()
    assert [(bool(ax.lines), bool(ax.patches)) for ax in axes] == [(True, False)] * 2


@pytest.mark.parametrize(
    "ask",
    [
        lambda fit: fit.resume(draws=1),
        lambda fit: fit.loo(),
        lambda fit: fit.waic(),
        lambda fit: fit.partition(),
        lambda fit: fit.predict([50], 0),
        lambda fit: fit.membership([50], 0),
        lambda fit: fit.coclustering([0, 1]),
        lambda fit: fit.predictive_check(np.mean, 0),
        lambda fit: fit.borrowing(),
    ],
)
def test_the_rest_is_refused(ask, posterior, tmp_path):
    with pytest.raises(ValueError, match=r"needs the data.*data=False"):
        ask(reloaded(posterior, tmp_path, data=False))
