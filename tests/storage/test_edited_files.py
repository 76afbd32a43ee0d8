"""A file that was edited, and its checksum mended, is refused or gives sound answers."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import bnpfast as bnp
from tests.storage.cases import LAYOUTS
from tests.storage.edits import rewrite, write_edited
from tests.unit.fits import short_fit

KINDS = """
    counted counted_cells diagonal intervals late_entry late_entry_no_data multivariate_rounded
    positive_no_data rounded_late_entry hazard_all_kinds hazard_row hazard_causes_no_data
    regression regression_no_data
"""
HERE = Path(__file__).parent
FILES = [
    *sorted(HERE.glob("format_1/*.npz")),
    *(HERE / f"format_2/fits/{name}.npz" for name in KINDS.split()),
    HERE / "format_2/checkpoints/sampling.npz",
]
N_EDITS = 60  # of each file
TIMES = [0.25, 1]


def rows_for(post):
    return np.outer([0, 1], np.ones(len(post.columns))).squeeze()


MIXTURE_ANSWERS = [
    lambda post: post.density(rows_for(post)).mean,
    lambda post: post.marginal(0).cdf([0]).mean,
    lambda post: post.marginal(0).quantile([0.5]).mean,
    lambda post: str(post.compare("a", "b")),
    lambda post: str(post.n_clusters()),
    lambda post: str(post.partition()),
    lambda post: post.membership(rows_for(post), "a"),
    lambda post: post.coclustering([0, 1]),
    lambda post: np.exp(post.log_predictive(rows_for(post), "a")),
    lambda post: post.sample(3, "a", rng=0),
    lambda post: post.loo().elpd,  # a row that no entry comes from has no term of its own
]
SURVIVAL_ANSWERS = [
    lambda post: post.survival(TIMES).mean,
    lambda post: post.hazard(TIMES).mean,
    lambda post: post.cumulative_hazard(TIMES).mean,
    lambda post: post.restricted_mean(1).mean,
    lambda post: str(post.median()),
    lambda post: str(post.compare("a", "b")),
]
REGRESSION_ANSWERS = [
    lambda post: post.cdf(TIMES).mean,
    lambda post: post.at([50, "II"]).quantile([0.5]).mean,
    lambda post: np.exp(post.log_predictive([1], "a", covariates={"age": [50], "stage": ["I"]})),
    lambda post: post.loo().elpd,
]
COMMON_ANSWERS = [
    repr,
    lambda post: str(post.summary()),
    lambda post: np.concatenate([values.ravel() for values in post.draws.values()]),
    lambda post: post.resume(draws=2, threads=1).draws["mass"],
]


def count_answers(post, edit):
    kinds = {bnp.MixturePosterior: MIXTURE_ANSWERS, bnp.RegressionPosterior: REGRESSION_ANSWERS}
    own = kinds.get(type(post), SURVIVAL_ANSWERS)
    count = 0
    for number, ask in enumerate(own + COMMON_ANSWERS):
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = ask(post)
        except ValueError:
            continue
        assert isinstance(answer, str) or np.isfinite(answer).all(), f"answer {number}, as {edit}"
        count += 1
    return count


@pytest.mark.parametrize("source", FILES, ids=lambda path: str(path.relative_to(HERE)))
def test_random_edits(source, tmp_path):
    assert_edits_are_refused_or_sound(source, tmp_path)


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("layout", ["rounded", "two columns", "cells"])
def test_random_edits_of_a_hierarchy(layout, data, tmp_path):
    short_fit(**LAYOUTS[layout], draws=6).save(tmp_path / "source.npz", data=data)
    assert_edits_are_refused_or_sound(tmp_path / "source.npz", tmp_path)


def assert_edits_are_refused_or_sound(source, tmp_path):
    refusals, n_answers = [], 0
    for seed in range(N_EDITS):
        edit = write_edited(source, tmp_path / "fit.npz", np.random.default_rng(seed))
        try:
            post = bnp.load(tmp_path / "fit.npz")
        except ValueError as error:
            refusals.append(str(error))
        else:
            n_answers += count_answers(post, edit)
    assert all(message.startswith(str(tmp_path / "fit.npz")) for message in refusals)
    assert refusals
    assert n_answers > N_EDITS


def raise_a_peak(document):
    document["run"]["draws"]["atoms"][0, -1] += 1


@pytest.mark.parametrize("name", ["counted", "diagonal", "multivariate_rounded"])
@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda document: document["columns"][0].update(spread=1e300), "spread"),
        (lambda document: document["columns"][0].update(spread=1e-300), "spread"),
        (lambda document: document["groups"].update(labels=[[{"a": 1}], "b"]), "labels"),
        (raise_a_peak, "parameters of an atom"),
    ],
)
def test_values_that_no_fit_could_have_are_refused(name, edit, fault, tmp_path):
    path = shutil.copy(HERE / f"format_2/fits/{name}.npz", tmp_path)
    with rewrite(path) as document:
        edit(document)
    with pytest.raises(ValueError, match=fault):
        bnp.load(path)


def test_checks_that_were_removed_cannot_be_made_again_without_the_data(tmp_path):
    path = shutil.copy(HERE / "format_2/fits/late_entry_no_data.npz", tmp_path)
    with rewrite(path) as document:
        del document["run"]["checks"]
    with pytest.raises(ValueError, match="needs the data"):
        bnp.load(path).summary()
