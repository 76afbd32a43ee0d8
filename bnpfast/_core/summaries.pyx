"""What the draws of a mixture say about curves and rows."""

from libc.stdint cimport int32_t, uint64_t

cimport bnpfast._core.header as c
from bnpfast._core.plumbing cimport borrow_tables, check, optional_array, require_length

import numpy as np

from bnpfast._core.threads import interruptible

CURVES = {"density": c.BNP_DENSITY, "cdf": c.BNP_CDF, "quantile": c.BNP_QUANTILE}
PARTS = {"all": c.BNP_PORTION_ALL, "shared": c.BNP_PORTION_SHARED, "own": c.BNP_PORTION_OWN}
_SHARINGS = {"urns": c.BNP_URNS, "hierarchy": c.BNP_HIERARCHY}


cdef double *start_of(array) except? NULL:
    cdef double[::1] flat = array.reshape(-1)
    return &flat[0] if flat.shape[0] > 0 else NULL


cdef class Measures:
    """The random measures of some draws. `bnpfast/summaries.h` documents the methods.

    Points and rows have shape (dimension, count), with a count of at least 1. Rows that differ by
    draw have shape (draw * dimension, count), and `maps` has shape (draw, map, 4).
    """

    cdef object arrays, maps  # keeps the tables alive
    cdef c.bnp_draws tables
    cdef c.bnp_posterior posterior

    def __cinit__(
        self, tables, c.bnp_kernel_family family, size_t dimension, sharing="urns", maps=None
    ):
        self.arrays, self.maps = tuple(tables), maps
        self.tables = borrow_tables(self.arrays)
        self.tables.sharing = _SHARINGS[sharing]
        self.posterior = c.bnp_posterior(
            &self.tables, c.bnp_kernel_choice(family, dimension), NULL, 0, NULL
        )
        if maps is not None:
            self.posterior.n_maps = maps.shape[1]
            self.maps = np.ascontiguousarray(maps)
            self.posterior.maps = <const c.bnp_error_map *>optional_array(
                self.maps.reshape(-1), 4 * self.tables.n_draws * self.posterior.n_maps
            )

    def __reduce__(self):
        kernel, sharing = self.posterior.kernel, list(_SHARINGS)[self.tables.sharing]
        return Measures, (self.arrays, <int>kernel.family, kernel.dimension, sharing, self.maps)

    cdef c.bnp_row_query row_query(
        self, const size_t[::1] groups, const double[:, ::1] lower, const double[::1] upper
    ) except *:
        cdef Py_ssize_t dimension = self.posterior.kernel.dimension
        cdef bint by_draw = lower.shape[0] > dimension
        require_length(lower.shape[0], dimension * (self.tables.n_draws if by_draw else 1))
        require_length(lower.shape[1], groups.shape[0])
        return c.bnp_row_query(
            groups.shape[0], &groups[0], &lower[0, 0], optional_array(upper, lower.size), by_draw
        )

    @interruptible
    def check(self):
        with nogil:
            check(c.bnp_posterior_check(&self.posterior))

    def group_atoms(self, size_t group):
        result = np.empty((self.tables.n_atoms, self.tables.atom_columns))
        check(c.bnp_posterior_group_atoms(&self.posterior, group, start_of(result)))
        return result

    @interruptible
    def shared_weight(self):
        result = np.empty((self.tables.n_draws, self.tables.n_groups))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_shared_weight(&self.posterior, out))
        return result

    @interruptible
    def common_mass(self):
        result = np.empty((self.tables.n_groups, self.tables.n_draws))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_common_mass(&self.posterior, out))
        return result

    @interruptible
    def curves(
        self,
        c.bnp_curve curve,
        const double[:, ::1] points not None,
        *,
        size_t first_group,
        size_t n_groups,
        c.bnp_portion part,
        double atom_ratio=0,
    ):
        require_length(points.shape[0], self.posterior.kernel.dimension)
        cdef c.bnp_curve_query query = c.bnp_curve_query(
            curve, part, first_group, n_groups, points.shape[1], &points[0, 0], atom_ratio
        )
        result = np.empty((n_groups, points.shape[1], self.tables.n_draws))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_curves(&self.posterior, &query, out))
        return result

    @interruptible
    def moments(self, maps, *, size_t first_group, size_t n_groups):
        """`maps` is None, or holds the five numbers of each group in turn."""
        cdef c.bnp_moment_query query = c.bnp_moment_query(
            first_group, n_groups, <const c.bnp_value_map *>optional_array(maps, 5 * n_groups)
        )
        result = np.empty((n_groups, 2, self.tables.n_draws))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_moments(&self.posterior, &query, out))
        return result

    @interruptible
    def sample(self, const size_t[::1] counts not None, *, size_t group, uint64_t seed):
        require_length(counts.shape[0], self.tables.n_draws)
        cdef c.bnp_sample_query query = c.bnp_sample_query(group, &counts[0], seed)
        result = np.empty((np.sum(counts), self.posterior.kernel.dimension))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_sample(&self.posterior, &query, out))
        return result

    @interruptible
    def log_likelihood(self, groups, lower, upper):
        cdef c.bnp_row_query query = self.row_query(groups, lower, upper)
        result = np.empty((self.tables.n_draws, query.n_rows))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_log_likelihood(&self.posterior, &query, out))
        return result

    @interruptible
    def leave_one_out(self, groups, lower, upper, size_t first_entry, counts):
        cdef c.bnp_row_query query = self.row_query(groups, lower, upper)
        cdef const double *rows = optional_array(counts, query.n_rows)
        result = np.empty((self.tables.n_draws, query.n_rows))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_leave_one_out(&self.posterior, &query, first_entry, rows, out))
        return result

    @interruptible
    def labels(self, groups, lower, upper, uint64_t seed):
        cdef c.bnp_row_query query = self.row_query(groups, lower, upper)
        result = np.empty((self.tables.n_draws, query.n_rows), np.int32)
        cdef int32_t[:, ::1] out = result
        with nogil:
            check(c.bnp_posterior_labels(&self.posterior, &query, seed, &out[0, 0]))
        return result

    @interruptible
    def membership(
        self,
        groups,
        lower,
        upper,
        size_t n_clusters,
        const size_t[::1] starts not None,
        const size_t[::1] clusters not None,
        const double[::1] shares not None,
    ):
        cdef c.bnp_row_query query = self.row_query(groups, lower, upper)
        require_length(starts.shape[0], self.tables.n_atoms + 1)
        require_length(clusters.shape[0], starts[self.tables.n_atoms])
        cdef c.bnp_affinity affinity = c.bnp_affinity(
            n_clusters, &starts[0], NULL, optional_array(shares, clusters.shape[0])
        )
        if clusters.shape[0] > 0:
            affinity.clusters = &clusters[0]
        result = np.empty((n_clusters, query.n_rows))
        cdef double *out = start_of(result)
        with nogil:
            check(c.bnp_posterior_membership(&self.posterior, &query, &affinity, out))
        return result


def moments(const double[:, ::1] atoms not None, c.bnp_kernel_family family, size_t dimension):
    """Return the atoms' means and variances, with shape (2, atom, dimension)."""
    result = np.empty((2, atoms.shape[0], dimension))
    if atoms.shape[0] > 0:
        check(c.bnp_atom_moments(
            c.bnp_kernel_choice(family, dimension), &atoms[0, 0], atoms.shape[0], atoms.shape[1],
            start_of(result[0]), start_of(result[1]),
        ))
    return result


def pareto_harmonic_means(const double[:, ::1] log_likelihood not None):
    """Return each column's log harmonic mean and Pareto shape, with shape (2, column)."""
    cdef size_t n_draws = log_likelihood.shape[0], n_rows = log_likelihood.shape[1]
    cdef const double *source = &log_likelihood[0, 0]
    result = np.empty((2, n_rows))
    cdef double *out = start_of(result)
    with nogil:
        check(c.bnp_pareto_harmonic_means(source, n_draws, n_rows, out, out + n_rows))
    return result
