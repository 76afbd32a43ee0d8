#include "kernels/kernel.h"

#include "base/memory.h"

extern const bnp_kernel bnp_kernel_gaussian;

const bnp_kernel *bnp_kernel_of(bnp_kernel_family family)
{
    return family == BNP_GAUSSIAN ? &bnp_kernel_gaussian : NULL;
}

bnp_status bnp_log_marginal(bnp_kernel_family kernel, const bnp_parameter *base,
                            const double *values, size_t n_rows, double *out)
{
    const bnp_kernel *family = bnp_kernel_of(kernel);
    if (family == NULL || !family->priors_are_valid(base)) {
        return BNP_ERROR_MODEL;
    }
    double *measure = NULL;
    BNP_TRY(BNP_ALLOCATE(measure, family->base_size + family->stats_size));
    double *stats = measure + family->base_size;
    for (size_t i = 0; i < family->n_parameters; i++) {
        measure[i] = base[i].value;
    }
    family->complete_base(measure);
    const int32_t label = 0;
    for (size_t row = 0; row < n_rows; row++) {
        family->tally((bnp_rows){values + row, 1}, &label, stats);
    }
    *out = family->log_marginal(measure, stats);
    bnp_memory_free(measure);
    return BNP_OK;
}
