#include "kernels/kernel.h"

#include "base/memory.h"

bnp_status bnp_kernel_init(bnp_kernel *kernel, bnp_kernel_choice choice)
{
    static bnp_family_init *const families[] = {[BNP_GAUSSIAN] = bnp_gaussian_init};
    const bool known = (size_t)choice.family < sizeof families / sizeof *families;
    return known && families[choice.family](kernel, choice.dimension) ? BNP_OK : BNP_ERROR_MODEL;
}

bnp_status bnp_log_marginal(bnp_kernel_choice choice, const bnp_parameter *base,
                            const double *values, size_t n_rows, double *out)
{
    bnp_kernel kernel;
    BNP_TRY(bnp_kernel_init(&kernel, choice));
    if (!kernel.priors_are_valid(&kernel, base)) {
        return BNP_ERROR_MODEL;
    }
    double *measure = NULL;
    BNP_TRY(BNP_ALLOCATE(measure, kernel.base_size + kernel.stats_size));
    double *stats = measure + kernel.base_size;
    for (size_t i = 0; i < kernel.n_parameters; i++) {
        measure[i] = base[i].value;
    }
    kernel.complete_base(&kernel, measure);
    const int32_t label = 0;
    for (size_t row = 0; row < n_rows; row++) {
        kernel.tally(&kernel, (bnp_rows){values + row * kernel.dimension, 1, 1}, &label, stats);
    }
    *out = kernel.log_marginal(&kernel, measure, stats);
    bnp_memory_free(measure);
    return BNP_OK;
}
