"""Keeps an unfinished run on disk, so that the same call can carry on after it was killed."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bnpfast.running.options import RunOptions
from bnpfast.running.plan import Leg
from bnpfast.running.pool import ChainSoFar
from bnpfast.running.problem import Ending, Problem
from bnpfast.storage.codec import encode, saved
from bnpfast.storage.files import PathLike, read_file, write_file

_SHORTEST_INTERVAL = 1.0  # seconds
_RUNNING_PER_WRITING = 30


@saved
@dataclass(frozen=True, eq=False)
class Position:
    """All that a run has done."""

    chains: Sequence[ChainSoFar]
    leg: Leg
    ending: Ending = "interrupt"


class Checkpoint:
    def __init__(self, path: PathLike, problem: Problem, options: RunOptions) -> None:
        self._path, self._problem = path, problem
        self._fingerprint = encode(problem).digest()
        self._options = {
            name: getattr(options, name) for name in ("chains", "draws", "warmup", "thin")
        }
        self._is_seeded = options.rng is not None
        self._due = 0.0

    def position(self, start: Position) -> Position:
        """Where the run had got to, or else `start`."""
        if not Path(self._path).exists():
            self.write(start)  # a path that cannot be written should fail before the work
            return start
        content = read_file(self._path)
        if difference := self._difference(content, start):
            raise ValueError(
                f"checkpoint {os.fspath(self._path)} {difference}; give another path, or delete "
                "that file to start afresh"
            )
        position: Position = content["position"]
        self._due = time.monotonic() + _SHORTEST_INTERVAL
        return position

    def _difference(self, content: dict[str, object], start: Position) -> str | None:
        position, options = content.get("position"), content.get("options")
        if not isinstance(position, Position) or not isinstance(options, dict):
            return "is a saved posterior, not a checkpoint"
        if content.get("fingerprint") != self._fingerprint:
            return "is from other data or another model"
        for name, value in self._options.items():
            if options.get(name) != value:
                return f"is from a run with {name}={options.get(name)}"
        if self._is_seeded and position.chains[0].bookmark.seed != start.chains[0].bookmark.seed:
            return "is from a run with another rng"
        return None

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, position: Position) -> None:
        started = time.monotonic()
        content = {
            "problem": self._problem,
            "position": position,
            "fingerprint": self._fingerprint,
            "options": self._options,
        }
        write_file(self._path, content)
        now = time.monotonic()
        self._due = now + max(_SHORTEST_INTERVAL, _RUNNING_PER_WRITING * (now - started))
