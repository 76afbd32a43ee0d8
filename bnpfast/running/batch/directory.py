"""A directory of saved posteriors, from which a killed batch carries on."""

import re
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from bnpfast.running.identity import digest_as_read, digest_of_sections
from bnpfast.running.posterior import load
from bnpfast.running.runner import Job
from bnpfast.running.saving import describe_problem
from bnpfast.storage import format_1
from bnpfast.storage.codec import encode
from bnpfast.storage.files import DamagedFileError, Drafts, PathLike, read_file, read_members

_DIGITS, _FORMAT_1_DIGITS = 28, 24  # of the hash in a name, so the two can never meet


class Directory:
    """A file's name holds a hash of its job's inputs, so a stale one is never used or replaced."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path).resolve()
        self._path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=self._path).close()  # one that cannot be written fails before the work
        self._drafts = Drafts(self._path)
        # Files of format 1, by their spelling of the key, and once read also by their data.
        self._unread: dict[str, list[Path]] = defaultdict(list)
        self._by_data: dict[tuple[str, str], list[Path]] = defaultdict(list)
        for file in self._path.glob(f"*-{'[0-9a-f]' * _FORMAT_1_DIGITS}.npz"):
            self._unread[file.stem.rpartition("-")[0]].append(file)

    def path_of(self, key: Hashable, job: Job[Any]) -> Path:
        """Only one thread may call it."""
        options = digest_of_sections(job.options.decisive)
        digest = encode((key, job.identify(), options, job.options.rng)).digest()
        readable = re.sub(r"[^A-Za-z0-9]+", "_", str(key))[:40] or "_"
        path = self._path / f"{readable}-{digest[:_DIGITS]}.npz"
        return path if path.exists() else self._of_format_1(readable, key, job) or path

    def _of_format_1(self, readable: str, key: Hashable, job: Job[Any]) -> Path | None:
        """Its contents must show the same data and model, and its name the rest of the job."""
        if readable not in self._unread:
            return None
        while self._unread[readable]:
            file = self._unread[readable].pop()
            with suppress(ValueError, OSError, ImportError):  # it is left as it is
                self._by_data[readable, digest_as_read(read_file(file))].append(file)
        given = job.options.decisive
        spelt_out = given | {"warmup": job.warmup}  # as format 1 did with some defaults
        for file in self._by_data.get(
            (readable, digest_as_read(describe_problem(job.problem))), ()
        ):
            version, encoded = read_members(file)
            for options in (given, spelt_out) if version == 1 else ():
                digest = format_1.batch_digest(encoded, key, options, job.options.rng)
                if file.stem.endswith(digest[:_FORMAT_1_DIGITS]):
                    return file
        return None

    def recall(self, path: Path) -> Any:
        """None if it is missing or damaged. Any other file that cannot be opened is an error."""
        self._drafts.remove(path)
        try:
            return load(path)
        except (FileNotFoundError, DamagedFileError):
            return None
