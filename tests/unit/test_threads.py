"""Our threads and locks do not get in the way of the caller's own threads and processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from bnpfast.results.estimate import Curves, Estimate
from tests.unit.fits import run_python

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"
)

CALLS = {
    "fit": "bnp.Mixture().fit(y, **options)",
    "resume": "bnp.Mixture().fit(y, draws=5, warmup=5).resume(5, executor=options['executor'])",
    "fit_many": "bnp.fit_many(bnp.Mixture(), [y, y], **options)",
}
PRELUDE = """
import multiprocessing, os, threading
import bnpfast as bnp
y, options = [1, 2, 4], {"draws": 5, "warmup": 5, "progress": True, "executor": None}
"""


@pytest.mark.parametrize("call", CALLS)
def test_a_call_leaves_no_thread_and_no_start_method(call):
    after = "print(threading.active_count(), multiprocessing.get_start_method(allow_none=True))"
    assert run_python("-c", f"{PRELUDE}{CALLS[call]}\n{after}").split() == ["1", "None"]


FORKING = """
from concurrent.futures import ProcessPoolExecutor
os.register_at_fork(before=lambda: print(threading.active_count(), flush=True))
with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as options["executor"]:
    """


@needs_fork
@pytest.mark.parametrize("call", CALLS)
def test_a_process_pool_forks_before_any_thread_starts(call):
    assert run_python("-c", PRELUDE + FORKING + CALLS[call]).split() == ["1"]


def test_two_estimates_are_worked_out_at_once():
    both_inside = Barrier(2, timeout=30)  # the limit only turns a hang into a failure

    def evaluate(groups, points):
        both_inside.wait()
        return np.arange(4.0).reshape(1, 1, 4)

    def mean(_):
        return Estimate(Curves(evaluate, 1, 4), 0.9).mean

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(mean, range(2))) == [1.5, 1.5]


READING_IN_CHILDREN = """
from bnpfast.running.batch import overflow
overflow._MOST_HELD_BYTES = 0
batch = bnp.fit_many(bnp.Mixture(), [[0, 1, k] for k in range(2, 10)], draws=5, warmup=5, rng=0)
def read(key):
    return batch[key].draws["kappa"].tolist()
keys = list(batch) * 20
with multiprocessing.get_context("fork").Pool(2) as children:
    print(children.map(read, keys, chunksize=1) == list(map(read, keys)))
"""


@needs_fork
def test_forked_children_read_a_batch_that_went_to_disk():
    assert run_python("-c", PRELUDE + READING_IN_CHILDREN).split() == ["True"]
