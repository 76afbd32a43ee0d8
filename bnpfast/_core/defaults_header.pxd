from bnpfast._core.header cimport bnp_kernel_choice, bnp_model, bnp_parameter, bnp_status


cdef extern from "bnpfast.h" nogil:
    const char *BNP_VERSION
    const char *bnp_version()

    ctypedef struct bnp_scaling:
        double centre, spread

    bnp_status bnp_robust_scaling(
        const double *ordered, const double *counts, size_t count, bnp_scaling *scaling
    )
    bnp_status bnp_standardise(double *values, size_t count, bnp_scaling *scaling)
    bnp_status bnp_default_model(
        bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base, size_t base_length,
        bnp_model *model,
    )
