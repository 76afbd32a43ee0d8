"""Finds the columns that were asked for among a file's names."""

import difflib
import unicodedata
from collections.abc import Sequence

from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.database import SPACES


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text.strip(SPACES))


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def matches(name: str, header: Sequence[str]) -> list[int]:
    """Letter case counts only if it has to."""
    exact = [k for k, field in enumerate(header) if tidy(field) == tidy(name)]
    return exact or [k for k, field in enumerate(header) if folded(field) == folded(name)]


def position(name: str, header: Sequence[str], other_remedy: str) -> int:
    found, names = matches(name, header), [tidy(field) for field in header if tidy(field)]
    if len(found) > 1:
        places = listed((k + 1 for k in found), len(found))
        raise InputError(f"columns {places} are each named {name!r:.60}; rename all but one")
    if not found:
        known = listed((f"{known!r:.60}" for known in names), len(names), most=20)
        close = difflib.get_close_matches(name, names, n=1)
        remedy = f"Did you mean {close[0]!r:.60}?" if close else other_remedy
        raise InputError(f"there is no column {name!r:.60}; the file has {known}. {remedy}".strip())
    return found[0]
