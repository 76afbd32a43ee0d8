"""The options of a run."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TypedDict

from bnpfast._base import limits
from bnpfast._base.checks import Seed, positive_number, whole_number
from bnpfast.running.progress import ProgressOption
from bnpfast.storage.files import PathLike

_LEAST = {"chains": 1, "draws": 1, "warmup": 0, "thin": 1, "threads": 1}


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
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None or name == "chains":
                object.__setattr__(self, name, whole_number(value, name, least=least))
        self._require_within_limits()
        if self.budget is not None:
            positive_number(self.budget, "budget")
        if not isinstance(self.progress, bool | str) or self.progress not in (True, False, "auto"):
            raise ValueError(f'progress is {self.progress!r:.60}; give True, False or "auto"')
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise TypeError(f"checkpoint is {self.checkpoint!r:.60}; give the path of a file")
        if not isinstance(self.executor, Executor | None):
            raise TypeError(
                f"executor is {self.executor!r:.60}; give a concurrent.futures.Executor, such as "
                "a Dask client's get_executor()"
            )

    def _require_within_limits(self) -> None:
        limits.CHAINS.require(self.chains, "chains is", "run fewer, and longer")
        remedy = "keep fewer, or leave it out to run until the chains converge"
        subject = f"draws is {self.draws}, so the chains would keep"
        limits.DRAWS.require(self.chains * (self.draws or 0), subject, remedy)
        for name in ("warmup", "thin"):
            limits.SWEEPS.require(getattr(self, name) or 0, f"{name} is", "give fewer")

    def require_room(self, n_rows: float) -> None:
        """For chains that each keep track of so many rows."""
        subject = f"chains is {self.chains}, which together would hold"
        limits.SWEPT_ROWS.require(self.chains * n_rows, subject, "run fewer chains")

    @property
    def decisive(self) -> dict[str, object]:
        """Those that change the draws, other than `rng`."""
        return {
            name: getattr(self, name) for name in ("chains", "draws", "warmup", "thin", "budget")
        }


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
