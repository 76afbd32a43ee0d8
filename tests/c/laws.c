#include "laws.h"

#include <math.h>

#include "base/special.h"

static const double false_alarm_rate = 1e-7;

double sampling_tolerance(void)
{
    return sqrt(log(2 / false_alarm_rate) / (2 * N_DRAWS));
}

double distance_from_law(const double *draws, distribution *cdf, double parameter)
{
    const size_t n_probes = 100;
    double largest = 0;
    for (size_t probe = 0; probe < n_probes; probe++) {
        size_t below = 0;
        size_t above = 0;
        for (size_t i = 0; i < N_DRAWS; i++) {
            below += draws[i] <= draws[probe];
            above += draws[i] > draws[probe];
        }
        const double gap = fabs((double)below / N_DRAWS - cdf(draws[probe], parameter));
        if (below + above < N_DRAWS || isnan(gap)) {
            return NAN;
        }
        largest = fmax(largest, gap);
    }
    return largest;
}

double uniform_cdf(double x, double parameter)
{
    return x / parameter;
}

double normal_cdf(double x, double parameter)
{
    return 0.5 * erfc(-x / parameter * sqrt(0.5));
}

/* The power series of the incomplete gamma function, whose terms are all positive. */
double log_gamma_cdf(double x, double parameter)
{
    const double value = exp(x);
    double term = exp(parameter * x - value - lgamma(parameter + 1));
    double sum = 0;
    for (int k = 1; term > 1e-17 * sum; k++) {
        sum += term;
        term *= value / (parameter + k);
    }
    return sum;
}

double gamma_cdf(double x, double parameter)
{
    return log_gamma_cdf(log(x), parameter);
}

double poisson_cdf(double x, double parameter)
{
    return 1 - gamma_cdf(parameter, x + 1);
}

/* The tail beyond z >= 0 over the density there. Far out, by Laplace's continued fraction. */
static double mills_ratio(double z)
{
    if (z < 4) {
        return normal_cdf(-z, 1) * exp(0.5 * z * z + BNP_LOG_SQRT_2PI);
    }
    double denominator = z;
    for (int k = 50; k > 0; k--) {
        denominator = z + k / denominator;
    }
    return 1 / denominator;
}

/* The integral of exp(-low t - t^2 / 2) from 0 to `width`, for low >= 0. */
static double mass_over_density(double low, double width)
{
    const double drop = width * (low + 0.5 * width);
    if (width * (1 + low) > 1e-3) {
        return mills_ratio(low) - exp(-drop) * mills_ratio(low + width);
    }
    /* Simpson's rule, where the two tails would cancel. */
    return width / 6 * (1 + 4 * exp(-0.5 * width * (low + 0.25 * width)) + exp(-drop));
}

double log_normal_mass(double low, double high)
{
    if (low < 0 && high > 0) {
        return log(0.5 * (erf(high * sqrt(0.5)) - erf(low * sqrt(0.5))));
    }
    const double near = fmin(fabs(low), fabs(high));
    return log(mass_over_density(near, high - low)) - 0.5 * near * near - BNP_LOG_SQRT_2PI;
}
