/* Random variates. Gamma variates have rate 1. */
#pragma once

#include <math.h>

#include "random/rng.h"

static inline double bnp_random_log_uniform(bnp_rng *rng)
{
    return log(bnp_rng_uniform(rng));
}

/* Where a chain starts a parameter. */
static inline double bnp_random_start(bnp_rng *rng, const bnp_parameter *parameter, double low,
                                      double high)
{
    return parameter->learnt ? low + (high - low) * bnp_rng_uniform(rng) : parameter->value;
}

double bnp_random_normal(bnp_rng *rng);

/* A standard normal variate, given that it lies from `low` to `high`, which are finite. */
double bnp_random_normal_between(bnp_rng *rng, double low, double high);

/* The same for any normal law. The result is in the interval despite rounding. */
double bnp_random_within(bnp_rng *rng, double mean, double precision, double lower, double upper);

/* `trials` is a whole number below 2^53. Takes bounded time. */
double bnp_random_binomial(bnp_rng *rng, double trials, double chance);

/* Underflows to 0 for small shapes. Where that matters, use the logarithm. */
double bnp_random_gamma(bnp_rng *rng, double shape);
double bnp_random_log_gamma(bnp_rng *rng, double shape);

/* Markov steps that keep the standard normal law, and a Gamma law of shape 1 or more. Each result
 * has a correlation of about -0.7 with x. More would slow the mixing of the tails. */
double bnp_overrelax_normal(bnp_rng *rng, double x);
double bnp_overrelax_gamma(bnp_rng *rng, double shape, double x);

/* The sum of the jumps with intensity rate s^(-1-sigma) exp(-s) / Gamma(1 - sigma). */
double bnp_random_tilted_stable(bnp_rng *rng, double sigma, double rate);

/* The tables that one or more customers open in a Chinese restaurant. The time that it takes grows
 * as the root of the shape, and only as the logarithm of the customers. */
double bnp_random_tables(bnp_rng *rng, double shape, double customers);

/* Takes time in proportion to the mean. */
size_t bnp_random_poisson(bnp_rng *rng, double mean);

/* Draws an index with probability in proportion to exp(log_weights), which it overwrites with the
 * probabilities. At least one weight must be positive. */
size_t bnp_random_category(bnp_rng *rng, double *log_weights, size_t count);

/* Fills order[count] with the numbers from `first` on, in random order. */
void bnp_random_permutation(bnp_rng *rng, size_t first, size_t count, uint32_t *order);

/* Turns log weights into probabilities, in place. */
void bnp_normalise_log_weights(double *log_weights, size_t count);
