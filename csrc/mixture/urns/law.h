/* The dependent random measures of Lijoi, Nipoti and Pruenster (2014), given a partition.
 *
 * Urn 0 is shared and urn l + 1 is group l's own. With one latent u_l per group, r_l = t + u_l and
 * r_0 = t + sum(u), the joint law of the partition, the clusters' urns and log u is
 *
 *     prod_l u_l^n_l / Gamma(n_l) * exp(-c sum_a z_a psi(r_a))
 *       * prod_j c z_a(j) (1 - sigma)_(n_j - 1) r_a(j)^(sigma - n_j).
 *
 * process/levy_law.h says how the mass c and the tilt t are treated. */
#pragma once

#include "mixture/partition.h"
#include "process/levy_law.h"

/* A cluster's urn is its owner in the partition. */
enum {
    BNP_SHARED_URN = BNP_COMMON
};

static inline size_t bnp_own_urn(size_t group)
{
    return bnp_owner_of(group);
}

typedef struct {
    bnp_levy *levy; /* the chain's */
    size_t n_groups;
    double log_z, log_not_z;
    bnp_latent *latents; /* [n_groups + 1] by urn; for urn 0, u is the groups' sum */
    double own_psi;      /* summed over the own urns */

    /* The urn weights of a row of group l are scales[l] (n_j - sigma) for a cluster of the shared
     * urn and scales[l] rates[0] for a new one; in its own urn, n_j - sigma and rates[l + 1]. */
    double *scales; /* [n_groups] r_l / r_0 */
    double *rates;  /* [n_groups + 1] c z_a r_a^sigma */
} bnp_urns;

static inline double bnp_urns_scale(const bnp_urns *urns, size_t urn, size_t group)
{
    return urn == BNP_SHARED_URN ? urns->scales[group] : 1;
}

/* Multiplies every group's u by exp(shift), and recomputes all that follows from u and sigma. */
void bnp_urns_rescale(bnp_urns *urns, double shift);

/* Draws the mass if it is random, and sets the scales and rates. */
void bnp_urns_set_weights(bnp_urns *urns, size_t n_clusters, bnp_rng *rng);

/* Sets the scales and rates for the present mass. */
void bnp_urns_refresh_weights(bnp_urns *urns);

/* The log law is bnp_urns_common_term, plus each group's bnp_urns_group_term, plus each cluster's
 * log (1 - sigma)_(n_j - 1). */
typedef struct {
    double shared_rows, shared_clusters, own_clusters;
} bnp_urn_counts;

bnp_urn_counts bnp_occupancy_totals(const bnp_occupancy *occupancy);

double bnp_urns_common_term(const bnp_urns *urns, const bnp_latent *shared, double own_psi,
                            bnp_urn_counts totals);

static inline double bnp_urns_group_term(const bnp_urns *urns, const bnp_latent *own, double rows,
                                         double shared_rows, double own_clusters)
{
    return shared_rows * own->log_u + (rows - shared_rows) * (own->log_u - own->log_r) +
           own_clusters * urns->levy->sigma * own->log_r;
}
