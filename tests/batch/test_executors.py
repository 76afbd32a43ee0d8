"""Threads and processes give the draws of a local run."""

import multiprocessing
import pickle
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from functools import partial

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.running import chains
from bnpfast.running.progress import Progress
from tests.batch.cases import GENES, short_batch, trace, trace_or_die_once, traces
from tests.storage.cases import LAYOUTS, assert_same_run, short_survival_fit
from tests.unit.fits import run_python, short_fit


@pytest.fixture(scope="module")
def spawned():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize("layout", LAYOUTS)
def test_chains_under_spawn(layout, spawned, monkeypatch):
    expected = short_fit(**LAYOUTS[layout], thin=3)
    monkeypatch.setattr(chains, "_WORK_PER_PIECE", 1e5 if layout == "cells" else 4e3)
    start = short_fit(**LAYOUTS[layout], thin=3, draws=12, executor=spawned)
    assert_same_run(start.resume(draws=8, executor=spawned), expected)


def test_open_ended_and_survival_chains_under_spawn(spawned, tmp_path):
    remote = short_fit(draws=None, executor=spawned, checkpoint=tmp_path / "job")
    assert_same_run(remote, short_fit(draws=None))
    assert_same_run(short_survival_fit(draws=9, executor=spawned), short_survival_fit(draws=9))


def test_batches_under_spawn(spawned, tmp_path):
    expected = traces(short_batch())
    assert traces(short_batch(executor=spawned)) == expected
    assert dict(short_batch(executor=spawned, summarise=trace)) == expected
    assert traces(short_batch(executor=spawned, directory=tmp_path)) == expected


def test_a_broken_pool_fails_each_fit_and_not_the_call(tmp_path):
    summarise = partial(trace_or_die_once, tmp_path / "died")
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
        pytest.warns(RuntimeWarning, match="40 of 40"),
    ):
        batch = short_batch([GENES["gene 0"]] * 40, executor=executor, summarise=summarise)
    assert all(isinstance(error, BrokenExecutor) for error in batch.errors.values())


class Recorder(Executor):
    """Keeps what it is sent, and never runs it."""

    def __init__(self):
        self.sizes, self.futures = [], []

    def submit(self, *task):
        self.sizes.append(len(pickle.dumps(task)))
        self.futures.append(Future())
        return self.futures[-1]


def test_chains_travel_without_their_rows_and_are_cancelled_by_control_c(monkeypatch):
    def interrupt(*_):
        if len(recorder.futures) == 2:
            raise KeyboardInterrupt

    y, recorder = np.random.default_rng(0).normal(size=200_000), Recorder()
    monkeypatch.setattr(Progress, "show", interrupt)
    close = chains.ChainSet.close
    monkeypatch.setattr(chains.ChainSet, "close", lambda self: close(self, wait=True))
    with pytest.raises(bnp.Interrupted):
        short_fit(y, executor=recorder)
    assert max(recorder.sizes) < y.nbytes / 20
    assert all(future.cancelled() for future in recorder.futures)


def test_fits_and_answers_from_several_threads():
    def work(layout):
        return trace(short_fit(**LAYOUTS[layout])), shared.partition().labels.tolist()

    layouts = [name for name in LAYOUTS if name != "cells"] * 3
    shared = short_fit(**LAYOUTS["rows"])
    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(work, layouts))
    shared = short_fit(**LAYOUTS["rows"])
    assert together == list(map(work, layouts))


# The parent has fitted before, and is in the middle of a batch when it forks.
FORKED = """
import multiprocessing, threading
from tests.batch.cases import short_batch, trace

def child():
    assert short_batch(summarise=trace) == expected

expected, started, forked = short_batch(summarise=trace), threading.Event(), threading.Event()
busy = threading.Thread(
    target=lambda: short_batch(workers=2, summarise=lambda _: (started.set(), forked.wait()))
)
busy.start()
started.wait()
process = multiprocessing.get_context("fork").Process(target=child)
process.start()
forked.set()
process.join()
print(process.exitcode)
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="has no fork")
def test_fits_after_fork():
    assert run_python("-c", FORKED) == "0\n"
