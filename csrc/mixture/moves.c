#include "mixture/moves.h"

#include <string.h>

#include "base/special.h"
#include "random/variates.h"

bnp_anchor bnp_anchor_in_group(bnp_chain *chain, size_t group)
{
    const bnp_partition *partition = &chain->partition;
    const size_t row = partition->groups[group].first_row +
                       bnp_rng_index(&chain->rng, partition->occupancy.rows[group]);
    return (bnp_anchor){group, row, partition->labels[row]};
}

bnp_anchor bnp_anchor_anywhere(bnp_chain *chain)
{
    return bnp_anchor_in_group(chain, bnp_rng_index(&chain->rng, chain->partition.n_groups));
}

bnp_anchor bnp_anchor_part(bnp_chain *chain)
{
    const double chance = chain->schedule.even_anchors;
    if (chance == 0 || bnp_rng_uniform(&chain->rng) > chance) {
        return bnp_anchor_anywhere(chain);
    }
    const size_t group = bnp_rng_index(&chain->rng, chain->partition.n_groups);
    const bnp_group *members = &chain->partition.groups[group];
    return (bnp_anchor){.group = group,
                        .slot = members->part_slots[bnp_rng_index(&chain->rng, members->n_parts)]};
}

double bnp_cluster_score(const bnp_chain *chain, const double *stats)
{
    return bnp_log_rising(1 - chain->urns.sigma, stats[0] - 1) +
           chain->kernel->log_marginal(chain->kernel, chain->base, stats);
}

bnp_change *bnp_move_begin(bnp_chain *chain)
{
    bnp_change_clear(&chain->scratch.change);
    return &chain->scratch.change;
}

double bnp_move_margin(bnp_chain *chain, double log_ratio)
{
    bnp_change *change = &chain->scratch.change;
    log_ratio += bnp_change_propose(change, &chain->urns, &chain->partition.occupancy, &chain->rng);
    chain->work += 50 + 3 * chain->kernel->cluster_cost + 200 * (double)change->n_listed;
    return log_ratio - bnp_random_log_uniform(&chain->rng);
}

bool bnp_move_accept(bnp_chain *chain, double margin)
{
    if (margin > 0) {
        bnp_change_accept(&chain->scratch.change, &chain->urns);
    }
    return margin > 0;
}

double *bnp_move_copy_stats(bnp_chain *chain, size_t index, const double *stats)
{
    const size_t size = chain->kernel->stats_size;
    return memcpy(chain->scratch.stats + index * size, stats, size * sizeof *stats);
}

void bnp_move_set_stats(bnp_chain *chain, int32_t slot, const double *stats)
{
    chain->partition.clusters[slot].jump = BNP_REMADE;
    memcpy(bnp_partition_stats(&chain->partition, slot), stats,
           chain->kernel->stats_size * sizeof *stats);
}
