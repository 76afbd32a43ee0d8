/* What the Metropolis-Hastings moves on whole clusters share.
 *
 * They integrate the atoms out, so what they change must be drawn afresh. A move finds its clusters
 * through random rows, which favours the large ones that reallocation cannot shift. */
#pragma once

#include <string.h>

#include "mixture/chain.h"

/* split.c */
extern const bnp_move bnp_move_split, bnp_move_split_evenly, bnp_move_split_blindly;

/* These moves need every row's exact value. */
static inline bool bnp_chain_is_by_rows(const bnp_chain *chain)
{
    return !chain->observations.in_cells;
}

static inline bool bnp_chain_has_both_owners(const bnp_chain *chain)
{
    return chain->sharing->allows(chain, BNP_COMMON) &&
           chain->sharing->allows(chain, bnp_owner_of(0));
}

/* Whether rows can cross between a group's own clusters and those that it shares with others. */
static inline bool bnp_chain_can_cross(const bnp_chain *chain)
{
    return bnp_chain_is_by_rows(chain) && chain->partition.n_groups > 1 &&
           bnp_chain_has_both_owners(chain);
}

/* These moves cost the same at any size, so larger samples afford more of them. */
static inline double bnp_affordable_moves(bnp_workload load)
{
    return fmin(load.rows / 600, 10);
}

typedef struct {
    size_t group, row;
    int32_t slot;
} bnp_anchor;

/* A random row of a group, or of all the data, by a law that does not depend on the state. */
static inline bnp_anchor bnp_anchor_in_group(bnp_chain *chain, size_t group)
{
    const bnp_partition *partition = &chain->partition;
    const size_t row = partition->groups[group].first_row +
                       bnp_rng_index(&chain->rng, partition->occupancy.rows[group]);
    return (bnp_anchor){group, row, partition->labels[row]};
}

static inline bnp_anchor bnp_anchor_anywhere(bnp_chain *chain)
{
    return bnp_anchor_in_group(chain, bnp_rng_index(&chain->rng, chain->partition.n_groups));
}

/* Scratch record number `index`, set to a copy of `stats`. */
static inline double *bnp_move_copy_stats(bnp_chain *chain, size_t index, const double *stats)
{
    const size_t size = chain->kernel->stats_size;
    return memcpy(chain->scratch.stats + index * size, stats, size * sizeof *stats);
}

/* For every cluster whose rows an accepted move changes. */
static inline void bnp_move_set_stats(bnp_chain *chain, int32_t slot, const double *stats)
{
    chain->partition.clusters[slot].jump = BNP_REMADE;
    memcpy(bnp_partition_stats(&chain->partition, slot), stats,
           chain->kernel->stats_size * sizeof *stats);
}
