#include "clustering/descent.h"

#include <math.h>

enum {
    MOST_RACES = 10, /* per item in one descent, even if rounding sends moves round in a circle */
    AHEAD = 2,       /* items that are fetched before their turn */
    FEW = 64,        /* items in a cluster, or moves in a trial */
};

static const double least_regret = -1e-10; /* a smaller gain is taken for a tie */

bnp_status bnp_descent_init(bnp_descent *descent, bnp_estimate *estimate, bnp_rng *rng,
                            bnp_arena *arena)
{
    const size_t n = estimate->items->count;
    descent->estimate = estimate;
    descent->rng = rng;
    BNP_TRY(BNP_ALLOCATE_IN(arena, descent->queue, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, descent->is_queued, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, descent->moved, n));
    BNP_TRY(BNP_ALLOCATE_IN(arena, descent->origins, n));
    for (size_t item = 0; item < n; item++) {
        descent->origins[item] = BNP_NO_ITEM;
    }
    BNP_TRY(BNP_ALLOCATE_IN(arena, descent->results, n));
    return BNP_ALLOCATE_IN(arena, descent->chosen, n);
}

static size_t n_items(const bnp_descent *descent)
{
    return descent->estimate->items->count;
}

/* Items come in random order, so a large search would otherwise wait on memory for each. */
static void prefetch(const bnp_descent *descent, uint32_t item)
{
    const bnp_estimate *estimate = descent->estimate;
    const size_t per_line = 64 / sizeof(uint32_t);
    for (size_t draw = 0; draw < bnp_min_size(estimate->n_draws, 8 * per_line); draw += per_line) {
        __builtin_prefetch(bnp_estimate_row(estimate, item) + draw);
    }
    __builtin_prefetch(bnp_items_mates(estimate->items, item));
    __builtin_prefetch(bnp_items_mates(estimate->items, item) + BNP_MATES - 1);
    __builtin_prefetch(estimate->members + item);
}

static uint32_t chosen_item(const bnp_descent *descent, size_t k)
{
    prefetch(descent, descent->chosen[bnp_min_size(k + AHEAD, descent->n_chosen - 1)]);
    return descent->chosen[k];
}

static void enqueue(bnp_descent *descent, uint32_t item)
{
    if (!descent->is_queued[item]) {
        descent->is_queued[item] = true;
        descent->queue[(descent->queue_start + descent->n_queued++) % n_items(descent)] = item;
    }
}

static uint32_t dequeue(bnp_descent *descent)
{
    const uint32_t item = descent->queue[descent->queue_start];
    descent->queue_start =
        descent->queue_start + 1 < n_items(descent) ? descent->queue_start + 1 : 0;
    descent->n_queued--;
    descent->is_queued[item] = false;
    if (descent->n_queued > 0) {
        prefetch(descent, descent->queue[descent->queue_start]);
    }
    return item;
}

static bool may_move(const bnp_descent *descent, uint32_t item)
{
    const bnp_estimate *estimate = descent->estimate;
    return estimate->clusters[estimate->members[item].cluster].size <= FEW ||
           isfinite(descent->results[item].regret);
}

static bnp_race_result race(bnp_descent *descent, uint32_t item)
{
    bnp_race_rules rules = {.caution = descent->caution};
    if (descent->is_focused && may_move(descent, item)) {
        rules.n_others = BNP_MOST_OTHERS;
        rules.first_other = bnp_rng_index(descent->rng, descent->estimate->n_clusters);
    }
    return bnp_clustering_race(descent->estimate, item, &rules);
}

/* Queues the mates that are in other clusters, and returns whether there are any. */
static bool queue_mates(bnp_descent *descent, uint32_t item)
{
    const bnp_membership *members = descent->estimate->members;
    const uint32_t *mates = bnp_items_mates(descent->estimate->items, item);
    bool any = false;
    for (size_t k = 0; k < BNP_MATES; k++) {
        if (members[mates[k]].cluster != members[item].cluster &&
            (!descent->is_focused || may_move(descent, mates[k]))) {
            enqueue(descent, mates[k]);
            any = true;
        }
    }
    return any;
}

void bnp_descent_force(bnp_descent *descent, uint32_t item, uint32_t target)
{
    const uint32_t origin = descent->estimate->members[item].cluster;
    if (origin == target) {
        return;
    }
    if (descent->origins[item] == BNP_NO_ITEM) {
        descent->origins[item] = origin;
        descent->moved[descent->n_moved++] = item;
    }
    bnp_estimate_move(descent->estimate, item, target);
}

void bnp_descent_force_chosen(bnp_descent *descent, uint32_t target)
{
    for (size_t k = 0; k < descent->n_chosen; k++) {
        bnp_descent_force(descent, chosen_item(descent, k), target);
    }
}

void bnp_descent_reallocate(bnp_descent *descent)
{
    bnp_estimate *estimate = descent->estimate;
    const uint32_t waiting = bnp_estimate_empty_cluster(estimate);
    bnp_descent_force_chosen(descent, waiting);
    estimate->clusters[waiting].is_barred = true;
    for (size_t k = 0; k < descent->n_chosen; k++) {
        const uint32_t item = chosen_item(descent, k);
        bnp_descent_force(descent, item, bnp_estimate_empty_cluster(estimate));
        const bnp_race_result result = race(descent, item);
        if (result.regret < least_regret) {
            bnp_descent_force(descent, item, result.rival);
        }
    }
    estimate->clusters[waiting].is_barred = false;
}

static void keep_result(bnp_descent *descent, uint32_t item, bnp_race_result result)
{
    const bnp_estimate *estimate = descent->estimate;
    if (result.regret < least_regret) {
        result = (bnp_race_result){estimate->members[item].cluster, -result.regret};
    } else if (estimate->clusters[result.rival].size == 0) {
        result.rival = BNP_NO_ITEM;
    }
    descent->results[item] = result;
}

static void drain(bnp_descent *descent, bool keeps_results)
{
    for (size_t k = 0; descent->n_queued > 0 && k < MOST_RACES * n_items(descent); k++) {
        const uint32_t item = dequeue(descent);
        const bnp_race_result result = race(descent, item);
        if (keeps_results) {
            keep_result(descent, item, result);
        }
        if (result.regret < least_regret) {
            bnp_descent_force(descent, item, result.rival);
            queue_mates(descent, item);
        }
    }
    while (descent->n_queued > 0) {
        dequeue(descent);
    }
}

void bnp_descent_settle(bnp_descent *descent)
{
    for (size_t k = 0; k < descent->n_moved; k++) {
        /* If many moved, only those with a mate in another cluster are likely to move back. */
        if (queue_mates(descent, descent->moved[k]) || descent->n_moved <= FEW) {
            enqueue(descent, descent->moved[k]);
        }
    }
    drain(descent, false);
}

bool bnp_descent_sweep(bnp_descent *descent)
{
    bnp_random_permutation(descent->rng, 0, n_items(descent), descent->chosen);
    for (size_t k = 0; k < n_items(descent); k++) {
        enqueue(descent, descent->chosen[k]);
    }
    drain(descent, true);
    const bool any_moved = descent->n_moved > 0;
    bnp_descent_commit(descent);
    return any_moved;
}

void bnp_descent_commit(bnp_descent *descent)
{
    while (descent->n_moved > 0) {
        descent->origins[descent->moved[--descent->n_moved]] = BNP_NO_ITEM;
    }
}

void bnp_descent_undo(bnp_descent *descent)
{
    for (size_t k = 0; k < descent->n_moved; k++) {
        prefetch(descent, descent->moved[bnp_min_size(k + AHEAD, descent->n_moved - 1)]);
        bnp_descent_force(descent, descent->moved[k], descent->origins[descent->moved[k]]);
    }
    bnp_descent_commit(descent);
}
