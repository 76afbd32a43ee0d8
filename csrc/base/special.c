#include "base/special.h"

/* From here on, the series below is accurate to 3e-15. */
static const double stirling_start = 8;

/* log Gamma(x) minus Stirling's approximation. */
static double stirling_remainder(double x)
{
    const double inverse = 1 / x;
    const double t = inverse * inverse;
    const double tail = 1.0 / 1188 + t * (-691.0 / 360360 + t * (1.0 / 156));
    return inverse *
           (1.0 / 12 + t * (-1.0 / 360 + t * (1.0 / 1260 + t * (-1.0 / 1680 + t * tail))));
}

static double stirling(double x)
{
    return (x - 0.5) * log(x) - x + BNP_LOG_SQRT_2PI + stirling_remainder(x);
}

double bnp_log_gamma(double x)
{
    if (x >= stirling_start) {
        return stirling(x);
    }
    const double rising = x * (x + 1) * (x + 2) * (x + 3) * ((x + 4) * (x + 5) * (x + 6) * (x + 7));
    return stirling(x + stirling_start) - log(rising);
}

double bnp_log_rising(double x, double n)
{
    if (x < 1e3) {
        return bnp_log_gamma(x + n) - bnp_log_gamma(x);
    }
    return (x - 0.5) * log1p(n / x) + n * (log(x + n) - 1) + stirling_remainder(x + n) -
           stirling_remainder(x);
}

double bnp_normal_quantile(double p)
{
    /* Abramowitz and Stegun 26.2.22 is within 0.003, and each Halley step cubes the error. */
    const double tail = p < 0.5 ? p : 1 - p;
    const double t = sqrt(-2 * log(tail));
    double x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
    for (int i = 0; i < 2; i++) {
        const double step =
            (0.5 * erfc(-x * sqrt(0.5)) - tail) * exp(0.5 * x * x + BNP_LOG_SQRT_2PI);
        x -= step / (1 + 0.5 * x * step);
    }
    return p < 0.5 ? x : -x;
}
