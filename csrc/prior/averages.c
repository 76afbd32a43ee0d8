#include "prior/averages.h"

#include "base/special.h"

static const double least_sigma = 1e-100;
static const double least_rest_of_sigma = 1e-30;

/* The integrands are functions of the shift from the prior's mean, on the logit or log scale. The
 * priors are normalised by quadrature too, as their constants would cancel at large shapes. */
typedef struct {
    const bnp_parameter *prior;
    double (*of_sigma)(void *, bnp_fraction);
    double (*of_value)(void *, double);
    void *context;
    double valley_shift, side;
} average;

static double log_beta_kernel(void *context, double shift)
{
    const bnp_parameter *prior = ((const average *)context)->prior;
    const bnp_fraction mean = bnp_fraction_of_logit(log(prior->a / prior->b));
    return -prior->a * bnp_log_mix(bnp_fraction_swapped(mean), -shift) -
           prior->b * bnp_log_mix(mean, shift);
}

static double log_gamma_kernel(void *context, double shift)
{
    return ((const average *)context)->prior->a * (shift - expm1(shift));
}

static bnp_fraction off_the_ends(bnp_fraction sigma)
{
    return (bnp_fraction){fmax(sigma.part, least_sigma), fmax(sigma.rest, least_rest_of_sigma)};
}

static double log_beta_integrand(void *context, double shift)
{
    const average *self = context;
    const bnp_fraction sigma = bnp_fraction_of_logit(log(self->prior->a / self->prior->b) + shift);
    return log_beta_kernel(context, shift) + self->of_sigma(self->context, off_the_ends(sigma));
}

static double log_one_side_integrand(void *context, double x)
{
    const average *self = context;
    const double shift = self->valley_shift + self->side * bnp_log1p_exp(x);
    return log_beta_integrand(context, shift) - bnp_log1p_exp(-x);
}

static double log_integral_of_both_sides(average *self, double valley)
{
    self->valley_shift = log(valley / (1 - valley)) - log(self->prior->a / self->prior->b);
    const double start = 5; /* far from the valley, where there may be a small third peak */
    self->side = -1;
    const double below = bnp_log_integral(log_one_side_integrand, self, start);
    self->side = 1;
    return bnp_log_add(below, bnp_log_integral(log_one_side_integrand, self, start));
}

static double log_gamma_integrand(void *context, double shift)
{
    const average *self = context;
    const double value = self->prior->a / self->prior->b * exp(shift);
    return log_gamma_kernel(context, shift) + self->of_value(self->context, value);
}

double bnp_log_mean_over_sigma(const bnp_parameter *sigma, double valley,
                               double (*log_term)(void *context, bnp_fraction sigma), void *context)
{
    if (!sigma->learnt) {
        return log_term(context, off_the_ends((bnp_fraction){sigma->value, 1 - sigma->value}));
    }
    average self = {.prior = sigma, .of_sigma = log_term, .context = context};
    const double log_sum = valley > 0 ? log_integral_of_both_sides(&self, valley)
                                      : bnp_log_integral(log_beta_integrand, &self, 0);
    return log_sum - bnp_log_integral(log_beta_kernel, &self, 0);
}

double bnp_log_mean_over_gamma(const bnp_parameter *parameter,
                               double (*log_term)(void *context, double value), void *context)
{
    if (!parameter->learnt) {
        return log_term(context, parameter->value);
    }
    average self = {.prior = parameter, .of_value = log_term, .context = context};
    return bnp_log_integral(log_gamma_integrand, &self, 0) -
           bnp_log_integral(log_gamma_kernel, &self, 0);
}

bnp_parameter bnp_mass_at_unit_tilt(const bnp_process *process, double sigma)
{
    const double factor = pow(process->tilt, sigma);
    bnp_parameter mass = process->mass;
    mass.value *= factor;
    mass.b /= factor;
    return mass;
}

double bnp_log_mass_moment(const bnp_parameter *mass, double k, double log_growth, double exponent)
{
    if (!mass->learnt) {
        return k * (log(mass->value) + log_growth) - mass->value * exponent * exp(log_growth);
    }
    return bnp_log_rising(mass->a, k) - k * log(mass->b * exp(-log_growth) + exponent) -
           mass->a * bnp_log1p_exp(log_growth + log(exponent / mass->b));
}
