/* The law of the number of clusters in one group.
 *
 * A group's two urns add up to one measure with the whole mass, so z plays no part. In the joint
 * law of mixture/urns/law.h, a partition then has probability V(n, k) prod_j (1 - sigma)_(n_j - 1),
 * and the products sum to a generalized Stirling number. */
#include "base/special.h"
#include "prior/averages.h"
#include "process/levy.h"

typedef struct {
    const bnp_process *process;
    double n, k;
    double sigma;
    bnp_parameter mass;
} count;

static double log_pitman_yor_weight(void *context, double strength)
{
    const count *self = context;
    return (self->k - 1) * log(self->sigma) +
           bnp_log_rising(strength / self->sigma + 1, self->k - 1) -
           bnp_log_rising(strength + 1, self->n - 1);
}

static double log_latent_integrand(void *context, double log_log_r)
{
    const count *self = context;
    const double log_r = exp(log_log_r);
    const double exponent = -bnp_levy_exponent(self->sigma, -log_r); /* psi(r) / r^sigma */
    return log_log_r + (self->n - 1) * log(-expm1(-log_r)) +
           bnp_log_mass_moment(&self->mass, self->k, self->sigma * log_r, exponent);
}

/* log V(n, k) */
static double log_weight(count *self)
{
    const bnp_process *process = self->process;
    if (bnp_prior_is_stable(process)) {
        return log_pitman_yor_weight(self, 0);
    }
    if (process->family == BNP_PITMAN_YOR) {
        return bnp_log_mean_over_gamma(&process->strength, log_pitman_yor_weight, self);
    }
    self->mass = bnp_mass_at_unit_tilt(process, self->sigma);
    return bnp_log_integral(log_latent_integrand, self, 0) - bnp_log_gamma(self->n);
}

static double log_chance_given_sigma(void *context, bnp_fraction sigma)
{
    count *self = context;
    self->sigma = sigma.part;
    return log_weight(self) + bnp_log_stirling(self->n, self->k, sigma);
}

bnp_status bnp_prior_log_count_chance(const bnp_process *process, size_t n, size_t k, double valley,
                                      double *out)
{
    BNP_REQUIRE(process && out);
    BNP_ENSURE(bnp_process_is_valid(process), BNP_ERROR_MODEL);
    BNP_REQUIRE(k >= 1 && k <= n && n <= BNP_PRIOR_MOST_ROWS && valley >= 0 && valley < 1);
    count self = {.process = process, .n = (double)n, .k = (double)k};
    *out = bnp_log_mean_over_sigma(&process->sigma, valley, log_chance_given_sigma, &self);
    return BNP_OK;
}
