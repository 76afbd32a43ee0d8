/* The search for the partition with the least mean loss.
 *
 * Like SALSO (Dahl, Johnson and Mueller, 2022), it descends from several starts by moving items and
 * rebuilding clusters. Unlike it, each start sees only a small window of the draws, and only the
 * best of them go on with all draws. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "clustering/descent.h"
#include "clustering/exhaustive.h"

enum {
    N_STARTS = 6,
    N_FINALISTS = 2,
    WINDOW = 96,
};

typedef struct {
    double weight;
    uint32_t first_item, cluster;
} standing;

typedef struct {
    bnp_rng rng;
    bnp_items items;
    bnp_estimate estimate;
    bnp_descent descent;
    uint32_t *partitions; /* [N_STARTS][item] */
    double costs[N_STARTS];
    standing *standings; /* [cluster] */
} search;

static uint32_t *partition(const search *s, size_t start)
{
    return s->partitions + start * s->items.count;
}

static void save(search *s, size_t start)
{
    for (size_t item = 0; item < s->items.count; item++) {
        partition(s, start)[item] = s->estimate.members[item].cluster;
    }
}

static void restore(search *s, size_t start)
{
    bnp_estimate_assign(&s->estimate, 0, s->items.n_draws, partition(s, start));
}

/* Every item alone, all together, or as in one draw. */
static void write_start(const search *s, size_t start, size_t draw)
{
    const uint32_t first_block = s->items.first_block[draw];
    uint32_t next_alone = start == 0 ? 0 : s->items.first_block[draw + 1] - first_block;
    for (size_t item = 0; item < s->items.count; item++) {
        const uint32_t block = start == 0 ? BNP_ALONE : bnp_items_row(&s->items, item)[draw];
        const uint32_t cluster = block == BNP_ALONE ? next_alone++ : block - first_block;
        partition(s, start)[item] = start == 1 ? 0 : cluster;
    }
}

/* The work of reading so many draws a few times over, with a floor that small problems can afford.
 */
static double allowance(const search *s, size_t n_draws, double passes)
{
    return passes * fmax((double)(s->items.count * n_draws), 1e5);
}

static void explore(search *s, size_t start)
{
    const size_t window = bnp_min_size(WINDOW, s->items.n_draws);
    const size_t first_draw = bnp_rng_index(&s->rng, s->items.n_draws - window + 1);
    write_start(s, start, first_draw + bnp_rng_index(&s->rng, window));
    bnp_estimate_assign(&s->estimate, first_draw, window, partition(s, start));
    s->descent.caution = 1;
    bnp_descent_sweep(&s->descent, 2);
    bnp_descent_try_changes(&s->descent, 6, allowance(s, window, 20));
    save(s, start);
    restore(s, start);
    s->costs[start] = bnp_estimate_cost(&s->estimate);
}

static size_t cheapest(const double *costs)
{
    size_t best = 0;
    for (size_t start = 1; start < N_STARTS; start++) {
        best = costs[start] < costs[best] ? start : best;
    }
    return best;
}

static void search_locally(search *s)
{
    for (size_t start = 0; start < N_STARTS; start++) {
        explore(s, start);
    }
    double waiting[N_STARTS];
    memcpy(waiting, s->costs, sizeof waiting);
    s->descent.caution = 2;
    for (size_t k = 0; k < N_FINALISTS; k++) {
        const size_t start = cheapest(waiting);
        waiting[start] = INFINITY;
        restore(s, start);
        bnp_descent_sweep(&s->descent, 2);
        save(s, start);
        s->costs[start] = bnp_estimate_cost(&s->estimate);
    }
    restore(s, cheapest(s->costs));
    bnp_descent_try_changes(&s->descent, 24, allowance(s, s->items.n_draws, 20));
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
    uint32_t *label_of = s->partitions;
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
    BNP_TRY(bnp_items_init(&s->items, draws, &s->rng));
    BNP_TRY(bnp_estimate_init(&s->estimate, &s->items, loss));
    BNP_TRY(bnp_descent_init(&s->descent, &s->estimate, &s->rng));
    BNP_TRY(BNP_ALLOCATE(s->partitions, N_STARTS * s->items.count));
    BNP_TRY(BNP_ALLOCATE(s->standings, s->items.count));
    if (s->items.count <= BNP_EXHAUSTIVE_ITEMS) {
        bnp_clustering_exhaust(&s->estimate);
    } else {
        search_locally(s);
    }
    /* This also places items so light that they are lost in the rounding of a cost. */
    s->descent.caution = 4;
    bnp_descent_sweep(&s->descent, 10);
    write_labels(s, draws->n_items, labels);
    return BNP_OK;
}

bnp_status bnp_clustering_search(const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                                 uint64_t seed, int32_t *estimate)
{
    if (!bnp_clustering_are_draws(draws) || !bnp_clustering_is_loss(loss) || estimate == NULL) {
        return BNP_ERROR_ARGUMENT;
    }
    search s = {0};
    bnp_rng_seed(&s.rng, seed, 0);
    const bnp_status status = run(&s, draws, loss, estimate);
    bnp_items_free(&s.items);
    bnp_estimate_free(&s.estimate);
    bnp_descent_free(&s.descent);
    bnp_memory_free(s.partitions);
    bnp_memory_free(s.standings);
    return status;
}
