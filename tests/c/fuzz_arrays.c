/* The calls that need no model, from odd labels and numbers. */
#include <float.h>
#include <math.h>

#include "fuzz.h"

/* Few distinct labels or many, which may be anywhere in their range. */
static int32_t *any_labels(size_t count)
{
    const int32_t odd[] = {-1, -2, INT32_MIN, INT32_MAX, 1 << 16, 255, 256};
    const size_t n_distinct = 1 + choose(40);
    const int32_t first = now_and_then() ? INT32_MAX - 40 : -(int32_t)choose(2);
    int32_t *labels = NEW(int32_t, count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = first + (int32_t)bnp_rng_index(test_rng(), n_distinct);
    }
    while (count > 0 && choose(4) == 3) {
        const size_t i = choose(count);
        labels[i] = odd[choose(LENGTH(odd))];
    }
    return labels;
}

/* On any scale, and constant, tied or distinct. */
static double *any_numbers(size_t count)
{
    const double scale = choose(4) == 3 ? odd_number() : 1;
    const size_t n_distinct = (size_t)1 << choose(12);
    double *numbers = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = scale * (double)(1 + bnp_rng_index(test_rng(), n_distinct)) / 64;
    }
    perturb_one_of(numbers, count);
    return numbers;
}

static const bnp_clustering_draws *labels_or_wild(bnp_clustering_draws draws)
{
    bnp_clustering_draws *wild = NEW(bnp_clustering_draws, 1);
    *wild = (bnp_clustering_draws){or_wild(draws.n_draws), or_wild(draws.n_items),
                                   OR_NULL(draws.labels), draws.weights};
    return OR_NULL(wild);
}

static void check_search(bnp_clustering_draws draws)
{
    const bnp_clustering_loss loss = (bnp_clustering_loss)member_or_unknown(2);
    int32_t *estimate = NEW(int32_t, draws.n_items);
    if (succeeds(bnp_clustering_search(labels_or_wild(draws), loss, 0, OR_NULL(estimate)))) {
        for (size_t i = 0; i < draws.n_items; i++) {
            CHECK(estimate[i] >= 0 && (size_t)estimate[i] < draws.n_items);
        }
    }
}

static void check_distances(bnp_clustering_draws draws)
{
    const bnp_clustering_loss loss = (bnp_clustering_loss)member_or_unknown(2);
    const int32_t *estimate = any_labels(draws.n_items);
    double *out = NEW(double, draws.n_draws);
    if (succeeds(bnp_clustering_distances(labels_or_wild(draws), loss, OR_NULL(estimate),
                                          OR_NULL(out)))) {
        CHECK(are_between(out, draws.n_draws, 0, DBL_MAX));
    }
}

static void check_coclustering(bnp_clustering_draws draws)
{
    double *out = NEW(double, draws.n_items *draws.n_items);
    if (succeeds(bnp_clustering_coclustering(labels_or_wild(draws), OR_NULL(out)))) {
        CHECK(are_between(out, draws.n_items * draws.n_items, 0, 1));
    }
}

FUZZ(partitions, 600)
{
    void (*const checks[])(bnp_clustering_draws) = {check_search, check_distances,
                                                    check_coclustering};
    const size_t n_draws = choose(now_and_then() ? 300 : 12);
    const size_t n_items = choose(now_and_then() ? 150 : 24);
    const int32_t *labels = any_labels(n_draws * n_items);
    const double *weights = either() ? any_numbers(n_items) : NULL;
    checks[choose(LENGTH(checks))]((bnp_clustering_draws){n_draws, n_items, labels, weights});
}

FUZZ(traces, 2000)
{
    const size_t n_traces = choose(3);
    const size_t n_chains = choose(5);
    const size_t n_draws = choose(now_and_then() ? 500 : 30);
    const double *traces = any_numbers(n_traces * n_chains * n_draws);
    bnp_diagnostic *out = NEW(bnp_diagnostic, n_traces);
    if (succeeds(bnp_diagnose(ARRAY_OR_NULL(traces, n_traces), or_wild(n_traces), or_wild(n_chains),
                              or_wild(n_draws), ARRAY_OR_NULL(out, n_traces)))) {
        for (size_t i = 0; i < n_traces; i++) {
            CHECK(out[i].rhat > 0 && out[i].ess_bulk > 0 && out[i].ess_tail > 0);
        }
    }
}

FUZZ(harmonic_means, 2000)
{
    const size_t n_draws = choose(200);
    const size_t n_rows = choose(3);
    const double *log_likelihood = any_numbers(n_draws * n_rows);
    double *log_means = NEW(double, n_rows);
    double *shapes = NEW(double, n_rows);
    if (succeeds(bnp_pareto_harmonic_means(ARRAY_OR_NULL(log_likelihood, n_rows), or_wild(n_draws),
                                           or_wild(n_rows), OR_NULL(log_means), OR_NULL(shapes)))) {
        CHECK(are_between(log_means, n_rows, -INFINITY, DBL_MAX));
        CHECK(are_between(shapes, n_rows, -DBL_MAX, INFINITY));
    }
}

FUZZ(scalings, 2000)
{
    const size_t count = choose(100);
    double *values = any_numbers(count);
    bnp_scaling scaling = {0};
    (void)succeeds(
        bnp_robust_scaling(OR_NULL(values), any_numbers(count), count, OR_NULL(&scaling)));
    if (succeeds(bnp_standardise(OR_NULL(values), or_wild(count), OR_NULL(&scaling)))) {
        CHECK(are_between(values, count, -BNP_LARGEST_VALUE, BNP_LARGEST_VALUE));
        CHECK(isfinite(scaling.centre) && scaling.spread > 0 && isfinite(scaling.spread));
    }
}
