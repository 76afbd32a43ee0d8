"""How long chains run, what they keep, and how a run ends."""

import pickle
import signal
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bnpfast as bnp
from bnpfast._core.threads import interruptible
from bnpfast.results import diagnostics
from bnpfast.results.records import Records, Run
from bnpfast.running import chains
from bnpfast.running import progress as progress_module
from bnpfast.running.problem import open_chain
from tests.unit.fits import assert_same_draws, run_python, short_fit, two_groups

DATA = two_groups()


@pytest.mark.parametrize("draws", [200, None])
@pytest.mark.parametrize("threads", [2, 3, 64])
def test_threads_do_not_change_the_draws(threads, draws):
    alone, together = (short_fit(*DATA, chains=4, draws=draws, threads=n) for n in (1, threads))
    assert_same_draws(alone, together)


def test_the_length_of_a_piece_does_not_change_the_draws(monkeypatch):
    expected = short_fit(*DATA, thin=3)
    monkeypatch.setattr(chains, "_WORK_PER_PIECE", 1)
    assert_same_draws(short_fit(*DATA, thin=3), expected)


@pytest.mark.parametrize("make_rng", [np.random.default_rng, np.random.SeedSequence, np.int8])
def test_a_seed_in_any_form(make_rng):
    assert_same_draws(short_fit(rng=make_rng(5)), short_fit(rng=5))


def test_every_chain_of_every_run_has_its_own_stream():
    generator = np.random.default_rng(0)
    fits = [short_fit(chains=8, rng=rng) for rng in (1, 2, None, None, generator, generator)]
    last_values = [fit.draws["kappa"][:, -1] for fit in fits]
    assert len(np.unique(last_values)) == 8 * len(fits)


@pytest.mark.parametrize(("chains", "draws"), [(1, 1), (3, 7), (5, 2)])
def test_draws_are_counted_per_chain(chains, draws):
    posterior = short_fit(*DATA, chains=chains, draws=draws, warmup=0, thin=2)
    assert {values.shape[:2] for values in posterior.draws.values()} == {(chains, draws)}
    assert not posterior.converged
    assert "ask for more draws" in str(posterior.summary())


def test_thinning_keeps_the_last_of_each_run_of_sweeps():
    every, thinned = short_fit(*DATA, draws=30), short_fit(*DATA, draws=10, thin=3)
    assert_array_equal(thinned.draws["kappa"], every.draws["kappa"][:, 2::3])


def test_warmup_discards_the_first_sweeps():
    early, late = short_fit(*DATA, warmup=20, draws=30), short_fit(*DATA, warmup=45, draws=5)
    assert_array_equal(late.draws["kappa"], early.draws["kappa"][:, 25:])


def test_an_open_ended_run_meets_the_targets():
    posterior = bnp.Mixture().fit(*DATA, rng=0)
    density, counts = posterior.checks
    assert posterior.converged
    assert posterior.draws["kappa"].shape[0] == 4
    assert density.rhat <= 1.01
    assert density.ess >= 400
    assert counts.rhat <= 1.05
    assert "Converged." in str(posterior.summary())


@pytest.mark.parametrize("model", [bnp.Mixture(), bnp.Mixture(z=0.5)], ids=["hierarchy", "urns"])
@pytest.mark.parametrize(("outliers", "passes"), [(3, True), (12, False)])
def test_only_clusters_of_one_percent_decide_the_verdict(model, outliers, passes):
    """Two chains have a far cluster in the smaller group, and two do not."""
    y, groups = np.random.default_rng(0).normal(size=4600), np.repeat([0, 1], [4000, 600])
    moved = np.where(np.arange(len(y)) < len(y) - outliers, y, y + 40)
    fits = [model.fit(it, groups, chains=2, warmup=100, draws=200, rng=0) for it in (y, moved)]
    run = Run(Records.join([it._run.records for it in fits]), 4, 1, "finished")
    joined = bnp.MixturePosterior(fits[0]._problem, run)
    assert (joined.checks[1].rhat < 1.1) == passes
    assert not joined.n_clusters().check.passed
    assert "however small, did not settle" in str(joined.summary())


def exhaust(budget, **options):
    with pytest.warns(bnp.ConvergenceWarning, match="budget") as warnings:
        posterior = bnp.Mixture().fit(*DATA, budget=budget, rng=0, **options)
    assert [warning.filename for warning in warnings] == [__file__]
    return posterior


def test_a_spent_budget_says_what_did_not_settle():
    posterior = exhaust(1)
    summary = str(posterior.summary())
    assert not posterior.converged
    assert "the budget ran out" in summary
    assert "Did not settle: the density of group" in summary


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_budget_bounds_the_warm_up_on_subsamples(is_remote):
    y = DATA[0].round()
    options = {"counts": np.full(len(y), 10**6), "chains": 1, "thin": 1, "budget": 1, "rng": 0}
    with ThreadPoolExecutor(1) as pool, pytest.warns(bnp.ConvergenceWarning):
        posterior = bnp.Mixture().fit(y, executor=pool if is_remote else None, **options)
    chain = open_chain(posterior._problem, posterior._run.snapshots[0])
    spent = chain.work
    chain.advance(chain.sweeps + 100, np.inf, 0)
    # It made 20 draws, and a sweep for each of 17 doublings, which would otherwise take 80 each.
    assert spent < chain.work - spent


@pytest.fixture
def unreachable_target(monkeypatch):
    monkeypatch.setattr(diagnostics.Check, "passed", False)


@pytest.mark.usefixtures("unreachable_target")
def test_a_budget_is_spent_alike_at_any_thread_count():
    assert_same_draws(exhaust(5e7, threads=1), exhaust(5e7, threads=4))


@pytest.mark.usefixtures("unreachable_target")
def test_a_long_run_thins_so_that_its_draws_stay_bounded():
    short, long = (exhaust(budget, chains=1).draws["kappa"][0] for budget in (2e8, 2e9))
    assert len(long) < 3 * len(short)  # ten times the work
    assert len(np.unique(long)) == len(long)
    assert short[0] not in long  # the start has become warm-up


@pytest.mark.parametrize(
    ("progress", "in_terminal", "is_long", "shown"),
    [
        (True, False, False, True),
        (False, True, True, False),
        ("auto", True, True, True),
        ("auto", True, False, False),
        ("auto", False, True, False),
    ],
)
def test_progress_bar(progress, in_terminal, is_long, shown, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: in_terminal)
    monkeypatch.setattr(progress_module, "_PATIENCE_SECONDS", 0 if is_long else np.inf)
    short_fit(progress=progress)
    output = capsys.readouterr()
    assert output.out == ""
    assert ("sampling: 100%" in output.err) if shown else output.err == ""


# The progress bar tells the script when the run has reached a stage, so no clock is involved.
INTERRUPTED_FIT = """
import pickle, signal, sys
import bnpfast as bnp
from bnpfast.running.progress import Progress
from tests.unit.fits import short_fit, two_groups

def press_control_c(self, stage, done, total):
    if done > 2000:
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start with it ignored
Progress.show = press_control_c
try:
    short_fit(*two_groups(), warmup=int(sys.argv[2]), draws=10**6, thin=10)
except KeyboardInterrupt as interrupt:
    with open(sys.argv[1], "wb") as file:
        pickle.dump((type(interrupt), str(interrupt), interrupt.posterior), file)
"""


def interrupted_fit(directory, warmup):
    run_python("-c", INTERRUPTED_FIT, directory / "interrupt.pickle", warmup)
    return pickle.loads((directory / "interrupt.pickle").read_bytes())


def test_control_c_keeps_the_finished_draws(tmp_path):
    kind, _, posterior = interrupted_fit(tmp_path, warmup=20)
    assert kind is bnp.Interrupted
    assert not posterior.converged
    assert "interrupted" in str(posterior.summary())
    n_draws = posterior.draws["kappa"].shape[1]
    uninterrupted = short_fit(*DATA, warmup=20, draws=n_draws, thin=10).draws["kappa"]
    assert set(map(tuple, posterior.draws["kappa"])) <= set(map(tuple, uninterrupted))


def test_control_c_during_warmup_has_no_draws_to_keep(tmp_path):
    _, message, posterior = interrupted_fit(tmp_path, warmup=10**9)
    assert posterior is None
    assert "warm-up" in message


def test_an_interrupt_can_cross_between_processes():
    copy = pickle.loads(pickle.dumps(bnp.Interrupted(lambda: "draws")))
    assert copy.posterior == "draws"


# Ctrl-C comes once the core is at work, and must be seen before that work is done.
INTERRUPTED_CALLS = """
import signal, threading, time
import numpy as np
from bnpfast._core import clustering

def busy():
    return {thread for thread in threading.enumerate() if thread.name == "bnpfast"}

def press_control_c(before):
    while busy() <= before:
        time.sleep(0.001)
    time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
labels = np.random.default_rng(0).integers(30, size=(10_000, 3000), dtype=np.int32)
for call in (clustering.coclustering, lambda it: clustering.search(it, None, loss=1, seed=0)):
    before = busy()
    threading.Thread(target=press_control_c, args=[before], daemon=True).start()
    try:
        call(labels)
    except KeyboardInterrupt:
        print([thread.daemon for thread in busy() - before])
"""


def test_abandoned_work_stops_at_its_next_step():
    abandoned, stopped = Event(), Event()

    @interruptible
    def work():
        signal.raise_signal(signal.SIGINT)
        abandoned.wait(60)
        with pytest.raises(CancelledError):
            interruptible(int)()
        stopped.set()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        work()
    signal.signal(signal.SIGINT, previous)
    abandoned.set()
    assert stopped.wait(60)


def test_control_c_does_not_wait_for_the_core():
    assert run_python("-c", INTERRUPTED_CALLS).split() == ["[True]"] * 2
