/* A positive amount on a Hamiltonian trajectory, in the coordinate x where it is
 * (x + sqrt(x^2 + 4))^2 / 16. The information about x in a Poisson count with that mean is below 1,
 * and near 1 for large amounts. */
#pragma once

#include "random/variates.h"

typedef struct {
    double x, momentum;
    double value;
    double log_slope; /* d log(value) / dx */
    double bend;      /* d log(log_slope) / dx */
} bnp_amount;

static inline void bnp_amount_place(bnp_amount *amount, double x)
{
    const double inverse_length = 1 / sqrt(x * x + 4);
    const double sum = fabs(x) + (x * x + 4) * inverse_length;
    const double root = x > 0 ? 0.25 * sum : 1 / sum;
    amount->x = x;
    amount->value = root * root;
    amount->log_slope = 2 * inverse_length;
    amount->bend = -x * inverse_length * inverse_length;
}

static inline void bnp_amount_launch(bnp_amount *amount, double value, bnp_rng *rng)
{
    const double root = sqrt(value);
    bnp_amount_place(amount, 2 * root - 0.5 / root);
    amount->momentum = bnp_random_normal(rng);
}

/* Turns a density in log(value) into one in x and its momentum. */
static inline double bnp_amount_energy(const bnp_amount *amount)
{
    return 0.5 * amount->momentum * amount->momentum - log(amount->log_slope);
}

/* `force` is the log target's derivative in log(value). */
static inline void bnp_amount_push(bnp_amount *amount, double force, double step)
{
    amount->momentum += step * (force * amount->log_slope + amount->bend);
}
