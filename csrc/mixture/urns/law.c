#include "mixture/urns/law.h"

#include "base/special.h"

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
