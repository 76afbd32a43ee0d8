"""A killed job carries on from its checkpoint, and never from another job's."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnpfast as bnp
from bnpfast.model import processes
from bnpfast.running import chains
from bnpfast.running.checkpoint import Checkpoint
from bnpfast.running.problem import open_chain
from bnpfast.storage.files import read_file
from tests.storage import fixtures
from tests.storage.cases import GROUPS, LAYOUTS, Y, assert_same_run
from tests.storage.edits import rewrite
from tests.unit.fits import CHECKOUT, PAPER, assert_same_draws, short_fit, two_groups

# It dies with a checkpoint written but not yet in place, so no clock is involved.
KILLED_JOB = """
import os, signal, sys
from bnpfast.model import processes
from bnpfast.running import checkpoint, chains
from tests.storage.cases import GROUPS, Y
from tests.storage.edits import rewrite
from tests.unit.fits import short_fit

writes = iter(range(5))
os.fsync = lambda _: next(writes, None) is None and os.kill(os.getpid(), signal.SIGKILL)
checkpoint.Checkpoint.is_due, chains._WORK_PER_PIECE = lambda self: True, 1e6
short_fit(Y, GROUPS, draws=int(sys.argv[2]) or None, checkpoint=sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
@pytest.mark.parametrize("draws", [1000, None])
def test_a_job_carries_on_after_sigkill(draws, tmp_path):
    path = tmp_path / "job[1].npz"
    command = [sys.executable, "-c", KILLED_JOB, path, str(draws or 0)]
    assert subprocess.run(command, cwd=CHECKOUT, timeout=300).returncode == -signal.SIGKILL
    assert len(list(tmp_path.iterdir())) == 2
    so_far = bnp.load(path)
    assert not so_far.converged
    # With no seed, only the checkpoint can lead to the same draws.
    finished = short_fit(Y, GROUPS, draws=draws, rng=None, checkpoint=path)
    assert finished._run.shape[1] > so_far._run.shape[1]
    assert_same_run(finished, short_fit(Y, GROUPS, draws=draws))
    assert list(tmp_path.iterdir()) == [path]


def test_the_same_job_may_start_while_this_one_writes(tmp_path, monkeypatch):
    path, others = tmp_path / "job.npz", []

    def start_another(_):
        monkeypatch.undo()
        others.append(short_fit(Y, GROUPS, checkpoint=path))

    monkeypatch.setattr(os, "fsync", start_another)
    assert_same_run(short_fit(Y, GROUPS, checkpoint=path), others[0])
    assert list(tmp_path.iterdir()) == [path]


def test_a_job_stops_once_another_has_taken_its_path(tmp_path, monkeypatch):
    path, other = tmp_path / "job.npz", tmp_path / "other.npz"
    short_fit(Y, checkpoint=other)
    monkeypatch.setattr(Checkpoint, "is_due", lambda _: not shutil.copy(other, path))
    with pytest.raises(ValueError, match=r"is from other data.*give another path"):
        short_fit(Y, GROUPS, checkpoint=path)
    assert path.read_bytes() == other.read_bytes()


class Crash(Exception):
    pass


def fit_with_crashes(monkeypatch, path, work_per_piece, **options):
    """Start again after every write. Returns the posterior, and the states on the way."""
    write, states = Checkpoint.write, []

    def write_and_crash(self, state):
        write(self, state)
        states.append(state)
        if state.ending == "interrupt":
            raise Crash

    monkeypatch.setattr(chains, "_WORK_PER_PIECE", work_per_piece)
    monkeypatch.setattr(Checkpoint, "is_due", lambda self: True)
    monkeypatch.setattr(Checkpoint, "write", write_and_crash)
    while True:
        try:
            return short_fit(checkpoint=path, **options), states
        except Crash:
            continue


@pytest.mark.parametrize(
    "data",
    [dict(zip(("y", "groups"), two_groups(1200), strict=True)), LAYOUTS["cells"]],
    ids=["rows", "cells"],
)
def test_crashes_in_the_growing_warm_up(data, tmp_path, monkeypatch):
    expected = short_fit(**data)
    work = open_chain(expected._problem, expected._run.snapshots[0]).work
    found, states = fit_with_crashes(monkeypatch, tmp_path / "job", work / 10, **data)
    midway = [open_chain(found._problem, state.chains[0].snapshot) for state in states]
    assert sum(chain.work > 0 and chain.sweeps == 0 for chain in midway) >= 3
    assert_same_run(found, expected)


def test_crashes_in_every_stage_of_an_open_ended_run(tmp_path, monkeypatch):
    monkeypatch.setattr(bnp.results.diagnostics.Check, "passed", False)
    options = {"y": Y, "groups": GROUPS, "draws": None, "thin": 1, "budget": 1e8}
    with pytest.warns(bnp.ConvergenceWarning):
        expected = short_fit(**options)
    with pytest.warns(bnp.ConvergenceWarning):
        found, states = fit_with_crashes(monkeypatch, tmp_path / "job", 1e7, **options)
    stages = {(state.stage.kind, state.stage.thin) for state in states}
    assert stages >= {("warm-up", 0), ("first", 1), ("trial", 1), ("trial", 2), ("trial", 4)}
    assert_same_run(found, expected)


@pytest.fixture
def finished(tmp_path):
    short_fit(Y, GROUPS, checkpoint=tmp_path / "job")
    return tmp_path / "job"


def test_a_finished_checkpoint_is_the_result(finished):
    expected = short_fit(Y, GROUPS)
    assert_same_run(short_fit(Y, GROUPS, checkpoint=finished, threads=1), expected)
    assert_same_draws(bnp.load(finished).resume(draws=3), expected.resume(draws=3))


def assert_refused(path, reason, **changes):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"^checkpoint .*{reason}.*give another path"):
        short_fit(**{"y": Y, "groups": GROUPS, **changes}, checkpoint=path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"y": np.append(Y[:-1], np.nextafter(Y[-1], 0))}, "other data"),
        ({"groups": np.roll(GROUPS, 1)}, "other data"),
        ({"groups": np.char.upper(GROUPS)}, "other data"),
        ({"counts": 1 + (np.arange(len(Y)) == 0)}, "other data"),
        ({"resolution": 0.5}, "other data"),
        ({"model": bnp.Mixture(z=0.5)}, "another model"),
        ({"model": bnp.Mixture(process=bnp.PitmanYor())}, "another model"),
        ({"model": bnp.Mixture(sharing=bnp.Hierarchical(shift=0))}, "another model"),
        ({"model": bnp.Mixture(kernel=bnp.Gaussian(shape=7))}, "another model"),
        ({"model": bnp.Mixture(support=(-99, 99))}, "another model"),
        ({"chains": 3}, "chains=2"),
        ({"draws": None}, "draws=20"),
        ({"warmup": 21}, "warmup=20"),
        ({"thin": 2}, "thin=None"),
        ({"budget": 1e9}, "budget=None"),
        ({"rng": 1}, "another rng"),
    ],
)
def test_another_jobs_checkpoint_is_refused(change, reason, finished):
    assert_refused(finished, reason, **change)


@pytest.mark.parametrize("content", [b"", b"site,value\nnorth,1.5\n"])
def test_a_foreign_file_is_left_alone(content, tmp_path):
    (tmp_path / "job").write_bytes(content)
    assert_refused(tmp_path / "job", "not a bnpfast file")


def test_a_saved_posterior_is_left_alone(tmp_path):
    short_fit(Y, GROUPS).save(tmp_path / "job")
    assert_refused(tmp_path / "job", "not a checkpoint")


def test_a_path_that_cannot_be_written_fails_before_the_work(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        short_fit(warmup=10**9, checkpoint=tmp_path / "absent" / "job")


def test_a_checkpoint_in_warm_up_has_no_posterior(tmp_path, monkeypatch):
    def crash(*_):
        raise Crash

    monkeypatch.setattr(chains.ChainSet, "advance", crash)
    with pytest.raises(Crash):
        short_fit(checkpoint=tmp_path / "job")
    assert read_file(tmp_path / "job")["checkpoint"]["stage"] == "warm-up"
    with pytest.raises(ValueError, match="still warming up"):
        bnp.load(tmp_path / "job")


@pytest.mark.parametrize(
    "same",
    [
        {"y": Y.tolist(), "groups": iter(GROUPS.tolist())},
        {"y": pd.Series(Y), "groups": pd.Categorical(GROUPS), "resolution": "auto", "counts": None},
        {"y": Y[:, None], "model": bnp.Mixture(sharing=bnp.Hierarchical())},
    ],
)
def test_other_spellings_of_the_inputs_are_the_same_job(same, finished):
    before = finished.stat().st_ino
    again = short_fit(**{"y": Y, "groups": GROUPS} | same, rng=None, checkpoint=finished)
    assert_same_run(again, short_fit(Y, GROUPS))
    assert finished.stat().st_ino == before


def test_the_order_of_the_rows_counts(finished):
    assert_refused(finished, "other data", y=Y[::-1], groups=GROUPS[::-1])


def test_groups_from_an_iterator_count(finished):
    assert_refused(finished, "other data", groups=iter(np.roll(GROUPS, 1)))


def test_dask_input_is_the_same_job_however_it_is_chunked(tmp_path):
    da, path = pytest.importorskip("dask.array"), tmp_path / "job"
    first = short_fit(da.from_array(Y, chunks=7), GROUPS, checkpoint=path)
    assert_same_run(
        short_fit(da.from_array(Y, chunks=30), GROUPS, rng=None, checkpoint=path), first
    )
    assert_refused(path, "other data", y=da.from_array(Y + (Y > 8)))
    assert_refused(path, "other data", y=da.from_array(Y), groups=np.roll(GROUPS, 1))


@pytest.mark.parametrize(
    "change", [{"event": ~fixtures.EVENT}, {"entry": None}, {"horizon": 99}, {"resolution": 0.5}]
)
@pytest.mark.parametrize("version", [1, 2])
def test_another_survival_jobs_checkpoint_is_refused(version, change, tmp_path):
    source = Path(__file__).with_name(f"format_{version}") / "checkpoints/sampling_survival.npz"
    path = shutil.copy(source, tmp_path / "job")
    with pytest.raises(ValueError, match="other data"):
        fixtures.fit(fixtures.CHECKPOINTS["sampling_survival"](), checkpoint=path, **change)
    assert path.read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"y": fixtures.Y + 1}, "earlier release"),
        ({"model": bnp.Mixture(z=1)}, "earlier release"),
        ({"model": bnp.Mixture()}, "earlier release"),
        ({"warmup": None}, "warmup=20"),
        ({"rng": 1}, "another rng"),
    ],
)
def test_another_jobs_checkpoint_of_format_1_is_refused(change, reason, tmp_path):
    source = Path(__file__).with_name("format_1") / "checkpoints/finished.npz"
    job = {"y": fixtures.Y, "groups": fixtures.GROUPS, "model": PAPER, **fixtures.SHORT}
    assert_refused(shutil.copy(source, tmp_path / "job"), reason, **job | change)


def test_a_later_formats_checkpoint_is_left_alone(finished):
    with rewrite(finished, version=3):
        pass
    assert_refused(finished, "upgrade bnpfast")


def test_a_later_release_carries_on_under_the_priors_that_the_run_began_with(tmp_path, monkeypatch):
    source = Path(__file__).with_name("format_2") / "checkpoints/unstarted.npz"
    case = fixtures.CHECKPOINTS["unstarted"]()
    expected = fixtures.fit(case)
    monkeypatch.setattr(processes, "default_sigma", lambda n_rows: bnp.Beta(50, 2))
    assert fixtures.fit(case).draws["sigma"].mean() > expected.draws["sigma"].mean() + 0.2
    found = fixtures.fit(case, checkpoint=shutil.copy(source, tmp_path))
    assert_same_run(found, expected)
    assert_same_run(found.resume(draws=2), expected.resume(draws=2))
