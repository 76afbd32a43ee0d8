/* Calculations in logarithms. These keep their relative precision near 0, which base/special.h
 * gives up for speed. */
#pragma once

#include <math.h>

/* log(1 + exp(x)) */
static inline double bnp_log1p_exp(double x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

/* log(exp(x) - 1) */
static inline double bnp_log_expm1(double x)
{
    return x > 40 ? x : log(expm1(x));
}

/* Two positive numbers that sum to 1. Either may be too small to find by subtraction. */
typedef struct {
    double part, rest;
} bnp_fraction;

static inline bnp_fraction bnp_fraction_of_logit(double logit)
{
    const double odds = exp(-fabs(logit));
    const double large = 1 / (1 + odds);
    return logit > 0 ? (bnp_fraction){large, odds * large} : (bnp_fraction){odds * large, large};
}

static inline bnp_fraction bnp_fraction_swapped(bnp_fraction fraction)
{
    return (bnp_fraction){fraction.rest, fraction.part};
}

/* log(part exp(x) + rest) */
static inline double bnp_log_mix(bnp_fraction weights, double x)
{
    if (x > 500) {
        return x + log(weights.part + weights.rest * exp(-x));
    }
    const double change = weights.part * expm1(x);
    return change > -0.5 ? log1p(change) : log(weights.part * exp(x) + weights.rest);
}

/* May give NaN or -infinity where the integrand is negligible. */
typedef double bnp_log_integrand(void *context, double x);

/* quadrature.c: the log of the integral over the line of a smooth function with one peak, however
 * narrow, low or far away, with an error near 1e-9. The integrand must be positive at `start`. A
 * second peak is found only if the valley before it is less than 1e12 times below the first. */
double bnp_log_integral(bnp_log_integrand *integrand, void *context, double start);

/* stirling.c: a generalized Stirling number, in a time that does not grow with its arguments. It is
 * the log of the sum, over partitions of n rows into k clusters, of prod_j (1 - sigma)_(n_j - 1).
 * Both parts of `sigma` are positive. */
double bnp_log_stirling(double n, double k, bnp_fraction sigma);
