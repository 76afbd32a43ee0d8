"""Holds a batch's posteriors in bounded memory."""

import mmap
import pickle
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any

from bnpfast.running.posterior import Posterior
from bnpfast.running.saving import describe_posterior
from bnpfast.storage.codec import encode

_MOST_HELD_BYTES = 256e6


@dataclass(frozen=True, eq=False)
class Held:
    value: Any

    def __call__(self) -> Any:
        return self.value


class Overflow:
    """Early posteriors stay in memory, and later ones go to a private temporary file."""

    def __init__(self) -> None:
        self._n_bytes = 0
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def put(self, item: Posterior[Any]) -> Callable[[], Any]:
        """Returns a function that fetches it."""
        document = describe_posterior(item._problem, item._run, [])
        n_bytes = sum(array.nbytes for array in encode(document).arrays.values())
        with self._lock:
            self._n_bytes += n_bytes
            if self._n_bytes <= _MOST_HELD_BYTES:
                return Held(item)
            pickled = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
            if self._file is None:
                self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, 2)
            self._file.write(pickled)
            self._file.flush()
        return partial(self._fetch, start, len(pickled))

    def _fetch(self, start: int, size: int) -> Any:
        """Maps the file into memory, as forked children would share one position in it."""
        assert self._file is not None
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
            return pickle.loads(contents[start : start + size])
