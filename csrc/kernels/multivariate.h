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

/* Statistics are the count, a pivot, and then d + 1 padded rows: the sums of the offsets from the
 * pivot, and the lower triangle of the sums of their products. The pivot is one of the rows, so
 * the sums do not cancel. */
enum {
    COUNT,
    PIVOT,
};

static inline size_t sums_start(size_t d)
{
    return bnp_padded(PIVOT + d);
}

static inline size_t products_start(size_t d, size_t row)
{
    return sums_start(d) + (1 + row) * bnp_padded(d);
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

/* As the members of the table, but the variances learn from `n_rows` rows whatever the count. */
double bnp_multivariate_log_marginal(const bnp_kernel *self, const double *base,
                                     const double *stats, double n_rows);
void bnp_multivariate_draw_atom(const bnp_kernel *self, const double *base, const double *stats,
                                double n_rows, bnp_rng *rng, double *atom);

/* Sets out[d] to a normal variate with this mean and the covariance (R' R)^-1 / kappa. */
void bnp_multivariate_draw_normal(size_t d, const double *mean, const double *factor, double kappa,
                                  bnp_rng *rng, double *out);
