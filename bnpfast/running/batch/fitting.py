"""`fit_many`: reads each data set in turn, and keeps a bounded number of fits under way."""

import inspect
import os
import traceback
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeAlias, cast

from bnpfast._base import limits
from bnpfast._base.checks import Seed, generator, whole_number
from bnpfast._core.threads import POLL_SECONDS
from bnpfast.results.diagnostics import ConvergenceWarning
from bnpfast.running.batch.datasets import Datasets, fit_arguments, seed_of
from bnpfast.running.batch.directory import Directory
from bnpfast.running.batch.results import Batch, BatchInterrupted, Result, describe
from bnpfast.running.batch.worker import Summarise, Worker
from bnpfast.running.chains import usable_cores
from bnpfast.running.options import RunKeywords, RunOptions, read_options
from bnpfast.running.progress import Progress, ProgressOption
from bnpfast.running.runner import Job
from bnpfast.storage.files import PathLike

_Prepare: TypeAlias = Callable[..., Job[Any]]  # takes the arguments of the model's `fit`

_REMOTE_WORKERS = 64  # an executor does not say how many tasks it can run
_ORIGIN = "It was raised here:\n"


def fit_many(
    model: Any,
    datasets: Iterable[Any],
    *,
    keys: Iterable[Hashable] | None = None,
    summarise: Summarise = None,
    directory: PathLike | None = None,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: ProgressOption = "auto",
    **options: Any,
) -> Batch:
    """Fit one model to each of many data sets, independently.

    Parameters
    ----------
    model : Mixture or HazardMixture
    datasets : mapping or iterable
        Read one at a time, as workers come free. Each data set is ``y``, a tuple of the arguments
        of ``model.fit`` such as ``(y, groups)``, or a dict of them. An iterable may give
        ``(key, data set)`` pairs. A data frame is a mapping of its columns.
    keys : iterable of labels, optional
        Names for an iterable's data sets. By default, their positions.
    summarise : callable, optional
        Takes a posterior, and returns what to keep in its place.
    directory : str or path, optional
        Where each posterior is saved as it is finished. A later call reuses those that have the
        same key, data, model, options and seed.
    rng : int or numpy.random.Generator, optional
        Each fit's stream comes from this and its key alone.
    workers : int, optional
        The fits under way at once: by default one per core, or 64 with an `executor`.
    executor : concurrent.futures.Executor, optional
        Where the fits run, with the same draws as in this process.
    progress : bool or "auto"
        As in `fit`, but it counts fits.
    **options
        Keywords of ``model.fit`` for every data set, such as `groups` or `draws`.

    Returns
    -------
    Batch

    Raises
    ------
    BatchInterrupted
        On Ctrl-C, holding the finished fits.

    Warns
    -----
    RuntimeWarning
        Once, if any data set failed.
    ConvergenceWarning
        Once, if any fit used up its budget.

    Examples
    --------
    >>> import numpy as np, bnpfast as bnp
    >>> genes = {"BRCA1": [0.3, 1.1, 0.7, 9.2], "TP53": [2.4, 2.1, 2.6, 2.2]}
    >>> batch = fit_many(bnp.Mixture(), genes, groups=["a", "a", "b", "b"], rng=0)
    >>> batch["TP53"].groups, batch.errors
    (['a', 'b'], {})
    """
    RunOptions(executor=executor, progress=progress)  # checks them
    _check_arguments(model, summarise, directory, options)
    source = Datasets(datasets, keys)
    workers = _number_of_workers(workers, executor)
    spare_threads = max(1, workers // (source.count or workers)) if executor is None else 1
    shared = {"threads": spare_threads, **options, "progress": False}
    root = None if rng is None else int(generator(rng).integers(2**63))
    worker = Worker(summarise, None if directory is None else Directory(directory), executor)
    prepare = partial(model._prepare, **shared)
    batch = _Dispatcher(worker, workers, root, progress).run(prepare, source)
    _warn_of_trouble(batch, is_open_ended=options.get("draws") is None)
    return batch


def _check_arguments(model: Any, summarise: Any, directory: Any, options: dict[str, Any]) -> None:
    """A mistake here would otherwise be reported once for every data set."""
    if isinstance(model, type) or not hasattr(model, "_prepare"):
        raise TypeError(f"model is {model!r:.60}; give Mixture() or HazardMixture()")
    if "_prepare" not in next(own for own in map(vars, type(model).__mro__) if "fit" in own):
        raise TypeError("model overrides fit, which a batch does not call; give the plain model")
    if not (summarise is None or callable(summarise)):
        raise TypeError(f"summarise is {summarise!r:.60}; give a function of a posterior")
    if not isinstance(directory, str | os.PathLike | None):
        raise TypeError(f"directory is {directory!r:.60}; give the path of a directory")
    if "checkpoint" in options:
        raise TypeError("a batch takes no checkpoint; give directory=, from which it carries on")
    for name, value in options.items():
        if isinstance(value, Iterator):
            raise TypeError(f"{name} is an iterator, which only one fit could read; give a list")
    of_data = inspect.signature(model.fit).parameters
    read_options(cast(RunKeywords, {name: options[name] for name in options.keys() - of_data}))


def _number_of_workers(given: int | None, executor: Executor | None) -> int:
    if given is None:
        return usable_cores() if executor is None else max(_REMOTE_WORKERS, 2 * usable_cores())
    workers = whole_number(given, "workers", least=1)
    limits.WORKERS.require(workers, "workers is", "give fewer, as each is a thread")
    return workers


def _warn_of_trouble(batch: Batch, *, is_open_ended: bool) -> None:
    total = len(batch) + len(batch.errors)
    if batch.errors:
        key, error = next(iter(batch.errors.items()))
        warnings.warn(
            f"{len(batch.errors):,} of {total:,} data sets failed, and are in .errors; the first "
            f"is {key!r:.60}, with {describe(error):.300}",
            RuntimeWarning,
            stacklevel=3,
        )
    if is_open_ended and (unsettled := len(batch) - sum(batch.converged.values())):
        warnings.warn(
            f"{unsettled:,} of {total:,} fits used up their budget without converging; "
            ".converged says which",
            ConvergenceWarning,
            stacklevel=3,
        )


class _Dispatcher:
    """Data are read on the calling thread, so their source need not be safe from several."""

    def __init__(
        self, worker: Worker, workers: int, root: int | None, progress: ProgressOption
    ) -> None:
        self._worker, self._workers, self._root = worker, workers, root
        self._threads = ThreadPoolExecutor(workers, "bnpfast-batch")
        self._progress = Progress(progress, unit=" fits")
        self._running: dict[Future[Result], Hashable] = {}
        self._outcomes: dict[Hashable, Result | Exception | None] = {}

    def run(self, prepare: _Prepare, source: Datasets) -> Batch:
        try:
            self._dispatch(prepare, source)
            self._threads.shutdown()  # no thread is left, so the caller may fork at once
        except KeyboardInterrupt:
            stopped = BatchInterrupted("the batch was stopped; its finished fits are in .batch")
            stopped.batch = self._finished()
            raise stopped from None
        except Exception as error:  # an iterator that has raised cannot go on
            error.add_note("the fits that were finished are in this exception's .batch")
            vars(error)["batch"] = self._finished()
            raise
        finally:
            self._worker.stop.set()
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._progress.close()
        return self._finished()

    def _dispatch(self, prepare: _Prepare, source: Datasets) -> None:
        try:
            for key, fetch in source:
                self._start(key, partial(self._job, prepare, key, fetch))
                # One more than the workers, so that none waits while the next data are read.
                self._wait_until(self._workers + 1, source.count)
        except Exception:
            self._wait_until(0, source.count)
            raise
        self._wait_until(0, source.count)

    def _job(self, prepare: _Prepare, key: Hashable, fetch: Callable[[], Any]) -> Job[Any]:
        arguments, keywords = fit_arguments(fetch())
        return prepare(*arguments, **keywords, rng=seed_of(key, self._root))

    def _start(self, key: Hashable, make_job: Callable[[], Job[Any]]) -> None:
        self._outcomes[key] = None  # holds its place in the order
        try:
            self._running[self._threads.submit(self._worker.task(key, make_job()))] = key
        except Exception as error:
            self._outcomes[key] = _without_frames(error)

    def _wait_until(self, most_running: int, total: int | None) -> None:
        while len(self._running) > most_running:
            self._collect(wait(self._running, POLL_SECONDS, FIRST_COMPLETED).done)
            self._progress.show("fitting", len(self._outcomes) - len(self._running), total)

    def _collect(self, done: Iterable[Future[Result]]) -> None:
        for future in done:
            error = future.exception()
            outcome = _without_frames(error) if isinstance(error, Exception) else future.result()
            self._outcomes[self._running.pop(future)] = outcome

    def _finished(self) -> Batch:
        self._collect([it for it in self._running if it.done() and it.exception() is None])
        outcomes = {key: it for key, it in self._outcomes.items() if it is not None}
        return Batch(outcomes, self._root)


def _without_frames(error: Any) -> Any:
    """A traceback would keep the data of every failed fit alive, so it becomes text."""
    # A broken executor gives one exception to many fits.
    if not any(note.startswith(_ORIGIN) for note in getattr(error, "__notes__", ())):
        error.add_note(_ORIGIN + "".join(traceback.format_exception(error)).rstrip())
    error.__traceback__ = error.__cause__ = error.__context__ = None
    return error
