#include "mixture/urns/law.h"

#include "base/special.h"
#include "mixture/chain.h"
#include "random/variates.h"

bnp_status bnp_urns_init(bnp_urns *urns, bnp_chain *chain, const bnp_process *process,
                         size_t n_groups)
{
    BNP_ENSURE(bnp_process_is_valid(process), BNP_ERROR_MODEL);
    const double z = bnp_random_start(&chain->rng, &process->z, 0.05, 0.95);
    bnp_levy *levy = &chain->levy;
    *levy = bnp_levy_start(process, &chain->rng);
    *urns = (bnp_urns){.levy = levy, .n_groups = n_groups, .log_z = log(z), .log_not_z = log1p(-z)};
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, urns->latents, n_groups + 1));
    for (size_t group = 0; group < n_groups; group++) {
        urns->latents[bnp_own_urn(group)].log_u = bnp_levy_first_log_u(levy);
    }
    BNP_TRY(BNP_ALLOCATE_IN(&chain->arena, urns->scales, n_groups));
    return BNP_ALLOCATE_IN(&chain->arena, urns->rates, n_groups + 1);
}

void bnp_urns_rescale(bnp_urns *urns, double shift)
{
    double largest = -INFINITY;
    urns->own_psi = 0;
    for (size_t urn = 1; urn <= urns->n_groups; urn++) {
        bnp_latent *own = &urns->latents[urn];
        *own = bnp_levy_latent(urns->levy, own->log_u + shift);
        urns->own_psi += own->psi;
        largest = own->log_u > largest ? own->log_u : largest;
    }
    double total = 0;
    for (size_t urn = 1; urn <= urns->n_groups; urn++) {
        total += exp(urns->latents[urn].log_u - largest);
    }
    urns->latents[BNP_SHARED_URN] = bnp_levy_latent(urns->levy, largest + log(total));
}

/* The sum of z_a psi(r_a), back in the user's units. */
static double total_exponent(const bnp_urns *urns, const bnp_latent *shared, double own_psi)
{
    const double log_unit = urns->levy->sigma * urns->levy->log_tilt;
    return exp(urns->log_not_z + log_unit) * shared->psi + exp(urns->log_z + log_unit) * own_psi;
}

bnp_urn_counts bnp_occupancy_totals(const bnp_occupancy *occupancy)
{
    const size_t shared_clusters = occupancy->clusters[BNP_SHARED_URN];
    return (bnp_urn_counts){(double)occupancy->all_common_rows, (double)shared_clusters,
                            (double)(occupancy->all_clusters - shared_clusters)};
}

double bnp_urns_common_term(const bnp_urns *urns, const bnp_latent *shared, double own_psi,
                            bnp_urn_counts totals)
{
    const double k = totals.shared_clusters + totals.own_clusters;
    return (totals.shared_clusters * urns->levy->sigma - totals.shared_rows) * shared->log_r +
           bnp_log_power(urns->log_not_z, totals.shared_clusters) +
           bnp_log_power(urns->log_z, totals.own_clusters) +
           k * urns->levy->sigma * urns->levy->log_tilt +
           bnp_levy_mass_term(urns->levy, total_exponent(urns, shared, own_psi), k);
}

void bnp_urns_set_weights(bnp_urns *urns, size_t n_clusters, bnp_rng *rng)
{
    const bnp_latent *shared = &urns->latents[BNP_SHARED_URN];
    bnp_levy_draw_mass(urns->levy, total_exponent(urns, shared, urns->own_psi), (double)n_clusters,
                       rng);
    bnp_urns_refresh_weights(urns);
}

void bnp_urns_refresh_weights(bnp_urns *urns)
{
    const double shared_log_r = urns->latents[BNP_SHARED_URN].log_r;
    urns->rates[BNP_SHARED_URN] = bnp_levy_rate(urns->levy, urns->log_not_z, shared_log_r);
    for (size_t group = 0; group < urns->n_groups; group++) {
        const double log_r = urns->latents[bnp_own_urn(group)].log_r;
        urns->scales[group] = exp(log_r - shared_log_r);
        urns->rates[bnp_own_urn(group)] = bnp_levy_rate(urns->levy, urns->log_z, log_r);
    }
}

void bnp_urns_archive(bnp_urns *urns, bnp_archive *archive)
{
    const bool learns_z = urns->levy->process.z.learnt;
    const double widest_log = 1e150; /* they spread as 1 / sigma */
    bnp_levy_archive_sigma(urns->levy, archive);
    bnp_archive_parameter(archive, &urns->log_z, learns_z, -201, 0);
    bnp_archive_parameter(archive, &urns->log_not_z, learns_z, -201, 0);
    bnp_levy_archive_mass(urns->levy, archive);
    bnp_archive_number(archive, &urns->own_psi, 0, 1e300);
    for (size_t urn = 0; urn <= urns->n_groups; urn++) {
        double log_u = urns->latents[urn].log_u;
        const double most = urn == BNP_SHARED_URN ? widest_log : urns->latents[0].log_u + 1e-3;
        bnp_archive_number(archive, &log_u, -widest_log, most);
        urns->latents[urn] = bnp_levy_latent(urns->levy, log_u);
        bnp_archive_require(archive, isfinite(urns->latents[urn].psi));
    }
    bnp_urns_refresh_weights(urns);
    bnp_archive_require(archive, bnp_levy_rate(urns->levy, 0, urns->latents[0].log_r) < 1e200);
}
