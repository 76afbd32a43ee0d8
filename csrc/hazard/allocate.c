#include "hazard/allocate.h"

#include <string.h>

#include "random/variates.h"

enum {
    MOST_CLAIMS_PER_SPAN = 64, /* two at each depth */
    FEW_EVENTS = 12,
};

bnp_status bnp_allocation_init(bnp_allocation *allocation, const bnp_step_hazard *hazard,
                               size_t n_subjects)
{
    allocation->hazard = hazard;
    BNP_TRY(BNP_ALLOCATE_IN(&allocation->arena, allocation->roots, hazard->n_groups));
    return BNP_ALLOCATE_IN(&allocation->arena, allocation->is_taken, n_subjects / 8 + 1);
}

bnp_status bnp_allocation_clear(bnp_allocation *allocation)
{
    const bnp_step_hazard *hazard = allocation->hazard;
    allocation->claims.count = allocation->nodes.count = 0;
    BNP_TRY(BNP_RESERVE(&allocation->arena, allocation->nodes, 2 * hazard->n_segments + 1));
    memset(allocation->nodes.items, 0, 2 * hazard->n_segments * sizeof(bnp_tree_node));
    for (size_t group = 0; group < hazard->n_groups; group++) {
        allocation->roots[group] = allocation->nodes.count;
        allocation->nodes.count += 2 * hazard->segments[group].count;
    }
    return BNP_OK;
}

static bnp_tree_node *tree_of(const bnp_allocation *allocation, size_t group)
{
    return allocation->nodes.items + allocation->roots[group];
}

bnp_status bnp_allocation_claim(bnp_allocation *allocation, size_t group, size_t atom,
                                bnp_increment increment)
{
    const bnp_segments *segments = &allocation->hazard->segments[group];
    bnp_tree_node *tree = tree_of(allocation, group);
    uint32_t nodes[MOST_CLAIMS_PER_SPAN + 1];
    size_t n = 0;
    const bnp_range leaves = bnp_segments_find(segments, increment.span);
    size_t low = segments->count + leaves.first;
    size_t high = segments->count + leaves.end;
    for (; low < high; low = (low + 1) / 2, high /= 2) {
        nodes[n] = (uint32_t)low;
        n += low % 2;
        nodes[n] = (uint32_t)high - 1;
        n += high % 2;
    }
    BNP_TRY(BNP_RESERVE(&allocation->arena, allocation->claims, n));
    for (size_t i = 0; i < n; i++) {
        tree[nodes[i]].level += increment.rise;
        allocation->claims.items[allocation->claims.count++] =
            (bnp_claim){(uint32_t)group, nodes[i], atom, increment.rise / tree[nodes[i]].level, 0};
    }
    return BNP_OK;
}

/* Most counts here are so small that one uniform each beats a binomial variate's set-up. */
static double binomial(bnp_rng *rng, double trials, double chance)
{
    if (chance >= 1) {
        return trials;
    }
    if (trials > FEW_EVENTS) {
        return bnp_random_binomial(rng, trials, chance);
    }
    int successes = 0;
    for (int trial = (int)trials; trial > 0; trial--) {
        successes += bnp_rng_uniform(rng) < chance;
    }
    return successes;
}

/* Returns the number of events that pass the root. */
static double climb(bnp_tree_node *tree, const bnp_segments *segments, bnp_rng *rng)
{
    for (size_t node = 1; node < 2 * segments->count; node++) {
        tree[node].total_level = tree[node].level + tree[node / 2].total_level;
    }
    for (size_t segment = 0; segment < segments->count; segment++) {
        const double size = segments->edges[segment + 1] - segments->edges[segment];
        tree[segments->count + segment].passed = segments->levels[segment] == INFINITY ? 0 : size;
    }
    for (size_t node = 2 * segments->count - 1; node > 0; node--) {
        bnp_tree_node *here = &tree[node];
        if (here->level > 0) {
            here->stayed = binomial(rng, here->passed, here->level / here->total_level);
            here->passed -= here->stayed;
        }
        tree[node / 2].passed += here->passed;
    }
    return tree[0].passed;
}

bool bnp_allocation_draw(bnp_allocation *allocation, bnp_rng *rng)
{
    const bnp_step_hazard *hazard = allocation->hazard;
    double unallocated = 0;
    for (size_t group = 0; group < hazard->n_groups; group++) {
        if (hazard->segments[group].count > 0) {
            unallocated += climb(tree_of(allocation, group), &hazard->segments[group], rng);
        }
    }
    /* Backwards, each share is out of the claims still to be served, and the last is exactly 1. */
    for (size_t i = allocation->claims.count; i-- > 0;) {
        bnp_claim *claim = &allocation->claims.items[i];
        bnp_tree_node *node = tree_of(allocation, claim->group) + claim->node;
        claim->n_events = binomial(rng, node->stayed, claim->share);
        node->stayed -= claim->n_events;
    }
    return unallocated == 0;
}

/* The events that reached a node are exchangeable, so one is traced back without replacement. */
size_t bnp_allocation_take_event(bnp_allocation *allocation, const bnp_hazard_target *target,
                                 const bnp_claim *claim, bnp_rng *rng)
{
    const bnp_segments *segments = &allocation->hazard->segments[claim->group];
    bnp_tree_node *tree = tree_of(allocation, claim->group);
    size_t node = claim->node;
    while (node < segments->count) {
        const double left = tree[2 * node].passed;
        const size_t pick = bnp_rng_index(rng, (size_t)(left + tree[2 * node + 1].passed));
        node = 2 * node + (pick >= (size_t)left);
        tree[node].passed--;
    }
    const double *edges = segments->edges + (node - segments->count);
    for (;;) {
        const size_t rank = (size_t)edges[0] + bnp_rng_index(rng, (size_t)(edges[1] - edges[0]));
        const size_t subject = target->lists[claim->group][BNP_LIST_EVENTS].first_subject + rank;
        const uint8_t bit = (uint8_t)(1U << subject % 8);
        if ((allocation->is_taken[subject / 8] & bit) == 0) {
            allocation->is_taken[subject / 8] |= bit;
            return rank;
        }
    }
}

void bnp_allocation_unmark(bnp_allocation *allocation, const bnp_hazard_target *target,
                           size_t group, size_t rank)
{
    const size_t subject = target->lists[group][BNP_LIST_EVENTS].first_subject + rank;
    allocation->is_taken[subject / 8] &= (uint8_t)~(1U << subject % 8);
}
