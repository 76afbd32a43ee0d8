/* Normal components: V ~ InverseGamma(shape, scale) and M | V ~ N(mean, V / kappa).
 * This header is private to the family's own files, and to the diagonal family. */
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

enum atom_field {
    CENTRE,
    PRECISION,
    LOG_PEAK,
    ATOM_SIZE,
};

enum coordinate {
    ALONG_CENTRE,
    ALONG_PRECISION,
    N_COORDINATES,
};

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

extern const bnp_kernel bnp_gaussian;
extern const bnp_kernel_flow bnp_gaussian_flow;
extern const bnp_kernel_intervals bnp_gaussian_intervals;
