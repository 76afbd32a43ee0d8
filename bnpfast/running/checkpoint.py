"""Keeps an unfinished run on disk, so that the same call can carry on after it was killed."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bnpfast.results.run import Ending
from bnpfast.running.options import RunOptions
from bnpfast.running.plan import Leg
from bnpfast.running.pool import ChainSoFar
from bnpfast.running.problem import Problem
from bnpfast.storage.codec import encode, saved
from bnpfast.storage.files import Drafts, PathLike, read_file, refusing, write_file

_SHORTEST_INTERVAL = 1.0  # seconds
_RUNNING_PER_WRITING = 30


@saved
@dataclass(frozen=True, eq=False)
class Position:
    """All that a run has done."""

    chains: Sequence[ChainSoFar]
    leg: Leg
    ending: Ending = "interrupt"

    def __post_init__(self) -> None:
        if len(self.chains) != len(self.leg.goals):
            raise ValueError("the chains do not match their goals")


class Checkpoint:
    def __init__(self, path: PathLike, problem: Problem, options: RunOptions) -> None:
        self._path, self._problem = path, problem
        self._fingerprint = encode(problem).digest()
        self._options = options.decisive
        self._is_seeded = options.rng is not None
        self._due = 0.0

    def position(self, start: Position) -> Position:
        """Where the run had got to, or else `start`."""
        if os.path.exists(self._path):
            position = self._read(start)
            self._due = time.monotonic() + _SHORTEST_INTERVAL
        else:
            self.write(position := start)  # a path that cannot be written fails before the work
        target = Path(self._path).resolve()
        Drafts(target.parent).remove(target)
        return position

    def _read(self, start: Position) -> Position:
        try:
            content = read_file(self._path)
            if difference := self._difference(content, start):
                raise ValueError(f"{os.fspath(self._path)} {difference}")
            position: Position = content["position"]
            with refusing(self._path, "is damaged"):
                for chain in position.chains:
                    if chain.records is not None:
                        self._problem.check_draws(chain.records)
        except ValueError as error:
            raise ValueError(
                f"checkpoint {error}; give another path, or delete that file to start afresh"
            ) from error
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
