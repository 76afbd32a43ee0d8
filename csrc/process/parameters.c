#include "process/parameters.h"

#include "base/parameter.h"
#include "base/special.h"
#include "random/slice.h"

static const double widest_sigma_logit = 30;

typedef struct {
    bnp_updater updater;
    const bnp_parameter *prior;
    bnp_likelihood *of_value; /* one of these two is NULL */
    bnp_probability_likelihood *of_logs;
} posterior;

/* On either scale, the Jacobian raises each exponent of the prior's density by 1. */
static double log_density_of_logit(void *context, double logit)
{
    const posterior *law = context;
    if (fabs(logit) > law->updater.widest_log) {
        return -INFINITY;
    }
    const double log_p = -bnp_softplus(-logit);
    const double log_not_p = log_p - logit;
    return law->prior->a * log_p + law->prior->b * log_not_p +
           (law->of_logs != NULL ? law->of_logs(law->updater.context, log_p, log_not_p)
                                 : law->of_value(law->updater.context, exp(log_p)));
}

static double log_density_of_log(void *context, double log_value)
{
    const posterior *law = context;
    if (fabs(log_value) > law->updater.widest_log) {
        return -INFINITY;
    }
    const double value = exp(log_value);
    return law->prior->a * log_value - law->prior->b * value +
           law->of_value(law->updater.context, value);
}

void bnp_update_probability(bnp_updater updater, const bnp_parameter *prior,
                            bnp_probability_likelihood *likelihood, double logit, double width)
{
    posterior law = {updater, prior, NULL, likelihood};
    bnp_slice_step(updater.rng, log_density_of_logit, &law, logit, width);
}

void bnp_update_sigma(bnp_updater updater, const bnp_parameter *prior, bnp_likelihood *likelihood,
                      double sigma, double width)
{
    updater.widest_log = widest_sigma_logit;
    posterior law = {updater, prior, likelihood, NULL};
    bnp_slice_step(updater.rng, log_density_of_logit, &law, log(sigma / (1 - sigma)), width);
}

void bnp_update_positive(bnp_updater updater, const bnp_parameter *prior,
                         bnp_likelihood *likelihood, double value, double width)
{
    posterior law = {updater, prior, likelihood, NULL};
    bnp_slice_step(updater.rng, log_density_of_log, &law, log(value), width);
}

double bnp_cluster_sizes_term(double sigma, const double *sizes, size_t n_clusters)
{
    const double log_gamma_of_one = bnp_log_gamma(1 - sigma);
    double sum = 0;
    for (size_t j = 0; j < n_clusters; j++) {
        if (sizes[j] > 1) {
            sum += bnp_log_gamma(sizes[j] - sigma) - log_gamma_of_one;
        }
    }
    return sum;
}

double bnp_scale_log_prior(const bnp_scale_prior *prior, double log_value)
{
    const bnp_parameter *law = &prior->parameter;
    const double value = exp(log_value);
    if (!(value >= BNP_LEAST_SCALE && value <= BNP_GREATEST_SCALE)) {
        return -INFINITY;
    }
    if (!prior->is_log_logistic) {
        return law->a * log_value - law->b * value;
    }
    const double logit = law->a * log(value / law->b);
    return logit - 2 * bnp_softplus(logit);
}

bool bnp_scale_is_valid(const bnp_scale_prior *prior, bool may_be_zero)
{
    const bnp_parameter *law = &prior->parameter;
    if (law->learnt) {
        return bnp_parameter_is_positive(law);
    }
    return (may_be_zero && law->value == 0) ||
           (law->value >= BNP_LEAST_SCALE && law->value <= BNP_GREATEST_SCALE);
}

double bnp_scale_typical(const bnp_scale_prior *prior)
{
    return prior->is_log_logistic ? prior->parameter.b : prior->parameter.a / prior->parameter.b;
}

double bnp_scale_start(const bnp_scale_prior *prior, bnp_rng *rng)
{
    const bnp_parameter *law = &prior->parameter;
    const double value = bnp_scale_typical(prior) * exp(1 - 2 * bnp_rng_uniform(rng));
    return law->learnt ? fmax(2 * BNP_LEAST_SCALE, fmin(value, BNP_GREATEST_SCALE / 2))
                       : law->value;
}

void bnp_scale_archive(double *value, const bnp_scale_prior *prior, bnp_archive *archive)
{
    bnp_archive_parameter(archive, value, prior->parameter.learnt, 0.99 * BNP_LEAST_SCALE,
                          1.01 * BNP_GREATEST_SCALE);
}
