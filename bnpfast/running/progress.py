"""A progress bar that costs nothing until a run has proved long."""

import sys
import threading
import time
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from tqdm import tqdm

ProgressOption: TypeAlias = bool | Literal["auto"]

_PATIENCE_SECONDS = 1.0


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@cache
def _bar_class() -> "type[tqdm[Any]]":
    """tqdm's own leaves a thread running, and its lock fixes multiprocessing's start method."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

    Bar.set_lock(threading.RLock())
    return Bar


class Progress:
    """Counts on standard error. The total grows each time that a run is extended."""

    def __init__(self, option: ProgressOption, unit: str = " sweeps") -> None:
        self._unit = unit
        self._wanted = _someone_is_watching() if option == "auto" else option
        self._due = time.monotonic() + (_PATIENCE_SECONDS if option == "auto" else 0)
        self._bar: tqdm[Any] | None = None

    def show(self, stage: str, done: int, total: int | None) -> None:
        if not self._wanted or time.monotonic() < self._due:
            return
        if self._bar is None:
            # A fixed `miniters` lets the bar move even when a run slows down.
            self._bar = _bar_class()(
                desc=stage, initial=done, total=total, unit=self._unit, miniters=1
            )
        self._bar.total = total
        self._bar.set_description(stage, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
