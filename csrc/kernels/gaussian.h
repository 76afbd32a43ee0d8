/* Normal components with independent columns, in each of which V ~ InverseGamma(shape, scale) and
 * M | V ~ N(mean, V / kappa). A record is that of each column in turn, so every column has its own
 * parameters. This header is private to the family on the line and to the diagonal family. */
#pragma once

#include "base/special.h"
#include "kernels/kernel.h"

enum base_field {
    MEAN,
    KAPPA,
    SHAPE,
    SCALE,
    LOG_NORMALISER, /* of the Normal-Inverse-Gamma law */
    PREDICTIVE_LOG_PEAK,
    BASE_SIZE,
};

enum {
    N_PARAMETERS = SCALE + 1
};

enum atom_field {
    CENTRE,
    PRECISION,
    LOG_PEAK,
    ATOM_SIZE,
};

/* Sums are taken about a pivot, one of the rows, so that they do not cancel. */
enum stats_field {
    COUNT,
    PIVOT,
    SUM,
    SQUARES,
    STATS_SIZE,
};

enum coordinate {
    ALONG_CENTRE,
    ALONG_PRECISION,
    N_COORDINATES,
};

/* Where a column's record starts in a base measure. The records come last, and the diagonal family
 * puts a copy of all their parameters before them. */
static inline size_t bnp_gaussian_column(const bnp_kernel *kernel, size_t c)
{
    return kernel->base_size - (kernel->dimension - c) * BASE_SIZE;
}

static inline void bnp_gaussian_set_atom(double centre, double precision, double *atom)
{
    atom[CENTRE] = centre;
    atom[PRECISION] = precision;
    atom[LOG_PEAK] = 0.5 * log(precision) - BNP_LOG_SQRT_2PI;
}

/* The predictive is a Student t law, in proportion to (1 + curvature d^2)^-(shape + 1/2). */
static inline double bnp_gaussian_predictive_curvature(const double *base)
{
    return base[KAPPA] / (2 * base[SCALE] * (1 + base[KAPPA]));
}

static inline void bnp_gaussian_log_predictive(const bnp_simd *simd, const double *base,
                                               bnp_rows rows, double *out)
{
    simd->log_bell(rows.values, rows.count, base[MEAN], bnp_gaussian_predictive_curvature(base),
                   base[SHAPE] + 0.5, base[PREDICTIVE_LOG_PEAK], out);
}

/* The members that the two families have in common. */
bnp_kernel bnp_gaussian_columns(size_t dimension);

extern const bnp_kernel_flow bnp_gaussian_flow;
extern const bnp_kernel_intervals bnp_gaussian_intervals;

/* As the members of the table, but the variances learn from `n_rows` rows whatever the count. */
double bnp_gaussian_log_marginal(const bnp_kernel *self, const double *base, const double *stats,
                                 double n_rows);
void bnp_gaussian_draw_atom(const bnp_kernel *self, const double *base, const double *stats,
                            double n_rows, bnp_rng *rng, double *atom);
