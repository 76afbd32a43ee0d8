/* The chance that rows of two groups are in one cluster. By the joint law of mixture/urns/law.h, it
 * is
 *
 *     (1 - z) (1 - sigma) * integral of r_0^(sigma - 2) mass exp(-mass S) du_1 du_2,
 *
 * with S = (1 - z) psi(r_0) + z psi(r_1) + z psi(r_2). By symmetry u_2 = w u_1 with w below 1. */
#include "prior/averages.h"
#include "process/levy.h"

/* Three nested integrals, each with its own limit, could still run long under absurd priors. */
static const double most_evaluations = 3e7;

typedef struct {
    const bnp_process *process;
    double z, sigma;
    bnp_parameter mass;
    double log_r, u_over_r, own_exponent; /* of the first group */
    double evaluations;
} tie;

/* For the stable process, u_1 integrates out. */
static double log_stable_integrand(void *context, double logit_of_w)
{
    const tie *self = context;
    const bnp_fraction w = bnp_fraction_of_logit(logit_of_w);
    const double own = (1 + pow(w.part, self->sigma)) / pow(1 + w.part, self->sigma);
    return log(w.part * w.rest / (1 - self->z + self->z * own)) - 2 * log1p(w.part);
}

/* The log of the mean of mass g exp(-mass S), where g = r_1^sigma and S = g `exponent`. */
static double log_mean_over_mass(const tie *self, double exponent)
{
    const double log_growth = self->sigma * self->log_r;
    if (self->process->family != BNP_PITMAN_YOR) {
        return bnp_log_mass_moment(&self->mass, 1, log_growth, exponent);
    }
    /* Pitman-Yor's Gamma mass leaves g strength (1 + sigma S)^(-strength / sigma - 1). */
    const double power = bnp_log1p_exp(log_growth + log(self->sigma * exponent)) / self->sigma;
    return bnp_log_mass_moment(&self->process->strength, 1, 0, power) -
           log(exp(-log_growth) + self->sigma * exponent);
}

/* psi(r) / r_1^sigma, given log r and log(r / r_1). */
static double scaled_exponent(const tie *self, double log_r, double log_ratio)
{
    return -bnp_levy_exponent(self->sigma, -log_r) * exp(self->sigma * log_ratio);
}

static double log_inner_integrand(void *context, double logit_of_w)
{
    tie *self = context;
    self->evaluations++;
    const bnp_fraction w = bnp_fraction_of_logit(logit_of_w);
    const double log_ratio = log1p(w.part * self->u_over_r);
    const double shared = scaled_exponent(self, self->log_r + log_ratio, log_ratio);
    const double second = scaled_exponent(self, bnp_log_mix(w, self->log_r),
                                          bnp_log_mix(bnp_fraction_swapped(w), -self->log_r));
    const double exponent = (1 - self->z) * shared + self->z * (self->own_exponent + second);
    return log(w.part * w.rest) + (self->sigma - 2) * log_ratio +
           log_mean_over_mass(self, exponent);
}

static double log_outer_integrand(void *context, double log_log_r)
{
    tie *self = context;
    if (self->evaluations > most_evaluations) {
        return NAN;
    }
    self->log_r = exp(log_log_r);
    self->u_over_r = -expm1(-self->log_r);
    self->own_exponent = scaled_exponent(self, self->log_r, 0);
    return log_log_r + log(self->u_over_r) + bnp_log_integral(log_inner_integrand, self, 0);
}

static double log_factor_given_sigma(void *context, bnp_fraction sigma)
{
    tie *self = context;
    const bnp_process *process = self->process;
    self->sigma = sigma.part;
    if (bnp_prior_is_stable(process)) {
        return log(2 * sigma.rest) + bnp_log_integral(log_stable_integrand, self, 0);
    }
    self->mass = bnp_mass_at_unit_tilt(process, self->sigma);
    const bnp_parameter *size =
        process->family == BNP_PITMAN_YOR ? &process->strength : &self->mass;
    const double below_peak = -log1p(size->learnt ? size->a / size->b : size->value);
    return log(2 * sigma.rest) + bnp_log_integral(log_outer_integrand, self, below_peak);
}

bnp_status bnp_prior_tie_factor(const bnp_process *process, double z, double *out)
{
    BNP_REQUIRE(process && out);
    BNP_ENSURE(bnp_process_is_valid(process), BNP_ERROR_MODEL);
    BNP_REQUIRE(z >= 0 && z <= 1);
    tie self = {.process = process, .z = z};
    *out = exp(bnp_log_mean_over_sigma(&process->sigma, 0, log_factor_given_sigma, &self));
    return self.evaluations <= most_evaluations && isfinite(*out) ? BNP_OK : BNP_ERROR_RANGE;
}
