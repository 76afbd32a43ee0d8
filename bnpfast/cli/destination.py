"""The output directory, which gets all of a run's results or none, and loses no other file."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bnpfast.cli.outcomes import InputError, listed

RESULT, POSTERIOR = "result.json", "posterior.npz"


@dataclass(frozen=True)
class Destination:
    """Results are named by their paths inside `out`."""

    out: Path
    source: Path
    may_overwrite: bool

    @contextmanager
    def drafting(self, names: Iterable[str]) -> Iterator[Path]:
        """Yield a hidden directory whose files then move into `out`. No failure loses a fit."""
        with ExitStack() as cleanup:
            try:
                _make_directories(self.out, cleanup)
                self.in_the_way(names)
                scratch = Path(tempfile.mkdtemp(".partial", ".bnpfast-", self.out))
            except OSError as error:
                raise InputError(
                    f"cannot write in {str(self.out)!r}: {error.strerror}; give another --out"
                ) from None
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            new = scratch / "new"
            new.mkdir()
            try:
                yield new
                self._replace_results(new, scratch / "old", cleanup)
            except BaseException as error:
                if any(new.rglob(POSTERIOR)):
                    places = (self.out / f"interrupted-{number}" for number in count(1))
                    kept = new.rename(next(x for x in places if not os.path.lexists(x)))
                    error.add_note(f"what was fitted is in {str(kept)!r}")
                raise

    def in_the_way(self, names: Iterable[str | Path]) -> list[Path]:
        """All the earlier run's files, so that none is left among the new ones called `names`."""
        out = self.out.resolve()
        # Neither a link nor a path that leads elsewhere is one that a run wrote.
        paths = {out / name for name in _listed_in(out)}
        earlier = {x for x in paths if x.is_file() and x == x.resolve() and out in x.parents}
        taken = {path for name in names if os.path.lexists(path := out / name)}
        if self.source.resolve() in earlier | taken:
            raise InputError("the results would replace the input file; give another --out")
        if foreign := sorted(taken - earlier):
            raise InputError(
                f"the results would replace {str(self.out / foreign[0].relative_to(out))!r}, "
                "which no earlier run lists as its own; move it, or give another --out"
            )
        found = sorted(path.relative_to(out) for path in earlier)
        if found and not self.may_overwrite:
            raise InputError(
                f"{str(self.out)!r} already has {listed(found, len(found), most=3)}; give another "
                "--out, or pass --overwrite"
            )
        return found

    def _replace_results(self, new: Path, old: Path, cleanup: ExitStack) -> None:
        """RESULT marks a whole set, so it is the first to leave and the last to come."""
        coming = [path.relative_to(new) for path in new.rglob("*") if path.is_file()]
        leaving = self.in_the_way(coming)  # again, as another run may have finished meanwhile
        moves = [(self.out / x, old / x) for x in sorted(leaving, key=_is_result, reverse=True)]
        moves += [(new / x, self.out / x) for x in sorted(coming, key=_is_result)]
        for directory in sorted({parent for x in leaving + coming for parent in x.parents[:-1]}):
            cleanup.callback(_remove_if_empty, self.out / directory)
        with ExitStack() as undo:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
                undo.callback(target.rename, source)
            undo.pop_all()


def _is_result(name: Path) -> bool:
    return name == Path(RESULT)


def _make_directories(out: Path, cleanup: ExitStack) -> None:
    """Those that are still empty at the end are removed again."""
    for directory in [*reversed(out.parents), out]:
        if not directory.is_dir():
            directory.mkdir(exist_ok=True)
            cleanup.callback(_remove_if_empty, directory)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def _listed_in(folder: Path) -> list[Path]:
    """The files that its RESULT lists, with those of its levels."""
    try:
        result = json.loads((folder / RESULT).read_text("utf-8"))
        if "bnpfast" not in result:
            return []
        levels = [Path(x["directory"]) for x in result.get("levels", []) if x["directory"]]
        inner = [level / name for level in levels for name in _listed_in(folder / level)]
        return [*map(Path, result["files"]), *inner]
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return []
