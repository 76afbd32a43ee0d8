"""A directory of saved posteriors, from which a killed batch carries on."""

import re
from collections.abc import Hashable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from bnpfast.running.posterior import load
from bnpfast.running.runner import Job
from bnpfast.storage.codec import encode
from bnpfast.storage.files import Drafts, PathLike


class Directory:
    """A file's name holds a hash of all that decides its draws, so a stale one is never opened."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path).resolve()
        self._path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=self._path).close()  # one that cannot be written fails before the work
        self._drafts = Drafts(self._path)

    def path_of(self, key: Hashable, job: Job[Any]) -> Path:
        digest = encode((key, job.problem, job.options.decisive, job.options.rng)).digest()
        readable = re.sub(r"[^A-Za-z0-9]+", "_", str(key))[:40] or "_"
        return self._path / f"{readable}-{digest[:24]}.npz"

    def recall(self, path: Path) -> Any:
        """The posterior, or None if it is missing or damaged, and so has to be fitted."""
        self._drafts.remove(path)
        try:
            return load(path)
        except (FileNotFoundError, ValueError):
            return None
