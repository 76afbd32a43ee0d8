"""A batch's streams, inputs, failures, warnings and memory."""

import gc
import pickle
import sys
import threading
import weakref
from collections import UserDict

import numpy as np
import pandas as pd
import pytest

import bnpfast as bnp
from bnpfast.running.batch import overflow
from tests.batch.cases import GENES, GROUPS, SHORT, short_batch, trace, traces
from tests.storage.cases import LIFETIMES, assert_same_run
from tests.unit.fits import run_python

Y = GENES["gene 3"]


@pytest.fixture(scope="module")
def expected():
    return traces(short_batch(workers=1))


def test_each_fit_is_the_models_own():
    batch = short_batch()
    assert list(batch) == list(GENES)
    for key, y in GENES.items():
        assert_same_run(batch[key], bnp.Mixture().fit(y, GROUPS, rng=batch.seed(key), **SHORT))


def test_survival_models():
    model, (time, event, groups) = bnp.HazardMixture(), LIFETIMES
    datasets = [(time, event, groups), {"time": time, "event": event, "entry": time / 2}]
    batch = bnp.fit_many(model, datasets, rng=0, **SHORT)
    assert_same_run(batch[0], model.fit(*datasets[0], rng=batch.seed(0), **SHORT))
    assert_same_run(batch[1], model.fit(**datasets[1], rng=batch.seed(1), **SHORT))


@pytest.mark.parametrize("workers", [2, 50])
def test_order_company_and_workers_do_not_change_the_draws(workers, expected):
    some = dict(list(GENES.items())[:0:-1])
    assert traces(short_batch(some, workers=workers)) == {key: expected[key] for key in some}


def test_every_key_and_seed_has_its_own_stream():
    same_data = dict.fromkeys([1, "1", (1,), b"1", 2, "a", "A"], Y)
    batches = [short_batch(same_data, rng=rng, summarise=trace) for rng in (0, 1, None, None)]
    assert len({found[0][-1] for batch in batches for found in batch.values()}) == 4 * 7
    assert short_batch({np.int64(1): Y}, summarise=trace)[1] == batches[0][1]


def reusing_one_buffer():
    buffer = np.empty(len(Y))
    for key, buffer[:] in GENES.items():
        yield key, buffer


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: {"datasets": pd.DataFrame(GENES)},
        lambda: {"datasets": pd.DataFrame(GENES).melt().groupby("variable")["value"]},
        lambda: {"datasets": GENES.items()},
        lambda: {"datasets": reusing_one_buffer()},
        lambda: {"datasets": np.stack(list(GENES.values())), "keys": GENES},
        lambda: {"datasets": map(tuple, GENES.values()), "keys": iter(GENES)},
        lambda: {"datasets": {key: {"y": y} for key, y in GENES.items()}},
    ],
)
def test_data_sets_in_any_form(arguments, expected):
    assert traces(short_batch(**arguments())) == expected


def test_tuples_of_arguments_are_keyed_by_position():
    datasets = [(Y, GROUPS), (bnp.Interval(Y, Y + 1), GROUPS), (1.5, 2.5), (Y, None)]
    batch = bnp.fit_many(bnp.Mixture(), datasets, **SHORT)
    assert {key: len(fit.groups) for key, fit in batch.items()} == {0: 2, 1: 2, 2: 1, 3: 1}


class Unreadable(UserDict):
    def __getitem__(self, key):
        if key == "unreadable":
            raise OSError("no such gene")
        return super().__getitem__(key)


def test_failures_are_reported_once_and_lose_nothing_else(expected):
    def summarise(posterior):
        return trace(posterior) if posterior.groups == ["a", "b"] else 1 / 0

    bad = {"missing": Y * np.nan, "unreadable": Y, "seeded": {"y": Y, "rng": 1}}
    datasets = Unreadable({**bad, **GENES, "other": {"y": Y, "groups": None}})
    with pytest.warns(RuntimeWarning, match=r"4 of 10 .* 'missing', with .* y\[0\] is NaN") as seen:
        batch = short_batch(datasets, summarise=summarise)
    assert [warning.filename.endswith("cases.py") for warning in seen] == [True]
    assert dict(batch) == expected
    kinds = [ValueError, OSError, TypeError, ZeroDivisionError]
    assert list(map(type, batch.errors.values())) == kinds
    assert "in summarise" in batch.errors["other"].__notes__[0]
    assert "missing" not in batch
    with pytest.raises(KeyError, match="failed: y"):
        batch["missing"]
    table = batch.to_pandas().set_index("key")
    assert table["error"].notna().tolist() == [True] * 3 + [False] * 6 + [True]
    assert table.loc["unreadable", "error"] == "OSError: no such gene"
    assert pickle.loads(pickle.dumps(batch)).errors.keys() == batch.errors.keys()


def test_an_iterator_that_fails_keeps_what_it_gave(expected):
    def datasets():
        yield from GENES.items()
        raise OSError("the disk went away")

    with pytest.raises(OSError, match="disk") as caught:
        short_batch(datasets())
    assert traces(caught.value.batch) == expected


def test_convergence_is_reported_for_each_fit_with_one_warning():
    with pytest.warns(bnp.ConvergenceWarning, match="6 of 6 fits") as seen:
        batch = short_batch(draws=None, budget=1)
    assert len(seen) == 1
    assert batch.converged == dict.fromkeys(GENES, False)
    row, checks = batch.to_pandas().iloc[0], batch["gene 0"].checks
    assert (row["rhat"], row["ess"]) == (max(check.rhat for check in checks), checks[0].ess)
    assert bnp.fit_many(bnp.Mixture(), [Y], rng=0).converged == {0: True}


@pytest.mark.parametrize("kept", ["summary", "directory", "overflow"])
def test_memory_stays_bounded(kept, tmp_path, monkeypatch):
    posteriors, arrays, most_alive = weakref.WeakSet(), weakref.WeakValueDictionary(), []
    create = bnp.MixturePosterior.__init__

    def watched(self, *arguments):
        posteriors.add(self)
        create(self, *arguments)

    def datasets():
        for i in range(30):
            most_alive.append(max(len(posteriors), len(arrays)))
            arrays[i] = y = Y + (np.nan if i % 3 == 0 else i)
            yield y

    monkeypatch.setattr(bnp.MixturePosterior, "__init__", watched)
    monkeypatch.setattr(overflow, "_MOST_HELD_BYTES", 0)
    options = {
        "summary": {"summarise": trace},
        "directory": {"directory": tmp_path},
        "overflow": {},
    }
    gc.disable()  # so that a cycle would count
    try:
        with pytest.warns(RuntimeWarning):
            batch = short_batch(datasets(), workers=2, **options[kept])
    finally:
        gc.enable()
    assert len(batch) == 20
    assert max(most_alive) <= 6


def test_posteriors_come_back_from_the_overflow(expected, monkeypatch):
    monkeypatch.setattr(overflow, "_MOST_HELD_BYTES", 150_000)
    batch = short_batch()
    assert {batch[key] is batch[key] for key in batch} == {True, False}
    assert traces(batch) == traces(pickle.loads(pickle.dumps(batch))) == expected


def test_fits_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)
    assert len(short_batch(workers=3, summarise=lambda _: meeting.wait())) == 6


# The second data set would run for hours, so the script ends only if its fit is stopped.
INTERRUPTED_BATCH = """
import signal, threading
import numpy as np
import bnpfast as bnp
from bnpfast.running.progress import Progress
from tests.batch.cases import GENES

def press_control_c(self, stage, done, total):
    if stage == "fitting" and done == 1:
        signal.raise_signal(signal.SIGINT)

class Endless(bnp.Mixture):
    def _prepare(self, y, **run):
        return super()._prepare(y, warmup=20 if y is GENES["gene 0"] else 10**9, **run)

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start with it ignored
Progress.show = press_control_c
try:
    bnp.fit_many(Endless(), GENES, draws=20, workers=2)
except bnp.BatchInterrupted as stopped:
    print(*stopped.batch, stopped.batch.errors)
"""


def test_control_c_stops_the_running_fits_and_keeps_the_finished():
    assert run_python("-c", INTERRUPTED_BATCH) == "gene 0 {}\n"


def test_one_progress_bar_counts_fits(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    short_batch(progress=True)
    shown = capsys.readouterr().err
    assert "fitting: 100%" in shown
    assert "sweeps" not in shown


def test_an_empty_batch():
    assert repr(short_batch([])) == "<Batch: 0 fits, 0 converged, 0 failed>"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"datasets": "genes.csv"}, TypeError, "datasets is 'genes.csv'"),
        ({"datasets": [Y, Y], "keys": ["a"]}, ValueError, "1 keys and 2 data sets"),
        ({"datasets": iter([Y, Y]), "keys": ["a"]}, ValueError, "and more data sets"),
        ({"datasets": iter([Y]), "keys": ["a", "b"]}, ValueError, "2 keys and 1 data sets"),
        ({"datasets": [Y, Y], "keys": "ab"}, TypeError, "keys is 'ab'"),
        ({"datasets": [Y, Y], "keys": [1, 1.0]}, ValueError, "occurs twice"),
        ({"datasets": [("a", Y), ("a", Y)]}, ValueError, "occurs twice"),
        ({"datasets": {object(): Y}}, TypeError, "a key is <object"),
        ({"keys": GENES}, TypeError, "a mapping has its own"),
        ({"summarize": trace}, TypeError, "unexpected keyword argument 'summarize'"),
        ({"summarise": "mean"}, TypeError, "summarise is 'mean'"),
        ({"draws": 0}, ValueError, "draws is 0"),
        ({"workers": 0}, ValueError, "workers is 0"),
        ({"rng": -1}, ValueError, "rng is -1"),
        ({"executor": 4}, TypeError, "executor is 4"),
        ({"directory": 4}, TypeError, "directory is 4"),
        ({"checkpoint": "job"}, TypeError, "give directory="),
        ({"groups": iter(GROUPS)}, TypeError, "groups is an iterator"),
    ],
)
def test_mistakes_in_the_call_are_raised(arguments, error, message):
    with pytest.raises(error, match=message):
        short_batch(**arguments)


def test_a_class_is_not_a_model():
    with pytest.raises(TypeError, match=r"give Mixture\(\)"):
        bnp.fit_many(bnp.Mixture, GENES)


def test_an_equal_key_finds_the_seed_that_was_used():
    y, short = [0.3, 1.1, 5.2], {"chains": 1, "warmup": 2, "draws": 4}
    batch = bnp.fit_many(bnp.Mixture(), {1.0: y}, rng=0, **short)
    alone = bnp.Mixture().fit(y, rng=batch.seed(1), **short)
    assert np.array_equal(alone.draws["kappa"], batch[1].draws["kappa"])


def test_a_fit_that_would_be_bypassed_is_refused():
    class Logged(bnp.Mixture):
        def fit(self, y, **options):
            return super().fit(np.log(y), **options)

    with pytest.raises(TypeError, match="overrides fit"):
        bnp.fit_many(Logged(), [[1, 2, 3]])
