"""Bindings of the hazard mixtures; csrc/include/bnpfast/hazard.h documents them."""

from libc.stdint cimport uint8_t, uint64_t

cimport bnpfast._core.hazard_header as h
cimport bnpfast._core.header as c
from bnpfast._core.hazard_header cimport (
    bnp_hazard_chain as core_chain,
    bnp_hazard_chain_advance as core_advance,
    bnp_hazard_chain_free as core_free,
    bnp_hazard_chain_restore as core_restore,
    bnp_hazard_chain_save as core_save,
    bnp_hazard_chain_sweeps as core_sweeps,
    bnp_hazard_chain_work as core_work,
)
from bnpfast._core.plumbing cimport borrow_tables, check, optional_array, require_length

import numpy as np

from bnpfast._core.threads import interruptible

include "any_chain.pxi"

cdef enum:
    _MOST_CAUSES = 20

MOST_CAUSES, MOST_COVARIATES, N_KNOTS = _MOST_CAUSES, h.BNP_MOST_COVARIATES, h.BNP_HAZARD_KNOTS
LEAST_PIVOT, TREND_STEPS = h.BNP_LEAST_PIVOT, h.BNP_TREND_STEPS
DECAY_RATES = (h.BNP_SLOWEST_DECAY, h.BNP_FASTEST_DECAY)
DEFAULT_SCHEDULE = h.bnp_hazard_default_schedule()
FAMILIES = {
    "box": h.BNP_HAZARD_BOX,
    "increasing": h.BNP_HAZARD_INCREASING,
    "decreasing": h.BNP_HAZARD_DECREASING,
    "decaying": h.BNP_HAZARD_DECAYING,
    "adaptive": h.BNP_HAZARD_ADAPTIVE,
    "tabulated": h.BNP_HAZARD_TABULATED,
}
SHARINGS = {"urns": c.BNP_URNS, "hierarchy": c.BNP_HIERARCHY}
CURVES = {
    "hazard": h.BNP_CURVE_HAZARD,
    "cumulative": h.BNP_CURVE_CUMULATIVE,
    "restricted_mean": h.BNP_CURVE_RESTRICTED_MEAN,
    "inverse": h.BNP_CURVE_INVERSE,
}


cdef class Target:
    """A model with its data, which any number of chains and threads may share."""

    cdef h.bnp_hazard_target *target
    cdef object __weakref__

    def __cinit__(
        self,
        h.bnp_hazard_model model,
        const size_t[::1] sizes not None,
        const double[::1] times not None,
        const uint8_t[::1] events not None,
        const double[::1] entries=None,
        const double[::1] lowers=None,
        const double[:, ::1] covariates=None,
        const double[::1] coefficients=None,
    ):
        require_length(len(times), sum(np.asarray(sizes).tolist()))  # Python's integers cannot wrap
        require_length(len(events), len(times))
        cdef h.bnp_hazard_data data = h.bnp_hazard_data(
            len(sizes), &sizes[0], &times[0], &events[0], optional_array(entries, len(times)),
            optional_array(lowers, len(times)), 0, NULL, NULL,
        )
        if covariates is not None:
            require_length(covariates.shape[1], len(times))
            data.n_covariates, data.covariates = covariates.shape[0], &covariates[0, 0]
            data.coefficients = optional_array(coefficients, covariates.shape[0])
        with nogil:
            check(h.bnp_hazard_target_create(&model, &data, &self.target))

    def __dealloc__(self):
        h.bnp_hazard_target_free(self.target)


cdef class Chain(_AnyChain):
    """With several causes, each draw takes a row of the tables for each."""

    cdef tuple targets  # keeps them alive

    def __cinit__(
        self,
        tuple targets not None,
        *,
        columns,
        uint64_t seed,
        bint start_shared,
        dict schedule=None,
        bytes instruction_set=None,
    ):
        cdef h.bnp_hazard_schedule moves = DEFAULT_SCHEDULE | (schedule or {})
        cdef h.bnp_hazard_chain_options options
        options = h.bnp_hazard_chain_options(seed, start_shared, &moves, NULL)
        if instruction_set is not None:
            options.instruction_set = instruction_set
        cdef const h.bnp_hazard_target *causes[_MOST_CAUSES]
        cdef Target target
        for cause, target in enumerate(targets[:_MOST_CAUSES]):
            causes[cause] = target.target
        require_length(len(targets), cause + 1)
        self.targets, self.columns = targets, columns
        check(h.bnp_hazard_chain_create_competing(causes, len(targets), &options, &self.chain))


@interruptible
def curves(
    tables,
    const double[:, ::1] points,
    *,
    h.bnp_hazard_curve curve,
    double rate,
    double pivot=0,
    size_t first_group,
    size_t n_groups,
):
    """Return each draw's curves, with shape (group, point, draw), at a row of points or its own."""
    cdef c.bnp_draws draws = borrow_tables(tables)
    if draws.atom_columns > h.BNP_HAZARD_ATOM_COLUMNS:
        draws.sharing = c.BNP_HIERARCHY
    cdef h.bnp_hazard_query query = h.bnp_hazard_query(
        curve, rate, first_group, n_groups, points.shape[1], &points[0, 0], len(points) != 1, pivot
    )
    require_length(len(points), draws.n_draws if query.are_by_draw else 1)
    result = np.empty((n_groups, points.shape[1], draws.n_draws))
    cdef double[:, :, ::1] out = result
    cdef double *first = &out[0, 0, 0]
    with nogil:
        check(h.bnp_hazard_draws_curves(&draws, &query, first))
    return result
