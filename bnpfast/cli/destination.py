"""The output directory, which gets all of a run's results or none of them."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from bnpfast.cli.outcomes import InputError, listed

RESULT = "result.json"


@contextmanager
def drafting(out: Path, names: Collection[str], source: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a hidden directory whose entries, which are among `names`, then move into `out`."""
    with ExitStack() as cleanup:
        try:
            _make_directories(out, cleanup)
            _in_the_way(out, names, source, overwrite)
            scratch = Path(tempfile.mkdtemp(".partial", ".bnpfast-", out))
        except OSError as error:
            raise InputError(
                f"cannot write in {str(out)!r}: {error.strerror}; give another --out"
            ) from None
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        yield new
        # Another run may have finished meanwhile. RESULT marks a whole set, so it moves in last.
        leaving = sorted(
            _in_the_way(out, names, source, overwrite), key=lambda name: name != RESULT
        )
        coming = sorted(os.listdir(new), key=lambda name: name == RESULT)
        _move_all([(out / n, old / n) for n in leaving] + [(new / n, out / n) for n in coming])


def set_aside(draft: Path, out: Path) -> Path:
    """Keep an unfinished draft under a new name, so that it replaces no finished results."""
    names = (out / f"interrupted-{number}" for number in count(1))
    return draft.rename(next(name for name in names if not os.path.lexists(name)))


def _make_directories(out: Path, cleanup: ExitStack) -> None:
    """Those that are still empty at the end are removed again."""
    for directory in [*reversed(out.parents), out]:
        if not directory.is_dir():
            directory.mkdir(exist_ok=True)
            cleanup.callback(_remove_if_empty, directory)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def _in_the_way(out: Path, names: Collection[str], source: Path, overwrite: bool) -> list[str]:
    earlier = _earlier_results(out)
    found = sorted(name for name in os.listdir(out) if name in names or name in earlier)
    if any(source.resolve().is_relative_to(out.resolve() / name) for name in found):
        raise InputError("the results would replace the input file; give another --out")
    if foreign := [name for name in found if (out / name).is_dir() and name not in earlier]:
        raise InputError(
            f"{str(out / foreign[0])!r} is a directory that no run made; give another --out"
        )
    if found and not overwrite:
        raise InputError(
            f"{str(out)!r} already has {listed(found, len(found), most=3)}; give another --out, or "
            "pass --overwrite"
        )
    return found


def _earlier_results(out: Path) -> list[str]:
    """All of them go, so that no table of another run is left among the new ones."""
    try:
        result = json.loads((out / RESULT).read_text("utf-8"))
        return list(result["files"]) if "bnpfast" in result else []
    except (OSError, ValueError, TypeError, KeyError):
        return []


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
