"""The options of a run."""

import math
import os
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TypedDict

from bnpfast._checks import Seed, positive_number, whole_number
from bnpfast.running.progress import ProgressOption
from bnpfast.storage.files import PathLike

_MOST_CHAINS = 1000
_MOST_DRAWS = 20_000_000  # in all chains together
_MOST_SWEEPS = 10**9


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every model's `fit` takes; `Mixture.fit` documents them."""

    chains: int = 4
    draws: int | None = None
    warmup: int | None = None
    thin: int | None = None
    budget: float | None = None
    rng: Seed = None
    threads: int | None = None
    progress: ProgressOption = "auto"
    checkpoint: PathLike | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        chains = whole_number(self.chains, "chains", least=1, most=_MOST_CHAINS)
        object.__setattr__(self, "chains", chains)
        limits = {
            "draws": (1, _MOST_DRAWS // chains),
            "warmup": (0, _MOST_SWEEPS),
            "thin": (1, _MOST_SWEEPS),
            "threads": (1, math.inf),
        }
        for name, (least, most) in limits.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(value, name, least=least, most=most))
        if self.budget is not None:
            positive_number(self.budget, "budget")
        if not isinstance(self.progress, bool) and self.progress != "auto":
            raise ValueError(f'progress is {self.progress!r:.60}; give True, False or "auto"')
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise TypeError(f"checkpoint is {self.checkpoint!r:.60}; give the path of a file")
        check_executor(self.executor)

    @property
    def decisive(self) -> dict[str, object]:
        """Those that change the draws, other than `rng`."""
        return {
            name: getattr(self, name) for name in ("chains", "draws", "warmup", "thin", "budget")
        }


def check_executor(executor: object) -> None:
    if not isinstance(executor, Executor | None):
        raise TypeError(
            f"executor is {executor!r:.60}; give a concurrent.futures.Executor, such as a Dask "
            "client's get_executor()"
        )


class RunKeywords(TypedDict, total=False):
    """The same options, as keywords."""

    chains: int
    draws: int | None
    warmup: int | None
    thin: int | None
    budget: float | None
    rng: Seed
    threads: int | None
    progress: ProgressOption
    checkpoint: PathLike | None
    executor: Executor | None


def read_options(keywords: RunKeywords) -> RunOptions:
    for name in keywords.keys() - RunKeywords.__annotations__.keys():
        known = ", ".join(RunKeywords.__annotations__)
        raise TypeError(f"got an unexpected keyword argument {name!r}; a run takes {known}")
    return RunOptions(**keywords)
