"""Bindings for what a process implies before any data."""

from libc.stdint cimport int32_t, uint64_t

cimport bnpfast._core.header as c
from bnpfast._core.plumbing cimport check

import numpy as np

from bnpfast._core.threads import interruptible

MOST_ROWS = c.BNP_PRIOR_MOST_ROWS
URNS, HIERARCHY = <int>c.BNP_URNS, <int>c.BNP_HIERARCHY


@interruptible
def draw_partition(
    c.bnp_prior_measures measures, const size_t[::1] sizes, *, size_t n_later, uint64_t seed
):
    """Return the labels, and the numbers of clusters in each group, in all, and shared."""
    cdef c.bnp_prior_design design = c.bnp_prior_design(sizes.shape[0], &sizes[0], n_later, seed)
    labels = np.empty(sum(sizes) + len(sizes) * int(n_later), np.int32)
    by_group = np.empty(len(sizes), np.uintp)
    cdef int32_t[::1] label_view = labels
    cdef size_t[::1] count_view = by_group
    cdef c.bnp_prior_partition out = c.bnp_prior_partition(&label_view[0], &count_view[0], 0, 0)
    with nogil:
        check(c.bnp_prior_draw_partition(&measures, &design, &out))
    return labels, by_group, out.n_clusters, out.n_shared


@interruptible
def log_count_chance(c.bnp_process process, size_t n, size_t k, *, double valley):
    cdef double result
    with nogil:
        check(c.bnp_prior_log_count_chance(&process, n, k, valley, &result))
    return result


def tie_factor(c.bnp_process process, double z):
    cdef double result
    with nogil:
        check(c.bnp_prior_tie_factor(&process, z, &result))
    return result
