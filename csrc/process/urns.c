#include "process/urns.h"

#include "base/memory.h"
#include "base/parameter.h"
#include "base/special.h"
#include "process/levy.h"
#include "random/variates.h"

static bool process_is_valid(const bnp_process *process)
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

static double start_between(const bnp_parameter *parameter, double low, double high, bnp_rng *rng)
{
    return parameter->learnt ? low + (high - low) * bnp_rng_uniform(rng) : parameter->value;
}

bnp_status bnp_urns_init(bnp_urns *urns, const bnp_process *process, size_t n_groups, bnp_rng *rng)
{
    if (!process_is_valid(process)) {
        return BNP_ERROR_MODEL;
    }
    const bool has_mass = process->family == BNP_GENERALIZED_GAMMA;
    const double z = start_between(&process->z, 0.05, 0.95, rng);
    urns->process = *process;
    urns->n_groups = n_groups;
    urns->tilted = has_mass ? process->tilt > 0 : process->family == BNP_PITMAN_YOR;
    urns->log_tilt = has_mass && urns->tilted ? log(process->tilt) : 0;
    urns->log_z = log(z);
    urns->log_not_z = log1p(-z);
    urns->sigma = start_between(&process->sigma, 0.05, 0.6, rng);
    urns->log_mass = has_mass && !process->mass.learnt ? log(process->mass.value) : 0;
    if (process->family == BNP_PITMAN_YOR) {
        urns->strength = start_between(&process->strength, 0.2, 3, rng);
    }
    BNP_TRY(BNP_ALLOCATE(urns->latents, n_groups + 1));
    /* With no tilt, the mass only sets the scale of u, which a tiny sigma puts very far from 1. */
    for (size_t group = 0; has_mass && !urns->tilted && group < n_groups; group++) {
        urns->latents[bnp_own_urn(group)].log_u = (log(urns->sigma) - urns->log_mass) / urns->sigma;
    }
    BNP_TRY(BNP_ALLOCATE(urns->scales, n_groups));
    return BNP_ALLOCATE(urns->rates, n_groups + 1);
}

void bnp_urns_free(bnp_urns *urns)
{
    bnp_memory_free(urns->latents);
    bnp_memory_free(urns->scales);
    bnp_memory_free(urns->rates);
}

bnp_latent bnp_urns_latent(const bnp_urns *urns, double log_u)
{
    if (!urns->tilted) {
        return (bnp_latent){log_u, log_u, exp(urns->sigma * log_u) / urns->sigma};
    }
    /* A huge mass makes u tiny and multiplies log r, which then needs its relative precision. */
    const double log_r = log_u > 0 ? bnp_softplus(log_u) : log1p(exp(log_u));
    return (bnp_latent){log_u, log_r, bnp_levy_exponent(urns->sigma, log_r)};
}

void bnp_urns_rescale(bnp_urns *urns, double shift)
{
    double largest = -INFINITY;
    urns->own_psi = 0;
    for (size_t urn = 1; urn <= urns->n_groups; urn++) {
        bnp_latent *own = &urns->latents[urn];
        *own = bnp_urns_latent(urns, own->log_u + shift);
        urns->own_psi += own->psi;
        largest = own->log_u > largest ? own->log_u : largest;
    }
    double total = 0;
    for (size_t urn = 1; urn <= urns->n_groups; urn++) {
        total += exp(urns->latents[urn].log_u - largest);
    }
    urns->latents[BNP_SHARED_URN] = bnp_urns_latent(urns, largest + log(total));
}

/* The mass's Gamma prior; both numbers are 0 for the stable process. */
typedef struct {
    bool random;
    double shape, rate;
} mass_prior;

static mass_prior prior_of_mass(const bnp_urns *urns)
{
    const bnp_parameter *mass = &urns->process.mass;
    switch (urns->process.family) {
    case BNP_GENERALIZED_GAMMA:
        return (mass_prior){mass->learnt, mass->a, mass->b};
    case BNP_PITMAN_YOR:
        return (mass_prior){true, urns->strength / urns->sigma, 1 / urns->sigma};
    default:
        return (mass_prior){true, 0, 0};
    }
}

/* The sum of z_a psi(r_a), back in the user's units. */
static double total_exponent(const bnp_urns *urns, const bnp_latent *shared, double own_psi)
{
    const double log_unit = urns->sigma * urns->log_tilt;
    return exp(urns->log_not_z + log_unit) * shared->psi + exp(urns->log_z + log_unit) * own_psi;
}

/* log of c^k exp(-c exponent), averaged over c if that is random. */
static double mass_term(const bnp_urns *urns, double exponent, double k)
{
    const mass_prior prior = prior_of_mass(urns);
    if (!prior.random) {
        return k * urns->log_mass - urns->process.mass.value * exponent;
    }
    if (prior.shape == 0) {
        /* The 1 / sigma comes from integrating the scale of u in place of c. */
        return bnp_log_gamma(k) - k * log(exponent) - log(urns->sigma);
    }
    return bnp_log_rising(prior.shape, k) - prior.shape * log1p(exponent / prior.rate) -
           k * log(prior.rate + exponent);
}

size_t bnp_occupancy_rows(const bnp_occupancy *occupancy, size_t n_groups)
{
    size_t rows = 0;
    for (size_t group = 0; group < n_groups; group++) {
        rows += occupancy->rows[group];
    }
    return rows;
}

bnp_urn_counts bnp_occupancy_totals(const bnp_occupancy *occupancy)
{
    const size_t shared_clusters = occupancy->clusters[BNP_SHARED_URN];
    return (bnp_urn_counts){(double)occupancy->all_shared_rows, (double)shared_clusters,
                            (double)(occupancy->all_clusters - shared_clusters)};
}

double bnp_urns_common_term(const bnp_urns *urns, const bnp_latent *shared, double own_psi,
                            bnp_urn_counts totals)
{
    const double k = totals.shared_clusters + totals.own_clusters;
    return (totals.shared_clusters * urns->sigma - totals.shared_rows) * shared->log_r +
           bnp_log_power(urns->log_not_z, totals.shared_clusters) +
           bnp_log_power(urns->log_z, totals.own_clusters) + k * urns->sigma * urns->log_tilt +
           mass_term(urns, total_exponent(urns, shared, own_psi), k);
}

void bnp_urns_set_weights(bnp_urns *urns, size_t n_clusters, bnp_rng *rng)
{
    const bnp_latent *shared = &urns->latents[BNP_SHARED_URN];
    const mass_prior prior = prior_of_mass(urns);
    if (prior.random) {
        urns->log_mass = bnp_random_log_gamma(rng, prior.shape + (double)n_clusters) -
                         log(prior.rate + total_exponent(urns, shared, urns->own_psi));
    }
    bnp_urns_refresh_weights(urns);
}

void bnp_urns_refresh_weights(bnp_urns *urns)
{
    const double shared_log_r = urns->latents[BNP_SHARED_URN].log_r;
    urns->rates[BNP_SHARED_URN] = bnp_urns_rate(urns, urns->log_not_z, shared_log_r);
    for (size_t group = 0; group < urns->n_groups; group++) {
        const double log_r = urns->latents[bnp_own_urn(group)].log_r;
        urns->scales[group] = exp(log_r - shared_log_r);
        urns->rates[bnp_own_urn(group)] = bnp_urns_rate(urns, urns->log_z, log_r);
    }
}

double bnp_urns_rate(const bnp_urns *urns, double log_z, double log_r)
{
    return exp(urns->log_mass + log_z + urns->sigma * (urns->log_tilt + log_r));
}

/* A fixed parameter is kept too, so that a state of another model is refused. */
static void archive_parameter(double *value, bool learnt, double least, double most,
                              bnp_archive *archive)
{
    const double slack = 1e-9 * fmin(fabs(*value), 1); /* between builds of the logarithm */
    bnp_archive_number(archive, value, learnt ? least : *value - slack,
                       learnt ? most : *value + slack);
}

void bnp_urns_archive(bnp_urns *urns, bnp_archive *archive)
{
    const bnp_process *process = &urns->process;
    const double widest_log = 1e150; /* they spread as 1 / sigma */
    archive_parameter(&urns->sigma, process->sigma.learnt, 1e-14, 1 - 1e-14, archive);
    archive_parameter(&urns->log_z, process->z.learnt, -201, 0, archive);
    archive_parameter(&urns->log_not_z, process->z.learnt, -201, 0, archive);
    archive_parameter(&urns->strength,
                      process->family == BNP_PITMAN_YOR && process->strength.learnt, 1e-100, 1e100,
                      archive);
    archive_parameter(&urns->log_mass, prior_of_mass(urns).random, -widest_log, widest_log,
                      archive);
    bnp_archive_number(archive, &urns->own_psi, 0, 1e300);
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        double log_u = urns->latents[urn].log_u;
        const double most = urn == BNP_SHARED_URN ? widest_log : urns->latents[0].log_u + 1e-3;
        bnp_archive_number(archive, &log_u, -widest_log, most);
        urns->latents[urn] = bnp_urns_latent(urns, log_u);
        bnp_archive_require(archive, isfinite(urns->latents[urn].psi));
    }
    bnp_urns_refresh_weights(urns);
    bnp_archive_require(archive, bnp_urns_rate(urns, 0, urns->latents[0].log_r) < 1e200);
}
