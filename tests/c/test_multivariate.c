/* Whole chains for rows of several values, by rows and in blocks. */
#include <math.h>

#include "recount.h"
#include "scenarios.h"

/* ---- Chains ---- */

static const bnp_kernel_choice full = {BNP_MULTIVARIATE_GAUSSIAN, 3};
static const bnp_kernel_choice diagonal = {BNP_DIAGONAL_GAUSSIAN, 3};

/* Every kernel in every form, under both ways of sharing. The groups, hierarchies, starts and
 * instruction sets take turns. */
static void for_each_form(void (*check_scenario)(const scenario *))
{
    const bnp_kernel_choice kernels[] = {
        {BNP_GAUSSIAN, 1}, {full.family, 1}, full, {full.family, 9}, diagonal};
    const size_t sizes[][2] = {{1, 1}, {3, 12}, {2, 30}};
    for (unsigned turn = 0; turn < LENGTH(kernels) * N_FORMS; turn++) {
        const size_t *size = sizes[turn % LENGTH(sizes)];
        scenario setting =
            widened(make_scenario(size[0], size[1]), kernels[turn / N_FORMS], turn % N_FORMS);
        setting.options =
            (bnp_chain_options){turn, turn % 5 < 2, turn % 7 < 3, bnp_instruction_set(turn % 5)};
        describe_case("kernel %u, form %u", turn / N_FORMS, turn % N_FORMS);
        check_scenario(&setting);
        if ((turn & BLOCKED) == 0) { /* the hierarchy's sweeps are always blocked */
            setting = hierarchical(setting, turn);
            describe_case("kernel %u, form %u, hierarchical", turn / N_FORMS, turn % N_FORMS);
            check_scenario(&setting);
        }
    }
}

static void check_values_in_cells(const bnp_chain *chain)
{
    const bnp_partition *partition = &chain->partition;
    const bnp_observations *observations = &chain->observations;
    for (size_t c = 0; observations->lower != NULL && c < chain->kernel->dimension; c++) {
        for (size_t row = 0, at = c * partition->stride; row < partition->n_rows; row++, at++) {
            CHECK(observations->lower[at] <= partition->values[at]);
            CHECK(partition->values[at] <= observations->upper[at]);
        }
    }
}

static void check_sweeps(const scenario *setting)
{
    bnp_chain *chain = new_chain(setting);
    for (int sweep = 0; sweep < 30; sweep++) {
        sweep_once(chain);
        check_swept_state(chain);
        check_values_in_cells(chain);
    }
    bnp_chain_free(chain);
}

TEST(multivariate_caches_match_a_recount_after_each_sweep)
{
    for_each_form(check_sweeps);
}

TEST(multivariate_caches_match_a_recount_when_tiles_of_rows_are_offered_a_cluster)
{
    scenario setting = widened(make_scenario(1, 600), full, BORROWED);
    setting.offer_odds = 1e6;
    check_sweeps(&setting);
}

TEST(multivariate_allocations_can_each_fail)
{
    for_each_form(fail_each_allocation_of_a_round_trip);
}

static void check_restored(const scenario *setting)
{
    compare_with_restored(setting, 12);
}

TEST(multivariate_states_give_the_same_draws)
{
    for_each_form(check_restored);
}

/* ---- Refusals ---- */

enum {
    KAPPA = 3, /* positions in the base measure of `full` */
    DF,
    SCALE,
};

TEST(multivariate_priors_out_of_range_are_refused)
{
    const struct {
        size_t position;
        bnp_parameter prior;
    } faults[] = {
        {2, fixed(NAN)},
        {1, learnt(0, 0)},
        {KAPPA, fixed(0)},
        {KAPPA, learnt(-1, 1)},
        {DF, fixed(2)},
        {DF, fixed(1e10)},
        {DF, learnt(1, 1e-9)},
        {SCALE, fixed(1)},
        {SCALE + 2, fixed(1)},
        {SCALE + 5, learnt(4, 1)},
        {SCALE + 5, learnt(3, NAN)},
    };
    for (size_t k = 0; k < LENGTH(faults); k++) {
        const scenario setting = widened(make_scenario(1, 4), full, 0);
        describe_case("fault %zu", k);
        setting.other_base[faults[k].position] = faults[k].prior;
        CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
    }
    const scenario setting = widened(make_scenario(1, 4), diagonal, 0);
    setting.other_base[2 * N_BASE_PARAMETERS + BASE_SCALE] = fixed(0);
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
}

TEST(multivariate_scales_must_be_positive_definite_or_wishart)
{
    const scenario setting = widened(make_scenario(1, 4), full, 0);
    bnp_parameter *scale = setting.other_base + SCALE;
    scale[0] = scale[2] = scale[5] = learnt(1, 1); /* two degrees of freedom are too few */
    CHECK(creation_status(&setting) == BNP_ERROR_MODEL);
    scale[0] = scale[2] = scale[5] = fixed(1);
    const double correlations[] = {0.99, 1, -1.5, NAN};
    for (size_t k = 0; k < LENGTH(correlations); k++) {
        scale[3] = fixed(correlations[k]);
        CHECK(creation_status(&setting) == (k == 0 ? BNP_OK : BNP_ERROR_MODEL));
    }
}

TEST(multivariate_dimensions_out_of_range_are_refused)
{
    const bnp_kernel_choice kernels[] = {{full.family, 0},
                                         {full.family, BNP_MOST_DIMENSIONS + 1},
                                         {diagonal.family, 0},
                                         {diagonal.family, BNP_MOST_DIAGONAL_DIMENSIONS + 1},
                                         {BNP_GAUSSIAN, 2}};
    scenario setting = make_scenario(1, 4);
    for (size_t k = 0; k < LENGTH(kernels); k++) {
        setting.kernel = kernels[k];
        CHECK(bnp_kernel_n_parameters(kernels[k]) == 0 &&
              creation_status(&setting) == BNP_ERROR_MODEL);
    }
}

TEST(multivariate_values_out_of_range_are_refused_in_the_last_column)
{
    const double faults[] = {NAN, INFINITY, -INFINITY, -2 * BNP_LARGEST_VALUE};
    for (unsigned k = 0; k < BLOCKED * LENGTH(faults); k++) {
        const scenario setting = widened(make_scenario(1, 4), full, k % BLOCKED);
        setting.values[2 * (k & BORROWED ? setting.borrowed_stride : 4) + 3] = faults[k / BLOCKED];
        CHECK(creation_status(&setting) == BNP_ERROR_DATA);
    }
}

TEST(multivariate_rows_take_no_edges_and_borrowed_ones_no_counts)
{
    const scenario valid = widened(make_scenario(1, 4), full, BORROWED);
    scenario spoilt[] = {valid, valid, valid};
    spoilt[0].borrowed_stride--;
    spoilt[1].counts = (double[]){1, 1, 2, 1};
    lay_edges(&spoilt[2], 1);
    CHECK(creation_status(&valid) == BNP_OK);
    CHECK(creation_status(&spoilt[0]) == BNP_ERROR_DATA);
    CHECK(creation_status(&spoilt[1]) == BNP_ERROR_DATA);
    CHECK(creation_status(&spoilt[2]) == BNP_ERROR_ARGUMENT);
}
