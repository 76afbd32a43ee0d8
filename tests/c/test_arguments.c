/* Public calls answer a missing pointer or a wild number with a status. */
#include <math.h>

#include "scenarios.h"

TEST(arguments_that_are_null_are_ignored_by_calls_without_a_status)
{
    bnp_chain_free(NULL);
    bnp_draws_free(NULL);
    bnp_state_free(NULL);
    bnp_hazard_chain_free(NULL);
    bnp_hazard_target_free(NULL);
    CHECK(bnp_chain_sweeps(NULL) == 0 && bnp_hazard_chain_sweeps(NULL) == 0);
    CHECK(bnp_chain_work(NULL) == 0 && bnp_hazard_chain_work(NULL) == 0);
    CHECK(isnan(bnp_chain_trajectory_acceptance(NULL)));
    CHECK(bnp_chain_setting(NULL, 0, &(double){0}) == NULL);
}

static bnp_status standardise_values(const scenario *setting)
{
    bnp_scaling scaling;
    return bnp_standardise(setting->values, setting->n_entries, &scaling);
}

TEST(arguments_with_counts_scale_as_if_they_were_repeated)
{
    const double ordered[] = {-40, 1, 2, 4, 9};
    const double counts[] = {1, 3, 2, 5, 1};
    double repeated[] = {4, 1, 2, 4, 9, 4, -40, 1, 4, 2, 1, 4};
    bnp_scaling counted;
    bnp_scaling plain;
    CHECK(bnp_robust_scaling(ordered, counts, LENGTH(ordered), &counted) == BNP_OK);
    CHECK(bnp_standardise(repeated, LENGTH(repeated), &plain) == BNP_OK);
    CHECK(counted.centre == 3 && fabs(counted.spread - 3 / 2.5631) < 1e-12);
    CHECK(counted.centre == plain.centre && counted.spread == plain.spread);
    CHECK(bnp_robust_scaling(ordered, counts, 0, &counted) != BNP_OK);
    CHECK(bnp_robust_scaling(NULL, counts, 1, &counted) != BNP_OK);
}

TEST(arguments_that_cannot_be_standardised_are_left_as_they_were)
{
    const double bad_values[] = {NAN, INFINITY, -1.7e308, 1e70};
    for (size_t i = 0; i < LENGTH(bad_values); i++) {
        double values[] = {1, 2, 3, 4, bad_values[i]};
        bnp_scaling scaling;
        CHECK(bnp_standardise(values, LENGTH(values), &scaling) == BNP_ERROR_DATA);
        CHECK(bnp_standardise(values, 0, &scaling) == BNP_ERROR_DATA);
        CHECK(bnp_standardise(values, SIZE_MAX, &scaling) == BNP_ERROR_DATA);
        CHECK(values[0] == 1);
    }
    const scenario setting = make_scenario(2, 3);
    fail_each_allocation(standardise_values, &setting);
}
