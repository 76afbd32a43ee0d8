"""How a run can end."""

from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    """The values are exit codes."""

    CONVERGED = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_CONVERGED = 3
    SOME_LEVELS_FAILED = 4
    INTERRUPTED = 130

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


ADVICE = {
    Status.NOT_CONVERGED: (
        "NOT CONVERGED: do not rely on these results. Leave out --draws, or raise it or --budget."
    ),
    Status.SOME_LEVELS_FAILED: "Some levels FAILED; levels.csv says why.",
}


class InputError(Exception):
    """A mistake in the arguments or the file. Its message says what to do."""


def cause_of(error: BaseException) -> str:
    match error:
        case KeyboardInterrupt():
            return "interrupted"
        case MemoryError():
            return "there is not enough memory"
        case OSError():
            return error.strerror or str(error)
    return str(error) if isinstance(error, InputError) else repr(error)


def listed(items: Iterable[object], total: int, most: int = 10) -> str:
    """The first few of `total` items, as in "3, 4 and 20 more"."""
    shown = [str(item) for item, _ in zip(items, range(most), strict=False)]
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
