/* Integrals over the line of smooth functions with one peak, however narrow, low or far away. */
#pragma once

/* May give NaN or -infinity where the integrand is negligible. */
typedef double bnp_log_integrand(void *context, double x);

/* The log of the integral, with an error near 1e-9. The integrand must be positive at `start`.
 * A second peak is found only if the valley before it is less than 1e12 times below the first. */
double bnp_log_integral(bnp_log_integrand *integrand, void *context, double start);
