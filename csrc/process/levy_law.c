#include "process/levy_law.h"

#include "base/parameter.h"
#include "base/special.h"
#include "process/levy.h"
#include "random/variates.h"

bool bnp_process_is_valid(const bnp_process *process)
{
    const bnp_parameter *sigma = &process->sigma;
    if (!bnp_parameter_is_probability(&process->z) || !bnp_parameter_is_probability(sigma) ||
        (!sigma->learnt && sigma->value == 1)) {
        return false;
    }
    const bool sigma_is_positive = sigma->learnt || bnp_is_positive(sigma->value);
    switch (process->family) {
    case BNP_STABLE:
        return sigma_is_positive;
    case BNP_GENERALIZED_GAMMA:
        return bnp_parameter_is_positive(&process->mass) &&
               (bnp_is_positive(process->tilt) || (process->tilt == 0 && sigma_is_positive));
    case BNP_PITMAN_YOR:
        return sigma_is_positive && bnp_parameter_is_positive(&process->strength);
    }
    return false;
}

bnp_levy bnp_levy_start(const bnp_process *process, bnp_rng *rng)
{
    const bool has_mass = process->family == BNP_GENERALIZED_GAMMA;
    bnp_levy levy = {.process = *process};
    levy.tilted = has_mass ? process->tilt > 0 : process->family == BNP_PITMAN_YOR;
    levy.log_tilt = has_mass && levy.tilted ? log(process->tilt) : 0;
    levy.sigma = bnp_random_start(rng, &process->sigma, 0.05, 0.6);
    levy.log_mass = has_mass && !process->mass.learnt ? log(process->mass.value) : 0;
    if (process->family == BNP_PITMAN_YOR) {
        levy.strength = bnp_random_start(rng, &process->strength, 0.2, 3);
    }
    return levy;
}

/* With no tilt, the mass only sets the scale of u, which a tiny sigma puts very far from 1. */
double bnp_levy_first_log_u(const bnp_levy *levy)
{
    const bool has_scale = levy->process.family == BNP_GENERALIZED_GAMMA && !levy->tilted;
    return has_scale ? (log(levy->sigma) - levy->log_mass) / levy->sigma : 0;
}

bnp_latent bnp_levy_latent(const bnp_levy *levy, double log_u)
{
    if (!levy->tilted) {
        return (bnp_latent){log_u, log_u, exp(levy->sigma * log_u) / levy->sigma};
    }
    /* A huge mass makes u tiny and multiplies log r, which then needs its relative precision. */
    const double log_r = log_u > 0 ? bnp_softplus(log_u) : log1p(exp(log_u));
    return (bnp_latent){log_u, log_r, bnp_levy_exponent(levy->sigma, log_r)};
}

double bnp_levy_rate(const bnp_levy *levy, double log_share, double log_r)
{
    return exp(levy->log_mass + log_share + levy->sigma * (levy->log_tilt + log_r));
}

/* The mass's Gamma prior; both numbers are 0 for the stable process. */
typedef struct {
    bool random;
    double shape, rate;
} mass_prior;

static mass_prior prior_of_mass(const bnp_levy *levy)
{
    const bnp_parameter *mass = &levy->process.mass;
    switch (levy->process.family) {
    case BNP_GENERALIZED_GAMMA:
        return (mass_prior){mass->learnt, mass->a, mass->b};
    case BNP_PITMAN_YOR:
        return (mass_prior){true, levy->strength / levy->sigma, 1 / levy->sigma};
    default:
        return (mass_prior){true, 0, 0};
    }
}

double bnp_levy_mass_term(const bnp_levy *levy, double exponent, double k)
{
    const mass_prior prior = prior_of_mass(levy);
    if (!prior.random) {
        return k * levy->log_mass - levy->process.mass.value * exponent;
    }
    if (prior.shape == 0) {
        /* The 1 / sigma comes from integrating the scale of u in place of c. */
        return bnp_log_gamma(k) - k * log(exponent) - log(levy->sigma);
    }
    return bnp_log_rising(prior.shape, k) - prior.shape * log1p(exponent / prior.rate) -
           k * log(prior.rate + exponent);
}

void bnp_levy_draw_mass(bnp_levy *levy, double exponent, double k, bnp_rng *rng)
{
    const mass_prior prior = prior_of_mass(levy);
    if (prior.random) {
        levy->log_mass = bnp_random_log_gamma(rng, prior.shape + k) - log(prior.rate + exponent);
    }
}

double bnp_levy_mass(const bnp_levy *levy)
{
    if (levy->process.family == BNP_STABLE) {
        return 1; /* it cancels from the model */
    }
    return prior_of_mass(levy).random ? exp(levy->log_mass) : levy->process.mass.value;
}

void bnp_levy_archive_sigma(bnp_levy *levy, bnp_archive *archive)
{
    bnp_archive_parameter(archive, &levy->sigma, levy->process.sigma.learnt, 1e-14, 1 - 1e-14);
}

void bnp_levy_archive_mass(bnp_levy *levy, bnp_archive *archive)
{
    const bool learns_strength =
        levy->process.family == BNP_PITMAN_YOR && levy->process.strength.learnt;
    bnp_archive_parameter(archive, &levy->strength, learns_strength, 1e-100, 1e100);
    /* It spreads as 1 / sigma. */
    bnp_archive_parameter(archive, &levy->log_mass, prior_of_mass(levy).random, -1e150, 1e150);
}
