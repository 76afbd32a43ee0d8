/* A first partition: a few clusters, around random rows.
 *
 * In many dimensions an atom that is drawn from one row suits no other, so placing the rows one by
 * one would leave each alone, and the base measure would learn to keep them so. This is warm-up,
 * not a move. */
#include "mixture/chain.h"

enum {
    MOST_CLUSTERS = 4,
};

static double squared_distance(const bnp_partition *partition, size_t a, size_t b)
{
    double sum = 0;
    for (size_t c = 0; c < partition->kernel->dimension; c++) {
        const double *column = partition->values + c * partition->stride;
        sum += (column[a] - column[b]) * (column[a] - column[b]);
    }
    return sum;
}

static size_t nearest(const bnp_partition *partition, size_t row, const size_t *seeds, size_t count)
{
    size_t best = 0;
    double shortest = INFINITY;
    for (size_t j = 0; j < count; j++) {
        const double distance = squared_distance(partition, row, seeds[j]);
        best = distance < shortest ? j : best;
        shortest = distance < shortest ? distance : shortest;
    }
    return best;
}

/* Puts the rows of the groups from `first` to before `end` in clusters of one owner. */
static bnp_status place_rows(bnp_chain *chain, size_t owner, size_t first, size_t end)
{
    bnp_partition *partition = &chain->partition;
    const size_t *rows = partition->occupancy.rows;
    const size_t fewest_rows = 10 + chain->kernel->dimension * chain->kernel->dimension / 2;
    const size_t count =
        chain->options.start_fragmented
            ? bnp_min_size(1 + (end - first) * rows[first] / fewest_rows, MOST_CLUSTERS)
            : 1;
    size_t seeds[MOST_CLUSTERS] = {0};
    int32_t slots[MOST_CLUSTERS] = {0};
    for (size_t j = 0; j < count; j++) {
        const size_t group = first + bnp_rng_index(&chain->rng, end - first);
        seeds[j] = partition->groups[group].first_row + bnp_rng_index(&chain->rng, rows[group]);
        BNP_TRY(bnp_partition_open(partition, owner, &slots[j]));
    }
    for (size_t group = first; group < end; group++) {
        const size_t start = partition->groups[group].first_row;
        for (size_t row = start; row < start + rows[group]; row++) {
            partition->labels[row] = slots[nearest(partition, row, seeds, count)];
        }
    }
    return BNP_OK;
}

bnp_status bnp_chain_first_clusters(bnp_chain *chain)
{
    const size_t n_groups = chain->partition.n_groups;
    const bool common = bnp_chain_starts_common(chain);
    for (size_t group = 0; group < (common ? 1 : n_groups); group++) {
        BNP_TRY(place_rows(chain, common ? BNP_COMMON : bnp_owner_of(group), group,
                           common ? n_groups : group + 1));
    }
    BNP_TRY(bnp_partition_recount(&chain->partition));
    return chain->sharing->settle(chain);
}
