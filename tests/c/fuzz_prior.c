/* The prior's partitions and laws, from odd parameters. */
#include <math.h>

#include "fuzz.h"

static bnp_prior_measures odd_measures(void)
{
    bnp_prior_measures measures = {0.25 * (double)choose(5),
                                   0.3 * (double)choose(4),
                                   2,
                                   either(),
                                   (bnp_sharing)choose(3),
                                   1.5};
    double *numbers[] = {&measures.z, &measures.sigma, &measures.mass, &measures.concentration};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        perturb_one_of(numbers[i], 1);
    }
    return measures;
}

FUZZ(prior_partitions, 3000)
{
    const bnp_prior_measures measures = odd_measures();
    const size_t n_groups = choose(4);
    const size_t n_later = choose(3);
    size_t *sizes = NEW(size_t, n_groups);
    size_t n_rows = 0;
    for (size_t group = 0; group < n_groups; group++) {
        sizes[group] = choose(30);
        n_rows += sizes[group] + n_later;
        sizes[group] = or_wild(sizes[group]);
    }
    const bnp_prior_design design = {or_wild(n_groups), OR_NULL(sizes), or_wild(n_later), n_rows};
    int32_t *labels = NEW(int32_t, n_rows);
    bnp_prior_partition partition = {OR_NULL(labels), OR_NULL(NEW(size_t, n_groups)), 0, 0};
    if (succeeds(
            bnp_prior_draw_partition(OR_NULL(&measures), OR_NULL(&design), OR_NULL(&partition)))) {
        CHECK(partition.n_shared <= partition.n_clusters && partition.n_clusters <= n_rows);
        for (size_t row = 0; row < n_rows; row++) {
            CHECK(labels[row] >= 0 && (size_t)labels[row] < n_rows);
        }
    }
}

/* Each learnt parameter adds a level of quadrature, so sigma is mostly fixed. */
static bnp_process odd_process(void)
{
    const bnp_parameter size = either() ? fixed(2) : learnt(2, 2);
    bnp_process process = {(bnp_process_family)member_or_unknown(3), fixed(0.5), .mass = size,
                           .strength = size};
    process.sigma = now_and_then() ? learnt(1, 2) : fixed(0.3 * (double)choose(4));
    process.tilt = 0.5 * (double)choose(3);
    perturb_process(&process);
    return process;
}

FUZZ(prior_counts, 300)
{
    const bnp_process process = odd_process();
    const size_t n = now_and_then() ? (size_t)BNP_PRIOR_MOST_ROWS >> choose(16) : choose(50);
    const size_t k = either() ? choose(n + 2) : 1 + choose(3);
    double valley = either() ? 0.4 : 0;
    perturb(&valley);
    double out = NAN;
    if (succeeds(bnp_prior_log_count_chance(OR_NULL(&process), or_wild(n), or_wild(k), valley,
                                            OR_NULL(&out)))) {
        CHECK(out <= 1e-5);
    }
}

FUZZ(prior_ties, 60)
{
    const bnp_process process = odd_process();
    double z = 0.25 * (double)choose(5);
    perturb(&z);
    double out = NAN;
    if (succeeds(bnp_prior_tie_factor(OR_NULL(&process), z, OR_NULL(&out)))) {
        CHECK(out >= 0 && out * (1 - z) <= 1 + 1e-5 && isfinite(out));
    }
}
