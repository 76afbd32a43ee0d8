"""The core gives each cause a row of its tables. A run keeps a draw's causes side by side."""

import numpy as np

from bnpfast._core import hazard
from bnpfast._core.columns import Columns, Tables
from bnpfast.results.records import Records


def side_by_side(columns: Columns, n_causes: int) -> Columns:
    """A draw's first column counts the atoms of all causes, which follow each other."""
    if n_causes == 1:
        return columns
    draws, groups = (
        tuple(f"{name}/{cause}" for cause in range(n_causes) for name in columns[table])
        for table in ("draws", "groups")
    )
    return {**columns, "draws": ("n_atoms", *draws), "groups": groups}


def by_cause(records: Records, columns: Columns, n_causes: int) -> list[Records]:
    """`columns` are those of one cause."""
    if n_causes == 1:
        return [records]
    draws = records.draws[:, 1:].reshape(len(records) * n_causes, -1)
    groups = records.groups.reshape(*records.groups.shape[:2], n_causes, -1).swapaxes(1, 2)
    if not np.array_equal(draws[:, 0].reshape(-1, n_causes).sum(axis=1), records.draws[:, 0]):
        raise ValueError("the causes' atoms do not add up")
    rows = Records(
        draws, groups.reshape(len(draws), *groups.shape[2:]), *records.tables[2:], columns
    )
    return [rows[cause::n_causes] for cause in range(n_causes)]


class CompetingChain:
    """A chain of several causes, whose tables have a row for each draw."""

    def __init__(self, chain: hazard.Chain, n_causes: int) -> None:
        self._chain, self._n_causes = chain, n_causes
        self.state, self.restore = chain.state, chain.restore

    @property
    def sweeps(self) -> int:
        return self._chain.sweeps

    @property
    def work(self) -> float:
        return self._chain.work

    def advance(self, until_sweep: int, until_work: float, thin: int) -> Tables | None:
        if (tables := self._chain.advance(until_sweep, until_work, thin)) is None:
            return None
        draws, groups, atoms, parts, columns = tables
        draws = draws.reshape(-1, self._n_causes, draws.shape[1])
        groups = groups.reshape(*draws.shape[:2], *groups.shape[1:]).swapaxes(1, 2)
        draws = np.column_stack([draws[..., 0].sum(axis=1), draws.reshape(len(draws), -1)])
        groups = np.ascontiguousarray(groups.reshape(*groups.shape[:2], -1))
        return draws, groups, atoms, parts, side_by_side(columns, self._n_causes)
