/* The sharing of Lijoi, Nipoti and Pruenster: a chain's state under it, and its moves.
 *
 * The moves on whole clusters leave invariant the joint law of law.h times the clusters' marginal
 * likelihoods, with atoms, jumps and a random mass integrated out. */
#pragma once

#include "mixture/cluster_moves.h"
#include "mixture/urns/change.h"
#include "mixture/urns/persistent.h"
#include "mixture/urns/sketch.h"

/* Columns of a tile, each of which belongs to a cluster. */
typedef struct {
    bnp_columns columns;
    int32_t *slots;
    size_t capacity;
} bnp_cluster_columns;

typedef struct {
    bnp_urns urns;
    bool has_trajectory; /* in this sweep */

    /* Scratch. */
    bnp_change change;
    int32_t *slot_of; /* [n_groups] */
    bnp_cluster_columns persistent_columns, transient_columns;
    bnp_persistent persistent;
    bnp_sketch sketches[3];
} bnp_urn_state;

static inline bnp_urn_state *bnp_urn_state_of(const bnp_chain *chain)
{
    return chain->shared;
}

static inline bnp_urns *bnp_urns_of(const bnp_chain *chain)
{
    return &bnp_urn_state_of(chain)->urns;
}

/* With fewer rows, fewer atoms are persistent and no pivots are tried, as those would not pay. */
#define BNP_SMALL_SAMPLE 400

/* The first five change the persistent atoms, or which they are, so the rows must be reassigned
 * after them. */
extern const bnp_move bnp_urns_mark, bnp_urns_births, bnp_urns_shared_trajectory, bnp_urns_pivot,
    bnp_urns_trajectory, bnp_urns_allocate, bnp_urns_flip, bnp_urns_share, bnp_urns_attach,
    bnp_urns_change_urn, bnp_urns_update_process, bnp_urns_update_atoms;

/* The exact values of a cluster's rows are drawn, for the conjugate update of its atom, only up to
 * this size. Larger clusters move along Hamiltonian trajectories. */
#define BNP_LARGEST_IMPUTED_CLUSTER 32

/* The parts of those that other moves use. */
bnp_status bnp_urns_mark_atoms(bnp_chain *chain, double reach);
bnp_status bnp_urns_settle(bnp_chain *chain);
bnp_status bnp_urns_allocate_rows(bnp_chain *chain);
double bnp_urns_trajectory_chance(bnp_workload load);

/* ---- For the moves between urns; moves.c ---- */

/* The settings of each. With the second chance, it takes any of a group's clusters alike, which
 * finds the rare ones, and otherwise by size. */
enum {
    BNP_PROPOSALS,
    BNP_EVEN_ANCHORS
};
void bnp_urns_plan_move(bnp_workload load, double proposals, double *settings);

/* One of a group's parts. A move that keeps the group's parts as they are may treat the choice as
 * symmetric. Its `row` is not set. */
bnp_anchor bnp_anchor_part(bnp_chain *chain, const double *settings);

/* The log of a cluster's own factor: (1 - sigma)_(n - 1) times its marginal likelihood. */
double bnp_cluster_score(const bnp_chain *chain, const double *stats);

/* The scratch change, cleared. */
bnp_change *bnp_move_begin(bnp_chain *chain);

/* Completes the scratch change with fresh latents and returns the margin by which the proposal
 * passes the Metropolis-Hastings test, given the log of the factors that only the move knows. */
double bnp_move_margin(bnp_chain *chain, double log_ratio);

/* Adopts the latents if the margin is positive. The caller then changes the partition. */
bool bnp_move_accept(bnp_chain *chain, double margin);
