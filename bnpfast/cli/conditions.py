"""The sets of groups that ``--condition`` and ``--pair`` ask to compare."""

from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from bnpfast.cli.outcomes import InputError
from bnpfast.cli.reading.rows import Rows


class Contrast(NamedTuple):
    condition: Hashable
    reference: Hashable
    groups: list[Hashable]
    reference_groups: list[Hashable]


def contrasts(rows: Rows) -> list[Contrast]:
    """Each condition against the first. With pairs, the groups are in matching order."""
    if rows.get("condition") is None:
        return []
    design = pd.DataFrame({it: rows.get(it) for it in ("group", "condition", "pair")})
    design = design.drop_duplicates().sort_values(["pair", "group"])
    if len(mixed := design.group[design.group.duplicated()]):
        raise InputError(
            f"group {mixed.iloc[0]!r:.60} has more than one --condition or --pair; give a --group "
            "that names the samples"
        )
    sets = dict(iter(design.groupby("condition", observed=True)))
    (reference, first), *others = sets.items()
    if not others or min(map(len, sets.values())) < 2:
        raise InputError("--condition needs two or more levels, each with two or more groups")
    for condition, own in others if rows.get("pair") is not None else ():
        if list(own.pair) != list(first.pair) or not own.pair.is_unique:
            raise InputError(
                f"--pair must match each group of {condition!r:.60} with one of {reference!r:.60}"
            )
    return [Contrast(it, reference, list(own.group), list(first.group)) for it, own in others]
