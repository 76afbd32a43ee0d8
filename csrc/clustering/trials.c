#include "clustering/descent.h"

#include <math.h>

enum {
    FEW_ITEMS = 48,
    TRIAL_WORK = 256, /* so that trials that move nothing also end */
};

static const double least_improvement = 1e-14; /* above the rounding of a cost */

/* Forces the moves of a trial, or none if it would take more than `most`. */
typedef void change(bnp_descent *descent, size_t most);

/* ---- Choosing items ---- */

static uint32_t random_item(bnp_descent *descent)
{
    return (uint32_t)bnp_rng_index(descent->rng, descent->estimate->items->count);
}

static uint32_t cluster_of(const bnp_descent *descent, uint32_t item)
{
    return descent->estimate->members[item].cluster;
}

/* Half the time in proportion to size, so that a crowd of lone items cannot take every trial. */
static uint32_t random_cluster(bnp_descent *descent)
{
    const bnp_estimate *estimate = descent->estimate;
    return bnp_rng_coin(descent->rng)
               ? estimate->ranked[bnp_rng_index(descent->rng, estimate->n_clusters)]
               : cluster_of(descent, random_item(descent));
}

/* Adds a cluster's members to the chosen items, which stay in random order. */
static void add_members(bnp_descent *descent, uint32_t cluster)
{
    bnp_estimate *estimate = descent->estimate;
    const bnp_membership *members = estimate->members;
    for (uint32_t i = estimate->clusters[cluster].head; i != BNP_NO_ITEM; i = members[i].next) {
        const size_t place = bnp_rng_index(descent->rng, descent->n_chosen + 1);
        descent->chosen[descent->n_chosen++] = descent->chosen[place];
        descent->chosen[place] = i;
    }
    estimate->work += 8 * (double)estimate->clusters[cluster].size;
}

static void choose_members(bnp_descent *descent, uint32_t cluster)
{
    descent->n_chosen = 0;
    add_members(descent, cluster);
}

static void force_chosen(bnp_descent *descent, uint32_t target, size_t most)
{
    if (descent->n_chosen <= most) {
        bnp_descent_force_chosen(descent, target);
    }
}

/* ---- Changes ---- */

/* The cluster of a random mate of the chosen items, other than `own` if possible. */
static uint32_t neighbour(bnp_descent *descent, uint32_t own)
{
    const size_t offset = bnp_rng_index(descent->rng, BNP_MATES);
    for (size_t k = 0; k < descent->n_chosen; k++) {
        const uint32_t *mates = bnp_items_mates(descent->estimate->items, descent->chosen[k]);
        for (size_t j = offset; j < offset + BNP_MATES; j++) {
            if (cluster_of(descent, mates[j % BNP_MATES]) != own) {
                return cluster_of(descent, mates[j % BNP_MATES]);
            }
        }
    }
    return own;
}

static void merge(bnp_descent *descent, size_t most)
{
    const uint32_t own = random_cluster(descent);
    choose_members(descent, own);
    const uint32_t other = neighbour(descent, own);
    const bool other_is_smaller = descent->estimate->clusters[other].size < descent->n_chosen;
    if (other_is_smaller) {
        choose_members(descent, other);
    }
    force_chosen(descent, other_is_smaller ? own : other, most);
}

/* Splits a cluster at the edge of a random member's block. The smaller side leaves. */
static void split(bnp_descent *descent, size_t most)
{
    const bnp_estimate *estimate = descent->estimate;
    choose_members(descent, random_cluster(descent));
    const size_t size = descent->n_chosen;
    const size_t draw = bnp_rng_index(descent->rng, estimate->n_draws);
    const uint32_t block = bnp_estimate_row(estimate, descent->chosen[0])[draw];
    size_t n_inside = 0;
    for (size_t k = 0; k < size; k++) {
        n_inside += bnp_estimate_row(estimate, descent->chosen[k])[draw] == block;
    }
    descent->n_chosen = 0;
    for (size_t k = 0; k < size; k++) {
        const uint32_t item = descent->chosen[descent->n_chosen] = descent->chosen[k];
        const bool is_inside = bnp_estimate_row(estimate, item)[draw] == block;
        descent->n_chosen += is_inside == (2 * n_inside < size);
    }
    force_chosen(descent, bnp_estimate_empty_cluster(estimate), most);
}

/* Makes a new cluster of a random block. Small blocks are as likely as large ones. */
static void extract(bnp_descent *descent, size_t most)
{
    bnp_estimate *estimate = descent->estimate;
    const size_t draw = bnp_rng_index(descent->rng, estimate->n_draws);
    const uint32_t *first = estimate->items->first_block + estimate->first_draw + draw;
    const size_t block = first[0] + bnp_rng_index(descent->rng, first[1] - first[0]);
    descent->n_chosen = 0;
    for (uint32_t item = 0; item < estimate->items->count; item++) {
        descent->chosen[descent->n_chosen] = item;
        descent->n_chosen += bnp_estimate_row(estimate, item)[draw] == block;
    }
    estimate->work += 4 * (double)estimate->items->count;
    force_chosen(descent, bnp_estimate_empty_cluster(estimate), most);
}

static void rebuild(bnp_descent *descent, size_t most)
{
    choose_members(descent, random_cluster(descent));
    if (descent->n_chosen <= most) {
        bnp_descent_reallocate(descent);
    }
}

/* Rebuilds together the small clusters that meet in a random block. */
static void rebuild_several(bnp_descent *descent, size_t most)
{
    const bnp_estimate *estimate = descent->estimate;
    const size_t first = bnp_rng_index(descent->rng, estimate->n_clusters);
    const size_t draw = bnp_rng_index(descent->rng, estimate->n_draws);
    const uint32_t seed = estimate->clusters[estimate->ranked[first]].head;
    descent->n_chosen = 0;
    for (size_t k = first; k < first + estimate->n_clusters; k++) {
        const uint32_t cluster = estimate->ranked[k % estimate->n_clusters];
        const bnp_estimate_cluster *c = &estimate->clusters[cluster];
        if (descent->n_chosen + c->size <= most &&
            bnp_estimate_row(estimate, c->head)[draw] == bnp_estimate_row(estimate, seed)[draw]) {
            add_members(descent, cluster);
        }
    }
    bnp_descent_reallocate(descent);
}

/* The one with the least regret among a random number of random items. */
static uint32_t borderline_item(bnp_descent *descent)
{
    const size_t n_tries = 1 + bnp_rng_index(descent->rng, descent->estimate->items->count / 8 + 1);
    uint32_t best = random_item(descent);
    for (size_t k = 1; k < n_tries; k++) {
        const uint32_t item = random_item(descent);
        best = descent->results[item].regret < descent->results[best].regret ? item : best;
    }
    descent->estimate->work += 4 * (double)n_tries;
    return best;
}

/* The `most` items with the least regret among those torn between the same two clusters. */
static void choose_borderline(bnp_descent *descent, uint32_t own, uint32_t rival, size_t most)
{
    const bnp_race_result *results = descent->results;
    choose_members(descent, own);
    const size_t size = descent->n_chosen;
    uint32_t *chosen = descent->chosen;
    descent->n_chosen = 0;
    for (size_t k = 0; k < size; k++) {
        const uint32_t item = chosen[k];
        if (results[item].rival == rival && isfinite(results[item].regret)) {
            size_t place = descent->n_chosen;
            for (; place > 0 && results[chosen[place - 1]].regret > results[item].regret; place--) {
                chosen[place] = chosen[place - 1];
            }
            chosen[place] = item;
            descent->n_chosen += descent->n_chosen < most;
        }
    }
}

/* Items at a border often gain by crossing it together, though each would lose alone. */
static void shift_border(bnp_descent *descent, size_t most)
{
    const uint32_t item = borderline_item(descent);
    const uint32_t rival = descent->results[item].rival;
    const size_t count = (size_t)pow((double)most / 2, bnp_rng_uniform(descent->rng)) + 1;
    choose_borderline(descent, cluster_of(descent, item), rival, count);
    const uint32_t empty = bnp_estimate_empty_cluster(descent->estimate);
    force_chosen(descent, rival == BNP_NO_ITEM ? empty : rival, most);
}

/* ---- Trials ---- */

typedef struct {
    change *changes[6]; /* taken in turn */
    size_t most_forced;
    size_t patience; /* failures in a row, per cluster */
} plan;

static void run_trials(bnp_descent *descent, const plan *p, double work)
{
    bnp_estimate *estimate = descent->estimate;
    double cost = bnp_estimate_cost(estimate);
    const double end = estimate->work + work;
    size_t n_failures = 0;
    for (size_t k = 0; n_failures < p->patience * estimate->n_clusters && estimate->work < end;
         k++) {
        p->changes[k % (sizeof p->changes / sizeof *p->changes)](descent, p->most_forced);
        estimate->work += TRIAL_WORK;
        bnp_descent_settle(descent);
        const double new_cost = bnp_estimate_cost(estimate);
        if (new_cost < cost - least_improvement) {
            bnp_descent_commit(descent);
            cost = new_cost;
            n_failures = 0;
        } else {
            bnp_descent_undo(descent);
            n_failures++;
        }
    }
}

void bnp_clustering_reshape(bnp_descent *descent, double work)
{
    const plan p = {
        .changes = {rebuild, merge, rebuild, split, rebuild, merge},
        .most_forced = SIZE_MAX,
        .patience = 6,
    };
    run_trials(descent, &p, work);
}

void bnp_clustering_polish(bnp_descent *descent, double work)
{
    const plan p = {
        .changes = {shift_border, rebuild_several, merge, extract, rebuild_several, split},
        .most_forced = FEW_ITEMS,
        .patience = 100,
    };
    run_trials(descent, &p, work);
}
