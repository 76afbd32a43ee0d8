"""Small batches. Workers in other processes import their functions from here."""

import os
import signal
from pathlib import Path

import numpy as np

import bnpfast as bnp

SHORT = {"chains": 2, "warmup": 20, "draws": 20}
GROUPS = np.repeat(["a", "b"], 10)
GENES = {f"gene {i}": np.random.default_rng(i).normal(np.tile([0, i], 10)) for i in range(6)}


def short_batch(datasets=GENES, **options):
    return bnp.fit_many(bnp.Mixture(), datasets, **SHORT | {"groups": GROUPS, "rng": 0} | options)


def trace(posterior):
    return posterior.draws["kappa"].tolist()


def traces(batch):
    return {key: trace(posterior) for key, posterior in batch.items()}


def trace_or_die_once(marker, posterior):
    """The first process to come here is killed."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return trace(posterior)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
