"""From the arguments of `fit` to a problem with covariates."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bnpfast._base import limits
from bnpfast._base.checks import whole_number
from bnpfast.data.input.columns import has_dask_values
from bnpfast.data.input.covariates import Design, describe_design, named_columns
from bnpfast.data.input.kept_rows import KeptRows
from bnpfast.data.input.matrix import n_columns_of
from bnpfast.data.input.pairing import in_memory
from bnpfast.data.reading import Reading, read_data
from bnpfast.data.recording.bounds import Latitude
from bnpfast.data.shuffling import shuffled_by_group
from bnpfast.mixture.problem import MixtureProblem
from bnpfast.mixture.regression.basis import Basis
from bnpfast.mixture.regression.pilot import settled
from bnpfast.mixture.regression.posterior import RegressionPosterior
from bnpfast.mixture.regression.problem import RegressionProblem
from bnpfast.mixture.regression.regimes import Regimes
from bnpfast.mixture.regression.rows import Rows
from bnpfast.model.kernels.gaussian import Gaussian
from bnpfast.model.link import Link
from bnpfast.model.mixture import MixtureModel
from bnpfast.model.scaling import ColumnScale
from bnpfast.model.sharing import core_hierarchy, core_scale
from bnpfast.model.support import read_support
from bnpfast.running.identity import digest_of_inputs, digest_of_sections, twice
from bnpfast.running.options import RunOptions
from bnpfast.running.plan import DEFAULT_WARMUP
from bnpfast.running.runner import Job

_MANY_ROWS, _SHORT_WARMUP = 8000, 100  # so many have settled on their subsamples
_COUNTS_LINK = Link(low=-0.5)
_TOO_MANY = "drop some columns, or merge some categories"


def regression_job(
    model: MixtureModel,
    columns: Mapping[str, Any],
    resolution: Any,
    linear: Any,
    n_regimes: int | None,
    options: RunOptions,
) -> Job[RegressionPosterior]:
    """`columns` holds y, groups, counts and covariates."""
    columns = {**columns, "covariates": named_columns(columns["covariates"])}
    columns = dict(zip(columns, in_memory(**columns), strict=True))
    columns["groups"], same_groups = twice(columns["groups"])
    problem = read_regression(model, columns, resolution, linear, n_regimes)
    options.require_room(problem.n_swept_rows)
    numbers = {name: columns[name] for name in ("y", "counts")}
    settings = {"resolution": resolution, "names": [problem.columns[0].name], "regimes": n_regimes}
    inputs = partial(_digest, problem, numbers, same_groups, settings)
    warmup = _SHORT_WARMUP if problem.roster.n_rows > _MANY_ROWS else DEFAULT_WARMUP
    return Job(problem, RegressionPosterior, options, warmup, inputs)


def _digest(problem: RegressionProblem, *given: Any) -> str:
    """Covariates may be text, so they count as they were read."""
    read = {"design": describe_design(problem.design, None), "terms": problem.terms}
    held = problem.basis.is_held
    return digest_of_sections({"inputs": digest_of_inputs(problem, *given), **read, "held": held})


def read_regression(
    model: MixtureModel,
    columns: Mapping[str, Any],
    resolution: Any,
    linear: Any,
    n_regimes: int | None,
) -> RegressionProblem:
    if n_regimes is not None:
        n_regimes = whole_number(n_regimes, "regimes", least=1)
        limits.REGIMES.require(n_regimes, "regimes asks for", "leave it out")
    limits.MIXTURE_COVARIATES.require(
        len(columns["covariates"]), "covariates has at least", _TOO_MANY
    )
    read = _read_values(model, columns, resolution)
    assert isinstance(read.sample.rows, KeptRows)
    groups = read.sample.rows.columns.groups
    design, terms = Design.of(columns["covariates"], groups)
    limits.MIXTURE_COVARIATES.require(len(terms), "with its categories, covariates has", _TOO_MANY)
    order = shuffled_by_group(groups, columns["counts"])[0]
    terms = terms.take(order, axis=1)
    basis = Basis.of(design, terms, linear)
    n_columns = basis.firsts[-1]
    remedy = "hold some columns linear, or fit a subsample"
    limits.NUMBERS.require(n_columns * len(order), "the covariates' curves would hold", remedy)
    plain = MixtureProblem.of_reading(model, read)
    n_group_columns = 1 + len(terms) if plain.hierarchy and len(plain.roster) > 1 else 0
    problem = RegressionProblem(
        **vars(plain),
        design=design,
        basis=basis,
        regimes=Regimes(1, n_columns, n_group_columns, (), core_scale(0), 1.0, None),
        rows=Rows.of(read.sample, order, basis, terms),
    )
    with_priors = partial(_with_priors, read.scales[0])
    return settled(with_priors(problem, 0, 1), n_regimes, with_priors)


def _read_values(model: MixtureModel, columns: Mapping[str, Any], resolution: Any) -> Reading:
    """No link is fitted to the values, as the coefficients would then have no plain meaning."""
    y, support = columns["y"], read_support(model.support)
    if has_dask_values(y):
        raise TypeError("y is a Dask array, and covariates need it in memory; call compute() on it")
    if n_columns_of(y) > 1 or not isinstance(model.kernel, Gaussian):
        raise ValueError("covariates are for one measurement per row, with the Gaussian kernel")
    limits.EXACT_ROWS.require_length(y, "with covariates, y", "fit a subsample")
    support = replace(support, link=_COUNTS_LINK) if support.is_discrete else support
    latitude = replace(Latitude.of(model), link=False, combs=False)
    read = read_data(
        y, columns["groups"], columns["counts"], resolution, support, latitude=latitude
    )
    return replace(read, notes=read.notes[:-1]) if read.sample.layout.is_coarsened else read


def _with_priors(
    scale: ColumnScale, problem: RegressionProblem, centre: float, unit: float
) -> RegressionProblem:
    """The groups' shifts are added to the values, and not to the errors that spreads multiply."""
    old = scale.scaling
    scaling = replace(old, centre=old.centre + old.spread * centre, spread=old.spread * unit)
    details = {name: size / unit for name, size in vars(scale).items() if name != "scaling"}
    scale = replace(scale, scaling=scaling, **details)
    problem = replace(problem, base=problem.kernel.core_base(problem.model.kernel, [scale]))
    if problem.model.sharing is None:
        return problem
    # Errors have no evenly spaced peaks to misalign, so large groups need no narrower prior.
    hierarchy = core_hierarchy(problem.model.sharing, [scaling], smallest_group=1)
    regimes = replace(problem.regimes, shift=hierarchy["shift"], shift_unit=unit)
    return replace(problem, hierarchy={**hierarchy, "shift": core_scale(0)}, regimes=regimes)
