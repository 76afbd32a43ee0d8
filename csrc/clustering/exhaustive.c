/* Costs add over clusters, so the best partition of a set is one cluster that holds its first item,
 * and the best partition of the rest. Sets are bit masks. */
#include "clustering/estimate.h"

enum {
    N_SETS = 1 << BNP_EXHAUSTIVE_ITEMS
};

/* In Gray code order, where each set differs from the last by one item. */
static void cost_every_set(bnp_estimate *estimate, double *costs)
{
    const uint32_t outside[BNP_EXHAUSTIVE_ITEMS] = {0};
    bnp_estimate_assign(estimate, 0, estimate->items->n_draws, outside);
    unsigned set = 0;
    for (unsigned step = 1; step < 1U << estimate->items->count; step++) {
        const uint32_t item = (uint32_t)__builtin_ctz(step);
        set ^= 1U << item;
        bnp_estimate_move(estimate, item, set >> item & 1);
        costs[set] = bnp_estimate_cluster_cost(estimate, 1);
    }
}

/* Lowers each set's cost to that of its best partition, and notes the first cluster of that. */
static void partition_every_set(unsigned all, double *costs, unsigned *first_clusters)
{
    for (unsigned set = 1; set <= all; set++) {
        const unsigned others = set & (set - 1);
        first_clusters[set] = set;
        for (unsigned rest = others; rest != 0; rest = (rest - 1) & others) {
            const unsigned first = set ^ rest;
            if (first_clusters[first] == first && costs[first] + costs[rest] < costs[set]) {
                costs[set] = costs[first] + costs[rest];
                first_clusters[set] = first;
            }
        }
    }
}

void bnp_clustering_exhaust(bnp_estimate *estimate)
{
    const unsigned all = (1U << estimate->items->count) - 1;
    double costs[N_SETS] = {0};
    unsigned first_clusters[N_SETS] = {0};
    cost_every_set(estimate, costs);
    partition_every_set(all, costs, first_clusters);
    uint32_t cluster = 0;
    for (unsigned rest = all; rest != 0; rest ^= first_clusters[rest], cluster++) {
        for (unsigned set = first_clusters[rest]; set != 0; set &= set - 1) {
            bnp_estimate_move(estimate, (uint32_t)__builtin_ctz(set), cluster);
        }
    }
}
