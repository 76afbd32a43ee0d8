"""Runs one chain of the C core under hierarchical sharing, and reads what the oracle knows."""

from dataclasses import replace

import numpy as np

import bnpfast as bnp
from bnpfast._core import native, summaries
from bnpfast.model.kernels.diagonal import DiagonalFamily
from bnpfast.model.kernels.gaussian import GaussianFamily
from bnpfast.model.kernels.multivariate import MultivariateFamily
from bnpfast.model.priors import core_parameter
from bnpfast.model.processes import core_process
from tests.exactness.agreement import assert_agrees
from tests.exactness.chains import (
    BASE_PARAMETERS,
    STEERING_EDGES,
    WARMUP,
    build_process,
    keep_draws,
)
from tests.exactness.hierarchy.enumeration import SCALES, exact_posterior, parameter_statistics
from tests.exactness.hierarchy.franchise import is_learnt


def _core_parameter(parameter):
    if not is_learnt(parameter):
        return core_parameter(parameter)
    mean, variance = parameter.stats()
    match parameter.dist.name:
        case "norm":
            return core_parameter(bnp.Normal(mean=mean, sd=np.sqrt(variance)))
        case "gamma":
            return core_parameter(bnp.Gamma(shape=mean**2 / variance, rate=mean / variance))
    return core_parameter(bnp.Gamma(shape=parameter.args[0], rate=parameter.median()))


def _core_scale(parameter):
    is_log_logistic = is_learnt(parameter) and parameter.dist.name == "fisk"
    return {"parameter": _core_parameter(parameter), "is_log_logistic": is_log_logistic}


def family_of(case):
    if "df" in case.kernel:
        return MultivariateFamily(case.dimension)
    return GaussianFamily(1) if case.dimension == 1 else DiagonalFamily(case.dimension)


def _base(case):
    kernel, d = case.kernel, case.dimension
    if "df" not in kernel:
        return [kernel[name] for name in BASE_PARAMETERS] * d
    scale = np.asarray(kernel["scale"])[np.tril_indices(d)]
    return [*[kernel["mean"]] * d, kernel["kappa"], kernel["df"], *scale]


def entries_of(case):
    """Equal rows of a group become one entry: its first row, and its count."""
    rows = np.column_stack([case.groups, case.lower, case.upper])
    first_rows = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    return first_rows, np.diff(first_rows, append=len(rows)).astype(float)


def _ends(case, rows):
    lower, upper = (np.ascontiguousarray(ends[rows].T) for ends in (case.lower, case.upper))
    return lower, None if (lower == upper).all() else upper


def start_chain(case, *, by_cells=False, schedule=None, **options):
    """`schedule` holds changes to the default one."""
    family, (rows, counts) = family_of(case), entries_of(case)
    lower, upper = _ends(case, rows)
    edges = np.union1d([lower, upper], [-1.7, 2.1]) if by_cells else STEERING_EDGES
    chain = native.Chain(
        core_process(build_process(**case.process), 0.0),
        [_core_parameter(parameter) for parameter in _base(case)],
        np.bincount(np.take(case.groups, rows)).astype(np.uintp),
        lower.ravel(),
        None if upper is None else upper.ravel(),
        None if (counts == 1).all() else counts,
        edges[np.isfinite(edges)] if case.dimension == 1 else None,
        by_cells,
        columns=family.draw_columns("hierarchy"),
        hierarchy={name: _core_scale(vars(case)[name]) for name in ("concentration", *SCALES)}
        | {"shift_units": case.shift_units},
        family=family.code,
        dimension=case.dimension,
        **{"seed": 1, "start_shared": True, "start_fragmented": False} | options,
    )
    if schedule:
        assert schedule.keys() <= chain.schedule.keys()
        chain.schedule = chain.schedule | schedule
    chain.advance(WARMUP, np.inf, 0)
    return chain


def _measures(case, records):
    return summaries.Measures(records.tables, family_of(case).code, case.dimension, "hierarchy")


def _with_unseen_group(records):
    maps = [records.draw(f"new_{name}") for name in records.columns["groups"][1:]]
    group = np.column_stack([np.zeros(len(records)), *maps])
    return replace(records, groups=np.concatenate([records.groups, group[:, None]], axis=1))


def densities(case, records):
    """With shape (draw, group, point). The last group has not been seen."""
    measures = _measures(case, _with_unseen_group(records))
    points = np.ascontiguousarray(case.x.T)
    found = measures.curves(0, points, first_group=0, n_groups=case.n_groups + 1, part=0)
    return found.transpose(2, 0, 1)


def inverse_scores(case, records):
    """With shape (draw, row)."""
    rows, counts = entries_of(case)
    groups, (lower, upper) = np.take(case.groups, rows).astype(np.uintp), _ends(case, rows)
    upper = None if upper is None else upper.ravel()
    terms = _measures(case, records).leave_one_out(groups, lower, upper, 0, counts)
    return np.repeat(np.exp(-terms), counts.astype(int), axis=1)


def state_traces(case, records):
    d, base = case.dimension, records.parameters("draws").T
    if "df" in case.kernel:
        base = {"mean": base[:d], "kappa": base[d : d + 1]}
    else:
        base = dict(zip(BASE_PARAMETERS, base.reshape(d, 4, -1).swapaxes(0, 1), strict=True))
    maps = np.moveaxis(records.groups[..., 1:], 0, -1)
    scales = {name: records.draw(name) for name in SCALES}
    found = parameter_statistics(case, scales, base, maps[:, :d], np.log(maps[:, d:]))
    return {
        **{name: np.moveaxis(values, -1, 0) for name, values in found.items()},
        **{
            name: records.draw(name)
            for name in ("sigma", "mass", "strength")
            if name in case.process
        },
        "n_clusters": records.group("n_clusters"),
        "n_shared": records.draw("n_shared"),
        "log_concentration": np.log(records.draw("concentration")),
    }


def _drift_scores(case, records):
    family, d = family_of(case), case.dimension
    draws, groups, atoms = (records.part(name).astype(int) for name in ("draw", "group", "atom"))
    versions, maps = records.parameters("parts"), records.groups[draws, groups, 1:]
    centres = family.means(records.parameters("atoms"))[records.first_atoms[draws] + atoms]
    gaps = family.means(versions) - maps[:, :d] - maps[:, d:] * centres
    gaps /= records.draw("drift")[draws, None] if is_learnt(case.drift) else case.drift
    squares = gaps[:, None] @ np.linalg.solve(family.covariances(versions), gaps[..., None])
    return np.bincount(draws, squares.ravel() - d)


def traces_of(case, records):
    drifts = {"drift_score": _drift_scores(case, records)} if case.drift else {}
    return (
        state_traces(case, records)
        | drifts
        | {
            "p_n_clusters_total": records.atom_counts[:, None] == 1 + np.arange(len(case.groups)),
            "density": densities(case, records),
        }
    )


def assert_matches_oracle(case, traces):
    exact = exact_posterior(case)
    assert_agrees(traces, {name: exact[name] for name in traces})


def assert_chain_is_exact(case, *, n_draws=10_000, thin=5, **options):
    """Returns the chain."""
    chain = start_chain(case, **options)
    assert_matches_oracle(case, traces_of(case, keep_draws(chain, n_draws, thin)))
    return chain
