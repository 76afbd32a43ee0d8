/* Metropolis-Hastings moves on whole clusters, and what they share.
 *
 * Each leaves invariant the joint law of urns.h times the clusters' marginal likelihoods: atoms,
 * jumps and a random mass are integrated out, and what it changes must be drawn afresh. A move
 * finds its clusters through random rows, which favours the large ones that reallocation cannot
 * shift. */
#ifndef BNP_MIXTURE_MOVES_H
#define BNP_MIXTURE_MOVES_H

#include "mixture/chain.h"

typedef bnp_status bnp_move(bnp_chain *chain);

bnp_move bnp_move_flip_urns;
bnp_move bnp_move_change_urn;
bnp_move bnp_move_attach_or_detach;
bnp_move bnp_move_share_or_unshare;
bnp_move bnp_move_split_or_merge;
bnp_move bnp_move_split_or_merge_blindly;
bnp_move bnp_move_split_or_merge_evenly;

typedef struct {
    size_t group, row;
    int32_t slot;
} bnp_anchor;

/* A random row of a group, or of all the data, by a law that does not depend on the state. */
bnp_anchor bnp_anchor_in_group(bnp_chain *chain, size_t group);
bnp_anchor bnp_anchor_anywhere(bnp_chain *chain);

/* One of a group's parts, by its size or else evenly, which finds the rare ones. A move that keeps
 * the group's parts as they are may then treat the choice as symmetric. Its `row` is not set. */
bnp_anchor bnp_anchor_part(bnp_chain *chain);

/* The log of a cluster's own factor: (1 - sigma)_(n - 1) times its marginal likelihood. */
double bnp_cluster_score(const bnp_chain *chain, const double *stats);

/* The scratch change, cleared. */
bnp_change *bnp_move_begin(bnp_chain *chain);

/* Completes the scratch change with fresh latents and returns the margin by which the proposal
 * passes the Metropolis-Hastings test, given the log of the factors that only the move knows. */
double bnp_move_margin(bnp_chain *chain, double log_ratio);

/* Adopts the latents if the margin is positive. The caller then changes the partition. */
bool bnp_move_accept(bnp_chain *chain, double margin);

/* Scratch record number `index`, set to a copy of `stats`. */
double *bnp_move_copy_stats(bnp_chain *chain, size_t index, const double *stats);

/* For every cluster whose rows an accepted move changes. */
void bnp_move_set_stats(bnp_chain *chain, int32_t slot, const double *stats);

#endif
