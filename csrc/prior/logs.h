/* Logarithms that keep their relative precision near 0, which base/special.h gives up for speed. */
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
} bnp_split;

static inline bnp_split bnp_split_of_logit(double logit)
{
    const double odds = exp(-fabs(logit));
    const double large = 1 / (1 + odds);
    return logit > 0 ? (bnp_split){large, odds * large} : (bnp_split){odds * large, large};
}

static inline bnp_split bnp_split_swapped(bnp_split split)
{
    return (bnp_split){split.rest, split.part};
}

/* log(part exp(x) + rest) */
static inline double bnp_log_mix(bnp_split weights, double x)
{
    if (x > 500) {
        return x + log(weights.part + weights.rest * exp(-x));
    }
    const double change = weights.part * expm1(x);
    return change > -0.5 ? log1p(change) : log(weights.part * exp(x) + weights.rest);
}
