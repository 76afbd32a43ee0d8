"""Takes one job of a batch to its result."""

from collections.abc import Callable, Hashable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, TypeAlias

from bnpfast._base.checks import generator
from bnpfast.running.batch.directory import Directory
from bnpfast.running.batch.overflow import Held, Overflow
from bnpfast.running.batch.results import Result
from bnpfast.running.posterior import load
from bnpfast.running.remote import run_on, start_workers
from bnpfast.running.runner import Job

Summarise: TypeAlias = Callable[[Any], Any] | None


def _result(posterior: Any, summarise: Summarise) -> Result:
    value = posterior if summarise is None else summarise(posterior)
    return Result(Held(value), posterior.converged, posterior.checks)


def _fit(job: Job[Any], summarise: Summarise, stop: Event | None = None) -> Result:
    return _result(job.run(stop), summarise)


class Worker:
    """Its tasks run on several of the caller's threads at once. No executor sees the directory."""

    def __init__(
        self, summarise: Summarise, directory: Directory | None, executor: Executor | None
    ) -> None:
        self._summarise, self._directory, self._executor = summarise, directory, executor
        self._overflow = Overflow()
        self.stop = Event()
        start_workers(executor)

    def task(self, key: Hashable, job: Job[Any]) -> Callable[[], Result]:
        """It does not hold the user's data, which may change or go once this returns."""
        job.problem.roster.warn_of_ids(stacklevel=1)
        alone = replace(job, inputs=None)
        if (directory := self._directory) is None:
            return partial(self._fit_and_keep, alone)
        return partial(self._recall_or_fit, directory, directory.path_of(key, job), alone)

    def _fit_and_keep(self, job: Job[Any]) -> Result:
        result = self._fit(job, self._summarise)
        if self._summarise is None:
            return replace(result, fetch=self._overflow.put(result.fetch()))
        return result

    def _fit(self, job: Job[Any], summarise: Summarise) -> Result:
        if self._executor is None:
            return _fit(job, summarise, self.stop)
        # Dask runs equal tasks only once, so one with no seed gets its stream before it leaves.
        job = replace(job, options=replace(job.options, rng=generator(job.options.rng)))
        return run_on(self._executor, partial(_fit, job, summarise), self.stop)

    def _recall_or_fit(self, directory: Directory, path: Path, job: Job[Any]) -> Result:
        """Saving comes first, so that a mistake in `summarise` costs no fit."""
        recalled = posterior = directory.recall(path)
        if recalled is None:
            posterior = self._fit(job, None).fetch()
            posterior.save(path)
        result = replace(
            _result(posterior, self._summarise), path=path, reused=recalled is not None
        )
        return replace(result, fetch=partial(load, path)) if self._summarise is None else result
