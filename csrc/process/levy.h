/* The generalized gamma random measure, with intensity rate s^(-1-sigma) exp(-s) / Gamma(1-sigma).
 *
 * The unoccupied part of every measure has this form once its jumps are measured in units of 1 / r.
 * Marking a jump s with probability 1 - exp(-reach s) leaves finitely many marked ones, for any
 * reach. */
#pragma once

#include <math.h>

#include "random/rng.h"

/* (r^sigma - 1) / sigma, which is log r at sigma = 0. */
static inline double bnp_levy_exponent(double sigma, double log_r)
{
    return sigma == 0 ? log_r : expm1(sigma * log_r) / sigma;
}

typedef struct {
    double sigma, reach;
    double count_per_rate;    /* the mean number of marked jumps */
    double unmarked_per_rate; /* the mean sum of the unmarked jumps */
} bnp_marking;

/* Lowers `reach` if need be, so that a measure of this `rate` has at most `most_jumps` marked jumps
 * on average. */
bnp_marking bnp_marking_make(double sigma, double reach, double rate, double most_jumps);

/* Whether a given jump is marked. */
bool bnp_marking_marks(const bnp_marking *marking, double jump, bnp_rng *rng);

/* The log intensity of the marked jumps, in log(jump), less that of rate / Gamma(1 - sigma). */
double bnp_marking_log_intensity(const bnp_marking *marking, double jump);

size_t bnp_marking_draw_count(const bnp_marking *marking, double rate, bnp_rng *rng);
double bnp_marking_draw_jump(const bnp_marking *marking, bnp_rng *rng);

/* The unmarked jumps' sum, as a Gamma variate with its mean and variance. Exact at sigma 0. */
double bnp_marking_draw_unmarked(const bnp_marking *marking, double rate, bnp_rng *rng);
double bnp_marking_draw_exact_unmarked(const bnp_marking *marking, double rate, bnp_rng *rng);
