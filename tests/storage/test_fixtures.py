"""The files of every format keep opening, answering and resuming as they did when written."""

import json
import re
import shutil
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnpfast as bnp
from bnpfast._core import native
from bnpfast.running.identity import digest_as_read
from bnpfast.running.problem import open_chain
from bnpfast.running.saving import build_chains, build_problem, describe_problem
from bnpfast.storage.files import read_file
from tests.storage import fixtures
from tests.storage.cases import assert_same_run

HERE = Path(__file__).parent


def files(kind):
    paths = sorted(HERE.glob(f"format_*/{kind}/*.npz"))
    return [pytest.param(path, id=f"{path.parts[-3]}-{path.stem}") for path in paths]


@cache
def stored(folder, name="expected"):
    return json.loads((folder / f"{name}.json").read_text())


def expected(path):
    return stored(path.parents[1])[path.parent.name][path.stem]


def is_of_hazards(path):
    return read_file(path)["kind"] == "hazard_mixture"


def words_at(posterior, summary):
    """Of a summary up to the same time, which in the earlier files is a group's last."""
    shown = re.search(r"mean to (\S+)", summary)[1]
    until = {f"{time:.4g}": time for time in posterior._problem.last_times}.get(shown, float(shown))
    return re.sub(r"mean to \S+", f"mean to {shown}", str(posterior.summary(until))).split()


@pytest.fixture
def draws_repeat(path, monkeypatch):
    """Whether this machine has the instruction set that made the file. If so, chains now use it."""
    name = stored(path.parents[1])["instruction_set"]
    if name not in native.instruction_sets() or is_of_hazards(path):  # whose moves have changed
        return False
    forced = {"instruction_set": name.encode()}
    monkeypatch.setattr(native, "Chain", lambda *a, new=native.Chain, **k: new(*a, **k | forced))
    return True


def assert_draws(posterior, wanted, *, closely):
    found = fixtures.last_draws(posterior)
    for name, values in wanted.items():
        assert np.shape(found[name]) == np.shape(values)
        assert np.isfinite(found[name]).all()
        if closely:
            assert_allclose(found[name], values, rtol=1e-6, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("path", files("fits"))
@pytest.mark.usefixtures("spread")
def test_answers(path):
    """The stored curves have the smallest atoms spread out."""
    found = fixtures.answers(posterior := bnp.load(path))
    if path.stem == "multivariate_counted":  # which had no stack under the rule of release 0.1
        found["partition"] = posterior.partition(merge_stacks=False).labels
    for name, value in expected(path)["answers"].items():
        if name == "summary" and is_of_hazards(path):
            assert words_at(posterior, value) == value.split()
        elif value is None or isinstance(value, str):
            assert found[name] == value, name
        else:
            assert_allclose(found[name], value, rtol=1e-5, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("path", [it for it in files("fits") if it.values[0].stem in fixtures.FITS])
def test_the_model_comes_back(path):
    if path.stem == "dask":
        pytest.importorskip("dask.array")
    assert bnp.load(path).model == fixtures.FITS[path.stem]()[0]


@pytest.mark.parametrize("path", [it for it in files("fits") if "next" in expected(it.values[0])])
def test_next_draws(path, draws_repeat):
    posterior = bnp.load(path)
    longer = posterior.resume(draws=fixtures.N_NEXT_DRAWS, threads=1)
    for name, values in posterior.draws.items():
        assert_array_equal(longer.draws[name][:, : -fixtures.N_NEXT_DRAWS], values)
    assert_draws(longer, expected(path)["next"], closely=draws_repeat)


@pytest.mark.parametrize(
    "path",
    [
        it
        for it in files("fits")
        if "next" in expected(it.values[0]) and is_of_hazards(it.values[0])
    ],
)
def test_a_hazards_chains_go_on_from_where_they_were(path):
    """Unlike stored draws, this holds whatever their moves have become."""
    posterior, times = bnp.load(path), fixtures.TIMES
    whole = posterior.resume(draws=60, threads=1)
    assert_same_run(posterior.resume(draws=1, threads=1).resume(draws=59, threads=1), whole)
    old, new = np.split(whole.survival(times).draws, [-60], axis=1)
    assert np.all(np.abs(old.mean(axis=(0, 1)) - new.mean(axis=(0, 1))) < 3 * new.std(axis=(0, 1)))


# Its run left out the events at the time of entry, which format 1 kept as censorings.
UNKNOWABLE = HERE / "format_1/checkpoints/finished_survival.npz"


@pytest.mark.parametrize("path", [it for it in files("checkpoints") if it.values[0] != UNKNOWABLE])
def test_checkpoints_carry_on(path, draws_repeat, tmp_path):
    """With no seed, only the checkpoint can lead to the same draws."""
    case = fixtures.CHECKPOINTS[path.stem]()
    finished = fixtures.fit(case, checkpoint=shutil.copy(path, tmp_path), rng=None)
    assert_draws(finished, expected(path)["next"], closely=draws_repeat)
    if is_of_hazards(path):
        so_far = bnp.load(path)
        n_left = finished._run.shape[1] - so_far._run.shape[1]
        resumed = so_far.resume(draws=n_left, threads=1) if n_left else so_far
        assert_array_equal(finished.draws["mass"], resumed.draws["mass"])


def test_a_checkpoint_whose_job_cannot_be_told_is_kept_and_resumes(tmp_path):
    path = Path(shutil.copy(UNKNOWABLE, tmp_path))
    with pytest.raises(ValueError, match=r"earlier release.*load\(path\).resume"):
        fixtures.fit(fixtures.CHECKPOINTS[path.stem](), checkpoint=path)
    assert path.read_bytes() == UNKNOWABLE.read_bytes()
    assert_draws(posterior := bnp.load(path), expected(UNKNOWABLE)["next"], closely=True)
    assert posterior.resume(draws=2).draws["z"].shape == (2, 8)


@pytest.mark.parametrize("name", ["rounded_times", "late_entry"])
def test_a_survival_job_of_format_1_is_known_by_its_recorded_times(name):
    model, arguments = fixtures.FITS[name]()

    def digest(**change):
        return digest_as_read(describe_problem(model._prepare(**arguments | change).problem))

    saved = digest_as_read(read_file(HERE / f"format_1/fits/{name}.npz"))
    assert digest() == saved
    assert digest(event=np.roll(fixtures.EVENT, 1)) != saved
    assert digest(resolution=0.25, rounding="nearest") != saved
    assert digest(covariates=fixtures.COVARIATES) != saved != digest(cause=fixtures.CAUSES)


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("growing_rows", ["data", "fitted", "edges"]),
        ("growing_cells", ["data", "fitted", "lower"]),
        ("finished_survival", ["data", "time"]),
        ("finished_survival", ["follow_up", "checked_times"]),
    ],
)
def test_a_job_of_format_1_is_known_on_a_processor_that_rounds_otherwise(file, keys):
    document = read_file(HERE / f"format_1/checkpoints/{file}.npz")
    section, digest = reduce(getitem, keys[:-1], document), digest_as_read(document)
    section[keys[-1]] = section[keys[-1]] * (1 - 3e-16)
    assert digest_as_read(document) == digest


@pytest.mark.parametrize("folder", sorted(HERE.glob("format_*")), ids=lambda path: path.name)
def test_restored_chains_keep_each_row_in_its_cluster(folder):
    """This holds on any platform and with any sampler, and fails if the rows' order is lost."""
    for name, labels in stored(folder, "row_labels").items():
        file, index = name.split(".")
        document = read_file(folder / f"{file}.npz")
        problem = build_problem(document)
        chain = open_chain(problem, build_chains(document, problem)[int(index)].snapshot)
        assert_array_equal(chain.labels(), labels, name)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format_*")), ids=lambda path: path.name)
def test_a_batch_is_reused(folder, tmp_path):
    directory = shutil.copytree(folder / "batch", tmp_path / "batch")
    before = {path: path.read_bytes() for path in directory.iterdir()}
    for batch in fixtures.fit_batches(directory):
        assert batch.to_pandas()["reused"].all()
        for key, posterior in batch.items():
            assert batch.seed(key) == stored(folder)["batch"][repr(key)]["seed"]
            assert_draws(posterior, stored(folder)["batch"][repr(key)]["last"], closely=True)
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


@pytest.mark.parametrize("change", [{"rng": 1}, {"warmup": 21}, {"budget": 1e9}, {"resolution": 1}])
def test_another_jobs_batch_of_format_1_is_neither_used_nor_replaced(change, tmp_path):
    directory = shutil.copytree(HERE / "format_1/batch", tmp_path / "batch")
    before = {path: path.read_bytes() for path in directory.iterdir()}
    for batch in fixtures.fit_batches(directory, **change):
        assert not batch.to_pandas()["reused"].any()
    assert {path: path.read_bytes() for path in before} == before
    assert len(list(directory.iterdir())) == 2 * len(before)


FORMAT_1_CLASSES = """
    Beta Bookmark Box ChainSoFar Check Cloud Cohort Columns Decreasing DiagonalGaussian Dirichlet
    Gamma Gaussian GeneralizedGamma Groups HazardMixture Increasing KeptRows Layout Leg Lifetimes
    Measurement Mixture MixtureProblem MultivariateGaussian Normal OrnsteinUhlenbeck PitmanYor
    Position Records Roster Rounding Run Sample Scaling Stable Support SurvivalProblem Table Target
    Window
"""


def test_every_class_of_format_1_is_in_some_file():
    found = set()
    for path in HERE.glob("format_1/*/*.npz"):
        with np.load(path) as archive:
            found.update(re.findall(r'\{"([A-Z]\w+)": \{', archive["bnpfast_tree"].item().decode()))
    assert found == set(FORMAT_1_CLASSES.split())
    assert len(found) == 41
