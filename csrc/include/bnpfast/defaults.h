/* A mixture that needs no choices: the Python package's units and priors for untied, exact data. */
#ifndef BNPFAST_DEFAULTS_H
#define BNPFAST_DEFAULTS_H

#include "mixture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A value y is (y - centre) / spread to the model, whose densities are `spread` times y's. */
typedef struct {
    double centre; /* the median */
    double spread; /* from the middle 80%; for normal data, the standard deviation */
} bnp_scaling;

/* Of values ordered[count] that occur counts[count] times, or once each if `counts` is NULL. */
bnp_status bnp_robust_scaling(const double *ordered, const double *counts, size_t count,
                              bnp_scaling *scaling);

/* Rescales one column, values[count], in place. On failure the values are left as they were. */
bnp_status bnp_standardise(double *values, size_t count, bnp_scaling *scaling);

/* The default model, a hierarchy, for `n_rows` standardised rows in all. It points at
 * base[base_length], which this fills, and which needs bnp_kernel_n_parameters(kernel) places: 4
 * for BNP_GAUSSIAN.
 *
 * Clusters can collapse onto tied values, so give rounded ones as intervals. */
bnp_status bnp_default_model(bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base,
                             size_t base_length, bnp_model *model);

/* The median of the default prior of `shift`, given the rows of the smallest group. The default
 * model has that for small groups, so set it if all of yours are large. */
double bnp_default_shift(size_t smallest_group);

/* The default model with the paper's urns, which Python also uses for a single group. */
bnp_status bnp_default_urns_model(bnp_kernel_choice kernel, size_t n_rows, bnp_parameter *base,
                                  size_t base_length, bnp_model *model);

#ifdef __cplusplus
}
#endif

#endif
