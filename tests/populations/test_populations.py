"""Populations through the public calls."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import bnpfast as bnp
from bnpfast.cli.main import main
from tests.long import long

CENTRES = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0], [-8, -8, 8]])
SHARES = np.array([[0.6, 0.3, 0.09, 0.01]] * 3 + [[0.45, 0.3, 0.24, 0.01]] * 3)
SAMPLES = list("abcdef")
SHORT = {"chains": 2, "warmup": 150, "draws": 100, "rng": 0}


def skewed(shares, rng):
    truth = np.repeat(np.arange(4), np.round(500 * shares).astype(int))
    drifts = rng.normal(scale=0.2, size=CENTRES.shape)
    return (CENTRES + drifts)[truth] + rng.gamma(3, 0.6, (len(truth), 3)) - 1.8, truth


@pytest.fixture(scope="module")
def cells():
    rng = np.random.default_rng(0)
    y, truth = map(np.concatenate, zip(*(skewed(own, rng) for own in SHARES), strict=True))
    table = pd.DataFrame(y, columns=["CD3", "CD4", "$CD8$"])
    return table.assign(sample=np.repeat(SAMPLES, 500), truth=truth).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def post(cells):
    return bnp.Mixture().fit(cells.iloc[:, :3], cells["sample"], **SHORT)


@pytest.fixture(scope="module")
def found(post):
    return post.populations()


def test_skewed_populations_come_out_whole_and_the_rare_one_survives(cells, post, found):
    assert post.draws["n_clusters_total"].min() > 6
    assert found.n_populations == 4
    assert np.mean(found.labels == cells.truth) > 0.99
    assert_array_equal(found.labels == 3, cells.truth == 3)
    assert_allclose(found.location, CENTRES, atol=0.5)


def test_proportions_have_about_the_intervals_of_counts(found):
    proportions = found.proportions
    assert proportions.draws.shape == (2, 100, 6, 4)
    assert_allclose(proportions.draws.sum(axis=-1), 1)
    assert ((proportions.lower < SHARES) & (proportions.upper > SHARES)).all()
    binomial = 2 * 1.96 * np.sqrt(SHARES * (1 - SHARES) / 500)
    assert_allclose((proportions.upper - proportions.lower) / binomial, 1, atol=0.4)


@pytest.mark.parametrize("paired", [False, True])
def test_abundance_finds_what_changed(found, paired):
    change = found.compare(SAMPLES[3:], SAMPLES[:3], paired)
    assert_allclose(change.mean, np.log(SHARES[3] / SHARES[0]), atol=0.15)
    assert_array_equal(np.sign(change.lower) + np.sign(change.upper), [-2, 0, 2, 0])
    assert change.probability_greater[0] < 0.025 < 0.975 < change.probability_greater[2]
    assert list(change.to_pandas().population) == [0, 1, 2, 3]


def test_the_cuts_are_nested(post, found):
    assert_array_equal(post.populations(4).labels, found.labels)
    for n in (1, 2, 3):
        table = pd.crosstab(found.labels, post.populations(n).labels, normalize="index")
        assert table.shape == (4, n)
        assert table.max(axis=1).min() > 0.99
    assert post.populations(6).n_populations == 6


def test_new_rows_are_labelled_as_fitted_ones_are(cells, found):
    assert_array_equal(found.predict(cells[:200], cells["sample"][:200]), found.labels[:200])
    y, truth = skewed(SHARES[0, ::-1], np.random.default_rng(1))
    assert np.mean(found.predict(y) == truth) > 0.98
    assert_array_equal(found.predict(CENTRES[3]), [3])


def test_an_unseen_group_shows_its_own_shift():
    rng, truth = np.random.default_rng(0), np.tile(np.repeat([0, 1], [140, 60]), 6)
    groups, shifts = np.repeat(np.arange(6), 200), np.array([-1.5, 1, 0, 1.5, -1, 2.5])
    y = rng.normal(5 * truth + shifts[groups])
    found = bnp.Mixture(support=(None, None)).fit(y[:1000], groups[:1000], **SHORT).populations()
    assert np.mean(found.predict(y[1000:]) == truth[1000:]) > 0.97
    assert np.mean(found.predict(y[1000:], 2) == truth[1000:]) < 0.8


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ({}, 1),
        ({"z": bnp.Beta(1, 1)}, 2),
        *long([({"kernel": bnp.DiagonalGaussian()}, 3), ({"process": bnp.Stable()}, 2)]),
    ],
)
def test_other_models(cells, model, d):
    kept = cells[cells.truth.isin([0, 1])]
    y = kept.iloc[:, :d].squeeze()
    found = bnp.Mixture(**model).fit(y, kept["sample"], **SHORT).populations()
    assert adjusted_rand_score(kept.truth, found.labels) > 0.97
    assert adjusted_rand_score(kept.truth, found.predict(y)) > 0.97
    assert abs(found.compare(SAMPLES[3:], SAMPLES[:3]).median[1]) < 0.3
    assert found.plot_rows().shape == (d, d)
    plt.close("all")


def test_strays_and_rows_with_no_count():
    y = np.append(np.random.default_rng(0).normal(size=600), [1e4, 5])
    found = bnp.Mixture().fit(y, counts=[1] * 601 + [0], **SHORT).populations()
    assert_array_equal(found.labels, [0] * 601 + [-1])
    assert abs(found.location[0]) < 0.2


def test_a_file_without_the_data_still_has_the_populations(post, found, tmp_path):
    post.save(tmp_path / "fit.npz", data=False)
    shared = pickle.loads(pickle.dumps(bnp.load(tmp_path / "fit.npz").populations()))
    assert_allclose(shared.proportions.mean, found.proportions.mean, atol=0.01)
    assert_array_equal(shared.predict(CENTRES), [0, 1, 2, 3])
    with pytest.raises(ValueError, match="no rows to label"):
        _ = shared.labels


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda p: p.populations(0), ValueError, "n is 0"),
        (lambda p: p.populations(500), ValueError, "do not make so many"),
        (lambda p: p.populations(level=95), ValueError, "level"),
        (lambda p: p.populations().compare("ab", "cd"), TypeError, "list of groups"),
        (lambda p: p.populations().compare(["a"], ["b", "c"]), ValueError, "two or more"),
        (lambda p: p.populations().compare(["a", "b"], ["b", "c"]), ValueError, "more than once"),
        (lambda p: p.populations().compare(["a", "x"], ["b", "c"]), ValueError, "label in a"),
        (lambda p: p.populations().compare(SAMPLES[:2], SAMPLES[2:], True), ValueError, "pair"),
    ],
)
def test_bad_arguments(post, call, error, words):
    with pytest.raises(error, match=words):
        call(post)


def test_tables_and_plots(found):
    assert found.to_pandas().shape == (4, 3 + 6)
    assert "at $CD8$" in repr(found)
    heatmap = found.plot()
    assert_array_equal(heatmap.images[0].get_array().argmax(axis=0), [1, 2, 3])
    assert heatmap.get_xticklabels()[2].get_text() == r"\$CD8\$"
    dots = found.plot_rows(["CD4", "CD3"])[1, 0].collections[0]
    assert len(np.unique(dots.get_facecolors(), axis=0)) == 4
    assert found.compare(SAMPLES[3:], SAMPLES[:3]).plot().get_ylabel() == "population"
    plt.close("all")


def test_tables_show_every_column():
    y = np.random.default_rng(0).normal(size=(30, 8))
    post = bnp.Mixture().fit(y, chains=1, warmup=10, draws=10, rng=0)
    assert "at 7" in repr(post.partition())
    assert "at 7" in repr(post.populations())


@pytest.fixture
def command(cells, tmp_path, monkeypatch, capsys):
    def run(options):
        fit = "fit cells.csv --value CD3 --value CD4 --out out --seed 0 --chains 1 --draws 100"
        return main(f"{fit} --no-plots {options}".split()), capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    arm = cells["sample"].map(dict(zip(SAMPLES, ["no"] * 3 + ["yes"] * 3, strict=True)))
    donor = cells["sample"].map(dict(zip(SAMPLES, "xyzzyx", strict=True)))
    cells.assign(arm=arm, donor=donor, same=1, twin=arm, alone=cells["sample"]).to_csv("cells.csv")
    return run


def test_the_command_compares_conditions(command):
    assert command("--group sample --condition arm --pair donor --rows")[0] == 3
    found = bnp.load("out/posterior.npz").populations()
    table = pd.read_csv("out/abundance.csv").query("condition == 'yes' and reference == 'no'")
    assert_allclose(table.lower, found.compare(list("fed"), list("abc"), paired=True).lower)
    assert_allclose(pd.read_csv("out/populations.csv")["mean"], found.proportions.mean.ravel())
    assert_array_equal(pd.read_csv("out/rows.csv").population, found.labels)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--condition arm", "--condition needs --group"),
        ("--group sample --pair donor", "--pair needs --condition"),
        ("--group donor --condition arm", "more than one --condition"),
        ("--group sample --condition same", "two or more levels"),
        ("--group sample --condition alone", "two or more groups"),
        ("--group sample --condition arm --pair twin", "--pair must match"),
        ("--group sample --condition arm --pair same", "--pair must match"),
    ],
)
def test_the_command_refuses_a_faulty_design(command, options, words):
    code, said = command(options)
    assert code == 2
    assert words in said
