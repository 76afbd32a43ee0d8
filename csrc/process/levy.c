#include "process/levy.h"

#include "random/variates.h"

bnp_marking bnp_marking_make(double sigma, double reach, double rate, double most_jumps)
{
    double count_per_rate = bnp_levy_exponent(sigma, log1p(reach));
    if (rate * count_per_rate > most_jumps) {
        reach = most_jumps / rate; /* enough, as the exponent is below its tangent */
        count_per_rate = bnp_levy_exponent(sigma, log1p(reach));
    }
    return (bnp_marking){sigma, reach, count_per_rate, (1 + sigma * count_per_rate) / (1 + reach)};
}

bool bnp_marking_marks(const bnp_marking *marking, double jump, bnp_rng *rng)
{
    const double x = marking->reach * jump;
    const double u = bnp_rng_uniform(rng);
    /* 1 + x + x^2 / 2 < exp(x) spares most large jumps the exponential. */
    return u * (1 + x + 0.5 * x * x) > 1 || u > exp(-x);
}

double bnp_marking_log_intensity(const bnp_marking *marking, double jump)
{
    return log(-expm1(-marking->reach * jump)) - marking->sigma * log(jump) - jump;
}

size_t bnp_marking_draw_count(const bnp_marking *marking, double rate, bnp_rng *rng)
{
    return bnp_random_poisson(rng, rate * marking->count_per_rate);
}

/* Gamma(1 - sigma) / v, where v has density in proportion to v^(sigma-1) on (1, 1 + reach). */
double bnp_marking_draw_jump(const bnp_marking *marking, bnp_rng *rng)
{
    const double sigma = marking->sigma;
    const double exponent = bnp_rng_uniform(rng) * marking->count_per_rate;
    const double log_v = sigma == 0 ? exponent : log1p(sigma * exponent) / sigma;
    return bnp_random_gamma(rng, 1 - sigma) * exp(-log_v);
}

double bnp_marking_draw_unmarked(const bnp_marking *marking, double rate, bnp_rng *rng)
{
    const double mean = rate * marking->unmarked_per_rate;
    const double scale = (1 - marking->sigma) / (1 + marking->reach);
    return mean > 0 ? scale * bnp_random_gamma(rng, mean / scale) : 0;
}

double bnp_marking_draw_exact_unmarked(const bnp_marking *marking, double rate, bnp_rng *rng)
{
    const double r = 1 + marking->reach;
    return bnp_random_tilted_stable(rng, marking->sigma, rate * r * marking->unmarked_per_rate) / r;
}
