from libc.stdint cimport int32_t, uint64_t

from bnpfast._core.header cimport bnp_status


cdef extern from "bnpfast.h" nogil:
    ctypedef enum bnp_clustering_loss:
        BNP_LOSS_VI
        BNP_LOSS_BINDER

    ctypedef struct bnp_clustering_draws:
        size_t n_draws, n_items
        const int32_t *labels
        const double *weights

    bnp_status bnp_clustering_search(
        const bnp_clustering_draws *draws, bnp_clustering_loss loss, uint64_t seed,
        int32_t *estimate,
    )
    bnp_status bnp_clustering_distances(
        const bnp_clustering_draws *draws, bnp_clustering_loss loss, const int32_t *estimate,
        double *out,
    )
    bnp_status bnp_clustering_coclustering(const bnp_clustering_draws *draws, double *out)
