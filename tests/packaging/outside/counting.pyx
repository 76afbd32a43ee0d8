"""An extension that knows bnpfast only as an installed package."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from bnpfast cimport capi


def version():
    return capi.bnp_version().decode()


def draw_labels(double[::1] values, int32_t[::1] labels):
    """Standardises `values` in place, and writes their clusters after 200 sweeps."""
    cdef size_t n_rows = values.shape[0]
    cdef capi.bnp_scaling scaling
    cdef capi.bnp_parameter[4] base
    cdef capi.bnp_model model
    cdef capi.bnp_kernel_choice kernel = capi.bnp_kernel_choice(capi.BNP_GAUSSIAN, 1)
    cdef capi.bnp_data data = capi.bnp_data(1, &n_rows, &values[0], NULL, NULL, 0, NULL, False, 0)
    cdef capi.bnp_chain_options options = capi.bnp_chain_options(0, False, False, NULL)
    cdef capi.bnp_chain *chain = NULL
    capi.check(capi.bnp_standardise(&values[0], n_rows, &scaling))
    capi.check(capi.bnp_default_model(kernel, n_rows, base, 4, &model))
    try:
        capi.check(capi.bnp_chain_create(&model, &data, &options, &chain))
        with nogil:
            status = capi.bnp_chain_advance(chain, 200, INFINITY, 1, NULL)
        capi.check(status)
        capi.check(capi.bnp_chain_labels(chain, &labels[0]))
    finally:
        capi.bnp_chain_free(chain)
