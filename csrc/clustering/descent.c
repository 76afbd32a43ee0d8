#include "clustering/descent.h"

#include "base/memory.h"
#include "clustering/race.h"

static const double least_improvement = 1e-13; /* above the rounding of a cost */

bnp_status bnp_descent_init(bnp_descent *descent, bnp_estimate *estimate, bnp_rng *rng)
{
    const size_t n = estimate->items->count;
    descent->estimate = estimate;
    descent->rng = rng;
    BNP_TRY(BNP_ALLOCATE(descent->queue, n));
    BNP_TRY(BNP_ALLOCATE(descent->is_queued, n));
    BNP_TRY(BNP_ALLOCATE(descent->moved, n));
    BNP_TRY(BNP_ALLOCATE(descent->origins, n));
    for (size_t item = 0; item < n; item++) {
        descent->origins[item] = BNP_NO_ITEM;
    }
    return BNP_ALLOCATE(descent->chosen, n);
}

void bnp_descent_free(bnp_descent *descent)
{
    bnp_memory_free(descent->queue);
    bnp_memory_free(descent->is_queued);
    bnp_memory_free(descent->moved);
    bnp_memory_free(descent->origins);
    bnp_memory_free(descent->chosen);
}

/* ---- Single items ---- */

static size_t n_items(const bnp_descent *descent)
{
    return descent->estimate->items->count;
}

static uint32_t cluster_of(const bnp_descent *descent, uint32_t item)
{
    return descent->estimate->members[item].cluster;
}

static const uint32_t *mates_of(const bnp_descent *descent, uint32_t item)
{
    return descent->estimate->items->mates + (size_t)item * BNP_MATES;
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
    descent->queue_start = (descent->queue_start + 1) % n_items(descent);
    descent->n_queued--;
    descent->is_queued[item] = false;
    return item;
}

/* Moves an item so that it can be undone, and wakes the mates that may want to follow it. */
static void move(bnp_descent *descent, uint32_t item, uint32_t target)
{
    if (descent->origins[item] == BNP_NO_ITEM) {
        descent->origins[item] = cluster_of(descent, item);
        descent->moved[descent->n_moved++] = item;
    }
    bnp_estimate_move(descent->estimate, item, target);
    const uint32_t *mates = mates_of(descent, item);
    for (size_t k = 0; k < BNP_MATES; k++) {
        if (cluster_of(descent, mates[k]) != target) {
            enqueue(descent, mates[k]);
        }
    }
}

/* Empties the queue. The limit on races holds even if rounding makes moves go round in a circle. */
static void settle(bnp_descent *descent)
{
    for (size_t n_races = 0; descent->n_queued > 0; n_races++) {
        const uint32_t item = dequeue(descent);
        if (n_races < 10 * n_items(descent)) {
            const uint32_t best = bnp_clustering_race(descent->estimate, item, descent->caution);
            if (best != cluster_of(descent, item)) {
                move(descent, item, best);
            }
        }
    }
}

static void end_trial(bnp_descent *descent, bool keep)
{
    while (descent->n_moved > 0) {
        const uint32_t item = descent->moved[--descent->n_moved];
        if (!keep && cluster_of(descent, item) != descent->origins[item]) {
            bnp_estimate_move(descent->estimate, item, descent->origins[item]);
        }
        descent->origins[item] = BNP_NO_ITEM;
    }
}

void bnp_descent_sweep(bnp_descent *descent, size_t most)
{
    bool moved = true;
    for (size_t sweep = 0; sweep < most && moved; sweep++) {
        bnp_clustering_shuffle(descent->rng, n_items(descent), descent->chosen);
        for (size_t k = 0; k < n_items(descent); k++) {
            enqueue(descent, descent->chosen[k]);
        }
        settle(descent);
        moved = descent->n_moved > 0;
        end_trial(descent, true);
    }
}

/* ---- Whole clusters ---- */

/* Lists a cluster's items in `chosen`, in random order, and returns their number. */
static size_t choose_members(bnp_descent *descent, uint32_t cluster)
{
    const bnp_estimate *estimate = descent->estimate;
    size_t count = 0;
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM;
         i = estimate->members[i].next) {
        const size_t place = bnp_rng_index(descent->rng, count + 1);
        descent->chosen[count++] = descent->chosen[place];
        descent->chosen[place] = i;
    }
    return count;
}

static void force(bnp_descent *descent, uint32_t item, uint32_t target)
{
    move(descent, item, target);
    enqueue(descent, item);
}

/* Each change starts from the `count` chosen items of one cluster. */
typedef void change(bnp_descent *descent, size_t count);

/* The cluster of a random mate from outside, or else the chosen items' own. */
static uint32_t neighbour(bnp_descent *descent, size_t count)
{
    const uint32_t own = cluster_of(descent, descent->chosen[0]);
    const size_t offset = bnp_rng_index(descent->rng, BNP_MATES);
    for (size_t k = 0; k < count * BNP_MATES; k++) {
        const uint32_t *mates = mates_of(descent, descent->chosen[k / BNP_MATES]);
        const uint32_t other = cluster_of(descent, mates[(k + offset) % BNP_MATES]);
        if (other != own) {
            return other;
        }
    }
    return own;
}

static void merge(bnp_descent *descent, size_t count)
{
    uint32_t target = neighbour(descent, count);
    const uint32_t own = cluster_of(descent, descent->chosen[0]);
    if (descent->estimate->clusters[target].size < count) {
        count = choose_members(descent, target);
        target = own;
    }
    for (size_t k = 0; k < count && cluster_of(descent, descent->chosen[k]) != target; k++) {
        force(descent, descent->chosen[k], target);
    }
}

/* Splits as a random draw does: the smaller side of the first item's block leaves. */
static void split(bnp_descent *descent, size_t count)
{
    const bnp_estimate *estimate = descent->estimate;
    const size_t draw = bnp_rng_index(descent->rng, estimate->n_draws);
    const uint32_t block = bnp_estimate_row(estimate, descent->chosen[0])[draw];
    size_t n_inside = 0;
    for (size_t k = 0; k < count; k++) {
        n_inside += bnp_estimate_row(estimate, descent->chosen[k])[draw] == block;
    }
    const uint32_t target = bnp_estimate_empty_cluster(estimate);
    for (size_t k = 0; k < count; k++) {
        const bool inside = bnp_estimate_row(estimate, descent->chosen[k])[draw] == block;
        if (inside == (2 * n_inside < count)) {
            force(descent, descent->chosen[k], target);
        }
    }
}

/* Leaves each item alone, to choose again as the items settle. */
static void dissolve(bnp_descent *descent, size_t count)
{
    enqueue(descent, descent->chosen[0]);
    for (size_t k = 1; k < count; k++) {
        force(descent, descent->chosen[k], bnp_estimate_empty_cluster(descent->estimate));
    }
}

/* Adds all that a random draw puts with the first item, from whichever clusters. */
static void absorb(bnp_descent *descent, size_t count)
{
    (void)count;
    bnp_estimate *estimate = descent->estimate;
    const size_t draw = bnp_rng_index(descent->rng, estimate->n_draws);
    const uint32_t block = bnp_estimate_row(estimate, descent->chosen[0])[draw];
    const uint32_t target = cluster_of(descent, descent->chosen[0]);
    for (uint32_t i = 0; i < n_items(descent) && block != BNP_ALONE; i++) {
        if (bnp_estimate_row(estimate, i)[draw] == block && cluster_of(descent, i) != target) {
            force(descent, i, target);
        }
    }
    estimate->work += 2 * (double)n_items(descent);
}

/* Half the time in proportion to size, so that a crowd of lone items cannot take every trial. */
static uint32_t random_cluster(bnp_descent *descent)
{
    const bnp_estimate *estimate = descent->estimate;
    return bnp_rng_coin(descent->rng)
               ? estimate->ranked[bnp_rng_index(descent->rng, estimate->n_clusters)]
               : estimate->members[bnp_rng_index(descent->rng, n_items(descent))].cluster;
}

void bnp_descent_try_changes(bnp_descent *descent, size_t patience, double work)
{
    change *const changes[] = {merge, split, merge, absorb, split, dissolve};
    const size_t n_changes = sizeof changes / sizeof *changes;
    bnp_estimate *estimate = descent->estimate;
    double cost = bnp_estimate_cost(estimate);
    const double end = estimate->work + work;
    size_t n_failures = 0;
    for (size_t k = 0; n_failures < patience * estimate->n_clusters && estimate->work < end; k++) {
        changes[k % n_changes](descent, choose_members(descent, random_cluster(descent)));
        settle(descent);
        const double new_cost = bnp_estimate_cost(estimate);
        const bool helped = new_cost < cost - least_improvement;
        end_trial(descent, helped);
        cost = helped ? new_cost : cost;
        n_failures = helped ? 0 : n_failures + 1;
    }
}
