/* The dependent random measures of Lijoi, Nipoti and Pruenster (2014), given a partition.
 *
 * Urn 0 is shared and urn l + 1 is group l's own. With one latent u_l per group, r_l = t + u_l and
 * r_0 = t + sum(u), the joint law of the partition, the clusters' urns and log u is
 *
 *     prod_l u_l^n_l / Gamma(n_l) * exp(-c sum_a z_a psi(r_a))
 *       * prod_j c z_a(j) (1 - sigma)_(n_j - 1) r_a(j)^(sigma - n_j).
 *
 * A random mass c is integrated out of every move here and drawn afterwards. The stable process is
 * the case t = 0 with the prior dc / c, under which the scale of u drops out. When t > 0, u and r
 * are held in units of t. */
#ifndef BNP_PROCESS_URNS_H
#define BNP_PROCESS_URNS_H

#include "random/rng.h"

enum {
    BNP_SHARED_URN = 0
};

static inline size_t bnp_own_urn(size_t group)
{
    return group + 1;
}

/* All that the law needs of a partition, besides the sizes of its clusters. */
typedef struct {
    size_t *rows;        /* [n_groups] */
    size_t *shared_rows; /* [n_groups] those in the shared urn */
    size_t *clusters;    /* [n_groups + 1] by urn */
    size_t all_shared_rows, all_clusters;
} bnp_occupancy;

/* One urn's latent variable, and what follows from it and sigma. For urn 0, u is the groups' sum.
 */
typedef struct {
    double log_u, log_r, psi;
} bnp_latent;

typedef struct {
    bnp_process process;
    size_t n_groups;
    bool tilted;
    double log_tilt; /* 0 if not tilted */

    double sigma, log_z, log_not_z, strength, log_mass;
    bnp_latent *latents; /* [n_groups + 1] by urn */
    double own_psi;      /* summed over the own urns */

    /* The urn weights of a row of group l are scales[l] (n_j - sigma) for a cluster of the shared
     * urn and scales[l] rates[0] for a new one; in its own urn, n_j - sigma and rates[l + 1]. */
    double *scales; /* [n_groups] r_l / r_0 */
    double *rates;  /* [n_groups + 1] c z_a r_a^sigma */
} bnp_urns;

/* Checks the process and starts its parameters at random. `urns` must be zeroed. */
bnp_status bnp_urns_init(bnp_urns *urns, const bnp_process *process, size_t n_groups, bnp_rng *rng);
void bnp_urns_free(bnp_urns *urns);
/* For the end of a sweep, when the weights follow from the rest. */
void bnp_urns_archive(bnp_urns *urns, bnp_archive *archive);

static inline bool bnp_urns_has_shared(const bnp_urns *urns)
{
    return urns->process.z.learnt || urns->process.z.value < 1;
}

static inline bool bnp_urns_has_own(const bnp_urns *urns)
{
    return urns->process.z.learnt || urns->process.z.value > 0;
}

bnp_latent bnp_urns_latent(const bnp_urns *urns, double log_u);

/* Multiplies every group's u by exp(shift), and recomputes all that follows from u and sigma. */
void bnp_urns_rescale(bnp_urns *urns, double shift);

/* Draws the mass if it is random, and sets the scales and rates. */
void bnp_urns_set_weights(bnp_urns *urns, size_t n_clusters, bnp_rng *rng);

/* Sets the scales and rates for the present mass. */
void bnp_urns_refresh_weights(bnp_urns *urns);

/* c z_a r_a^sigma */
double bnp_urns_rate(const bnp_urns *urns, double log_z, double log_r);

/* The log law is bnp_urns_common_term, plus each group's bnp_urns_group_term, plus each cluster's
 * log (1 - sigma)_(n_j - 1). */
typedef struct {
    double shared_rows, shared_clusters, own_clusters;
} bnp_urn_counts;

size_t bnp_occupancy_rows(const bnp_occupancy *occupancy, size_t n_groups);
bnp_urn_counts bnp_occupancy_totals(const bnp_occupancy *occupancy);

double bnp_urns_common_term(const bnp_urns *urns, const bnp_latent *shared, double own_psi,
                            bnp_urn_counts totals);

static inline double bnp_urns_group_term(const bnp_urns *urns, const bnp_latent *own, double rows,
                                         double shared_rows, double own_clusters)
{
    return shared_rows * own->log_u + (rows - shared_rows) * (own->log_u - own->log_r) +
           own_clusters * urns->sigma * own->log_r;
}

#endif
