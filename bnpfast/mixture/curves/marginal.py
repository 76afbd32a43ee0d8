"""One column's own posterior, which is that of a mixture on the line."""

from dataclasses import replace

from bnpfast._core.columns import mixture_columns
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.results.run import Run


def project(problem: MixtureProblem, run: Run, column: int) -> tuple[MixtureProblem, Run]:
    """Atoms and base measure both have normal marginals, so nothing is approximated."""
    records, kernel = run.records, problem.kernel
    atoms, parts = (
        GaussianFamily.atoms_with(*kernel.moments(records.parameters(table))[..., column])
        for table in ("atoms", "parts")
    )
    base = kernel.marginal_base(records.parameters("draws"), column)
    columns = mixture_columns(GaussianFamily.name, 1)
    projected = records.with_parameters(columns, draws=base, atoms=atoms, parts=parts)
    on_line = replace(
        problem,
        family=GaussianFamily.name,
        base=(),
        columns=problem.columns[column : column + 1],
        notes=(f"This is one of {problem.dimension} columns that were fitted together.",),
        sample=None,
    )
    return on_line, replace(run, records=projected, snapshots=())
