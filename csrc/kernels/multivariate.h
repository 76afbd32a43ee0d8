/* Normal components: V ~ InverseWishart(df, scale) and M | V ~ N(mean, V / kappa).
 * This header is private to the family's own files. Matrices are packed as in base/triangle.h. */
#pragma once

#include "base/triangle.h"
#include "kernels/kernel.h"

enum {
    MOST_D = BNP_MOST_DIMENSIONS,
    MOST_PACKED = MOST_D * (MOST_D + 1) / 2,
};

/* Positions in a base measure, which starts with its mean, and among its priors. */
typedef struct {
    size_t kappa, df, scale;
    size_t predictive_factor, predictive_log_peak, log_normaliser, end;
} base_layout;

static inline base_layout bnp_multivariate_base_layout(size_t d)
{
    const size_t factor = d + 2 + bnp_packed_size(d);
    const size_t peak = factor + bnp_packed_size(d);
    return (base_layout){d, d + 1, d + 2, factor, peak, peak + 1, peak + 2};
}

/* An atom is its mean, a lower triangular R whose precision is R' R, and its log peak density. */
static inline size_t bnp_multivariate_log_peak(size_t d)
{
    return d + bnp_packed_size(d);
}

/* The log of the multivariate Gamma function at df / 2, less its constant. */
double bnp_multivariate_log_gamma(double df, size_t d);

/* The law's log normaliser, less a constant. `root` is the Cholesky factor of its scale. */
double bnp_multivariate_log_normaliser(double kappa, double df, const double *root, size_t d);

/* multivariate_base.c fills in the functions that concern the base measure alone. */
void bnp_multivariate_add_base(bnp_kernel *kernel);
