/* Slice sampling of one number (Neal, 2003), which needs no tuning. */
#pragma once

#include "random/rng.h"

typedef double bnp_log_density(void *context, double x);

/* One step from x that leaves exp(log_density) invariant. `width` must not depend on x; two or
 * three standard deviations is cheapest. The last call of `log_density` is at the point returned,
 * so whatever it leaves in `context` belongs to that point. */
double bnp_slice_step(bnp_rng *rng, bnp_log_density *log_density, void *context, double x,
                      double width);

/* One step from x > floor that leaves Gamma(shape, rate), truncated to above `floor`, invariant.
 * It is an independent draw unless the floor cuts off much of the mass. */
double bnp_truncated_gamma_step(bnp_rng *rng, double shape, double rate, double floor, double x);
