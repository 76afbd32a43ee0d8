"""A problem with covariates has a mixture's sections of a saved file, and two more."""

from dataclasses import replace

import numpy as np

from bnpfast.data.input.covariates import build_design, describe_design
from bnpfast.data.input.groups import Roster
from bnpfast.mixture.regression.basis import Basis, Curve
from bnpfast.mixture.regression.posterior import RegressionPosterior
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import Regimes
from bnpfast.mixture.regression.rows import Rows
from bnpfast.mixture.saving import SAVED_MIXTURE
from bnpfast.running.saving import SAVED_MODELS, SavedModel
from bnpfast.storage.fields import Fields
from bnpfast.storage.validation import Document

_BASIS = Fields(Basis, "ranges is_held pairs product_means")
_CURVE = Fields(Curve, "term knots heights")
_REGIMES = Fields(Regimes, "n_group_columns blocks shift shift_unit start", n_regimes="count")


def _describe(problem: RegressionProblem) -> Document:
    rows = problem.rows
    return SAVED_MIXTURE.describe(problem) | {
        "covariates": describe_design(problem.design, problem.row),
        "regression": {
            **_BASIS.describe(problem.basis),
            "curves": list(map(_CURVE.describe, problem.basis.curves)),
            **_REGIMES.describe(problem.regimes),
            "rows": rows and {"order": rows.order, "terms": problem.terms, "edges": rows.edges},
            "slopes": problem.slopes,
        },
    }


def _build(document: Document, roster: Roster) -> RegressionProblem:
    plain, section = SAVED_MIXTURE.build(document, roster), document["regression"]
    basis = _BASIS.build(section, curves=list(map(_CURVE.build, section["curves"])))
    problem = RegressionProblem(
        **vars(plain),
        design=build_design(document["covariates"]),
        basis=basis,
        regimes=_REGIMES.build(section, n_columns=basis.firsts[-1]),
        rows=None,
        row=document["covariates"]["row"],
        slopes=section["slopes"],
    )
    if not _fits_together(problem, saved := section["rows"]):
        raise ValueError("the parts of its regression do not match")
    if saved is None:
        return problem
    rows = Rows.of(problem.data, saved["order"], basis, saved["terms"])
    groups = rows.entries.groups
    if (groups[1:] < groups[:-1]).any() or not np.array_equal(rows.group_sizes, roster.sizes):
        raise ValueError("its rows do not match its groups")
    problem = replace(problem, rows=replace(rows, edges=saved["edges"]))
    problem.start_chain(0, 0)  # so that the core checks the priors
    return problem


def _fits_together(problem: RegressionProblem, rows: Document | None) -> bool:
    basis, regimes, n_terms = problem.basis, problem.regimes, len(problem.design.terms)
    used = [curve.term for curve in basis.curves] + [term for pair in basis.pairs for term in pair]
    used += [max(block["partner"] - 1, 0) for block in regimes.blocks]
    return (
        problem.kernel.has_cdf
        and n_terms == basis.n_terms
        and all(0 <= term < n_terms for term in used)
        and regimes.n_group_columns in (0, 1 + n_terms)
        and len(regimes.blocks) % regimes.count == 0 < len(regimes.blocks)
        and (rows is None) == (problem.sample is None) == (regimes.start is None)
        and (rows is None) != (problem.slopes is None)
        and (rows is None or rows["order"].max() < problem.data.n_input_rows())
    )


SAVED_MODELS["regression"] = SavedModel(RegressionProblem, RegressionPosterior, _describe, _build)
