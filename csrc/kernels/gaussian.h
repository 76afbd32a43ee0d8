/* Normal components: V ~ InverseGamma(shape, scale) and M | V ~ N(mean, V / kappa).
 * This header is private to the family's own files. */
#ifndef BNP_KERNELS_GAUSSIAN_H
#define BNP_KERNELS_GAUSSIAN_H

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

extern const bnp_kernel_flow bnp_gaussian_flow;
extern const bnp_kernel_intervals bnp_gaussian_intervals;

#endif
