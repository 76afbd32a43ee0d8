"""Writes and reads the .npz container, which docs/saving.md describes."""

import errno
import math
import os
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from bnpfast._base import limits
from bnpfast.storage import format_1, schema
from bnpfast.storage.codec import Encoded, decode, encode
from bnpfast.storage.validation import Document, check

if TYPE_CHECKING:
    from zipfile import ZipFile

PathLike: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 2
_STORED, _DEFLATED = 0, 8  # zipfile unpacks any other method with no bound on its memory
_VERSION, _TREE, _DIGEST = "bnpfast_format_version", "bnpfast_tree", "bnpfast_sha256"

# Windows cannot replace a file while a reader, or a virus scanner, has it open.
_PAUSES = [0.01 * 2**i for i in range(10)] if sys.platform == "win32" else []


class DamagedFileError(ValueError):
    """The bytes are not those that any release wrote, so nothing is lost by replacing them."""


class _DraftRemovedError(FileNotFoundError):
    """A job that has just started took this draft for one that a killed job had left."""


def _regular_file(path: PathLike) -> Path:
    """Reading a pipe would hang, and replacing a device would break it for everyone."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path is {path!r:.60}; give the path of a file")
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{os.fspath(path)} is a directory, pipe or device; give a file's path")
    return Path(path)


def _draft_prefix(target: Path) -> str:
    """Short enough for any file system, however long the target's name is."""
    return f".{target.name[:40]}.{zlib.crc32(os.fsencode(target.name)):08x}."


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once all of it is on disk."""
    target = _regular_file(path).resolve()
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            _replace(draft, target)
        except FileNotFoundError as error:
            raise _DraftRemovedError(*error.args) from None
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    for seconds in _PAUSES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    draft.replace(target)


class Drafts:
    """The unfinished files that processes left in a directory when killed during `replacing`."""

    def __init__(self, directory: Path) -> None:
        self._found = list(directory.glob(".*.partial"))

    def remove(self, target: Path) -> None:
        """Only this target's, as another process may be writing the rest."""
        for draft in self._found:
            if draft.name.startswith(_draft_prefix(target)):
                with suppress(FileNotFoundError, PermissionError):  # on Windows, if it is open
                    draft.unlink()


def stamp_of(file: PathLike | int) -> tuple[int, ...] | None:
    """Changes whenever the file is replaced, and is None if there is none."""
    with suppress(FileNotFoundError, NotADirectoryError):
        status = os.stat(file)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def write_file(path: PathLike, document: Document) -> tuple[int, ...] | None:
    """Returns the stamp of what it wrote, even if another process has replaced that already."""
    check(schema.DOCUMENT, document, "file", {})
    encoded = encode(document)
    encoded.warn_of_losses(stacklevel=3)
    members: dict[str, Any] = {
        _VERSION: np.array(FORMAT_VERSION),
        _TREE: np.array(encoded.tree.encode()),
        _DIGEST: np.array(encoded.digest().encode()),
        **encoded.arrays,
    }
    sizes = {name: array.nbytes for name, array in members.items()}
    _require_within_limits(sizes, f"{os.fspath(path)} would")
    while True:  # each job clears away drafts only once
        with suppress(_DraftRemovedError):
            with replacing(path) as file:
                np.savez(file, **members)
                file.flush()
                stamp = stamp_of(file.fileno())
            return stamp


def read_file(path: PathLike) -> Document:
    """Raise ValueError unless the file is intact and, once upgraded, follows the schema."""
    version, encoded = read_members(path)
    with refusing(path):
        document: Document = format_1.upgrade(encoded) if version == 1 else decode(encoded)
        check(schema.DOCUMENT, document, "file", {})
    return document


def read_members(path: PathLike) -> tuple[int, Encoded]:
    """The file's format, and its contents once they have matched their checksum."""
    with _regular_file(path).open("rb") as file:
        with refusing(path, "is cut short, damaged or not a bnpfast file", DamagedFileError):
            archive: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
            _require_modest(path, archive.zip, os.fstat(file.fileno()).st_size)
            version = int(archive[_VERSION].item())
        _require_version(path, version)
        with refusing(path, "is damaged", DamagedFileError):
            arrays = dict(archive)
            _, tree, digest = (arrays.pop(name).item() for name in (_VERSION, _TREE, _DIGEST))
            encoded = Encoded(tree.decode(), arrays)
            if encoded.digest() != digest.decode():
                raise ValueError("its contents do not match their checksum")
    return version, encoded


def _require_within_limits(sizes: dict[str, int], subject: str) -> None:
    remedy = "save it with data=False, or keep fewer draws"
    limits.FILE_BYTES.require(sum(sizes.values()), f"{subject} take", remedy)
    described = f"{subject} describe its model and labels in"
    limits.DESCRIPTION_BYTES.require(sizes.get(_TREE, 0), described, "give shorter labels")


def _require_modest(path: PathLike, archive: "ZipFile", file_size: int) -> None:
    """We never compress, but a user may have repacked a file."""
    members = archive.infolist()
    if any(member.compress_type not in (_STORED, _DEFLATED) for member in members):
        raise limits.LimitError(
            f"{os.fspath(path)} is not compressed as NumPy would; repack it with numpy.savez"
        )
    expansion = math.ceil(sum(member.file_size for member in members) / file_size)
    remedy = "use the file that save() wrote, or repack it with numpy.savez"
    limits.EXPANSION.require(expansion, f"{os.fspath(path)} would unpack to", remedy)
    sizes = {member.filename.removesuffix(".npy"): member.file_size for member in members}
    _require_within_limits(sizes, f"{os.fspath(path)} would")
    for member in members:
        with archive.open(member) as content:
            _require_as_declared(content, member.file_size)


def _require_as_declared(content: IO[bytes], size: int) -> None:
    """NumPy allocates whatever an array's header declares, before it reads the rest."""
    if np.lib.format.read_magic(content) != (1, 0):
        raise ValueError("an array has an unknown kind of header")
    shape, _, dtype = np.lib.format.read_array_header_1_0(content)
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError(f"an array declares the shape {shape}, and holds only {size:,} bytes")


def _require_version(path: PathLike, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{os.fspath(path)} has format {version}, and this bnpfast reads up to format "
            f"{FORMAT_VERSION}; upgrade bnpfast to open it"
        )
    if version < 1:
        raise ValueError(f"{os.fspath(path)} has format {version}, which no release ever wrote")


@contextmanager
def refusing(
    path: PathLike, verdict: str = "does not hold a posterior", kind: type[ValueError] = ValueError
) -> Iterator[None]:
    """Bad contents surface as almost any kind of exception, from zipfile, NumPy or our classes."""
    try:
        yield
    except (ImportError, MemoryError, limits.LimitError):
        raise  # the file may be sound, but its labels need pandas, or it is too large
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault; a damaged offset gives EINVAL
        raise kind(f"{os.fspath(path)} {verdict} ({error!s:.200})") from error
