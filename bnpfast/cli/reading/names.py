"""Text as people type it: the names of columns, and the labels in them. 007 is not 7."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from bnpfast._base.arrays import AnyArray
from bnpfast.cli.outcomes import InputError, listed
from bnpfast.cli.reading.database import SPACES

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text.strip(SPACES))


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def matches(name: str, header: Sequence[str]) -> list[int]:
    """Letter case counts only if it has to."""
    exact = [k for k, field in enumerate(header) if tidy(field) == tidy(name)]
    return exact or [k for k, field in enumerate(header) if folded(field) == folded(name)]


def n_found(names: Sequence[str], row: Sequence[str]) -> int:
    return len(set(map(folded, names)) & set(map(folded, row)))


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


def categorical(
    texts: Sequence[str], codes: AnyArray, missing: Collection[str]
) -> "pd.Categorical[str]":
    """`codes` index `texts`, which are as the file has them."""
    return _renamed(codes, [None if folded(text) in missing else tidy(text) for text in texts])


def settle_similar(labels: pd.Series, choice: str | None) -> pd.Series:
    """North and north may be a slip, but the genotypes Aa and AA are not."""
    sizes = labels.value_counts(sort=False)
    usual: dict[str, str] = {}
    for label in sizes[sizes > 0].sort_values(ascending=False, kind="stable").index:
        match = usual.setdefault(_likeness(label), label)
        if match != label and choice is None:
            raise InputError(
                f"column {labels.name!r:.60} has both {match!r:.60} and {label!r:.60}; pass "
                "--similar-labels merge if they are one label, or --similar-labels keep"
            )
    names = [
        None if size == 0 else usual[_likeness(str(label))] if choice == "merge" else str(label)
        for label, size in sizes.items()
    ]
    return pd.Series(_renamed(labels.cat.codes.to_numpy(), names), name=labels.name)


def _likeness(label: str) -> str:
    return " ".join(folded(label).removesuffix(".").split())


def _renamed(codes: AnyArray, names: Sequence[str | None]) -> "pd.Categorical[str]":
    """Labels that are all numbers go in their order, so that 2 comes before 10. -1 is missing."""
    ordered = sorted({name for name in names if name is not None})
    if all(map(_NUMBER.fullmatch, ordered)):
        ordered.sort(key=float)
    place: dict[str | None, int] = {name: k for k, name in enumerate(ordered)}
    new_codes = np.array(
        [place.get(name, -1) for name in [*names, None]], np.min_scalar_type(-len(names) - 1)
    )
    return pd.Categorical.from_codes(new_codes[codes], pd.Index(ordered, dtype=object))
