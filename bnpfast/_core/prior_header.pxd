from libc.stdint cimport int32_t, uint64_t

from bnpfast._core.header cimport bnp_process, bnp_status


cdef extern from "bnpfast.h" nogil:
    ctypedef struct bnp_prior_measures:
        double z, sigma, mass
        bint tilted

    ctypedef struct bnp_prior_design:
        size_t n_groups
        const size_t *group_sizes
        size_t n_later
        uint64_t seed

    ctypedef struct bnp_prior_partition:
        int32_t *labels
        size_t *group_clusters
        size_t n_clusters, n_shared

    const size_t BNP_PRIOR_MOST_ROWS

    bnp_status bnp_prior_draw_partition(
        const bnp_prior_measures *measures,
        const bnp_prior_design *design,
        bnp_prior_partition *partition,
    )
    bnp_status bnp_prior_log_count_chance(
        const bnp_process *process, size_t n, size_t k, double valley, double *out
    )
    bnp_status bnp_prior_tie_factor(const bnp_process *process, double z, double *out)
