"""Makes many small fits of every kind in a fresh process, and counts what they leave behind."""

import ctypes
import gc
import json
import os
import platform
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import bnpfast as bnp
from bnpfast.running.progress import Progress
from tests.unit.fits import run_python, two_groups

needs_glibc = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc", reason="reads glibc's count of the heap, and /proc"
)

Y, GROUPS = two_groups(6)
ROWS = np.column_stack([Y, Y[::-1] ** 2])
TIMES, EVENTS = np.abs(Y), np.arange(len(Y)) % 3 > 0
SHORT = {"chains": 2, "warmup": 4, "draws": 4, "threads": 2}


def exact_values(rng, _):
    post = bnp.Mixture().fit(Y, GROUPS, rng=rng, **SHORT)
    return post.density(Y).lower, post.quantile(0.5).mean, post.sample(3, "a", rng=rng)


def rounded_values(rng, _):
    post = bnp.Mixture(process=bnp.PitmanYor()).fit(Y.round(), GROUPS, rng=rng, **SHORT)
    return post.partition(), post.coclustering(), post.membership(Y, GROUPS)


def several_values(rng, _):
    post = bnp.Mixture().fit(ROWS, GROUPS, rng=rng, **SHORT)
    return post.log_predictive(ROWS, GROUPS), post.loo()


def lifetimes(rng, _):
    post = bnp.HazardMixture().fit(TIMES, EVENTS, GROUPS, rng=rng, **SHORT)
    return post.survival([1, 2]).upper, post.median()


def saved_and_resumed(rng, path):
    bnp.Mixture().fit(Y, GROUPS, rng=rng, **SHORT).save(path)
    return str(bnp.load(path).resume(draws=2).summary())


def refused_data(rng, _):
    with pytest.raises(ValueError, match="NaN"):
        bnp.Mixture().fit([1, np.nan], rng=rng)


def failed_on_threads(rng, _):
    with patch.object(Progress, "show", lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        bnp.HazardMixture().fit(TIMES, EVENTS, GROUPS, rng=rng, **SHORT)


def interrupted(rng, _):
    def press_control_c(_, stage, *counts):
        if stage == "sampling":
            signal.raise_signal(signal.SIGINT)

    with patch.object(Progress, "show", press_control_c), pytest.raises(bnp.Interrupted) as stop:
        bnp.Mixture().fit(Y, GROUPS, rng=rng, **SHORT)
    return stop.value.posterior


KINDS = [
    exact_values,
    rounded_values,
    several_values,
    lifetimes,
    saved_and_resumed,
    refused_data,
    failed_on_threads,
    interrupted,
]


class MallocInfo(ctypes.Structure):
    _fields_ = (("figures", ctypes.c_size_t * 10),)
    MAPPED, IN_USE = 4, 7


def holdings(libc):
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(timeout=60)  # a failed fit does not wait for its threads
    for _ in range(500):  # and the system's thread ends a little after Python's
        time.sleep(0.01 * (len(os.listdir("/proc/self/task")) > 1))
    sys._clear_type_cache()
    gc.collect()
    figures = libc.mallinfo2().figures
    return {
        "heap bytes": figures[MallocInfo.MAPPED] + figures[MallocInfo.IN_USE],
        "small blocks": sys.getallocatedblocks(),
        "objects": len(gc.get_objects()),
        "threads": len(os.listdir("/proc/self/task")),
        "descriptors": len(os.listdir("/proc/self/fd")),
    }


def print_holdings(n_batches, n_rounds, leaked_bytes):
    libc = ctypes.CDLL(None)
    libc.mallinfo2.restype = MallocInfo
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(n_batches):
            for seed, fit in enumerate(KINDS * n_rounds):
                fit(seed, Path(folder, "fit.npz"))
            for _ in range(n_rounds if leaked_bytes else 0):
                libc.malloc(leaked_bytes)
            print(json.dumps(holdings(libc)))


def growth_in_batches(n_batches, n_rounds, leaked_bytes=0):
    """A round is one fit of each kind. It can leak on purpose, to show that the count sees it.

    All batches have the same seeds, and an extra first one fills NumPy's caches of small buffers.
    """
    call = f"print_holdings({1 + n_batches}, {n_rounds}, {leaked_bytes})"
    script = f"from {__name__} import print_holdings; {call}"
    # glibc counts the freed blocks that a thread keeps as still in use.
    settings = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_ARENA_MAX": "1"}
    with patch.dict(os.environ, settings, OPENBLAS_NUM_THREADS="1"):
        counts = list(map(json.loads, run_python("-c", script).splitlines()))
    return {name: np.diff([count[name] for count in counts]) for name in counts[0]}
