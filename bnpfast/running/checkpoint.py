"""Keeps an unfinished run on disk, so that the same call can carry on after it was killed."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bnpfast.results.records import Ending
from bnpfast.running.chains import ChainHistory
from bnpfast.running.identity import digest_as_read, digest_of_sections
from bnpfast.running.options import RunOptions
from bnpfast.running.plan import Stage
from bnpfast.running.problem import Problem
from bnpfast.running.saving import build_chains, build_problem, describe_chains, describe_problem
from bnpfast.storage.fields import Fields
from bnpfast.storage.files import Drafts, PathLike, read_file, refusing, stamp_of, write_file
from bnpfast.storage.validation import Document

_SHORTEST_INTERVAL = 1.0  # seconds
_RUNNING_PER_WRITING = 30
_STAGE = Fields(Stage, "goals thin most_draws", stage="kind")


@dataclass(frozen=True, eq=False)
class RunState:
    """All that a run has done."""

    chains: Sequence[ChainHistory]
    stage: Stage
    ending: Ending = "interrupt"


def _digest_of_problem(document: Document) -> str:
    of_run = ("chains", "checkpoint", "draw_columns")
    return digest_of_sections({name: it for name, it in document.items() if name not in of_run})


@contextmanager
def _as_checkpoint() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(
            f"checkpoint {error}; give another path, or delete that file to start afresh"
        ) from error


class Checkpoint:
    """`inputs` identifies the job. Once it is open, `problem` is the one that its chains run on."""

    def __init__(self, path: PathLike, problem: Problem, options: RunOptions, inputs: str) -> None:
        self._path, self.problem, self._options, self._inputs = path, problem, options, inputs
        self._due = 0.0
        self._ended_in: Stage | None = None
        self._stamp: tuple[int, ...] | None = None  # of the file, as this job last saw it

    def open(self, start: RunState) -> RunState:
        """Where the run had got to, or else `start`."""
        self._start = start
        if os.path.exists(self._path):
            state = self._read()
            self._due = time.monotonic() + _SHORTEST_INTERVAL
            self._ended_in = None if state.ending == "interrupt" else state.stage
        else:
            self.write(state := start)  # a path that cannot be written fails before the work
        target = Path(self._path).resolve()
        Drafts(target.parent).remove(target)
        return state

    def _read(self) -> RunState:
        with _as_checkpoint():
            document = self._document()
            with refusing(self._path, "is damaged"):
                # Another release or processor may derive other priors or cells from the same
                # inputs, and the chains are valid only under those that they began with.
                own = describe_problem(self.problem)
                if _digest_of_problem(document) != _digest_of_problem(own):
                    self.problem = build_problem(document)
                chains = build_chains(document, self.problem)
        return RunState(chains, _STAGE.build(saved := document["checkpoint"]), saved["ending"])

    def _document(self) -> Document:
        """The file's contents, which must be of this job."""
        self._stamp = stamp_of(self._path)
        document = read_file(self._path)
        if difference := self._difference(document, describe_problem(self.problem), self._start):
            raise ValueError(f"{os.fspath(self._path)} {difference}")
        return document

    def _difference(self, document: Document, own: Document, start: RunState) -> str | None:
        if (saved := document["checkpoint"]) is None or document["data"] is None:
            return "is a saved posterior, not a checkpoint"
        if saved["inputs"] is None and digest_as_read(document) != digest_as_read(own):
            return (
                "is from an earlier release, and from other data or another model as far as this "
                "one can tell, though bnpfast.load(path).resume() takes any draws in it further"
            )
        if saved["inputs"] not in (None, self._inputs):
            return "is from other data or another model"
        for name, value in self._options.decisive.items():
            # Format 1 spelt out some default warm-ups.
            resolved = start.stage.goals[0] if name == "warmup" else value
            if saved["options"][name] not in (value, resolved):
                return f"is from a run with {name}={saved['options'][name]}"
        seeds = [chain["seed"] for chain in document["chains"]]
        if self._options.rng is not None and seeds != [it.snapshot.seed for it in start.chains]:
            return "is from a run with another rng"
        return None

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, state: RunState) -> None:
        started, stage = time.monotonic(), state.stage
        if stage == self._ended_in:
            return  # the file already holds the finished run
        if stamp_of(self._path) not in (None, self._stamp):
            with _as_checkpoint():
                self._document()  # another job has written there, and may not be this same one
        job = {"inputs": self._inputs, "options": self._options.decisive, "ending": state.ending}
        chains = {
            "chains": describe_chains(state.chains),
            "checkpoint": job | _STAGE.describe(stage),
        }
        self._stamp = write_file(self._path, describe_problem(self.problem) | chains)
        now = time.monotonic()
        self._due = now + max(_SHORTEST_INTERVAL, _RUNNING_PER_WRITING * (now - started))
