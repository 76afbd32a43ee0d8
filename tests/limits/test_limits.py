"""Past a limit the refusal comes first. Inside it, memory goes to the answer and little else."""

import json
import re
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast._base import limits
from bnpfast.cli.main import main
from tests.unit.fits import CHECKOUT, run_python, short_fit, two_groups

ALL = {name: limit for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)}
NORMAL = bnp.NormalInverseGamma(mean=0, kappa=1, shape=2, scale=2)


def lower(monkeypatch, name, most):
    monkeypatch.setattr(limits, name, limits.Limit(most, ALL[name].unit))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the caps")
def test_refusals_come_before_the_memory_and_the_work(tmp_path):
    outcomes = json.loads(run_python("-m", "tests.limits.capped", tmp_path))
    assert len(outcomes) > 50
    assert {words: said for words, said in outcomes.items() if not re.search(words, said)} == {}


def test_the_manual_states_every_limit():
    page = (CHECKOUT / "docs" / "limits.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| ([\d,.e]+)", page, re.MULTILINE)
    stated = {name: float(most.replace(",", "")) for name, most in rows}
    assert stated == {name: limit.most for name, limit in ALL.items()}


@pytest.mark.filterwarnings("ignore:groups has .* as IDs would")
def test_more_groups_than_two_bytes_can_number():
    n = 2**16 + 2
    model = bnp.Mixture(z=0.5)  # which starts sooner
    post = short_fit(np.arange(n) % 7 + 0.5, np.arange(n), model, chains=1, warmup=0, draws=1)
    groups = [n - 1, 2, n - 2, 1]
    one_by_one = [post.log_predictive(3.0, group)[0] for group in groups]
    assert_allclose(post.log_predictive([3.0] * 4, groups), one_by_one)
    assert_array_equal(post._problem.roster.order_of(np.array(groups, np.uintp)), [3, 1, 2, 0])


def test_tables_by_group_are_refused_and_the_labels_are_not(monkeypatch):
    post = short_fit(*two_groups())
    lower(monkeypatch, "NUMBERS", 3)
    assert len(post.partition().labels) == 120
    with pytest.raises(limits.LimitError, match="use the partition's labels"):
        _ = post.partition().clusters
    with pytest.raises(limits.LimitError, match="use draws"):
        post.n_clusters()
    with pytest.raises(limits.LimitError, match="in batches, or use predict"):
        post.membership([0.0, 1.0], "a")


def test_the_command_keeps_a_fit_whose_tables_are_too_large(monkeypatch, tmp_path, capsys):
    def refuse(self):
        limits.NUMBERS.require(2e9, "a table would hold", "merge some groups")

    monkeypatch.setattr(bnp.MixturePosterior, "partition", refuse)
    (tmp_path / "y.csv").write_text("y\n0.3\n1.1\n0.7\n5.2\n")
    main(["fit", str(tmp_path / "y.csv"), "--value=y", "--draws=20", f"--out={tmp_path}/out"])
    assert "Some tables are left out, as a table would hold" in capsys.readouterr().err
    assert bnp.load(tmp_path / "out" / "posterior.npz").draws["kappa"].shape == (4, 20)


def test_a_file_too_large_to_load_is_not_written(monkeypatch, tmp_path):
    short_fit().save(tmp_path / "before.npz")
    lower(monkeypatch, "FILE_BYTES", 1000)
    with pytest.raises(limits.LimitError, match="the limit is 1,000; save it with data=False"):
        short_fit().save(tmp_path / "after.npz")
    with pytest.raises(limits.LimitError, match="the limit is 1,000"):
        bnp.load(tmp_path / "before.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["before.npz"]


# Each answer, and the most memory that it may take, as a multiple of its own size.
LARGE_ANSWERS = {
    "draws": (lambda post: post.cdf(np.linspace(-9, 9, 300_000)).draws, 1.5),
    "coclustering": (lambda post: post.coclustering(np.arange(2000)[::-1]), 1.1),
    "sample": (lambda post: post.sample_future(100, 20_000, "a", rng=0), 2.1),
    "normal sample": (lambda post: NORMAL.sample_future(100, 20_000, rng=0), 1.1),
}


@pytest.mark.parametrize(("ask", "most"), LARGE_ANSWERS.values(), ids=LARGE_ANSWERS)
def test_a_large_answer_takes_little_more_memory_than_its_size(ask, most):
    post = short_fit(*two_groups(1000))
    tracemalloc.start()
    try:
        size, peak = ask(post).nbytes, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < most * size
