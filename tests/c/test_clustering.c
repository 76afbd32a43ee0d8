/* The search's running costs against the plain distances, and its refusals and allocations. */
#include <math.h>

#include "clustering/descent.h"
#include "scenarios.h"

static const bnp_clustering_loss losses[] = {BNP_LOSS_VI, BNP_LOSS_BINDER};

static int32_t random_below(size_t count)
{
    return (int32_t)bnp_rng_index(test_rng(), count);
}

/* Noisy copies of one partition, with sparse labels and some items alone. */
static bnp_clustering_draws noisy_draws(size_t n_draws, size_t n_items, size_t n_clusters)
{
    int32_t *labels = NEW(int32_t, n_draws *n_items);
    double *weights = NEW(double, n_items);
    for (size_t k = 0; k < n_draws * n_items; k++) {
        const bool strays = random_below(4) == 0;
        const int32_t label =
            strays ? random_below(n_clusters + 1) - 1 : (int32_t)(k % n_items % n_clusters);
        labels[k] = label < 0 ? -1 : INT32_MAX - 4096 * label;
        weights[k % n_items] = 1 + random_below(50);
    }
    return (bnp_clustering_draws){n_draws, n_items, labels, weights};
}

typedef struct {
    bnp_clustering_draws draws;
    bnp_arena arena;
    bnp_items items;
    bnp_estimate estimate;
    bnp_descent descent;
} fixture;

static void set_up(fixture *f, bnp_clustering_loss loss, size_t n_clusters)
{
    f->draws = noisy_draws(101, 90, n_clusters);
    CHECK(bnp_items_init(&f->items, &f->draws, test_rng(), &f->arena) == BNP_OK);
    CHECK(bnp_estimate_init(&f->estimate, &f->items, loss, &f->arena) == BNP_OK);
    CHECK(bnp_descent_init(&f->descent, &f->estimate, test_rng(), &f->arena) == BNP_OK);
    f->estimate.n_tallies = 3; /* so that clusters take them from each other */
    f->descent.caution = 2;
    bnp_estimate_assign(&f->estimate, 0, f->items.n_draws, NEW(uint32_t, f->items.count));
}

/* The mean distance to the draws, in the units of a cost. */
static double recounted_loss(const fixture *f)
{
    int32_t *labels = NEW(int32_t, f->draws.n_items);
    double *distances = NEW(double, f->draws.n_draws);
    for (size_t i = 0; i < f->draws.n_items; i++) {
        labels[i] = (int32_t)f->estimate.members[f->items.item_of[i]].cluster;
    }
    CHECK(bnp_clustering_distances(&f->draws, f->estimate.loss, labels, distances) == BNP_OK);
    const double total = bnp_clustering_weights(&f->draws, NEW(double, f->draws.n_items));
    const double unit = f->estimate.loss == BNP_LOSS_VI ? total * log(2) : total * total;
    return unit * f->estimate.simd->sum(distances, f->draws.n_draws) / (double)f->draws.n_draws;
}

static double gain(bnp_estimate *estimate, uint32_t item, uint32_t cluster)
{
    const double whole = bnp_estimate_whole_bond(estimate, item, cluster);
    if (whole == 0) {
        return 0;
    }
    const double bonds =
        bnp_estimate_block_bonds(estimate, item, cluster, 0, 7) +
        bnp_estimate_block_bonds(estimate, item, cluster, 7, estimate->n_draws - 7);
    return 2 * bonds / (double)estimate->n_draws - whole;
}

TEST(clustering_costs_and_bonds_match_a_recount)
{
    for (size_t k = 0; k < 2 * LENGTH(losses); k++) {
        fixture f = {0};
        set_up(&f, losses[k % 2], k < 2 ? 3 : 30);
        const double offset = recounted_loss(&f) - bnp_estimate_cost(&f.estimate);
        for (size_t step = 0; step < 250; step++) {
            const uint32_t item = (uint32_t)random_below(f.items.count);
            const uint32_t target = (uint32_t)random_below(1 + (size_t)random_below(25));
            const double expected = bnp_estimate_cost(&f.estimate) +
                                    gain(&f.estimate, item, f.estimate.members[item].cluster) -
                                    gain(&f.estimate, item, target);
            bnp_estimate_move(&f.estimate, item, target);
            CHECK_NEAR(bnp_estimate_cost(&f.estimate), expected, 1e-12);
            CHECK_NEAR(recounted_loss(&f), expected + offset, 1e-12);
        }
        bnp_arena_free(&f.arena);
    }
}

TEST(clustering_trials_never_raise_the_loss)
{
    for (size_t k = 0; k < 2 * LENGTH(losses); k++) {
        fixture f = {0};
        set_up(&f, losses[k % 2], k < 2 ? 3 : 30);
        double loss = recounted_loss(&f);
        const double offset = loss - bnp_estimate_cost(&f.estimate);
        for (size_t step = 0; step < 12; step++) {
            f.descent.is_focused = step % 2;
            bnp_descent_sweep(&f.descent);
            (step % 2 ? bnp_clustering_polish : bnp_clustering_reshape)(&f.descent, 2e5);
            const double before = loss;
            loss = recounted_loss(&f);
            CHECK(loss <= before + 1e-12);
            CHECK_NEAR(bnp_estimate_cost(&f.estimate) + offset, loss, 1e-12);
        }
        bnp_arena_free(&f.arena);
    }
}

TEST(clustering_takes_any_shape)
{
    const size_t shapes[][3] = {{1, 1, 1}, {1, 40, 20}, {3, 2, 2}, {17, 9, 9}, {140, 21, 3}};
    for (size_t k = 0; k < 2 * LENGTH(shapes); k++) {
        const size_t *shape = shapes[k / 2];
        const bnp_clustering_draws draws = noisy_draws(shape[0], shape[1], shape[2]);
        int32_t *estimate = NEW(int32_t, draws.n_items);
        double *distances = NEW(double, draws.n_draws);
        CHECK(bnp_clustering_search(&draws, losses[k % 2], k, estimate) == BNP_OK);
        CHECK(bnp_clustering_distances(&draws, losses[k % 2], estimate, distances) == BNP_OK);
        CHECK(draws.n_draws > 1 || distances[0] == 0);
    }
}

TEST(coclustering_spans_several_tables_of_bytes)
{
    const bnp_clustering_draws draws = noisy_draws(4500, 7, 2);
    double *shares = NEW(double, draws.n_items *draws.n_items);
    CHECK(bnp_clustering_coclustering(&draws, shares) == BNP_OK);
    double count = 0;
    for (const int32_t *row = draws.labels; row < draws.labels + 7 * draws.n_draws; row += 7) {
        count += row[6] == row[2] && row[2] >= 0;
    }
    CHECK(shares[6 * 7 + 2] == count / 4500);
}

TEST(clustering_refuses_bad_arguments)
{
    const int32_t labels[] = {0, 0, -2};
    const bnp_clustering_draws good = {1, 2, labels, NULL};
    const bnp_clustering_draws bad[] = {
        {0, 2, labels, NULL}, {1, 0, labels, NULL},        {1, 2, NULL, NULL},
        {1, 3, labels, NULL}, {SIZE_MAX, 2, labels, NULL}, {1, 2, labels, (const double[]){1, 0}},
    };
    int32_t estimate[3] = {0};
    double out[9];
    for (size_t k = 0; k < LENGTH(bad); k++) {
        CHECK(bnp_clustering_search(&bad[k], BNP_LOSS_VI, 0, estimate) == BNP_ERROR_ARGUMENT);
        CHECK(bnp_clustering_distances(&bad[k], BNP_LOSS_VI, estimate, out) == BNP_ERROR_ARGUMENT);
        CHECK(bnp_clustering_coclustering(&bad[k], out) == BNP_ERROR_ARGUMENT);
    }
    CHECK(bnp_clustering_search(NULL, BNP_LOSS_VI, 0, estimate) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_clustering_search(&good, BNP_LOSS_VI, 0, NULL) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_clustering_distances(&good, BNP_LOSS_VI, labels + 1, out) == BNP_ERROR_ARGUMENT);
    CHECK(bnp_clustering_coclustering(&good, NULL) == BNP_ERROR_ARGUMENT);
}

static bnp_status all_summaries(const scenario *unused)
{
    (void)unused;
    const bnp_clustering_draws draws = noisy_draws(4, 5, 2);
    int32_t estimate[5];
    double out[5 * 5];
    BNP_TRY(bnp_clustering_search(&draws, BNP_LOSS_VI, 0, estimate));
    BNP_TRY(bnp_clustering_distances(&draws, BNP_LOSS_VI, estimate, out));
    return bnp_clustering_coclustering(&draws, out);
}

TEST(every_allocation_of_clustering_can_fail)
{
    fail_each_allocation(all_summaries, NULL);
}
