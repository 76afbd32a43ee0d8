"""What a batch returns."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bnpfast._base.frames import DataFrame, frame
from bnpfast._base.text import counted
from bnpfast.results.diagnostics import Check
from bnpfast.running.batch.datasets import seed_of
from bnpfast.running.batch.overflow import Held


@dataclass(frozen=True, eq=False)
class Result:
    fetch: Callable[[], Any]
    converged: bool
    checks: list[Check]
    path: Path | None = None
    reused: bool = False


class Batch(Mapping[Hashable, Any]):
    """The result of `fit_many`: a mapping from each key that was fitted to its posterior.

    With `summarise`, the values are what that returned. Keys are in the order of the input.

    Attributes
    ----------
    errors : dict
        The exception of each data set that failed. Those keys are not in the mapping.

    Examples
    --------
    >>> import bnpfast as bnp
    >>> batch = bnp.fit_many(bnp.Mixture(), {"a": [0.3, 1.1, 5.2], "b": [2.5, 0.1]}, rng=0)
    >>> batch
    <Batch: 2 fits, 2 converged, 0 failed>
    >>> batch.converged
    {'a': True, 'b': True}
    """

    def __init__(self, outcomes: dict[Hashable, Result | Exception], root: int | None) -> None:
        self._outcomes, self._root = outcomes, root
        self._keys = {key: key for key in outcomes}  # 1 equals 1.0, but gives another seed
        self._results = {key: it for key, it in outcomes.items() if isinstance(it, Result)}
        self.errors = {key: it for key, it in outcomes.items() if isinstance(it, Exception)}

    def __getitem__(self, key: Hashable) -> Any:
        if (error := self.errors.get(key)) is not None:
            raise KeyError(f"the fit of {key!r:.60} failed: {error}") from error
        return self._results[key].fetch()

    def __contains__(self, key: object) -> bool:
        return key in self._results

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return (
            f"<Batch: {counted(len(self), 'fit')}, {sum(self.converged.values()):,} converged, "
            f"{len(self.errors):,} failed>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Takes every value with it, wherever that was kept."""
        held = {key: replace(it, fetch=Held(it.fetch())) for key, it in self._results.items()}
        return type(self), (self._outcomes | held, self._root)

    @property
    def converged(self) -> dict[Hashable, bool]:
        """Each fit's verdict."""
        return {key: result.converged for key, result in self._results.items()}

    @property
    def paths(self) -> dict[Hashable, Path]:
        """Each fit's saved posterior, if the batch has a `directory`."""
        return {key: result.path for key, result in self._results.items() if result.path}

    def seed(self, key: Hashable) -> int | None:
        """The `rng` with which the model's own `fit` repeats this one; None if there was no seed.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> batch = bnp.fit_many(bnp.Mixture(), {"a": [0.3, 1.1, 5.2]}, rng=0)
        >>> alone = bnp.Mixture().fit([0.3, 1.1, 5.2], rng=batch.seed("a"))
        >>> np.array_equal(alone.draws["z"], batch["a"].draws["z"])
        True
        """
        return seed_of(self._keys[key], self._root)

    def to_pandas(self) -> DataFrame:
        """A row for each data set: its verdict, worst R-hat and effective sample size, or error.

        Examples
        --------
        >>> import bnpfast as bnp
        >>> list(bnp.fit_many(bnp.Mixture(), [[0.3, 1.1, 5.2]], rng=0).to_pandas())
        ['key', 'converged', 'rhat', 'ess', 'reused', 'error']
        """
        results = [self._results.get(key) for key in self._outcomes]
        return frame(
            {
                "key": list(self._outcomes),
                "converged": [bool(it and it.converged) for it in results],
                "rhat": [max(c.rhat for c in it.checks) if it else np.nan for it in results],
                "ess": [_least_ess(it.checks) if it else np.nan for it in results],
                "reused": [bool(it and it.reused) for it in results],
                "error": [
                    describe(self.errors[k]) if k in self.errors else None for k in self._outcomes
                ],
            }
        )


def _least_ess(checks: list[Check]) -> float:
    """Of the checks that demand an effective sample size."""
    return min((check.ess for check in checks if check.target.ess > 0), default=np.nan)


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


class BatchInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped `fit_many`.

    Attributes
    ----------
    batch : Batch
        The fits that were finished. At a prompt or in a notebook, it is ``sys.last_value.batch``.
    """

    batch: Batch
