#include "random/slice.h"

#include "random/variates.h"

double bnp_slice_step(bnp_rng *rng, bnp_log_density *log_density, void *context, double x,
                      double width)
{
    const int most_trials = 200;
    const double level = log_density(context, x) + bnp_random_log_uniform(rng);
    /* In place of stepping out, a heavy-tailed window covers for a width that is far too small. */
    const double window = width / bnp_rng_uniform(rng);
    double left = x - window * bnp_rng_uniform(rng);
    double right = left + window;
    for (int trial = 0; trial < most_trials; trial++) {
        const double proposal = left + (right - left) * bnp_rng_uniform(rng);
        if (log_density(context, proposal) >= level) {
            return proposal;
        }
        *(proposal < x ? &left : &right) = proposal;
    }
    log_density(context, x);
    return x;
}

typedef struct {
    double shape, rate, floor;
} truncated_gamma;

static double truncated_gamma_on_log_scale(void *context, double log_x)
{
    const truncated_gamma *gamma = context;
    const double x = exp(log_x);
    return x >= gamma->floor ? gamma->shape * log_x - gamma->rate * x : -INFINITY;
}

double bnp_truncated_gamma_step(bnp_rng *rng, double shape, double rate, double floor, double x)
{
    const double proposal = bnp_random_gamma(rng, shape) / rate;
    if (proposal > floor) {
        return proposal;
    }
    /* Coming here does not depend on x, so this is a mixture of two valid steps. */
    truncated_gamma gamma = {shape, rate, floor};
    return exp(bnp_slice_step(rng, truncated_gamma_on_log_scale, &gamma, log(x), 1));
}
