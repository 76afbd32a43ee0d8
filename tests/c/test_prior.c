/* The prior's laws against closed forms, and its draws against its laws. */
#include <math.h>

#include "scenarios.h"

static bnp_process stable(double sigma)
{
    return (bnp_process){.family = BNP_STABLE, .sigma = fixed(sigma)};
}

static double count_chance(const bnp_process *process, size_t n, size_t k)
{
    double log_chance = NAN;
    CHECK(bnp_prior_log_count_chance(process, n, k, 0, &log_chance) == BNP_OK);
    return exp(log_chance);
}

TEST(prior_counts_and_ties_match_closed_forms)
{
    const bnp_process process = stable(0.3);
    CHECK_NEAR(count_chance(&process, 3, 1), 0.7 * 1.7 / 2, 1e-8);
    CHECK_NEAR(count_chance(&process, 3, 3), 0.3 * 0.3, 1e-8);
    const bnp_process dirichlet = {.family = BNP_GENERALIZED_GAMMA, .mass = fixed(2), .tilt = 1};
    CHECK_NEAR(count_chance(&dirichlet, 3, 2), 3.0 * 2 / (3 * 4), 1e-8);
    double tie = NAN;
    CHECK(bnp_prior_tie_factor(&process, 0, &tie) == BNP_OK);
    CHECK_NEAR(tie, 0.7, 1e-8);
}

/* The false-alarm rate is 1e-4. */
TEST(prior_draws_tie_two_groups_as_often_as_the_law_says)
{
    const double n_draws = 20000;
    const bnp_process process = stable(0.4);
    const bnp_prior_measures measures = {.z = 0.3, .sigma = 0.4, .mass = 1};
    bnp_prior_design design = {.n_groups = 2, .group_sizes = (size_t[]){2, 1}};
    bnp_prior_partition partition = {.labels = NEW(int32_t, 3), .group_clusters = NEW(size_t, 2)};
    double ties = 0;
    for (; (double)design.seed < n_draws; design.seed++) {
        CHECK(bnp_prior_draw_partition(&measures, &design, &partition) == BNP_OK);
        ties += partition.labels[0] == partition.labels[2];
    }
    double factor = NAN;
    CHECK(bnp_prior_tie_factor(&process, measures.z, &factor) == BNP_OK);
    CHECK_NEAR(ties / n_draws, (1 - measures.z) * factor, 3.9 * sqrt(0.25 / n_draws));
}

static bnp_status draw_many_clusters(const scenario *setting)
{
    (void)setting;
    int32_t labels[220];
    size_t group_clusters[2];
    const bnp_prior_measures measures = {.z = 0.5, .sigma = 0.8, .mass = 3, .tilted = true};
    const bnp_prior_design design = {2, (size_t[]){150, 50}, 10, 1};
    bnp_prior_partition partition = {.labels = labels, .group_clusters = group_clusters};
    return bnp_prior_draw_partition(&measures, &design, &partition);
}

TEST(prior_draws_survive_the_failure_of_each_allocation)
{
    fail_each_allocation(draw_many_clusters, NULL);
}
