/* Scalar special functions. */
#pragma once

#include <math.h>

#define BNP_LOG_2 0.69314718055994530942
#define BNP_LOG_SQRT_2PI 0.91893853320467274178

/* For x > 0. The C library's lgamma writes to a global, so threads cannot share it. */
double bnp_log_gamma(double x);

/* log Gamma(x + n) - log Gamma(x), without cancellation when x is huge. */
double bnp_log_rising(double x, double n);

/* The standard normal quantile, for p in (0, 1). */
double bnp_normal_quantile(double p);

/* The probability from `low` to `high` of the law with density in proportion to
 * (1 + x^2)^-(shape + 1/2), a scaled Student t. Both tails keep their relative precision. */
double bnp_student_between(double shape, double low, double high);

/* log(1 + exp(x)) */
static inline double bnp_softplus(double x)
{
    return (x > 0 ? x : 0) + log(1 + exp(-fabs(x)));
}

/* log(exp(a) + exp(b)); one of them may be -infinity. */
static inline double bnp_log_add(double a, double b)
{
    return (a > b ? a : b) + log(1 + exp(-fabs(a - b)));
}

/* count * log_value, with 0 * log 0 = 0. */
static inline double bnp_log_power(double log_value, double count)
{
    return count == 0 ? 0 : count * log_value;
}
