"""The chains of a mixture, and the diagnostics of any chains."""

from libc.stdint cimport int32_t, uint64_t

cimport bnpfast._core.header as c
from bnpfast._core.header cimport (
    bnp_chain as core_chain,
    bnp_chain_advance as core_advance,
    bnp_chain_free as core_free,
    bnp_chain_restore as core_restore,
    bnp_chain_save as core_save,
    bnp_chain_sweeps as core_sweeps,
    bnp_chain_work as core_work,
)
from bnpfast._core.plumbing cimport check, optional_array, require_length

import numpy as np

include "any_chain.pxi"

LARGEST_VALUE = c.BNP_LARGEST_VALUE
SCALE_RANGE = (c.BNP_LEAST_SCALE, c.BNP_GREATEST_SCALE)
WIDEST_LOG_STRETCH = c.BNP_WIDEST_LOG_STRETCH
MOST_REGIMES, MOST_BLOCK_COLUMNS = c.BNP_MOST_REGIMES, c.BNP_MOST_BLOCK_COLUMNS
PROCESS_FAMILIES = {
    "stable": c.BNP_STABLE,
    "generalized_gamma": c.BNP_GENERALIZED_GAMMA,
    "pitman_yor": c.BNP_PITMAN_YOR,
}
KERNEL_FAMILIES = {
    "gaussian": c.BNP_GAUSSIAN,
    "multivariate": c.BNP_MULTIVARIATE_GAUSSIAN,
    "diagonal": c.BNP_DIAGONAL_GAUSSIAN,
}
MOST_DIMENSIONS = {
    "multivariate": c.BNP_MOST_DIMENSIONS, "diagonal": c.BNP_MOST_DIAGONAL_DIMENSIONS
}


cdef c.bnp_parameter *write_priors(base, c.bnp_kernel_choice kernel, bytearray space) except NULL:
    """The result lives in `space`."""
    require_length(len(base), c.bnp_kernel_n_parameters(kernel))
    space.extend(bytes((len(base) + 1) * sizeof(c.bnp_parameter)))
    cdef c.bnp_parameter *priors = <c.bnp_parameter *><char *>space
    cdef Py_ssize_t i
    for i in range(len(base)):
        priors[i] = base[i]
    return priors


def instruction_sets():
    names = []
    while c.bnp_instruction_set(len(names)) != NULL:
        names.append(c.bnp_instruction_set(len(names)).decode())
    return names


def robust_centre_and_spread(const double[::1] ordered not None, const double[::1] counts=None):
    cdef c.bnp_scaling scaling
    cdef size_t n = ordered.shape[0]
    check(c.bnp_robust_scaling(optional_array(ordered, n), optional_array(counts, n), n, &scaling))
    return scaling.centre, scaling.spread


def default_model(
    c.bnp_kernel_family family=c.BNP_GAUSSIAN, size_t dimension=1, size_t n_rows=1, bint urns=False
):
    """Return the process, the priors of the base measure, and those of the hierarchy's scales."""
    cdef c.bnp_kernel_choice kernel = c.bnp_kernel_choice(family, dimension)
    cdef size_t length = c.bnp_kernel_n_parameters(kernel)
    cdef c.bnp_model model
    space = bytearray(length * sizeof(c.bnp_parameter))
    cdef c.bnp_parameter *base = <c.bnp_parameter *><char *>space
    if urns:
        check(c.bnp_default_urns_model(kernel, n_rows, base, length, &model))
    else:
        check(c.bnp_default_model(kernel, n_rows, base, length, &model))
    scales = {
        "concentration": model.hierarchy.concentration,
        "shift": model.hierarchy.shift,
        "stretch": model.hierarchy.stretch,
        "drift": model.hierarchy.drift,
    }
    return model.process, [base[i] for i in range(length)], scales


def default_shift(size_t smallest_group):
    return c.bnp_default_shift(smallest_group)


cdef class Chain(_AnyChain):
    """`lower` and `upper` hold one column after another, each `borrowed_stride` long if given."""

    cdef Py_ssize_t n_rows, dimension, n_threads, n_groups, stride
    cdef object borrowed

    def __cinit__(
        self,
        process,
        base,
        const size_t[::1] group_sizes not None,
        const double[::1] lower not None,
        const double[::1] upper=None,
        const double[::1] counts=None,
        const double[::1] edges=None,
        bint by_cells=False,
        *,
        uint64_t seed,
        bint start_shared,
        bint start_fragmented,
        columns,
        hierarchy=None,
        c.bnp_kernel_family family=c.BNP_GAUSSIAN,
        size_t dimension=1,
        size_t borrowed_stride=0,
        bytes instruction_set=None,
    ):
        cdef c.bnp_kernel_choice kernel = c.bnp_kernel_choice(family, dimension)
        space = bytearray()
        cdef c.bnp_model model
        model.process, model.kernel = process, kernel
        model.base, model.sharing = write_priors(base, kernel, space), c.BNP_URNS
        if hierarchy is not None:
            units = np.array(hierarchy["shift_units"], np.float64)
            model.sharing = c.BNP_HIERARCHY
            model.hierarchy = c.bnp_hierarchy(
                hierarchy["concentration"],
                hierarchy["shift"],
                hierarchy["stretch"],
                hierarchy["drift"],
                optional_array(units, dimension),
            )
        cdef c.bnp_chain_options options
        options = c.bnp_chain_options(seed, start_shared, start_fragmented, NULL)
        cdef c.bnp_data data
        self.n_groups = data.n_groups = group_sizes.shape[0]
        data.group_sizes = &group_sizes[0]
        n_entries = sum(np.asarray(group_sizes).tolist())  # Python's integers cannot wrap
        if borrowed_stride > 0:
            require_length(min(n_entries, borrowed_stride), n_entries)
            self.borrowed = (lower, upper)
        self.stride = data.borrowed_stride = borrowed_stride
        data.lower = optional_array(lower, <object>dimension * (borrowed_stride or n_entries))
        data.upper = optional_array(upper, len(lower))
        data.counts = optional_array(counts, n_entries)
        data.n_edges = 0 if edges is None else len(edges)
        data.edges = optional_array(edges, data.n_edges)
        data.by_cells = by_cells
        self.columns, self.dimension, self.n_threads = columns, dimension, 1
        if instruction_set is not None:
            options.instruction_set = instruction_set
        with nogil:
            check(c.bnp_chain_create(&model, &data, &options, &self.chain))
        self.n_rows = n_entries if counts is None else int(np.sum(counts))

    @property
    def trajectory_acceptance(self):
        return c.bnp_chain_trajectory_acceptance(self.usable())

    @property
    def schedule(self):
        cdef double value
        cdef size_t rank = 0
        settings = {}
        while (name := c.bnp_chain_setting(self.usable(), rank, &value)) != NULL:
            settings[name.decode()] = value
            rank += 1
        return settings

    @schedule.setter
    def schedule(self, dict settings):
        for name, value in settings.items():
            check(c.bnp_chain_set_setting(self.usable(), name.encode(), value))

    @property
    def threads(self):
        return self.n_threads

    @threads.setter
    def threads(self, size_t count):
        check(c.bnp_chain_set_threads(self.usable(), count))
        self.n_threads = count

    def limit_warm_up(self, double work):
        check(c.bnp_chain_limit_warm_up(self.usable(), work))

    def regress(
        self,
        const double[:, ::1] basis not None,
        blocks,
        const double[::1] start not None,
        *,
        size_t n_regimes,
        size_t n_group_columns,
        c.bnp_scale_prior shift,
        double shift_unit,
    ):
        """`basis` has shape (column, padded row)."""
        n_own = <object>n_group_columns * self.n_groups
        require_length(basis.shape[1], self.stride)
        require_length(len(start), 3 * (len(basis) + n_own) * n_regimes + len(blocks) + 1)
        space = bytearray((len(blocks) + 1) * sizeof(c.bnp_coefficient_block))
        cdef c.bnp_coefficient_block *listed = <c.bnp_coefficient_block *><char *>space
        cdef Py_ssize_t i
        for i in range(len(blocks)):
            listed[i] = blocks[i]
        cdef c.bnp_regression regression = c.bnp_regression(
            n_regimes, basis.shape[0], n_group_columns, &basis[0, 0], len(blocks), listed,
            shift, shift_unit, &start[0],
        )
        check(self.drop_if_failed(c.bnp_chain_regress(self.usable(), &regression)))
        self.borrowed = (self.borrowed, basis)

    def labels(self):
        labels = np.empty(self.n_rows, np.int32)
        cdef int32_t[::1] out = labels
        check(c.bnp_chain_labels(self.usable(), &out[0]))
        return labels

    def set_values(self, const double[::1] values):
        require_length(values.shape[0], self.dimension * self.n_rows)
        check(c.bnp_chain_set_values(self.usable(), &values[0]))


def diagnose(const double[:, :, ::1] traces):
    """Return R-hat, bulk ESS and tail ESS as columns, for traces of shape (trace, chain, draw)."""
    result = np.empty((traces.shape[0], 3))
    cdef double[:, ::1] out = result
    cdef c.bnp_diagnostic *first = <c.bnp_diagnostic *>&out[0, 0]
    cdef const double *source = &traces[0, 0, 0]
    with nogil:
        check(c.bnp_diagnose(source, traces.shape[0], traces.shape[1], traces.shape[2], first))
    return result


def log_marginal(
    base, const double[::1] values, c.bnp_kernel_family family=c.BNP_GAUSSIAN, size_t dimension=1
):
    """`values` holds one row after another."""
    cdef c.bnp_kernel_choice kernel = c.bnp_kernel_choice(family, dimension)
    cdef double result
    space = bytearray()
    cdef c.bnp_parameter *fixed = write_priors(base, kernel, space)
    check(c.bnp_log_marginal(kernel, fixed, &values[0], values.shape[0] // dimension, &result))
    return result
