# cython: boundscheck=False
"""Summaries of sampled partitions.

`labels` has the shape (draw, item). A label is any number from 0 up, or -1 for an item that is
alone. An item of weight w stands for w rows that always go together.
"""

from libc.stdint cimport int32_t, uint64_t

cimport bnpfast._core.header as c
from bnpfast._core.plumbing cimport check, optional_array, require_length

import numpy as np

from bnpfast._core.threads import interruptible

LOSSES = {"vi": c.BNP_LOSS_VI, "binder": c.BNP_LOSS_BINDER}


cdef c.bnp_clustering_draws borrow_draws(
    const int32_t[:, ::1] labels, const double[::1] weights
) except *:
    if labels.shape[0] == 0 or labels.shape[1] == 0:
        raise ValueError("labels is empty; pass at least one draw of at least one item")
    return c.bnp_clustering_draws(
        labels.shape[0], labels.shape[1], &labels[0, 0], optional_array(weights, labels.shape[1])
    )


@interruptible
def search(
    const int32_t[:, ::1] labels not None, const double[::1] weights, *,
    c.bnp_clustering_loss loss, uint64_t seed,
):
    """Return the partition with the least mean loss found, numbered by decreasing weight."""
    cdef c.bnp_clustering_draws draws = borrow_draws(labels, weights)
    result = np.empty(draws.n_items, np.int32)
    cdef int32_t[::1] out = result
    with nogil:
        check(c.bnp_clustering_search(&draws, loss, seed, &out[0]))
    return result


@interruptible
def distances(
    const int32_t[:, ::1] labels not None, const double[::1] weights,
    const int32_t[::1] estimate not None, *, c.bnp_clustering_loss loss,
):
    """Return the loss between `estimate` and each draw: bits, or a share of the pairs of rows."""
    cdef c.bnp_clustering_draws draws = borrow_draws(labels, weights)
    require_length(estimate.shape[0], draws.n_items)
    result = np.empty(draws.n_draws)
    cdef double[::1] out = result
    with nogil:
        check(c.bnp_clustering_distances(&draws, loss, &estimate[0], &out[0]))
    return result


@interruptible
def coclustering(const int32_t[:, ::1] labels not None):
    """Return the share of draws in which each pair of items is together."""
    cdef c.bnp_clustering_draws draws = borrow_draws(labels, None)
    result = np.empty((draws.n_items, draws.n_items))
    cdef double[:, ::1] out = result
    with nogil:
        check(c.bnp_clustering_coclustering(&draws, &out[0, 0]))
    return result
