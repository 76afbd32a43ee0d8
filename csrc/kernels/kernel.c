#include "kernels/kernel.h"

#include "base/memory.h"
#include "base/parameter.h"

bnp_status bnp_kernel_init(bnp_kernel *kernel, bnp_kernel_choice choice, const bnp_simd *simd)
{
    static bnp_family_init *const families[] = {
        [BNP_GAUSSIAN] = bnp_gaussian_init,
        [BNP_MULTIVARIATE_GAUSSIAN] = bnp_multivariate_init,
        [BNP_DIAGONAL_GAUSSIAN] = bnp_diagonal_init,
    };
    const bool known = (size_t)choice.family < sizeof families / sizeof *families;
    BNP_ENSURE(known && families[choice.family](kernel, choice.dimension), BNP_ERROR_MODEL);
    kernel->simd = simd;
    return BNP_OK;
}

size_t bnp_kernel_n_parameters(bnp_kernel_choice choice)
{
    bnp_kernel kernel;
    return bnp_kernel_init(&kernel, choice, NULL) == BNP_OK ? kernel.n_parameters : 0;
}

static bool are_fixed(const bnp_parameter *parameters, size_t count)
{
    bool fixed = true;
    for (size_t i = 0; i < count; i++) {
        fixed &= !parameters[i].learnt;
    }
    return fixed;
}

bnp_status bnp_log_marginal(bnp_kernel_choice choice, const bnp_parameter *base,
                            const double *values, size_t n_rows, double *out)
{
    BNP_REQUIRE(base && bnp_is_array(values, n_rows) && out);
    bnp_kernel kernel;
    BNP_TRY(bnp_kernel_init(&kernel, choice, bnp_simd_select(NULL)));
    BNP_ENSURE(are_fixed(base, kernel.n_parameters) && kernel.priors_are_valid(&kernel, base),
               BNP_ERROR_MODEL);
    BNP_ENSURE(bnp_are_within(values, n_rows * kernel.dimension, BNP_LARGEST_VALUE),
               BNP_ERROR_DATA);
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
    return isfinite(*out) ? BNP_OK : BNP_ERROR_RANGE;
}
