/* Checks of independent draws against a law.
 *
 * Each has a false-alarm rate of at most 1e-7, whatever the law: by the Dvoretzky-Kiefer-Wolfowitz
 * inequality for distribution functions, and by Hoeffding's for means of numbers in [0, 1]. With
 * fewer than 1000 such checks, correct code fails the suite for under one seed in 10,000. */
#pragma once

#include "harness.h"

enum {
    N_DRAWS = 200000
};

/* P(X <= x) */
typedef double distribution(double x, double parameter);

distribution uniform_cdf;   /* on (0, parameter) */
distribution normal_cdf;    /* with mean 0; the parameter is the standard deviation */
distribution gamma_cdf;     /* with rate 1; the parameter is the shape */
distribution log_gamma_cdf; /* of the logarithm of such a variate */
distribution poisson_cdf;   /* the parameter is the mean */

/* The log of the standard normal probability from `low` to `high`, far into either tail. */
double log_normal_mass(double low, double high);

/* The largest error that either kind of check allows: 0.0065. */
double sampling_tolerance(void);

/* The largest gap between the law and that of draws[N_DRAWS], at a hundred of the draws. */
double distance_from_law(const double *draws, distribution *cdf, double parameter);

#define CHECK_LAW(draws, cdf, parameter)                                                           \
    CHECK_NEAR(distance_from_law(draws, cdf, parameter), 0, sampling_tolerance())

/* `sum` adds up N_DRAWS numbers in [0, 1]. */
#define CHECK_MEAN(sum, expected) CHECK_NEAR((sum) / N_DRAWS, expected, sampling_tolerance())
