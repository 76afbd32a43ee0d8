/* A proposed change in how clusters and rows are spread over the urns, with fresh latents to match.
 *
 * Given u, a large cluster could never change urn, as the odds hold (r_l / r_0)^n_j. So when rows
 * change urn, their groups' shares of sum(u) are redrawn from a Dirichlet law, which for the stable
 * process is their conditional law but for one slowly varying factor. The other groups keep their
 * u, so a change costs time in proportion to the number of groups that it touches. */
#pragma once

#include "mixture/urns/law.h"

typedef struct {
    size_t group;
    double shared_rows, own_clusters; /* differences */
    bnp_latent latent;                /* proposed */
} bnp_group_change;

typedef struct {
    bnp_urns *urns;
    const bnp_occupancy *occupancy;
    size_t n_listed;
    bnp_group_change *listed; /* [n_groups] */
    size_t *position;         /* [n_groups] in `listed`; stale for the other groups */
    bnp_urn_counts totals;    /* differences */
    bnp_latent shared;        /* proposed */
    double own_psi;           /* proposed */
} bnp_change;

void bnp_change_clear(bnp_change *change);

/* Adds `count` clusters to an urn, or removes them if it is negative. */
void bnp_change_add_clusters(bnp_change *change, size_t urn, double count);

/* Moves `count` rows of a group to the shared urn, or out of it if it is negative. */
void bnp_change_share_rows(bnp_change *change, size_t group, double count);

/* Proposes latents, and returns the log Metropolis-Hastings ratio but for the clusters' own factors
 * and the chance of proposing the change itself. */
double bnp_change_propose(bnp_change *change, bnp_rng *rng);

/* Adopts the proposed latents. The caller changes the partition. */
void bnp_change_accept(const bnp_change *change);

/* A slice step on one group's log u, given everything else. Uses `change` as scratch space. */
void bnp_change_update_latent(bnp_change *change, size_t group, bnp_rng *rng);
