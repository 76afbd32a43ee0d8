#include "base/special.h"
#include "random/variates.h"

static double binomial_by_inversion(bnp_rng *rng, double trials, double chance)
{
    double remaining = bnp_rng_uniform(rng);
    if (remaining < 1 - trials * chance) { /* a lower bound on the chance of 0 */
        return 0;
    }
    const double odds = chance / (1 - chance);
    double probability = exp(trials * log1p(-chance));
    double successes = 0;
    while (remaining > probability && successes < trials && probability > 1e-20) {
        remaining -= probability;
        probability *= odds * (trials - successes) / (successes + 1);
        successes++;
    }
    return successes;
}

/* log(a! / b!) */
static double log_factorial_ratio(double a, double b)
{
    return a > b ? bnp_log_rising(b + 1, a - b) : -bnp_log_rising(a + 1, b - a);
}

/* Transformed rejection with a squeeze (Hoermann, 1993), for a mean of at least 10. */
static double binomial_by_rejection(bnp_rng *rng, double trials, double chance)
{
    const double sd = sqrt(trials * chance * (1 - chance));
    const double b = 1.15 + 2.53 * sd;
    const double a = -0.0873 + 0.0248 * b + 0.01 * chance;
    for (;;) {
        const double u = bnp_rng_uniform(rng) - 0.5;
        const double v = bnp_rng_uniform(rng);
        const double gap = 0.5 - fabs(u);
        const double position = (2 * a / gap + b) * u + trials * chance + 0.5;
        if (position < 0 || position >= trials + 1) {
            continue;
        }
        const double k = (double)(int64_t)position;
        if (gap >= 0.07 && v * b <= 0.92 * b - 4.2) {
            return k;
        }
        const double mode = (double)(int64_t)((trials + 1) * chance);
        const double height = v * (2.83 + 5.1 / b) * sd / (a / (gap * gap) + b);
        if (log(height) <= log_factorial_ratio(mode, k) +
                               log_factorial_ratio(trials - mode, trials - k) +
                               (k - mode) * log(chance / (1 - chance))) {
            return k;
        }
    }
}

double bnp_random_binomial(bnp_rng *rng, double trials, double chance)
{
    const double lesser = chance > 0.5 ? 1 - chance : chance;
    const double successes = trials * lesser >= 10 ? binomial_by_rejection(rng, trials, lesser)
                                                   : binomial_by_inversion(rng, trials, lesser);
    return chance > 0.5 ? trials - successes : successes;
}
