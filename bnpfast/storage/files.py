"""Writes and reads the .npz container, which docs/saving.md describes."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from bnpfast.storage.codec import Encoded, decode, encode

PathLike: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 1
_MOST_EXPANSION = 100  # we never compress, but a user may have repacked a file
_VERSION, _TREE, _DIGEST = "bnpfast_format_version", "bnpfast_tree", "bnpfast_sha256"


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once all of it is on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: PathLike, content: dict[str, Any]) -> None:
    encoded = encode(content)
    members: dict[str, Any] = {
        _VERSION: np.array(FORMAT_VERSION),
        _TREE: np.array(encoded.tree.encode()),
        _DIGEST: np.array(encoded.digest().encode()),
        **encoded.arrays,
    }
    with replacing(path) as file:
        np.savez(file, **members)


def read_file(path: PathLike) -> dict[str, Any]:
    """Raise ValueError unless the file is exactly what `write_file` wrote."""
    with Path(path).open("rb") as file:
        with refusing(path, "is cut short, damaged or not a bnpfast file"):
            archive: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
            unpacked = sum(member.file_size for member in archive.zip.infolist())
            if unpacked > _MOST_EXPANSION * os.fstat(file.fileno()).st_size:
                raise ValueError("it unpacks to far more than its size")
            version = int(archive[_VERSION].item())
        _require_version(path, version)
        with refusing(path, "is damaged"):
            arrays = dict(archive)
            _, tree, digest = (arrays.pop(name).item() for name in (_VERSION, _TREE, _DIGEST))
            encoded = Encoded(tree.decode(), arrays)
            if encoded.digest() != digest.decode():
                raise ValueError("its contents do not match their checksum")
            return dict(decode(encoded))


def _require_version(path: PathLike, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{os.fspath(path)} has format {version}, and this bnpfast reads up to format "
            f"{FORMAT_VERSION}; upgrade bnpfast to open it"
        )
    if version < 1:
        raise ValueError(f"{os.fspath(path)} has format {version}, which no release ever wrote")


@contextmanager
def refusing(path: PathLike, verdict: str) -> Iterator[None]:
    """Damaged bytes surface as almost any kind of exception, from zipfile, NumPy or our classes."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{os.fspath(path)} {verdict} ({error!s:.200})") from error
