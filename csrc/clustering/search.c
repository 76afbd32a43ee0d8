/* The search for the partition with the least mean loss.
 *
 * Like SALSO (Dahl, Johnson and Mueller, 2022), it descends from several starts by moving items and
 * rebuilding clusters. Unlike it, each start finds its clusters from a small window of the draws,
 * starts end once they agree, and the best is then polished with all draws. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "clustering/descent.h"

enum {
    WINDOW = 128, /* draws */
    LEAST_STARTS = 3,
    MOST_STARTS = 20,
    POLISH_ROUNDS = 2,
    LAST_SWEEPS = 4,
};

/* Costs that differ by less are taken for one solution with slightly different borders. */
static const double agreement = 2e-4;

typedef struct {
    double weight;
    uint32_t first_item, cluster;
} standing;

typedef struct {
    bnp_arena arena;
    bnp_rng rng;
    bnp_items items;
    bnp_estimate estimate;
    bnp_descent descent;
    uint32_t *current, *best; /* [item] */
    standing *standings;      /* [cluster] */
} search;

static void save(const search *s, uint32_t *clusters)
{
    for (size_t item = 0; item < s->items.count; item++) {
        clusters[item] = s->estimate.members[item].cluster;
    }
}

static void start_alone(search *s)
{
    for (uint32_t item = 0; item < s->items.count; item++) {
        s->current[item] = item;
    }
}

static void start_from_draw(search *s, size_t draw)
{
    const uint32_t first_block = s->items.first_block[draw];
    uint32_t next_alone = s->items.first_block[draw + 1] - first_block;
    for (size_t item = 0; item < s->items.count; item++) {
        const uint32_t block = bnp_items_row(&s->items, item)[draw];
        s->current[item] = block == BNP_ALONE ? next_alone++ : block - first_block;
    }
}

/* The work of `count` passes over so many draws, with a floor for tiny problems. */
static double passes(const search *s, size_t n_draws, double count)
{
    return count * fmax((double)(s->items.count * n_draws), 2e4);
}

static void explore(search *s, bool from_draw)
{
    const size_t window = bnp_min_size(WINDOW, s->items.n_draws);
    const size_t first_draw = bnp_rng_index(&s->rng, s->items.n_draws - window + 1);
    if (from_draw) {
        start_from_draw(s, first_draw + bnp_rng_index(&s->rng, window));
    } else {
        start_alone(s);
    }
    bnp_estimate_assign(&s->estimate, first_draw, window, s->current);
    s->descent.caution = 0.7;
    bnp_descent_sweep(&s->descent);
    bnp_clustering_reshape(&s->descent, passes(s, window, 30));
    save(s, s->current);
}

/* Fits the current partition's borders to all draws, and keeps it if it costs less than `least`. */
static double judge(search *s, double least)
{
    bnp_estimate_assign(&s->estimate, 0, s->items.n_draws, s->current);
    s->descent.caution = 1;
    bnp_descent_sweep(&s->descent);
    const double cost = bnp_estimate_cost(&s->estimate);
    if (cost < least) {
        save(s, s->best);
    }
    return cost;
}

/* Goes on until three starts, and a third of all, agree on the least cost. */
static void find_best_start(search *s)
{
    /* One cluster often has the least variation of information, yet no single merge leads there. */
    memset(s->current, 0, s->items.count * sizeof *s->current);
    double least = judge(s, INFINITY);
    size_t n_agreeing = 0;
    for (size_t count = 1; count <= MOST_STARTS; count++) {
        explore(s, count % 2 == 0);
        const double cost = judge(s, least);
        n_agreeing = cost < least - agreement ? 1 : n_agreeing + (cost < least + agreement);
        least = fmin(least, cost);
        const bool agreed = n_agreeing >= LEAST_STARTS && 3 * n_agreeing >= count;
        const bool spent = s->estimate.work > passes(s, s->items.n_draws, 200);
        if (agreed || (spent && count >= LEAST_STARTS)) {
            return;
        }
    }
}

static void focus(search *s)
{
    s->descent.caution = 3;
    s->descent.is_focused = true;
}

/* In passes over the draws. Local minima multiply with the clusters, and under Binder's loss. */
static double polishing_effort(const bnp_estimate *estimate)
{
    const double most = 80;
    return estimate->loss == BNP_LOSS_BINDER ? most
                                             : fmin(8 + (double)estimate->n_clusters / 4, most);
}

static void search_locally(search *s)
{
    find_best_start(s);
    bnp_estimate_assign(&s->estimate, 0, s->items.n_draws, s->best);
    focus(s);
    const double effort = polishing_effort(&s->estimate);
    for (size_t round = 0; round < POLISH_ROUNDS; round++) {
        bnp_descent_sweep(&s->descent);
        bnp_clustering_polish(&s->descent, passes(s, s->items.n_draws, effort));
    }
}

static int compare_standings(const void *one, const void *other)
{
    const standing *a = one;
    const standing *b = other;
    const int order = (a->weight < b->weight) - (a->weight > b->weight);
    return order != 0 ? order : (a->first_item > b->first_item) - (a->first_item < b->first_item);
}

/* By decreasing weight, and then by first item. */
static void write_labels(search *s, size_t n_labels, int32_t *labels)
{
    const bnp_estimate *estimate = &s->estimate;
    for (uint32_t item = (uint32_t)s->items.count; item-- > 0;) {
        const uint32_t k = estimate->members[item].cluster;
        s->standings[estimate->clusters[k].rank] =
            (standing){estimate->clusters[k].weight, item, k};
    }
    qsort(s->standings, estimate->n_clusters, sizeof *s->standings, compare_standings);
    uint32_t *label_of = s->current;
    for (uint32_t label = 0; label < estimate->n_clusters; label++) {
        label_of[s->standings[label].cluster] = label;
    }
    for (size_t i = 0; i < n_labels; i++) {
        labels[i] = (int32_t)label_of[estimate->members[s->items.item_of[i]].cluster];
    }
}

static bnp_status run(search *s, const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                      int32_t *labels)
{
    BNP_TRY(bnp_items_init(&s->items, draws, &s->rng, &s->arena));
    BNP_TRY(bnp_estimate_init(&s->estimate, &s->items, loss, &s->arena));
    BNP_TRY(bnp_descent_init(&s->descent, &s->estimate, &s->rng, &s->arena));
    BNP_TRY(BNP_ALLOCATE_IN(&s->arena, s->current,
                            s->items.count + 1)); /* later, a label per cluster */
    BNP_TRY(BNP_ALLOCATE_IN(&s->arena, s->best, s->items.count));
    BNP_TRY(BNP_ALLOCATE_IN(&s->arena, s->standings, s->items.count));
    if (s->items.count <= BNP_EXHAUSTIVE_ITEMS) {
        bnp_clustering_exhaust(&s->estimate);
        focus(s);
    } else {
        search_locally(s);
    }
    /* This also places items so light that they are lost in the rounding of a cost. */
    bool moved = true;
    for (size_t sweep = 0; sweep < LAST_SWEEPS && moved; sweep++) {
        moved = bnp_descent_sweep(&s->descent);
    }
    write_labels(s, draws->n_items, labels);
    return BNP_OK;
}

bnp_status bnp_clustering_search(const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                                 uint64_t seed, int32_t *estimate)
{
    BNP_REQUIRE(bnp_clustering_are_draws(draws) && bnp_clustering_is_loss(loss) &&
                estimate != NULL);
    search s = {0};
    bnp_rng_seed(&s.rng, seed, 0);
    const bnp_status status = run(&s, draws, loss, estimate);
    bnp_arena_free(&s.arena);
    return status;
}
