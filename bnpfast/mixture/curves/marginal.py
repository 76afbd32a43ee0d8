"""One column's own posterior, which is that of a mixture on the line."""

from dataclasses import replace

import numpy as np

from bnpfast._core.native import ATOM_COLUMNS, DRAW_COLUMNS
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.results.records import Records
from bnpfast.results.run import Run


def project(problem: MixtureProblem, run: Run, column: int) -> tuple[MixtureProblem, Run]:
    """Atoms and base measure both have normal marginals, so nothing is approximated."""
    records, first_base, first_atom = run.records, DRAW_COLUMNS["base"], ATOM_COLUMNS["parameters"]
    base = problem.kernel.marginal_base(records.draws[:, first_base:], column)
    means, variances = problem.measures(records).moments()[..., column]
    marginals = GaussianFamily.atoms_with(means, variances)
    projected = Records(
        np.column_stack([records.draws[:, :first_base], base]),
        records.groups,
        np.column_stack([records.atoms[:, :first_atom], marginals]),
    )
    on_line = replace(
        problem,
        family=GaussianFamily.name,
        base=(),
        columns=problem.columns[column : column + 1],
        notes=(f"This is one of {problem.dimension} columns that were fitted together.",),
        sample=None,
    )
    return on_line, replace(run, records=projected, bookmarks=())
