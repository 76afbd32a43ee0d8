"""A killed batch carries on from its directory, and never reuses a stale fit."""

import errno
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.model import processes
from bnpfast.running.options import RunOptions
from tests.batch.cases import GENES, GROUPS, SHORT, short_batch, trace, traces
from tests.storage.edits import rewrite
from tests.unit.fits import CHECKOUT

Y = GENES["gene 3"]

# It dies while saving its fourth fit.
KILLED_BATCH = """
import os, signal, sys
from tests.batch.cases import short_batch

writes = iter(range(3))
os.fsync = lambda _: next(writes, None) is None and os.kill(os.getpid(), signal.SIGKILL)
short_batch(directory=sys.argv[1], workers=1)
"""


def reused(batch):
    return batch.to_pandas()["reused"].tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
def test_a_batch_carries_on_after_sigkill(tmp_path):
    folder = tmp_path / "new" / "fits"
    command = [sys.executable, "-c", KILLED_BATCH, folder]
    assert subprocess.run(command, cwd=CHECKOUT, timeout=300).returncode == -signal.SIGKILL
    assert len(list(folder.iterdir())) == 4
    batch = short_batch(directory=folder)
    assert reused(batch) == [True] * 3 + [False] * 3
    assert traces(batch) == traces(short_batch())
    assert set(folder.iterdir()) == set(batch.paths.values())


@pytest.mark.parametrize(
    "change",
    [
        {"datasets": {"a": np.append(Y[:-1], 0.5)}},
        {"datasets": {"A": Y}},
        {"groups": GROUPS[::-1]},
        {"resolution": 0.1},
        {"model": bnp.Mixture(z=1)},
        {"model": bnp.Mixture(z=bnp.Beta(1, 1))},
        {"model": bnp.Mixture(sharing=bnp.Hierarchical(shift=0))},
        {"draws": 21},
        {"rng": 1},
        {"rng": None},
    ],
)
def test_a_stale_fit_is_neither_reused_nor_lost(change, tmp_path):
    call = {"model": bnp.Mixture(), "datasets": {"a": Y}, "groups": GROUPS, "rng": 0, **SHORT}
    batches = [bnp.fit_many(**call | it, directory=tmp_path) for it in ({}, change, {}, change)]
    assert list(map(reused, batches)) == [[False], [False], [True], [True]]


def test_a_damaged_file_is_fitted_again(tmp_path):
    first = short_batch(directory=tmp_path, summarise=trace)
    first.paths["gene 1"].write_bytes(first.paths["gene 1"].read_bytes()[:-1])
    second = short_batch(directory=tmp_path, summarise=trace, workers=3, threads=2)
    assert reused(second) == [True, False, True, True, True, True]
    assert second == first


@pytest.mark.parametrize(("version", "added"), [(3, {}), (2, {"covariates": ["age"]})])
def test_a_later_releases_file_is_refused_and_kept(version, added, tmp_path):
    path = short_batch(directory=tmp_path).paths["gene 1"]
    with rewrite(path, version) as document:
        document |= added
    before = path.read_bytes()
    with pytest.warns(RuntimeWarning, match="1 of 6.*upgrade bnpfast"):
        assert list(short_batch(directory=tmp_path).errors) == ["gene 1"]
    assert path.read_bytes() == before


@pytest.mark.parametrize("error", [OSError(errno.EIO, "bad disk"), MemoryError()])
def test_a_file_that_cannot_be_read_just_now_is_kept(error, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise error

    before = {path: path.stat().st_ino for path in short_batch(directory=tmp_path).paths.values()}
    monkeypatch.setattr(np.lib.format, "read_magic", fail)
    with pytest.warns(RuntimeWarning, match="6 of 6"):
        short_batch(directory=tmp_path)
    assert {path: path.stat().st_ino for path in tmp_path.iterdir()} == before


def test_other_defaults_and_new_options_leave_it_the_same_job(tmp_path, monkeypatch):
    first, decisive = short_batch(directory=tmp_path), RunOptions.decisive.fget
    monkeypatch.setattr(processes, "default_mass", lambda *_, **__: bnp.Gamma(shape=50, rate=2))
    monkeypatch.setattr(RunOptions, "decisive", property(lambda it: decisive(it) | {"new": None}))
    second = short_batch(directory=tmp_path)
    assert all(reused(second))
    assert traces(second) == traces(first) != traces(short_batch())


def test_a_buffer_may_be_refilled_for_each_data_set(tmp_path):
    def refilled(buffer):
        for key, y in GENES.items():
            buffer[:] = y
            yield key, buffer

    short_batch(refilled(np.empty(len(Y))), directory=tmp_path, workers=2)
    assert all(reused(short_batch(directory=tmp_path)))


def test_a_mistake_in_summarise_costs_no_fit(tmp_path):
    with pytest.warns(RuntimeWarning, match="6 of 6"):
        short_batch(directory=tmp_path, summarise=lambda posterior: posterior.desnity)
    assert all(reused(short_batch(directory=tmp_path, summarise=trace)))


def test_any_key_makes_a_safe_name(tmp_path):
    keys = [
        "../../up",
        "/abs",
        "",
        ".",
        "-rf",
        "CON",
        "a",
        "A",
        "語" * 300,
        "a\0\n",
        ("x", 1),
        1,
        "1",
    ]
    batch = short_batch(dict.fromkeys(keys, Y), directory=tmp_path / "fits", draws=2)
    names = {path.name.lower() for path in (tmp_path / "fits").iterdir()}
    assert len(names) == len(batch) == len(keys)
    assert all(re.fullmatch(r"\w[\w-]{0,70}\.npz", name, re.ASCII) for name in names)
    assert list(tmp_path.iterdir()) == [tmp_path / "fits"]


def test_a_file_is_not_a_directory(tmp_path):
    (tmp_path / "fits").write_text("notes")
    with pytest.raises(FileExistsError):
        short_batch(directory=tmp_path / "fits")
