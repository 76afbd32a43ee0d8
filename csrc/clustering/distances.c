/* The loss between one partition and each draw.
 *
 * Both losses are sums over the intersections of a cluster of one with a cluster of the other. No
 * term is negative, so nothing cancels, and equal partitions are at a distance of exactly 0. */
#include <math.h>
#include <string.h>

#include "clustering/input.h"

typedef struct {
    bnp_clustering_loss loss;
    size_t n_items;
    bnp_renumbering renumbering;
    double *weights;
    uint32_t *numbers;       /* [item] in the partition that was read last */
    double *totals;          /* [number] the weights of its clusters */
    double *overlaps;        /* [number] scratch, left at 0 */
    uint32_t n_runs;         /* run 0 holds the estimate's lone items, and each other a cluster */
    uint32_t *ends, *sorted; /* [run], and the items run by run */
    double *run_weights;
} comparison;

static bnp_status allocate(comparison *c, bnp_arena *arena)
{
    BNP_TRY(bnp_renumbering_init(&c->renumbering, c->n_items, arena));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->weights, c->n_items));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->numbers, c->n_items));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->totals, c->n_items));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->overlaps, c->n_items));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->ends, c->n_items + 1));
    BNP_TRY(BNP_ALLOCATE_IN(arena, c->sorted, c->n_items));
    return BNP_ALLOCATE_IN(arena, c->run_weights, c->n_items);
}

static uint32_t read_partition(comparison *c, const int32_t *labels, double *totals)
{
    const uint32_t count = bnp_renumber(&c->renumbering, labels, 1, c->numbers);
    memset(totals, 0, count * sizeof *totals);
    for (size_t i = 0; i < c->n_items; i++) {
        totals[c->numbers[i]] += c->weights[i];
    }
    return count;
}

static void read_estimate(comparison *c, const int32_t *estimate)
{
    c->n_runs = read_partition(c, estimate, c->run_weights);
    for (size_t i = 0; i < c->n_items; i++) {
        c->ends[c->numbers[i] + 1]++;
    }
    for (size_t run = 1; run < c->n_runs; run++) {
        c->ends[run] += c->ends[run - 1];
    }
    for (uint32_t i = 0; i < c->n_items; i++) {
        c->sorted[c->ends[c->numbers[i]]++] = i;
    }
}

static double term(bnp_clustering_loss loss, double overlap, double one, double other)
{
    return overlap * (loss == BNP_LOSS_VI ? log2(one / overlap * (other / overlap))
                                          : (one - overlap) + (other - overlap));
}

/* The terms of one cluster of the estimate. */
static double cluster_terms(comparison *c, const uint32_t *items, size_t count, double weight)
{
    for (size_t k = 0; k < count; k++) {
        c->overlaps[c->numbers[items[k]]] += c->weights[items[k]];
    }
    double sum = 0;
    for (size_t k = 0; k < count; k++) {
        const uint32_t number = c->numbers[items[k]];
        if (number == BNP_ALONE) {
            sum += term(c->loss, c->weights[items[k]], weight, c->weights[items[k]]);
        } else if (c->overlaps[number] > 0) {
            sum += term(c->loss, c->overlaps[number], weight, c->totals[number]);
        }
        c->overlaps[number] = 0;
    }
    return sum;
}

static double all_terms(comparison *c, const int32_t *labels)
{
    read_partition(c, labels, c->totals);
    double sum = 0;
    for (size_t k = 0; k < c->ends[BNP_ALONE]; k++) {
        sum += cluster_terms(c, &c->sorted[k], 1, c->weights[c->sorted[k]]);
    }
    for (size_t run = 1; run < c->n_runs; run++) {
        const uint32_t start = c->ends[run - 1];
        sum += cluster_terms(c, &c->sorted[start], c->ends[run] - start, c->run_weights[run]);
    }
    return sum;
}

bnp_status bnp_clustering_distances(const bnp_clustering_draws *draws, bnp_clustering_loss loss,
                                    const int32_t *estimate, double *out)
{
    BNP_REQUIRE(bnp_clustering_are_draws(draws) && bnp_clustering_is_loss(loss) &&
                bnp_clustering_are_labels(estimate, draws->n_items) && out != NULL);
    comparison c = {.loss = loss, .n_items = draws->n_items};
    bnp_arena arena = {0};
    const bnp_status status = allocate(&c, &arena);
    if (status == BNP_OK) {
        const double total = bnp_clustering_weights(draws, c.weights);
        const double unit = loss == BNP_LOSS_VI ? total : total * total;
        read_estimate(&c, estimate);
        for (size_t draw = 0; draw < draws->n_draws; draw++) {
            out[draw] = all_terms(&c, draws->labels + draw * c.n_items) / unit;
        }
    }
    bnp_arena_free(&arena);
    return status;
}
